/* What the three MX workloads share: their input, their steps and their judging. */
#ifndef TL_WORKLOADS_OPERATIONS_MX_COMMON_H
#define TL_WORKLOADS_OPERATIONS_MX_COMMON_H

#include "engine/checks/mx.h"
#include "engine/ops/mx.h"
#include "runners/case/case.h"

/* clang-format off */
#define TL_MX_PARAMS \
    TL_MX_FORMAT_ATTR, \
    {"rows", TL_ATTR_INT, "1024", "rows of the tensor", .max = 0x1p40}, \
    {"cols", TL_ATTR_INT, "1024", "columns, along which the blocks run", .max = 0x1p40}, \
    {"dtype", TL_ATTR_TEXT, "auto", "the plain tensor's; auto is f32, or the input file's", \
     .choices = "auto f32 bf16 f16"}, \
    TL_MX_SCALE_ATTR, \
    {"input", TL_ATTR_TEXT, "normal", "a family, or a tensor file", .choices = TL_MX_FAMILIES, \
     .or_path = true}, \
    {"tensor", TL_ATTR_TEXT, "", .help = "which of the file's tensors, if it has several"}
/* clang-format on */

#define TL_MX_FIGURES "differences sqnr_db worst_error bits_per_weight"

/* Layouts, or tensors with memory. */
typedef struct tl_mx_tensors {
    tl_tensor x, packed[2];
} tl_mx_tensors;

bool tl_mx_case_describe(const tl_attrs *params, tl_mx_tensors *layouts, tl_error *err);

/* The cost of one pass in either direction. */
bool tl_mx_case_plan(tl_attrs *params, tl_cost *cost, tl_error *err);

/* Adds "x" with `add`, and fills it. NULL on failure. */
tl_tensor *tl_mx_case_original(tl_case *c, tl_case_adder *add, tl_error *err);

/* Adds PREFIXblocks and PREFIXscales. */
bool tl_mx_case_packed(tl_case *c, tl_case_adder *add, const char *prefix, tl_tensor *packed[2],
                       tl_error *err);

/* Add a step, as a stage if `staged`. Dequantizing also adds its output, "y". */
bool tl_mx_case_quantize(tl_case *c, tl_tensor *x, tl_tensor *const packed[2], bool staged,
                         tl_error *err);
bool tl_mx_case_dequantize(tl_case *c, tl_tensor *const packed[2], bool staged, tl_error *err);

/* The reference codec, on all cores. */
void tl_mx_case_reference(const tl_attrs *params, bool quantizes, const tl_tensor *x,
                          tl_tensor *const packed[2]);

/* The reference's "expected.blocks", "expected.scales" and "expected.y", made on first use: from
 * the case's inputs "blocks" and "scales" if it has them, or else from "x". */
bool tl_mx_case_expect(tl_case *c, tl_error *err);

/* Holds a tensor against "expected.PART", and returns how many elements differ. */
int64_t tl_mx_case_compare(const tl_case *c, const char *part, const tl_tensor *given,
                           const char *called, tl_verdict *verdict);

/* Stores TL_MX_FIGURES. */
void tl_mx_case_measure(const tl_case *c, int64_t differences, tl_verdict *verdict);

#endif
