/* Talking to Slurm, through its commands. */
#include "engine/base/clock.h"
#include "results/export/export.h"
#include "results/secrets/secrets.h"
#include "runners/case/wire.h"
#include "runners/host/progress.h"
#include "runners/host/quote.h"
#include "runners/process/answer.h"
#include "runners/process/interrupt.h"
#include "runners/slurm/batch.h"
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_NEWS = 256,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 15000,
    PAUSE_WHILE_ENDING_MS = 500,
    SECONDS_TO_ANSWER = 60,
    MOST_FAILED_LOOKS = 8,
    SECONDS_TO_END = 45,
    SECONDS_FOR_FILES = 60
};

static const double PAUSE_GROWTH = 1.2;

/* An interruption must not cut a submission short, or its job would be unknown. */
char *tl_slurm_ask(const char *const *argv, tl_error *err) {
    /* Users' defaults for these would hide jobs, spare them, or repeat them. */
    static const char *const env[] = {
        "SQUEUE_ACCOUNT",    "SQUEUE_LICENSES",     "SQUEUE_PARTITION",
        "SQUEUE_QOS",        "SQUEUE_USERS",        "SCANCEL_ACCOUNT",
        "SCANCEL_BATCH",     "SCANCEL_INTERACTIVE", "SCANCEL_NAME",
        "SCANCEL_PARTITION", "SCANCEL_QOS",         "SCANCEL_STATE",
        "SCANCEL_USER",      "SCANCEL_WCKEY",       "SBATCH_ARRAY_INX",
        "SBATCH_WAIT",       "SINFO_PARTITION",     NULL};
    return tl_process_answer(&(tl_question){argv, env, argv[0],
                                            "run this where Slurm's commands are, or try --dry-run",
                                            SECONDS_TO_ANSWER},
                             err);
}

typedef struct submission {
    const char **argv;
    char name[64], output[2 * PATH_MAX + 16], folder[PATH_MAX + 16], script[PATH_MAX];
} submission;

/* Slurm reads %j and the like in the path, unless it has a backslash, which it then takes out. */
static void name_output(const char *path, char *option) {
    const char doubled = strchr(path, '\\') ? '\\' : '%';
    option = stpcpy(option, "--output=");
    for (; *path; path++) {
        if (*path == doubled) *option++ = doubled;
        *option++ = *path;
    }
    *option = '\0';
}

/* sbatch takes any unambiguous beginning of an option's name. */
static bool asks_to_share(json_object *words) {
    static const char name[] = "--oversubscribe", shortest[] = "--overs";
    for (size_t i = 0; i < tl_json_length(words); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(words, i));
        if (!word) continue;
        const bool is_long =
            strlen(word) >= strlen(shortest) && strncmp(word, name, strlen(word)) == 0;
        if (is_long || strcmp(word, "-s") == 0) return true;
    }
    return false;
}

/* A later argument wins, so a target may override the first few and not the rest. But since Slurm
 * 23.02, --exclusive beside --oversubscribe is an error. */
static bool prepare(const tl_batch *batch, const tl_task *task, submission *s) {
    enum { FIRST_WORDS = 3 };
    json_object *own = tl_json_member(task->record, "sbatch");
    snprintf(s->name, sizeof s->name, "--job-name=%s", tl_json_string(batch->manifest, "name"));
    name_output(tl_task_path(batch, task, "log", s->script), s->output);
    snprintf(s->folder, sizeof s->folder, "--chdir=%s", batch->folder);
    tl_task_path(batch, task, "sh", s->script);
    const char *const last[] = {"--parsable", s->name, s->folder, s->output, s->script, NULL};
    s->argv = calloc(FIRST_WORDS + tl_json_length(own) + TL_COUNT(last), sizeof(char *));
    if (!s->argv) return false;
    const char **next = s->argv;
    *next++ = "sbatch";
    if (!asks_to_share(own)) *next++ = "--exclusive";
    *next++ = "--nodes=1";
    for (size_t i = 0; i < tl_json_length(own); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(own, i));
        if (word) *next++ = tl_batch_reveal(batch, word);
    }
    memcpy(next, last, sizeof last);
    return true;
}

