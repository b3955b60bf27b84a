/* A private folder under TMPDIR. The guardian removes it, so it goes however the program ends. */
#ifndef TL_PROCESS_SCRATCH_H
#define TL_PROCESS_SCRATCH_H

#include <limits.h>
#include <trueline/error.h>

/* Names the folder. It is made when first needed. */
void tl_scratch_choose(void);

/* Writes the path of `name` in the folder, and makes the folder if it is not there yet. */
bool tl_scratch_path(const char *name, char path[PATH_MAX], tl_error *err);
void tl_scratch_remove(void);

/* Removes a file, or a folder with all that is in it. It follows no links. */
void tl_remove_tree(const char *path);

#endif
