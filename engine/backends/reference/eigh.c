#include "engine/backends/reference/reference.h"
#include "engine/solvers/eigh_solver.h"

#include <stdio.h>
#include <stdlib.h>

/* The state is n unrounded eigenvalues, followed by the solver's working memory. */
static bool prepare(tl_call *call, tl_error *err) {
    const tl_tensor *a = call->op->inputs.at[0];
    const int64_t n = tl_tensor_elements(a) ? a->shape[a->rank - 1] : 0;
    const bool vectors = tl_attrs_bool(call->op->attrs, "vectors");
    snprintf(call->kernel, sizeof call->kernel, "eigh_%s_%s", tl_dtype_name(a->dtype),
             tl_dtype_real(a->dtype) == TL_F32 ? "in_double" : "in_long_double");
    call->state = malloc(((size_t)n + 1) * sizeof(long double) +
                         tl_reference_eigh_work_bytes(a->dtype, n, vectors));
    return call->state || tl_fail_memory(err);
}

static void solve_one(const tl_op *op, int64_t index, long double *values) {
    const bool upper = tl_attrs_text(op->attrs, "uplo")[0] == 'U';
    const bool vectors = tl_attrs_bool(op->attrs, "vectors");
    const tl_tensor *info = op->outputs.at[TL_EIGH_INFO];
    const tl_matrix a = tl_matrix_of(op->inputs.at[0], index);
    const tl_matrix w = tl_matrix_of_vector(op->outputs.at[TL_EIGH_W], index);
    const tl_matrix v = vectors ? tl_matrix_of(op->outputs.at[TL_EIGH_V], index) : (tl_matrix){0};

    const int status = tl_solve_eigh(&a, upper, values, vectors ? &v : NULL, values + a.n);
    *(int32_t *)tl_batch_item(info, info->rank, index) = status;
    for (int64_t i = 0; i < a.n; i++)
        tl_matrix_set(&w, i, 0, status == TL_EIGH_OK ? (double)values[i] : NAN);
    if (status == TL_EIGH_OK) return;
    for (int64_t i = 0; i < v.n; i++)
        for (int64_t j = 0; j < v.n; j++) tl_matrix_set(&v, i, j, CMPLX(NAN, NAN));
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const int64_t count = tl_tensor_elements(call->op->outputs.at[TL_EIGH_INFO]);
    for (int64_t index = 0; index < count; index++) solve_one(call->op, index, call->state);
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_reference_eigh = {sizeof(tl_kernel), "eigh", prepare, launch, release};
