/* Where this installation keeps its own files. */
#ifndef TL_PROCESS_PATHS_H
#define TL_PROCESS_PATHS_H

#include <limits.h>

/* Returns the path of the trueline command. */
const char *tl_path_self(void);

/* These write the path of `name` under the prefix, or under share/trueline, and return `path`. */
const char *tl_path_installed(const char *name, char path[PATH_MAX]);
const char *tl_path_shared(const char *name, char path[PATH_MAX]);

#endif
