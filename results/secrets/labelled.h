/* Secrets that stand beside their names, or in URLs. Private to this folder. */
#ifndef TL_SECRETS_LABELLED_H
#define TL_SECRETS_LABELLED_H

#include "results/secrets/names.h"

typedef void tl_secret_visitor(tl_span secret, void *context);

/* Calls `visit` for each such secret in the text. */
void tl_visit_labelled_secrets(const char *text, tl_secret_visitor *visit, void *context);

#endif
