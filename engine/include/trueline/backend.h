/* The back-end ABI. Built-in back ends and plug-ins are modules that export tl_backend_entry.
 * Structs carry their size and grow only at the end, so an old module keeps loading. */
#ifndef TRUELINE_BACKEND_H
#define TRUELINE_BACKEND_H

#include <trueline/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TL_BACKEND_ABI 2u /* Raised when entries are appended. */

/* One operation bound to one kernel. The engine owns it. */
typedef struct tl_call {
    size_t size;
    const tl_op *op;   /* Checked, with every attribute present. */
    tl_device *device; /* For allocating tensors. */
    void *context;     /* What the back end's `open` gave. */
    int threads;

    /* For `prepare` to set. */
    void *state;
    char kernel[96];       /* The name stored with results. */
    bool waits_for_device; /* `launch` may block on the stream, as some vendor libraries do. It
                              then breaks a graph, and cond gives it no predicate. */

    /* Set for each `launch`. */
    void *stream;               /* What the back end's `stream_create` gave. */
    const tl_tensor *predicate; /* NULL, or an i32 on the device: do nothing when it is zero. */

    /* For `prepare` to set, if `size` reaches it. `launch` never waits, but it cannot be part of a
     * graph, and cond gives it no predicate. */
    bool breaks_graphs;
} tl_call;

typedef struct tl_kernel {
    size_t size; /* sizeof(tl_kernel) */
    const char *op;

    /* Optional. Chooses code and allocates. TL_E_UNSUPPORTED skips the case with that reason. */
    bool (*prepare)(tl_call *call, tl_error *err);
    bool (*launch)(const tl_call *call, tl_error *err);
    void (*release)(tl_call *call); /* Optional. Also follows a `prepare` that failed. */
} tl_kernel;

/* Addresses that are given memory a page at a time, for a pool's expandable segments. All five
 * functions are required. Any mapped address may become a tensor's `data`, and the tensor may run
 * on over the pages that follow. */
typedef struct tl_virtual_memory {
    size_t size; /* sizeof(tl_virtual_memory) */

    /* Called first. A page is a multiple of it. TL_E_UNSUPPORTED says why the device cannot map. */
    bool (*granularity)(void *context, int64_t *bytes, tl_error *err);

    /* A range is a whole number of pages, and has none mapped when it is given back. */
    bool (*reserve)(void *context, int64_t bytes, int64_t page_size, void **range, tl_error *err);
    void (*unreserve)(void *context, void *range, int64_t bytes);

    /* One page, readable and writable. `page` is the back end's own note of it. `unmap` may precede
     * the end of queued work that uses the page. */
    bool (*map)(void *context, void *address, int64_t bytes, void **page, tl_error *err);
    void (*unmap)(void *context, void *address, int64_t bytes, void *page);
} tl_virtual_memory;

typedef enum tl_node_kind { TL_NODE_KERNEL, TL_NODE_COND, TL_NODE_WHILE_LOOP } tl_node_kind;

/* What a plan consists of, for a back end that makes graphs of its own. */
typedef struct tl_node {
    size_t size;
    tl_node_kind kind;
    tl_call *call; /* With `launch`, runs a node of any kind as an eager launch does. */
    bool (*launch)(const tl_call *call, tl_error *err);

    /* Control flow. The predicate is true if one of its bits in `true_bits` is set. */
    const tl_tensor *predicate;
    uint64_t true_bits;
    tl_block blocks[2]; /* True and false, or test and body. Their plans copy their results. */
} tl_node;

const tl_node *tl_plan_node(const tl_plan *plan);

/* Launches a block's plans on a stream of the back end's own, under `predicate` (may be NULL). */
bool tl_block_issue(const tl_block *block, void *stream, const tl_tensor *predicate, tl_error *err);

/* A back end's own graphs. The engine cuts a capture at its breaks and has each piece made here. */
typedef struct tl_graph_ops {
    size_t size;   /* sizeof(tl_graph_ops) */
    bool rewrites; /* The engine first fuses pointwise operations and reuses temporary buffers. */

    const char *(*kind)(void *context); /* For tl_graph_info. */

    /* Optional. Whether a graph decides such nodes by itself. If not, a loop is a break, and so is
     * a cond unless the back end has the kernel TL_COND_FLAGS. */
    bool (*decides)(void *context, tl_node_kind kind);

    /* The block and its plans outlive the graph. `replay` allocates nothing and never waits. */
    bool (*create)(void *context, const tl_block *block, void **graph, tl_error *err);
    bool (*replay)(void *context, void *graph, void *stream, tl_error *err);
    void (*destroy)(void *context, void *graph);
} tl_graph_ops;

