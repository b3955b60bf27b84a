/* A whole device, simulated on the host. As on a GPU, its memory is known only by handles, and a
 * launch merely queues work, which has not run until something waits for it. */
#include "eigh2x2.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUEUE_LENGTH = 64, MEMORY_BYTES = 1 << 30 };

typedef struct buffer {
    char *bytes;
} buffer;

typedef struct event {
    struct timespec time;
} event;

typedef struct command {
    const tl_op *op;          /* The plan keeps it. NULL: record `event`. */
    const int32_t *predicate; /* May be NULL. */
    event *event;
} command;

/* All streams share the device's one queue, which keeps each of them in order. */
typedef struct device {
    command queue[QUEUE_LENGTH];
    int queued;
} device;

static void *locate(const tl_tensor *tensor) {
    return ((buffer *)tensor->data)->bytes + tensor->offset;
}

static void drain(device *d) {
    for (const command *c = d->queue; c < d->queue + d->queued; c++) {
        if (!c->op)
            clock_gettime(CLOCK_MONOTONIC, &c->event->time);
        else if (!c->predicate || *c->predicate)
            eigh2x2_solve(c->op, locate);
    }
    d->queued = 0;
}

static bool enqueue(device *d, command c) {
    if (d->queued == QUEUE_LENGTH) drain(d);
    d->queue[d->queued++] = c;
    return true;
}

static bool device_count(int *count, tl_error *err) {
    (void)err;
    *count = 2;
    return true;
}

static bool open_device(int index, void **context, tl_device_info *info, tl_error *err) {
    snprintf(info->name, sizeof info->name, "Simulated device %d", index);
    info->emulated = true; /* A real device sets is_gpu instead. */
    info->memory = MEMORY_BYTES;
    return tl_attrs_set_int(info->properties, "queue_length", QUEUE_LENGTH, err) &&
           ((*context = calloc(1, sizeof(device))) || tl_fail_memory(err));
}

static bool allocate(void *context, int64_t bytes, void **data, tl_error *err) {
    (void)context;
    buffer *made = malloc(sizeof *made);
    if (!made || !(made->bytes = malloc((size_t)bytes))) {
        free(made);
        return tl_fail_memory(err);
    }
    *data = made;
    return true;
}

static void release(void *context, void *data) {
    drain(context);
    free(((buffer *)data)->bytes);
    free(data);
}

static bool synchronize(void *context, void *stream, tl_error *err) {
    (void)stream, (void)err;
    drain(context);
    return true;
}

static bool upload(void *context, void *stream, void *data, int64_t offset, const void *from,
                   int64_t bytes, tl_error *err) {
    if (!synchronize(context, stream, err)) return false;
    memcpy(((buffer *)data)->bytes + offset, from, (size_t)bytes);
    return true;
}

static bool download(void *context, void *stream, void *to, void *data, int64_t offset,
                     int64_t bytes, tl_error *err) {
    if (!synchronize(context, stream, err)) return false;
    memcpy(to, ((buffer *)data)->bytes + offset, (size_t)bytes);
    return true;
}

static bool stream_create(void *context, void **stream, tl_error *err) {
    (void)err;
    *stream = context;
    return true;
}

static void stream_destroy(void *context, void *stream) {
    (void)stream;
    drain(context);
}

static bool event_create(void *context, void **made, tl_error *err) {
    (void)context;
    return (*made = calloc(1, sizeof(event))) || tl_fail_memory(err);
}

static void event_destroy(void *context, void *e) {
    drain(context);
    free(e);
}

static bool event_record(void *context, void *e, void *stream, tl_error *err) {
    (void)stream, (void)err;
    return enqueue(context, (command){.event = e});
}

static bool event_elapsed(void *context, void *start, void *end, double *seconds, tl_error *err) {
    (void)err;
    drain(context);
    const struct timespec from = ((event *)start)->time, to = ((event *)end)->time;
    *seconds = (double)(to.tv_sec - from.tv_sec) + 1e-9 * (double)(to.tv_nsec - from.tv_nsec);
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const int32_t *predicate = call->predicate ? locate(call->predicate) : NULL;
    return enqueue(call->context, (command){.op = call->op, .predicate = predicate});
}

/* Queued commands point into the plan, which is about to go. */
static void finish(tl_call *call) { drain(call->context); }

static const tl_kernel eigh = {sizeof(tl_kernel), "eigh", eigh2x2_prepare, launch, finish};
static const tl_kernel *const kernels[] = {&eigh, NULL};

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof(tl_backend),
                                       .abi = TL_BACKEND_ABI,
                                       .name = "example-device",
                                       .summary = "a simulated device with memory of its own",
                                       .kernels = kernels,
                                       .device_count = device_count,
                                       .open = open_device,
                                       .close = free,
                                       .allocate = allocate,
                                       .release = release,
                                       .upload = upload,
                                       .download = download,
                                       .stream_create = stream_create,
                                       .stream_destroy = stream_destroy,
                                       .stream_synchronize = synchronize,
                                       .event_create = event_create,
                                       .event_destroy = event_destroy,
                                       .event_record = event_record,
                                       .event_elapsed = event_elapsed};
    return &backend;
}
