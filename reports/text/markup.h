/* Writing HTML and XML in which users' text stays text. */
#ifndef TL_REPORTS_TEXT_MARKUP_H
#define TL_REPORTS_TEXT_MARKUP_H

#include <stdio.h>
#include <trueline/error.h>

/* Writes text so that it is safe in an element or a quoted attribute. */
void tl_html_text(FILE *out, const char *text);

/* Does the same, and cuts it to `most` characters with an ellipsis. */
void tl_html_short_text(FILE *out, const char *text, size_t most);

/* Writes text as tl_html_text does, and lets a line break after each slash. */
void tl_html_path(FILE *out, const char *text);

/* Writes `markup` as it is, with each %s escaped as text. %zu is the only other conversion. */
void tl_html(FILE *out, const char *markup, ...) TL_PRINTF(2, 3);

#endif
