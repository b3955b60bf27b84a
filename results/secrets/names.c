#include "results/secrets/names.h"

#include "results/secrets/secrets.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    SHORTEST_SECRET = 4,
    SHORTEST_RANDOM = 8, /* With digits, small letters and many capitals. */
    LONG_RANDOM = 16,    /* With digits and letters that alternate. */
    LONG_VALUE = 20,     /* Too long for a word. */
    LONG_RUN = 24,       /* Of letters and digits, with more capitals than joined words have. */
    FEWEST_SWITCHES = 4,
    SHORTEST_FOLDER = 3,
    LONGEST_SMALL_NUMBER = 9,
    LONGEST_SETTING = 11, /* Of one word in it. */
    MOST_WORDS = 16
};

/* These also count as the end of a longer word, as in PGPASSWORD. */
static const char *const passwords[] = {"password",  "passwd",  "passphrase", "secret",
                                        "passwords", "sshpass", NULL};
static const char *const tokens[] = {"token",      "apikey",     "accesskey",   "secretkey",
                                     "privatekey", "credential", "credentials", "authorization",
                                     "creds",      "bearer",     NULL};

/* These mean a secret only after one of `guarded`. */
static const char *const ambiguous[] = {"key",     "pass",    "pwd",    "pw",     "pat",
                                        "auth",    "jwt",     "cookie", "sig",    "signature",
                                        "secrets", "webhook", "keys",   "tokens", NULL};
static const char *const guarded[] = {
    "access",   "account", "admin",        "api",        "app",    "auth",    "basic",   "client",
    "database", "db",      "deploy",       "encryption", "ftp",    "gh",      "github",  "gitlab",
    "licence",  "license", "login",        "mail",       "master", "mysql",   "pg",      "postgres",
    "private",  "proxy",   "redis",        "root",       "secret", "service", "session", "signing",
    "smtp",     "ssh",     "subscription", "user",       NULL};

/* Before any telling word but a password's, these say that it is data. */
static const char *const kinds_of_data[] = {
    "backward", "bos",  "cls",     "compiler", "end",   "eos",  "first", "forward", "last",
    "llvm",     "mask", "max",     "min",      "next",  "opt",  "pad",   "per",     "public",
    "render",   "sep",  "special", "split",    "start", "stop", "unk",   NULL};
/* These do so only before "key": GROUP_TOKEN and JOIN_TOKEN are secrets. */
static const char *const kinds_of_key[] = {"cache", "foreign", "group",     "hash",
                                           "join",  "lookup",  "partition", "primary",
                                           "shard", "sort",    NULL};

/* A name that starts so is a switch, and one that ends so describes a secret without holding it. */
static const char *const switches[] = {"ask", "no", "show", "skip", "use", "with", "without", NULL};
static const char *const descriptions[] = {
    "count", "dir",  "file", "format", "id",        "ids",    "length", "name", "path",
    "size",  "sock", "type", "url",    "algorithm", "method", "mode",   NULL};

/* At a name's end these only say which secret it is, as do those of `guarded`. */
static const char *const editions[] = {"b",    "base",       "ci",    "dev", "new", "old",
                                       "prod", "production", "read",  "ro",  "rw",  "staging",
                                       "test", "value",      "write", NULL};

static const char *const non_values[] = {"auto",     "default",  "disabled", "enabled", "false",
                                         "none",     "null",     "true",     "unset",   "include",
                                         "optional", "required", NULL};

/* After these a key is the secret itself. After others it is often a file. */
static const char *const issued[] = {"access", "api",          "app", "auth",
                                     "secret", "subscription", NULL};
static const char *const files[] = {"credential", "credentials", "creds", "privatekey", NULL};

/* The passes of encoders, networks, renderers and compilers begin with these words. */
static const char *const passes[] = {
    "adce",        "all",       "backward", "both",        "bwd",      "canonicalize", "color",
    "convert",     "cse",       "decode",   "depth",       "dse",      "encode",       "final",
    "first",       "forward",   "full",     "fwd",         "geometry", "inference",    "inline",
    "instcombine", "last",      "licm",     "lighting",    "loop",     "lower",        "mem2reg",
    "multi",       "prefill",   "read",     "reassociate", "sccp",     "second",       "shadow",
    "simplifycfg", "single",    "sroa",     "stdin",       "third",    "train",        "two",
    "unroll",      "vectorize", "warmup",   "write",       NULL};

