/* The calls in a project's CMakeLists.txt files. These are only read: configuring a project may
 * download things or change its files. */
#ifndef TL_INIT_CMAKE_CALLS_H
#define TL_INIT_CMAKE_CALLS_H

#include "runners/init/draft.h"

/* Returns the calls of a command, for the caller to release. Each has its "file", its "arguments",
 * and as "conditions" the names that the `if`s around it in that file ask to be true. */
json_object *tl_cmake_calls(const tl_draft *draft, const char *command);

/* Returns "" for an argument that the call lacks. */
const char *tl_cmake_argument(json_object *call, size_t index);
size_t tl_cmake_argument_count(json_object *call);

/* Says whether an `if` around the call asks for the option, or one around the add_subdirectory of
 * a folder that holds it. `folders` are the calls of add_subdirectory. */
bool tl_cmake_needs_option(json_object *call, json_object *folders, const char *option);

#endif
