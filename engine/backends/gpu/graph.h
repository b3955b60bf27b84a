/* What a driver supplies to run graphs. The layer records a block's launches, and the driver makes
 * its vendor's kind of graph of them. */
#ifndef TL_GPU_GRAPH_H
#define TL_GPU_GRAPH_H

#include "engine/backends/gpu/driver.h"

typedef struct tl_gpu_recording {
    struct tl_gpu_step *steps;
    size_t count, capacity;
} tl_gpu_recording;

/* Without conditional nodes every step is a kernel, and those of a branch are predicated. With
 * them, the launch of a cond or a loop is the kernel set_conditionals. It reads the predicate and
 * sets the conditionals whose handles the driver puts in these arguments. */
enum { TL_GPU_HANDLE_IF_TRUE = 5, TL_GPU_HANDLE_IF_FALSE, TL_GPU_HANDLES_GIVEN /* Bits 0, 1. */ };

typedef struct tl_gpu_step {
    tl_node_kind kind;
    tl_gpu_launch launch;
    tl_gpu_arg args[TL_GPU_MAX_ARGS]; /* What `launch` points at. */
    tl_gpu_recording blocks[2];       /* As in tl_node. */
} tl_gpu_step;

typedef struct tl_gpu_graph_support {
    const char *kind;
    bool is_native; /* Otherwise the layer makes the recorded launches one by one. */
    bool has_conditionals;
} tl_gpu_graph_support;

struct tl_gpu_graphs {
    tl_gpu_graph_support (*support)(void *device);

    /* `create` runs as a launch does, on one thread at a time. `replay` neither allocates nor waits
     * for the device. `destroy` may precede the end of a replay, so it waits. */
    bool (*create)(void *device, const tl_gpu_recording *recording, void **graph, tl_error *err);
    bool (*replay)(void *device, void *graph, void *stream, tl_error *err);
    void (*destroy)(void *device, void *graph);
};

#endif
