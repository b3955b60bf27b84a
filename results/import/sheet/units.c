#include "results/import/sheet/spellings.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <trueline/error.h>

bool tl_spelt_like(const char *pattern, const char *text) {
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
        if (tl_spelt_like(units[i].pattern, unit)) return units[i].per_second;
    return 0;
}

/* Copies the text's last bytes, with "per" as a slash, and full-width brackets as plain ones. */
static void copy_end(const char *text, char end[static TL_UNIT_ROOM]) {
    static const char *const plainer[][2] = {
        {" per ", "/"}, {"_per_", "/"}, {"-per-", "/"}, {"\uff08", "("}, {"\uff09", ")"}};
    const size_t length = strlen(text);
    const char *at = length < TL_UNIT_ROOM ? text : text + length - (TL_UNIT_ROOM - 1);
    while (at < text + length) {
        size_t i = 0;
        while (i < TL_COUNT(plainer) && strncasecmp(at, plainer[i][0], strlen(plainer[i][0])) != 0)
            i++;
        const bool is_plain = i == TL_COUNT(plainer);
        *end++ = *(is_plain ? at : plainer[i][1]);
        at += is_plain ? 1 : strlen(plainer[i][0]);
    }
    *end = '\0';
}

static char *after_last(char *text, const char *marks) {
    char *start = text + strlen(text);
    while (start > text && !strchr(marks, start[-1])) start--;
    return start;
}

tl_unit tl_unit_named(const char *text) {
    tl_unit unit = {0};
    char numerator[TL_UNIT_ROOM];
    copy_end(text, unit.text);
    snprintf(numerator, sizeof numerator, "%.*s", (int)strcspn(unit.text, "/"), unit.text);
    unit.per_second = tl_per_second(numerator);
    if (unit.per_second) return unit;
    const char *slash = strrchr(unit.text, '/');
    const bool over_time =
        slash && (tl_per_second(slash + 1) || tl_spelt_like("@(min|h|cycle)", slash + 1));
    unit.is_rate = over_time || tl_spelt_like("@([qrtf]ps|?([kmg])iops|?([kmgt])bps|"
                                              "?([kmgtp])flops|?([kmg])hz)",
                                              unit.text);
    unit.is_size = !unit.is_rate && tl_spelt_like("@(bytes|?([kmg]?(i))b)", numerator);
    return unit;
}

tl_unit tl_unit_of(const char *heading) {
    char end[TL_UNIT_ROOM];
    copy_end(heading, end);
    const bool bracketed = tl_spelt_like("*[(]*)", end) || tl_spelt_like("*[[]*]", end);
    if (bracketed) end[strlen(end) - 1] = '\0';
    const char *word = after_last(end, bracketed ? "([" : " _.:,");
    tl_unit unit = tl_unit_named(word);
    /* "parse/ms" is a time in that unit to some, and a rate to others. */
    if (!bracketed && tl_spelt_like("*/@(ms|us|ns)", word) &&
        !tl_spelt_like("@(op?(s)|b|bytes)/*", word))
        unit.is_rate = false;
    if (!bracketed && !unit.per_second && !unit.is_rate && !unit.is_size) *unit.text = '\0';
    if (!unit.per_second && tl_spelt_like("*@(throughput|bandwidth|speed?([ _-])up)*", heading))
        unit.is_rate = true;
    return unit;
}
