/* The process that runs a case's `inputs` and its reference. No kernel is ever loaded there. */
#ifndef TL_WORKLOADS_KERNEL_REFERENCE_H
#define TL_WORKLOADS_KERNEL_REFERENCE_H

#include "runners/case/accuracy.h"
#include "runners/case/record.h"

/* Beside the user's tensors, a case has an input that chooses their strides, and an output in which
 * the worker says, after one of the marks, why it has no result. */
#define TL_KERNEL_LAYOUT "trueline.layout"
#define TL_KERNEL_REPORT "trueline.report"
enum { TL_KERNEL_FAULT = '!', TL_KERNEL_REFUSAL = '?' };

/* The reference's results for some inputs. Start as {0}. */
typedef struct tl_expected {
    tl_case *truth, *own; /* They borrow the inputs, and own their outputs. */
    tl_hash inputs;
} tl_expected;

/* Gives a case its tensors, its step and its cost. */
bool tl_kernel_declare(tl_case *c, tl_error *err);

/* Fills the inputs by calling the user's function with the case's seed. */
bool tl_kernel_make_inputs(tl_case *c, tl_error *err);

/* Runs the reference on what the case's inputs hold, unless `expected` has that already. It fails
 * with TL_E_INPUT if the reference does not take them. */
bool tl_expected_update(const tl_case *c, tl_expected *expected, tl_error *err);
void tl_expected_clear(tl_expected *expected);

/* Returns a copy of the case's inputs, which the caller frees, or NULL on failure. */
tl_tensor_list *tl_kernel_copy_inputs(const tl_case *c, tl_error *err);

/* Returns how many outputs are the user's. They come first. */
size_t tl_kernel_output_count(const tl_case *c);

tl_yardstick tl_expected_at(const tl_expected *expected, size_t output);

/* Copies the text of the report among `outputs`, and returns its mark, or 0 if it is empty. */
char tl_kernel_read_report(const tl_tensor_list *outputs, char *text, size_t capacity);

#endif
