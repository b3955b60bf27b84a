/* Operators that make a tensor from numbers. `empty` gives zeros, so that results repeat. */
#include "engine/program/operators/operators.h"
#include <math.h>

static tl_value fill(tl_lowering *l, tl_view out, const tl_value *value) {
    return tl_value_of(tl_ir_formula(
        l, (tl_formula){"@0", value, out->dtype, .out = out, .rounds_numbers = true}));
}

tl_value tl_lower_full(tl_lowering *l, const tl_call_site *n) {
    const tl_dtype dtype = tl_arg_dtype(l, n, 2, tl_ir_promote(l, &n->args[1], 1));
    return fill(l, tl_ir_new(l, dtype, tl_arg_sizes(l, n, 0)), &n->args[1]);
}

tl_value tl_lower_new_full(tl_lowering *l, const tl_call_site *n) {
    const tl_dtype dtype = tl_arg_dtype(l, n, 3, tl_arg_tensor(l, n, 0)->dtype);
    return fill(l, tl_ir_new(l, dtype, tl_arg_sizes(l, n, 1)), &n->args[2]);
}

tl_value tl_lower_full_like(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return fill(l, tl_ir_new_like(l, tl_arg_dtype(l, n, 2, x->dtype), x), &n->args[1]);
}

tl_value tl_lower_scalar_tensor(tl_lowering *l, const tl_call_site *n) {
    return fill(l, tl_ir_new(l, tl_arg_dtype(l, n, 1, TL_F32), (tl_sizes){0}), &n->args[0]);
}

/* `formula` sees the start as $0 and the step as $1. */
static tl_value progression(tl_lowering *l, const char *formula, const tl_value *values,
                            double count, tl_dtype dtype) {
    if (!(count >= 0 && count < 0x1p53)) tl_ir_refuse(l, "its range has no valid length");
    const bool is_whole = !tl_is_floating(tl_ir_promote(l, values, 2));
    tl_view out = tl_ir_new(l, dtype, (tl_sizes){{(int64_t)count}, 1});
    const tl_dtype real = dtype == TL_F64 ? TL_F64 : TL_F32;
    const tl_dtype common = is_whole ? TL_I64 : real;
    return tl_value_of(tl_ir_formula(l, (tl_formula){formula, values, common, .out = out}));
}

/* For i64, older releases of PyTorch cut the bounds and the step to whole numbers before they
 * count. The recorded length tells which kind exported the program. */
static double arange_length(tl_lowering *l, const tl_call_site *n, tl_dtype dtype) {
    const double start = tl_arg_real(l, n, 0), end = tl_arg_real(l, n, 1),
                 step = tl_arg_real(l, n, 2);
    const double exact = ceil((end - start) / step),
                 cut = ceil((trunc(end) - trunc(start)) / trunc(step));
    tl_tensor recorded;
    const bool was_cut = dtype == TL_I64 && cut != exact &&
                         tl_sizes_recorded(n->graph, n->result, &l->symbols, &recorded) &&
                         (double)tl_tensor_elements(&recorded) == cut;
    return was_cut ? cut : exact;
}

tl_value tl_lower_arange(tl_lowering *l, const tl_call_site *n) {
    const tl_dtype natural = tl_is_floating(tl_ir_promote(l, n->args, 3)) ? TL_F32 : TL_I64;
    const tl_dtype dtype = tl_arg_dtype(l, n, 3, natural);
    return progression(l, tl_is_floating(dtype) ? "$0 + #1index" : "i64($0) + i64($1) * index",
                       (tl_value[]){n->args[0], n->args[2]}, arange_length(l, n, dtype), dtype);
}

/* The second half counts back from the end, so that both ends are exact. */
tl_value tl_lower_linspace(tl_lowering *l, const tl_call_site *n) {
    const double start = tl_arg_real(l, n, 0), end = tl_arg_real(l, n, 1);
    const double steps = (double)tl_arg_int(l, n, 2), last = steps > 1 ? steps - 1 : 1;
    const tl_value values[] = {tl_value_real(start), tl_value_real((end - start) / last),
                               tl_value_real(end), tl_value_real(last)};
    return progression(l, "where(2 * index < $3, $0 + $1 * index, $2 - $1 * ($3 - index))", values,
                       steps, tl_arg_dtype(l, n, 3, TL_F32));
}

tl_value tl_lower_eye(tl_lowering *l, const tl_call_site *n) {
    const tl_sizes shape = {{tl_arg_int(l, n, 0), tl_arg_int(l, n, tl_arg_given(n, 1))}, 2};
    tl_view out = tl_ir_new(l, tl_arg_dtype(l, n, 2, TL_F32), shape);
    tl_ir_assign(l, out, "i0 == i1", TL_NO_VIEWS);
    return tl_value_of(out);
}
