/* How operations and exported programs become the case of an application. */
#ifndef TL_APPLY_LOAD_H
#define TL_APPLY_LOAD_H

#include "runners/apply/apply.h"

extern const tl_op_def tl_apply_program_def;

/* Each gives the empty case its tensors and its step, and lists the results. */
bool tl_apply_load_operation(const tl_apply_request *request, tl_application *a, tl_error *err);
bool tl_apply_load_program(const tl_apply_request *request, tl_application *a, tl_error *err);

/* Lists the case's output of that name among the results. */
bool tl_apply_add_result(tl_application *a, const char *name, tl_error *err);

/* Fails if the machine has less memory than this. */
bool tl_apply_check_memory(double bytes, tl_error *err);

#endif
