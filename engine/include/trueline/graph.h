/* Control flow that the device decides, and graphs: a stream's work, captured once and replayed. */
#ifndef TRUELINE_GRAPH_H
#define TRUELINE_GRAPH_H

#include <trueline/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Plans that run in order, and the tensors in which they leave their results. */
typedef struct tl_block {
    tl_plan *const *plans;
    size_t count;
    tl_operands results;
} tl_block;

/* cond and while_loop are plans, so they are launched, nested and captured like any other. Each
 * shares its blocks' plans, which the caller may destroy at once. A predicate is one bool, integer
 * or real number on the device, and is true unless it is zero. */

/* Runs one of two blocks, then copies its results to `outputs`; one that is that output already is
 * not copied. Both blocks' results must match `outputs` in number, dtype and shape. The other block
 * has no effect, even if the first changes the predicate. NULL is an empty block. */
bool tl_plan_create_cond(tl_device *device, const tl_tensor *predicate, const tl_block *if_true,
                         const tl_block *if_false, tl_operands outputs, tl_plan **plan,
                         tl_error *err);

/* Runs `test`, whose one result is the predicate, and while that is true `body` and `test` again.
 * After each turn the body's results are copied, as if all at once, to `carried`. Both blocks read
 * `carried`, which holds the first values before the launch and the last ones after it. */
bool tl_plan_create_while_loop(tl_device *device, const tl_block *test, const tl_block *body,
                               tl_operands carried, tl_plan **plan, tl_error *err);

/* A graph break is a place where a replay comes back to the host: a loop or a branch that the
 * device cannot decide by itself, or a call of a vendor's library. */
typedef enum tl_stance {
    TL_STANCE_ALLOW_BREAKS,
    TL_STANCE_FAIL_ON_BREAK,     /* Ending the capture fails, and names the break. */
    TL_STANCE_EAGER_ON_RECAPTURE /* Allows breaks. Whoever keeps a graph for each shape captures the
                                    first shape, and launches the plans of later ones. */
} tl_stance;

#define TL_STANCE_NAMES "allow_breaks fail_on_break eager_on_recapture"
bool tl_stance_from_name(const char *name, tl_stance *stance, tl_error *err);

typedef struct tl_graph tl_graph;

bool tl_graph_create(tl_device *device, tl_stance stance, tl_graph **graph, tl_error *err);
void tl_graph_destroy(tl_graph *graph); /* After its replays have finished. Takes NULL. */

/* Between these two, a plan launched on `stream` is recorded and does not run. The graph shares
 * the plan, which the caller may destroy; its tensors' memory must outlive the graph. Whatever
 * would wait for the stream is refused by name, and the capture goes on. If ending fails, the graph
 * is empty and the stream runs its work again. */
bool tl_graph_begin_capture(tl_graph *graph, tl_stream *stream, tl_error *err);
bool tl_graph_end_capture(tl_graph *graph, tl_error *err);
bool tl_stream_is_capturing(const tl_stream *stream);

/* During a capture, says that the memory which `tensor` spans only carries values from one
 * operation of a replay to another, through this view or any other within it. The graph may then
 * keep them elsewhere or nowhere, and a replay leaves that memory undefined. */
bool tl_graph_mark_temporary(tl_graph *graph, const tl_tensor *tensor, tl_error *err);

/* Runs the captured work on the present contents of its tensors, on any stream of the device, one
 * at a time. It allocates nothing, and gives the bits that launching the plans would. */
bool tl_graph_replay(tl_graph *graph, tl_stream *stream, tl_error *err);

/* So many replays of one graph can be queued on any device before the next may have to wait. */
enum { TL_GRAPH_QUEUED_REPLAYS = 4 };

/* Forgets what was captured, or abandons a capture, so that the graph can capture again. */
void tl_graph_reset(tl_graph *graph);

typedef struct tl_graph_info {
    size_t size;             /* sizeof(tl_graph_info) */
    char kind[96];           /* How it runs: "flat list", "CUDA graph, conditional nodes", ... */
    int64_t operations;      /* Captured, counting those within blocks. */
    int64_t kernels;         /* What is left of them after fusing. */
    int64_t temporary_bytes; /* Marked as temporary. */
    int64_t buffer_bytes;    /* The most of those that a replay needs at once. */
    int64_t breaks;
    char first_break[192];  /* Its cause; empty if there is none. */
    double capture_seconds; /* From the beginning of the capture to its end. */
    int64_t peak_bytes;     /* Of its private pool, which holds temporaries that share memory. */
    double fragmentation;   /* Likewise; see <trueline/pool.h>. */
} tl_graph_info;

const tl_graph_info *tl_graph_describe(const tl_graph *graph);

#ifdef __cplusplus
}
#endif
#endif
