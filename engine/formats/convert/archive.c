/* Laying out a .pt2 made from another. Models whose weights change are edited; every other member
 * that is still needed is copied as it is, so views, shared storage and extra files survive. */
#include "engine/formats/convert/steps.h"
#include "engine/formats/pt2/editor.h"
#include "engine/formats/pt2/mx_weights.h"

#include <stdlib.h>
#include <string.h>

typedef struct rewriting {
    tl_pt2_editor editor;
    tl_convert_batch *batch;
    json_object *inputs, *specs, *nodes, *values;
    tl_map changes; /* From the name of a tensor that goes to its job. */
    tl_map runs;    /* From the name of blocks to the nodes that decode them. */
    tl_map uses;    /* By the nodes that stay. */
    bool *node_goes;
    tl_error *err;
} rewriting;

static json_object *config_of(const tl_pt2_model *model, int kind) {
    return tl_json_at(model->configs[kind], "config", json_type_object);
}

static bool forget_value(void *values, const char *value) {
    json_object_object_del(values, value);
    return true;
}

/* The last value keeps its name, which later nodes use. */
static bool drop_run(rewriting *r, const tl_pt2_mx_weight *run) {
    bool ok = true;
    for (size_t i = 0; ok && i < run->node_count; i++) {
        json_object *node;
        ok =
            tl_json_expand(json_object_array_get_idx(r->nodes, run->first_node + i), &node, r->err);
        r->node_goes[run->first_node + i] = true;
        if (ok && i + 1 < run->node_count)
            ok = tl_pt2_walk(tl_json_at(node, "outputs", json_type_array),
                             &(tl_pt2_walker){forget_value, NULL, r->values, r->err});
        json_object_put(node);
    }
    return ok;
}

static bool note_changes(rewriting *r) {
    const tl_convert_batch *batch = r->batch;
    bool ok = true;
    for (const tl_convert_job *job = batch->jobs; ok && job < batch->jobs + batch->items.count;
         job++)
        ok = !job->changes ||
             (tl_map_put(&r->changes, job->from.data->name, job, r->err) &&
              (!job->from.scales || tl_map_put(&r->changes, job->from.scales->name, job, r->err)));
    for (const tl_pt2_mx_weight *run = batch->runs; ok && run < batch->runs + batch->run_count;
         run++) {
        if (!tl_map_find(&r->changes, run->blocks)) continue;
        ok = drop_run(r, run) && tl_map_put(&r->runs, run->blocks, run, r->err);
    }
    for (size_t i = 0; ok && i < tl_json_length(r->nodes); i++)
        ok = r->node_goes[i] ||
             tl_pt2_count_uses(json_object_array_get_idx(r->nodes, i), &r->uses, r->err);
    for (size_t i = 0; ok && i < r->changes.count; i++)
        for (int kind = 0; kind < TL_PT2_KINDS; kind++)
            json_object_object_del(config_of(batch->model, kind), tl_map_key(&r->changes, i));
    return ok && tl_pt2_count_uses(tl_json_at(batch->model->program, "graph_module.graph.outputs",
                                              json_type_array),
                                   &r->uses, r->err);
}

static bool replace_input(rewriting *r, tl_convert_job *job, const tl_pt2_binding *binding) {
    const char *value = binding->value;
    const tl_pt2_mx_weight *run = tl_map_find(&r->runs, job->from.data->name);
    const tl_tensor wanted = run ? run->decoded : tl_entry_layout(job->from.data);
    if (job->twin && job->twin->changes) {
        job->to.data->part = job->twin->to.data->part;
        if (job->to.scales) job->to.scales->part = job->twin->to.scales->part;
    }
    /* A twin that comes later in the graph than in the list has no parts yet, and gets its own. */
    if (!job->to.data->part) job->twin = NULL;
    json_object *meta;
    if (!tl_json_expand(json_object_object_get(r->values, value), &meta, r->err)) return false;
    r->editor.device = tl_json_at(meta, "device", json_type_object);
    if (run) forget_value(r->values, value);
    const bool ok = tl_pt2_add_weight(&r->editor, &job->to, tl_pt2_weight_role(binding),
                                      job->to.name, run ? run->value : value, &wanted);
    json_object_put(meta);
    return ok;
}

static bool rewrite_input(rewriting *r, size_t index) {
    json_object *spec = json_object_array_get_idx(r->specs, index);
    const tl_pt2_binding *binding = &r->batch->model->bindings[index];
    const char *tensor = binding->tensor, *value = binding->value;
    tl_convert_job *job = tensor ? tl_map_find(&r->changes, tensor) : NULL;
    if (job && strcmp(tensor, job->from.data->name) == 0) return replace_input(r, job, binding);
    const bool is_spare_table =
        tensor && !tl_pt2_uses(&r->uses, value) &&
        strncmp(tensor, TL_PT2_TABLE_PREFIX, strlen(TL_PT2_TABLE_PREFIX)) == 0;
    if (!job && !is_spare_table)
        return tl_pt2_keep_input(&r->editor, json_object_array_get_idx(r->inputs, index), spec,
                                 binding);
    if (is_spare_table)
        json_object_object_del(config_of(r->batch->model, TL_PT2_CONSTANTS), tensor);
    return forget_value(r->values, value);
}