char *tl_task_submission(const tl_batch *batch, const tl_task *task) {
    submission s;
    if (!prepare(batch, task, &s)) return NULL;
    char *line = NULL;
    size_t length;
    FILE *out = open_memstream(&line, &length);
    for (const char **word = s.argv; out && *word; word++) {
        tl_write_quoted(*word, out);
        if (word[1]) fputc(' ', out);
    }
    if (out) fclose(out);
    if (line) tl_mask(line);
    free(s.argv);
    return line;
}

/* The last line is "JOB" or "JOB;CLUSTER". */
static bool record_job(tl_task *task, char *answer, tl_error *err) {
    char *line = strrchr(answer, '\n') ? strrchr(answer, '\n') + 1 : answer, *end;
    const long long job = strtoll(line, &end, 10);
    if (job <= 0)
        return tl_fail(err, TL_E_DEVICE, "", "sbatch gave no job's number, but '%.200s'", answer);
    tl_json_set_int(task->record, "job", job);
    tl_json_set_text(task->record, "cluster", *end == ';' ? end + 1 : "");
    *task = (tl_task){task->record, task->number, TL_TASK_QUEUED, .submitted_now = true,
                      .script = task->script};
    return true;
}

bool tl_task_submit(tl_batch *batch, tl_task *task, tl_error *err) {
    submission s;
    char name[256];
    if (!tl_batch_check_hidden(batch, err)) return false;
    if (!prepare(batch, task, &s)) return tl_fail_memory(err);
    char *answer = tl_slurm_ask(s.argv, err);
    const bool ok = answer && record_job(task, answer, err) && tl_batch_save(batch, err);
    free(answer);
    free(s.argv);
    if (!ok) return tl_fail_within(err, "%s", tl_task_name(task, name));
    tl_progress_say(&(tl_progress){0}, "task %zu (%s) is job %lld", task->number,
                    tl_task_name(task, name), (long long)tl_json_int(task->record, "job"));
    return true;
}

/* NULL, which ends the arguments, if the job is on the usual cluster. */
static const char *cluster_option(const tl_task *task, char option[256]) {
    const char *cluster = tl_json_string(task->record, "cluster");
    snprintf(option, 256, "--clusters=%s", cluster);
    return *cluster ? option : NULL;
}

static bool has_ended(const char *state) {
    static const char *const ends[] = {"",          "BOOT_FAIL", "CANCELLED", "COMPLETED",
                                       "DEADLINE",  "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY",
                                       "PREEMPTED", "REVOKED",   "TIMEOUT"};
    for (size_t i = 0; i < TL_COUNT(ends); i++)
        if (strcmp(state, ends[i]) == 0) return true;
    return false;
}

static bool is_done(const tl_batch *batch, const tl_task *task) {
    char path[PATH_MAX];
    tl_run *run = NULL;
    const bool done =
        tl_run_read_json(tl_task_path(batch, task, "json", path), NULL, &run, &(tl_error){0}) &&
        run->complete;
    tl_run_free(run);
    return done;
}

static void read_state(tl_task *task, const char *listing) {
    char start[40];
    snprintf(start, sizeof start, "job %lld ", (long long)tl_json_int(task->record, "job"));
    const char *line = strstr(listing, start), *state = line ? line + strlen(start) : "";
    snprintf(task->slurm_state, sizeof task->slurm_state, "%.*s", (int)strcspn(state, " \n"),
             state);
    const char *reason = strncmp(state, "PENDING ", 8) == 0 ? state + 8 : "";
    if (strncmp(reason, "None", 4) == 0) reason = "";
    snprintf(task->pending_for, sizeof task->pending_for, "%.*s", (int)strcspn(reason, "\n"),
             reason);
    task->state = has_ended(task->slurm_state) ? TL_TASK_LOST : TL_TASK_QUEUED;
}

bool tl_batch_look(tl_batch *batch, tl_error *err) {
    char name[64], option[256], *listing = NULL;
    const char *listed_cluster = NULL;
    snprintf(name, sizeof name, "--name=%s", tl_json_string(batch->manifest, "name"));
    for (tl_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        if (task->state == TL_TASK_DONE || is_done(batch, task)) task->state = TL_TASK_DONE;
        if (task->state == TL_TASK_DONE || !tl_json_int(task->record, "job")) continue;
        const char *cluster = tl_json_string(task->record, "cluster");
        if (!listing || strcmp(cluster, listed_cluster) != 0) {
            free(listing);
            listed_cluster = cluster;
            listing = tl_slurm_ask((const char *[]){"squeue", "--noheader", "--all", "--states=all",
                                                    "--format=job %i %T %r", name,
                                                    cluster_option(task, option), NULL},
                                   err);
            if (!listing) return false;
        }
        read_state(task, listing);
        if (task->state == TL_TASK_LOST && is_done(batch, task)) task->state = TL_TASK_DONE;
    }
    free(listing);
    return true;
}

