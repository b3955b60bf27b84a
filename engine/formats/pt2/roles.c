/* Which stored tensors may take another form, judged by what the graph does with them. */
#include "engine/formats/pt2/archive.h"

#include <stdlib.h>
#include <string.h>

/* Operators whose result may be a view of their first argument, and ones that copy it. */
static const char views[] =
    " alias as_strided chunk contiguous detach detach_ diagonal expand expand_as flatten mT movedim"
    " narrow numpy_T permute reshape reshape_as select slice split split_with_sizes squeeze"
    " swapaxes t tensor_split to transpose type_as unbind unflatten unfold unsqueeze view view_as ";
static const char copies[] = " _to_copy _unsafe_view clone lift_fresh_copy ";

/* Operators that take weights, and their arguments that are something else. */
static const char products[] =
    " addbmm addmm addmv baddbmm bilinear bmm conv1d conv2d conv3d conv_transpose1d"
    " conv_transpose2d conv_transpose3d convolution einsum embedding embedding_bag gru linear lstm"
    " matmul mm mv rnn_relu rnn_tanh tensordot ";
static const char sums[] = " addbmm addmm addmv baddbmm ";
static const char not_factors[] = " bias hx per_sample_weights ";

enum { PINNED = 1 /* Written to, or read by address. */, MULTIPLIED = 2 };

/* A value that comes from an input of the graph. */
typedef struct origin {
    size_t input;
    bool is_copy;
} origin;

typedef struct tracing {
    tl_map origins;
    unsigned char *uses; /* Of each input. */
    size_t input_count;
    origin next; /* For the values that are visited. */
    int use;
    tl_error *err;
} tracing;

static bool is_among(const char *words, const char *name) {
    char spaced[40];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)strcspn(name, "."), name);
    return spaced[strlen(spaced) - 1] == ' ' && strstr(words, spaced);
}

static bool note_origin(void *context, const char *value) {
    tracing *t = context;
    void **slot = tl_map_slot(&t->origins, value, t->err);
    if (!slot) return false;
    if (!*slot) *slot = malloc(sizeof(origin));
    if (!*slot) return tl_fail_memory(t->err);
    *(origin *)*slot = t->next;
    return true;
}

static bool note_use(void *context, const char *value) {
    tracing *t = context;
    const origin *from = tl_map_find(&t->origins, value);
    if (from) t->uses[from->input] |= from->is_copy ? t->use & ~PINNED : t->use;
    return true;
}

static bool note_uses(tracing *t, json_object *arguments, int use) {
    t->use = use;
    return tl_pt2_walk(arguments, &(tl_pt2_walker){note_use, NULL, t, t->err});
}

static void clear_tracing(tracing *t) {
    tl_map_clear(&t->origins, free);
    free(t->uses);
}

static bool trace(tracing *t, json_object *graph);

/* A subgraph's inputs are the last of its node's operands. */
typedef struct calling {
    tracing *outer, inner;
    json_object *arguments;
    size_t operands_left;
} calling;

static bool count_operand(void *context, const char *value) {
    (void)value;
    ((calling *)context)->operands_left++;
    return true;
}

static bool pass_operand(void *context, const char *value) {
    calling *c = context;
    const size_t left = c->operands_left--, count = c->inner.input_count;
    c->outer->use = left <= count ? c->inner.uses[count - left] : 0;
    return note_use(c->outer, value);
}

/* Symbolic numbers can shift the operands, so a pin must hold for all of them. */
static bool trace_subgraph(void *context, json_object *graph) {
    calling c = *(calling *)context;
    tl_error *err = c.outer->err;
    bool ok = trace(&c.inner, graph) &&
              tl_pt2_walk(c.arguments, &(tl_pt2_walker){count_operand, NULL, &c, err}) &&
              tl_pt2_walk(c.arguments, &(tl_pt2_walker){pass_operand, NULL, &c, err});
    bool pins = false;
    for (size_t i = 0; i < c.inner.input_count; i++) pins |= c.inner.uses[i] & PINNED;
    ok = ok && (!pins || note_uses(c.outer, c.arguments, PINNED));
    clear_tracing(&c.inner);
    return ok;
}

static bool note_factors(tracing *t, const char *name, json_object *arguments) {
    bool ok = true;
    for (size_t i = is_among(sums, name); ok && i < tl_json_length(arguments); i++) {
        json_object *argument = json_object_array_get_idx(arguments, i);
        const char *role = tl_json_text_at(argument, "name");
        ok = (role && is_among(not_factors, role)) || note_uses(t, argument, MULTIPLIED);
    }
    return ok;
}

