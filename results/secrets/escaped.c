#include "results/secrets/escaped.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

typedef struct decoding {
    char *plain;
    const char **sources; /* Where each byte of `plain`, and its end, is spelt in the text. */
    tl_secret_visitor *visit;
    void *context;
} decoding;

/* Returns the number that follows `mark` in so many hexadecimal digits, or 0. */
static unsigned code_after(const char *at, const char *mark, size_t digits) {
    char number[sizeof "ffff"] = "";
    if (strncmp(at, mark, strlen(mark)) != 0) return 0;
    at += strlen(mark);
    for (size_t i = 0; i < digits; i++) {
        if (!isxdigit((unsigned char)at[i])) return 0;
        number[i] = at[i];
    }
    return (unsigned)strtoul(number, NULL, 16);
}

/* Decodes one character to `*out`, which it advances, and returns how many bytes spelt it. */
static size_t decode_one(const char *at, char **out) {
    const unsigned wide = code_after(at, "\\u", 4);
    if (wide) {
        enum { SPELLING = sizeof "\\u0000" - 1, REPLACEMENT = 0xFFFD };
        int length = u8_uctomb((uint8_t *)*out, wide, SPELLING);
        /* Half of a surrogate pair is no character, but may be part of a secret all the same. */
        if (length < 0) length = u8_uctomb((uint8_t *)*out, REPLACEMENT, SPELLING);
        *out += length;
        return SPELLING;
    }
    const unsigned byte = code_after(at, "%", 2) | code_after(at, "\\x", 2);
    if (byte) {
        *(*out)++ = (char)byte;
        return strlen(*at == '%' ? "%00" : "\\x00");
    }
    if (*at == '\\' && at[1] == 'n') {
        *(*out)++ = '\n';
        return strlen("\\n");
    }
    const bool is_escape = *at == '\\' && ispunct((unsigned char)at[1]);
    *(*out)++ = at[is_escape];
    return 1 + is_escape;
}

static void visit_source(tl_span secret, void *context) {
    const decoding *d = context;
    const char *const *source = d->sources + (secret.start - d->plain);
    const tl_span spelling = {*source, (size_t)(source[secret.length] - *source)};
    if (spelling.length) d->visit(spelling, d->context);
}

void tl_visit_escaped_secrets(const char *text, tl_secret_search *search, tl_secret_visitor *visit,
                              void *context) {
    if (!strpbrk(text, "%\\")) return;
    const size_t length = strlen(text);
    decoding d = {malloc(length + 1), calloc(length + 1, sizeof *d.sources), visit, context};
    if (d.plain && d.sources) {
        char *out = d.plain;
        for (const char *at = text; *at;) {
            const char *first = out, *source = at;
            at += decode_one(at, &out);
            for (; first < out; first++) d.sources[first - d.plain] = source;
        }
        *out = '\0';
        d.sources[out - d.plain] = text + length;
        if (out < d.plain + length) search(d.plain, visit_source, &d);
    } else {
        visit((tl_span){text, length}, context);
    }
    free(d.plain);
    free(d.sources);
}
