/* The SQLite store. Each writing call is one transaction. */
#ifndef TL_RESULTS_STORE_STORE_H
#define TL_RESULTS_STORE_STORE_H

#include "results/records/comparison.h"
#include <trueline/error.h>

typedef struct tl_store tl_store;

typedef enum tl_store_mode { TL_STORE_READ, TL_STORE_WRITE } tl_store_mode;

/* Writing creates the file. A newer store, or a file that is not ours, is refused untouched. */
bool tl_store_open(const char *path, tl_store_mode mode, tl_store **store, tl_error *err);
void tl_store_close(tl_store *store);

/* Opens an empty store that no file holds. The caller closes it even on failure. */
bool tl_store_open_in_memory(tl_store **store, tl_error *err);

/* The writing calls between these two are one transaction. The second commits it if `ok`, which it
 * must not be if one of those calls failed. */
bool tl_store_begin_writes(tl_store *store, tl_error *err);
bool tl_store_end_writes(tl_store *store, bool ok, tl_error *err);

enum { TL_UUID = 37, TL_UUID_BYTES = 16 };
typedef enum tl_uuid_version { TL_UUID_RANDOM = 4, TL_UUID_CUSTOM = 8 } tl_uuid_version;

/* Marks the bytes as a UUID of that version, and writes its text. */
void tl_uuid_spell(unsigned char bytes[static TL_UUID_BYTES], tl_uuid_version version,
                   char text[static TL_UUID]);

/* Writes a new random UUID. */
bool tl_uuid_make(char text[static TL_UUID], tl_error *err);

/* A run is incomplete until it is finished. */
bool tl_store_begin_run(tl_store *store, const tl_run *run, int64_t *run_id, tl_error *err);
bool tl_store_finish_run(tl_store *store, int64_t run_id, tl_error *err);

bool tl_store_put_backend(tl_store *store, int64_t run_id, const tl_run_backend *backend,
                          tl_error *err);

/* Adds the result at `position` in the run, or replaces what is there while keeping its rounds, and
 * appends `rounds`. Its back end must have been put. Each round's index is
 * used once. A result that was wrong or failed is not replaced by one that is ok or skipped. */
bool tl_store_put_rounds(tl_store *store, int64_t run_id, int64_t position, const tl_result *result,
                         const tl_round *rounds, size_t count, tl_error *err);

/* Adds a gate, or replaces the one that has the same run for head. The runs of both sides must be
 * in the store. */
bool tl_store_put_gate(tl_store *store, const tl_comparison *comparison, tl_error *err);

bool tl_store_load_run(tl_store *store, int64_t run_id, tl_run **run, tl_error *err);

/* Lists every run's id, oldest first. The caller frees `*ids`. */
bool tl_store_list_runs(tl_store *store, int64_t **ids, size_t *count, tl_error *err);

/* Lists the `newest` runs by tl_run_moment, and the newest of each suite on each machine. They come
 * newest first, and are at most six times that many. The caller frees `*ids`. */
bool tl_store_list_current_runs(tl_store *store, int newest, int64_t **ids, size_t *count,
                                tl_error *err);

/* Says whether finished, timed runs of a commit on a machine, without changes to it, hold a result
 * for each [suite, case, back end] of the array `wanted`. */
bool tl_store_has_results(tl_store *store, const char *commit, const char *machine,
                          json_object *wanted, bool *has, tl_error *err);

/* Loads the gate whose head side is this run, or gives NULL. The caller frees it even after a
 * failure. */
bool tl_store_load_gate(tl_store *store, const tl_run *head, tl_comparison **gate, tl_error *err);

#endif
