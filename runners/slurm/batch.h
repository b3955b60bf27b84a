/* A batch: the jobs of one `run --slurm`, and the folder in which they leave their results.
 *
 * batch.json there says what was submitted. Task N has task-N.sh, task-N.log and, once it has ended
 * with any results, the export task-N.json. */
#ifndef TL_SLURM_BATCH_H
#define TL_SLURM_BATCH_H

#include "results/store/store.h"
#include "runners/slurm/targets.h"
#include <limits.h>

#define TL_BATCHES "trueline-slurm" /* In the working directory. */

typedef enum tl_task_state { TL_TASK_LOST, TL_TASK_QUEUED, TL_TASK_DONE } tl_task_state;

typedef struct tl_task {
    json_object
        *record;   /* "target", "node", "shard", "shards", "uuid", "sbatch", "job", "cluster" */
    size_t number; /* From 1. */
    tl_task_state state;
    char slurm_state[32];  /* As squeue last gave it, or "". */
    char pending_for[128]; /* Slurm's reason, or "". */
    bool submitted_now;
    char *script; /* NULL unless this process made the batch. */
} tl_task;

typedef struct tl_batch {
    char folder[PATH_MAX];
    json_object *manifest; /* "format", "version", "name", "command", "db", "hidden", "tasks" */
    tl_task *tasks;        /* A target's are together. */
    size_t count;
} tl_batch;

/* Its lists end with NULL. */
typedef struct tl_batch_request {
    const char *verb;    /* "run" or "verify" */
    const char *command; /* As the user typed it. */
    const char *db;
    const char *const *arguments; /* For each task's command. */
    const char *const *suites;
    tl_targets targets;
    int split; /* 0: as each target says. */
} tl_batch_request;

/* batch.c */

/* Makes a batch and its scripts in memory. The caller clears it, even after a failure. */
bool tl_batch_make(const tl_batch_request *request, tl_batch *batch, tl_error *err);

/* Writes a new batch's folder, manifest and scripts. */
bool tl_batch_write(const tl_batch *batch, tl_error *err);

/* Reads the batch in `folder`, or the newest if that is NULL. The caller clears it as above. */
bool tl_batch_open(const char *folder, tl_batch *batch, tl_error *err);

/* Replaces the manifest, all at once. */
bool tl_batch_save(const tl_batch *batch, tl_error *err);

void tl_batch_clear(tl_batch *batch);

/* Writes and returns the path of the task's file with that ending. */
const char *tl_task_path(const tl_batch *batch, const tl_task *task, const char *ending,
                         char path[PATH_MAX]);

/* Writes and returns a name such as "h100", "h100/gpu7" or "h100, part 2 of 4". */
const char *tl_task_name(const tl_task *task, char name[256]);

/* script.c */

/* Sets the task's script, which the batch owns. False if memory ran out. */
bool tl_task_make_script(tl_batch *batch, tl_task *task, const tl_suite_target *target,
                         const tl_batch_request *request, const char *work_folder);

/* hidden.c */
enum { TL_HIDDEN_NAME = 32 };

/* If `text` holds a secret, puts it in a variable of the environment, names that, and is true. */
bool tl_batch_hide(tl_batch *batch, const char *text, char variable[TL_HIDDEN_NAME]);

/* Fails unless the environment has all that was hidden, as it must for a submission. */
bool tl_batch_check_hidden(const tl_batch *batch, tl_error *err);

/* Returns what a word of the form $VARIABLE hides, and any other word as it is. */
const char *tl_batch_reveal(const tl_batch *batch, const char *word);

/* nodes.c */

/* Replaces each target that has `each_node`, or with `all` every one, by one for each of its nodes.
 * The arena owns what they add. */
bool tl_targets_to_nodes(tl_targets *targets, bool all, struct tl_arena *arena, tl_error *err);

/* queue.c */

/* Returns what one of Slurm's commands prints, or NULL if it fails. The caller frees it. */
char *tl_slurm_ask(const char *const *argv, tl_error *err);

/* Returns the sbatch command as a shell takes it, masked. The caller frees it. NULL if memory ran
 * out. */
char *tl_task_submission(const tl_batch *batch, const tl_task *task);

/* Submits the task, and saves its job's number in the manifest. */
bool tl_task_submit(tl_batch *batch, tl_task *task, tl_error *err);

/* Sets each task's state, from its export and from Slurm's queue. */
bool tl_batch_look(tl_batch *batch, tl_error *err);

/* Waits until no task is queued, or the command is interrupted. */
bool tl_batch_wait(tl_batch *batch, tl_error *err);

/* Cancels the queued tasks, and gives them a while to hand in what they have. */
bool tl_batch_cancel(tl_batch *batch, bool only_submitted_now, tl_error *err);

/* gather.c */

/* Stores a run for each target that has any results. The caller frees `*run_ids`, even
 * after a failure. */
bool tl_batch_gather(const tl_batch *batch, tl_store *store, int64_t **run_ids, size_t *count,
                     tl_error *err);

#endif
