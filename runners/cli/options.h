/* The command line. One table serves parsing and help. */
#ifndef TL_CLI_OPTIONS_H
#define TL_CLI_OPTIONS_H

#include <stdint.h>
#include <stdio.h>
#include <trueline/error.h>

typedef struct tl_words {
    const char **at; /* Ends with NULL. */
    size_t count;
} tl_words;

typedef struct tl_options {
    char **argv; /* The whole command line. */
    tl_words operands, backends, filters, set, base_set, head_set, accept, renames, target_names;
    const char *db, *label, *machine, *in, *out, *format, *suite;
    const char *base, *head, *budget, *inconclusive, *junit, *markdown, *prepare, *threshold, *run;
    const char *baseline, *plots;
    const char *commit, *decimal;
    tl_words higher;
    const char *targets, *shard, *rerun;
    int split;
    bool all, slurm, dry_run, detach, cancel;
    int threads, rounds; /* 0: not given. */
    const char *mx, *scale;
    tl_words keep;
    bool dequantize;
    uint64_t seed;
    bool json, build, help;
} tl_options;

extern const char tl_usual_db[]; /* What `db` points to unless it was given. */

/* Reads `argv` from `first` on. `allowed` names the command's own options, separated by spaces. */
bool tl_options_parse(char **argv, int first, const char *allowed, tl_options *options,
                      tl_error *err);
void tl_options_clear(tl_options *options);

typedef struct tl_option_info {
    const char *name, *help;
    const char *value; /* Such as "FILE" or "json|csv"; NULL for a flag. */
} tl_option_info;

bool tl_option_at(const char *allowed, size_t index,
                  tl_option_info *info); /* False past the last. */
void tl_options_help(const char *allowed, FILE *out);

void tl_write_quoted(const char *word, FILE *out); /* As one word of a shell. */

/* The command line as a shell would take it, for the caller to free. */
char *tl_options_command(const tl_options *options);

#endif
