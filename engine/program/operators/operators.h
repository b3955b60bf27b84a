/* The table of operators, and what the functions that lower them have to work with. */
#ifndef TL_PROGRAM_OPERATORS_H
#define TL_PROGRAM_OPERATORS_H

#include "engine/program/lowering/lowering.h"

enum { TL_MOST_PARAMS = 10 };

typedef struct tl_call_site tl_call_site;
typedef tl_value tl_lower(tl_lowering *l, const tl_call_site *n); /* Several results: a list. */

typedef struct tl_operator {
    /* With spaces between. "add" stands for every overload whose arguments `params` has, and for
     * add_ and add_copy; "max.other" is one overload. Those outside ATen have their whole name. */
    const char *names;
    /* As in Python: "self|input dim=None * alpha=1". Those after * take no part in promotion.
     * NULL: the arguments have no names. */
    const char *params;
    tl_lower *lower;
    const char *detail; /* For `lower`. */
} tl_operator;

struct tl_call_site {
    const tl_operator *op;
    const char *detail;
    const tl_value *args; /* In the order of `params`, with the defaults filled in. */
    size_t count, promoted;
    size_t results;        /* How many values the graph expects. */
    int64_t memory_format; /* The schema's number, or 0. */
    const json_object *graph;
    const char *result; /* The graph's name for the first. */
};

enum { TL_CONTIGUOUS_FORMAT = 1, TL_CHANNELS_LAST = 2, TL_CHANNELS_LAST_3D = 3 };

typedef struct tl_form {
    const tl_operator *op; /* NULL if the engine lacks it. */
    bool in_place, copies;
} tl_form;

const tl_operator *tl_operator_at(size_t index); /* NULL past the last. */
tl_form tl_operator_find(const json_object *node);
const char *tl_operator_name(const json_object *node); /* "aten.add.Tensor" */
bool tl_operator_is_in_place(const json_object *node);

/* Says whether the values of this nearest interpolation can depend on its input's strides. */
bool tl_nearest_shows_layout(const json_object *node);

/* walk.c */

/* Lowers a graph's nodes into the present block, and gives a list of its outputs. */
tl_value tl_ir_graph(tl_lowering *l, const json_object *graph, const tl_value *inputs,
                     size_t count);
void tl_ir_free_scopes(tl_lowering *l);
void tl_ir_overwrite(tl_lowering *l, tl_view target, tl_view value); /* Of another storage. */

/* Visits every node, those of subgraphs too, until `visit` gives false. */
typedef bool tl_node_visitor(const json_object *node, void *context);
bool tl_doc_visit_nodes(const json_object *graph, tl_node_visitor *visit, void *context);
bool tl_doc_has_in_place(const json_object *graph);

/* privacy.c */

void tl_ir_find_private(tl_lowering *l, const json_object *graph); /* Of the top graph. */
bool tl_ir_is_private(const tl_lowering *l, const char *name);
bool tl_operator_makes_new(const json_object *node); /* From values alone, whatever their layout. */

/* arguments.c */

/* Reads a node's arguments. */
tl_call_site tl_call_site_read(tl_lowering *l, const tl_operator *op, const json_object *node);
tl_value tl_ir_read(tl_lowering *l, const json_object *argument);
tl_value tl_ir_look_up(tl_lowering *l, const char *name);

/* An argument, which must be of that kind. */
static inline bool tl_arg_given(const tl_call_site *n, size_t index) {
    return index < n->count && n->args[index].kind != TL_VALUE_NONE;
}
tl_view tl_arg_tensor(tl_lowering *l, const tl_call_site *n, size_t index);
tl_view tl_arg_optional(tl_lowering *l, const tl_call_site *n, size_t index); /* Or NULL. */
tl_views tl_arg_tensors(tl_lowering *l, const tl_call_site *n, size_t index); /* One or more. */
int64_t tl_arg_int(tl_lowering *l, const tl_call_site *n, size_t index);      /* Or a bool. */
double tl_arg_real(tl_lowering *l, const tl_call_site *n, size_t index);
const char *tl_arg_text(tl_lowering *l, const tl_call_site *n, size_t index);
tl_sizes tl_arg_sizes(tl_lowering *l, const tl_call_site *n, size_t index); /* None: no sizes. */
int tl_arg_dim(tl_lowering *l, const tl_call_site *n, size_t index, int rank);
tl_dtype tl_arg_dtype(tl_lowering *l, const tl_call_site *n, size_t index, tl_dtype otherwise);
int64_t tl_value_to_int(tl_lowering *l, const tl_value *value);

/* Computes `formula`, in which $N is value N as a `common`, @N is value N as it is, and #N is
 * "$N * " unless that is 1. With a NULL `out`, the result is a new tensor of dtype `result`. */
