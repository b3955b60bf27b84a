/* Quotes words for a POSIX shell. */
#ifndef TL_HOST_QUOTE_H
#define TL_HOST_QUOTE_H

#include <stdio.h>

/* Writes `word` so that a shell takes it as one word, with quotes only if it needs them. */
void tl_write_quoted(const char *word, FILE *out);

#endif
