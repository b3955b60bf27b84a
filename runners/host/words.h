/* Texts, and lists of them that end with NULL. */
#ifndef TL_HOST_WORDS_H
#define TL_HOST_WORDS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Says whether two texts are equal. NULL equals only itself. */
static inline bool tl_same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* Says whether two lists have the same words. NULL counts as an empty list. */
static inline bool tl_same_words(const char *const *one, const char *const *other) {
    while (one && other && *one && tl_same_text(*one, *other)) {
        one++;
        other++;
    }
    return !(one && *one) && !(other && *other);
}

/* Returns one list with the words of all the lists, any of which may be NULL. The caller frees it,
 * but not the words. It is NULL if memory ran out. */
static inline const char **tl_join_words(const char *const *const *lists, size_t list_count) {
    size_t count = 0;
    for (size_t i = 0; i < list_count; i++)
        for (const char *const *word = lists[i]; word && *word; word++) count++;
    const char **joined = calloc(count + 1, sizeof *joined), **next = joined;
    for (size_t i = 0; joined && i < list_count; i++)
        for (const char *const *word = lists[i]; word && *word; word++) *next++ = *word;
    return joined;
}

#endif
