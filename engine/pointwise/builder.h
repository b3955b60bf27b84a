/* Typed values, and the graph of instructions that the parser builds from them. */
#ifndef TL_POINTWISE_BUILDER_H
#define TL_POINTWISE_BUILDER_H

#include "engine/pointwise/expression.h"

typedef struct tl_value {
    tl_dtype dtype;
    bool is_narrowed; /* It holds nothing that its dtype cannot. */
    bool is_number;   /* A literal, which has no node until it meets a type. */
    int node;
    double real;      /* A number whose dtype is f32, unrounded; */
    uint64_t integer; /* any other. */
} tl_value;

typedef struct tl_term {
    int code, kind, reads[3];
    uint64_t immediate;
    int variable; /* Its place in the caller's list, or -1 for an instruction. */
} tl_term;

/* The first fault stays in `err`. Later calls give values that are harmless and mean nothing. */
typedef struct tl_builder {
    tl_term nodes[TL_EXPRESSION_MAX_STEPS];
    int count;
    bool failed;
    tl_error *err;
} tl_builder;

#define tl_build_fail(builder, ...)                                                                \
    ((builder)->failed ? (void)0 : tl_error_set((builder)->err, TL_E_INPUT, __VA_ARGS__),          \
     (void)((builder)->failed = true))

static inline tl_value tl_real_number(double x) {
    return (tl_value){TL_F32, .is_number = true, .real = x};
}

static inline tl_value tl_whole_number(tl_dtype dtype, uint64_t x) {
    return (tl_value){dtype, .is_number = true, .integer = x};
}

double tl_number_as_real(tl_value number);

tl_value tl_build_variable(tl_builder *builder, int index, tl_dtype dtype);
tl_value tl_build_cast(tl_builder *builder, tl_value x, tl_dtype dtype);
tl_value tl_build_convert(tl_builder *builder, tl_value x, tl_dtype dtype); /* Without narrowing. */
tl_value tl_build_unary(tl_builder *builder, int code, tl_value x);
tl_value tl_build_invert(tl_builder *builder, tl_value x);
tl_value tl_build_divide(tl_builder *builder, tl_value a, tl_value b); /* Integers give a float. */
tl_value tl_build_binary(tl_builder *builder, int code, tl_value a, tl_value b);
tl_value tl_build_where(tl_builder *builder, tl_value condition, tl_value yes, tl_value no);

/* Drops what no result needs and gives out registers. The results are not numbers. */
tl_expression *tl_build_finish(const tl_builder *builder, const tl_value *results, int count);

#endif
