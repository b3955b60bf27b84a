/* Texts on the heap that are replaced or added to. */
#ifndef TL_RESULTS_BASE_TEXT_H
#define TL_RESULTS_BASE_TEXT_H

#include <stdarg.h>
#include <trueline/error.h>

/* Replaces `*text`, which is NULL or on the heap. If memory runs out, it stays as it was. */
void tl_text_set(const char **text, const char *format, ...) TL_PRINTF(2, 3);
void tl_text_vset(const char **text, const char *format, va_list args) TL_PRINTF(2, 0);

/* Adds to `*text` in the same way, after "; " unless it is empty. */
void tl_text_add(const char **text, const char *format, ...) TL_PRINTF(2, 3);

#endif
