/* Which of a graph's tensors are private: only operators that make new tensors from their values
 * read them, and none does after one has changed them in place. A program cannot tell how such a
 * tensor is laid out, nor whether the change was made in place or to a copy. */
#include "engine/formats/pt2/archive.h"
#include "engine/program/operators/operators.h"
#include <string.h>

/* What is known of the uses of a name, walking backwards. A name without any has neither. */
static const char is_read, is_exposed;

bool tl_operator_makes_new(const json_object *node) {
    static tl_lower *const known[] = {
        tl_lower_promoted, tl_lower_floating,     tl_lower_rounding,      tl_lower_gelu,
        tl_lower_clamp,    tl_lower_divide,       tl_lower_batch_norm,    tl_lower_convolution,
        tl_lower_max_pool, tl_lower_average_pool, tl_lower_adaptive_pool, tl_lower_linear,
        tl_lower_cat};
    const tl_operator *op = tl_operator_find(node).op;
    for (size_t i = 0; op && i < TL_COUNT(known); i++)
        if (op->lower == known[i]) return true;
    return false;
}

typedef struct marking {
    tl_lowering *l;
    bool exposes;
} marking;

static bool mark(void *context, const char *name) {
    const marking *m = context;
    void **slot = tl_map_slot(&m->l->uses, name, m->l->err);
    if (slot && *slot != &is_exposed) *slot = (void *)(m->exposes ? &is_exposed : &is_read);
    return slot;
}

static void mark_all(tl_lowering *l, json_object *arguments, bool exposes) {
    marking m = {l, exposes};
    tl_ir_must(l, tl_pt2_walk(arguments, &(tl_pt2_walker){mark, .context = &m, .err = l->err}));
}

/* A later reader of the tensor that a node changes must see the change. */
static void expose_if_read_later(tl_lowering *l, const json_object *inputs) {
    for (size_t i = 0; i < tl_json_length(inputs); i++) {
        const char *key = tl_json_string(tl_json_item(inputs, i), "name");
        json_object *argument = tl_json_member(tl_json_item(inputs, i), "arg");
        const bool is_changed = strcmp(key, "self") == 0 || strcmp(key, "input") == 0;
        if (is_changed && tl_map_find(&l->uses, tl_doc_name(argument))) mark_all(l, argument, true);
    }
}

void tl_ir_find_private(tl_lowering *l, const json_object *graph) {
    const json_object *nodes = tl_json_member(graph, "nodes");
    mark_all(l, tl_json_member(graph, "outputs"), true);
    for (size_t i = tl_json_length(nodes); i-- > 0;) {
        const json_object *node = tl_json_item(nodes, i);
        json_object *inputs = tl_json_member(node, "inputs");
        if (tl_operator_is_in_place(node)) expose_if_read_later(l, inputs);
        mark_all(l, inputs, !tl_operator_makes_new(node));
    }
}

bool tl_ir_is_private(const tl_lowering *l, const char *name) {
    return tl_map_find(&l->uses, name) == &is_read;
}
