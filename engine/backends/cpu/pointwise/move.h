/* Copies of elements as bits. */
#ifndef TL_CPU_POINTWISE_MOVE_H
#define TL_CPU_POINTWISE_MOVE_H

#include <stdint.h>
#include <string.h>

static inline void move_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++)
        memmove(to + i * to_stride * width, from + i * from_stride * width, (size_t)width);
}

/* Strides are in elements of `width` bytes. */
static inline void move_elements(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                 int64_t count, int64_t width) {
    if (to_stride == 1 && from_stride == 1 && count > 1) {
        memmove(to, from, (size_t)(count * width));
        return;
    }
    switch (width) {
    case 1: move_each(to, to_stride, from, from_stride, count, 1); break;
    case 2: move_each(to, to_stride, from, from_stride, count, 2); break;
    case 4: move_each(to, to_stride, from, from_stride, count, 4); break;
    case 8: move_each(to, to_stride, from, from_stride, count, 8); break;
    default: move_each(to, to_stride, from, from_stride, count, 16);
    }
}

/* to[i * to_pitch + j] = from[j * from_pitch + i], for 4-byte elements and multiples of four. */
static inline void move_turned(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                               int64_t rows, int64_t columns) {
    typedef uint32_t four __attribute__((vector_size(16)));
    for (int64_t j = 0; j < columns; j += 4) {
        for (int64_t i = 0; i < rows; i += 4) {
            four x[4];
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++)
                memcpy(x + k, from + 4 * ((j + k) * from_pitch + i), sizeof *x);
#pragma GCC unroll 2
            for (int round = 0; round < 2; round++) {
                const four a = x[0], b = x[1], c = x[2], d = x[3];
                x[0] = (four){a[0], c[0], a[1], c[1]};
                x[1] = (four){a[2], c[2], a[3], c[3]};
                x[2] = (four){b[0], d[0], b[1], d[1]};
                x[3] = (four){b[2], d[2], b[3], d[3]};
            }
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) memcpy(to + 4 * ((i + k) * to_pitch + j), x + k, sizeof *x);
        }
    }
}

#endif
