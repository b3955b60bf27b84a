/* The direct method. A block of packed filters stays in the second cache while the pixels pass by,
 * TILE_ROWS at a time and read where they lie. Meanwhile the next block, which follows in memory,
 * is prefetched. A sum is made block by block in order of depth, wherever its tile or task begins.
 */
#ifndef TL_CPU_CONVOLUTION_DIRECT_H
#define TL_CPU_CONVOLUTION_DIRECT_H

#include "strip.h"

/* An output's place, or a square's. */
typedef struct pixel {
    int64_t image, at[TL_CONV_AXES];
} pixel;

TL_INLINE pixel pixel_at(int64_t number, int64_t height, int64_t width) {
    return (pixel){number / width / height, {number / width % height, number % width}};
}

TL_INLINE void pixel_advance(pixel *p, int64_t height, int64_t width) {
    p->at[TL_CONV_ACROSS]++;
    if (p->at[TL_CONV_ACROSS] < width) return;
    p->at[TL_CONV_ACROSS] = 0;
    p->at[TL_CONV_DOWN]++;
    if (p->at[TL_CONV_DOWN] < height) return;
    p->at[TL_CONV_DOWN] = 0;
    p->image++;
}

/* The channels of an input pixel, which may lie in the padding. */
TL_INLINE const float *channels_at(const convolution_job *job, int64_t image, int64_t down,
                                   int64_t across) {
    if ((uint64_t)down >= (uint64_t)job->sizes.axes[TL_CONV_DOWN].inputs ||
        (uint64_t)across >= (uint64_t)job->sizes.axes[TL_CONV_ACROSS].inputs)
        return job->zeros;
    return job->x + image * job->image_stride + down * job->strides[TL_CONV_DOWN] +
           across * job->strides[TL_CONV_ACROSS];
}

/* Depths [first, first + depth) of the panels for columns [column, column + columns). */
typedef struct block {
    int64_t column, columns, first, depth;
} block;

/* A place in a window, and how many of its depths are left out. */
typedef struct tap {
    int64_t down, across, skipped;
} tap;

/* The rows that the strip lacks repeat its last one. Moves `next` past the strip. */
TL_INLINE void find_stretches(const convolution_job *job, tap t, int64_t depth, pixel *next,
                              strip *s) {
    const tl_convolution_axis *down = &job->sizes.axes[TL_CONV_DOWN], *across = down + 1;
    pixel pixels[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; i++) {
        pixels[i] = i < s->rows ? *next : pixels[i - 1];
        if (i < s->rows) pixel_advance(next, down->outputs, across->outputs);
    }
    for (s->stretch_count = 0; depth > 0; s->stretch_count++) {
        stretch *made = &s->stretches[s->stretch_count];
        made->depth = least_of(depth, job->sizes.channels - t.skipped);
        const int64_t below = t.down * down->dilation - down->before;
        const int64_t beside = t.across * across->dilation - across->before;
        for (int i = 0; i < TILE_ROWS; i++) {
            const pixel *p = &pixels[i];
            made->left[i] = channels_at(job, p->image, p->at[TL_CONV_DOWN] * down->stride + below,
                                        p->at[TL_CONV_ACROSS] * across->stride + beside) +
                            t.skipped;
        }
        depth -= made->depth;
        t = t.across + 1 < across->window ? (tap){t.down, t.across + 1, 0}
                                          : (tap){t.down + 1, 0, 0};
    }
}

static inline int64_t depth_of(const tl_convolution *c) {
    return c->axes[TL_CONV_DOWN].window * c->axes[TL_CONV_ACROSS].window * c->channels;
}

/* Rows this short end before the processor would notice that they are streams. The next strip
 * mostly lies `distance` further on. */
TL_INLINE void prefetch_pixels(const strip *s, ptrdiff_t distance) {
    enum { SHORT = 16 * LINE_FLOATS };
    const stretch *last = &s->stretches[s->stretch_count - 1];
    for (int i = 0; i < TILE_ROWS; i++) {
        const uintptr_t next = (uintptr_t)last->left[i] + (uintptr_t)distance * sizeof(float);
        for (int64_t at = 0; at < least_of(last->depth, SHORT); at += LINE_FLOATS)
            __builtin_prefetch((const void *)(next + (uintptr_t)at * sizeof(float)), 0, 2);
    }
}

static void multiply_block(const convolution_job *job, convolution_task task, block b) {
    const tl_convolution *c = &job->sizes;
    const int64_t depth = depth_of(c), strips = divide_up(task.rows, TILE_ROWS);
    const int64_t taps = b.first / c->channels, width = c->axes[TL_CONV_ACROSS].window;
    const tap first_tap = {taps / width, taps % width, b.first % c->channels};
    const float *panels = job->packed + b.column * depth + b.first * TILE_COLUMNS;
    const convolution_ending unfinished = {.y = job->ending.y};
    strip s; /* Not cleared: its list is long. */
    s.ending = b.first + b.depth == depth ? &job->ending : &unfinished;
    s.resumes = b.first > 0;
    s.is_depthwise = c->is_depthwise;
    s.ahead = (uintptr_t)(panels + divide_up(b.columns, TILE_COLUMNS) * TILE_COLUMNS * b.depth);
    s.pace = least_of(divide_up(TILE_COLUMNS * sizeof(float), strips), CACHE_LINE);
    pixel next = pixel_at(task.row, c->axes[TL_CONV_DOWN].outputs, c->axes[TL_CONV_ACROSS].outputs);
    /* Strips are as alike as they can be, since a short one would not keep the units busy. */
    const int64_t shortest = task.rows / strips, longer = task.rows % strips;
    for (int64_t i = 0, row = task.row; i < strips; i++, row += s.rows) {
        s.rows = (int)shortest + (i < longer);
        find_stretches(job, first_tap, b.depth, &next, &s);
        prefetch_pixels(&s, s.rows * c->axes[TL_CONV_ACROSS].stride * job->strides[TL_CONV_ACROSS]);
        for (int64_t j = 0; j < b.columns; j += TILE_COLUMNS) {
            const tile_place place = {row * c->filters + b.column + j, c->filters, b.column + j};
            compute_tile(&s, panels + j * depth, place, least_of(TILE_COLUMNS, b.columns - j));
        }
        activate(s.ending, (tile_place){row * c->filters + b.column, c->filters, b.column}, s.rows,
                 b.columns);
    }
}

/* A block is several whole panels, or else a part of one. */
static void run_direct(const convolution_job *job, convolution_task task) {
    const int64_t depth = depth_of(&job->sizes), end = task.column + task.columns;
    const int64_t deepest =
        least_of(job->block / TILE_COLUMNS, (MOST_STRETCHES - 1) * job->sizes.channels);
    const int64_t block_depth = divide_up(depth, divide_up(depth, deepest));
    const int64_t panels = block_depth < depth ? 1 : job->block / TILE_COLUMNS / depth;
    const int64_t columns = panels * TILE_COLUMNS;
    for (int64_t column = task.column; column < end; column += columns)
        for (int64_t first = 0; first < depth; first += block_depth)
            multiply_block(job, task,
                           (block){column, least_of(columns, end - column), first,
                                   least_of(block_depth, depth - first)});
}

#endif
