/* Fusion rewrites text. Each result is cast to its tensor's dtype, which is all that storing and
 * loading it would do. */
#include "engine/ops/tensor/fuse.h"
#include "engine/core/handles.h"
#include "engine/ops/tensor/pointwise.h"
#include "engine/pointwise/tokens.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_FUSED = 256, NEVER = MAX_FUSED };

/* A view that the chain reads from memory, or that one of its operations writes. */
typedef struct view {
    tl_tensor *tensor;
    size_t op;
    bool is_result;
    size_t overwritten_by;
} view;

typedef struct chain_state {
    const tl_op *const *ops;
    const bool *temporary;
    size_t count, view_count, input_count;
    view views[TL_POINTWISE_MAX_INPUTS + MAX_FUSED * TL_POINTWISE_MAX_OUTPUTS];
    size_t sources[MAX_FUSED][TL_POINTWISE_MAX_INPUTS]; /* The view that each input reads. */
} chain_state;

static bool overlap(const tl_tensor *a, const tl_tensor *b) {
    if (a->data != b->data && !(tl_tensor_on_host(a) && tl_tensor_on_host(b))) return false;
    const int64_t a_low = (intptr_t)a->data + a->offset + tl_tensor_lowest(a);
    const int64_t b_low = (intptr_t)b->data + b->offset + tl_tensor_lowest(b);
    return a_low < b_low + tl_tensor_span(b) && b_low < a_low + tl_tensor_span(a);
}

static bool same_view(const tl_tensor *a, const tl_tensor *b) {
    bool same = a->dtype == b->dtype && tl_tensor_same_shape(a, b) && overlap(a, b) &&
                (intptr_t)a->data + a->offset == (intptr_t)b->data + b->offset;
    for (int dim = 0; same && dim < a->rank; dim++)
        same = a->shape[dim] == 1 || a->strides[dim] == b->strides[dim];
    return same;
}

/* Whether an element's turn in one pass could meet another element's write. */
static bool conflicts(const chain_state *c, const tl_tensor *tensor, bool is_written) {
    if (!tensor->data || !tl_dtype_is_number(tensor->dtype)) return true;
    for (const view *v = c->views; v < c->views + c->view_count; v++)
        if ((is_written || v->is_result) && overlap(tensor, v->tensor) &&
            !same_view(tensor, v->tensor))
            return true;
    return false;
}

static bool add_input(chain_state *c, size_t n, size_t input) {
    tl_tensor *tensor = c->ops[n]->inputs.at[input];
    if (conflicts(c, tensor, false)) return false;
    size_t found = c->view_count;
    while (found && !same_view(c->views[found - 1].tensor, tensor)) found--;
    if (!found) {
        if (c->input_count++ == TL_POINTWISE_MAX_INPUTS) return false;
        c->views[c->view_count++] = (view){tensor, n, false, NEVER};
        found = c->view_count;
    }
    c->sources[n][input] = found - 1;
    return true;
}

static bool add_op(chain_state *c, size_t n) {
    const tl_op *op = c->ops[n];
    if (strcmp(op->name, "pointwise") != 0 ||
        !tl_tensor_same_shape(op->outputs.at[0], c->ops[0]->outputs.at[0]))
        return false;
    for (size_t i = 0; i < op->inputs.count; i++)
        if (!add_input(c, n, i)) return false;
    for (size_t i = 0; i < op->outputs.count; i++) {
        if (conflicts(c, op->outputs.at[i], true)) return false;
        for (view *v = c->views; v < c->views + c->view_count; v++)
            if (v->overwritten_by == NEVER && same_view(v->tensor, op->outputs.at[i]))
                v->overwritten_by = n;
        c->views[c->view_count++] = (view){op->outputs.at[i], n, true, NEVER};
    }
    return true;
}

static bool must_store(const chain_state *c, const view *v, size_t taken) {
    if (!v->is_result || v->overwritten_by < taken) return false;
    if (!c->temporary || !c->temporary[v->op]) return true;
    for (size_t n = taken; n < c->count; n++) {
        const tl_op *op = c->ops[n];
        if (strcmp(op->name, "pointwise") != 0) return true;
        for (size_t i = 0; i < op->inputs.count; i++)
            if (overlap(op->inputs.at[i], v->tensor)) return true;
    }
    return v->op == taken - 1; /* An operation has one output at least. */
}

static bool is_assigned_before(const char *text, tl_token name) {
    bool is_being_assigned = false;
    for (tl_token t = tl_token_at(text); t.at < name.at; t = tl_token_after(t)) {
        if (is_being_assigned && tl_token_is(t, ";")) return true;
        is_being_assigned |= tl_token_equals(t, name) && tl_token_is(tl_token_after(t), "=");
    }
    return false;
}

