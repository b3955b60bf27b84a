/* Every live object, so that handles can be checked and leaks found. */
#include "engine/backends/gpu/testing/core/sim.h"
#include <stdlib.h>

static const char *const kind_names[] = {[SIM_ALLOCATION] = "allocation",
                                         [SIM_STREAM] = "stream",
                                         [SIM_EVENT] = "event",
                                         [SIM_EVENT_POOL] = "event pool",
                                         [SIM_MODULE] = "module",
                                         [SIM_FUNCTION] = "function",
                                         [SIM_BUILD_LOG] = "build log",
                                         [SIM_RANGE] = "range",
                                         [SIM_PHYSICAL_MEMORY] = "physical memory",
                                         [SIM_MAPPING] = "mapping",
                                         [SIM_GRAPH] = "graph",
                                         [SIM_GRAPH_INSTANCE] = "graph instance",
                                         [SIM_CONDITIONAL_HANDLE] = "conditional handle",
                                         [SIM_FENCE] = "fence",
                                         [SIM_SESSION] = "session"};

static sim_object *objects;

void *sim_new(sim_kind kind, const sim_context *context, size_t size) {
    sim_object *object = calloc(1, size);
    if (!object) sim_die("out of memory");
    *object = (sim_object){.next = objects, .kind = kind, .context = context};
    return objects = object;
}

sim_status sim_delete(void *doomed) {
    sim_object *object = doomed, **link = &objects;
    if (sim_in_use(object))
        return sim_violation(SIM_INVALID_VALUE, "queued work still uses the %s",
                             kind_names[object->kind]);
    for (const sim_object *other = objects; other; other = other->next)
        if (other->parent == object)
            return sim_violation(SIM_INVALID_VALUE, "the %s still has a live %s",
                                 kind_names[object->kind], kind_names[other->kind]);
    while (*link && *link != object) link = &(*link)->next;
    *link = object->next;
    free(object);
    return SIM_OK;
}

void *sim_next(sim_kind kind, const void *after) {
    sim_object *object = after ? ((const sim_object *)after)->next : objects;
    while (object && object->kind != kind) object = object->next;
    return object;
}

sim_status sim_check(const void *handle, sim_kind kind, const sim_context *context) {
    const sim_object *object = sim_next(kind, NULL);
    while (object && object != handle) object = sim_next(kind, object);
    if (!object) return sim_violation(SIM_INVALID_HANDLE, "not a live %s", kind_names[kind]);
    if (context && object->context != context)
        return sim_violation(SIM_INVALID_HANDLE, "the %s belongs to another context",
                             kind_names[kind]);
    return SIM_OK;
}

bool sim_is_live(const void *handle) {
    const sim_object *object = objects;
    while (object && object != handle) object = object->next;
    return object;
}

sim_status sim_destroy(void *handle, sim_kind kind) {
    SIM_TRY(sim_check(handle, kind, NULL));
    return sim_delete(handle);
}

sim_status sim_check_no_leaks(const sim_context *context) {
    for (const sim_object *object = objects; object; object = object->next)
        if (object->context == context)
            return sim_violation(SIM_INVALID_VALUE, "the context ends with a leaked %s",
                                 kind_names[object->kind]);
    return SIM_OK;
}

int sim_live_objects(void) {
    int count = 0;
    for (const sim_object *object = objects; object; object = object->next) count++;
    return count;
}
