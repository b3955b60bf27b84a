/* MX operands on the host, and running the codecs on them. */
#ifndef TL_TESTS_MX_RIG_H
#define TL_TESTS_MX_RIG_H

#include "engine/tests/device_rig.h"

#define MX_TUNED CPU_LEVELS " " CPU_PORTABLE
#define MX_DEVICES "reference " MX_TUNED

typedef struct mx_problem {
    tl_mx_format format;
    tl_mx_rule rule;
    tl_tensor x, blocks, scales;
} mx_problem;

/* How the three tensors lie in memory. */
typedef enum mx_layout {
    MX_ROW_MAJOR,
    MX_MISALIGNED,
    MX_COLUMN_MAJOR,
    MX_GAPS_BACKWARDS,
    MX_LAYOUTS
} mx_layout;

/* x is [batch, rows, cols] and all zeros. */
mx_problem mx_new(tl_mx_format format, tl_mx_rule rule, tl_dtype dtype, const int64_t shape[3],
                  mx_layout layout);
void mx_free(mx_problem *p);

void mx_quantize(const device_rig *rig, mx_problem *p);
void mx_dequantize(const device_rig *rig, mx_problem *p);

/* Run on the device, and expect the reference's bits, with nothing else in the memory changed. */
void mx_check_quantize(const device_rig *rig, mx_problem *p);
void mx_check_dequantize(const device_rig *rig, mx_problem *p);

void mx_fill_random_bytes(const tl_tensor *tensor, uint64_t seed);

#endif
