/* Making texts: those on the heap that are replaced or added to, and dates. */
#ifndef TL_RESULTS_BASE_TEXT_H
#define TL_RESULTS_BASE_TEXT_H

#include <stdarg.h>
#include <stdint.h>
#include <trueline/error.h>

/* Replaces `*text`, which is NULL or on the heap. If memory runs out, it stays as it was. */
void tl_text_set(const char **text, const char *format, ...) TL_PRINTF(2, 3);
void tl_text_vset(const char **text, const char *format, va_list args) TL_PRINTF(2, 0);

/* Adds to `*text` in the same way, after "; " unless it is empty. */
void tl_text_add(const char **text, const char *format, ...) TL_PRINTF(2, 3);

/* Returns a formatted text for the caller to free, or NULL if memory ran out. */
char *tl_text_of(const char *format, ...) TL_PRINTF(1, 2);

/* Writes seconds since 1970 as the store has its dates: in UTC, by ISO 8601. A time that no
 * calendar holds gives "". */
enum { TL_DATE = 32 };
void tl_date_text(int64_t seconds, char text[static TL_DATE]);

#endif
