/* Sums over ranks, in rank order. bf16 and f16 are summed in f32 and rounded once. */
#include "variant.h"
#include "engine/backends/cpu/simd/narrow.h"
#include <string.h>

enum { VECTORS = 4, BLOCK = VECTORS * TL_SIMD_BYTES };

TL_INLINE int64_t vector_bytes(tl_dtype dtype) {
    return dtype == TL_BF16 || dtype == TL_F16 ? TL_SIMD_BYTES / 2 : TL_SIMD_BYTES;
}

TL_INLINE vbits load(tl_dtype dtype, const char *from) {
    return dtype == TL_BF16  ? (vbits)vf32_load_bf16(from)
           : dtype == TL_F16 ? (vbits)vf32_load_f16(from)
                             : vbits_load(from);
}

TL_INLINE vbits add(tl_dtype dtype, vbits a, vbits b) {
    return dtype == TL_F64 ? (vbits)((vf64)a + (vf64)b) : (vbits)((vf32)a + (vf32)b);
}

TL_INLINE void store(tl_dtype dtype, bool streams, char *to, vbits x) {
    if (dtype == TL_BF16)
        vf32_store_bf16(to, (vf32)x);
    else if (dtype == TL_F16)
        vf32_store_f16(to, (vf32)x);
    else if (streams)
        vbits_stream(to, x);
    else
        vbits_store(to, x);
}

/* Gives the bytes that it has done. With constant counts, the addresses stay in registers. */
TL_INLINE int64_t sum_blocks(const team_sum *restrict job, tl_dtype dtype, int sources, int targets,
                             bool streams) {
    const int64_t step = vector_bytes(dtype), bytes = job->bytes;
    int64_t at = 0;
    for (; at + VECTORS * step <= bytes; at += VECTORS * step) {
        vbits sums[VECTORS];
        TL_UNROLL
        for (int v = 0; v < VECTORS; v++) sums[v] = load(dtype, job->from[0] + at + v * step);
        for (int rank = 1; rank < sources; rank++) {
            TL_UNROLL
            for (int v = 0; v < VECTORS; v++)
                sums[v] = add(dtype, sums[v], load(dtype, job->from[rank] + at + v * step));
        }
        for (int rank = 0; rank < targets; rank++) {
            TL_UNROLL
            for (int v = 0; v < VECTORS; v++)
                store(dtype, streams, job->to[rank] + at + v * step, sums[v]);
        }
    }
    return at;
}

static int64_t sum_whole_blocks(const team_sum *job) {
    const bool streams = job->bypasses_cache;
    switch (job->dtype) {
    case TL_BF16: return sum_blocks(job, TL_BF16, job->sources, job->targets, false);
    case TL_F16: return sum_blocks(job, TL_F16, job->sources, job->targets, false);
    case TL_F64: return sum_blocks(job, TL_F64, job->sources, job->targets, streams);
    default:
        return job->sources == 2 && job->targets == 1 && !streams
                   ? sum_blocks(job, TL_F32, 2, 1, false)
                   : sum_blocks(job, TL_F32, job->sources, job->targets, streams);
    }
}

/* The tail goes through the same code, in padded copies. */
static void sum_tail(const team_sum *job, int64_t at) {
    char copies[TL_TEAM_MAX_RANKS][BLOCK], sums[BLOCK];
    const size_t left = (size_t)(job->bytes - at);
    team_sum tail = {.from = {copies[0]},
                     .to = {sums},
                     .sources = job->sources,
                     .targets = 1,
                     .dtype = job->dtype,
                     .bytes = VECTORS * vector_bytes(job->dtype)};
    for (int rank = 0; rank < job->sources; rank++)
        tail.from[rank] = memcpy(memset(copies[rank], 0, BLOCK), job->from[rank] + at, left);
    sum_whole_blocks(&tail);
    for (int rank = 0; rank < job->targets; rank++) memcpy(job->to[rank] + at, sums, left);
}

static void sum(const team_sum *job) {
    const int64_t done = sum_whole_blocks(job);
    if (job->bypasses_cache) vbits_stream_fence();
    if (done < job->bytes) sum_tail(job, done);
}

static void copy_past_cache(char *to, const char *from, int64_t bytes) {
    int64_t at = 0;
    for (; at + TL_SIMD_BYTES <= bytes; at += TL_SIMD_BYTES)
        vbits_stream(to + at, vbits_load(from + at));
    vbits_stream_fence();
    memcpy(to + at, from + at, (size_t)(bytes - at));
}

const team_loops TL_VARIANT = {sum, copy_past_cache};
