/* The pointwise bytecode: straight-line code over registers, as every back end reads it. */
#ifndef TL_FORMULAS_BYTECODE_H
#define TL_FORMULAS_BYTECODE_H

#include "host.h"

enum { TL_REGISTERS = 32, TL_IMMEDIATE = 255 };

/* What a register holds. A bool is an f32 that is 0 or 1. */
enum { TL_KIND_F32, TL_KIND_F64, TL_KIND_I64, TL_KIND_U64 };

enum {
    TL_DO_CONSTANT, /* The immediate. */

    /* These read a. */
    TL_DO_CONVERT, /* To the kind in the immediate. Floats truncate and saturate; NaN gives 0. */
    TL_DO_NARROW,  /* Rounds or wraps to the TL_STORED_ type in the immediate; keeps the kind. */
    TL_DO_NEG,
    TL_DO_ABS,
    TL_DO_SQRT,
    TL_DO_FLOOR,
    TL_DO_CEIL,
    TL_DO_ROUND,
    TL_DO_TRUNC,
    TL_DO_EXP,
    TL_DO_EXPM1,
    TL_DO_LOG,
    TL_DO_LOG1P,
    TL_DO_SIN,
    TL_DO_COS,
    TL_DO_TANH,
    TL_DO_SIGMOID,
    TL_DO_ERF,
    TL_DO_GELU,

    /* These read a and b. Integers wrap; dividing one by zero gives 0, with a remainder of 0. */
    TL_DO_ADD,
    TL_DO_SUB,
    TL_DO_MUL,
    TL_DO_DIV, /* Truncates integers. */
    TL_DO_FLOOR_DIV,
    TL_DO_FMOD,      /* Has the sign of a. */
    TL_DO_REMAINDER, /* Has the sign of b. */
    TL_DO_POW,
    TL_DO_MIN, /* NaN if either is. */
    TL_DO_MAX,
    TL_DO_AND,
    TL_DO_OR,
    TL_DO_XOR,
    TL_DO_SHIFT_LEFT, /* A count outside 0 to 63 shifts everything out. */
    TL_DO_SHIFT_RIGHT,
    TL_DO_EQ, /* Comparisons give a bool. */
    TL_DO_NE,
    TL_DO_LT,
    TL_DO_LE,
    TL_DO_GT,
    TL_DO_GE,

    TL_DO_WHERE /* a if the bool in c is true, otherwise b. */
};

/* tl_dtype's numbers, for kernels that cannot include it. */
enum {
    TL_STORED_F32,
    TL_STORED_F64,
    TL_STORED_F16 = 4,
    TL_STORED_BF16,
    TL_STORED_I8,
    TL_STORED_I16,
    TL_STORED_I32,
    TL_STORED_I64,
    TL_STORED_U8,
    TL_STORED_U16,
    TL_STORED_U32,
    TL_STORED_U64,
    TL_STORED_BOOL,
    TL_STORED_E4M3,
    TL_STORED_E5M2,
    TL_STORED_E4M3FNUZ,
    TL_STORED_E5M2FNUZ,
    TL_STORED_E8M0
};

/* `kind` is the operands'. Registers that `code` does not read are 0, and b may be TL_IMMEDIATE.
 * A value is 64 bits, of which an f32 takes the low half. */
typedef struct tl_instruction {
    u8 code, kind, to, a, b, c, unused[2];
    u64 immediate;
} tl_instruction;

TL_FUNCTION i32 tl_operands_of(i32 code) {
    return (code > TL_DO_CONSTANT) + (code >= TL_DO_ADD) + (code == TL_DO_WHERE);
}

TL_FUNCTION bool tl_is_comparison(i32 code) { return code >= TL_DO_EQ && code <= TL_DO_GE; }

TL_FUNCTION i32 tl_kind_of(i32 stored) {
    if (stored == TL_STORED_F64) return TL_KIND_F64;
    if (stored == TL_STORED_U64) return TL_KIND_U64;
    return stored >= TL_STORED_I8 && stored < TL_STORED_U64 ? TL_KIND_I64 : TL_KIND_F32;
}

#endif
