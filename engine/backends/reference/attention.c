/* attention and rope: each row is computed in double and rounded once. */
#include "engine/backends/reference/reference.h"
#include "engine/base/element.h"
#include "engine/solvers/attention_rows.h"

#include <stdlib.h>

typedef struct job {
    tl_attention bound;
    double *row; /* With attention's working memory after it. */
} job;

static bool prepare(tl_call *call, tl_error *err) {
    job *j = call->state = calloc(1, sizeof *j);
    if (!j) return tl_fail_memory(err);
    if (strcmp(call->op->name, "attention") == 0 && !tl_attention_bind(call->op, &j->bound, err))
        return false;
    const size_t count =
        (size_t)call->op->outputs.at[0]->shape[3] + tl_attention_row_work(&j->bound.problem);
    return (j->row = calloc(count, sizeof *j->row)) || tl_fail_memory(err);
}

static void write_row(const tl_tensor *out, int64_t row, const double *values) {
    for (int64_t i = 0; i < out->shape[3]; i++)
        tl_element_write(out->dtype, tl_element_address(out, row * out->shape[3] + i),
                         values ? values[i] : NAN);
}

static bool launch_attention(const tl_call *call, tl_error *err) {
    (void)err;
    const job *j = call->state;
    const tl_tensor *out = j->bound.tensors[TL_AT_OUT], *info = j->bound.tensors[TL_AT_INFO];
    const int64_t rows = out->shape[1] * out->shape[2];
    for (int64_t b = 0; b < out->shape[0]; b++) {
        const int status = tl_attention_check_sequence(&j->bound, b, NULL);
        if (info) *(int32_t *)tl_element_address(info, b) = status;
        for (int64_t row = b * rows; row < (b + 1) * rows; row++) {
            if (status == TL_ATTENTION_OK)
                tl_reference_attention_row(&j->bound, tl_place_of_row(out, row),
                                           j->row + out->shape[3], j->row);
            write_row(out, row, status == TL_ATTENTION_OK ? j->row : NULL);
        }
    }
    return true;
}

static bool launch_rope(const tl_call *call, tl_error *err) {
    (void)err;
    const job *j = call->state;
    const tl_tensor *out = call->op->outputs.at[0];
    for (int64_t row = 0; row < tl_tensor_batch_count(out, 3); row++) {
        tl_reference_rope_row(call->op, tl_place_of_row(out, row), j->row);
        write_row(out, row, j->row);
    }
    return true;
}

static void release(tl_call *call) {
    job *j = call->state;
    if (!j) return;
    tl_attention_clear(&j->bound);
    free(j->row);
    free(j);
}

const tl_kernel tl_reference_attention = {sizeof(tl_kernel), "attention", prepare, launch_attention,
                                          release};
const tl_kernel tl_reference_rope = {sizeof(tl_kernel), "rope", prepare, launch_rope, release};
