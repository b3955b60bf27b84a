/* The secrets that this process has learned. Private to this folder. */
#ifndef TL_SECRETS_LEARNED_H
#define TL_SECRETS_LEARNED_H

#include "results/secrets/labelled.h"

/* Keeps a copy of the secret, unless it is so short that it would be found in ordinary text. */
void tl_remember_secret(tl_span secret);

/* Calls `visit` for each learned secret in the text, and each telling piece of one. */
void tl_visit_learned_secrets(const char *text, tl_secret_visitor *visit, void *context);

#endif
