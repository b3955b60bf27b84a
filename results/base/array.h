/* Arrays that grow one element at a time, and their order. */
#ifndef TL_RESULTS_BASE_ARRAY_H
#define TL_RESULTS_BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Compares two numbers or pointers as qsort wants it. */
#define TL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Appends a zeroed element to the array at `*array`, which only this function has allocated, and
 * returns it. It returns NULL if memory ran out. */
static inline void *tl_append(void *array, size_t *count, size_t element_size) {
    char *elements;
    memcpy(&elements, array, sizeof elements);
    const bool full = (*count & (*count - 1)) == 0; /* The capacity is the next power of two. */
    if (full) {
        elements = reallocarray(elements, *count ? 2 * *count : 1, element_size);
        if (!elements) return NULL;
        memcpy(array, &elements, sizeof elements);
    }
    return memset(elements + (*count)++ * element_size, 0, element_size);
}

#endif
