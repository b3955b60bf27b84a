#include "runners/host/quote.h"
#include <ctype.h>
#include <stdbool.h>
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
