/* Matrix products. Every operand may have any strides. An output must not overlap an input.
 *
 * linear: y[..., n] = x[..., k] times w[n, k] transposed, plus bias[n].
 *   Inputs, in order: x; w; scales, unless `format` is "none"; if wanted, bias; and other, unless
 *   `combine` is "none". x is f32, bf16 or f16, and y has its dtype. bias has that dtype or f32.
 *   All sums are f32, and y is rounded once.
 *   With `format` "none", w is f32, bf16, f16, f8_e4m3 or f8_e5m2.
 *   With an MX format, w is u8[n, blocks, bytes in a block] and scales is u8 or f8_e8m0[n, blocks],
 *   where blocks is k / 32 rounded up; the elements past k are ignored. A weight has the value
 *   that dequantizing to f32 gives it.
 *   `activations` is "f32", which takes x as it is, or an MX format. x then has the values that
 *   mx_quantize, with the rule "floor", and mx_dequantize would give it.
 *   `then` names a function of pointwise, which is applied after the bias. `combine` then adds
 *   other, or multiplies by it. other has the shape and dtype of y.
 *
 * matmul: c[..., m, n] = a[..., m, k] times b[..., k, n], as PyTorch's matmul has it. Leading
 *   dimensions broadcast, and a vector stands for one row of a or one column of b. All three are
 *   f32, f64, bf16 or f16; the last two are summed in f32 and rounded once.
 *
 * Both take `precision` ("ieee" or "tf32", which lets cuBLAS round f32 operands to 10 bits of
 * fraction) and `kernel` ("auto" for the choice of `trueline tune`, "default", or a candidate). */
#ifndef TRUELINE_LINEAR_H
#define TRUELINE_LINEAR_H

#include <string.h>
#include <trueline/op.h>

/* Each kind of back end's candidates, between spaces. See docs/reference/workloads/linear.md. */
#define TL_LINEAR_CPU_KERNELS "vector integer packx256 packx512 packw256 packw512 openblas"
#define TL_LINEAR_GPU_KERNELS "vector tile64 tile128 cublas"
#define TL_LINEAR_KERNELS "auto default " TL_LINEAR_CPU_KERNELS " tile64 tile128 cublas"

enum { TL_LINEAR_X, TL_LINEAR_W };

typedef enum tl_linear_then {
    TL_THEN_NONE,
    TL_THEN_RELU,
    TL_THEN_GELU,
    TL_THEN_GELU_TANH,
    TL_THEN_SILU
} tl_linear_then;

typedef enum tl_linear_combine {
    TL_COMBINE_NONE,
    TL_COMBINE_ADD,
    TL_COMBINE_MULTIPLY
} tl_linear_combine;

static inline tl_linear_then tl_linear_then_of(const tl_op *op) {
    static const char *const names[] = {"none", "relu", "gelu", "gelu_tanh", "silu"};
    for (int then = TL_THEN_RELU; then <= TL_THEN_SILU; then++)
        if (strcmp(tl_attrs_text(op->attrs, "then"), names[then]) == 0) return (tl_linear_then)then;
    return TL_THEN_NONE;
}

static inline tl_linear_combine tl_linear_combine_of(const tl_op *op) {
    const char *name = tl_attrs_text(op->attrs, "combine");
    if (strcmp(name, "add") == 0) return TL_COMBINE_ADD;
    return strcmp(name, "multiply") == 0 ? TL_COMBINE_MULTIPLY : TL_COMBINE_NONE;
}

/* The optional inputs of a linear; NULL where it has none. */
static inline const tl_tensor *tl_linear_scales(const tl_op *op) {
    const char *format = tl_attrs_text(op->attrs, "format");
    return *format && strcmp(format, "none") != 0 && op->inputs.count > 2 ? op->inputs.at[2] : NULL;
}

static inline const tl_tensor *tl_linear_other(const tl_op *op) {
    return tl_linear_combine_of(op) ? op->inputs.at[op->inputs.count - 1] : NULL;
}

static inline const tl_tensor *tl_linear_bias(const tl_op *op) {
    const size_t at = tl_linear_scales(op) ? 3 : 2;
    return op->inputs.count > at + (tl_linear_other(op) ? 1 : 0) ? op->inputs.at[at] : NULL;
}

#endif
