/* Pointwise operators: formulas over promoted operands, conversions and copies. */
#include "engine/program/operators/operators.h"
#include <float.h>
#include <string.h>

static bool is_narrow(tl_dtype dtype) { return dtype == TL_F16 || dtype == TL_BF16; }

tl_view tl_ir_widen(tl_lowering *l, tl_view x) {
    return is_narrow(x->dtype) ? tl_ir_cast(l, x, TL_F32) : x;
}

/* Adds the value to `inputs` if it is a tensor that is not among them. */
static const char *operand_text(tl_lowering *l, const tl_formula *f, const tl_value *value,
                                bool converts, tl_views *inputs) {
    const bool stays_wide = is_narrow(f->common) && !f->rounds_numbers;
    if (!value->tensor) return tl_ir_literal(l, value, stays_wide ? TL_F32 : f->common);
    size_t place = 0;
    while (place < inputs->count && inputs->at[place] != value->tensor) place++;
    if (place == inputs->count) inputs->at[inputs->count++] = value->tensor;
    const char letter = (char)('a' + place);
    if (!converts || value->tensor->dtype == f->common) return tl_ir_text(l, "%c", letter);
    const tl_dtype dtype = stays_wide && value->tensor->rank == 0 ? TL_F32 : f->common;
    return tl_ir_text(l, "%s(%c)", tl_dtype_name(dtype), letter);
}

tl_view tl_ir_formula(tl_lowering *l, tl_formula formula) {
    tl_view tensors[TL_MOST_PARAMS];
    tl_views inputs = {tensors, 0};
    const char *expr = "", *rest = formula.text;
    for (size_t plain; rest[plain = strcspn(rest, "$@#")]; rest += plain + 2) {
        const char mark = rest[plain];
        const tl_value *value = &formula.values[rest[plain + 1] - '0'];
        const bool is_left_out = mark == '#' && tl_value_is_number(value) && value->real == 1;
        expr = tl_ir_text(l, "%s%.*s%s%s", expr, (int)plain, rest,
                          is_left_out ? "" : operand_text(l, &formula, value, mark != '@', &inputs),
                          mark == '#' && !is_left_out ? " * " : "");
    }
    expr = tl_ir_text(l, "%s%s", expr, rest);
    if (!formula.out) return tl_ir_compute(l, formula.result, expr, inputs);
    tl_ir_assign(l, formula.out, expr, inputs);
    return formula.out;
}

static tl_dtype common_dtype(tl_lowering *l, const tl_call_site *n) {
    return tl_ir_promote(l, n->args, n->promoted);
}

static tl_value compute_as(tl_lowering *l, const tl_call_site *n, const char *text,
                           tl_dtype dtype) {
    return tl_value_of(tl_ir_formula(l, (tl_formula){text, n->args, dtype, .result = dtype}));
}

static tl_value promoted(tl_lowering *l, const tl_call_site *n, const char *text) {
    return compute_as(l, n, text, common_dtype(l, n));
}

static tl_dtype floating_dtype(tl_lowering *l, const tl_call_site *n) {
    const tl_dtype dtype = common_dtype(l, n);
    return tl_is_floating(dtype) ? dtype : TL_F32;
}

static tl_value floating(tl_lowering *l, const tl_call_site *n, const char *text) {
    return compute_as(l, n, text, floating_dtype(l, n));
}

tl_value tl_lower_promoted(tl_lowering *l, const tl_call_site *n) {
    const tl_value result = promoted(l, n, n->detail);
    if (strcmp(n->detail, "$0 * $1") == 0 && n->args[0].tensor && n->args[1].tensor)
        tl_ir_note_scaling(l, result.tensor, n->args[0].tensor, n->args[1].tensor);
    return result;
}

tl_value tl_lower_floating(tl_lowering *l, const tl_call_site *n) {
    return floating(l, n, n->detail);
}

