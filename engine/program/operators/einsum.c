/* einsum, as one batched product after another from left to right. */
#include "engine/program/operators/operators.h"
#include <ctype.h>
#include <string.h>

/* A tensor with one character for each dimension. Those of an ellipsis are 1, 2, ... from the end.
 */
typedef struct term {
    tl_view x;
    char labels[2 * TL_MAX_RANK + 1];
} term;

static void add_label(tl_lowering *l, char *labels, int label) {
    const size_t used = strlen(labels);
    if (used == TL_MAX_RANK) tl_ir_refuse(l, "its equation has too many dimensions");
    labels[used] = (char)label;
    labels[used + 1] = '\0';
}

/* Reads up to a comma or an arrow. An ellipsis stands for `unnamed` dimensions. */
static const char *read_labels(tl_lowering *l, const char *text, int unnamed, char *labels) {
    for (; *text && *text != ',' && *text != '-'; text++) {
        if (strncmp(text, "...", 3) == 0) {
            for (text += 2; unnamed > 0; unnamed--) add_label(l, labels, unnamed);
        } else if (isalpha((unsigned char)*text)) {
            add_label(l, labels, *text);
        } else if (*text != ' ') {
            tl_ir_refuse(l, "its equation is not valid");
        }
    }
    return text;
}

static int place_of(const term *t, char label) {
    return (int)(strchr(t->labels, label) - t->labels);
}

static const char *read_term(tl_lowering *l, const char *text, tl_view x, term *t) {
    char named[sizeof t->labels] = "";
    read_labels(l, text, 0, named);
    *t = (term){.x = x};
    text = read_labels(l, text, x->rank - (int)strlen(named), t->labels);
    if ((int)strlen(t->labels) != x->rank)
        tl_ir_refuse(l, "its equation does not fit %s", tl_ir_format(l, x));
    for (int dim = 0; dim < x->rank; dim++)
        if (place_of(t, t->labels[dim]) != dim) tl_ir_lack(l, "a letter twice in one operand");
    return text + (*text == ',');
}

/* Without an arrow: the ellipsis, then the letters that appear once, in order. */
static void read_result(tl_lowering *l, const char *text, const int *uses, char *labels) {
    int unnamed = 0;
    while (unnamed < TL_MAX_RANK && uses[unnamed + 1]) unnamed++;
    const bool is_stated = strncmp(text, "->", 2) == 0;
    if (is_stated ? *read_labels(l, text + 2, unnamed, labels) : *text)
        tl_ir_refuse(l, "its equation does not fit its operands");
    if (!is_stated) read_labels(l, "...", unnamed, labels);
    for (int label = 'A'; !is_stated && label <= 'z'; label++)
        if (uses[label] == 1) add_label(l, labels, label);
    for (const char *label = labels; *label; label++)
        if (!uses[(int)*label] || strchr(label + 1, *label))
            tl_ir_refuse(l, "its equation's result does not follow from its operands");
}

/* Sums over the dimensions that neither the result nor another operand has. */
static void sum_lone(tl_lowering *l, term *t, const int *uses) {
    for (int dim = t->x->rank - 1; dim >= 0; dim--) {
        if (uses[(int)t->labels[dim]] > 1) continue;
        t->x = tl_ir_cast(l, tl_ir_reduce(l, "sum", t->x, tl_ir_text(l, "%d", dim), false),
                          t->x->dtype);
        memmove(t->labels + dim, t->labels + dim + 1, strlen(t->labels + dim));
    }
}

static tl_view in_order(tl_lowering *l, const term *t, const char *labels) {
    tl_sizes order = {0};
    for (; *labels; labels++) tl_sizes_append(l, &order, place_of(t, *labels));
    return tl_ir_permute(l, t->x, order);
}

/* t as [batch..., rows, columns]. */
static tl_view as_matrices(tl_lowering *l, const term *t, const char *batch, const char *rows,
                           const char *columns) {
    tl_view x = in_order(l, t, tl_ir_text(l, "%s%s%s", batch, rows, columns));
    const int first = (int)strlen(batch), split = first + (int)strlen(rows);
    x = *columns ? tl_ir_flatten(l, x, split, x->rank - 1) : tl_ir_unsqueeze(l, x, split);
    return *rows ? tl_ir_flatten(l, x, first, split - 1) : tl_ir_unsqueeze(l, x, first);
}

static void match_size(tl_lowering *l, term *t, char label, int64_t size) {
    tl_sizes shape = tl_ir_shape(t->x);
    if (size != 1) shape.at[place_of(t, label)] = size;
    t->x = tl_ir_expand(l, t->x, shape);
}

static term contract(tl_lowering *l, term a, term b, int *uses) {
    char batch[sizeof a.labels] = "", left[sizeof batch] = "", right[sizeof batch] = "";
    char summed[sizeof batch] = "";
    for (const char *label = a.labels; *label; label++) {
        if (!strchr(b.labels, *label)) {
            add_label(l, left, *label);
            continue;
        }
        match_size(l, &a, *label, b.x->shape[place_of(&b, *label)]);
        match_size(l, &b, *label, a.x->shape[place_of(&a, *label)]);
        add_label(l, --uses[(int)*label] > 1 ? batch : summed, *label);
    }
    for (const char *label = b.labels; *label; label++)
        if (!strchr(a.labels, *label)) add_label(l, right, *label);
    term result = {0};
    tl_sizes shape = {0};
    for (const char *label = tl_ir_text(l, "%s%s%s", batch, left, right); *label; label++) {
        const term *owner = strchr(a.labels, *label) ? &a : &b;
        add_label(l, result.labels, *label);
        tl_sizes_append(l, &shape, owner->x->shape[place_of(owner, *label)]);
    }
    tl_view rows = as_matrices(l, &a, batch, left, summed);
    result.x =
        tl_ir_reshape(l, tl_ir_matmul(l, rows, as_matrices(l, &b, batch, summed, right)), shape);
    return result;
}

tl_value tl_lower_einsum(tl_lowering *l, const tl_call_site *n) {
    const char *text = tl_arg_text(l, n, 0);
    const tl_views operands = tl_arg_tensors(l, n, 1);
    term *terms = tl_ir_allocate(l, operands.count, sizeof *terms);
    int uses[256] = {0}; /* By the terms that remain, and by the result. */
    char result[sizeof terms->labels] = "";
    for (size_t i = 0; i < operands.count; i++) {
        text = read_term(l, text, operands.at[i], &terms[i]);
        for (const char *label = terms[i].labels; *label; label++) uses[(int)*label]++;
    }
    read_result(l, text, uses, result);
    for (const char *label = result; *label; label++) uses[(int)*label]++;
    for (size_t i = 0; i < operands.count; i++) {
        sum_lone(l, &terms[i], uses);
        if (i) terms[0] = contract(l, terms[0], terms[i], uses);
    }
    return tl_value_of(in_order(l, &terms[0], result));
}
