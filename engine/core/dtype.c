#include "engine/base/typed.h"
#include <string.h>
#include <trueline/tensor.h>

static const struct {
    const char *name;
    size_t size;
    const char *also;     /* Its other names, on which PyTorch and NumPy do not disagree. */
    const char *in_torch; /* Names by which NumPy means another type. */
} dtypes[TL_DTYPE_COUNT] = {
    [TL_F32] = {"f32", 4, "float32 fp32 single", "float"},
    [TL_F64] = {"f64", 8, "float64 fp64 double", ""},
    [TL_C64] = {"c64", 8, "complex64 csingle", "cfloat"},
    [TL_C128] = {"c128", 16, "complex128 cdouble", ""},
    [TL_F16] = {"f16", 2, "float16 fp16 half", ""},
    [TL_BF16] = {"bf16", 2, "bfloat16", ""},
    [TL_I8] = {"i8", 1, "int8", ""},
    [TL_I16] = {"i16", 2, "int16 short", ""},
    [TL_I32] = {"i32", 4, "int32", "int"},
    [TL_I64] = {"i64", 8, "int64 long", ""},
    [TL_U8] = {"u8", 1, "uint8", ""},
    [TL_U16] = {"u16", 2, "uint16", ""},
    [TL_U32] = {"u32", 4, "uint32", ""},
    [TL_U64] = {"u64", 8, "uint64", ""},
    [TL_BOOL] = {"bool", 1, "bool", ""},
    [TL_F8_E4M3] = {"f8_e4m3", 1, "float8_e4m3fn fp8_e4m3 fp8_e4m3fn", ""},
    [TL_F8_E5M2] = {"f8_e5m2", 1, "float8_e5m2 fp8_e5m2", ""},
    [TL_F8_E4M3FNUZ] = {"f8_e4m3fnuz", 1, "float8_e4m3fnuz fp8_e4m3fnuz", ""},
    [TL_F8_E5M2FNUZ] = {"f8_e5m2fnuz", 1, "float8_e5m2fnuz fp8_e5m2fnuz", ""},
    [TL_F8_E8M0] = {"f8_e8m0", 1, "float8_e8m0fnu fp8_e8m0", ""},
    [TL_F4X2] = {"f4x2", 1, "float4_e2m1fn_x2", ""}};

static bool is_known(tl_dtype dtype) { return (unsigned)dtype < TL_DTYPE_COUNT; }

const char *tl_dtype_name(tl_dtype dtype) {
    return is_known(dtype) ? dtypes[dtype].name : "unknown";
}

/* Returns what follows `prefix` in `name`, or NULL if it starts otherwise. */
static const char *after(const char *prefix, const char *name) {
    const size_t length = strlen(prefix);
    return strncasecmp(name, prefix, length) == 0 ? name + length : NULL;
}

static bool is_named(tl_dtype dtype, const char *name) {
    char word[TL_CHOICE];
    if (tl_same_name(name, dtypes[dtype].name)) return true;
    const char *in_numpy = after("np.", name);
    if (!in_numpy) in_numpy = after("numpy.", name);
    if (in_numpy) return tl_choice_find(dtypes[dtype].also, in_numpy, word);
    const char *in_torch = after("torch.", name);
    if (in_torch) name = in_torch;
    return tl_choice_find(dtypes[dtype].also, name, word) ||
           tl_choice_find(dtypes[dtype].in_torch, name, word);
}

bool tl_dtype_from_name(const char *name, tl_dtype *dtype) {
    for (int i = 0; i < TL_DTYPE_COUNT; i++) {
        if (!is_named((tl_dtype)i, name)) continue;
        *dtype = (tl_dtype)i;
        return true;
    }
    return false;
}

size_t tl_dtype_size(tl_dtype dtype) { return is_known(dtype) ? dtypes[dtype].size : 0; }

bool tl_dtype_is_complex(tl_dtype dtype) { return dtype == TL_C64 || dtype == TL_C128; }

tl_dtype tl_dtype_real(tl_dtype dtype) {
    if (dtype == TL_C64) return TL_F32;
    return dtype == TL_C128 ? TL_F64 : dtype;
}
