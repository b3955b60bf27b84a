/* Which Python package a loaded file is part of, and where a side keeps its own copy of that. */
#ifndef TL_SIDES_PAIR_PYTHON_PACKAGE_H
#define TL_SIDES_PAIR_PYTHON_PACKAGE_H

#include "runners/sides/side.h"

typedef struct tl_python_package {
    char root[PATH_MAX];  /* The folder from which it was imported. */
    char entry[PATH_MAX]; /* Its folder's name there, or its file's if it is one module. */
} tl_python_package;

/* Returns false for a file that is no module, or one of the standard library. */
bool tl_python_package_of(const tl_loaded *loaded, const tl_loaded_file *file,
                          tl_python_package *package);

/* Tells whether a file is part of the package. */
bool tl_python_package_has(const tl_python_package *package, const char *path);

/* Tells whether `root` holds the package, by the modules that `loaded` shows it to have. */
bool tl_python_package_is_in(const tl_python_package *package, const tl_loaded *loaded,
                             const char *root);

/* Looks for the package in the places where a project keeps its own. `index` is the side's, from
 * tl_folder_index. */
bool tl_python_package_search(const tl_python_package *package, const tl_loaded *loaded,
                              const tl_gate_side *side, const json_object *index,
                              char root[PATH_MAX]);

/* Tells whether the project in `folder` bears the package's name. */
bool tl_python_package_is_named_by(const tl_python_package *package, const char *folder);

/* Tells whether pip wrote this file only to lead to a package: a console script, or a finder. */
bool tl_python_is_signpost(const tl_loaded_file *file);

#endif
