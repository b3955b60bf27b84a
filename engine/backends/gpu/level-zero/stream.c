/* A stream is an immediate command list with a barrier after every command.
 *
 * Level Zero frees nothing safely that queued work uses, and version 1.2 cannot wait for a list.
 * So the device knows its streams, and each knows how many of its commands are done. */
#include "engine/backends/gpu/level-zero/api.h"
#include <stdlib.h>

struct tl_ze_stream {
    tl_ze_stream *next;
    pthread_mutex_t lock; /* Any thread that frees memory waits for every stream. */
    ze_command_list_handle_t list;
    tl_ze_signal reached;
    uint64_t appended, done;
};

bool tl_ze_signal_create(tl_ze_device *device, tl_ze_signal *signal, tl_error *err) {
    const ze_event_pool_desc_t pool = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                       .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                       .count = 1};
    const ze_event_desc_t event = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                   .signal = ZE_EVENT_SCOPE_FLAG_HOST};
    tl_ze_signal made = {0};
    if (!TL_ZE_CALL(err, pool_create, device->context, &pool, 1, &device->handle, &made.pool))
        return false;
    if (!TL_ZE_CALL(err, event_create, made.pool, &event, &made.event)) {
        tl_ze.pool_destroy.call(made.pool);
        return false;
    }
    *signal = made;
    return true;
}

void tl_ze_signal_destroy(const tl_ze_signal *signal) {
    if (!signal->event) return;
    tl_ze.event_destroy.call(signal->event);
    tl_ze.pool_destroy.call(signal->pool);
}

bool tl_ze_stream_create(void *handle, void **created, tl_error *err) {
    tl_ze_device *device = handle;
    tl_ze_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return tl_fail_memory(err);
    const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = device->queue_group,
                                           .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    if (!tl_ze_signal_create(device, &stream->reached, err) ||
        !TL_ZE_CALL(err, list_create, device->context, device->handle, &queue, &stream->list)) {
        tl_ze_signal_destroy(&stream->reached);
        free(stream);
        return false;
    }
    pthread_mutex_init(&stream->lock, NULL);
    pthread_mutex_lock(&device->streams_lock);
    stream->next = device->streams;
    *created = device->streams = stream;
    pthread_mutex_unlock(&device->streams_lock);
    return true;
}

static bool drain(tl_ze_stream *stream, tl_error *err) {
    ze_event_handle_t reached = stream->reached.event;
    if (!TL_ZE_CALL(err, event_reset, reached) ||
        !TL_ZE_CALL(err, append_barrier, stream->list, reached, 0, NULL) ||
        !TL_ZE_CALL(err, event_wait, reached, UINT64_MAX))
        return false;
    stream->done = stream->appended;
    return true;
}

static bool wait_until(tl_ze_stream *stream, uint64_t number, tl_error *err) {
    pthread_mutex_lock(&stream->lock);
    const bool ok =
        stream->done == stream->appended || stream->done >= number || drain(stream, err);
    /* Callers go on to free what the work uses, which a passing fault must not leave running. */
    if (!ok) drain(stream, &(tl_error){0});
    pthread_mutex_unlock(&stream->lock);
    return ok;
}

bool tl_ze_stream_synchronize(void *device, void *stream, tl_error *err) {
    (void)device;
    return wait_until(stream, UINT64_MAX, err);
}

void tl_ze_stream_destroy(void *handle, void *doomed) {
    tl_ze_device *device = handle;
    tl_ze_stream *stream = doomed, **link = &device->streams;
    wait_until(stream, UINT64_MAX, &(tl_error){0});
    pthread_mutex_lock(&device->streams_lock);
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    pthread_mutex_unlock(&device->streams_lock);

    tl_ze.list_destroy.call(stream->list);
    tl_ze_signal_destroy(&stream->reached);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

ze_command_list_handle_t tl_ze_command_begin(tl_ze_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    return stream->list;
}

bool tl_ze_command_end(tl_ze_stream *stream, bool appended, uint64_t *number, tl_error *err) {
    if (appended) stream->appended++;
    if (appended && number) *number = stream->appended;
    const bool ok = appended && TL_ZE_CALL(err, append_barrier, stream->list, NULL, 0, NULL);
    pthread_mutex_unlock(&stream->lock);
    return ok;
}

bool tl_ze_wait_for(tl_ze_device *device, const tl_ze_stream *stream, uint64_t number,
                    tl_error *err) {
    pthread_mutex_lock(&device->streams_lock);
    tl_ze_stream *live = device->streams;
    while (live && live != stream) live = live->next;
    const bool ok = !live || wait_until(live, number, err);
    pthread_mutex_unlock(&device->streams_lock);
    return ok;
}

void tl_ze_wait_for_all(tl_ze_device *device) {
    pthread_mutex_lock(&device->streams_lock);
    for (tl_ze_stream *stream = device->streams; stream; stream = stream->next)
        wait_until(stream, UINT64_MAX, &(tl_error){0});
    pthread_mutex_unlock(&device->streams_lock);
}
