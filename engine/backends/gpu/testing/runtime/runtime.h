/* What the stand-ins for CUDA and HIP have in common. Each has its own copy of runtime.c. */
#ifndef TL_GPU_TESTING_RUNTIME_H
#define TL_GPU_TESTING_RUNTIME_H

#include "engine/backends/gpu/testing/core/sim.h"

/* What an image says of one of its kernels. */
typedef struct sim_kernel_facts {
    int parameter_count;
    size_t parameter_sizes[TL_GPU_MAX_ARGS + 1];
    size_t group_size; /* The most threads that it was compiled for. */
    size_t fixed_local_bytes;
} sim_kernel_facts;

typedef struct sim_function {
    sim_object object;
    sim_kernel kernel;
    sim_kernel_facts facts;
    size_t dynamic_local_limit;
    bool is_logged;
} sim_function;

/* From the vendor's stand-in. */

typedef struct sim_vendor {
    size_t local_bytes; /* What a function may use without asking. */
    uint64_t max_groups, max_threads;
    int address_bytes; /* Those of an image that name its GPU, which a back end may change. */
} sim_vendor;

extern const sim_vendor sim_this_vendor;
int sim_vendor_code(sim_status status);
sim_status sim_current(const sim_context **context);
const char *sim_architecture(int device);

typedef struct sim_module {
    sim_object object;
    const tl_gpu_image *image; /* NULL if it is not one that the build made. */
    void *program;
} sim_module;

/* Checks an image as the vendor's driver would, and sets the module's program. */
sim_status sim_image_load(sim_module *module, const void *bytes, const char *architecture);
void sim_image_unload(sim_module *module);

/* Fills in the function's kernel and facts. False if the module has no such kernel. */
bool sim_image_find(const sim_module *module, const char *name, sim_function *function);
void sim_image_forget(sim_kernel *kernel);
sim_status sim_image_launch(sim_stream *stream, const sim_launch *launch);

/* The calls. Handles go in and out as `void *`, through the vendor's own pointer types. */

sim_status sim_check_device(int device);
sim_status sim_can_reach(int *reaches, int device, int peer);
sim_status sim_check_current(const void *handle, sim_kind kind);
sim_status sim_text(char *to, int capacity, const char *format, ...) TL_PRINTF(3, 4);
sim_status sim_synchronize(void);

sim_status sim_memory_create(size_t size, bool on_host, void *address);
sim_status sim_memory_destroy(const void *address, bool on_host);
sim_status sim_memory_map(void *host, void *address);
sim_status sim_upload(void *to, const void *from, size_t size, void *stream);
sim_status sim_download(void *to, const void *from, size_t size, void *stream);

sim_status sim_stream_create(void *stream);
sim_status sim_stream_synchronize(void *stream);
sim_status sim_stream_destroy(void *stream);

sim_status sim_event_create(bool timed, void *handle);
sim_status sim_event_record(void *handle, void *stream);
sim_status sim_event_synchronize(void *handle);
sim_status sim_event_elapsed(float *milliseconds, const void *start, const void *end);
sim_status sim_event_destroy(void *handle);

sim_status sim_module_load(const void *bytes, void *handle);
sim_status sim_module_function(void *handle, const char *name, void *function);
sim_status sim_module_unload(void *handle);

typedef struct sim_shape {
    unsigned groups[3], threads[3], local_bytes;
} sim_shape;

sim_status sim_function_launch(void *handle, sim_shape shape, void *stream, void **arguments);

#endif
