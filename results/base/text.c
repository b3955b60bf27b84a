#include "results/base/text.h"

#include "results/secrets/secrets.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void write_text(const char **text, const char *kept, const char *format, va_list args) {
    char *added, *whole;
    if (vasprintf(&added, format, args) < 0) return;
    if (asprintf(&whole, "%s%s%s", kept, kept[0] ? "; " : "", added) >= 0) {
        tl_mask(whole);
        free((char *)*text);
        *text = whole;
    }
    free(added);
}

void tl_text_vset(const char **text, const char *format, va_list args) {
    write_text(text, "", format, args);
}

void tl_text_set(const char **text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    tl_text_vset(text, format, args);
    va_end(args);
}

void tl_text_add(const char **text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_text(text, *text ? *text : "", format, args);
    va_end(args);
}

char *tl_text_of(const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    return length < 0 ? NULL : text;
}

void tl_date_text(int64_t seconds, char text[static TL_DATE]) {
    const time_t moment = seconds;
    struct tm utc;
    if (!gmtime_r(&moment, &utc) || !strftime(text, TL_DATE, "%Y-%m-%dT%H:%M:%SZ", &utc))
        text[0] = '\0';
}
