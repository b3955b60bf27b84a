/* Secrets within the escapes of URLs and string literals. Private to this folder. */
#ifndef TL_SECRETS_ESCAPED_H
#define TL_SECRETS_ESCAPED_H

#include "results/secrets/labelled.h"

typedef void tl_secret_search(const char *text, tl_secret_visitor *visit, void *context);

/* Searches the text with its escapes undone, if it has any, and calls `visit` with the part of the
 * text itself that spells each secret. If memory runs out, that is the whole text. */
void tl_visit_escaped_secrets(const char *text, tl_secret_search *search, tl_secret_visitor *visit,
                              void *context);

#endif
