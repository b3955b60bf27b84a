/* PyTorch's rules for the dtype of a result. */
#include "engine/program/lowering/lowering.h"
#include <inttypes.h>
#include <math.h>

typedef enum category { NOTHING, BOOLEAN, INTEGRAL, FLOATING } category;

bool tl_is_floating(tl_dtype dtype) { return dtype < TL_I8 || dtype > TL_BOOL; }

tl_dtype tl_ir_computed_dtype(const tl_lowering *l, tl_dtype dtype) {
    const bool is_narrower = dtype == TL_F32 || dtype == TL_F16 || dtype == TL_BF16;
    return is_narrower && l->model->is_widened ? TL_F64 : dtype;
}

static category category_of(tl_dtype dtype) {
    if (dtype == TL_DTYPE_COUNT) return NOTHING;
    if (dtype == TL_BOOL) return BOOLEAN;
    return tl_is_floating(dtype) ? FLOATING : INTEGRAL;
}

static tl_dtype promote_pair(tl_lowering *l, tl_dtype a, tl_dtype b) {
    if (a == b) return a;
    if (category_of(a) != category_of(b)) return category_of(a) > category_of(b) ? a : b;
    const tl_dtype wider = tl_dtype_size(a) > tl_dtype_size(b) ? a : b, other = a + b - wider;
    if (tl_dtype_is_complex(a) || tl_dtype_is_complex(b)) tl_ir_lack(l, "complex arithmetic");
    if (other > TL_BOOL || (wider > TL_U8 && wider < TL_BOOL) || (other > TL_U8 && other < TL_BOOL))
        tl_ir_refuse(l, "%s and %s have no common dtype", tl_dtype_name(a), tl_dtype_name(b));
    if (tl_dtype_size(a) != tl_dtype_size(b)) return wider;
    return tl_is_floating(a) ? TL_F32 : TL_I16;
}

static tl_dtype dtype_of_number(const tl_value *value) {
    if (value->tensor) return value->tensor->dtype;
    if (value->kind == TL_VALUE_BOOL) return TL_BOOL;
    return value->kind == TL_VALUE_INT ? TL_I64 : TL_F64;
}

/* Tensors with dimensions count first, then those without, then numbers; a later group matters only
 * if it is of a higher category. */
tl_dtype tl_ir_promote(tl_lowering *l, const tl_value *values, size_t count) {
    tl_dtype groups[] = {TL_DTYPE_COUNT, TL_DTYPE_COUNT, TL_DTYPE_COUNT}, result = TL_DTYPE_COUNT;
    for (const tl_value *value = values; value < values + count; value++) {
        if (value->kind == TL_VALUE_TENSOR) {
            tl_dtype *group = &groups[value->tensor->rank == 0];
            *group = promote_pair(l, *group, value->tensor->dtype);
        } else if (value->kind == TL_VALUE_ITEM || tl_value_is_number(value)) {
            const tl_dtype dtype = dtype_of_number(value);
            groups[2] = promote_pair(l, groups[2], dtype == TL_F64 ? TL_F32 : dtype);
        }
    }
    for (size_t i = 0; i < TL_COUNT(groups); i++)
        if (category_of(groups[i]) > category_of(result)) result = groups[i];
    if (result == TL_DTYPE_COUNT) tl_ir_refuse(l, "it has no tensor or number to work on");
    return result;
}

const char *tl_ir_literal(tl_lowering *l, const tl_value *number, tl_dtype dtype) {
    if (!tl_value_is_number(number)) tl_ir_refuse(l, "an argument is not a number");
    if (tl_dtype_is_complex(dtype)) tl_ir_lack(l, "complex arithmetic");
    const char *name = tl_dtype_name(dtype);
    if (number->kind == TL_VALUE_FLOAT)
        return isnan(number->real) ? tl_ir_text(l, "%s(nan)", name)
                                   : tl_ir_text(l, "%s(%.17e)", name, number->real);
    if (number->integer == INT64_MIN) return tl_ir_text(l, "%s(-%" PRId64 " - 1)", name, INT64_MAX);
    return tl_ir_text(l, "%s(%" PRId64 ")", name, number->integer);
}

tl_view tl_ir_as_tensor(tl_lowering *l, const tl_value *value) {
    if (value->tensor) return value->tensor;
    const tl_dtype dtype = dtype_of_number(value);
    return tl_ir_compute(l, dtype, tl_ir_literal(l, value, dtype), TL_NO_VIEWS);
}
