/* The command's side of the tuning cache, which engine/products/tuning.h describes. */
#ifndef TL_WORKER_TUNING_CACHE_H
#define TL_WORKER_TUNING_CACHE_H

#include "engine/products/tuning.h"

/* Returns "TRUELINE_TUNING=..." for a worker. It names a copy made at the first call, so that all
 * workers of one command, and so both sides of a gate, see the same choices whatever happens to the
 * cache meanwhile. A cache that cannot be used is reported once. */
const char *tl_cache_for_workers(void);

/* Finds the cache and makes its folder. A damaged one is moved aside, which `*was_damaged` says. */
bool tl_cache_open(char path[TL_TUNING_PATH], bool *was_damaged, tl_error *err);

/* Adds `lines`, in place of those with the same keys. */
bool tl_cache_merge(const char *path, const char *lines, tl_error *err);

#endif
