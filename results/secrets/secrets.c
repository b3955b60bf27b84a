#include "results/secrets/secrets.h"

#include "results/secrets/escaped.h"
#include "results/secrets/learned.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static tl_span whole(const char *text) { return (tl_span){text, strlen(text)}; }

static bool is_secret(tl_span name, tl_span value) {
    return tl_is_secret_value(tl_suspicion_of(name), value);
}

static void learn_span(tl_span secret, void *context) {
    (void)context;
    tl_remember_secret(secret);
}

void tl_secrets_learn_text(const char *text) { tl_visit_labelled_secrets(text, learn_span, NULL); }

/* A key's lines may be printed one by one, or joined in another way. */
static void learn_lines(tl_span value) {
    const char *const end = value.start + value.length;
    if (!memchr(value.start, '\n', value.length)) return;
    for (const char *at = value.start; at < end; at++) {
        const tl_span line = {at, strcspn(at, "\r\n")};
        if (at + line.length <= end && !tl_is_plain(line)) tl_remember_secret(line);
        at += line.length;
    }
}

/* A header's value, "Bearer TOKEN", is not the secret: its last word is. */
static void learn_value(tl_span name, tl_span value) {
    static const char scheme[] = "Bearer ";
    const tl_span password = tl_password_argument(name, value);
    if (password.start) {
        if (tl_is_secret_value(TL_NAME_PASSWORD, password)) tl_remember_secret(password);
        return;
    }
    if (!is_secret(name, value)) return;
    const size_t skipped = strncmp(value.start, scheme, strlen(scheme)) == 0 ? strlen(scheme) : 0;
    tl_remember_secret((tl_span){value.start + skipped, value.length - skipped});
    learn_lines(value);
}

void tl_secrets_learn(const char *name, const char *value) {
    learn_value(whole(name), whole(value));
    tl_secrets_learn_text(value);
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return length;
}

void tl_secrets_learn_word(const char *previous, const char *word) {
    if (previous && *previous == '-' && !previous[name_length(previous)] &&
        !tl_is_next_flag(tl_suspicion_of(whole(previous)), whole(word)))
        learn_value(whole(previous), whole(word));
    /* Within one word a value runs to the end, spaces and all: --set=password=two words. */
    for (const char *name = word; name[name_length(name)] == '='; name += name_length(name) + 1)
        learn_value((tl_span){name, name_length(name)}, whole(name + name_length(name) + 1));
    tl_secrets_learn_text(word);
}

void tl_secrets_learn_words(const char *const *words) {
    for (size_t i = 0; words[i]; i++) tl_secrets_learn_word(i ? words[i - 1] : NULL, words[i]);
}

/* A case's `env` is stored as "A=one B=two words", so a value there runs to the next name. */
static void learn_stored_env(const char *text) {
    while (text[name_length(text)] == '=') {
        const tl_span name = {text, name_length(text)};
        const char *value = text + name.length + 1;
        const char *end = strchrnul(value, ' ');
        while (*end && end[1 + name_length(end + 1)] != '=') end = strchrnul(end + 1, ' ');
        learn_value(name, (tl_span){value, (size_t)(end - value)});
        text = *end ? end + 1 : end;
    }
}

typedef void string_visitor(const char *name, json_object *string);

/* An array's strings go by the array's name. */
static void visit_strings(const char *name, json_object *value, string_visitor *visit) {
    if (json_object_is_type(value, json_type_string)) {
        visit(name, value);
    } else if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++)
            visit_strings(name, json_object_array_get_idx(value, i), visit);
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member) visit_strings(key, member, visit);
    }
}

static void learn_string(const char *name, json_object *string) {
    if (strcmp(name, "env") == 0) learn_stored_env(json_object_get_string(string));
    tl_secrets_learn(name, json_object_get_string(string));
}

void tl_secrets_learn_json(json_object *value) { visit_strings("", value, learn_string); }

static void visit_as_written(const char *text, tl_secret_visitor *visit, void *context) {
    tl_visit_labelled_secrets(text, visit, context);
    tl_visit_learned_secrets(text, visit, context);
}

static void visit_secrets(const char *text, tl_secret_visitor *visit, void *context) {
    visit_as_written(text, visit, context);
    tl_visit_escaped_secrets(text, visit_as_written, visit, context);
}

static void note_any(tl_span secret, void *context) {
    (void)secret;
    *(bool *)context = true;
}

bool tl_holds_secret(const char *text) {
    bool found = false;
    visit_secrets(text, note_any, &found);
    return found;
}

/* Secrets may overlap one another and their names, so all are found before any is replaced. */
typedef struct marks {
    const char *text;
    bool *is_secret; /* For each byte. */
} marks;

static void mark(tl_span secret, void *context) {
    const marks *m = context;
    memset(m->is_secret + (secret.start - m->text), true, secret.length);
}

void tl_mask(char *text) {
    if (!tl_holds_secret(text)) return;
    marks m = {text, calloc(strlen(text), sizeof *m.is_secret)};
    if (m.is_secret) visit_secrets(text, mark, &m);
    char *out = text;
    size_t masked_in_a_row = 0;
    for (size_t i = 0; text[i]; i++) {
        const bool is_masked = !m.is_secret || m.is_secret[i]; /* Without memory, all of it is. */
        masked_in_a_row = is_masked ? masked_in_a_row + 1 : 0;
        if (!is_masked)
            *out++ = text[i];
        else if (masked_in_a_row <= strlen(TL_MASK))
            *out++ = *TL_MASK;
    }
    *out = '\0';
    free(m.is_secret);
}

char *tl_drop_cut_word(char *text) {
    static const char ellipsis[] = {'.', '.', '.'};
    enum { LONGEST_DROPPED = 256 };
    if (strlen(text) < sizeof ellipsis) return text + strlen(text);
    size_t dropped = strcspn(text, " \t\r\n");
    if (dropped > LONGEST_DROPPED) dropped = LONGEST_DROPPED;
    char *kept = text + (dropped > sizeof ellipsis ? dropped - sizeof ellipsis : 0);
    return memcpy(kept, ellipsis, sizeof ellipsis);
}

static void mask_string(const char *name, json_object *string) {
    const char *text = json_object_get_string(string);
    if (is_secret(whole(name), whole(text))) {
        json_object_set_string(string, TL_MASK);
    } else if (tl_holds_secret(text)) {
        char *masked = strdup(text);
        if (masked) tl_mask(masked);
        json_object_set_string(string, masked ? masked : TL_MASK);
        free(masked);
    }
}

void tl_mask_json(json_object *value) { visit_strings("", value, mask_string); }
