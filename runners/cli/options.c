#include "runners/cli/options.h"
#include "engine/base/suggest.h"
#include "runners/suite/suite.h"
#include <ctype.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef enum kind { FLAG, TEXT, WORDS, COUNT, SEED } kind;

const char tl_usual_db[] = "trueline.db";

#define AT(member) offsetof(tl_options, member)

static const struct option {
    const char *name, *value;
    kind kind;
    size_t offset;
    const char *help;
    uint64_t most;
} table[] = {
    {"base", "SIDE", TEXT, AT(base), .help = "the old code: a directory or a git revision"},
    {"head", "SIDE", TEXT, AT(head), .help = "the new code (default .)"},
    {"good", "REVISION", TEXT, AT(base), .help = "the same as --base"},
    {"bad", "REVISION", TEXT, AT(head), .help = "the same as --head"},
    {"budget", "TIME", TEXT, AT(budget),
     .help = "the most to spend on measuring, such as 30s or 5m"},
    {"base-set", "NAME=VALUE", WORDS, AT(base_set), .help = "sets a variable for base alone"},
    {"head-set", "NAME=VALUE", WORDS, AT(head_set), .help = "sets a variable for head alone"},
    {"accept", "GLOB", WORDS, AT(accept),
     .help = "lets these cases' regressions through, on the record; may be repeated"},
    {"inconclusive", "pass|fail", TEXT, AT(inconclusive), .help = "exits with 0 or 1 instead of 4"},
    {"threshold", "PERCENT", TEXT, AT(threshold),
     .help = "the least change that counts (default 3%; in a history, 0%)"},
    {"junit", "FILE", TEXT, AT(junit), .help = "also writes JUnit XML"},
    {"markdown", "FILE", TEXT, AT(markdown), .help = "also writes Markdown for a pull request"},
    {"prepare", "CMD", TEXT, AT(prepare), .help = "runs before each run, untimed"},
    {"backend", "NAME", WORDS, AT(backends),
     .help = "a back end of the suite, a built-in one (cuda:1), torch or a plug-in's path"},
    {"filter", "GLOB", WORDS, AT(filters),
     .help = "only cases that match; plain text matches anywhere; may be repeated"},
    {"threads", "N", COUNT, AT(threads), "threads for every case", 4096},
    {"rounds", "N", COUNT, AT(rounds), "fresh processes per case and back end (default 5)", 10000},
    {"set", "NAME=VALUE", WORDS, AT(set), .help = "overrides one of the suite's vars"},
    {"seed", "N", SEED, AT(seed), "seed of the inputs (default 1)", INT64_MAX},
    {"build", NULL, FLAG, AT(build), .help = "runs the suite's build steps first"},
    {"label", "TEXT", TEXT, AT(label), .help = "a name by which to find the run"},
    {"commit", "ID", TEXT, AT(commit), .help = "the commit at which the results were measured"},
    {"higher", "GLOB", WORDS, AT(higher),
     .help = "CSV columns in which higher is better; may be repeated"},
    {"decimal", "point|comma", TEXT, AT(decimal),
     .help = "a CSV's decimal mark, where it is ambiguous"},
    {"machine", "NAME", TEXT, AT(machine), .help = "names the machine (default: its hardware)"},
    {"shard", "I/N", TEXT, AT(shard), .help = "only every Nth case, from the Ith on"},
    {"slurm", NULL, FLAG, AT(slurm), .help = "runs on the suite's targets, through Slurm"},
    {"target", "NAME", WORDS, AT(target_names), .help = "only this target; may be repeated"},
    {"targets", "FILE", TEXT, AT(targets), .help = "takes the targets from this file"},
    {"split", "N", COUNT, AT(split), "shares the cases among N nodes of each target",
     TL_MOST_SHARDS},
    {"dry-run", NULL, FLAG, AT(dry_run), .help = "prints the jobs instead of submitting them"},
    {"detach", NULL, FLAG, AT(detach), .help = "does not wait for the jobs"},
    {"rerun", "TASK", TEXT, AT(rerun),
     .help = "submits a lost task again: its number, or 'lost' for all"},
    {"cancel", NULL, FLAG, AT(cancel), .help = "cancels the jobs that have not ended"},
    {"suite", "SUITE", TEXT, AT(suite), .help = "the suite that defines the back end"},
    {"run", "RUN", TEXT, AT(run), .help = "takes the case, back end and seed from a stored run"},
    {"in", "FILE", TEXT, AT(in),
     .help = "the tensors to read: .npy, .npz, .safetensors, .pt2, .mtx"},
    {"out", "PATH", TEXT, AT(out), .help = "where to write"},
    {"rename", "'OLD -> NEW'", WORDS, AT(renames),
     .help = "joins a renamed case or suite to its past; may be repeated"},
    {"all", NULL, FLAG, AT(all), .help = "also lists unchanged series and, in JSON, every value"},
    {"baseline", "NAME", TEXT, AT(baseline), .help = "the back end or machine to compare with"},
    {"plots", "svg|png|pdf", TEXT, AT(plots),
     .help = "also writes each plot, with its data and gnuplot script"},
    {"format", "json|csv", TEXT, AT(format), .help = "the format to write (default json)"},
    {"mx", "FORMAT", TEXT, AT(mx), .help = "quantizes to this MX format, such as mxfp4"},
    {"scale", "RULE", TEXT, AT(scale), .help = "floor (default), ceil, rceil or even"},
    {"keep", "PATTERN", WORDS, AT(keep),
     .help = "leaves tensors alone: a name, a glob or part of a name; may be repeated"},
    {"dequantize", NULL, FLAG, AT(dequantize), .help = "turns MX, FP8 and FP4 tensors into f32"},
    {"db", "FILE", TEXT, AT(db), .help = "the store (default trueline.db)"},
    {"json", NULL, FLAG, AT(json), .help = "prints JSON"},
    {"help", NULL, FLAG, AT(help), .help = "prints this"},
};

