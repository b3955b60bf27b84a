/* Winograd's method. A few squares of inputs are transformed, each point of them is multiplied by
 * that point of the filters, and the products are transformed into squares of outputs. */
#ifndef TL_CPU_CONVOLUTION_WINOGRAD_H
#define TL_CPU_CONVOLUTION_WINOGRAD_H

#include "direct.h"
#include "points.h"

static float size_of_pixel(const float *channels, int64_t count) {
    vec sizes = vec_zero();
    int64_t channel = 0;
    for (; channel + LANES <= count; channel += LANES)
        sizes += vec_abs(vec_load(channels + channel));
    if (channel < count) sizes += vec_abs(vec_load_some(channels + channel, count - channel));
    return vec_sum(sizes);
}

static inline float larger_size(float a, float b) { return a > b ? a : b; }

/* Every output of a square errs in proportion to the square's largest input. That would swamp one
 * whose own window is far smaller, as in a mask's hole or beside a value that stands for no data.
 */
TL_INLINE bool is_even(int tile, const convolution_job *job, pixel p) {
    const float most_uneven = 64;
    const tl_convolution *c = &job->sizes;
    const int64_t top = p.at[TL_CONV_DOWN] * tile, left = p.at[TL_CONV_ACROSS] * tile;
    const int64_t rows = least_of(tile, c->axes[TL_CONV_DOWN].outputs - top);
    const int64_t columns = least_of(tile, c->axes[TL_CONV_ACROSS].outputs - left);
    float of_three[MOST_POINTS][MOST_POINTS], largest = 0;
    for (int i = 0; i < tile + 2; i++) {
        float sizes[MOST_POINTS];
        for (int j = 0; j < tile + 2; j++) {
            const float *channels =
                channels_at(job, p.image, top + i - c->axes[TL_CONV_DOWN].before,
                            left + j - c->axes[TL_CONV_ACROSS].before);
            sizes[j] = size_of_pixel(channels, c->channels);
        }
        for (int j = 0; j < tile; j++) {
            of_three[i][j] = sizes[j] + sizes[j + 1] + sizes[j + 2];
            largest = larger_size(largest, of_three[i][j]);
        }
    }
    for (int i = 0; i < tile && i < rows; i++)
        for (int j = 0; j < tile && j < columns; j++)
            if (most_uneven * (of_three[i][j] + of_three[i + 1][j] + of_three[i + 2][j]) <
                3 * largest)
                return false;
    return true;
}

/* Writes one row of each point's matrix. The last vector may reach into the next row. */
TL_INLINE void transform_inputs(int tile, const convolution_job *job, pixel p, float *to) {
    const tl_convolution *c = &job->sizes;
    const int points = tile + 2;
    const ptrdiff_t pitch = winograd_pitch(c->channels);
    const int64_t top = p.at[TL_CONV_DOWN] * tile - c->axes[TL_CONV_DOWN].before;
    const int64_t left = p.at[TL_CONV_ACROSS] * tile - c->axes[TL_CONV_ACROSS].before;
    const float *from[MOST_POINTS][MOST_POINTS];
    for (int i = 0; i < points; i++)
        for (int j = 0; j < points; j++) from[i][j] = channels_at(job, p.image, top + i, left + j);
    for (int64_t channel = 0; channel < c->channels; channel += LANES) {
        const int64_t lanes = c->channels - channel;
        vec_square inputs, made;
        if (lanes >= LANES) {
            TL_UNROLL
            for (int i = 0; i < points; i++) {
                TL_UNROLL
                for (int j = 0; j < points; j++) inputs[i][j] = vec_load(from[i][j] + channel);
            }
        } else {
            for (int i = 0; i < points * points; i++)
                inputs[i / points][i % points] =
                    vec_load_some(from[i / points][i % points] + channel, lanes);
        }
        transform_square(transforms_for(tile)->inputs, points, points, inputs, made);
        float *at = to + channel;
        TL_UNROLL
        for (int i = 0; i < points; i++) {
            TL_UNROLL
            for (int j = 0; j < points; j++, at = (float *)opaque(at + pitch))
                vec_store(at, made[i][j]);
        }
    }
}

