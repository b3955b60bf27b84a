/* Streams and events. */
#include "engine/base/clock.h"
#include "engine/core/handles.h"
#include <stdlib.h>

struct tl_event {
    tl_device *device;
    void *native;
    bool recorded;
    double host_time; /* For a back end without events. */
};

bool tl_stream_create(tl_device *device, tl_stream **stream, tl_error *err) {
    tl_stream *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    made->device = device;
    if (device->backend->stream_create &&
        !device->backend->stream_create(device->context, &made->native, err)) {
        free(made);
        return false;
    }
    *stream = made;
    return true;
}

void tl_stream_destroy(tl_stream *stream) {
    if (stream && stream->capture) stream->capture_ops->abandon(stream->capture);
    if (stream && stream->device->backend->stream_destroy)
        stream->device->backend->stream_destroy(stream->device->context, stream->native);
    free(stream);
}

bool tl_stream_is_capturing(const tl_stream *stream) { return stream->capture; }

bool tl_stream_check_running(const tl_stream *stream, const char *what, tl_error *err) {
    return !stream->capture ||
           tl_fail(err, TL_E_INPUT, "do it before or after the capture, or on another stream",
                   "%s cannot be captured in a graph", what);
}

typedef bool stream_function(void *context, void *stream, tl_error *err);

static bool call_if_present(stream_function *function, tl_stream *stream, tl_error *err) {
    return !function || function(stream->device->context, stream->native, err);
}

bool tl_stream_synchronize(tl_stream *stream, tl_error *err) {
    return tl_stream_check_running(stream, "tl_stream_synchronize", err) &&
           call_if_present(stream->device->backend->stream_synchronize, stream, err);
}

bool tl_stream_flush_cache(tl_stream *stream, tl_error *err) {
    return tl_stream_check_running(stream, "tl_stream_flush_cache", err) &&
           call_if_present(stream->device->backend->flush_cache, stream, err);
}

/* Without events of its own a back end is timed by waiting, which a held stream cannot do. */
bool tl_stream_hold(tl_stream *stream, tl_error *err) {
    const tl_backend *backend = stream->device->backend;
    return tl_stream_check_running(stream, "tl_stream_hold", err) &&
           (!backend->event_create || call_if_present(backend->hold, stream, err));
}

bool tl_stream_resume(tl_stream *stream, tl_error *err) {
    const tl_backend *backend = stream->device->backend;
    return !backend->event_create || call_if_present(backend->resume, stream, err);
}

bool tl_event_create(tl_device *device, tl_event **event, tl_error *err) {
    tl_event *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    made->device = device;
    if (device->backend->event_create &&
        !device->backend->event_create(device->context, &made->native, err)) {
        free(made);
        return false;
    }
    *event = made;
    return true;
}

void tl_event_destroy(tl_event *event) {
    if (event && event->device->backend->event_destroy)
        event->device->backend->event_destroy(event->device->context, event->native);
    free(event);
}

bool tl_event_record(tl_event *event, tl_stream *stream, tl_error *err) {
    const tl_device *device = event->device;
    if (stream->device != device)
        return tl_fail(err, TL_E_INPUT, "create both on one device",
                       "the event and the stream belong to different devices");
    if (!tl_stream_check_running(stream, "tl_event_record", err)) return false;
    if (device->backend->event_record) {
        event->recorded =
            device->backend->event_record(device->context, event->native, stream->native, err);
    } else {
        event->recorded = tl_stream_synchronize(stream, err);
        event->host_time = tl_now();
    }
    return event->recorded;
}

bool tl_event_elapsed(tl_event *start, tl_event *end, double *seconds, tl_error *err) {
    const tl_device *device = start->device;
    if (!start->recorded || !end->recorded || end->device != device)
        return tl_fail(err, TL_E_INPUT, "record both first",
                       "elapsed time needs two events that were recorded on one device");
    if (device->backend->event_elapsed)
        return device->backend->event_elapsed(device->context, start->native, end->native, seconds,
                                              err);
    *seconds = end->host_time - start->host_time;
    return true;
}