/* On the CPU, PyTorch rounds a number to a 16-bit tensor's dtype, but not to multiply or divide. */
static tl_value with_rounded_numbers(tl_lowering *l, const tl_call_site *n, const char *text,
                                     tl_dtype dtype) {
    return tl_value_of(
        tl_ir_formula(l, (tl_formula){text, n->args, dtype, dtype, .rounds_numbers = true}));
}

tl_value tl_lower_rounding(tl_lowering *l, const tl_call_site *n) {
    return with_rounded_numbers(l, n, n->detail, common_dtype(l, n));
}

tl_value tl_lower_xlogy(tl_lowering *l, const tl_call_site *n) {
    return with_rounded_numbers(l, n, "where($0 == 0 and not isnan($1), 0, $0 * log($1))",
                                floating_dtype(l, n));
}

/* A whole exponent is applied in thirds, each of which is in range wherever the result can be. */
tl_value tl_lower_ldexp(tl_lowering *l, const tl_call_site *n) {
    enum { F32_REACH = 300, F64_REACH = 2200 }; /* More than the dtype's binades. */
    tl_view x = tl_arg_tensor(l, n, 0), exponent = tl_arg_tensor(l, n, 1);
    if (!tl_is_floating(x->dtype) || tl_is_floating(exponent->dtype))
        return floating(l, n, "$0 * exp2($1)");
    tl_view wide = tl_ir_widen(l, x);
    const int reach = x->dtype == TL_F64 ? F64_REACH : F32_REACH;
    const char *text = tl_ir_text(
        l, "e = clamp(%s(b), -%d, %d); t = trunc(e / 3); p = exp2(t); a * p * p * exp2(e - 2 * t)",
        tl_dtype_name(wide->dtype), reach, reach);
    return tl_value_of(tl_ir_compute(l, x->dtype, text, TL_VIEWS(wide, exponent)));
}

tl_value tl_lower_comparison(tl_lowering *l, const tl_call_site *n) {
    return tl_value_of(tl_ir_formula(
        l, (tl_formula){n->detail, n->args, common_dtype(l, n), TL_BOOL, .rounds_numbers = true}));
}

tl_value tl_lower_bitwise(tl_lowering *l, const tl_call_site *n) {
    if (tl_is_floating(common_dtype(l, n))) tl_ir_refuse(l, "it needs integers or bool");
    return promoted(l, n, n->detail);
}

tl_value tl_lower_invert(tl_lowering *l, const tl_call_site *n) {
    return promoted(l, n, common_dtype(l, n) == TL_BOOL ? "not $0" : "~$0");
}

tl_value tl_lower_divide(tl_lowering *l, const tl_call_site *n) {
    if (!tl_arg_given(n, 2)) return floating(l, n, "$0 / $1");
    const char *mode = tl_arg_text(l, n, 2);
    if (strcmp(mode, "floor") == 0) return promoted(l, n, "$0 // $1");
    if (strcmp(mode, "trunc") != 0) tl_ir_refuse(l, "there is no rounding mode '%.40s'", mode);
    const tl_dtype dtype = common_dtype(l, n);
    if (is_narrow(dtype) && n->args[1].tensor && tl_tensor_elements(n->args[1].tensor) > 1)
        return promoted(l, n, tl_ir_text(l, "trunc(%s($0 / $1))", tl_dtype_name(dtype)));
    return promoted(l, n, "trunc_div($0, $1)");
}

/* PyTorch treats these exponents apart too. */
tl_value tl_lower_power(tl_lowering *l, const tl_call_site *n) {
    static const struct {
        double exponent;
        const char *text;
    } special[] = {{2, "$0 * $0"},      {3, "$0 * $0 * $0"}, {0.5, "sqrt($0)"},
                   {-0.5, "rsqrt($0)"}, {-1, "1 / $0"},      {-2, "1 / ($0 * $0)"}};
    for (size_t i = 0; i < TL_COUNT(special) && tl_value_is_number(&n->args[1]); i++)
        if (n->args[1].real == special[i].exponent) return promoted(l, n, special[i].text);
    return with_rounded_numbers(l, n, "pow($0, $1)", common_dtype(l, n));
}

