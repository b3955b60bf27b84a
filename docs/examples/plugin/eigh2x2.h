/* The arithmetic that the kernel and device examples share: eigh of 2×2 f32 matrices. */
#ifndef EIGH2X2_H
#define EIGH2X2_H

#include <math.h>
#include <stdio.h>
#include <trueline/backend.h>

static inline bool eigh2x2_prepare(tl_call *call, tl_error *err) {
    const tl_tensor *a = call->op->inputs.at[0];
    if (a->dtype != TL_F32 || a->shape[a->rank - 1] != 2)
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this kernel solves only 2x2 f32 matrices");
    snprintf(call->kernel, sizeof call->kernel, "eigh_2x2_rotation");
    return true;
}

/* Says where the first element of a tensor is. */
typedef void *locate_fn(const tl_tensor *tensor);

/* Tensors may have any strides. */
static inline float *matrix_at(locate_fn *locate, const tl_tensor *t, int64_t index, int row,
                               int column) {
    return (float *)locate(t) + tl_tensor_batch_offset(t, t->rank - 2, index) +
           row * t->strides[t->rank - 2] + column * t->strides[t->rank - 1];
}

static inline void eigh2x2_solve(const tl_op *op, locate_fn *locate) {
    const tl_tensor *a = op->inputs.at[0], *w = op->outputs.at[TL_EIGH_W];
    const tl_tensor *info = op->outputs.at[TL_EIGH_INFO];
    const int upper = tl_attrs_text(op->attrs, "uplo")[0] == 'U';
    for (int64_t i = 0, count = tl_tensor_elements(info); i < count; i++) {
        const double first = *matrix_at(locate, a, i, 0, 0), last = *matrix_at(locate, a, i, 1, 1);
        const double off = *matrix_at(locate, a, i, !upper, upper);
        const bool finite = isfinite(first + last + off);
        int32_t *code = (int32_t *)locate(info) + tl_tensor_batch_offset(info, info->rank, i);
        *code = finite ? TL_EIGH_OK : TL_EIGH_NOT_FINITE;

        const double radius = finite ? hypot((first - last) / 2, off) : NAN;
        float *values = (float *)locate(w) + tl_tensor_batch_offset(w, w->rank - 1, i);
        values[0] = (float)((first + last) / 2 - radius);
        values[w->strides[w->rank - 1]] = (float)((first + last) / 2 + radius);
        if (op->outputs.count <= TL_EIGH_V) continue;

        const tl_tensor *v = op->outputs.at[TL_EIGH_V];
        const double angle = finite ? atan2(2 * off, first - last) / 2 : NAN;
        *matrix_at(locate, v, i, 0, 0) = (float)-sin(angle);
        *matrix_at(locate, v, i, 1, 1) = (float)sin(angle);
        *matrix_at(locate, v, i, 0, 1) = *matrix_at(locate, v, i, 1, 0) = (float)cos(angle);
    }
}

#endif
