/* AMD GPUs that share an instruction set, and so differ in their code objects by name alone. */
#ifndef TL_GPU_HIP_RELATIVES_H
#define TL_GPU_HIP_RELATIVES_H

#include "engine/backends/gpu/driver.h"

typedef struct tl_hip_relative {
    const char *name, *model; /* It runs the code of `model`, whose name is as long. */
    unsigned char machine;    /* Its number in the flags of an ELF file. */
} tl_hip_relative;

extern const tl_hip_relative tl_hip_relatives[]; /* Ends with a NULL name. */

/* Copies the model's images and addresses them to the relative, since a runtime loads only code
 * that names its GPU. The result is one block, which the caller frees. NULL when out of memory. */
tl_gpu_image *tl_hip_images_for_relative(const tl_gpu_image *images,
                                         const tl_hip_relative *relative);

#endif
