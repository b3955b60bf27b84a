/* A watch notes the files that some processes, and all their descendants, open or run. The kernel
 * holds each such call until a thread of ours has read its path (see seccomp_unotify(2)). That
 * needs no privilege and works for programs in any language, but it is too slow for a timed run. */
#ifndef TL_PROCESS_WATCH_H
#define TL_PROCESS_WATCH_H

#include <json-c/json.h>
#include <trueline/error.h>

/* The ways in which a file was used, as bits. */
enum { TL_FILE_READ = 1, TL_FILE_RUN = 2, TL_FILE_WRITTEN = 4 };

typedef struct tl_watch tl_watch;

/* Returns a watch that is switched on, or NULL on failure. */
tl_watch *tl_watch_new(tl_error *err);
void tl_watch_free(tl_watch *watch); /* It takes NULL. */

/* Processes that start while a watch is off are left alone. */
void tl_watch_switch(tl_watch *watch, bool on);

/* Calls `spawn` so that the processes that it starts are watched, and returns its result. `watch`
 * may be NULL. */
int tl_watch_spawn(tl_watch *watch, int (*spawn)(void *context), void *context);

/* Returns the absolute paths that were asked for since the last call, whether they exist or not,
 * as the keys of an object whose values are their uses. The caller releases it. */
json_object *tl_watch_take(tl_watch *watch);

/* Returns why some files may have gone unseen, or NULL if none did. */
const char *tl_watch_blind_spot(tl_watch *watch);

/* Tells whether a watched process connected to another, which may have done its work for it. */
bool tl_watch_saw_connection(tl_watch *watch);

#endif
