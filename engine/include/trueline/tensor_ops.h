/* The general operations on tensors (docs/reference/workloads/tensor-ops.md). Operands may have any
 * strides. A negative dimension counts from the end. Lists are text, such as "0,-1". "Floating"
 * means f32, f64, bf16 or f16; the last two are computed in f32 and rounded once. */
#ifndef TRUELINE_TENSOR_OPS_H
#define TRUELINE_TENSOR_OPS_H

/* pointwise. Inputs a, b, ... h (none to eight), broadcast together and with the attribute `shape`.
 * Outputs out, out1, ...: one for each result of `expr`. An output may be the very view that an
 * input is; no other overlap is allowed.
 *
 *   expr    "where(a > 0, tanh(a * b), 1)"; "t = a * b; t + c, t - c" has a name and two results.
 *   dtype   Of every output. The default, "auto", promotes as PyTorch does.
 *   shape   "4,3", for fills and ranges. The default is "".
 *
 * Values     inputs; 2, 0xF, 1e-5, inf, nan, true, false; `index`, the element's row-major number;
 *            i0, i1, ..., its coordinates
 * Operators  Python's, with its precedence: or and not == != < <= > >= | ^ & << >> + - * / // % - ~
 * ** Casts      any real dtype's name: f32(a), bf16(a), i64(a), u8(a), bool(a), f8_e4m3(a)
 * Functions  where min max clamp pow fmod trunc_div abs sign relu floor ceil round trunc sqrt rsqrt
 *            exp exp2 expm1 log log2 log10 log1p sin cos tan tanh sigmoid erf gelu gelu_tanh silu
 *            isnan isinf isfinite
 *
 * Arithmetic is in f64 if an operand is f64, else in f32 if one is a float or the function needs
 * it, else in 64-bit integers. Only a cast or the output narrows a value. A number takes the type
 * of the other operand. The expression "a" with a's own dtype copies the bits of any dtype. */
enum { TL_POINTWISE_MAX_INPUTS = 8, TL_POINTWISE_MAX_OUTPUTS = 4 };

/* reduce. Input x; output y.
 *
 *   op          sum mean prod max min argmax argmin any all var std
 *   dims        The dimensions to reduce, or "all", the default.
 *   keepdim     Keep them, with size 1.
 *   correction  var and std divide by the count less this; 1 by default.
 *
 * y has x's dtype, except: i64 for argmax, argmin, and sum and prod of integers or bool; bool for
 * any and all. mean, var and std need floating x. NaN wins in max, min, argmax and argmin. The last
 * two give the first such place, counted row-major over the reduced dimensions. */

/* cumsum. Input x; output y, which is i64 for integers and bool. Attribute `dim` (-1). */

/* softmax. Floating input x; output y. Attributes `dim` (-1); `log`, for log_softmax; `safe`: a row
 * that is -inf throughout gives zeros (with `log`, -inf) and not NaN. */

/* layer_norm. Floating inputs x and optionally weight, then bias, shaped like x's last `dims` (1)
 * dimensions, over which it normalises. Attributes `eps` (1e-5); `rms`: take the mean as zero;
 * `stats`: also write mean and rstd, which keep those dimensions with size 1 and are f32, or f64
 * for f64. */
enum { TL_NORM_Y, TL_NORM_MEAN, TL_NORM_RSTD };

/* gather. Inputs x, of any dtype, and one to four integer tensors index, index1, ..., which
 * broadcast to a shape S and index neighbouring dimensions from `dim` (0) on. Output y has S in
 * place of those dimensions: x[:, index, index1], and so embedding and index_select too.
 *
 *   along     As torch.gather: one index of x's rank, whose shape y has.
 *   negative  Negative indices count from the end. By default they are out of range.
 *
 * Output info is one i32 of rank 0, written by every launch. If an index is out of range it is
 * TL_GATHER_OUT_OF_RANGE, those elements of y have zero bits, and the definition's `status` fails.
 */
enum { TL_GATHER_Y, TL_GATHER_INFO };
enum { TL_GATHER_OK, TL_GATHER_OUT_OF_RANGE };
enum { TL_GATHER_MAX_INDICES = 4 };

#endif
