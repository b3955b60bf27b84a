/* Events and the gate. An event is a reading of the device's global timer, written to host memory.
 * It signals nothing, since a signal that the host can see flushes the caches being measured. */
#include "engine/backends/gpu/level-zero/api.h"
#include <stdlib.h>

typedef struct timestamp {
    uint64_t *ticks;
    tl_ze_stream *stream; /* NULL until recorded. */
    uint64_t command;
} timestamp;

bool tl_ze_event_create(void *handle, void **created, tl_error *err) {
    const tl_ze_device *device = handle;
    const ze_host_mem_alloc_desc_t host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    timestamp *event = calloc(1, sizeof *event);
    if (!event) return tl_fail_memory(err);
    void *ticks = NULL;
    if (!TL_ZE_CALL(err, host_allocate, device->context, &host, sizeof *event->ticks,
                    sizeof *event->ticks, &ticks)) {
        free(event);
        return false;
    }
    event->ticks = ticks;
    *created = event;
    return true;
}

static bool wait_for(tl_ze_device *device, const timestamp *event, tl_error *err) {
    return tl_ze_wait_for(device, event->stream, event->command, err);
}

void tl_ze_event_destroy(void *handle, void *doomed) {
    tl_ze_device *device = handle;
    timestamp *event = doomed;
    wait_for(device, event, &(tl_error){0});
    tl_ze.release.call(device->context, event->ticks);
    free(event);
}

bool tl_ze_event_record(void *device, void *handle, void *stream, tl_error *err) {
    timestamp *event = handle;
    /* Otherwise the other stream's reading could be the one that stays. */
    if (event->stream != stream && !wait_for(device, event, err)) return false;
    ze_command_list_handle_t list = tl_ze_command_begin(stream);
    const bool appended = TL_ZE_CALL(err, append_timestamp, list, event->ticks, NULL, 0, NULL);
    if (appended) event->stream = stream;
    return tl_ze_command_end(stream, appended, &event->command, err);
}

/* The timer wraps; with 36 bits, about once an hour. The shorter way round is taken. */
static double ticks_between(uint64_t start, uint64_t end, uint32_t bits) {
    const uint64_t mask = bits > 0 && bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    const uint64_t forward = (end - start) & mask, backward = (start - end) & mask;
    return forward <= backward ? (double)forward : -(double)backward;
}

bool tl_ze_event_elapsed(void *handle, void *start, void *end, double *seconds, tl_error *err) {
    tl_ze_device *device = handle;
    const timestamp *first = start, *last = end;
    if (!first->stream || !last->stream)
        return tl_fail(err, TL_E_INPUT, "record both events first", "an event was never recorded");
    if (!wait_for(device, first, err) || !wait_for(device, last, err)) return false;
    *seconds = ticks_between(*first->ticks, *last->ticks, device->timestamp_bits) /
               (double)device->ticks_per_second;
    return true;
}

/* The gate is an event that the host signals. It is reset only once its last waiter has passed. */
bool tl_ze_gate_prepare(void *handle, tl_error *err) {
    tl_ze_device *device = handle;
    return (device->gate.event || tl_ze_signal_create(device, &device->gate, err)) &&
           tl_ze_wait_for(device, device->gated, device->gated_at, err) &&
           TL_ZE_CALL(err, event_reset, device->gate.event);
}

bool tl_ze_gate_close(void *handle, void *stream, tl_error *err) {
    tl_ze_device *device = handle;
    ze_command_list_handle_t list = tl_ze_command_begin(stream);
    const bool appended = TL_ZE_CALL(err, append_wait, list, 1, &device->gate.event);
    device->gated = stream;
    if (tl_ze_command_end(stream, appended, &device->gated_at, err)) return true;
    tl_ze_gate_open(device, &(tl_error){0});
    return false;
}

bool tl_ze_gate_open(void *device, tl_error *err) {
    return TL_ZE_CALL(err, event_signal, ((tl_ze_device *)device)->gate.event);
}
