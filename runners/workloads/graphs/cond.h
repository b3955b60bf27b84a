/* The cond workload has a few bodies, which share its parameters and what is declared here. */
#ifndef TL_WORKLOADS_GRAPHS_COND_H
#define TL_WORKLOADS_GRAPHS_COND_H

#include "engine/base/random.h"
#include "runners/case/case.h"

/* Builds a case. After a failure every function does nothing, and gives NULL. */
typedef struct tl_cond_builder {
    tl_case *c;
    tl_random random;
    int64_t width, length;
    bool alternates, is_true; /* The predicate, in the first call. */
    bool ok;
    tl_error *err;
} tl_cond_builder;

/* A matrix, or a vector if `rows` is 0, or one value if `columns` is too. */
tl_tensor *tl_cond_tensor(tl_cond_builder *b, tl_case_adder *role, const char *name, tl_dtype dtype,
                          int64_t rows, int64_t columns);

/* The same in f32, filled evenly from `low` to `high`. */
tl_tensor *tl_cond_random(tl_cond_builder *b, tl_case_adder *role, const char *name, int64_t rows,
                          int64_t columns, double low, double high);

/* Adds a step, whose attribute `attr` (may be NULL) is set to `text`. */
void tl_cond_step(tl_cond_builder *b, tl_op op, const char *attr, const char *text);

/* Adds a step that computes an expression of one or two tensors; `second` may be NULL. */
void tl_cond_pointwise(tl_cond_builder *b, tl_tensor *out, const char *expr, tl_tensor *first,
                       tl_tensor *second);

/* Stores the largest error in the output `name`, over the largest expected value. */
void tl_cond_compare(const tl_tensor_list *outputs, const char *name, const double *expected,
                     tl_verdict *verdict);

typedef struct tl_cond_body {
    const char *name;
    void (*cost)(double width, double length, double taken, tl_cost *cost); /* `taken`: 0 to 1. */
    void (*build)(tl_cond_builder *b);
    bool (*judge)(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err);
    void (*flip)(tl_case *c); /* Changes the inputs so that the other branch is taken; or NULL. */
} tl_cond_body;

extern const tl_cond_body tl_cond_layers, tl_cond_chain, tl_cond_loop, tl_cond_training;

#endif
