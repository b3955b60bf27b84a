/* Secrets are masked here, and nowhere else. See docs/reference/secrets.md.
 *
 * A secret is found in two ways. One that stands beside a telling name (API_TOKEN=x, --password x,
 * https://user:x@host) is found in any text. One that this process has learned is also found alone,
 * and when it has been cut short. Every secret becomes the same mask, so that an identity stays as
 * it is when a token is rotated.
 *
 * What has been learned belongs to the process. Only one thread may learn, and no other may mask
 * meanwhile. If memory runs out while learning, the process aborts rather than leak. */
#ifndef TL_RESULTS_SECRETS_H
#define TL_RESULTS_SECRETS_H

#include <json-c/json.h>
#include <stdbool.h>

#define TL_MASK "***"

/* Learns `value` if `name` makes it a secret, and otherwise the secrets within it. */
void tl_secrets_learn(const char *name, const char *value);

/* Learns from a word of a command line, given the word before it, which may be a flag or NULL. */
void tl_secrets_learn_word(const char *previous, const char *word);

/* Learns from an environment or a command line. The list ends with NULL. */
void tl_secrets_learn_words(const char *const *words);

/* Learns the secrets that stand beside their names in a text, such as a quoted command. */
void tl_secrets_learn_text(const char *text);

/* Learns from every member of a JSON value, which may be NULL. */
void tl_secrets_learn_json(json_object *value);

/* Says whether masking would change the text. */
bool tl_holds_secret(const char *text);

/* Masks the secrets in a text, which never grows. Masking it again changes nothing. */
void tl_mask(char *text);

/* Prepares for masking a text whose beginning was cut off, perhaps within a secret or its name.
 * Returns the part of it to keep, which begins with "..." in place of what is lost. */
char *tl_drop_cut_word(char *text);

/* Masks every string within a JSON object or array, which may be NULL. */
void tl_mask_json(json_object *value);

#endif
