#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <trueline/error.h>

/* Formats into `text`, ending a cut with "..." at a character boundary. */
static void format_bounded(char *text, size_t capacity, const char *format, va_list args) {
    if (vsnprintf(text, capacity, format, args) < (int)capacity) return;
    size_t end = capacity - sizeof "...";
    while (end > 0 && (text[end] & 0xc0) == 0x80) end--;
    memcpy(text + end, "...", sizeof "...");
}

void tl_error_set(tl_error *err, tl_code code, const char *remedy, const char *format, ...) {
    tl_error made = {.code = code};
    va_list args;
    va_start(args, format);
    format_bounded(made.cause, sizeof made.cause, format, args);
    va_end(args);
    snprintf(made.remedy, sizeof made.remedy, "%s", remedy ? remedy : "");
    *err = made;
}

void tl_error_prefix(tl_error *err, const char *format, ...) {
    char prefix[sizeof err->cause / 2];
    va_list args;
    va_start(args, format);
    format_bounded(prefix, sizeof prefix, format, args);
    va_end(args);
    tl_error_set(err, err->code, err->remedy, "%s: %s", prefix, err->cause);
}