static bool trace_node(tracing *t, json_object *node) {
    json_object *arguments = tl_json_at(node, "inputs", json_type_array);
    const char *target = tl_json_text_at(node, "target");
    if (!target || !tl_json_length(arguments)) return true;
    calling call = {t, {.err = t->err}, .arguments = arguments};
    if (!tl_pt2_walk(arguments, &(tl_pt2_walker){NULL, trace_subgraph, &call, t->err}))
        return false;
    if (strncmp(target, TL_PT2_ATEN, strlen(TL_PT2_ATEN)) != 0) return true;
    const char *name = target + strlen(TL_PT2_ATEN);
    const size_t length = strcspn(name, ".");
    json_object *first = json_object_array_get_idx(arguments, 0);
    const bool in_place = length > 2 && name[length - 1] == '_' && name[length - 2] != '_';
    if ((in_place && !is_among(views, name)) || is_among(" as_strided ", name))
        return note_uses(t, first, PINNED);
    if (is_among(products, name)) return note_factors(t, name, arguments);
    const char *self = tl_json_text_at(first, "arg.as_tensor.name");
    const origin *from = self ? tl_map_find(&t->origins, self) : NULL;
    if (!from || !(is_among(views, name) || is_among(copies, name))) return true;
    t->next = (origin){from->input, from->is_copy || is_among(copies, name)};
    return tl_pt2_walk(tl_json_at(node, "outputs", json_type_array),
                       &(tl_pt2_walker){note_origin, NULL, t, t->err});
}

static bool note_input(void *context, const char *value) {
    tracing *t = context;
    t->next = (origin){t->input_count++, false};
    return note_origin(t, value);
}

static bool trace(tracing *t, json_object *graph) {
    json_object *nodes = tl_json_at(graph, "nodes", json_type_array);
    bool ok = tl_pt2_walk(tl_json_at(graph, "inputs", json_type_array),
                          &(tl_pt2_walker){note_input, NULL, t, t->err});
    if (ok) t->uses = calloc(t->input_count + 1, 1);
    ok = ok && (t->uses || tl_fail_memory(t->err));
    if (!ok) t->input_count = 0;
    for (size_t i = 0; ok && i < tl_json_length(nodes); i++) {
        json_object *node;
        ok = tl_json_expand(json_object_array_get_idx(nodes, i), &node, t->err) &&
             trace_node(t, node);
        json_object_put(node);
    }
    return ok;
}

static int uses_of(const tracing *t, const tl_pt2_binding *binding) {
    const origin *from = binding->tensor ? tl_map_find(&t->origins, binding->value) : NULL;
    return from ? t->uses[from->input] : 0;
}

static bool pin_storage(const tl_pt2_model *model, const char *tensor, tl_map *storages,
                        tl_error *err) {
    const tl_entry *entry = tensor ? tl_map_find(&model->set.entries, tensor) : NULL;
    return !entry || tl_map_put(storages, entry->storage->name, entry, err);
}

static bool find_pinned_storages(const tl_pt2_model *model, const tracing *t, tl_map *storages) {
    static const char *const updates[] = {"parameter_mutation.parameter_name",
                                          "buffer_mutation.buffer_name",
                                          "gradient_to_parameter.parameter_name"};
    json_object *outputs =
        tl_json_at(model->program, "graph_module.signature.output_specs", json_type_array);
    bool ok = true;
    for (size_t i = 0; ok && i < model->binding_count; i++)
        if (uses_of(t, &model->bindings[i]) & PINNED)
            ok = pin_storage(model, model->bindings[i].tensor, storages, t->err);
    for (size_t i = 0; ok && i < tl_json_length(outputs); i++) {
        json_object *spec;
        ok = tl_json_expand(json_object_array_get_idx(outputs, i), &spec, t->err);
        for (size_t k = 0; ok && k < TL_COUNT(updates); k++)
            ok = pin_storage(model, tl_json_text_at(spec, updates[k]), storages, t->err);
        json_object_put(spec);
    }
    return ok;
}

static const char *find_reason(const tracing *t, const tl_pt2_binding *binding,
                               const tl_entry *entry, const tl_map *pinned) {
    if (tl_map_find(pinned, entry->storage->name)) return "the graph updates or restrides it";
    if (strncmp(entry->name, TL_PT2_TABLE_PREFIX, strlen(TL_PT2_TABLE_PREFIX)) == 0)
        return "a table that decodes MX";
    const bool may_be_mx = entry->dtype == TL_U8 || entry->dtype == TL_F8_E8M0;
    if (binding->role == TL_PT2_PARAMETER || may_be_mx || uses_of(t, binding) & MULTIPLIED)
        return NULL;
    return binding->role == TL_PT2_CONSTANT ? "a constant that is not used as a weight"
                                            : "a buffer that is not used as a weight";
}

bool tl_pt2_find_fixed(tl_pt2_model *model, tl_map *reasons, tl_error *err) {
    tracing t = {.err = err};
    tl_map pinned = {0};
    bool ok = trace(&t, tl_json_at(model->program, "graph_module.graph", json_type_object)) &&
              find_pinned_storages(model, &t, &pinned);
    for (size_t i = 0; ok && i < model->set.entries.count; i++)
        ok = tl_map_put(reasons, tl_map_key(&model->set.entries, i), "the graph does not take it",
                        err);
    for (size_t i = 0; ok && i < model->binding_count; i++) {
        const tl_pt2_binding *binding = &model->bindings[i];
        const tl_entry *entry =
            binding->tensor ? tl_map_find(&model->set.entries, binding->tensor) : NULL;
        if (entry)
            ok = tl_map_put(reasons, entry->name, find_reason(&t, binding, entry, &pinned), err);
    }
    tl_map_clear(&pinned, NULL);
    clear_tracing(&t);
    return ok;
}
