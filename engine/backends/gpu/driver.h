/* What a GPU vendor's API must supply. The launch layer (layer.h) makes a back end of it.
 *
 * Every function may be called from any thread, with several devices open, so a driver makes its
 * context current in each call. Errors carry the vendor's name and text for the fault. */
#ifndef TL_GPU_DRIVER_H
#define TL_GPU_DRIVER_H

#include <trueline/backend.h>

/* One unit of operations.cmake, in the form that a driver loads. `end` points at an
 * added NUL, so text is a string. tl_gpu_embed() makes tables of these, which end with a NULL name.
 */
typedef struct tl_gpu_image {
    const char *name;
    const unsigned char *begin, *end;
} tl_gpu_image;

/* Whether f32 quotients and roots must be correctly rounded, which some compilers do on request. */
bool tl_gpu_needs_exact_division(const tl_gpu_image *image);

typedef struct tl_gpu_limits {
    bool has_f64;
    int compute_units;
    int group_size;          /* The most threads in a group. */
    int64_t groups;          /* The most groups in a launch, at any group size up to 256. */
    int64_t local_memory;    /* The most bytes for one group, static and dynamic together. */
    int64_t cache;           /* Bytes of last-level cache; 0 if the vendor does not say. */
    int64_t allocation;      /* Bytes of the largest allocation. */
    bool buffers_move;       /* A kernel may reach only the buffers that it is given. */
    bool admits_one_process; /* NVIDIA's exclusive-process mode. */
    bool copies_to_local;    /* Asynchronously, from global memory. */
} tl_gpu_limits;

enum { TL_GPU_MAX_ARGS = 16 };

/* `&arg.as` and `size` are what cuLaunchKernel, clSetKernelArg and their like take. */
typedef struct tl_gpu_arg {
    union {
        void *buffer; /* What `allocate` gave, never with an offset added; or NULL. */
        int32_t i32;
        int64_t i64;
    } as;
    size_t size;
    bool is_buffer;
} tl_gpu_arg;

/* Launches have one dimension. */
typedef struct tl_gpu_launch {
    void *function;
    int64_t groups;
    int group_size;
    /* Dynamic local memory. If it is not zero, OpenCL and SPIR-V kernels take it as one more
     * argument after the last; CUDA must raise the function's limit for more than 48 KiB. */
    size_t local_bytes;
    const tl_gpu_arg *args;
    size_t arg_count;
    /* Unless buffers move: those that the kernel may reach through addresses in memory. A kernel is
     * given some at every launch or at none, and the list outlives any graph of the launch. */
    void *const *reached;
    size_t reached_count;
} tl_gpu_launch;

typedef struct tl_gpu_graphs tl_gpu_graphs; /* See graph.h. */

/* Members that tl_backend has too mean the same here, with `device` for its context. */
typedef struct tl_gpu_driver {
    const char *name; /* "cuda" */
    const tl_gpu_image *images;

    /* `open` sets name, is_gpu, emulated, memory and properties in `info`, and all of `limits`. If
     * it fails, it leaves nothing to close. */
    bool (*device_count)(int *count, tl_error *err);
    bool (*open)(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                 tl_error *err);
    void (*close)(void *device);

    /* Allocations are aligned to 16 bytes at least. `release` may precede the end of queued work
     * that uses the buffer, so it waits if the vendor's call does not. */
    bool (*allocate)(void *device, int64_t bytes, void **buffer, tl_error *err);
    void (*release)(void *device, void *buffer);
    bool (*upload)(void *device, void *stream, void *buffer, int64_t offset, const void *from,
                   int64_t bytes, tl_error *err);
    bool (*download)(void *device, void *stream, void *to, void *buffer, int64_t offset,
                     int64_t bytes, tl_error *err);

    bool (*stream_create)(void *device, void **stream, tl_error *err);
    void (*stream_destroy)(void *device, void *stream);
    bool (*stream_synchronize)(void *device, void *stream, tl_error *err);

    bool (*event_create)(void *device, void **event, tl_error *err);
    void (*event_destroy)(void *device, void *event);
    bool (*event_record)(void *device, void *event, void *stream, tl_error *err);
    bool (*event_elapsed)(void *device, void *start, void *end, double *seconds, tl_error *err);

    /* The layer loads each module and finds each function once for a device, when first needed,
     * and gives them back before `close`. */
    bool (*module_load)(void *device, const tl_gpu_image *image, void **module, tl_error *err);
    void (*module_unload)(void *device, void *module);
    bool (*function_find)(void *device, void *module, const char *name, void **function,
                          tl_error *err);
    void (*function_release)(void *device, void *function); /* Optional. */

    /* Never waits. The layer lets one thread at a time launch on a device, so arguments may be
     * set on the function itself. */
    bool (*launch)(void *device, void *stream, const tl_gpu_launch *launch, tl_error *err);

    /* Holding a stream: a driver supplies one of these two pairs, or neither.
     *
     * A flag is a uint32_t of host memory whose changes a running kernel sees. The layer spins on
     * it with the kernel `hold`, to which it passes `buffer`. */
    bool (*flag_allocate)(void *device, uint32_t **host, void **buffer, tl_error *err);
    void (*flag_release)(void *device, uint32_t *host, void *buffer);

    /* A gate is the vendor's own way for a stream to wait for the host. A device has one closed at
     * a time. `gate_open` may come from another thread while the first waits, even in `gate_close`,
     * so whatever may rightly take long belongs in `gate_prepare`, which is optional. */
    bool (*gate_prepare)(void *device, tl_error *err);
    bool (*gate_close)(void *device, void *stream, tl_error *err);
    bool (*gate_open)(void *device, tl_error *err);

    void (*read_clocks)(void *device, tl_clocks *clocks); /* Optional. */

    const tl_virtual_memory *virtual_memory; /* Optional. A mapped address serves as a buffer. */
    const tl_gpu_graphs *graphs;             /* Optional. */
    const tl_team_ops *ipc; /* Optional. Only `share`, `open` and `close` are used. */
} tl_gpu_driver;

/* Our own kernels: eigh and the probes. Ends with NULL. */
extern const tl_kernel *const tl_gpu_kernels[];

/* The result of a module's tl_backend_entry; a module has one back end.
 *
 *     return tl_gpu_backend(&tl_cuda_driver, "cuda", "our kernels on NVIDIA GPUs", tl_gpu_kernels);
 *
 * A vendor library passes the same driver with a name and kernels of its own. Streams, events and
 * tensors' `data` are the driver's handles, unwrapped. Limits are taken from "<driver>:<index>". */
const tl_backend *tl_gpu_backend(const tl_gpu_driver *driver, const char *name, const char *summary,
                                 const tl_kernel *const *kernels);

/* What the driver's `open` gave, for the device of a call. */
void *tl_gpu_driver_device(const tl_call *call);

#endif