typedef struct tl_formula {
    const char *text;
    const tl_value *values;
    tl_dtype common, result;
    tl_view out;
    bool rounds_numbers; /* To a 16-bit `common`, as comparisons and sums do. */
} tl_formula;
tl_view tl_ir_formula(tl_lowering *l, tl_formula formula);

tl_view tl_ir_matmul(tl_lowering *l, tl_view a, tl_view b);
tl_view tl_ir_linear(tl_lowering *l, tl_view x, tl_view w, tl_view bias); /* Which may be NULL. */
tl_view tl_ir_pad(tl_lowering *l, tl_view x, tl_sizes pads, tl_value value);
tl_view tl_ir_softmax(tl_lowering *l, tl_view x, int dim, const char *kind);
tl_view tl_ir_gather(tl_lowering *l, tl_view x, tl_views indices, int dim, const char *kind);
tl_view tl_ir_slice(tl_lowering *l, tl_view x, const tl_call_site *n, size_t first_arg);
tl_view tl_ir_widen(tl_lowering *l, tl_view x); /* 16-bit floats become f32. */

/* pointwise.c */
tl_lower tl_lower_promoted, tl_lower_floating, tl_lower_rounding, tl_lower_xlogy, tl_lower_ldexp,
    tl_lower_comparison, tl_lower_bitwise, tl_lower_invert, tl_lower_divide, tl_lower_power,
    tl_lower_clamp, tl_lower_gelu, tl_lower_where, tl_lower_nan_to_num, tl_lower_convert,
    tl_lower_clone, tl_lower_contiguous, tl_lower_copy, tl_lower_dropout, tl_lower_glu,
    tl_lower_angle, tl_lower_square, tl_lower_prelu, tl_lower_logit;
/* shapes.c */
tl_lower tl_lower_same, tl_lower_reshape, tl_lower_reinterpret, tl_lower_flatten,
    tl_lower_unflatten, tl_lower_squeeze, tl_lower_unsqueeze, tl_lower_transpose, tl_lower_reverse,
    tl_lower_swap_last, tl_lower_permute, tl_lower_move_dim, tl_lower_expand, tl_lower_slice,
    tl_lower_narrow, tl_lower_select, tl_lower_split, tl_lower_chunk, tl_lower_unbind,
    tl_lower_diagonal, tl_lower_as_strided, tl_lower_broadcast, tl_lower_meshgrid;
/* indexing.c */
tl_lower tl_lower_embedding, tl_lower_index_select, tl_lower_gather, tl_lower_index,
    tl_lower_index_put, tl_lower_index_copy, tl_lower_scatter, tl_lower_topk, tl_lower_one_hot;
/* assembly.c */
tl_lower tl_lower_cat, tl_lower_stack, tl_lower_repeat, tl_lower_repeat_interleave, tl_lower_flip,
    tl_lower_roll, tl_lower_pad, tl_lower_slice_scatter, tl_lower_select_scatter, tl_lower_triangle,
    tl_lower_diag_embed, tl_lower_diag, tl_lower_join, tl_lower_diff, tl_lower_diagonal_scatter;
/* creation.c */
tl_lower tl_lower_full, tl_lower_new_full, tl_lower_full_like, tl_lower_scalar_tensor,
    tl_lower_arange, tl_lower_linspace, tl_lower_eye;
/* reductions.c */
tl_lower tl_lower_reduce, tl_lower_any_or_all, tl_lower_extreme, tl_lower_spread,
    tl_lower_spread_and_mean, tl_lower_logsumexp, tl_lower_norm, tl_lower_cumsum, tl_lower_softmax,
    tl_lower_layer_norm, tl_lower_batch_norm, tl_lower_group_norm, tl_lower_both_extremes,
    tl_lower_count, tl_lower_nansum, tl_lower_trace, tl_lower_cosine, tl_lower_loss,
    tl_lower_class_loss, tl_lower_instance_norm, tl_lower_weight_norm;
/* products.c, einsum.c and attention.c */
tl_lower tl_lower_linear, tl_lower_matmul, tl_lower_addmm, tl_lower_outer, tl_lower_eigh,
    tl_lower_einsum, tl_lower_attention;
/* windows.c, resampling.c and recurrent.c */
tl_lower tl_lower_unfold, tl_lower_convolution, tl_lower_max_pool, tl_lower_average_pool,
    tl_lower_adaptive_pool, tl_lower_nearest, tl_lower_interpolate, tl_lower_pixel_shuffle,
    tl_lower_cell, tl_lower_recurrent;
/* numbers.c */
tl_lower tl_lower_size, tl_lower_item, tl_lower_number, tl_lower_assert, tl_lower_nothing;
/* control.c */
tl_lower tl_lower_cond, tl_lower_while_loop, tl_lower_region, tl_lower_autocast;

#endif
