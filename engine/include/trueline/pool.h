/* Pools: caching allocators that hand freed memory out again in stream order, without waiting. */
#ifndef TRUELINE_POOL_H
#define TRUELINE_POOL_H

#include <trueline/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_pool tl_pool;

typedef enum tl_segments {
    TL_SEGMENTS_FIXED,     /* Separate allocations of the device; blocks merge within each. */
    TL_SEGMENTS_EXPANDABLE /* A range of addresses that is given memory a page at a time. */
} tl_segments;

typedef struct tl_pool_options {
    size_t size; /* sizeof(tl_pool_options) */
    tl_segments segments;
    int64_t limit; /* The most bytes to take from the device; 0: all it gives. */
    /* Nothing goes back to the device before the pool is destroyed. A graph's private pool needs
     * this, since a replay uses the blocks that were freed during capture. */
    bool keeps_memory;
} tl_pool_options;

/* NULL `options` mean all zero. TL_E_UNSUPPORTED says why the device cannot expand segments.
 * Any thread may use a pool. */
bool tl_pool_create(tl_device *device, const tl_pool_options *options, tl_pool **pool,
                    tl_error *err);
void tl_pool_destroy(tl_pool *pool); /* Frees the tensors that remain, as tl_tensor_free would. */

/* Like tl_tensor_allocate, for work queued on `stream` from now on; sets `offset` as well as
 * `data`. The stream must outlive the pool's last allocation or trim. NULL stands for one sequence
 * of work that the caller keeps in order, such as a graph's. When memory runs out, the pool is
 * trimmed and tries again. */
bool tl_pool_allocate(tl_pool *pool, tl_stream *stream, tl_tensor *tensor, tl_error *err);

/* Frees a tensor of this pool, given it or a view of it, and clears its `data`. Queued work may
 * still use it: only later work of the stream it was allocated for gets the memory. */
bool tl_pool_free(tl_pool *pool, tl_tensor *tensor, tl_error *err);

/* The same, if work queued on `others` uses it too. It is not reused until that work is done. */
bool tl_pool_free_after(tl_pool *pool, tl_tensor *tensor, tl_stream *const *others, size_t count,
                        tl_error *err);

/* Waits for the pool's streams, and gives back each segment or page that holds no tensor. */
bool tl_pool_trim(tl_pool *pool, tl_error *err);

typedef struct tl_pool_stats {
    size_t size;                       /* Set it to sizeof(tl_pool_stats) before reading. */
    int64_t allocated, peak_allocated; /* Bytes in tensors, each rounded up to 512. */
    int64_t reserved, peak_reserved;   /* Bytes taken from the device. */
    double fragmentation;              /* 1 - peak_allocated / peak_reserved */
    int64_t device_allocations;        /* Segments or pages taken so far. */
    int64_t retries;                   /* Allocations that needed a trim. */
} tl_pool_stats;

void tl_pool_read_stats(tl_pool *pool, tl_pool_stats *stats);
void tl_pool_reset_peaks(tl_pool *pool); /* To what is allocated and reserved now. */

#ifdef __cplusplus
}
#endif
#endif