/* With a number after them, these are the keys of a table or the names of types. */
static const char *const numbered[] = {"doc", "float", "id",   "int",  "item", "k", "key",
                                       "obj", "row",   "test", "uint", "user", "v", NULL};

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

static bool is_word(tl_span word, const char *text) {
    return word.length == strlen(text) && ends_with(word, text);
}

/* Parts DBPASS into DB and PASS, and leaves any other word as it is. */
static void part_compound(tl_span *before, tl_span *word) {
    for (const char *const *ending = ambiguous; *ending; ending++) {
        if (!ends_with(*word, *ending)) continue;
        const tl_span start = {word->start, word->length - strlen(*ending)};
        if (!is_among(start, guarded)) continue;
        *before = start;
        *word = (tl_span){start.start + start.length, strlen(*ending)};
        return;
    }
}

/* A name in capitals is an environment's, where secrets are commoner than among parameters. */
static tl_suspicion suspicion_of_word(tl_span before, tl_span word, bool in_capitals) {
    if (ends_with_any(word, passwords)) return TL_NAME_PASSWORD;
    const bool is_token = ends_with_any(word, tokens);
    if (!is_token) part_compound(&before, &word);
    if (!is_token && !is_among(word, ambiguous)) return TL_NAME_ORDINARY;
    const bool is_key = is_word(word, "key") || is_word(word, "keys");
    if (is_among(before, kinds_of_data) || (is_key && is_among(before, kinds_of_key)))
        return TL_NAME_ORDINARY;
    if (is_token) return ends_with_any(word, files) ? TL_NAME_KEY_FILE : TL_NAME_TOKEN;
    if (is_key && is_among(before, guarded) && !is_among(before, issued)) return TL_NAME_KEY_FILE;
    if (is_among(before, guarded))
        return is_key || is_word(word, "tokens") ? TL_NAME_TOKEN : TL_NAME_PASSWORD;
    const bool is_pass = is_word(word, "pass") || is_word(word, "pwd") || is_word(word, "pw");
    if (is_pass && in_capitals && before.length) /* BUILD_PWD may be a folder. */
        return is_word(word, "pwd") ? TL_NAME_KEY_FILE : TL_NAME_TOKEN;
    return in_capitals || is_pass || is_word(word, "auth") ? TL_NAME_LIKELY : TL_NAME_AMBIGUOUS;
}

static bool is_in_capitals(tl_span name) {
    for (size_t i = 0; i < name.length; i++)
        if (islower((unsigned char)name.start[i])) return false;
    return true;
}

/* A webhook's address, and Vault's SECRET_ID, are the secret itself. */
static bool describes(const tl_span *words, size_t count) {
    if (!is_among(words[count - 1], descriptions)) return false;
    const tl_span before = count > 1 ? words[count - 2] : (tl_span){0};
    return !is_word(before, "webhook") &&
           !(is_word(before, "secret") && is_word(words[count - 1], "id"));
}

bool tl_is_header(tl_span name) { return name.length > 2 && strncasecmp(name.start, "X-", 2) == 0; }

tl_suspicion tl_suspicion_of(tl_span name) {
    const bool in_capitals = is_in_capitals(name);
    if (in_capitals && is_word(name, "pwd")) return TL_NAME_ORDINARY; /* The shell's folder. */
    if (is_word(name, "--pass") || is_word(name, "-pass") || (in_capitals && is_word(name, "pass")))
        return TL_NAME_PASS;
    if (tl_is_header(name) && ends_with(name, "-auth")) return TL_NAME_TOKEN;
    tl_span words[MOST_WORDS];
    const size_t count = split_words(name, words);
    tl_suspicion highest = TL_NAME_ORDINARY;
    for (size_t i = 0; i < count; i++) {
        tl_suspicion suspicion =
            suspicion_of_word(i ? words[i - 1] : (tl_span){0}, words[i], in_capitals);
        if (!suspicion) continue;
        bool is_indirect = is_among(words[0], switches);
        for (size_t later = i + 1; later < count; later++)
            is_indirect |= !is_among(words[later], editions) && !is_among(words[later], guarded);
        if (is_indirect && suspicion > TL_NAME_LIKELY) suspicion = TL_NAME_LIKELY;
        if (suspicion > highest) highest = suspicion;
    }
    return highest && describes(words, count) ? TL_NAME_ORDINARY : highest;
}

