/* What makes an eigh valid. Its meaning stands in <trueline/op.h>. */
#include "engine/ops/eigh.h"
#include <inttypes.h>

static bool check_input(const tl_op *op, tl_error *err) {
    if (op->inputs.count != 1 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "give the matrices as 'a'", "it takes exactly one input");
    const tl_tensor *a = op->inputs.at[0];
    const tl_dtype real = tl_dtype_real(a->dtype);
    char text[128];
    if (a->rank < 2 || a->shape[a->rank - 1] != a->shape[a->rank - 2])
        return tl_fail(err, TL_E_INPUT, "give the shape [..., n, n]",
                       "the input must hold square matrices, but is %s",
                       tl_tensor_format(a, text, sizeof text));
    if (real != TL_F32 && real != TL_F64)
        return tl_fail(err, TL_E_INPUT, "convert it to f32, f64, c64 or c128",
                       "the input's dtype cannot be %s", tl_dtype_name(a->dtype));
    return true;
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (!check_input(op, err)) return false;
    const tl_tensor *a = op->inputs.at[0];
    const tl_attr *vectors = tl_attrs_find(op->attrs, "vectors");
    *count = !vectors || tl_attrs_bool(op->attrs, "vectors") ? 3 : 2;
    if (!tl_tensor_init(&outputs[TL_EIGH_W], tl_dtype_real(a->dtype), a->rank - 1, a->shape, err) ||
        !tl_tensor_init(&outputs[TL_EIGH_INFO], TL_I32, a->rank - 2, a->shape, err))
        return false;
    if (*count <= TL_EIGH_V) return true;
    if (!tl_tensor_init(&outputs[TL_EIGH_V], a->dtype, a->rank, a->shape, err)) return false;
    /* Each vector is contiguous, as LAPACK, cuSOLVER and PyTorch write them. */
    tl_tensor_transpose(&outputs[TL_EIGH_V], a->rank - 2, a->rank - 1);
    return true;
}

static bool status(const tl_op *op, tl_error *err) {
    const tl_tensor *info = op->outputs.at[TL_EIGH_INFO];
    const int32_t *codes = tl_tensor_address(info);
    const int64_t batch = tl_tensor_elements(info);
    int64_t failed = 0, first = 0;
    int32_t first_code = TL_EIGH_OK;
    for (int64_t i = 0; codes && i < batch; i++) {
        const int32_t code = codes[tl_tensor_batch_offset(info, info->rank, i)];
        if (code != TL_EIGH_OK && failed++ == 0) {
            first = i;
            first_code = code;
        }
    }
    return failed == 0 ||
           tl_fail(err, TL_E_INPUT, "their results are NaN; 'info' is non-zero for each",
                   "%" PRId64 " of %" PRId64 " matrices failed; the first, matrix %" PRId64 ", %s",
                   failed, batch, first,
                   first_code == TL_EIGH_NOT_FINITE ? "holds NaN or Inf" : "did not converge");
}

static const tl_attr_spec attrs[] = {TL_EIGH_ATTRS, {0}};

const tl_op_def tl_op_eigh = {.size = sizeof(tl_op_def),
                              .name = "eigh",
                              .summary =
                                  "eigenvalues and eigenvectors of symmetric or Hermitian matrices",
                              .attrs = attrs,
                              .inputs = (const char *const[]){"a", NULL},
                              .outputs = (const char *const[]){"w", "info", "v", NULL},
                              .describe = describe,
                              .status = status};
