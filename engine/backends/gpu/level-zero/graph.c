/* A graph is a closed command list, submitted to a queue of its own.
 *
 * Two events put it in order with a stream, without the host: the list waits for `start`, which the
 * stream signals, and the stream for `end`. Whichever waits for an event resets it.
 *
 * Level Zero forbids submitting a list that is still running, so a graph has a few copies of it.
 * The host waits only when it is that many replays ahead of the device. */
#include "engine/backends/gpu/graph.h"
#include "engine/backends/gpu/level-zero/api.h"
#include <stdlib.h>

typedef struct copy {
    ze_command_list_handle_t list;
    ze_event_handle_t start, end;
    ze_fence_handle_t done;
    bool is_submitted;
} copy;

typedef struct graph {
    ze_command_queue_handle_t queue;
    ze_event_pool_handle_t events;
    copy copies[TL_GRAPH_QUEUED_REPLAYS];
    unsigned next;
} graph;

static bool barrier(ze_command_list_handle_t list, tl_error *err) {
    return TL_ZE_CALL(err, append_barrier, list, NULL, 0, NULL);
}

static bool wait_and_reset(ze_command_list_handle_t list, ze_event_handle_t event, tl_error *err) {
    return TL_ZE_CALL(err, append_wait, list, 1, &event) && barrier(list, err) &&
           TL_ZE_CALL(err, append_reset, list, event);
}

static bool fill(const copy *made, const tl_gpu_recording *recording, tl_error *err) {
    bool ok = wait_and_reset(made->list, made->start, err);
    for (size_t i = 0; ok && i < recording->count; i++)
        ok = barrier(made->list, err) &&
             tl_ze_append_launch(made->list, &recording->steps[i].launch, err);
    return ok && TL_ZE_CALL(err, append_barrier, made->list, made->end, 0, NULL) &&
           TL_ZE_CALL(err, list_close, made->list);
}

static bool create_event(const graph *owner, uint32_t index, ze_event_handle_t *event,
                         tl_error *err) {
    const ze_event_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                    .index = index,
                                    .signal = ZE_EVENT_SCOPE_FLAG_DEVICE,
                                    .wait = ZE_EVENT_SCOPE_FLAG_DEVICE};
    return TL_ZE_CALL(err, event_create, owner->events, &wanted, event);
}

static bool build(tl_ze_device *device, graph *made, const tl_gpu_recording *recording,
                  tl_error *err) {
    const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = device->queue_group,
                                           .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    const ze_event_pool_desc_t events = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                         .count = 2 * TL_COUNT(made->copies)};
    const ze_command_list_desc_t list = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                         .commandQueueGroupOrdinal = device->queue_group};
    const ze_fence_desc_t fence = {.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    bool ok =
        TL_ZE_CALL(err, queue_create, device->context, device->handle, &queue, &made->queue) &&
        TL_ZE_CALL(err, pool_create, device->context, &events, 1, &device->handle, &made->events);
    for (uint32_t i = 0; ok && i < TL_COUNT(made->copies); i++) {
        copy *each = &made->copies[i];
        ok = create_event(made, 2 * i, &each->start, err) &&
             create_event(made, 2 * i + 1, &each->end, err) &&
             TL_ZE_CALL(err, fence_create, made->queue, &fence, &each->done) &&
             TL_ZE_CALL(err, closed_list_create, device->context, device->handle, &list,
                        &each->list) &&
             fill(each, recording, err);
    }
    return ok;
}

static void destroy(void *device, void *handle) {
    graph *doomed = handle;
    tl_ze_wait_for_all(device);
    for (size_t i = 0; i < TL_COUNT(doomed->copies); i++) {
        const copy *each = &doomed->copies[i];
        if (each->is_submitted) tl_ze.fence_wait.call(each->done, UINT64_MAX);
        if (each->list) tl_ze.list_destroy.call(each->list);
        if (each->done) tl_ze.fence_destroy.call(each->done);
        if (each->start) tl_ze.event_destroy.call(each->start);
        if (each->end) tl_ze.event_destroy.call(each->end);
    }
    if (doomed->events) tl_ze.pool_destroy.call(doomed->events);
    if (doomed->queue) tl_ze.queue_destroy.call(doomed->queue);
    free(doomed);
}

static bool create(void *device, const tl_gpu_recording *recording, void **handle, tl_error *err) {
    graph *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    const bool ok = build(device, made, recording, err);
    if (ok)
        *handle = made;
    else
        destroy(device, made);
    return ok;
}

static bool reclaim(copy *used, tl_error *err) {
    if (!used->is_submitted) return true;
    const ze_result_t status = tl_ze.fence_query.call(used->done);
    if (!(status == ZE_RESULT_NOT_READY ? TL_ZE_CALL(err, fence_wait, used->done, UINT64_MAX)
                                        : tl_ze_check(status, tl_ze.fence_query.name, err)) ||
        !TL_ZE_CALL(err, fence_reset, used->done))
        return false;
    used->is_submitted = false;
    return true;
}

/* The stream and the queue may share an engine, so each signal is submitted before its wait. */
static bool replay(void *device, void *handle, void *stream, tl_error *err) {
    (void)device;
    graph *made = handle;
    copy *next = &made->copies[made->next];
    if (!reclaim(next, err)) return false;
    made->next = (made->next + 1) % TL_COUNT(made->copies);
    ze_command_list_handle_t list = tl_ze_command_begin(stream);
    const bool started = TL_ZE_CALL(err, append_barrier, list, next->start, 0, NULL);
    next->is_submitted =
        started && TL_ZE_CALL(err, queue_execute, made->queue, 1, &next->list, next->done);
    if (started && !next->is_submitted) tl_ze.append_reset.call(list, next->start);
    const bool ok = next->is_submitted && wait_and_reset(list, next->end, err);
    return tl_ze_command_end(stream, started, NULL, ok ? err : &(tl_error){0}) && ok;
}

static tl_gpu_graph_support support(void *device) {
    (void)device;
    return (tl_gpu_graph_support){.kind = "closed command list, predicated branches",
                                  .is_native = true};
}

const tl_gpu_graphs tl_ze_graphs = {support, create, replay, destroy};
