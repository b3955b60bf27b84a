/* A decoded kernel. Each instruction is executed for a whole warp at once. */
#ifndef TL_GPU_TESTING_PTX_CODE_H
#define TL_GPU_TESTING_PTX_CODE_H

#include "engine/backends/gpu/testing/ptx/ptx.h"
#include "engine/formulas/host.h"

enum { PTX_LANES = 32, PTX_MAX_OPERANDS = 6, PTX_MAX_SOURCES = 4 };

/* Every register has 64 bits in each lane. Those beyond its type's may hold anything. */
typedef u64 ptx_register[PTX_LANES];

/* The first registers of a warp. */
enum { PTX_THREAD, PTX_GROUP_SIZE, PTX_GROUP, PTX_GROUPS, PTX_LANE, PTX_SPECIAL_REGISTERS };

typedef struct ptx_type {
    u64 mask, sign; /* The bits of one element, and the highest of them if it is an `s`. */
    /* As in PTX: p, b, u or s. For floats it is f for f32, d for f64 and h for the narrow ones. */
    char kind;
    u8 bits, elements; /* f16x2 has two elements of 16 bits. */
    u8 fraction_bits;
} ptx_type;

static inline u64 ptx_extend(ptx_type type, u64 x) {
    return ((x & type.mask) ^ type.sign) - type.sign;
}

typedef enum ptx_space { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_PARAMETER } ptx_space;
typedef enum ptx_rounding { PTX_NEAREST, PTX_TO_ZERO, PTX_DOWN, PTX_UP } ptx_rounding;

/* A comparison is the set of outcomes for which it is true. */
enum { PTX_LESS = 1, PTX_EQUAL = 2, PTX_GREATER = 4, PTX_UNORDERED = 8 };

enum {
    PTX_FTZ = 1,
    PTX_SAT = 2,
    PTX_SATFINITE = 4,
    PTX_RELU = 8,
    PTX_KEEPS_NAN = 16,
    PTX_DIRECTED = 32, /* Rounds otherwise than to nearest. */
    PTX_INTEGRAL = 64  /* Rounds to an integer. */
};

/* What the suffixes of an opcode say. */
typedef struct ptx_modifiers {
    ptx_type type, source; /* `source` is the second type, as of cvt. */
    ptx_space space;
    ptx_rounding rounding;
    unsigned flags, comparison;
    int vector;  /* How many operands stand in braces, or 1. */
    int variant; /* From the form. */
} ptx_modifiers;

typedef struct ptx_instruction ptx_instruction;
typedef struct ptx_warp ptx_warp;

/* Gives the first operand from the others, in all lanes. It must not trap on any value. */
typedef void ptx_compute(const ptx_modifiers *modifiers, u64 *result, const u64 *const *sources);

/* Does anything else, in the active lanes only. */
typedef void ptx_act(ptx_warp *warp, const ptx_instruction *in, u32 active);

typedef enum ptx_flow {
    PTX_NEXT,
    PTX_BRANCH,
    PTX_EXIT,
    PTX_MEET,   /* Waits for the lanes in its last operand. */
    PTX_BARRIER /* Waits for the group. */
} ptx_flow;

struct ptx_instruction {
    ptx_compute *compute;
    ptx_act *act;
    ptx_flow flow;
    int guard;        /* A register, or 0 for none. */
    u32 guard_turned; /* All ones if the guard is negated. */
    /* A register's number, or the complement of a constant's. A label is a constant, the number of
     * its instruction. An address is two operands: the base and the offset. */
    int operands[PTX_MAX_OPERANDS], operand_count;
    int line;
    ptx_modifiers modifiers;
};

/* A variable's address is the same in its own space and as a generic one. Each has a stretch of
 * addresses to itself, and is no better aligned than it was declared. */
enum { PTX_STRETCH = 1 << 20, PTX_MAX_VARIABLES = 64 };

typedef struct ptx_variable {
    ptx_space space; /* The parameters of a call are PTX_LOCAL, and a constant is PTX_GLOBAL. */
    u64 address;
    size_t size;
    size_t offset;   /* In its space; of a kernel's parameter, its number. */
    bool is_dynamic; /* Its size is the launch's. */
    char *content;   /* Of PTX_GLOBAL. */
} ptx_variable;

struct ptx_kernel {
    char *name;
    ptx_instruction *code;
    ptx_register *constants;
    int code_count, constant_count, register_count;
    ptx_variable variables[PTX_MAX_VARIABLES];
    int variable_count;
    size_t shared_bytes, local_bytes; /* With padding. Dynamic shared memory comes after. */
};

/* One row of the instruction set. The first that fits an instruction is taken. */
typedef struct ptx_form {
    const char *name;  /* The opcode, less the suffixes that ptx_modifiers holds. */
    const char *kinds; /* Of its types; "" if it has none. */
    int operands;      /* Counting a vector as one. */
    ptx_compute *compute;
    unsigned flags; /* Those that it may have. */
    int variant;
    ptx_act *act;
    ptx_flow flow;
} ptx_form;

/* Each ends with a NULL name. */
extern const ptx_form ptx_integer_forms[], ptx_float_forms[], ptx_conversion_forms[],
    ptx_memory_forms[], ptx_warp_forms[];

/* Completes an instruction that has its operands. False if it is not simulated. */
bool ptx_choose_form(ptx_instruction *in, const char *opcode);
const ptx_type *ptx_type_named(const char *name); /* Or NULL. */

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define PTX_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define PTX_VECTORIZED
#endif

/* Defines a ptx_compute by an expression of one lane's sources a to d, and the modifiers m. */
#define PTX_LANEWISE(name, expression)                                                             \
    PTX_VECTORIZED static void name(const ptx_modifiers *modifiers, u64 *result,                   \
                                    const u64 *const *sources) {                                   \
        __attribute__((unused)) const ptx_modifiers m = *modifiers;                                \
        _Pragma("omp simd") for (int lane = 0; lane < PTX_LANES; lane++) {                         \
            __attribute__((unused)) const u64 a = sources[0][lane], b = sources[1][lane],          \
                                              c = sources[2][lane], d = sources[3][lane];          \
            result[lane] = (expression);                                                           \
        }                                                                                          \
    }

#endif
