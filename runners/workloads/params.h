/* Reading a case's parameters, once their choices have been checked. */
#ifndef TL_WORKLOADS_PARAMS_H
#define TL_WORKLOADS_PARAMS_H

#include <string.h>
#include <trueline/workload.h>

static inline bool tl_param_is(const tl_attrs *params, const char *name, const char *word) {
    return strcmp(tl_attrs_text(params, name), word) == 0;
}

/* Returns the dtype that the parameter `dtype` names, or else f32. */
static inline tl_dtype tl_param_dtype(const tl_attrs *params) {
    tl_dtype dtype;
    return tl_dtype_from_name(tl_attrs_text(params, "dtype"), &dtype) ? dtype : TL_F32;
}

/* The bits after the point in f64, f32, f16 or bf16. */
static inline int tl_fraction_bits(tl_dtype dtype) {
    switch (dtype) {
    case TL_F64: return 52;
    case TL_F32: return 23;
    case TL_F16: return 10;
    default: return 7;
    }
}

#endif