static bool has_word(const char *words, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
    return false;
}

/* A script may pass these to every command alike. */
static bool is_allowed(const struct option *option, const char *allowed) {
    return has_word("db json help", option->name) || has_word(allowed, option->name);
}

static const struct option *find(const char *typed, const char *allowed, tl_error *err) {
    tl_suggestion suggestion = {.typed = typed};
    for (const struct option *option = table; option < table + TL_COUNT(table); option++) {
        char name[32];
        snprintf(name, sizeof name, "--%s", option->name);
        if (strcmp(name, typed) == 0 && is_allowed(option, allowed)) return option;
        if (strcmp(name, typed) == 0) {
            tl_error_set(err, TL_E_INPUT, "--help lists the options that it takes",
                         "this command does not take %s", name);
            return NULL;
        }
        if (is_allowed(option, allowed)) tl_suggest_offer(&suggestion, name);
    }
    tl_suggest_error(&suggestion, "option", err);
    return NULL;
}

static bool read_number(const struct option *option, const char *text, uint64_t *number,
                        tl_error *err) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    const int least = option->kind == COUNT;
    if (isdigit((unsigned char)text[0]) && !*end && !errno && *number >= (uint64_t)least &&
        *number <= option->most)
        return true;
    char remedy[96];
    snprintf(remedy, sizeof remedy, "give a whole number from %d to %llu", least,
             (unsigned long long)option->most);
    return tl_fail(err, TL_E_INPUT, remedy, "'%s' is not a valid value for --%s", text,
                   option->name);
}

static bool store(const struct option *option, const char *value, tl_options *options,
                  tl_error *err) {
    if (option->kind == FLAG && value)
        return tl_fail(err, TL_E_INPUT, "give it alone", "--%s takes no value", option->name);
    if (option->kind != FLAG && (!value || !value[0]))
        return tl_fail(err, TL_E_INPUT, "--help shows how it is used", "--%s needs a value (%s)",
                       option->name, option->value);
    void *field = (char *)options + option->offset;
    tl_words *words = field;
    uint64_t number;
    switch (option->kind) {
    case FLAG: return *(bool *)field = true;
    case TEXT: return (*(const char **)field = value);
    case WORDS: return (words->at[words->count++] = value);
    case COUNT: return read_number(option, value, &number, err) && (*(int *)field = (int)number);
    default: return read_number(option, value, field, err);
    }
}

static bool read_option(char ***next, const char *allowed, tl_options *options, tl_error *err) {
    const char *word = strcmp(**next, "-h") == 0 ? "--help" : **next,
               *equals = strchrnul(word, '=');
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
    const struct option *option = find(name, allowed, err);
    if (!option) return false;
    const char *value = *equals ? equals + 1 : NULL, *following = (*next)[1];
    if (!value && option->kind != FLAG && following && strncmp(following, "--", 2) != 0)
        value = *++*next;
    return store(option, value, options, err);
}

bool tl_options_parse(char **argv, int first, const char *allowed, tl_options *options,
                      tl_error *err) {
    *options = (tl_options){.argv = argv, .db = tl_usual_db, .seed = 1};
    size_t room = 1;
    while (argv[room - 1]) room++;
    tl_words *lists[] = {&options->operands, &options->backends,    &options->filters,
                         &options->set,      &options->base_set,    &options->head_set,
                         &options->accept,   &options->renames,     &options->keep,
                         &options->higher,   &options->target_names};
    const char **all = calloc(TL_COUNT(lists) * room, sizeof *all);
    if (!all) return tl_fail_memory(err);
    for (size_t i = 0; i < TL_COUNT(lists); i++) lists[i]->at = all + i * room;
    bool only_operands = false;
    for (char **next = argv + first; *next; next++) {
        if (only_operands || (*next)[0] != '-' || !(*next)[1])
            options->operands.at[options->operands.count++] = *next;
        else if (strcmp(*next, "--") == 0)
            only_operands = true;
        else if (!read_option(&next, allowed, options, err))
            return false;
    }
    return !options->label || strcmp(options->label, "latest") != 0 ||
           tl_fail(err, TL_E_INPUT, "choose another label", "'latest' always means the newest run");
}

void tl_options_clear(tl_options *options) { free(options->operands.at); }

bool tl_option_at(const char *allowed, size_t index, tl_option_info *info) {
    for (const struct option *option = table; option < table + TL_COUNT(table); option++) {
        *info = (tl_option_info){option->name, option->help, option->value};
        if (has_word(allowed, option->name) && index-- == 0) return true;
    }
    return false;
}

void tl_options_help(const char *allowed, FILE *out) {
    tl_option_info option;
    for (size_t i = 0; tl_option_at(allowed, i, &option); i++) {
        char usage[96];
        snprintf(usage, sizeof usage, "--%s %s", option.name, option.value ? option.value : "");
        fprintf(out, "  %-24s %s\n", usage, option.help);
    }
}

void tl_write_quoted(const char *word, FILE *out) {
    bool is_plain = word[0];
    for (const char *at = word; *at; at++)
        is_plain = is_plain && (isalnum((unsigned char)*at) || strchr("+,-./:=@_%", *at));
    if (is_plain) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (const char *at = word; *at; at++) {
        if (*at == '\'') fputs("'\\'", out);
        fputc(*at, out);
    }
    fputc('\'', out);
}

char *tl_options_command(const tl_options *options) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    fputs("trueline", out);
    for (char **word = options->argv + 1; *word; word++) {
        fputc(' ', out);
        tl_write_quoted(*word, out);
    }
    fclose(out);
    return text;
}