/* Views become v0, v1, ..., and an operation's own names get its number. */
static void write_token(FILE *out, const chain_state *c, size_t n, const char *text, tl_token t) {
    const tl_token next = tl_token_after(t);
    const size_t input = (size_t)(t.at[0] - 'a');
    const bool is_value = t.kind == TL_TOKEN_NAME && !tl_token_is(next, "(");
    if (is_value && (tl_token_is(next, "=") || is_assigned_before(text, t)))
        fprintf(out, "n%zu_%.*s ", n, (int)t.length, t.at);
    else if (is_value && t.length == 1 && input < c->ops[n]->inputs.count)
        fprintf(out, "v%zu ", c->sources[n][input]);
    else
        fprintf(out, "%.*s ", (int)t.length, t.at);
}

/* `result` is the view of the operation's first output. */
static void write_op(FILE *out, const chain_state *c, size_t result) {
    const size_t n = c->views[result].op;
    const char *text = tl_pointwise_text(c->ops[n]);
    tl_token t = tl_token_at(text);
    for (; strchr(t.at, ';'); t = tl_token_after(t)) write_token(out, c, n, text, t);
    for (; t.kind != TL_TOKEN_END; t = tl_token_after(t), result++) {
        fprintf(out, "v%zu = %s(", result, tl_dtype_name(c->views[result].tensor->dtype));
        for (int depth = 0; t.kind != TL_TOKEN_END && (depth || *t.at != ',');
             t = tl_token_after(t)) {
            depth += (*t.at == '(') - (*t.at == ')');
            write_token(out, c, n, text, t);
        }
        fputs("); ", out);
    }
}

/* Lists the operands, and the views of the outputs. False if there are too many. */
static bool list_operands(const chain_state *c, size_t taken, tl_fused *fused, size_t *stored) {
    tl_op *op = &fused->op;
    *op = (tl_op){sizeof *op, "pointwise", fused->attrs, .inputs.at = fused->inputs,
                  .outputs.at = fused->outputs};
    for (size_t i = 0; i < c->view_count && c->views[i].op < taken; i++) {
        if (!c->views[i].is_result) fused->inputs[op->inputs.count++] = c->views[i].tensor;
        if (!must_store(c, &c->views[i], taken)) continue;
        if (op->outputs.count == TL_POINTWISE_MAX_OUTPUTS) return false;
        stored[op->outputs.count] = i;
        fused->outputs[op->outputs.count++] = c->views[i].tensor;
    }
    return true;
}

static bool set_attrs(const chain_state *c, size_t taken, tl_fused *fused, const size_t *stored,
                      tl_error *err) {
    char *text = NULL, shape[TL_MAX_RANK * 24], input = 'a';
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return tl_fail_memory(err);
    for (size_t i = 0, next = 0; i < c->view_count && c->views[i].op < taken; i++) {
        if (!c->views[i].is_result) {
            fprintf(out, "v%zu = %c; ", i, input++);
        } else if (c->views[i].op == next) {
            write_op(out, c, i);
            next++;
        }
    }
    for (size_t i = 0; i < fused->op.outputs.count; i++)
        fprintf(out, "%sv%zu", i ? ", " : "", stored[i]);
    tl_tensor_format(c->ops[0]->outputs.at[0], shape, sizeof shape);
    const bool ok = (fclose(out) == 0 || tl_fail_memory(err)) &&
                    tl_attrs_set_text(fused->attrs, "expr", text, err) &&
                    tl_attrs_set_text(fused->attrs, "shape", strchr(shape, '['), err);
    free(text);
    return ok;
}

/* The longest start of the chain that stays within the limits of one expression. */
static bool fuse_longest(const chain_state *c, size_t taken, tl_fused *fused, tl_error *err) {
    for (; taken >= 2; taken--) {
        size_t stored[TL_POINTWISE_MAX_OUTPUTS];
        if (!list_operands(c, taken, fused, stored)) continue;
        if (!set_attrs(c, taken, fused, stored, err)) return false;
        tl_expression *trial =
            tl_pointwise_compile(&fused->op, c->ops[0]->outputs.at[0]->rank, err);
        if (trial) {
            free(trial);
            fused->count = taken;
            return true;
        }
        if (err->code == TL_E_MEMORY) return false;
        taken -= taken / 4;
    }
    return true;
}

bool tl_pointwise_fuse(const tl_op *const *chain, const bool *temporary, size_t count,
                       tl_fused *fused, tl_error *err) {
    *fused = (tl_fused){.attrs = tl_attrs_new()};
    chain_state *c = calloc(1, sizeof *c);
    bool ok = (c && fused->attrs) || tl_fail_memory(err);
    if (ok) {
        c->ops = chain;
        c->temporary = temporary;
        c->count = count;
        size_t taken = 0;
        while (taken < count && taken < MAX_FUSED && add_op(c, taken)) taken++;
        ok = fuse_longest(c, taken, fused, err);
    }
    free(c);
    if (fused->count == 0) tl_fused_free(fused);
    return ok;
}

void tl_fused_free(tl_fused *fused) {
    tl_attrs_free(fused->attrs);
    fused->attrs = NULL;
}
