#include "runners/case/case.h"
#include <stdio.h>
#include <stdlib.h>

tl_case *tl_case_new(const tl_attrs *params, uint64_t seed, tl_error *err) {
    tl_case *c = malloc(sizeof *c);
    if (c)
        *c = (tl_case){.params = params,
                       .seed = seed,
                       .inputs = tl_tensor_list_new(),
                       .outputs = tl_tensor_list_new(),
                       .privates = tl_tensor_list_new(),
                       .temporaries = tl_tensor_list_new(),
                       .steps = json_object_new_array()};
    if (c && c->inputs && c->outputs && c->privates && c->temporaries && c->steps) return c;
    tl_case_free(c);
    (void)tl_fail_memory(err);
    return NULL;
}

void tl_case_free(tl_case *c) {
    if (!c) return;
    if (c->memo) c->free_memo(c->memo);
    tl_tensor_list_free(c->inputs);
    tl_tensor_list_free(c->outputs);
    tl_tensor_list_free(c->privates);
    tl_tensor_list_free(c->temporaries);
    json_object_put(c->open);
    tl_tensor_list_free(c->inputs_at_fault);
    tl_map_clear(&c->names, NULL);
    json_object_put(c->steps);
    tl_case_free(c->prelude);
    for (size_t i = 0; i < TL_COUNT(c->yardsticks); i++) tl_case_free(c->yardsticks[i]);
    free(c->file);
    free(c);
}

const tl_attrs *tl_case_params(const tl_case *c) { return c->params; }

uint64_t tl_case_seed(const tl_case *c) { return c->seed; }

void tl_case_series(tl_case *c, int judged, int64_t drifting) {
    c->judged_calls = judged;
    c->drift_calls = drifting;
}

int tl_case_call(const tl_case *c) { return c->call; }

tl_tensor *tl_case_find(const tl_case *c, const char *name) {
    tl_tensor *input = tl_tensor_list_find(c->inputs, name);
    return input ? input : tl_tensor_list_find(c->privates, name);
}

static tl_tensor *add(tl_case *c, tl_tensor_list *list, const char *name, const tl_tensor *like,
                      tl_error *err) {
    const bool taken = tl_case_find(c, name) || tl_tensor_list_find(c->outputs, name) ||
                       tl_tensor_list_find(c->temporaries, name);
    if (!taken && tl_tensor_is_dense(like)) return tl_tensor_list_add(list, name, like, NULL, err);
    tl_error_set(err, TL_E_INPUT, "correct the workload", "its tensor '%s' %s", name,
                 taken ? "is declared twice" : "has gaps or overlaps");
    return NULL;
}

tl_tensor *tl_case_input(tl_case *c, const char *name, const tl_tensor *like, tl_error *err) {
    return add(c, c->inputs, name, like, err);
}

tl_tensor *tl_case_output(tl_case *c, const char *name, const tl_tensor *like, tl_error *err) {
    return add(c, c->outputs, name, like, err);
}

tl_tensor *tl_case_private(tl_case *c, const char *name, const tl_tensor *like, tl_error *err) {
    return add(c, c->privates, name, like, err);
}

tl_tensor *tl_case_temporary(tl_case *c, const char *name, const tl_tensor *like, tl_error *err) {
    return add(c, c->temporaries, name, like, err);
}

tl_tensor *tl_case_state(tl_case *c, const char *name, const tl_tensor *like, tl_error *err) {
    tl_tensor *first = tl_case_input(c, name, like, err);
    c->has_state = true;
    return first && tl_tensor_list_add(c->outputs, name, like, NULL, err) ? first : NULL;
}

static const char *key_of(const tl_tensor *tensor, char key[32]) {
    snprintf(key, 32, "%p", (const void *)tensor);
    return key;
}

static bool learn_names(tl_map *names, const tl_tensor_list *list, size_t *known, tl_error *err) {
    for (char key[32]; *known < tl_tensor_list_count(list); ++*known) {
        void **name = tl_map_slot(names, key_of(tl_tensor_list_at(list, *known), key), err);
        if (!name) return false;
        *name = (void *)tl_tensor_list_name(list, *known);
    }
    return true;
}

bool tl_case_name_operands(tl_case *c, json_object *owner, const char *key, tl_operands operands,
                           tl_error *err) {
    if (!learn_names(&c->names, c->inputs, &c->named_inputs, err) ||
        !learn_names(&c->names, c->outputs, &c->named_outputs, err) ||
        !learn_names(&c->names, c->temporaries, &c->named_temporaries, err))
        return false;
    json_object *names = json_object_new_array();
    json_object_object_add(owner, key, names);
    for (size_t i = 0; i < operands.count; i++) {
        char address[32];
        const char *name = tl_map_find(&c->names, key_of(operands.at[i], address));
        if (!name)
            return tl_fail(err, TL_E_INPUT, "correct the workload",
                           "a step uses a tensor that is not one of the case's inputs or outputs");
        json_object_array_add(names, json_object_new_string(name));
    }
    return true;
}

bool tl_case_add_step(tl_case *c, const tl_op *op, tl_error *err) {
    json_object *step = json_object_new_object();
    json_object_array_add(tl_case_open_steps(c), step);
    tl_json_set_text(step, "op", op->name);
    json_object_object_add(step, "attrs", tl_wire_attrs(op->attrs));
    return tl_case_name_operands(c, step, "inputs", op->inputs, err) &&
           tl_case_name_operands(c, step, "outputs", op->outputs, err) &&
           tl_case_name_operands(c, step, "in_place", op->in_place, err);
}

bool tl_case_step(tl_case *c, const tl_op *op, tl_error *err) {
    /* A plug-in's operation is defined only inside its worker, which completes the attributes. */
    const tl_op_def *def = tl_op_def_find(op->name, &(tl_error){0});
    if (!def) return tl_case_add_step(c, op, err);
    tl_attrs *attrs = tl_attrs_complete(op->attrs, def->attrs, err);
    const tl_op completed = {sizeof completed, op->name,    attrs,
                             op->inputs,       op->outputs, op->in_place};
    const bool ok = attrs && tl_case_add_step(c, &completed, err);
    tl_attrs_free(attrs);
    return ok;
}

tl_hash tl_case_input_hash(const tl_case *c) {
    tl_hash hash = {0};
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++) {
        const tl_tensor *input = tl_tensor_list_at(c->inputs, i);
        tl_hash_add(&hash, input->data, (size_t)tl_tensor_span(input));
    }
    return hash;
}
