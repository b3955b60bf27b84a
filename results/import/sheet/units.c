#include "results/import/sheet/spellings.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <trueline/error.h>

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

double tl_per_second(const char *unit) {
    /* "min" is as often a minimum. */
    static const struct {
        const char *pattern;
        double per_second;
    } units[] = {{"@(ns|nsec|nanosecond?(s))", 1e9},
                 {"@(us|\u00b5s|\u03bcs|usec|microsecond?(s))", 1e6},
                 {"@(ms|msec?(s)|millis|millisecond?(s))", 1e3},
                 {"@(s|sec?(s)|second?(s))", 1},
                 {"@(ps|picosecond?(s))", 1e12},
                 {"minute?(s)", 1.0 / 60},
                 {"hour?(s)", 1.0 / 3600}};
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (matches(units[i].pattern, unit)) return units[i].per_second;
    return 0;
}

/* The heading's last bytes, with "_per_" and " per " as a slash, and full-width brackets as
 * plain ones. */
static void copy_end(const char *heading, char end[static 64]) {
    const size_t length = strlen(heading);
    for (const char *at = heading + (length > 63 ? length - 63 : 0); *at; at++) {
        const bool is_per = matches("[ _-]per[ _-]*", at);
        const bool is_wide = !strncmp(at, "\uff08", 3) || !strncmp(at, "\uff09", 3);
        *end++ = (char)(is_per ? '/' : is_wide ? "()"[at[2] & 1] : *at);
        at += is_per ? 4 : is_wide ? 2 : 0;
    }
    *end = '\0';
}

static char *after_last(char *text, const char *marks) {
    char *start = text + strlen(text);
    while (start > text && !strchr(marks, start[-1])) start--;
    return start;
}

static void classify(const char *text, tl_unit *unit) {
    char over[sizeof unit->text];
    const char *slash = strrchr(text, '/');
    snprintf(unit->text, sizeof unit->text, "%s", text);
    snprintf(over, sizeof over, "%.*s", (int)strcspn(text, "/"), text);
    unit->per_second = tl_per_second(over);
    unit->is_rate =
        !unit->per_second &&
        ((slash && (tl_per_second(slash + 1) || matches("@(min|h|cycle)", slash + 1))) ||
         matches("@([qrtf]ps|?([kmg])iops|?([kmgt])bps|?([kmgtp])flops|?([kmg])hz)", text));
}

tl_unit tl_unit_of(const char *heading) {
    char end[64];
    tl_unit unit = {0};
    copy_end(heading, end);
    const bool bracketed = matches("*[(]*)", end) || matches("*[[]*]", end);
    if (bracketed) end[strlen(end) - 1] = '\0';
    char *word = after_last(end, bracketed ? "([" : " _.:,");
    classify(word, &unit);
    /* "parse/ms" is a time in that unit to some, and a rate to others. */
    if (!bracketed && matches("*/@(ms|us|ns)", word) && !matches("@(op?(s)|b|bytes)/*", word))
        unit.is_rate = false;
    if (!bracketed && !unit.per_second && !unit.is_rate &&
        !matches("@(bytes|?([kmg]?(i))b)?(/*)", word))
        *unit.text = '\0';
    unit.is_rate |=
        !unit.per_second && matches("*@(throughput|bandwidth|speed?([ _-])up)*", heading);
    return unit;
}
