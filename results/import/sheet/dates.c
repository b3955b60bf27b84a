#include "results/import/sheet/spellings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <trueline/error.h>

typedef struct date {
    int numbers[3], widths[3], count; /* Those of the day, as written. */
    int month;                        /* If it is a word. */
    char mark;                        /* After the first number. */
    int hour, minute, second, zone;   /* The zone in minutes east. */
    bool has_clock;
} date;

static int read_digits(const char **text, int most, int *value) {
    int width = 0;
    for (*value = 0; width < most && isdigit((unsigned char)**text); width++)
        *value = 10 * *value + (*(*text)++ - '0');
    return width;
}

static bool read_clock(const char **text, int hour, date *d) {
    if (d->has_clock) return false;
    d->has_clock = true;
    d->hour = hour;
    ++*text;
    if (read_digits(text, 2, &d->minute) != 2) return false;
    if (**text != ':') return true;
    ++*text;
    if (read_digits(text, 2, &d->second) != 2) return false;
    if ((**text == '.' || **text == ',') && isdigit((unsigned char)(*text)[1]))
        *text += 1 + strspn(*text + 1, "0123456789");
    return true;
}

static bool read_zone(const char **text, date *d) {
    const int sign = *(*text)++ == '-' ? -1 : 1;
    int hours, minutes;
    if (!read_digits(text, 2, &hours)) return false;
    *text += **text == ':';
    const int width = read_digits(text, 2, &minutes);
    d->zone = sign * (60 * hours + minutes);
    return width != 1 && hours <= 14 && minutes < 60;
}

/* Its place from 1, or 0. Three letters are enough. */
static int find_word(const char *word, size_t length, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (strncasecmp(word, words[i], length) == 0 && (length >= 3 || !words[i][length]))
            return i + 1;
    return 0;
}

static bool read_word(const char **text, date *d) {
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const idle[] = {
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "t", "z",
        "utc",    "gmt",     "at",        "st",       "nd",     "rd",       "th",     NULL};
    static const char *const halves[] = {"am", "pm", NULL};
    const char *word = *text;
    while (isalpha((unsigned char)**text)) ++*text;
    const size_t length = (size_t)(*text - word);
    const int half = find_word(word, length, halves);
    if (half) {
        const bool valid = d->hour >= 1 && d->hour <= 12;
        d->hour = d->hour % 12 + 12 * (half - 1);
        return valid;
    }
    return find_word(word, length, idle) ||
           (!d->month && (d->month = find_word(word, length, months)));
}

static bool read_part(const char **text, date *d) {
    int value;
    const int width = read_digits(text, 5, &value);
    if (width && **text == ':') return read_clock(text, value, d);
    if (width) {
        if (d->count == 3) return false;
        if (!d->count) d->mark = **text;
        d->widths[d->count] = width;
        d->numbers[d->count++] = value;
        return true;
    }
    if (d->has_clock && d->count + !!d->month == 3 && (**text == '+' || **text == '-'))
        return read_zone(text, d);
    if (isalpha((unsigned char)**text)) return read_word(text, d);
    if (strncmp(*text, "\u202f", 3) == 0) return *text += 3; /* Before AM and PM. */
    return strchr(" ,./-", *(*text)++);
}

static bool place_numbers(const date *d, bool day_first, struct tm *tm) {
    if (d->count + !!d->month != 3) return false;
    const bool year_first = d->widths[0] == 4;
    const int *n = d->numbers, last = d->count - 1, year = year_first ? 0 : last;
    /* Nothing tells which end of 24-01-05 is the year. */
    if (d->widths[year] != 4 && (d->widths[year] != 2 || (!d->month && d->mark == '-')))
        return false;
    const int day = year_first ? last : d->month || day_first || d->mark == '.' ? 0 : 1;
    tm->tm_mday = n[day];
    tm->tm_mon = (d->month ? d->month : n[3 - year - day]) - 1;
    tm->tm_year = d->widths[year] == 4 ? n[year] - 1900 : n[year] + (n[year] < 69 ? 100 : 0);
    return tm->tm_year >= 0;
}

bool tl_read_date(const char *text, bool day_first, int64_t *seconds) {
    date d = {0};
    while (*text)
        if (!read_part(&text, &d)) return false;
    struct tm given = {.tm_hour = d.hour, .tm_min = d.minute, .tm_sec = d.second};
    if (!place_numbers(&d, day_first, &given)) return false;
    struct tm real = given;
    *seconds = timegm(&real) - 60L * d.zone;
    return real.tm_mon == given.tm_mon && real.tm_mday == given.tm_mday &&
           real.tm_hour == given.tm_hour && real.tm_min == given.tm_min;
}

void tl_write_date(int64_t seconds, char text[static 32]) {
    const time_t moment = seconds;
    struct tm utc;
    strftime(text, 32, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&moment, &utc));
}
