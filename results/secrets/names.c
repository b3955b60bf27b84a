#include "results/secrets/names.h"

#include "results/secrets/secrets.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    SHORTEST_SECRET = 4,
    SHORTEST_RANDOM = 8, /* With digits, small letters and many capitals. */
    LONG_RANDOM = 16,    /* With digits and letters that alternate. */
    FEWEST_SWITCHES = 4,
    LONGEST_SMALL_NUMBER = 9,
    MOST_WORDS = 16
};

/* These also count as the end of a longer word, as in PGPASSWORD. */
static const char *const passwords[] = {"password", "passwd",  "passphrase",
                                        "secret",   "sshpass", NULL};
static const char *const tokens[] = {"token",       "apikey",        "accesskey",
                                     "secretkey",   "privatekey",    "credential",
                                     "credentials", "authorization", NULL};

/* These mean a secret only after one of `guarded`. */
static const char *const ambiguous[] = {"key",     "pass",    "pwd",    "pw",  "pat",
                                        "auth",    "jwt",     "cookie", "sig", "signature",
                                        "secrets", "webhook", NULL};
static const char *const guarded[] = {
    "access",   "account", "admin",        "api",        "app",    "auth",    "basic",   "client",
    "database", "db",      "deploy",       "encryption", "ftp",    "gh",      "github",  "gitlab",
    "licence",  "license", "login",        "mail",       "master", "mysql",   "pg",      "postgres",
    "private",  "proxy",   "redis",        "root",       "secret", "service", "session", "signing",
    "smtp",     "ssh",     "subscription", "user",       NULL};

/* Before "key" or "token", these say that it is data. */
static const char *const kinds_of_data[] = {
    "bos",     "cache",     "cls",  "end",     "eos",    "first", "foreign", "group",
    "hash",    "join",      "last", "lookup",  "mask",   "max",   "min",     "next",
    "pad",     "partition", "per",  "primary", "public", "sep",   "shard",   "sort",
    "special", "start",     "stop", "unk",     NULL};

/* A name that starts so is a switch, and one that ends so describes a secret without holding it. */
static const char *const switches[] = {"ask", "no", "show", "skip", "use", "with", "without", NULL};
static const char *const descriptions[] = {"count", "dir",    "file", "format", "id",
                                           "ids",   "length", "name", "path",   "size",
                                           "sock",  "type",   "url",  NULL};

static const char *const non_values[] = {"auto", "default", "disabled", "enabled", "false",
                                         "none", "null",    "true",     "unset",   NULL};

static bool ends_with(tl_span word, const char *ending) {
    const size_t length = strlen(ending);
    return word.length >= length &&
           strncasecmp(word.start + word.length - length, ending, length) == 0;
}

static bool ends_with_any(tl_span word, const char *const *list) {
    for (; *list; list++)
        if (ends_with(word, *list)) return true;
    return false;
}

static bool is_among(tl_span word, const char *const *list) {
    for (; word.length && *list; list++)
        if (tolower((unsigned char)*word.start) == **list && strlen(*list) == word.length &&
            ends_with(word, *list))
            return true;
    return false;
}

/* Splits API_TOKEN_2, --api-token and apiToken alike, and keeps the last MOST_WORDS words. */
static size_t split_words(tl_span name, tl_span words[MOST_WORDS]) {
    size_t count = 0;
    unsigned char previous = 0;
    for (const char *at = name.start; at < name.start + name.length; at++) {
        const unsigned char c = (unsigned char)*at;
        if (isalpha(c) && (!isalpha(previous) || (islower(previous) && isupper(c)))) {
            if (count == MOST_WORDS) {
                count--;
                memmove(words, words + 1, count * sizeof *words);
            }
            words[count++] = (tl_span){at, 0};
        }
        if (isalpha(c) && count) words[count - 1].length++;
        previous = c;
    }
    return count;
}

static tl_suspicion suspicion_of_word(tl_span before, tl_span word) {
    if (ends_with_any(word, passwords)) return TL_NAME_PASSWORD;
    const bool is_token = ends_with_any(word, tokens);
    if (!is_token && !is_among(word, ambiguous)) return TL_NAME_ORDINARY;
    if (is_among(before, kinds_of_data)) return TL_NAME_ORDINARY;
    if (is_token) return TL_NAME_TOKEN;
    if (!is_among(before, guarded)) return TL_NAME_AMBIGUOUS;
    return ends_with(word, "key") ? TL_NAME_TOKEN : TL_NAME_PASSWORD;
}

tl_suspicion tl_suspicion_of(tl_span name) {
    tl_span words[MOST_WORDS];
    const size_t count = split_words(name, words);
    tl_suspicion highest = TL_NAME_ORDINARY;
    for (size_t i = 0; i < count; i++) {
        tl_suspicion suspicion = suspicion_of_word(i ? words[i - 1] : (tl_span){0}, words[i]);
        const bool is_indirect = i + 1 < count || is_among(words[0], switches);
        if (suspicion && is_indirect) suspicion = TL_NAME_AMBIGUOUS;
        if (suspicion > highest) highest = suspicion;
    }
    return highest && is_among(words[count - 1], descriptions) ? TL_NAME_ORDINARY : highest;
}

typedef struct census {
    size_t digits, small, capitals, spaces;
    size_t switches; /* From a letter to a digit, or back. */
} census;

static census count_characters(tl_span text) {
    census found = {0};
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.start[i];
        found.digits += isdigit(c) != 0;
        found.small += islower(c) != 0;
        found.capitals += isupper(c) != 0;
        found.spaces += c == ' ';
        const unsigned char previous = i ? (unsigned char)text.start[i - 1] : 0;
        found.switches += (isdigit(c) && isalpha(previous)) || (isalpha(c) && isdigit(previous));
    }
    return found;
}

static bool starts_with(tl_span text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.start, start, strlen(start)) == 0;
}

/* Base64 may begin with a slash too, but has capitals and no dot. */
static bool is_path(tl_span value, census found) {
    if (starts_with(value, "./") || starts_with(value, "../") || starts_with(value, "~/"))
        return true;
    return *value.start == '/' && (!found.capitals || memchr(value.start, '.', value.length));
}

/* $HF_TOKEN, $(cat token) and ${token} stand for a secret that is elsewhere. */
static bool is_reference(tl_span value, census found) {
    if (memmem(value.start, value.length, "${", 2) || starts_with(value, "$(")) return true;
    return *value.start == '$' && found.capitals && !found.small;
}

static bool looks_random(tl_span value, census found) {
    if (!found.digits || found.spaces) return false;
    const bool has_many_capitals = found.small && 2 * found.capitals > found.small;
    if (has_many_capitals) return value.length >= SHORTEST_RANDOM;
    return value.length >= LONG_RANDOM && found.switches >= FEWEST_SWITCHES;
}

bool tl_is_secret_value(tl_suspicion suspicion, tl_span value) {
    if (suspicion == TL_NAME_ORDINARY || value.length < SHORTEST_SECRET) return false;
    const census found = count_characters(value);
    if (starts_with(value, TL_MASK) || is_among(value, non_values) || is_path(value, found) ||
        is_reference(value, found))
        return false;
    if (suspicion == TL_NAME_AMBIGUOUS) return looks_random(value, found);
    return suspicion == TL_NAME_PASSWORD || found.digits < value.length ||
           value.length > LONGEST_SMALL_NUMBER;
}

bool tl_is_plain(tl_span text) {
    const census found = count_characters(text);
    if (found.digits) return !found.small && !found.capitals;
    return !found.small || found.capitals <= 1;
}
