/* A convolution as the loops see it: a matrix product with a row for each output pixel and a column
 * for each filter. A sum's depth runs over a window's rows, its columns and the channels.
 *
 * Packed filters are panels [depth, tile_columns], one after another. For Winograd's method, such a
 * set of panels follows for each point of a square. Strides are in elements. */
#ifndef TL_CPU_CONVOLUTION_JOB_H
#define TL_CPU_CONVOLUTION_JOB_H

#include "engine/ops/convolution.h"
#include <trueline/linear.h>

/* What becomes of the sums. Without a scale they are stored as they are. */
typedef struct convolution_ending {
    const float *scale, *bias, *other;
    tl_linear_then then;
    float *y;
} convolution_ending;

typedef struct convolution_job {
    tl_convolution sizes;
    const float *x, *packed;
    const float *zeros; /* One for each channel, which stand for the padding. */
    ptrdiff_t image_stride, strides[TL_CONV_AXES];
    convolution_ending ending;
    int64_t block; /* How many packed numbers stay in the second cache while the rows pass by. */
} convolution_job;

/* One thread's part: rows are pixels, or else Winograd's squares. Columns begin at a panel. */
typedef struct convolution_task {
    int64_t row, rows, column, columns;
} convolution_task;

/* Winograd's method takes this many squares at a time. That is enough rows for a product to hide
 * the reading of its filters, and more would only fill the cache. */
enum { WINOGRAD_SQUARES = 30 };

/* From one point's matrix to the next in the workspace. An odd number of cache lines keeps a
 * square's points in different sets. */
static inline ptrdiff_t winograd_pitch(int64_t columns) {
    return (WINOGRAD_SQUARES * columns + 31) / 32 * 32 + 16;
}

static inline int64_t winograd_squares_along(const tl_convolution *c, int axis) {
    return (c->axes[axis].outputs + c->tile - 1) / c->tile;
}

typedef struct convolution_variant {
    int tile_rows, tile_columns;
    void (*pack_panel)(const tl_tensor *w, int64_t tile, int64_t column, float *packed);
    void (*direct)(const convolution_job *job, convolution_task task);

    /* Gives false if a square's inputs are uneven or not finite: the method spreads their error,
     * and NaN and Inf, over the whole square. */
    bool (*winograd)(const convolution_job *job, convolution_task task, float *workspace);
} convolution_variant;

#endif
