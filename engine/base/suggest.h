/* "Did you mean": the valid name nearest to one that a user typed. */
#ifndef TL_CORE_SUGGEST_H
#define TL_CORE_SUGGEST_H

#include <stddef.h>
#include <trueline/error.h>

/* Start as `tl_suggestion s = {.typed = name};`, then offer every valid name. */
typedef struct tl_suggestion {
    const char *typed;
    char nearest[64];
    size_t distance;
    char all[200];
} tl_suggestion;

void tl_suggest_offer(tl_suggestion *suggestion, const char *valid);

/* Sets "unknown <what> '<typed>'", with the nearest name or else the valid ones as the remedy. */
void tl_suggest_error(const tl_suggestion *suggestion, const char *what, tl_error *err);
#define tl_fail_unknown(...) (tl_suggest_error(__VA_ARGS__), tl_false())

#endif
