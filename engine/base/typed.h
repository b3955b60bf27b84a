/* Reads names and numbers as people type them, in suites, flags and headings alike. Nothing here
 * depends on the locale. */
#ifndef TL_BASE_TYPED_H
#define TL_BASE_TYPED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Orders names as strcmp does, but ignores letter case, spaces, and any '-' or '_' after the first
 * character: "All-Reduce", "allreduce" and "all_reduce" are one name. */
int tl_compare_names(const char *a, const char *b);

static inline bool tl_same_name(const char *typed, const char *name) {
    return tl_compare_names(typed, name) == 0;
}

/* Rewrites a name in place, so that those which are the same become equal texts. */
void tl_fold_name(char *name);

enum { TL_CHOICE = 64 };

/* Finds `typed` among `choices`, which spaces or bars separate, and copies the spelling that it has
 * there to `found`. */
bool tl_choice_find(const char *choices, const char *typed, char found[TL_CHOICE]);

/* Reads a number such as 0.5, 1e-3, 1_000.5 or inf. NaN is refused. */
bool tl_parse_real(const char *text, double *value);

/* These read a whole number such as 1000, 1_000, 1e3, 0x10 or 1.5k. As for dd, the units k and KiB
 * are 1024 and kB is 1000; M, G and T follow likewise. A number that does not fit is refused. */
bool tl_parse_whole(const char *text, int64_t *value);
bool tl_parse_unsigned(const char *text, uint64_t *value);

/* Reads true, yes, on or 1, or their opposites. */
bool tl_parse_truth(const char *text, bool *value);

#endif
