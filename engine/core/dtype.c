#include <strings.h>
#include <trueline/tensor.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[TL_DTYPE_COUNT] = {[TL_F32] = {"f32", 4},
                            [TL_F64] = {"f64", 8},
                            [TL_C64] = {"c64", 8},
                            [TL_C128] = {"c128", 16},
                            [TL_F16] = {"f16", 2},
                            [TL_BF16] = {"bf16", 2},
                            [TL_I8] = {"i8", 1},
                            [TL_I16] = {"i16", 2},
                            [TL_I32] = {"i32", 4},
                            [TL_I64] = {"i64", 8},
                            [TL_U8] = {"u8", 1},
                            [TL_U16] = {"u16", 2},
                            [TL_U32] = {"u32", 4},
                            [TL_U64] = {"u64", 8},
                            [TL_BOOL] = {"bool", 1},
                            [TL_F8_E4M3] = {"f8_e4m3", 1},
                            [TL_F8_E5M2] = {"f8_e5m2", 1},
                            [TL_F8_E4M3FNUZ] = {"f8_e4m3fnuz", 1},
                            [TL_F8_E5M2FNUZ] = {"f8_e5m2fnuz", 1},
                            [TL_F8_E8M0] = {"f8_e8m0", 1},
                            [TL_F4X2] = {"f4x2", 1}};

static bool is_known(tl_dtype dtype) { return (unsigned)dtype < TL_DTYPE_COUNT; }

const char *tl_dtype_name(tl_dtype dtype) {
    return is_known(dtype) ? dtypes[dtype].name : "unknown";
}

bool tl_dtype_from_name(const char *name, tl_dtype *dtype) {
    for (int i = 0; i < TL_DTYPE_COUNT; i++) {
        if (strcasecmp(dtypes[i].name, name) == 0) {
            *dtype = (tl_dtype)i;
            return true;
        }
    }
    return false;
}

size_t tl_dtype_size(tl_dtype dtype) { return is_known(dtype) ? dtypes[dtype].size : 0; }

bool tl_dtype_is_complex(tl_dtype dtype) { return dtype == TL_C64 || dtype == TL_C128; }

tl_dtype tl_dtype_real(tl_dtype dtype) {
    return dtype == TL_C64 ? TL_F32 : dtype == TL_C128 ? TL_F64 : dtype;
}
