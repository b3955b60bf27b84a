/* Holding a stream while the host queues work on it. A watchdog thread lets the stream go if the
 * host does not, so that waiting for a held stream is an error and not a hang. */
#include "engine/backends/gpu/layer.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TIMEOUT_SECONDS = 5 };

/* NVIDIA's driver makes a launch wait when about twice as many are queued. */
enum { MOST_HELD_LAUNCHES = 512 };

/* More than fit into the timeout: a GPU reads the host's memory in 100 ns at best, a CPU its own
 * in 0.2 ns. */
#define GPU_POLLS (INT64_C(1) << 27)
#define CPU_POLLS (INT64_C(1) << 36)

typedef enum { IDLE, HELD, OVERFLOWED, TIMED_OUT } hold_state;

struct tl_gpu_hold {
    tl_gpu *gpu;
    pthread_t watchdog;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closing;

    hold_state state;
    void *stream;
    size_t launches;
    struct timespec deadline;
    uint32_t ticket; /* Counts holds, so the flag never has to be reset under a running kernel. */

    uint32_t *flag;
    void *flag_buffer, *spin;
};

/* What may rightly take long, and so comes before the watchdog's time starts. */
static bool prepare(tl_gpu_hold *hold, tl_error *err) {
    tl_gpu *gpu = hold->gpu;
    const tl_gpu_driver *driver = gpu->driver;
    if (driver->gate_close) return !driver->gate_prepare || driver->gate_prepare(gpu->device, err);

    if (!hold->flag) {
        uint32_t *flag = NULL;
        if (!driver->flag_allocate(gpu->device, &flag, &hold->flag_buffer, err)) return false;
        *flag = hold->ticket;
        hold->flag = flag;
    }
    return tl_gpu_function(gpu, "timing", "hold", &hold->spin, err);
}

static bool block(tl_gpu_hold *hold, void *stream, tl_error *err) {
    tl_gpu *gpu = hold->gpu;
    if (gpu->driver->gate_close) return gpu->driver->gate_close(gpu->device, stream, err);

    const tl_gpu_arg args[] = {tl_gpu_buffer(hold->flag_buffer), tl_gpu_i32((int32_t)hold->ticket),
                               tl_gpu_i64(gpu->is_hardware_gpu ? GPU_POLLS : CPU_POLLS)};
    const tl_gpu_launch launch = {.function = hold->spin,
                                  .groups = 1,
                                  .group_size = 1,
                                  .args = args,
                                  .arg_count = TL_COUNT(args)};
    return tl_gpu_submit(gpu, stream, NULL, &launch, err);
}

static bool unblock(tl_gpu_hold *hold, tl_error *err) {
    const tl_gpu *gpu = hold->gpu;
    if (gpu->driver->gate_open) return gpu->driver->gate_open(gpu->device, err);
    __atomic_store_n(hold->flag, hold->ticket, __ATOMIC_SEQ_CST);
    return true;
}

static void *watch(void *argument) {
    tl_gpu_hold *hold = argument;
    pthread_mutex_lock(&hold->lock);
    while (!hold->closing) {
        const uint32_t watched = hold->ticket;
        const struct timespec deadline = hold->deadline;
        if (hold->state != HELD) {
            pthread_cond_wait(&hold->changed, &hold->lock);
        } else if (pthread_cond_timedwait(&hold->changed, &hold->lock, &deadline) != 0 &&
                   hold->state == HELD && hold->ticket == watched) {
            unblock(hold, &(tl_error){0}); /* Resuming reports the timeout. */
            hold->state = TIMED_OUT;
        }
    }
    pthread_mutex_unlock(&hold->lock);
    return NULL;
}

static void free_hold(tl_gpu_hold *hold) {
    pthread_cond_destroy(&hold->changed);
    pthread_mutex_destroy(&hold->lock);
    free(hold);
}

static tl_gpu_hold *new_hold(tl_gpu *gpu, tl_error *err) {
    tl_gpu_hold *hold = calloc(1, sizeof *hold);
    if (!hold) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    hold->gpu = gpu;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&hold->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&hold->lock, NULL);

    const int status = pthread_create(&hold->watchdog, NULL, watch, hold);
    if (status == 0) return hold;
    tl_error_set(err, TL_E_MEMORY, "raise the limit on threads", "cannot start a thread: %s",
                 strerror(status));
    free_hold(hold);
    return NULL;
}

