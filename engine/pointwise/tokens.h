/* The words of an expression. */
#ifndef TL_POINTWISE_TOKENS_H
#define TL_POINTWISE_TOKENS_H

#include <stdbool.h>
#include <string.h>

typedef enum tl_token_kind {
    TL_TOKEN_END,
    TL_TOKEN_NAME,
    TL_TOKEN_NUMBER,
    TL_TOKEN_SIGN
} tl_token_kind;

typedef struct tl_token {
    tl_token_kind kind;
    const char *at;
    size_t length;
} tl_token;

/* The first token at or after `text`. A character that belongs to none is a sign of its own. */
tl_token tl_token_at(const char *text);

static inline tl_token tl_token_after(tl_token token) {
    return tl_token_at(token.at + token.length);
}

static inline bool tl_token_equals(tl_token a, tl_token b) {
    return a.length == b.length && strncmp(a.at, b.at, a.length) == 0;
}

static inline bool tl_token_is(tl_token token, const char *word) {
    return tl_token_equals(token, (tl_token){.at = word, .length = strlen(word)});
}

#endif
