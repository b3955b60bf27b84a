/* Where a series of measurements changed its level, at once or gradually. */
#ifndef TL_RESULTS_HISTORY_SHIFTS_H
#define TL_RESULTS_HISTORY_SHIFTS_H

#include <stddef.h>
#include <trueline/error.h>

enum {
    TL_SHORTEST_LEVEL = 3, /* Fewer points than this are outliers. */
    TL_FEWEST_JUDGED = 2 * TL_SHORTEST_LEVEL,
    TL_LONGEST_BURST = 12 /* More points than this are a level, however common outliers are. */
};

typedef struct tl_shift {
    size_t first; /* The first point that is off the old level. */
    size_t last;  /* The first that is on the new one: the same, unless this is a drift. */
    double before, after;
} tl_shift;

/* Finds the shifts of finite values. The caller frees `*shifts`, which are in order. */
bool tl_find_shifts(const double *values, size_t count, tl_shift **shifts, size_t *shift_count,
                    tl_error *err);

/* Says whether the newest values lie far from the last level, which begins at the point `level`.
 * They are too few for tl_find_shifts, and may be outliers. */
bool tl_find_jump(const double *values, size_t count, size_t level, tl_shift *shift);

#endif