typedef struct census {
    size_t digits, small, capitals, spaces;
    size_t switches;    /* From a letter to a digit, or back. */
    size_t longest_run; /* Of letters and digits. */
} census;

static census count_characters(tl_span text) {
    census found = {0};
    for (size_t i = 0, run = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.start[i];
        found.digits += isdigit(c) != 0;
        found.small += islower(c) != 0;
        found.capitals += isupper(c) != 0;
        found.spaces += c == ' ';
        run = isalnum(c) ? run + 1 : 0;
        if (run > found.longest_run) found.longest_run = run;
        const unsigned char previous = i ? (unsigned char)text.start[i - 1] : 0;
        found.switches += (isdigit(c) && isalpha(previous)) || (isalpha(c) && isdigit(previous));
    }
    return found;
}

static bool starts_with(tl_span text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.start, start, strlen(start)) == 0;
}

/* Base64 may begin with a slash too, but has no dot, and capitals before its next slash. */
static bool is_path(tl_span value, census found) {
    if (starts_with(value, "./") || starts_with(value, "../") || starts_with(value, "~/"))
        return true;
    if (*value.start != '/') return false;
    const char *slash = memchr(value.start + 1, '/', value.length - 1);
    if (slash && slash - value.start > SHORTEST_FOLDER)
        found = count_characters((tl_span){value.start, (size_t)(slash - value.start)});
    return !found.capitals || memchr(value.start, '.', value.length);
}

/* Returns the start of a text, as far as its characters are of one kind. */
static tl_span leading(tl_span text, int (*is_of_kind)(int)) {
    size_t length = 0;
    while (length < text.length && is_of_kind((unsigned char)text.start[length])) length++;
    return (tl_span){text.start, length};
}

static tl_span after(tl_span text, size_t count) {
    return (tl_span){text.start + count, text.length - count};
}

static int is_in_variable(int c) { return isupper(c) || isdigit(c) || c == '_'; }
static int is_in_flag(int c) { return islower(c) || c == '-'; }

/* $HF_TOKEN, $(cat token) and ${token} stand for a secret that is elsewhere. A password may begin
 * with a dollar too, so where one is expected the variable has to be named as a secret is. */
static bool is_reference(tl_suspicion suspicion, tl_span value, census found) {
    if (memmem(value.start, value.length, "${", 2) && memchr(value.start, '}', value.length))
        return true;
    if (*value.start != '$') return false;
    if (starts_with(value, "$("))
        return !count_characters(leading(after(value, 2), isalnum)).capitals;
    if (suspicion < TL_NAME_PASS) return found.capitals && !found.small;
    const tl_span variable = leading(after(value, 1), is_in_variable);
    return variable.length + 1 == value.length && tl_suspicion_of(variable) != TL_NAME_ORDINARY;
}

/* Only the first word counts, since more may follow in a script: "PASS=2 ./encode". */
static bool is_pass_setting(tl_span text) {
    const tl_span value = leading(text, isgraph);
    if (!value.length) return false;
    const census found = count_characters(value);
    if (!found.small && !found.capitals) return value.length <= LONGEST_SMALL_NUMBER;
    if (starts_with(value, "file:") || starts_with(value, "env:") || starts_with(value, "fd:"))
        return true; /* OpenSSL reads the password from there. */
    return is_among(leading(value, isalnum), passes);
}

/* As in created_at, user:1001 and item42. */
static bool is_words_and_numbers(tl_span value) {
    while (value.length) {
        const tl_span part = leading(value, isalnum), word = leading(part, isalpha);
        const tl_span number = leading(after(part, word.length), isdigit);
        if (word.length + number.length < part.length) return false;
        if (word.length > LONGEST_SETTING || !tl_is_plain(word)) return false;
        if (word.length && number.length && !is_among(word, numbered)) return false;
        value = after(value, part.length ? part.length : 1);
    }
    return true;
}

