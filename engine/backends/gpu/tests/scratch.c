/* A kernel that has any scratch memory makes ROCm set some aside at each launch. These have none.
 */
#include "engine/backends/gpu/testing/tests/rig.h"
#include <stdio.h>

/* A code object describes each of its kernels in MessagePack, where the number 0 is the byte 0. */
static int count_with_scratch(const char *unit, const char *architecture) {
    static const char key[] = ".private_segment_fixed_size";
    char name[96];
    size_t size;
    snprintf(name, sizeof name, "%s.%s", unit, architecture);
    char *image = read_image(name, &size);
    int kernels = 0, with_scratch = 0;
    const char *at = memmem(image, size, key, strlen(key));
    while (at) {
        at += strlen(key);
        kernels++;
        with_scratch += *at != 0;
        at = memmem(at, size - (size_t)(at - image), key, strlen(key));
    }
    cr_expect_gt(kernels, 0, "%s", name);
    return with_scratch;
}

Test(scratch, common_kernels_need_none_on_amd) {
    static const char *const architectures[] = {"gfx90a", "gfx942"};
    static const char *const units[] = {"pointwise_quads",
                                        "pointwise_f32",
                                        "rows_quads",
                                        "optimizer_f32",
                                        "mx",
                                        "product_row_mxfp4",
                                        "attention_64x32",
                                        "attention_64x16",
                                        "attention_16x8",
                                        "attention_helpers"};
    for (size_t a = 0; a < TL_COUNT(architectures); a++) {
        for (size_t u = 0; u < TL_COUNT(units); u++)
            cr_expect_eq(count_with_scratch(units[u], architectures[a]), 0, "%s on %s", units[u],
                         architectures[a]);
    }
}
