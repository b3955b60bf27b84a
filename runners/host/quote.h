/* Quotes words for a POSIX shell. */
#ifndef TL_HOST_QUOTE_H
#define TL_HOST_QUOTE_H

#include <stdio.h>
#include <trueline/error.h>

/* Writes `word` so that a shell takes it as one word, with quotes only if it needs them. */
void tl_write_quoted(const char *word, FILE *out);

/* Writes a space, and then the formatted text as one such word. */
void tl_write_word(FILE *out, const char *format, ...) TL_PRINTF(2, 3);

#endif
