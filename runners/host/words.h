/* Comparing texts, and lists of them that end with NULL. */
#ifndef TL_HOST_WORDS_H
#define TL_HOST_WORDS_H

#include <stdbool.h>
#include <string.h>

/* NULL equals only itself. */
static inline bool tl_same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* NULL counts as an empty list. */
static inline bool tl_same_words(const char *const *one, const char *const *other) {
    while (one && other && *one && tl_same_text(*one, *other)) {
        one++;
        other++;
    }
    return !(one && *one) && !(other && *other);
}

#endif
