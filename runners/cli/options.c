#include "runners/cli/options.h"
#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include "runners/host/quote.h"
#include "runners/suite/suite.h"
#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

const char tl_usual_db[] = "trueline.db";

static const tl_flag flags[] = {
#define FLAG(kind, field, ...) {TL_FLAG_##kind, offsetof(tl_options, field), __VA_ARGS__},
#define ALIAS FLAG
#include "runners/cli/flags.h"
};

static const tl_flag *const flags_end = flags + TL_COUNT(flags);

static void *field_of(const tl_options *options, const tl_flag *flag) {
    return (char *)options + flag->offset;
}

static bool is_listed_for(const tl_flag *flag, const char *command) {
    const size_t length = strlen(command);
    for (const char *at = strstr(flag->commands, command); at; at = strstr(at + 1, command))
        if ((at == flag->commands || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static const tl_flag *find(const char *typed, const char *command, tl_error *err) {
    tl_suggestion suggestion = {.typed = typed};
    bool is_anothers = false;
    for (const tl_flag *flag = flags; flag < flags_end; flag++) {
        char name[32];
        snprintf(name, sizeof name, "--%s", flag->name);
        const bool matches = tl_same_name(typed, name) && strncmp(typed, "--", 2) == 0;
        if (!flag->is_common && !is_listed_for(flag, command)) {
            is_anothers |= matches;
            continue;
        }
        if (matches) return flag;
        tl_suggest_offer(&suggestion, name);
    }
    if (is_anothers)
        tl_error_set(err, TL_E_INPUT, "--help lists the options that it takes",
                     "this command does not take %s", typed);
    else
        tl_suggest_error(&suggestion, "option", err);
    return NULL;
}

static bool read_number(const tl_flag *flag, const char *text, uint64_t least, uint64_t *number,
                        tl_error *err) {
    assert(flag->most > 0);
    if (tl_parse_unsigned(text, number) && *number >= least && *number <= flag->most) return true;
    char remedy[96];
    snprintf(remedy, sizeof remedy, "give a whole number from %" PRIu64 " to %" PRIu64, least,
             flag->most);
    return tl_fail(err, TL_E_INPUT, remedy, "'%s' is not a valid value for --%s", text, flag->name);
}

static bool read_count(const tl_flag *flag, const char *text, int *count, tl_error *err) {
    uint64_t number;
    if (!read_number(flag, text, 1, &number, err)) return false;
    *count = (int)number;
    return true;
}

static void add_word(tl_words *words, const char *word) {
    words->at[words->count] = word;
    words->count++;
}

/* A flag whose value reads "json|csv" keeps a choice in that spelling. Its command refuses others.
 */
static bool keep_text(const tl_flag *flag, const char *value, const char **field, tl_map *choices,
                      tl_error *err) {
    char choice[TL_CHOICE];
    *field = value;
    if (flag->implied || !strchr(flag->value, '|') || !tl_choice_find(flag->value, value, choice))
        return true;
    if (!tl_map_set_text(choices, flag->name, choice, err)) return false;
    *field = tl_map_find(choices, flag->name);
    return true;
}

static bool store(const tl_flag *flag, const char *value, tl_options *options, tl_error *err) {
    if (flag->kind == TL_FLAG_SWITCH && value)
        return tl_fail(err, TL_E_INPUT, "give it alone", "--%s takes no value", flag->name);
    if (flag->kind != TL_FLAG_SWITCH && (!value || !value[0]))
        return tl_fail(err, TL_E_INPUT, "--help shows how it is used", "--%s needs a value (%s)",
                       flag->name, flag->value ? flag->value : "after =");
    void *field = field_of(options, flag);
    switch (flag->kind) {
    case TL_FLAG_SWITCH: *(bool *)field = true; break;
    case TL_FLAG_TEXT: return keep_text(flag, value, field, &options->choices, err);
    case TL_FLAG_WORDS: add_word(field, value); break;
    case TL_FLAG_COUNT: return read_count(flag, value, field, err);
    case TL_FLAG_SEED: return read_number(flag, value, 0, field, err);
    case TL_FLAG_DURATION:
        return tl_parse_duration(value, field, err) || tl_fail_within(err, "--%s", flag->name);
    }
    return true;
}

static bool read_list(const tl_flag *flag, const char *attached, char ***cursor,
                      tl_options *options, tl_error *err) {
    if (attached) add_word(field_of(options, flag), attached);
    for (int count = attached ? 1 : 0; count < flag->values; count++) {
        const char *following = (*cursor)[1];
        if (!following || (count == 0 && strncmp(following, "--", 2) == 0))
            return tl_fail(err, TL_E_INPUT, "--help shows how it is used", "--%s needs %s",
                           flag->name, flag->value);
        add_word(field_of(options, flag), following);
        ++*cursor;
    }
    return true;
}

/* `value` is what the flag's own word holds, or NULL. The cursor moves to the last word used. */
static bool read_value(const tl_flag *flag, const char *value, char ***cursor, tl_options *options,
                       tl_error *err) {
    if (flag->values) return read_list(flag, value, cursor, options, err);
    if (!value) value = flag->implied;
    const char *following = (*cursor)[1];
    if (!value && flag->kind != TL_FLAG_SWITCH && following && strncmp(following, "--", 2) != 0) {
        value = following;
        ++*cursor;
    }
    return store(flag, value, options, err);
}

static const tl_flag *find_letter(char letter, const char *command) {
    for (const tl_flag *flag = flags; flag < flags_end; flag++)
        if (flag->letter == letter && is_listed_for(flag, command)) return flag;
    return NULL;
}

/* Short forms may share a word, the last with its value: -Ni, -r5, -Nr=5. */
static bool read_letters(char ***cursor, const char *command, tl_options *options, tl_error *err) {
    for (const char *at = **cursor + 1; *at; at++) {
        const tl_flag *flag = find_letter(*at, command);
        if (!flag)
            return tl_fail(err, TL_E_INPUT, "a long option begins with two dashes; see --help",
                           "unknown option '-%c' in '%s'", *at, **cursor);
        if (at[1] == '=') return read_value(flag, at + 2, cursor, options, err);
        if (flag->value) return read_value(flag, at[1] ? at + 1 : NULL, cursor, options, err);
        if (!read_value(flag, NULL, cursor, options, err)) return false;
    }
    return true;
}

static bool read_flag(char ***cursor, const char *command, tl_options *options, tl_error *err) {
    const char *word = strcmp(**cursor, "-h") == 0 ? "--help" : **cursor;
    if (find_letter(word[1], command)) return read_letters(cursor, command, options, err);
    const char *equals = strchrnul(word, '=');
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
    const tl_flag *flag = find(name, command, err);
    return flag && read_value(flag, *equals ? equals + 1 : NULL, cursor, options, err);
}

/* Gives each list room for the whole command line. */
static bool make_lists(tl_options *options, tl_error *err) {
    size_t room = 1;
    while (options->argv[room - 1]) room++;
    options->operands.at = calloc(room, sizeof(char *));
    if (!options->operands.at) return tl_fail_memory(err);
    for (const tl_flag *flag = flags; flag < flags_end; flag++) {
        if (flag->kind != TL_FLAG_WORDS) continue;
        tl_words *words = field_of(options, flag);
        if (!words->at) words->at = calloc(room, sizeof(char *));
        if (!words->at) return tl_fail_memory(err);
    }
    return true;
}

static bool describe_origin(tl_options *options, tl_error *err) {
    if (options->label && strcmp(options->label, "latest") == 0)
        return tl_fail(err, TL_E_INPUT, "choose another label",
                       "'latest' always means the newest run");
    char *command = NULL;
    size_t length;
    FILE *out = open_memstream(&command, &length);
    if (!out) return tl_fail_memory(err);
    fputs("trueline", out);
    for (char **word = options->argv + 1; *word; word++) {
        fputc(' ', out);
        tl_write_quoted(*word, out);
    }
    const bool written = fclose(out) == 0;
    options->origin = (tl_run_origin){.command = command,
                                      .label = options->label,
                                      .machine = options->machine,
                                      .seed = options->seed};
    if (!written) return tl_fail_memory(err);
    return !options->price || tl_parse_price(options->price, &options->origin.price, err) ||
           tl_fail_within(err, "--price");
}

bool tl_options_parse(char **argv, const char *command, tl_options *options, tl_error *err) {
    *options = (tl_options){.argv = argv, .db = tl_usual_db, .seed = 1, .warmup = TL_USUAL_WARMUP};
    if (!make_lists(options, err)) return false;
    bool only_operands = false;
    for (char **cursor = argv + 2; *cursor; cursor++) {
        const char *word = *cursor;
        if (only_operands || word[0] != '-' || !word[1])
            add_word(&options->operands, word);
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else if (!read_flag(&cursor, command, options, err))
            return false;
    }
    return describe_origin(options, err);
}

void tl_options_clear(tl_options *options) {
    for (const tl_flag *flag = flags; flag < flags_end; flag++) {
        if (flag->kind != TL_FLAG_WORDS) continue;
        tl_words *words = field_of(options, flag);
        free(words->at);
        words->at = NULL; /* An alias comes here again. */
    }
    tl_map_clear(&options->choices, free);
    free(options->operands.at);
    free((char *)options->origin.command);
}

const tl_flag *tl_flag_at(const char *command, size_t index) {
    for (const tl_flag *flag = flags; flag < flags_end; flag++) {
        if (!is_listed_for(flag, command)) continue;
        if (index == 0) return flag;
        index--;
    }
    return NULL;
}

const char *tl_flag_usage(const tl_flag *flag, char *text, size_t capacity) {
    const char letter[] = {'-', flag->letter, ',', ' ', '\0'};
    snprintf(text, capacity, "%s--%s %s", flag->letter ? letter : "", flag->name,
             flag->value ? flag->value : "");
    return text;
}

typedef struct forwarded {
    char **words;
    size_t count;
} forwarded;

static TL_PRINTF(2, 3) bool add_forwarded(forwarded *f, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *word;
    const bool made = vasprintf(&word, format, args) >= 0;
    va_end(args);
    if (made) f->words[f->count++] = word;
    return made;
}

static bool forward(const tl_flag *flag, const void *field, forwarded *f) {
    switch (flag->kind) {
    case TL_FLAG_SWITCH: return !*(const bool *)field || add_forwarded(f, "--%s", flag->name);
    case TL_FLAG_TEXT: {
        const char *text = *(const char *const *)field;
        return !text || add_forwarded(f, "--%s=%s", flag->name, text);
    }
    case TL_FLAG_WORDS:
        for (const char **word = ((const tl_words *)field)->at; *word; word++)
            if (!add_forwarded(f, "--%s=%s", flag->name, *word)) return false;
        return true;
    case TL_FLAG_COUNT: {
        const int count = *(const int *)field;
        return !count || add_forwarded(f, "--%s=%d", flag->name, count);
    }
    case TL_FLAG_SEED:
        return add_forwarded(f, "--%s=%" PRIu64, flag->name, *(const uint64_t *)field);
    case TL_FLAG_DURATION: {
        const double seconds = *(const double *)field;
        return seconds <= 0 || add_forwarded(f, "--%s=%.17gs", flag->name, seconds);
    }
    }
    return true;
}

char **tl_options_forwarded(const tl_options *options) {
    size_t room = 1;
    for (const tl_flag *flag = flags; flag < flags_end; flag++)
        room +=
            flag->kind == TL_FLAG_WORDS ? ((const tl_words *)field_of(options, flag))->count : 1;
    forwarded f = {calloc(room, sizeof *f.words), 0};
    bool ok = f.words != NULL;
    for (const tl_flag *flag = flags; ok && flag < flags_end; flag++)
        if (!flag->is_local) ok = forward(flag, field_of(options, flag), &f);
    if (ok) return f.words;
    for (size_t i = 0; i < f.count; i++) free(f.words[i]);
    free(f.words);
    return NULL;
}
