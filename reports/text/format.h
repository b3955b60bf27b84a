/* Numbers and phrases as every report spells them, in ASCII. */
#ifndef TL_REPORTS_TEXT_FORMAT_H
#define TL_REPORTS_TEXT_FORMAT_H

#include "results/records/cases.h"

/* A phrase is returned by value, so that `tl_format_time(t).text` can be an argument. That of an
 * unknown number is empty. */
typedef struct tl_phrase {
    char text[96];
} tl_phrase;

/* Formats a phrase, which is cut short if it is too long. No cut leaves half of a character. */
tl_phrase tl_phrase_of(const char *format, ...) TL_PRINTF(1, 2);

/* Returns the first `most` characters of a user's text, or as many as a phrase holds. */
tl_phrase tl_phrase_start(const char *text, size_t most);

/* Returns how many significant digits a value needs for its last to be no coarser than `step`. */
int tl_digits_to_show(double value, double step);

/* An interval of times or ratios whose bounds are further apart than this factor tells a reader
 * nothing, so these words take its place. page.js has both too. */
#define TL_WIDEST_SPAN 20
#define TL_TOO_FEW_ROUNDS "too few rounds"
bool tl_is_too_wide(tl_interval interval);

tl_phrase tl_format_number(double value); /* It shows three significant digits. */
tl_phrase tl_format_time(double seconds);
tl_phrase tl_format_fine_time(double seconds, double step); /* It has the digits to show `step`. */
tl_phrase tl_format_round_time(double seconds);             /* It drops trailing zeros. */
tl_phrase tl_format_time_bounds(tl_interval seconds); /* It uses the median's unit, unnamed. */
tl_phrase tl_format_difference_bounds(tl_interval seconds); /* Its bounds may be near zero. */
tl_phrase tl_format_time_per_item(const tl_result *result);
tl_phrase tl_format_bytes(double bytes); /* It uses powers of 1,000, for round ticks. */
tl_phrase tl_format_round_bytes(double bytes);
tl_phrase tl_format_with_prefix(double value, const char *name); /* "1.20 TFLOP/s", "3.00 mJ" */
tl_phrase tl_format_ratio(double ratio);
tl_phrase tl_format_ratio_bounds(tl_interval ratio);
tl_phrase tl_format_percent(double fraction);
tl_phrase tl_format_error(tl_figure figure);
tl_phrase tl_format_figure(tl_figure figure);              /* "residual 1.20 of 50" */
tl_phrase tl_format_speedups(const tl_geomean *mean);      /* "3.00x (1.00 to 9.00)" */
tl_phrase tl_format_count(size_t count, const char *noun); /* "1 case", "2 cases" */
tl_phrase tl_format_tally(const tl_tally *tally);          /* "5 ok, 1 wrong" */
tl_phrase tl_format_rounds(const tl_run *run);             /* "5 rounds", "2 to 5 rounds" */

/* Returns the few words that stand beside a ratio, for the cautions of a result and of its
 * baseline: "machine busy; baseline handicapped". page.js does the same. */
tl_phrase tl_format_cautions(unsigned own, unsigned of_baseline);

/* Returns a result's status in words: "ok", "wrong", "known fault", and so on. */
const char *tl_format_status(const tl_result *result);
const char *tl_format_backend(const char *name); /* It gives "programs" for TL_NO_BACKEND. */

/* Returns a case's name without the workload before it, for where a heading has that. */
const char *tl_short_case_name(const tl_result *result);

/* Returns what every result's `items` counts, or "item" if they differ. */
const char *tl_common_item(const tl_run *run);

/* Says whether a character could move the cursor, restyle a terminal or reorder the text around it.
 */
bool tl_is_control(uint32_t code);

/* Says whether a character is one of the two that XML forbids besides the controls. */
bool tl_is_outside_xml(uint32_t code);

#endif
