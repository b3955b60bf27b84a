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

/* For `piece` to twice as many bytes, where a call of memmove would cost more than the move. */
static inline void move_ends(char *to, const char *from, size_t bytes, size_t piece) {
    char head[64], tail[64];
    memcpy(head, from, piece);
    memcpy(tail, from + bytes - piece, piece);
    memcpy(to, head, piece);
    memcpy(to + bytes - piece, tail, piece);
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

#endif
