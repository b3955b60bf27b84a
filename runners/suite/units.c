/* Durations and percentages, for suites and the command line. */
#include "suite.h"

#include "engine/base/typed.h"
#include "results/records/device.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 64 };
static const double SECONDS_IN_A_YEAR = 366 * 86400.0;

/* Reads a finite number without a sign, and the spaces around it. */
static bool take_number(const char **cursor, double *number) {
    const char *start = *cursor + strspn(*cursor, " ");
    if (!isdigit((unsigned char)*start) && *start != '.') return false;
    size_t length = strspn(start, "0123456789._");
    if (start[length] == 'e' || start[length] == 'E')
        length += 1 + strspn(start + length + 1, "+-0123456789");
    char text[LONGEST_NUMBER];
    if (length >= sizeof text) return false;
    snprintf(text, sizeof text, "%.*s", (int)length, start);
    *cursor = start + length + strspn(start + length, " ");
    return tl_parse_real(text, number) && isfinite(*number);
}

static bool take_time_unit(const char **cursor, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3},    {"s", 1},    {"sec", 1},   {"secs", 1},    {"second", 1},
                 {"seconds", 1},  {"m", 60},   {"min", 60},  {"mins", 60},   {"minute", 60},
                 {"minutes", 60}, {"h", 3600}, {"hr", 3600}, {"hour", 3600}, {"hours", 3600}};
    size_t length = 0;
    while (isalpha((unsigned char)(*cursor)[length])) length++;
    for (size_t i = 0; i < TL_COUNT(units); i++) {
        if (strlen(units[i].name) != length || strncasecmp(*cursor, units[i].name, length) != 0)
            continue;
        *cursor += length + strspn(*cursor + length, " ");
        *seconds = units[i].seconds;
        return true;
    }
    return false;
}

static bool sum_duration(const char *cursor, double *seconds) {
    const char *bare = cursor;
    if (take_number(&bare, seconds) && !*bare) return true;
    for (*seconds = 0; *cursor;) {
        double number, unit;
        if (!take_number(&cursor, &number) || !take_time_unit(&cursor, &unit)) return false;
        *seconds += number * unit;
    }
    return true;
}

bool tl_parse_duration(const char *text, double *seconds, tl_error *err) {

    if (sum_duration(text, seconds) && *seconds > 0 && *seconds <= SECONDS_IN_A_YEAR) return true;
    return tl_fail(err, TL_E_INPUT, "write it like 500ms, 60s, 5m or 1h30m",
                   "'%.100s' is not a duration above zero and within a year", text);
}

/* A bare number is refused, since 0.5 could mean either a half or half a percent. */
bool tl_parse_percent(const char *text, double *fraction, tl_error *err) {
    const char *cursor = text;
    double percent;
    if (!take_number(&cursor, &percent) || strcmp(cursor, "%") != 0)
        return tl_fail(err, TL_E_INPUT, "write it with its sign, like 3% or 0.5%",
                       "'%.100s' is not a percentage", text);
    *fraction = percent / 100;
    return true;
}

bool tl_parse_price(const char *text, double *price, tl_error *err) {
    return (tl_parse_real(text, price) && tl_is_price(*price)) ||
           tl_fail(err, TL_E_INPUT,
                   "give a number from 1e-9 to 1e15 with no currency, such as 1200 or 2.5",
                   "'%.100s' is not a price", text);
}
