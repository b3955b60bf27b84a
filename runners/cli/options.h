/* The command line, read by the table in flags.h. */
#ifndef TL_CLI_OPTIONS_H
#define TL_CLI_OPTIONS_H

#include "engine/base/map.h"
#include "runners/measure/begin_run.h"
#include <stdint.h>
#include <stdio.h>
#include <trueline/error.h>

typedef struct tl_words {
    const char **at; /* Ends with NULL. */
    size_t count;
} tl_words;

/* The kinds of flag, and the type of each one's field. One that was not given leaves zero there. */
typedef enum tl_flag_kind {
    TL_FLAG_SWITCH,
    TL_FLAG_TEXT,
    TL_FLAG_WORDS,
    TL_FLAG_COUNT,
    TL_FLAG_SEED,
    TL_FLAG_DURATION
} tl_flag_kind;

typedef bool tl_flag_type_SWITCH;
typedef const char *tl_flag_type_TEXT;
typedef tl_words tl_flag_type_WORDS;  /* The flag may be repeated. */
typedef int tl_flag_type_COUNT;       /* From 1 to the row's `most`. */
typedef uint64_t tl_flag_type_SEED;   /* From 0 to the row's `most`. */
typedef double tl_flag_type_DURATION; /* In seconds. */

typedef struct tl_flag {
    tl_flag_kind kind;
    size_t offset;
    const char *name;
    const char *value;    /* Such as "FILE" or "json|csv". It is NULL for a switch. */
    const char *commands; /* Their names, separated by spaces. */
    const char *help;
    uint64_t most;
    char letter;         /* Its short form, or 0. */
    int values;          /* Unless 0, a list takes that many words at a time, whatever they are. */
    const char *implied; /* The text of a flag that takes a value only after "=". */
    bool is_common;      /* Other commands ignore it, so that a script may pass it to all alike. */
    bool is_local;       /* `run --slurm` does not pass it on to its jobs. */
} tl_flag;

typedef struct tl_options {
    char **argv; /* The whole command line. */
    tl_words operands;
    tl_run_origin origin;
    tl_map choices; /* It owns the text of the flags that name one of several choices. */
#define FLAG(kind, field, ...) tl_flag_type_##kind field;
#define ALIAS(...)
#include "runners/cli/flags.h"
#undef FLAG
#undef ALIAS
} tl_options;

#define TL_USUAL_WARMUP UINT64_MAX /* What `warmup` is unless it was given. */
extern const char tl_usual_db[];   /* What `db` points to unless it was given. */

/* Reads the words after `trueline COMMAND`. The caller clears `options` even on failure. */
bool tl_options_parse(char **argv, const char *command, tl_options *options, tl_error *err);
void tl_options_clear(tl_options *options);

/* Gives the command's flags one by one, and NULL past the last. */
const tl_flag *tl_flag_at(const char *command, size_t index);

/* Writes a flag as help shows it, such as "-r, --runs N", and returns `text`. */
const char *tl_flag_usage(const tl_flag *flag, char *text, size_t capacity);

/* Returns the flags that are not local as a list of words that ends with NULL. The caller frees
 * each word and the list. NULL if memory ran out. */
char **tl_options_forwarded(const tl_options *options);

#endif
