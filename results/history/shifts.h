/* Where a series of measurements changed its level, at once or gradually. */
#ifndef TL_RESULTS_HISTORY_SHIFTS_H
#define TL_RESULTS_HISTORY_SHIFTS_H

#include <stddef.h>
#include <trueline/error.h>

enum { TL_SHORTEST_LEVEL = 3 }; /* Fewer points than this are outliers. */

typedef struct tl_shift {
    size_t first; /* The first point that is off the old level. */
    size_t last;  /* The first that is on the new one: the same, unless this is a drift. */
    double before, after;
} tl_shift;

/* The values must be finite. The caller frees `*shifts`, which are in order. */
bool tl_find_shifts(const double *values, size_t count, tl_shift **shifts, size_t *shift_count,
                    tl_error *err);

#endif
