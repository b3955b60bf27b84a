/* The functions that an expression may call, besides casts. */
#ifndef TL_POINTWISE_FUNCTIONS_H
#define TL_POINTWISE_FUNCTIONS_H

#include "engine/formulas/bytecode.h"
#include <math.h>

/* A function is one instruction, or an expression in its arguments x, y and z. */
typedef struct tl_function {
    const char *name;
    int arguments, code;
    double (*of_number)(double); /* Optional: keeps sqrt(2) a number, as exact as f64. */
    const char *text;
} tl_function;

static const tl_function tl_functions[] = {
    {"where", 3, .code = TL_DO_WHERE},
    {"min", 2, .code = TL_DO_MIN},
    {"max", 2, .code = TL_DO_MAX},
    {"clamp", 3, .text = "min(max(x, y), z)"},
    {"pow", 2, .code = TL_DO_POW},
    {"fmod", 2, .code = TL_DO_FMOD},
    {"trunc_div", 2, .code = TL_DO_DIV}, /* The parser truncates a float's quotient. */
    {"abs", 1, .code = TL_DO_ABS},
    {"sign", 1, .text = "where(x > 0, 1, where(x < 0, -1, where(x == 0, abs(x), 0)))"},
    {"relu", 1, .text = "max(x, 0)"},
    {"floor", 1, .code = TL_DO_FLOOR},
    {"ceil", 1, .code = TL_DO_CEIL},
    {"round", 1, .code = TL_DO_ROUND},
    {"trunc", 1, .code = TL_DO_TRUNC},
    {"sqrt", 1, TL_DO_SQRT, .of_number = sqrt},
    {"rsqrt", 1, .text = "1 / sqrt(x)"},
    {"exp", 1, TL_DO_EXP, .of_number = exp},
    {"exp2", 1, .text = "2.0 ** x"},
    {"expm1", 1, TL_DO_EXPM1, .of_number = expm1},
    {"log", 1, TL_DO_LOG, .of_number = log},
    {"log2", 1, .text = "log(x) / log(2)"},
    {"log10", 1, .text = "log(x) / log(10)"},
    {"log1p", 1, TL_DO_LOG1P, .of_number = log1p},
    {"sin", 1, TL_DO_SIN, .of_number = sin},
    {"cos", 1, TL_DO_COS, .of_number = cos},
    {"tan", 1, .text = "sin(x) / cos(x)"},
    {"tanh", 1, TL_DO_TANH, .of_number = tanh},
    {"sigmoid", 1, .code = TL_DO_SIGMOID},
    {"erf", 1, TL_DO_ERF, .of_number = erf},
    {"gelu", 1, .code = TL_DO_GELU},
    {"gelu_tanh", 1, .text = "sigmoid((x * 0.044715 * x + 1) * x * 1.5957691216057308) * x"},
    {"silu", 1, .text = "sigmoid(x) * x"},
    {"isnan", 1, .text = "x != x"},
    {"isinf", 1, .text = "abs(x) == inf"},
    {"isfinite", 1, .text = "abs(x) < inf"},
};

#endif
