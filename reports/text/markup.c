#include "reports/text/markup.h"

#include "reports/text/format.h"
#include "results/base/json.h"
#include <assert.h>
#include <stdarg.h>
#include <string.h>

/* Writes the character at `*text`, and steps past it. */
static void put_character(FILE *out, const char **text) {
    const char *start = *text;
    const uint32_t code = tl_utf8_next(text);
    if (code == TL_REPLACEMENT || tl_is_outside_xml(code) ||
        (tl_is_control(code) && code != '\n' && code != '\t'))
        fputs(TL_REPLACEMENT_UTF8, out);
    else if (strchr("<>&\"'", *start))
        fprintf(out, "&#%u;", code);
    else
        fwrite(start, 1, (size_t)(*text - start), out);
}

static bool is_last_character(const char *text) {
    tl_utf8_next(&text);
    return !*text;
}

void tl_html_short_text(FILE *out, const char *text, size_t most) {
    for (size_t written = 0; *text; written++) {
        if (written + 1 >= most && !is_last_character(text)) {
            fputs("…", out);
            return;
        }
        put_character(out, &text);
    }
}

void tl_html_path(FILE *out, const char *text) {
    while (*text) {
        const bool is_slash = *text == '/';
        put_character(out, &text);
        if (is_slash) fputs("<wbr>", out);
    }
}

void tl_html_text(FILE *out, const char *text) { tl_html_short_text(out, text, SIZE_MAX); }

void tl_html(FILE *out, const char *markup, ...) {
    va_list args;
    va_start(args, markup);
    for (const char *at = markup; *at; at++) {
        if (*at != '%') {
            fputc(*at, out);
            continue;
        }
        at++;
        if (*at == '%') {
            fputc('%', out);
        } else if (*at == 's') {
            tl_html_text(out, va_arg(args, const char *));
        } else {
            assert(at[0] == 'z' && at[1] == 'u');
            fprintf(out, "%zu", va_arg(args, size_t));
            at++;
        }
    }
    va_end(args);
}
