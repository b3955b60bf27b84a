#include "runners/host/quote.h"
#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void tl_write_quoted(const char *word, FILE *out) {
    bool is_plain = word[0];
    for (const char *at = word; *at; at++)
        is_plain = is_plain && (isalnum((unsigned char)*at) || strchr("+,-./:=@_%", *at));
    if (is_plain) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (const char *at = word; *at; at++) {
        if (*at == '\'') fputs("'\\'", out);
        fputc(*at, out);
    }
    fputc('\'', out);
}

void tl_write_word(FILE *out, const char *format, ...) {
    char *word;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&word, format, args);
    va_end(args);
    if (length < 0) return;
    fputc(' ', out);
    tl_write_quoted(word, out);
    free(word);
}
