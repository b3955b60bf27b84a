/* Numbers, dates and units as people and spreadsheets write them. */
#ifndef TL_RESULTS_IMPORT_SHEET_SPELLINGS_H
#define TL_RESULTS_IMPORT_SHEET_SPELLINGS_H

#include <stdbool.h>
#include <stdint.h>

enum { TL_NUMBER_ROOM = 96, TL_UNIT_ROOM = 64 };

/* Rewrites a number whose decimal mark is `decimal` for strtod, and returns whether the text is
 * such a number. Its thousands may be grouped. */
bool tl_plain_number(const char *text, char decimal, char plain[static TL_NUMBER_ROOM]);

/* Returns the text's number, with a decimal point if it can be read so, or else with a comma. It
 * returns NaN for any other text. */
double tl_any_number(const char *text);

/* Returns whether a cell stands for "no value": empty, NA, NaN, a dash and so on. */
bool tl_is_blank(const char *text);

/* Reads a date, with or without a time of day, as seconds since 1970. Without a zone it is UTC.
 * `day_first` matters only for dates such as 1/2/2024. */
bool tl_read_date(const char *text, bool day_first, int64_t *seconds);

/* Reads a time of day as seconds since midnight in UTC. */
bool tl_read_clock(const char *text, int64_t *seconds);

/* Returns how many of a unit, such as "ms", make a second, or 0 if it is no unit of time. */
double tl_per_second(const char *unit);

typedef struct tl_unit {
    char text[TL_UNIT_ROOM]; /* It is "" if there is no unit. */
    double per_second;       /* It is 0 unless this is a time. */
    bool is_rate, is_size;
} tl_unit;

/* Returns what a unit that stands alone, such as "ns/op", measures. */
tl_unit tl_unit_named(const char *text);

/* Returns the unit at the end of a heading, such as "parse (ms)", "parse_ms" or "parse ops/s". */
tl_unit tl_unit_of(const char *heading);

/* Matches all of `text` against one of fnmatch's extended patterns, in any letter case. */
bool tl_spelt_like(const char *pattern, const char *text);

#endif
