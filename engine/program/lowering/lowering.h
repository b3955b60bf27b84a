/* Lowering: walking a graph with known shapes, and adding each node's operations to a recipe.
 *
 * Nothing here returns a failure. A refusal jumps out of the whole walk, which leaks nothing since
 * all memory is the recipe's. A tensor is never altered once a step or a name refers to it. */
#ifndef TL_PROGRAM_LOWERING_LOWERING_H
#define TL_PROGRAM_LOWERING_LOWERING_H

#include "engine/program/lowering/recipe.h"
#include "engine/program/lowering/sizes.h"
#include <setjmp.h>

typedef const tl_tensor *tl_view;

typedef struct tl_lowering {
    tl_model *model;
    tl_recipe *recipe;
    bool lacks_scatter;
    tl_symbols symbols;
    tl_map uses;     /* See operators/privacy.c. */
    tl_steps *block; /* Where steps go. */
    int depth;
    const char *node; /* Such as "node 'add_1' (aten.add.Tensor)"; NULL outside nodes. */
    struct tl_scope *scopes;
    tl_error *err;
    jmp_buf refusal;
} tl_lowering;

typedef enum tl_value_kind {
    TL_VALUE_NONE,
    TL_VALUE_BOOL,
    TL_VALUE_INT,
    TL_VALUE_FLOAT,
    TL_VALUE_TEXT,
    TL_VALUE_DTYPE,
    TL_VALUE_TENSOR,
    TL_VALUE_ITEM, /* A Python number that depends on data: a tensor of rank 0 on the device. */
    TL_VALUE_LIST,
    TL_VALUE_GRAPH
} tl_value_kind;

typedef struct tl_value {
    tl_value_kind kind;
    int64_t integer; /* Also a bool or a dtype. */
    double real;     /* Also the value of a bool or an int. */
    const char *text;
    tl_view tensor;
    const struct tl_value *items;
    size_t count;
    const json_object *graph;
} tl_value;

typedef struct tl_sizes {
    int64_t at[TL_MAX_RANK];
    int count;
} tl_sizes;

/* emit.c */

_Noreturn void tl_ir_refuse(tl_lowering *l, const char *format, ...) TL_PRINTF(2, 3);
_Noreturn void tl_ir_lack(tl_lowering *l, const char *format, ...) TL_PRINTF(2, 3); /* Valid. */
void tl_ir_must(tl_lowering *l, bool succeeded); /* For a call that was given l->err. */
void *tl_ir_allocate(tl_lowering *l, size_t count, size_t size);
const char *tl_ir_text(tl_lowering *l, const char *format, ...) TL_PRINTF(2, 3);
const char *tl_ir_format(tl_lowering *l, tl_view x);
const char *tl_ir_list(tl_lowering *l, const int64_t *numbers, int count); /* "4,3" */

tl_tensor *tl_ir_store(tl_lowering *l, tl_storage_kind kind, const tl_tensor *layout);
tl_tensor *tl_ir_new(tl_lowering *l, tl_dtype dtype, tl_sizes shape); /* Row-major, unwritten. */
tl_view tl_ir_new_like(tl_lowering *l, tl_dtype dtype, tl_view x);    /* In x's order. */

/* Whether x is a batch of images with the channels last, as cpu's convolutions make them. */
static inline bool tl_ir_is_cpu_image(const tl_lowering *l, tl_view x) {
    return l->recipe->is_for_cpu && x->rank == 4 && x->shape[1] > 1 && x->strides[1] == 1;
}

/* Row-major, unless `source`, which has the same rank, is such a batch. */
tl_view tl_ir_new_from(tl_lowering *l, tl_dtype dtype, tl_sizes shape, tl_view source);

#define TL_VIEWS(...)                                                                              \
    ((tl_views){(tl_view[]){__VA_ARGS__}, sizeof((tl_view[]){__VA_ARGS__}) / sizeof(tl_view)})
#define TL_NO_VIEWS ((tl_views){0})

/* Adds an operation with new outputs. Its attributes are lines of NAME=VALUE. */
tl_step *tl_ir_operation(tl_lowering *l, const char *op, tl_views inputs, const char *attrs, ...)
    TL_PRINTF(4, 5);
tl_step *tl_ir_add_step(tl_lowering *l, const tl_step *step);
void tl_ir_seal(tl_lowering *l, tl_views read);

/* Pointwise expressions, as <trueline/tensor_ops.h> has them. */
void tl_ir_assign(tl_lowering *l, tl_view out, const char *expr, tl_views inputs);
tl_view tl_ir_compute(tl_lowering *l, tl_dtype dtype, const char *expr, tl_views inputs);
tl_view tl_ir_cast(tl_lowering *l, tl_view x, tl_dtype dtype); /* x itself if it has the dtype. */
tl_view tl_ir_clone(tl_lowering *l, tl_view x);                /* In x's order. */
tl_view tl_ir_row_major(tl_lowering *l, tl_view x);            /* Always a copy. */
tl_view tl_ir_reduce(tl_lowering *l, const char *op, tl_view x, const char *dims, bool keep);

