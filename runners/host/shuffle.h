/* Randomness for order and layout. Unlike the inputs, these differ in every run. */
#ifndef TL_HOST_SHUFFLE_H
#define TL_HOST_SHUFFLE_H

#include <stddef.h>

size_t tl_shuffle_below(size_t bound);
void tl_shuffle_order(size_t *order, size_t count); /* A permutation of 0 .. count - 1. */

#endif
