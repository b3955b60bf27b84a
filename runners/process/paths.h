/* Where this installation keeps its own files. */
#ifndef TL_PROCESS_PATHS_H
#define TL_PROCESS_PATHS_H

#include <limits.h>

const char *tl_path_self(void); /* The trueline command. */

/* Writes the path of `name` under share/trueline, and returns `path`. */
const char *tl_path_shared(const char *name, char path[PATH_MAX]);

#endif