/* The kernel with which a device runs cond without the host. Its input is a predicate, with the
 * attribute `true_bits`. Its output, an i32[2], gets the predicate's truth and the opposite, or two
 * zeros if the call's own predicate is zero. */
#define TL_COND_FLAGS "cond_flags"

/* The same place in the heaps of neighbouring ranks; see <trueline/team.h>. */
typedef struct tl_heap_span {
    int32_t rank, ranks;
    int64_t offset;
} tl_heap_span;

/* A copy from one rank to one; or the sum over all ranks, in their order, to one or to all. A sum
 * is of f32, f64, bf16 or f16, and may have the same `from` and `to`. */
typedef struct tl_heap_move {
    size_t size;
    void *const *heaps; /* By rank. */
    tl_heap_span from, to;
    tl_dtype dtype;
    int64_t bytes; /* Never zero. */
} tl_heap_move;

typedef struct tl_heap_handle {
    unsigned char bytes[128];
} tl_heap_handle;

/* What the engine makes collectives of. */
typedef struct tl_team_ops {
    size_t size; /* sizeof(tl_team_ops) */
    bool (*move)(void *context, void *stream, const tl_heap_move *move, tl_error *err);
    bool (*check)(void *context, int ranks,
                  tl_error *err); /* Optional; see tl_team_check_device. */

    /* For memory of the device's own. Another process opens what `allocate` gave in this one. */
    bool (*share)(void *context, void *data, tl_heap_handle *handle, tl_error *err);
    bool (*open)(void *context, const tl_heap_handle *handle, void **data, tl_error *err);
    void (*close)(void *context, void *data);
} tl_team_ops;

/* Only the first five members are required. A module that leaves the others NULL has one device,
 * the host, and its kernels finish before they return. */
struct tl_backend {
    size_t size;  /* sizeof(tl_backend) */
    uint32_t abi; /* TL_BACKEND_ABI */
    const char *name;
    const char *summary;
    const tl_kernel *const *kernels; /* Ends with NULL. */
    const tl_op_def *const *ops;     /* New operations; ends with NULL. */

    /* Devices. `info` arrives describing the host. TL_E_ABSENT says why there is no device. */
    bool (*device_count)(int *count, tl_error *err);
    bool (*open)(int index, void **context, tl_device_info *info, tl_error *err);
    void (*close)(void *context);

    /* Memory of the device's own: all four or none. Transfers follow the stream's earlier work and
     * are complete on return. `bytes` is never zero. */
    bool (*allocate)(void *context, int64_t bytes, void **data, tl_error *err);
    void (*release)(void *context, void *data);
    bool (*upload)(void *context, void *stream, void *data, int64_t offset, const void *from,
                   int64_t bytes, tl_error *err);
    bool (*download)(void *context, void *stream, void *to, void *data, int64_t offset,
                     int64_t bytes, tl_error *err);

    /* Streams: all three or none. */
    bool (*stream_create)(void *context, void **stream, tl_error *err);
    void (*stream_destroy)(void *context, void *stream);
    bool (*stream_synchronize)(void *context, void *stream, tl_error *err);

    /* Events: all four or none. Without them the engine waits and reads the host's clock. */
    bool (*event_create)(void *context, void **event, tl_error *err);
    void (*event_destroy)(void *context, void *event);
    bool (*event_record)(void *context, void *event, void *stream, tl_error *err);
    bool (*event_elapsed)(void *context, void *start, void *end, double *seconds, tl_error *err);

    /* Aids to timing; see device.h. `hold` and `resume` come together. */
    bool (*flush_cache)(void *context, void *stream, tl_error *err);
    bool (*hold)(void *context, void *stream, tl_error *err);
    bool (*resume)(void *context, void *stream, tl_error *err);
    void (*read_clocks)(void *context, tl_clocks *clocks);

    const tl_virtual_memory *virtual_memory; /* For memory of the device's own. */

    /* NULL: a graph is a list of plans that the engine launches in turn. */
    const tl_graph_ops *graphs;

    const tl_team_ops *teams; /* NULL: it has no collectives. */
};

__attribute__((visibility("default"))) const tl_backend *tl_backend_entry(void);

#ifdef __cplusplus
}
#endif
#endif
