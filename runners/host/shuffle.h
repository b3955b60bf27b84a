/* Randomness for order and layout. Unlike the inputs, these differ in every run. */
#ifndef TL_HOST_SHUFFLE_H
#define TL_HOST_SHUFFLE_H

#include <stddef.h>

/* Returns a number from 0 up to `bound`, which must be positive, less one. */
size_t tl_shuffle_below(size_t bound);

/* Fills `order` with a permutation of 0 to count - 1. */
void tl_shuffle_order(size_t *order, size_t count);

#endif
