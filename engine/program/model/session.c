/* Sessions: a model's weights on a device, and a binding for each shape that has been seen. */
#include "engine/program/model/session.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A weight's bytes. `placed` is `stored` itself if the host computes and nothing changes them. */
typedef struct weight {
    tl_tensor stored, placed;
    bool is_copy, is_changed;
} weight;

static void free_weight(void *item) {
    weight *w = item;
    if (w && w->is_copy) tl_tensor_free(&w->placed);
    free(w);
}

static void free_binding(void *item) { tl_binding_destroy(item); }

bool tl_session_create(tl_model *model, tl_device *device, tl_mode mode, tl_stance stance,
                       tl_session **session, tl_error *err) {
    if (!tl_model_check_operators(model, err)) return tl_fail_within(err, "%s", model->path);
    *session = malloc(sizeof **session);
    if (!*session) return tl_fail_memory(err);
    **session = (tl_session){model, device, mode, .stance = stance};
    return true;
}

void tl_session_destroy(tl_session *session) {
    if (!session) return;
    tl_map_clear(&session->bindings, free_binding);
    tl_map_clear(&session->weights, free_weight);
    tl_map_clear(&session->packed, free);
    if (session->pool) tl_pool_destroy(session->pool);
    free(session);
}

static weight *new_weight(const tl_session *session, tl_stream *stream, const tl_tensor *stored,
                          const tl_ir_storage *storage, tl_error *err) {
    weight *w = calloc(1, sizeof *w);
    const int64_t bytes = storage->bytes ? storage->bytes : 1;
    bool ok = (w || tl_fail_memory(err)) && tl_tensor_init(&w->stored, TL_U8, 1, &bytes, err);
    if (ok) {
        w->stored.data = storage->bytes ? stored->data : w;
        w->stored.offset = storage->bytes ? stored->offset : 0;
        w->placed = w->stored;
        w->is_changed = storage->is_changed;
        w->is_copy = w->is_changed || !tl_device_is_host(session->device);
        ok = !w->is_copy || (tl_tensor_allocate(&w->placed, session->device, err) &&
                             tl_stream_copy(stream, &w->placed, &w->stored, err));
    }
    if (ok) return w;
    free_weight(w);
    return NULL;
}

/* A changed weight gets memory of its own, so another view of the same would miss the change. */
static bool check_sharing(tl_session *session, const tl_ir_storage *storage, tl_error *err) {
    char key[32];
    snprintf(key, sizeof key, "%p",
             (void *)tl_pt2_tensor_storage(session->model->stored, storage->name));
    void **slot = tl_map_slot(&session->users, key, err);
    if (!slot) return false;
    const tl_ir_storage *first = *slot;
    if (!first) *slot = (void *)storage;
    if (!first || !storage->bytes || strcmp(first->name, storage->name) == 0 ||
        !(first->is_changed || storage->is_changed))
        return true;
    return tl_fail(err, TL_E_UNSUPPORTED, "give each its own memory with clone()",
                   "'%s' and '%s' share memory that the program changes", first->name,
                   storage->name);
}

bool tl_session_place_weight(tl_session *session, tl_stream *stream, tl_ir_storage *storage,
                             tl_error *err) {
    tl_tensor stored;
    if (!tl_pt2_tensor_load(session->model->stored, storage->name, &stored, err) ||
        !check_sharing(session, storage, err))
        return false;
    char key[64];
    snprintf(key, sizeof key, "%p %" PRId64 " %d", tl_tensor_address(&stored), storage->bytes,
             storage->is_changed);
    void **slot = tl_map_slot(&session->weights, key, err);
    if (slot && !*slot) *slot = new_weight(session, stream, &stored, storage, err);
    if (!slot || !*slot) return false;
    const weight *w = *slot;
    storage->data = w->placed.data;
    storage->offset = w->placed.offset;
    return true;
}

/* The stored values are read for the moment only, so a packed weight is in memory once. */
static bool pack(tl_session *session, tl_stream *stream, const tl_step *step, tl_tensor *packed,
                 tl_error *err) {
    const tl_pool_options options = {.size = sizeof options, .segments = TL_SEGMENTS_EXPANDABLE};
    if (!session->pool && !tl_pool_create(session->device, &options, &session->pool, err))
        return false;
    tl_tensor stored, w = *step->inputs.at[0], *operands[] = {&w, packed};
    *packed = *step->outputs.at[0];
    if (!tl_pool_allocate(session->pool, NULL, packed, err) ||
        !tl_pt2_tensor_borrow(session->model->stored, tl_storage_of(&w)->name, &stored,
                              &session->room, err))
        return false;
    w.data = stored.data;
    w.offset += stored.offset;
    const tl_op op = {
        sizeof op, step->op, step->attrs, {operands, 1}, .outputs = {operands + 1, 1}};
    return tl_stream_run(stream, &op, err);
}