static bool rewrite_graph(rewriting *r) {
    if (!r->nodes || !r->inputs || !r->specs ||
        tl_json_length(r->inputs) != tl_json_length(r->specs))
        return tl_fail_damaged(r->err,
                               "its graph has no nodes, or its inputs do not match its signature");
    r->node_goes = calloc(tl_json_length(r->nodes) + 1, sizeof(bool));
    if (!r->node_goes) return tl_fail_memory(r->err);
    bool ok = note_changes(r);
    for (size_t i = 0; ok && i < tl_json_length(r->specs); i++) ok = rewrite_input(r, i);
    for (size_t i = 0; ok && i < tl_json_length(r->nodes); i++)
        ok =
            r->node_goes[i] || tl_pt2_keep_node(&r->editor, json_object_array_get_idx(r->nodes, i));
    return ok && tl_pt2_editor_write(&r->editor, &r->batch->result.metadata);
}

static bool rewrite_model(tl_pt2_target *target, tl_convert_batch *batch, tl_error *err) {
    json_object *graph = tl_json_at(batch->model->program, "graph_module.graph", json_type_object);
    rewriting r = {.batch = batch,
                   .inputs = tl_json_at(graph, "inputs", json_type_array),
                   .specs = tl_json_at(batch->model->program, "graph_module.signature.input_specs",
                                       json_type_array),
                   .nodes = tl_json_at(graph, "nodes", json_type_array),
                   .values = tl_json_at(graph, "tensor_values", json_type_object),
                   .err = err};
    const bool ok = tl_pt2_editor_begin(&r.editor, target, batch->model, err) && rewrite_graph(&r);
    tl_pt2_editor_clear(&r.editor);
    tl_map_clear(&r.changes, NULL);
    tl_map_clear(&r.runs, NULL);
    tl_map_clear(&r.uses, free);
    free(r.node_goes);
    return ok || tl_fail_in_member(batch->model->program_member, err);
}

static bool has_changes(const tl_convert_batch *batch) {
    for (size_t i = 0; i < batch->items.count; i++)
        if (batch->jobs[i].changes) return true;
    return false;
}

/* A tensor still lies in its old storage if the configuration still has its old record. */
static bool is_still_stored(const tl_pt2_model *model, const tl_entry *entry) {
    for (int kind = 0; kind < TL_PT2_KINDS; kind++) {
        json_object *record = json_object_object_get(config_of(model, kind), entry->name);
        if (record && !tl_json_is_verbatim(record)) return true;
    }
    return false;
}

static bool sort_members(const tl_convert_batch *batch, tl_map *spent, tl_map *needed,
                         tl_error *err) {
    const tl_pt2_model *model = batch->model;
    const tl_storage *edited[] = {model->program_member, model->config_members[TL_PT2_WEIGHTS],
                                  model->config_members[TL_PT2_CONSTANTS]};
    bool ok = true;
    for (size_t i = 0; ok && i < TL_COUNT(edited) && has_changes(batch); i++)
        ok = tl_map_put(spent, edited[i]->name, model, err);
    for (size_t i = 0; ok && i < model->set.entries.count; i++) {
        const tl_entry *entry = tl_map_at(&model->set.entries, i);
        ok = tl_map_put(is_still_stored(model, entry) ? needed : spent, entry->storage->name, model,
                        err);
    }
    return ok;
}

bool tl_convert_lay_out_archive(tl_converter *c) {
    tl_pt2_target target = {&c->output, c->input.pt2->top, .source = c->input.pt2};
    tl_map spent = {0}, needed = {0};
    bool ok = true;
    for (tl_convert_batch *batch = c->batches; ok && batch < c->batches + c->batch_count; batch++)
        ok = (!has_changes(batch) || rewrite_model(&target, batch, c->err)) &&
             sort_members(batch, &spent, &needed, c->err);
    for (size_t i = 0; ok && i < tl_zip_count(c->input.zip); i++) {
        const tl_storage *member = tl_zip_at(c->input.zip, i);
        if (tl_map_find(&spent, member->name) && !tl_map_find(&needed, member->name)) continue;
        const tl_part *part =
            tl_output_add(&c->output, member->name, member->is_zeros ? 0 : member->size, c->err);
        ok = part && tl_map_put(&c->copies, member->name, part, c->err);
    }
    tl_spill_clear(&target.spill);
    tl_map_clear(&spent, NULL);
    tl_map_clear(&needed, NULL);
    return ok;
}
