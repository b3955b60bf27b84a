/* A suite in the making, and the files of the repository that it is for. */
#ifndef TL_INIT_DRAFT_H
#define TL_INIT_DRAFT_H

#include "results/base/json.h"
#include <stdio.h>

typedef struct tl_draft {
    json_object *files; /* The paths of the project's own files, in order. */
    FILE *build, *cases;
    json_object *found; /* A few words for each thing that the suite measures. */
} tl_draft;

/* Adds the paths below the current folder to a list, but for builds and other people's code. */
bool tl_list_project_files(json_object *files, tl_error *err);

/* Gives the next file, from `*index` on, whose path matches the extended glob, or else NULL. */
const char *tl_draft_next(const tl_draft *draft, const char *glob, size_t *index);

/* Returns a file's text for the caller to free, or NULL if it has none. */
char *tl_draft_read(const char *path);

/* Says whether the file's text matches the glob. */
bool tl_file_is_like(const char *path, const char *glob);

/* Says whether any file whose path matches `paths` has a text that matches `glob`. */
bool tl_draft_has(const tl_draft *draft, const char *paths, const char *glob);

/* Makes a list of words, or adds to one. Each takes up to a NULL, which the macros supply. */
json_object *tl_words_with(json_object *list, const char *const *words);
#define TL_WORDS(...) tl_words_with(NULL, (const char *const[]){__VA_ARGS__, NULL})
#define TL_ADD_WORDS(list, ...) tl_words_with(list, (const char *const[]){__VA_ARGS__, NULL})

/* Adds a build step, and releases `words`. */
void tl_draft_step(const tl_draft *draft, json_object *words);

typedef struct tl_draft_case {
    const char *what;           /* It is told to the user. */
    const char *comment;        /* Lines that each end in a line break. */
    const char *workload;       /* NULL for `command`. */
    const char *name, *results; /* Each may be NULL. */
    json_object *run;           /* It is released. */
} tl_draft_case;

void tl_draft_add(const tl_draft *draft, const tl_draft_case *c);

/* Each kind of project adds its benchmarks or, with `or_tests`, what else there is to time. */
bool tl_draft_cargo(const tl_draft *draft, bool or_tests, tl_error *err);
bool tl_draft_cmake(const tl_draft *draft, bool or_tests, tl_error *err);
bool tl_draft_go(const tl_draft *draft, bool or_tests, tl_error *err);
bool tl_draft_python(const tl_draft *draft, bool or_tests, tl_error *err);

#define TL_NO_BENCHMARKS                                                                           \
    "No benchmarks were found, so this times the tests as a whole. A new test will look like a\n"  \
    "slowdown, so replace it with a command that does typical work.\n"

#endif
