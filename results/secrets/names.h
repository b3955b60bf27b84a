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
    TL_NAME_QUERY_KEY, /* ?key=: a secret unless the value is words and numbers */
    TL_NAME_PASS,      /* --pass, PASS: a secret unless the value is a number or a known setting */
    TL_NAME_KEY_FILE,  /* CREDENTIALS, ssh_key: as a token's name, but the value may be a path */
    TL_NAME_TOKEN,     /* HF_TOKEN, api_key: a secret unless the value is a small number */
    TL_NAME_PASSWORD   /* DB_PASSWORD: a secret even then */
} tl_suspicion;

tl_suspicion tl_suspicion_of(tl_span name);

/* Says whether a name is that of an HTTP header such as X-Auth. */
bool tl_is_header(tl_span name);

/* Says whether a value is a secret under a name of that suspicion. */
bool tl_is_secret_value(tl_suspicion suspicion, tl_span value);

/* Says whether a text has the form of a path, a flag or a variable, as other texts have too. */
bool tl_has_common_form(tl_span text);

/* Says whether a word that follows a flag of that suspicion is rather the next flag. */
bool tl_is_next_flag(tl_suspicion suspicion, tl_span word);

/* Returns the password in OpenSSL's "-passin pass:PASSWORD", or an empty span. */
tl_span tl_password_argument(tl_span flag, tl_span value);

/* Says whether a word begins with a token that its issuer has marked, as GitHub does with "ghp_".
 */
bool tl_is_marked_token(tl_span word);

/* Says whether a text could as well be ordinary words or a number: it does not mix digits with
 * letters, nor small letters with several capitals. */
bool tl_is_plain(tl_span text);

#endif