/* A launch fails with `cause` if any element of `failed` is not zero. */
void tl_ir_check(tl_lowering *l, tl_view failed, const char *cause);

/* views.c: dimensions are counted from 0, and are in range. */

tl_sizes tl_ir_shape(tl_view x);
tl_sizes tl_ir_broadcast(tl_lowering *l, tl_views views);
int tl_ir_dim(tl_lowering *l, int64_t dim, int rank); /* Checks one that may be negative. */
tl_tensor *tl_ir_alias(tl_lowering *l, tl_view x);
tl_view tl_ir_narrow(tl_lowering *l, tl_view x, int dim, int64_t start, int64_t length);
tl_view tl_ir_select(tl_lowering *l, tl_view x, int dim, int64_t index);
tl_view tl_ir_unsqueeze(tl_lowering *l, tl_view x, int dim);
tl_view tl_ir_transpose(tl_lowering *l, tl_view x, int dim_a, int dim_b);
tl_view tl_ir_permute(tl_lowering *l, tl_view x, tl_sizes order);
tl_view tl_ir_mirror(tl_lowering *l, tl_view x, int dim);
tl_view tl_ir_align(tl_lowering *l, tl_view x, int first, int rank); /* To start at `first`. */
tl_view tl_ir_expand(tl_lowering *l, tl_view x, tl_sizes shape);
tl_view tl_ir_try_view(tl_lowering *l, tl_view x, tl_sizes shape); /* NULL if it takes a copy. */
tl_view tl_ir_reshape(tl_lowering *l, tl_view x, tl_sizes shape);
tl_view tl_ir_flatten(tl_lowering *l, tl_view x, int first, int last);
tl_view tl_ir_diagonal(tl_lowering *l, tl_view x, int64_t offset, int dim_a, int dim_b);
tl_view tl_ir_concatenate(tl_lowering *l, tl_views parts, int dim);
void tl_sizes_append(tl_lowering *l, tl_sizes *sizes, int64_t size);

/* filters.c, for cpu alone */

typedef struct tl_sliding {
    int64_t stride[2], dilation[2];
    int64_t padding[4]; /* Above, below, left and right. */
} tl_sliding;

/* Filters x[images, height, width, channels] with w[filters, rows, columns, channels]. Both are f32
 * and not empty. A w of one channel, with a filter for each of x's, is depthwise. `bias` may be
 * NULL. */
tl_step *tl_ir_convolve(tl_lowering *l, tl_view x, tl_view w, tl_view bias,
                        const tl_sliding *sliding);
tl_view tl_ir_for_each_filter(tl_lowering *l, int64_t filters, const char *expr, tl_views inputs);

/* promotion.c */

bool tl_is_floating(tl_dtype dtype);
tl_dtype tl_ir_computed_dtype(const tl_lowering *l, tl_dtype dtype); /* f64 if it is widened. */
tl_dtype tl_ir_promote(tl_lowering *l, const tl_value *values, size_t count);
const char *tl_ir_literal(tl_lowering *l, const tl_value *number, tl_dtype dtype);
tl_view tl_ir_as_tensor(tl_lowering *l, const tl_value *value); /* A number gets rank 0. */

/* weights.c */

tl_view tl_ir_weight(tl_lowering *l, const char *name);
tl_view tl_ir_mx_weight(tl_lowering *l, const tl_pt2_mx_weight *weight);
const tl_packed *tl_ir_packed(tl_view matrix); /* NULL unless it is all of an MX tensor. */
tl_view tl_ir_dequantize(tl_lowering *l, const tl_packed *packed);
void tl_ir_note_scaling(tl_lowering *l, tl_view product, tl_view values, tl_view factors);

static inline tl_value tl_value_of(tl_view tensor) {
    return (tl_value){TL_VALUE_TENSOR, .tensor = tensor};
}

static inline tl_value tl_value_int(int64_t integer) {
    return (tl_value){TL_VALUE_INT, integer, .real = (double)integer};
}

static inline tl_value tl_value_bool(bool truth) {
    return (tl_value){TL_VALUE_BOOL, truth, .real = truth};
}

static inline tl_value tl_value_real(double real) {
    return (tl_value){TL_VALUE_FLOAT, .real = real};
}

static inline bool tl_value_is_number(const tl_value *value) {
    return value->kind >= TL_VALUE_BOOL && value->kind <= TL_VALUE_FLOAT;
}

tl_value tl_value_list(tl_lowering *l, tl_views tensors);

#endif