tl_value tl_lower_square(tl_lowering *l, const tl_call_site *n) {
    const tl_dtype dtype = common_dtype(l, n);
    return compute_as(l, n, "$0 * $0", dtype == TL_BOOL ? TL_I64 : dtype);
}

/* atan2 of the y and x that the detail names. The first guess at atan(t), for t from 0 to 1, is off
 * by under 0.005, and each correction by tan(atan(t) - r) cubes that. */
#define CORRECTION "s = sin(r); k = cos(r); r = r + (t * k - s) / (k + t * s); "
tl_value tl_lower_angle(tl_lowering *l, const tl_call_site *n) {
    static const char rest[] =
        "u = abs(y); v = abs(x); t = where(u == v, sign(u), min(u, v) / max(u, v)); "
        "r = t / (1 + 0.28 * t * t); " CORRECTION CORRECTION
        "r = where(u > v, 1.5707963267948966 - r, r); "
        "r = where(x < 0 or 1 / x < 0, 3.141592653589793 - r, r); "
        "where(y < 0 or 1 / y < 0, -r, r)";
    return floating(l, n, tl_ir_text(l, "%s; %s", n->detail, rest));
}

tl_value tl_lower_logit(tl_lowering *l, const tl_call_site *n) {
    const bool clamps = tl_arg_given(n, 1) && tl_arg_real(l, n, 1) >= 0;
    return floating(l, n,
                    clamps ? "p = where($0 < $1, $1, min($0, 1 - $1)); log(p / (1 - p))"
                           : "log($0 / (1 - $0))");
}

tl_value tl_lower_prelu(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0), slope = tl_arg_tensor(l, n, 1);
    slope = tl_tensor_elements(slope) == 1 ? tl_ir_reshape(l, slope, (tl_sizes){0})
                                           : tl_ir_align(l, slope, 1, x->rank);
    return tl_value_of(tl_ir_compute(l, x->dtype, "where(a > 0, a, a * b)", TL_VIEWS(x, slope)));
}

tl_value tl_lower_clamp(tl_lowering *l, const tl_call_site *n) {
    if (!tl_arg_given(n, 2)) return promoted(l, n, "max($0, $1)");
    return promoted(l, n, tl_arg_given(n, 1) ? "min(max($0, $1), $2)" : "min($0, $2)");
}

tl_value tl_lower_gelu(tl_lowering *l, const tl_call_site *n) {
    const char *kind = tl_arg_text(l, n, 1);
    if (strcmp(kind, "none") == 0) return floating(l, n, "gelu($0)");
    if (strcmp(kind, "tanh") == 0) return floating(l, n, "gelu_tanh($0)");
    tl_ir_refuse(l, "there is no approximation '%.40s'", kind);
}

tl_value tl_lower_where(tl_lowering *l, const tl_call_site *n) {
    if (tl_is_floating(tl_arg_tensor(l, n, 2)->dtype)) tl_ir_refuse(l, "its mask must be bool");
    return promoted(l, n, n->detail);
}

tl_value tl_lower_nan_to_num(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    if (!tl_is_floating(x->dtype)) return tl_value_of(tl_ir_clone(l, x));
    double largest = x->dtype == TL_F64 ? DBL_MAX : FLT_MAX;
    if (x->dtype == TL_F16) largest = 0x1.ffcp15;
    if (x->dtype == TL_BF16) largest = 0x1.fep127;
    tl_value values[] = {n->args[0], tl_value_int(0), tl_value_real(largest),
                         tl_value_real(-largest)};
    for (size_t i = 1; i < TL_COUNT(values); i++)
        if (tl_arg_given(n, i)) values[i] = n->args[i];
    return tl_value_of(tl_ir_formula(
        l, (tl_formula){"where(isnan($0), $1, where(isinf($0), where($0 > 0, $2, $3), $0))", values,
                        x->dtype, .result = x->dtype}));
}