static size_t count_in(const tl_batch *batch, tl_task_state state) {
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) count += batch->tasks[i].state == state;
    return count;
}

/* A network file system may show a finished job's file late. */
static bool awaits_file(const tl_batch *batch) {
    char path[PATH_MAX];
    for (const tl_task *task = batch->tasks; task < batch->tasks + batch->count; task++)
        if (task->submitted_now && task->state == TL_TASK_LOST &&
            !strcmp(task->slurm_state, "COMPLETED") &&
            access(tl_task_path(batch, task, "json", path), F_OK) != 0)
            return true;
    return false;
}

/* With Slurm's reason, since a job that asks for too much waits for ever. */
static void say_if_new(const tl_batch *batch, char said[static LONGEST_NEWS]) {
    char news[LONGEST_NEWS];
    const int length = snprintf(news, sizeof news, "waiting for %zu of %zu tasks",
                                count_in(batch, TL_TASK_QUEUED), batch->count);
    for (const tl_task *task = batch->tasks; task < batch->tasks + batch->count && !news[length];
         task++)
        if (task->state == TL_TASK_QUEUED && *task->pending_for)
            snprintf(news + length, sizeof news - (size_t)length, "; task %zu is pending: %s",
                     task->number, task->pending_for);
    if (strcmp(news, said) != 0) tl_progress_say(&(tl_progress){0}, "%s", news);
    memcpy(said, news, sizeof news);
}

bool tl_batch_wait(tl_batch *batch, tl_error *err) {
    char said[LONGEST_NEWS] = "";
    double last_queued = tl_now();
    int pause = FIRST_PAUSE_MS, failures = 0;
    while (!tl_interrupted()) {
        failures = tl_batch_look(batch, err) ? 0 : failures + 1;
        if (failures == MOST_FAILED_LOOKS) return false;
        if (failures) {
            pause *= 2;
        } else if (count_in(batch, TL_TASK_QUEUED)) {
            say_if_new(batch, said);
            last_queued = tl_now();
        } else if (!awaits_file(batch) || tl_now() >= last_queued + SECONDS_FOR_FILES) {
            break;
        }
        poll(NULL, 0, pause);
        pause = (int)fmin(pause * PAUSE_GROWTH, LONGEST_PAUSE_MS);
    }
    return true;
}

static bool is_to_cancel(const tl_task *task, bool only_submitted_now) {
    return task->state == TL_TASK_QUEUED && (!only_submitted_now || task->submitted_now);
}

static bool has_any_to_cancel(const tl_batch *batch, bool only_submitted_now) {
    for (size_t i = 0; i < batch->count; i++)
        if (is_to_cancel(&batch->tasks[i], only_submitted_now)) return true;
    return false;
}

static bool cancel(const tl_task *task, tl_error *err) {
    char job[24], option[256];
    snprintf(job, sizeof job, "%lld", (long long)tl_json_int(task->record, "job"));
    char *answer = tl_slurm_ask(
        (const char *[]){"scancel", "--quiet", job, cluster_option(task, option), NULL}, err);
    if (!answer) return false;
    tl_progress_say(&(tl_progress){0}, "cancelled job %s", job);
    free(answer);
    return true;
}

bool tl_batch_cancel(tl_batch *batch, bool only_submitted_now, tl_error *err) {
    bool ok = true;
    /* The last first, so that none starts on the node that an earlier one leaves. */
    for (size_t i = batch->count; i-- > 0;)
        if (is_to_cancel(&batch->tasks[i], only_submitted_now) && !cancel(&batch->tasks[i], err))
            ok = false;
    /* They hand in their finished cases as they end. */
    const double deadline = tl_now() + SECONDS_TO_END;
    while (ok && has_any_to_cancel(batch, only_submitted_now) && tl_now() < deadline) {
        poll(NULL, 0, PAUSE_WHILE_ENDING_MS);
        ok = tl_batch_look(batch, err);
    }
    return ok;
}
