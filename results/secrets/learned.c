/* Each secret is indexed by every four bytes in a row that it holds. So one look-up for each byte
 * of a text finds any piece of any secret, however many a store's history has taught. */
#include "results/secrets/learned.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    GRAM = 4,
    BUCKET_BITS = 14,
    SHORTEST_ALONE = 6,   /* A shorter secret is sought only as a word, and if it is not plain. */
    SHORTEST_END = 8,     /* Of a piece that is a secret's start or end. */
    SHORTEST_MIDDLE = 16, /* Of any other piece. */
    SHORTEST_QUOTATION = 40, /* That any message cuts. */
    LONGEST_WORD = 11        /* A plain secret up to this long may be a word of other texts too. */
};

typedef struct gram {
    const struct gram *next;
    tl_span secret;
    size_t offset;
} gram;

static const gram *buckets[1 << BUCKET_BITS];
static bool any_learned;

static const gram **bucket_of(const char *bytes) {
    static const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t word;
    memcpy(&word, bytes, GRAM);
    return &buckets[word * golden_ratio >> (32 - BUCKET_BITS)];
}

static bool is_learned(tl_span secret) {
    for (const gram *g = *bucket_of(secret.start); g; g = g->next)
        if (g->secret.length == secret.length &&
            memcmp(g->secret.start, secret.start, secret.length) == 0)
            return true;
    return false;
}

/* The newest secret's grams stand first in each bucket. */
static bool is_indexed(const char *secret, size_t offset) {
    for (const gram *g = *bucket_of(secret + offset); g && g->secret.start == secret; g = g->next)
        if (memcmp(secret + g->offset, secret + offset, GRAM) == 0) return true;
    return false;
}

void tl_remember_secret(tl_span secret) {
    const size_t shortest = tl_is_plain(secret) ? SHORTEST_ALONE : GRAM;
    if (secret.length < shortest || is_learned(secret)) return;
    const size_t count = secret.length - GRAM + 1;
    gram *grams = malloc(count * sizeof *grams + secret.length);
    if (!grams) abort();
    secret.start = memcpy(grams + count, secret.start, secret.length);
    for (size_t offset = 0; offset < count; offset++) {
        if (offset && is_indexed(secret.start, offset)) continue;
        const gram **bucket = bucket_of(secret.start + offset);
        grams[offset] = (gram){*bucket, secret, offset};
        *bucket = &grams[offset];
    }
    any_learned = true;
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* A password such as "postgres" is sought only as a whole word, and never in a text's first word,
 * which keeps it out of the names of suites, cases and back ends. */
static bool stands_as_word(const char *text, tl_span found) {
    return found.start > text + strcspn(text, " =") && !is_word_character(found.start[-1]) &&
           !is_word_character(found.start[found.length]);
}

/* Both "..." and "…" take three bytes. */
static bool is_ellipsis(const char *at) {
    return strncmp(at, "...", 3) == 0 || strncmp(at, "…", 3) == 0;
}

/* Messages quote a long text only in part, and without an ellipsis. */
static bool ends_long_quotation(const char *text, const char *end) {
    if (*end != '\'') return false;
    const char *opening = memrchr(text, '\'', (size_t)(end - text));
    return opening && end - opening > SHORTEST_QUOTATION;
}

/* `piece`, within `text`, equals `secret` from `offset` on. */
static bool gives_away(const char *text, tl_span piece, tl_span secret, size_t offset) {
    const bool is_start = offset == 0;
    const bool is_end = offset + piece.length == secret.length;
    if (secret.length < SHORTEST_ALONE) return is_start && is_end && stands_as_word(text, piece);
    /* Other paths share its folders, and longer flags and variables its letters. */
    const bool is_common = tl_has_common_form(secret);
    if (is_common && is_start && is_end)
        return (piece.start == text || !is_word_character(piece.start[-1])) &&
               !is_word_character(piece.start[piece.length]);
    if (is_start && is_end)
        return piece.length > LONGEST_WORD || !tl_is_plain(piece) || stands_as_word(text, piece);
    const char *end = piece.start + piece.length;
    if (is_start && (is_ellipsis(end) || ends_long_quotation(text, end))) return true;
    if (is_end && piece.start >= text + 3 && is_ellipsis(piece.start - 3)) return true;
    return !is_common && piece.length >= (is_start || is_end ? SHORTEST_END : SHORTEST_MIDDLE) &&
           !tl_is_plain(piece);
}

/* Returns the longest piece around `at` that the secret has too, if it gives the secret away. */
static tl_span telling_piece(const char *text, const char *at, const gram *g) {
    const char *own = g->secret.start + g->offset;
    size_t after = 0, before = 0;
    while (g->offset + after < g->secret.length && at[after] == own[after]) after++;
    if (after < GRAM) return (tl_span){0};
    while (before < g->offset && at - before > text && *(at - before - 1) == *(own - before - 1))
        before++;
    const tl_span piece = {at - before, before + after};
    return gives_away(text, piece, g->secret, g->offset - before) ? piece : (tl_span){0};
}

void tl_visit_learned_secrets(const char *text, tl_secret_visitor *visit, void *context) {
    if (!any_learned) return;
    const char *end = text + strlen(text);
    for (const char *at = text; end - at >= GRAM;) {
        const char *next = at + 1;
        for (const gram *g = *bucket_of(at); g; g = g->next) {
            const tl_span piece = telling_piece(text, at, g);
            if (!piece.length) continue;
            visit(piece, context);
            const char *first_gram_beyond = piece.start + piece.length - GRAM + 1;
            if (first_gram_beyond > next) next = first_gram_beyond;
        }
        at = next;
    }
}
