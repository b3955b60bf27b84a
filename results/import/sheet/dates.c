/* Dates, by strptime. A date is a day, then perhaps a time of day, then perhaps a zone. */
#include "results/import/sheet/spellings.h"

#include <ctype.h>
#include <string.h>
#include <time.h>
#include <trueline/error.h>

enum { MOST_DATE_BYTES = 96, MINUTE = 60, HOUR = 3600 };

/* Nothing tells which end of 24-01-05 is the year, so no format takes that. */
static const char *const CLEAR_DAYS[] = {
    "%Y-%m-%d",  "%Y/%m/%d",   "%Y.%m.%d", "%Y-%b-%d", "%Y %b %d", "%d.%m.%Y",
    "%d.%m.%y",  "%d %b %Y",   "%d %b %y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y",
    "%d. %b %Y", "%d. %m. %Y", "%b %d %Y", "%b %d %y", "%b-%d-%Y", "%b %d %T %Y" /* git's */,
    NULL};
static const char *const DAY_FIRST[] = {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", NULL};
static const char *const MONTH_FIRST[] = {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", NULL};

/* Returns the length of what strptime has no field for: a fraction of a second, the "th" of "5th",
 * the "t" of "Sept", and the stop after a month's short name. */
static size_t ornament_at(const char *start, const char *at) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th"};
    if (at - start >= 3 && at[-3] == ':' && strchr(".,", *at) && isdigit((unsigned char)at[1]))
        return 1 + strspn(at + 1, "0123456789");
    for (size_t i = 0; at > start && isdigit((unsigned char)at[-1]) && i < TL_COUNT(ordinals); i++)
        if (strncasecmp(at, ordinals[i], 2) == 0) return 2;
    if (at - start >= 3 && strncasecmp(at - 3, "sept", 4) == 0 && !isalpha((unsigned char)at[1]))
        return 1;
    return at > start && *at == '.' && isalpha((unsigned char)at[-1]);
}

/* Copies the text without ornaments, and with commas and narrow spaces as spaces. */
static bool copy_plainly(const char *text, char plain[static MOST_DATE_BYTES]) {
    static const char narrow_space[] = "\u202f";
    if (strnlen(text, MOST_DATE_BYTES) == MOST_DATE_BYTES) return false;
    for (const char *at = text; *at;) {
        const size_t ornament = ornament_at(text, at);
        if (ornament) {
            at += ornament;
        } else if (strncmp(at, narrow_space, strlen(narrow_space)) == 0) {
            *plain++ = ' ';
            at += strlen(narrow_space);
        } else {
            *plain++ = (char)(*at == ',' ? ' ' : *at);
            at++;
        }
    }
    *plain = '\0';
    return true;
}

/* Takes the first of the formats that fits, and returns the rest of the text, which is all of it if
 * none does. */
static const char *take_any(const char *text, const char *const *formats, struct tm *fields) {
    for (; *formats; formats++) {
        struct tm tried = *fields;
        const char *rest = strptime(text, *formats, &tried);
        if (!rest) continue;
        *fields = tried;
        return rest;
    }
    return text;
}

static const char *take_clock(const char *text, struct tm *fields) {
    static const char *const clocks[] = {" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M", NULL};
    return take_any(text, clocks, fields);
}

/* Reads a zone, if there is one, and returns whether the text ends there. */
static bool ends_with_zone(const char *text, struct tm *fields) {
    static const char *const names[] = {" UTC", " GMT", NULL}, *const offsets[] = {" %z", NULL};
    const char *rest = take_any(take_any(text, names, fields), offsets, fields);
    return !rest[strspn(rest, " ")];
}

static bool read_in_format(const char *text, const char *day_format, int64_t *seconds) {
    static const char *const joints[] = {"T", " at", " -", "_", " ", NULL};
    struct tm given = {0};
    const char *rest = strptime(text, day_format, &given);
    /* %Y also takes a year of two digits, and %d the first digit of 45. */
    if (!rest || given.tm_year < 0 || isdigit((unsigned char)*rest)) return false;
    const char *clock = take_any(rest, joints, &given), *after = take_clock(clock, &given);
    if (!ends_with_zone(after == clock ? rest : after, &given)) return false;
    struct tm real = given;
    *seconds = timegm(&real) - given.tm_gmtoff;
    return real.tm_mday == given.tm_mday; /* timegm moves 30 February into March. */
}

static bool read_in_any(const char *text, const char *const *day_formats, int64_t *seconds) {
    for (; *day_formats; day_formats++)
        if (read_in_format(text, *day_formats, seconds)) return true;
    return false;
}

bool tl_read_date(const char *text, bool day_first, int64_t *seconds) {
    static const char *const weekdays[] = {" %a ", " ", NULL};
    char plain[MOST_DATE_BYTES];
    if (!copy_plainly(text, plain)) return false;
    const char *day = take_any(plain, weekdays, &(struct tm){0});
    return read_in_any(day, CLEAR_DAYS, seconds) ||
           read_in_any(day, day_first ? DAY_FIRST : MONTH_FIRST, seconds);
}

bool tl_read_clock(const char *text, int64_t *seconds) {
    char plain[MOST_DATE_BYTES];
    if (!copy_plainly(text, plain)) return false;
    struct tm given = {0};
    const char *rest = take_clock(plain, &given);
    if (rest == plain || !ends_with_zone(rest, &given)) return false;
    *seconds = given.tm_hour * HOUR + given.tm_min * MINUTE + given.tm_sec - given.tm_gmtoff;
    return true;
}
