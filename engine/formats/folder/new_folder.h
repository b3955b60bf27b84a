/* A folder that appears whole or not at all. */
#ifndef TL_FORMATS_FOLDER_NEW_FOLDER_H
#define TL_FORMATS_FOLDER_NEW_FOLDER_H

#include <json-c/json.h>
#include <limits.h>
#include <trueline/error.h>

typedef struct tl_new_folder {
    char target[PATH_MAX];
    char temporary[PATH_MAX]; /* Where its files are written. */
} tl_new_folder;

/* The path must be free, an empty folder, or an earlier result to which nothing was added.
 * tl_new_folder_close follows, whatever happens, and removes a folder that was not committed. */
bool tl_new_folder_open(tl_new_folder *folder, const char *path, tl_error *err);
bool tl_new_folder_commit(tl_new_folder *folder, tl_error *err);
void tl_new_folder_close(tl_new_folder *folder);

bool tl_new_folder_write_json(const tl_new_folder *folder, const char *name, json_object *value,
                              tl_error *err);

/* Copies what a model's folder holds beside its configuration and weights. `left_out` gets the
 * names of the other weights and folders that it holds. */
bool tl_new_folder_copy_rest(const tl_new_folder *folder, const char *source, json_object *left_out,
                             tl_error *err);

#endif
