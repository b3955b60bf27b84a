/* The definitions of operations: the built-in ones, and those that modules bring.
 *
 * A plug-in's name hides a built-in one, but only where that plug-in is in use. So a name that a
 * later release adds never changes what a plug-in does, and a plug-in never changes anything else.
 */
#ifndef TL_OPS_REGISTRY_H
#define TL_OPS_REGISTRY_H

#include <trueline/backend.h>

/* Checks a module's definitions, and lets tl_op_def_find give those whose names are new. `defs` is
 * NULL or ends with NULL. */
bool tl_op_defs_add(const tl_op_def *const *defs, tl_error *err);

/* Copies the definition that holds on `backend`, which may be NULL, at this release's size. */
bool tl_op_def_on(const tl_backend *backend, const char *name, tl_op_def *def, tl_error *err);

#endif
