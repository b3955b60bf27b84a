/* Numbers, dates and units as people and spreadsheets write them. */
#ifndef TL_IMPORT_SPELLINGS_H
#define TL_IMPORT_SPELLINGS_H

#include <stdbool.h>
#include <stdint.h>

enum { TL_NUMBER_ROOM = 96 };

/* Rewrites a number whose decimal mark is `decimal` for strtod. Thousands may be grouped. */
bool tl_plain_number(const char *text, char decimal, char plain[static TL_NUMBER_ROOM]);

/* Whether a cell stands for "no value": empty, NA, NaN, a dash and so on. */
bool tl_is_blank(const char *text);

/* To seconds since 1970. Without a zone it is UTC. `day_first` matters only for 1/2/2024. */
bool tl_read_date(const char *text, bool day_first, int64_t *seconds);
void tl_write_date(int64_t seconds, char text[static 32]);

/* How many of a unit, such as "ms", make a second; 0 if it is no unit of time. */
double tl_per_second(const char *unit);

typedef struct tl_unit {
    char text[64];     /* "" if there is none. */
    double per_second; /* 0 unless it is a time. */
    bool is_rate;
} tl_unit;

/* From a column's heading, such as "parse (ms)", "parse_ms" or "parse ops/s". */
tl_unit tl_unit_of(const char *heading);

#endif
