/* An error as the reason that is stored with a result. */
#ifndef TL_HOST_REASON_H
#define TL_HOST_REASON_H

#include <stdio.h>
#include <trueline/error.h>

enum { TL_REASON = sizeof(tl_error) + 2 };

/* Writes the cause and the remedy in one sentence, and returns `text`. */
static inline const char *tl_reason(const tl_error *err, char text[TL_REASON]) {
    snprintf(text, TL_REASON, "%s%s%s", err->cause, err->remedy[0] ? "; " : "", err->remedy);
    return text;
}

#endif