/* Gives zeros if all of the square's sums are finite, and else some NaN. */
TL_INLINE vec transform_outputs(int tile, const convolution_job *job, convolution_task task,
                                pixel p, const float *from) {
    const tl_convolution *c = &job->sizes;
    const convolution_ending ending = job->ending;
    const int points = tile + 2;
    const ptrdiff_t pitch = winograd_pitch(c->filters);
    const int64_t height = c->axes[TL_CONV_DOWN].outputs, width = c->axes[TL_CONV_ACROSS].outputs;
    const int64_t top = p.at[TL_CONV_DOWN] * tile, left = p.at[TL_CONV_ACROSS] * tile;
    const int64_t rows = least_of(tile, height - top), columns = least_of(tile, width - left);
    const ptrdiff_t corner = ((p.image * height + top) * width + left) * c->filters;
    vec faults = vec_zero();
    for (int64_t filter = task.column; filter < task.column + task.columns; filter += LANES) {
        const int64_t lanes = least_of(LANES, c->filters - filter);
        const float *at = from + filter;
        vec_square products, sums;
        TL_UNROLL
        for (int i = 0; i < points; i++) {
            TL_UNROLL
            for (int j = 0; j < points; j++, at = opaque(at + pitch)) products[i][j] = vec_load(at);
        }
        transform_square(transforms_for(tile)->outputs, tile, points, products, sums);
        vec total = vec_zero();
        for (int i = 0; i < rows; i++) {
            tile_place place = {corner + i * width * c->filters + filter, c->filters, filter};
            tile_sums line;
            if (columns == tile && lanes == LANES) {
                TL_UNROLL
                for (int j = 0; j < tile; j++) line[j][0] = sums[i][j];
                TL_UNROLL
                for (int j = 0; j < tile; j++) total += sums[i][j];
                end_tile(&ending, place, false, line, tile, 1, LANES);
                continue;
            }
            for (int j = 0; j < columns; j++, place.at += c->filters) {
                line[0][0] = sums[i][j];
                total += sums[i][j];
                end_tile(&ending, place, false, line, 1, 1, lanes);
            }
        }
        faults += vec_keep(vec_less(vec_lane_numbers(), vec_splat((float)lanes)), total) * 0;
    }
    for (int i = 0; i < rows; i++)
        activate(
            &ending,
            (tile_place){corner + i * width * c->filters + task.column, c->filters, task.column},
            columns, task.columns);
    return faults;
}

/* Each point's product is a convolution of one line of pixels, with a window of one. */
static void multiply_points(const convolution_job *job, convolution_task task, const float *inputs,
                            float *products) {
    const tl_convolution *c = &job->sizes;
    const int64_t point_size = c->channels * tl_convolution_padded_filters(c->filters);
    convolution_job point = {
        .sizes = {.images = 1,
                  .channels = c->channels,
                  .filters = c->filters,
                  .axes = {{1, 1, 1, .inputs = 1, .outputs = 1},
                           {1, 1, 1, .inputs = task.rows, .outputs = task.rows}}},
        .strides = {0, c->channels},
        .block = job->block};
    task.row = 0;
    for (int64_t i = 0; i < (c->tile + 2) * (c->tile + 2); i++) {
        point.x = inputs + i * winograd_pitch(c->channels);
        point.packed = job->packed + (3 * 3 + i) * point_size;
        point.ending.y = products + i * winograd_pitch(c->filters);
        run_direct(&point, task);
    }
}

TL_INLINE bool run_winograd_as(int tile, const convolution_job *job, convolution_task task,
                               float *inputs) {
    const tl_convolution *c = &job->sizes;
    const int64_t height = winograd_squares_along(c, TL_CONV_DOWN);
    const int64_t width = winograd_squares_along(c, TL_CONV_ACROSS);
    float *products = inputs + (tile + 2) * (tile + 2) * winograd_pitch(c->channels);
    pixel p = pixel_at(task.row, height, width);
    for (int64_t i = 0; i < task.rows; i++, pixel_advance(&p, height, width)) {
        transform_inputs(tile, job, p, inputs + i * c->channels);
        if (!is_even(tile, job, p)) return false;
    }
    multiply_points(job, task, inputs, products);
    vec faults = vec_zero();
    p = pixel_at(task.row, height, width);
    for (int64_t i = 0; i < task.rows; i++, pixel_advance(&p, height, width))
        faults += transform_outputs(tile, job, task, p, products + i * c->filters);
    return vec_sum(faults) == 0;
}

static bool run_winograd(const convolution_job *job, convolution_task task, float *workspace) {
    if (job->sizes.tile == 2) return run_winograd_as(2, job, task, workspace);
    return run_winograd_as(LARGEST_TILE, job, task, workspace);
}

#endif
