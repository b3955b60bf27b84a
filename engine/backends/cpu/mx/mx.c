/* mx_quantize and mx_dequantize. Operands that lie as the loops want them are used in place; any
 * others pass through a tile on the stack. */
#include "engine/ops/mx.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "variant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TL_ISA_DECLARE(mx_loops, tl_cpu_mx_f32);
static const mx_loops *const variants[TL_ISA_COUNT] = TL_ISA_TABLE(tl_cpu_mx_f32);

enum { TILE = 4 * MX_GROUP, LEAST_SHARE = 1024 }; /* Blocks. */
enum { CACHED_BYTES = 24 << 20 };

typedef struct codec {
    tl_mx_operands operands;
    void (*loop)(const mx_run *run);
    mx_run whole;
    int64_t width, block_bytes;
    bool is_flat, is_packed_flat; /* All three are row-major without padding; the packed two are. */
    int threads;
} codec;

static bool prepare(tl_call *call, tl_error *err) {
    codec *c = call->state = calloc(1, sizeof *c);
    if (!c) return tl_fail_memory(err);
    const tl_mx_operands *o = &c->operands;
    c->operands = tl_mx_operands_of(call->op);
    const mx_loops *loops = variants[tl_cpu_isa(call)];
    c->loop = o->quantizes ? loops->quantize : loops->dequantize;
    c->whole = (mx_run){.format = o->format,
                        .rule = o->rule,
                        .dtype = o->x->dtype,
                        .past_caches = tl_tensor_span(o->x) > CACHED_BYTES,
                        .x = tl_tensor_address(o->x),
                        .blocks = tl_tensor_address(o->blocks),
                        .scales = tl_tensor_address(o->scales),
                        .count = o->rows * o->row_blocks};
    c->width = (int64_t)tl_dtype_size(o->x->dtype);
    c->block_bytes = tl_mx_format_info(o->format)->block_bytes;
    c->is_packed_flat = tl_tensor_is_contiguous(o->blocks) && tl_tensor_is_contiguous(o->scales);
    c->is_flat = c->is_packed_flat && tl_tensor_is_contiguous(o->x) && o->cols % TL_MX_BLOCK == 0;
    const int64_t shares = c->whole.count / LEAST_SHARE;
    c->threads = shares < 1 ? 1 : shares < call->threads ? (int)shares : call->threads;
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", call->op->name,
             c->is_flat ? "flat" : "tiled", tl_isa_name(tl_cpu_isa(call)));
    return true;
}

/* Copies between a tile and elements of a tensor that lie `step` bytes apart. */
static inline void exchange(bool into_tile, char *tile, char *strided, int64_t step, int64_t count,
                            int64_t width) {
    char *to = into_tile ? tile : strided, *from = into_tile ? strided : tile;
    const int64_t to_step = into_tile ? width : step, from_step = into_tile ? step : width;
    if (step == width)
        memcpy(to, from, (size_t)(count * width));
    else if (width == 4)
        for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, 4);
    else if (width == 2)
        for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, 2);
    else
        for (int64_t i = 0; i < count; i++) to[i * to_step] = from[i * from_step];
}

static void exchange_x(const codec *c, char *tile, int64_t first, int64_t end) {
    const tl_mx_operands *o = &c->operands;
    const int64_t step = o->x->strides[o->x->rank - 1] * c->width;
    for (int64_t row = first / o->row_blocks; first < end; row++) {
        const int64_t start = first - row * o->row_blocks, col = start * TL_MX_BLOCK;
        const int64_t blocks =
            end - first < o->row_blocks - start ? end - first : o->row_blocks - start;
        const int64_t room = blocks * TL_MX_BLOCK,
                      count = o->cols - col < room ? o->cols - col : room;
        char *x = c->whole.x + tl_tensor_batch_offset(o->x, o->x->rank - 1, row) * c->width;
        exchange(o->quantizes, tile, x + col * step, step, count, c->width);
        if (o->quantizes) memset(tile + count * c->width, 0, (size_t)((room - count) * c->width));
        tile += room * c->width;
        first += blocks;
    }
}

static void exchange_packed(const codec *c, const mx_run *tile, int64_t first, int64_t end) {
    const tl_tensor *blocks = c->operands.blocks, *scales = c->operands.scales;
    const bool into_tile = !c->operands.quantizes;
    const int64_t at_once = c->is_packed_flat ? end - first : 1;
    const int rank = scales->rank;
    for (int64_t i = 0; first + i < end; i += at_once) {
        exchange(into_tile, (char *)tile->blocks + i * c->block_bytes,
                 (char *)c->whole.blocks + tl_tensor_batch_offset(blocks, rank, first + i),
                 blocks->strides[rank], at_once * c->block_bytes, 1);
        exchange(into_tile, (char *)tile->scales + i,
                 (char *)c->whole.scales + tl_tensor_batch_offset(scales, rank, first + i), 1,
                 at_once, 1);
    }
}

static void run_tile(const codec *c, int64_t first, int64_t end) {
    _Alignas(64) float x[TILE * TL_MX_BLOCK];
    uint8_t blocks[TILE * TL_MX_BLOCK], scales[TILE];
    const int64_t used = end - first, spare = (MX_GROUP - used % MX_GROUP) % MX_GROUP;
    const mx_run tile = {c->whole.format, c->whole.rule, c->whole.dtype, false,
                         (char *)x,       blocks,        scales,         used + spare};
    if (c->operands.quantizes) {
        exchange_x(c, tile.x, first, end);
        memset(tile.x + used * TL_MX_BLOCK * c->width, 0, (size_t)(spare * TL_MX_BLOCK * c->width));
        c->loop(&tile);
        exchange_packed(c, &tile, first, end);
    } else {
        exchange_packed(c, &tile, first, end);
        memset(blocks + used * c->block_bytes, 0, (size_t)(spare * c->block_bytes));
        memset(scales + used, 127, (size_t)spare);
        c->loop(&tile);
        exchange_x(c, tile.x, first, end);
    }
}

static void run_share(const codec *c, int thread) {
    const int64_t count = c->whole.count, share = (count / c->threads / TILE + 1) * TILE;
    int64_t first = share * thread;
    const int64_t end = first + share < count ? first + share : count;
    const float_mode callers = float_mode_get();
    float_mode_set(FLOAT_MODE_IEEE);
    if (c->is_flat && first < end) {
        mx_run run = c->whole;
        run.x += first * TL_MX_BLOCK * c->width;
        run.blocks += first * c->block_bytes;
        run.scales += first;
        run.count = (end - first) / MX_GROUP * MX_GROUP;
        c->loop(&run);
        first += run.count;
    }
    for (; first < end; first += TILE) run_tile(c, first, first + TILE < end ? first + TILE : end);
    float_mode_set(callers);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const codec *c = call->state;
    if (c->threads == 1) {
        run_share(c, 0);
        return true;
    }
#pragma omp parallel for num_threads(c->threads) schedule(static)
    for (int thread = 0; thread < c->threads; thread++) run_share(c, thread);
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_cpu_mx_quantize = {sizeof(tl_kernel), "mx_quantize", prepare, launch, release};
const tl_kernel tl_cpu_mx_dequantize = {sizeof(tl_kernel), "mx_dequantize", prepare, launch,
                                        release};