static tl_gpu_hold *existing_hold(tl_gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    tl_gpu_hold *hold = gpu->hold;
    pthread_mutex_unlock(&gpu->lock);
    return hold;
}

/* A driver that waits for each command returns only once the watchdog has let the stream go. */
static bool block_watched(tl_gpu_hold *hold, void *stream, tl_error *err) {
    bool ok = block(hold, stream, err);
    pthread_mutex_lock(&hold->lock);
    if (ok && hold->state == TIMED_OUT) {
        unblock(hold, &(tl_error){0}); /* The watchdog may have come before the gate closed. */
        ok = tl_fail(err, TL_E_DEVICE,
                     "unset CUDA_LAUNCH_BLOCKING, HIP_LAUNCH_BLOCKING and AMD_SERIALIZE_KERNEL, "
                     "run without a profiler, or update the driver",
                     "%s waits for each launch, so launch latency cannot be kept out of its times",
                     hold->gpu->name);
    }
    if (!ok) hold->state = IDLE;
    pthread_mutex_unlock(&hold->lock);
    return ok;
}

bool tl_gpu_hold_stream(void *context, void *stream, tl_error *err) {
    tl_gpu *gpu = context;
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->hold) gpu->hold = new_hold(gpu, err);
    tl_gpu_hold *hold = gpu->hold;
    pthread_mutex_unlock(&gpu->lock);
    if (!hold) return false;

    pthread_mutex_lock(&hold->lock);
    const bool ok = hold->state == IDLE ? prepare(hold, err)
                                        : tl_fail(err, TL_E_INPUT, "resume that stream first",
                                                  "a stream of %s is held already", gpu->name);
    if (ok) {
        hold->ticket++;
        hold->state = HELD;
        hold->stream = stream;
        hold->launches = 0;
        clock_gettime(CLOCK_MONOTONIC, &hold->deadline);
        hold->deadline.tv_sec += TIMEOUT_SECONDS;
        pthread_cond_signal(&hold->changed);
    }
    pthread_mutex_unlock(&hold->lock);
    return ok && block_watched(hold, stream, err);
}

bool tl_gpu_make_room(tl_gpu *gpu, const void *stream, size_t launches, tl_error *err) {
    tl_gpu_hold *hold = existing_hold(gpu);
    if (!hold) return true;
    bool ok = true;
    pthread_mutex_lock(&hold->lock);
    if (hold->state == HELD && hold->stream == stream) {
        hold->launches += launches;
        if (hold->launches > MOST_HELD_LAUNCHES) {
            ok = unblock(hold, err);
            hold->state = OVERFLOWED;
        }
    }
    pthread_mutex_unlock(&hold->lock);
    return ok;
}

bool tl_gpu_resume_stream(void *context, void *stream, tl_error *err) {
    tl_gpu_hold *hold = existing_hold(context);
    if (!hold) return true;
    bool ok = true;
    pthread_mutex_lock(&hold->lock);
    if (hold->state != IDLE && hold->stream == stream) {
        if (hold->state == HELD) ok = unblock(hold, err);
        if (hold->state == TIMED_OUT)
            ok = tl_fail(err, TL_E_DEVICE, "queue less on a held stream, and never wait for it",
                         "a stream was held for more than %d s and had to be let go",
                         TIMEOUT_SECONDS);
        hold->state = IDLE;
    }
    pthread_mutex_unlock(&hold->lock);
    return ok;
}

void tl_gpu_hold_destroy(tl_gpu *gpu) {
    tl_gpu_hold *hold = gpu->hold;
    if (!hold) return;
    pthread_mutex_lock(&hold->lock);
    hold->closing = true;
    pthread_cond_signal(&hold->changed);
    pthread_mutex_unlock(&hold->lock);
    pthread_join(hold->watchdog, NULL);
    if (hold->flag) gpu->driver->flag_release(gpu->device, hold->flag, hold->flag_buffer);
    free_hold(hold);
}
