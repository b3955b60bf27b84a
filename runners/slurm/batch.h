/* A batch: the jobs of one `run --slurm`, and the folder in which they leave their results.
 *
 * batch.json there says what was submitted. Task N has task-N.sh, task-N.log and, once it has ended
 * with any results, the export task-N.json. */
#ifndef TL_SLURM_BATCH_H
#define TL_SLURM_BATCH_H

#include "results/store/store.h"
#include "runners/cli/options.h"
#include "runners/suite/suite.h"
#include <limits.h>

#define TL_BATCHES "trueline-slurm" /* In the working directory. */

typedef enum tl_task_state { TL_TASK_LOST, TL_TASK_QUEUED, TL_TASK_DONE } tl_task_state;

typedef struct tl_task {
    json_object *record; /* "target", "shard", "shards", "uuid", "sbatch", "job", "cluster" */
    size_t number;       /* From 1. */
    tl_task_state state;
    char slurm_state[32];  /* As squeue last gave it, or "". */
    char pending_for[128]; /* Slurm's reason, or "". */
    bool submitted_now;
} tl_task;

typedef struct tl_batch {
    char folder[PATH_MAX];
    json_object *manifest; /* "format", "version", "name", "command", "db", "tasks" */
    tl_task *tasks;        /* A target's are together. */
    size_t count;
} tl_batch;

/* batch.c. Clear a batch even after a failure. With `dry_run`, nothing is written but the scripts,
 * to standard output. */
bool tl_batch_create(const tl_options *options, const char *verb, const tl_suite_target *targets,
                     size_t count, tl_batch *batch, tl_error *err);
bool tl_batch_open(const char *folder, tl_batch *batch, tl_error *err); /* NULL: the newest. */
bool tl_batch_save(const tl_batch *batch, tl_error *err);
void tl_batch_clear(tl_batch *batch);
const char *tl_task_path(const tl_batch *batch, const tl_task *task, const char *ending,
                         char path[PATH_MAX]);
const char *tl_task_name(const tl_task *task, char name[256]); /* "h100", "h100, part 2 of 4" */

/* script.c */
void tl_task_write_script(const tl_batch *batch, const tl_task *task, const tl_suite_target *target,
                          const tl_options *options, const char *verb, const char *work_folder,
                          FILE *out);

/* queue.c */
/* The sbatch command as a shell takes it, or NULL for want of memory. The caller frees it. */
char *tl_task_submission(const tl_batch *batch, const tl_task *task);
bool tl_task_submit(tl_batch *batch, tl_task *task, tl_error *err);
bool tl_batch_look(tl_batch *batch, tl_error *err); /* Sets each task's state. */
bool tl_batch_wait(tl_batch *batch, tl_error *err); /* Also ends on an interruption. */
bool tl_batch_cancel(tl_batch *batch, bool only_submitted_now, tl_error *err);

/* gather.c. Stores a run for each target that has any results, shows them and what is missing, and
 * returns the exit status. */
int tl_batch_gather(tl_batch *batch, const char *db, bool as_json);

/* `run --slurm` and `verify --slurm`. */
int tl_slurm_run(const tl_options *options, const char *verb);

/* Waits unless told to detach, cancels what this command submitted if it is interrupted, and
 * gathers. */
int tl_slurm_follow(tl_batch *batch, const tl_options *options, const char *db);

#endif
