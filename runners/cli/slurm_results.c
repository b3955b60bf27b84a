/* Shows what a batch of Slurm jobs has given, and what is missing. */
#include "reports/terminal/devices.h"
#include "reports/terminal/run.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/secrets/secrets.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/slurm.h"
#include "runners/host/progress.h"
#include "runners/host/quote.h"
#include <stdlib.h>
#include <string.h>

static bool add_to_answer(json_object *answer, const tl_run *run, tl_error *err) {
    json_object *whole = tl_run_json(run, err), *results = tl_json_member(whole, "results");
    if (!whole) return false;
    tl_json_set_int(answer, "run", run->id);
    json_object_array_add(tl_json_member(answer, "runs"), json_object_new_int64(run->id));
    for (size_t i = 0; i < tl_json_length(results); i++) {
        json_object *result = json_object_array_get_idx(results, i);
        tl_json_set_int(result, "run", run->id);
        tl_json_set_text(result, "machine", run->machine);
        json_object_array_add(tl_json_member(answer, "results"), json_object_get(result));
    }
    json_object_put(whole);
    return true;
}

static void show_end_of_log(const char *path) {
    enum { SHOWN = 600 };
    char text[SHOWN + 1];
    FILE *log = fopen(path, "re");
    if (!log) return;
    const bool is_cut = fseek(log, -SHOWN, SEEK_END) == 0;
    text[fread(text, 1, SHOWN, log)] = '\0';
    fclose(log);
    fprintf(stderr, "  Its log ends:\n");
    char *rest = text;
    if (is_cut) rest = strchr(text, '\n') ? strchr(text, '\n') : tl_drop_cut_word(text);
    while (rest) {
        const char *line = strsep(&rest, "\n");
        if (*line) tl_progress_say(&(tl_progress){0}, "    %s", line);
    }
}

static void report_task(const tl_batch *batch, const tl_task *task, json_object *answer) {
    static const char *const states[] = {"lost", "queued", "done"};
    char name[256], log[PATH_MAX];
    tl_task_path(batch, task, "log", log);
    if (answer) {
        json_object *item = json_object_new_object();
        tl_json_merge_flat(item, task->record);
        tl_json_set_int(item, "task", (int64_t)task->number);
        tl_json_set_text(item, "state", states[task->state]);
        tl_json_set_text(item, "log", log);
        json_object_array_add(tl_json_member(answer, "tasks"), item);
    }
    if (task->state == TL_TASK_DONE) return;
    const long long job = tl_json_int(task->record, "job");
    fflush(stdout);
    if (job)
        tl_progress_say(&(tl_progress){0}, "task %zu (%s) is %s: job %lld is %s", task->number,
                        tl_task_name(task, name),
                        task->state == TL_TASK_LOST ? "lost" : "not finished", job,
                        *task->slurm_state ? task->slurm_state : "gone from the queue");
    else
        tl_progress_say(&(tl_progress){0}, "task %zu (%s) was never submitted", task->number,
                        tl_task_name(task, name));
    if (task->state != TL_TASK_LOST) return;
    show_end_of_log(log);
    fputs("  To run it again: trueline collect ", stderr);
    tl_write_quoted(batch->folder, stderr);
    fprintf(stderr, " --rerun %zu\n", task->number);
}

static void add_lag(json_object *answer, const tl_node_group *group, const tl_lag *lag) {
    json_object *item = json_object_new_object();
    tl_json_set_text(item, "target", group->target);
    tl_json_set_text(item, "suite", group->suite);
    tl_json_set_text(item, "node", lag->run->node);
    tl_json_set_int(item, "run", lag->run->id);
    tl_json_set_text(item, "device", lag->device);
    tl_json_set_text(item, "work", lag->work ? lag->work : "");
    tl_json_set_real(item, "speed", lag->speed.median);
    tl_json_set_bool(item, "sure", lag->is_sure);
    json_object_array_add(tl_json_member(answer, "behind"), item);
}

/* These two print, or add to `answer` unless that is NULL. */
static bool show_nodes(tl_run *const *runs, size_t count, json_object *answer, tl_error *err) {
    tl_node_group *groups;
    size_t group_count;
    bool ok = tl_node_groups_make(runs, count, &groups, &group_count, err);
    if (ok && !answer) ok = tl_report_nodes(groups, group_count, stdout, err);
    for (size_t i = 0; ok && answer && i < group_count; i++)
        for (size_t k = 0; k < groups[i].lag_count; k++)
            add_lag(answer, &groups[i], &groups[i].lags[k]);
    tl_node_groups_free(groups, group_count);
    return ok;
}

static bool show_runs(tl_store *store, const int64_t *ids, size_t count, json_object *answer,
                      int *status, tl_error *err) {
    tl_run **runs = calloc(count + 1, sizeof(tl_run *));
    if (!runs) return tl_fail_memory(err);
    bool ok = true;
    size_t loaded = 0;
    while (ok && loaded < count) {
        ok = tl_store_load_run(store, ids[loaded], &runs[loaded], err);
        if (!ok) break;
        const tl_run *run = runs[loaded++];
        *status = tl_worse_status(*status, tl_run_exit_status(run));
        if (answer) {
            ok = add_to_answer(answer, run, err);
        } else {
            tl_report_run(run, stdout);
            putchar('\n');
        }
    }
    ok = ok && show_nodes(runs, count, answer, err);
    for (size_t i = 0; i < loaded; i++) tl_run_free(runs[i]);
    free(runs);
    return ok;
}

int tl_slurm_show_results(const tl_batch *batch, const char *db, bool as_json) {
    static const char empty[] =
        "{\"run\": null, \"runs\": [], \"results\": [], \"tasks\": [], \"behind\": []}";
    json_object *answer = as_json ? json_tokener_parse(empty) : NULL;
    tl_store *store = NULL;
    int64_t *ids = NULL;
    size_t count = 0;
    int status = TL_EXIT_GOOD;
    tl_error err;
    bool ok = tl_store_open(db, TL_STORE_WRITE, &store, &err) &&
              tl_batch_gather(batch, store, &ids, &count, &err) &&
              show_runs(store, ids, count, answer, &status, &err);
    for (size_t i = 0; ok && i < batch->count; i++) {
        report_task(batch, &batch->tasks[i], answer);
        if (batch->tasks[i].state != TL_TASK_DONE)
            status = tl_worse_status(status, TL_EXIT_UNMEASURED);
    }
    if (ok && answer) {
        tl_json_set_text(answer, "batch", batch->folder);
        ok = tl_json_write(answer, stdout, &err);
    }
    free(ids);
    json_object_put(answer);
    tl_store_close(store);
    return ok ? status : tl_worse_status(status, tl_complain(&err));
}
