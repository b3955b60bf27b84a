/* Text and JSON that stay valid whatever they hold. */
#ifndef TL_RESULTS_BASE_JSON_H
#define TL_RESULTS_BASE_JSON_H

#include "results/base/members.h"
#include <stdint.h>
#include <stdio.h>
#include <trueline/error.h>

#define TL_REPLACEMENT 0xfffdu
#define TL_REPLACEMENT_UTF8 "\xef\xbf\xbd"

/* Decodes the character at `*text` and steps past it. A byte that begins no valid UTF-8 sequence
 * is TL_REPLACEMENT. */
uint32_t tl_utf8_next(const char **text);

/* Returns a copy that is valid UTF-8, or "" for NULL, which the caller frees. It returns NULL if
 * memory ran out. */
char *tl_utf8_copy(const char *text);

/* Writes few digits that read back as the same finite number. */
void tl_number_text(double value, char text[static 32]);

/* Returns what strtod gives for a JSON number, but sooner, or NaN if the text begins with none. */
double tl_number_read(const char *text);

/* Uses an object as a set of lists of texts, each ending with NULL. It returns true unless the list
 * was there. */
bool tl_first_sight(json_object *set, const char *const *texts);

/* Writes `value` and a newline, then flushes. Numbers that are not finite become null, and invalid
 * UTF-8 becomes U+FFFD. Secrets are masked. */
bool tl_json_write(json_object *value, FILE *out, tl_error *err);

/* Returns the same on one line, for the caller to free, or NULL if memory ran out. */
char *tl_json_text(json_object *value);

/* Flushes `out` and reports any write to it that failed. */
bool tl_flush(FILE *out, tl_error *err);

#endif
