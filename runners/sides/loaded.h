/* The files that one side's programs and workers opened in their untimed runs. */
#ifndef TL_SIDES_LOADED_H
#define TL_SIDES_LOADED_H

#include "engine/base/map.h"
#include "runners/host/hash.h"
#include "runners/process/watch.h"

typedef struct tl_loaded_file {
    const char *path; /* Absolute, without links. A compiled Python module counts as its source. */
    int use;          /* TL_FILE_READ and the like. */
    bool is_compiled, is_code;
    tl_hash contents; /* It is filled when it is first needed. */
    char asked[];     /* The path by which it was first asked for. */
} tl_loaded_file;

typedef struct tl_loaded {
    tl_watch *watch;
    tl_map files;    /* Each regular file's tl_loaded_file by its path, in the order of finding. */
    tl_map folders;  /* The paths of those that were listed. */
    size_t reviewed; /* How many files have been held against the other side's. */
    /* A program needed to change its user, which a watched one cannot. It is watched no more. */
    bool needs_privilege;
} tl_loaded;

/* Returns NULL on failure. */
tl_loaded *tl_loaded_new(tl_error *err);
void tl_loaded_free(tl_loaded *loaded); /* It takes NULL. */

/* Empties the list. */
void tl_loaded_forget(tl_loaded *loaded);

/* Adds what the watch has seen since the last call. */
bool tl_loaded_update(tl_loaded *loaded, tl_error *err);

/* Adds one path, unless nothing is there. */
bool tl_loaded_add(tl_loaded *loaded, const char *asked, int use, tl_error *err);

/* Returns why files may be missing from the list, or NULL. */
const char *tl_loaded_blind_spot(const tl_loaded *loaded);

#endif
