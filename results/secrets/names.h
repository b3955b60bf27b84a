/* Which names and values make a secret. Private to this folder. */
#ifndef TL_SECRETS_NAMES_H
#define TL_SECRETS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* A part of a text. */
typedef struct tl_span {
    const char *start;
    size_t length;
} tl_span;

typedef enum tl_suspicion {
    TL_NAME_ORDINARY,  /* tokens, sort_key, eos_token */
    TL_NAME_AMBIGUOUS, /* key, sig: a secret only if the value is long and looks random */
    TL_NAME_LIKELY,    /* VENDOR_KEY, pass, auth: a secret if it is long or looks random */
    TL_NAME_TOKEN,     /* HF_TOKEN, api_key: a secret unless the value is a small number */
    TL_NAME_PASSWORD   /* DB_PASSWORD: a secret even then */
} tl_suspicion;

tl_suspicion tl_suspicion_of(tl_span name);

/* Says whether a value is a secret under a name of that suspicion. */
bool tl_is_secret_value(tl_suspicion suspicion, tl_span value);

/* Says whether a word begins with a token that its issuer has marked, as GitHub does with "ghp_".
 */
bool tl_is_marked_token(tl_span word);

/* Says whether a text could as well be ordinary words or a number: it does not mix digits with
 * letters, nor small letters with several capitals. */
bool tl_is_plain(tl_span text);

#endif
