/* A private folder under TMPDIR. The guardian removes it, so it goes however the program ends. */
#ifndef TL_PROCESS_SCRATCH_H
#define TL_PROCESS_SCRATCH_H

#include <limits.h>
#include <trueline/error.h>

void tl_scratch_choose(void); /* Only names it: it is made when first needed. */
bool tl_scratch_path(const char *name, char path[PATH_MAX], tl_error *err);
void tl_scratch_remove(void);

void tl_remove_tree(const char *path); /* Follows no links. */

#endif