/* Leaves a trail from which a later product can find the weights as they are stored. */
static void note_conversion(tl_lowering *l, tl_view to, tl_view from) {
    const tl_packed *packed = tl_storage_of(from)->packed;
    if (!tl_tensor_is_contiguous(from) || !tl_tensor_is_contiguous(to)) return;
    if (to->dtype == TL_F32 && tl_storage_of(from)->kind == TL_STORAGE_WEIGHT)
        tl_storage_of(to)->widens = from;
    /* bf16 has f32's range and more bits than any MX element. */
    if (packed && from->dtype == packed->dtype && (to->dtype == TL_BF16 || to->dtype == TL_F32) &&
        tl_tensor_span(from) == tl_storage_of(from)->bytes) {
        tl_packed *converted = tl_ir_allocate(l, 1, sizeof *converted);
        *converted = *packed;
        converted->dtype = to->dtype;
        tl_storage_of(to)->packed = converted;
    }
}

/* x in the order that the node's memory format asks for. */
static tl_view copy_as(tl_lowering *l, const tl_call_site *n, tl_view x, tl_dtype dtype) {
    tl_view copy = n->memory_format == TL_CONTIGUOUS_FORMAT ? tl_ir_new(l, dtype, tl_ir_shape(x))
                                                            : tl_ir_new_like(l, dtype, x);
    tl_ir_assign(l, copy, "a", TL_VIEWS(x));
    note_conversion(l, copy, x);
    return copy;
}

static bool wants_channels_last(const tl_call_site *n) {
    return n->memory_format == TL_CHANNELS_LAST || n->memory_format == TL_CHANNELS_LAST_3D;
}

static bool has_format(tl_lowering *l, const tl_call_site *n, tl_view x, bool is_row_major) {
    if (!wants_channels_last(n)) return !is_row_major || tl_tensor_is_contiguous(x);
    for (int dim = 1; dim + 1 < x->rank; dim++) x = tl_ir_transpose(l, x, dim, dim + 1);
    return tl_tensor_is_contiguous(x);
}

tl_value tl_lower_convert(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const tl_dtype dtype = tl_arg_dtype(l, n, 1, x->dtype);
    const bool stays = dtype == x->dtype && !tl_arg_int(l, n, 2) &&
                       has_format(l, n, x, n->memory_format == TL_CONTIGUOUS_FORMAT);
    return tl_value_of(stays ? x : copy_as(l, n, x, dtype));
}

tl_value tl_lower_clone(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(copy_as(l, n, x, x->dtype));
}

tl_value tl_lower_contiguous(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(has_format(l, n, x, true) ? x : tl_ir_row_major(l, x));
}

tl_value tl_lower_copy(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    return tl_value_of(
        tl_ir_formula(l, (tl_formula){"@1", n->args, x->dtype, .rounds_numbers = true,
                                      .out = tl_ir_new_like(l, x->dtype, x)}));
}

tl_value tl_lower_dropout(tl_lowering *l, const tl_call_site *n) {
    if (tl_arg_real(l, n, 1) != 0 && tl_arg_int(l, n, 2))
        tl_ir_lack(l, "random dropout (call eval() before exporting)");
    return tl_value_of(tl_arg_tensor(l, n, 0));
}

tl_value tl_lower_glu(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, 0);
    const int dim = tl_arg_dim(l, n, 1, x->rank);
    const int64_t half = x->shape[dim] / 2;
    if (x->shape[dim] % 2) tl_ir_refuse(l, "%s has no two halves", tl_ir_format(l, x));
    return tl_value_of(tl_ir_compute(
        l, x->dtype, "a * sigmoid(b)",
        TL_VIEWS(tl_ir_narrow(l, x, dim, 0, half), tl_ir_narrow(l, x, dim, half, half))));
}