/* The caller frees it. NULL when out of memory. */
static char *name_packing(const tl_step *step) {
    const tl_tensor *w = step->inputs.at[0];
    char *key = NULL;
    size_t length;
    FILE *out = open_memstream(&key, &length);
    if (!out) return NULL;
    for (int dim = 0; dim < w->rank; dim++)
        fprintf(out, "%" PRId64 ":%" PRId64 " ", w->shape[dim], w->strides[dim]);
    fprintf(out, "%s %" PRId64 " %" PRId64 " %s", step->op, w->offset,
            tl_attrs_int(step->attrs, "tile"), tl_storage_of(w)->name);
    if (fclose(out) == 0) return key;
    free(key);
    return NULL;
}

bool tl_session_pack_weight(tl_session *session, tl_stream *stream, const tl_step *step,
                            tl_error *err) {
    if (!check_sharing(session, tl_storage_of(step->inputs.at[0]), err)) return false;
    char *key = name_packing(step);
    if (!key) return tl_fail_memory(err);
    void **slot = tl_map_slot(&session->packed, key, err);
    free(key);
    if (!slot) return false;
    if (!*slot) {
        tl_tensor *made = malloc(sizeof *made);
        if (!made) return tl_fail_memory(err);
        if (!pack(session, stream, step, made, err)) {
            free(made);
            return false;
        }
        *slot = made;
    }
    const tl_tensor *packed = *slot;
    tl_ir_storage *storage = tl_storage_of(step->outputs.at[0]);
    storage->kind = TL_STORAGE_WEIGHT;
    storage->data = packed->data;
    storage->offset = packed->offset;
    return true;
}

bool tl_session_reset(tl_session *session, tl_stream *stream, tl_error *err) {
    for (size_t i = 0; i < session->weights.count; i++) {
        const weight *w = tl_map_at(&session->weights, i);
        if (w && w->is_changed && !tl_stream_copy(stream, &w->placed, &w->stored, err))
            return false;
    }
    return true;
}

static char *name_shapes(tl_operands inputs) {
    enum { LONGEST = 16 + TL_MAX_RANK * 21 };
    char *key = calloc(inputs.count + 1, LONGEST), *end = key;
    for (size_t i = 0; key && i < inputs.count; i++)
        end += strlen(tl_tensor_format(inputs.at[i], end, LONGEST));
    return key;
}

static bool add_binding(tl_session *session, tl_stream *stream, tl_operands inputs, const char *key,
                        tl_binding **binding, tl_error *err) {
    const bool captures =
        session->mode == TL_MODE_GRAPH &&
        (session->stance != TL_STANCE_EAGER_ON_RECAPTURE || !session->bindings.count);
    tl_binding *made = tl_binding_create(session, stream, inputs, captures, err);
    tl_map_clear(&session->users, NULL);
    void **slot = made ? tl_map_slot(&session->bindings, key, err) : NULL;
    if (slot) {
        *slot = made;
        *binding = made;
        return true;
    }
    tl_binding_destroy(made);
    return false;
}

bool tl_session_bind(tl_session *session, tl_stream *stream, tl_operands inputs,
                     tl_binding **binding, tl_error *err) {
    char *key = name_shapes(inputs);
    if (!key) return tl_fail_memory(err);
    *binding = tl_map_find(&session->bindings, key);
    const bool ok = *binding || add_binding(session, stream, inputs, key, binding, err);
    free(key);
    return ok;
}

bool tl_session_run(tl_session *session, tl_stream *stream, tl_operands inputs,
                    tl_binding **binding, tl_error *err) {
    if (!tl_session_bind(session, stream, inputs, binding, err)) return false;
    for (size_t i = 0; i < inputs.count; i++)
        if (!tl_stream_copy(stream, tl_binding_input(*binding, i), inputs.at[i], err)) return false;
    return tl_binding_launch(*binding, stream, err) && tl_binding_check(*binding, stream, err);
}