bool tl_has_common_form(tl_span text) {
    const census found = count_characters(text);
    if (is_path(text, found)) return true;
    return (*text.start == '-' || *text.start == '$') && text.length < LONG_RANDOM;
}

bool tl_is_next_flag(tl_suspicion suspicion, tl_span word) {
    if (*word.start != '-') return false;
    const char *equals = memchr(word.start, '=', word.length);
    const tl_span name = {word.start, equals ? (size_t)(equals - word.start) : word.length};
    if (suspicion < TL_NAME_PASS) return !tl_is_secret_value(TL_NAME_AMBIGUOUS, name);
    return starts_with(name, "--") && leading(name, is_in_flag).length == name.length;
}

tl_span tl_password_argument(tl_span flag, tl_span value) {
    const bool is_such =
        *flag.start == '-' && memmem(flag.start, flag.length, "pass", strlen("pass"));
    return is_such && starts_with(value, "pass:") ? after(value, strlen("pass:")) : (tl_span){0};
}

static bool has_many_capitals(census found) {
    return found.small && 2 * found.capitals > found.small;
}

/* Names such as RSA2048pss, ChaCha20Poly1305 and SPHINCS+-SHA2-128f do not. */
static bool looks_random(tl_span value, census found) {
    if (found.spaces || value.length < LONG_RANDOM) return false;
    if (found.switches >= FEWEST_SWITCHES) return true;
    if (found.longest_run >= LONG_RANDOM && has_many_capitals(found)) return true;
    return found.longest_run >= LONG_RUN && found.small && 4 * found.capitals > found.small;
}

static bool may_be_random(tl_span value, census found) {
    if (found.spaces) return false;
    if (found.longest_run >= LONG_VALUE) return true;
    return looks_random(value, found) ||
           (found.digits && has_many_capitals(found) && value.length >= SHORTEST_RANDOM);
}

bool tl_is_marked_token(tl_span word) {
    static const struct {
        const char *mark;
        size_t least; /* Characters after the mark. */
    } kinds[] = {{"ghp_", 36},   {"gho_", 36}, {"ghs_", 36}, {"ghu_", 36},     {"github_pat_", 36},
                 {"glpat-", 20}, {"hf_", 34},  {"sk-", 32},  {"sk_live_", 24}, {"xoxb-", 24},
                 {"xoxp-", 24},  {"AIza", 35}, {"npm_", 36}, {"pypi-", 50}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (word.length < strlen(kinds[i].mark) + kinds[i].least) continue;
        if (!starts_with(word, kinds[i].mark)) continue;
        const census found = count_characters(word);
        /* Models have names such as hf_BertForMaskedLM, so the shortest marks need more. */
        return strlen(kinds[i].mark) > strlen("hf_") || looks_random(word, found) ||
               has_many_capitals(found);
    }
    return false;
}

bool tl_is_secret_value(tl_suspicion suspicion, tl_span value) {
    if (suspicion == TL_NAME_ORDINARY || value.length < SHORTEST_SECRET) return false;
    const census found = count_characters(value);
    if (starts_with(value, TL_MASK) || is_among(value, non_values)) return false;
    if (is_reference(suspicion, value, found)) return false;
    const bool may_be_file = suspicion < TL_NAME_PASS || suspicion == TL_NAME_KEY_FILE;
    if (may_be_file && is_path(value, found)) return false;
    if (suspicion == TL_NAME_AMBIGUOUS) return looks_random(value, found);
    if (suspicion == TL_NAME_LIKELY) return may_be_random(value, found);
    if (suspicion == TL_NAME_QUERY_KEY)
        return may_be_random(value, found) || !is_words_and_numbers(value);
    if (suspicion == TL_NAME_PASS) return may_be_random(value, found) || !is_pass_setting(value);
    const size_t points = memchr(value.start, '.', value.length) != NULL;
    return suspicion == TL_NAME_PASSWORD || found.digits + points < value.length ||
           (!points && value.length > LONGEST_SMALL_NUMBER);
}

bool tl_is_plain(tl_span text) {
    const census found = count_characters(text);
    if (found.digits) return !found.small && !found.capitals;
    return !found.small || found.capitals <= 1;
}
