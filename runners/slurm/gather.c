/* From a batch's exports to one stored run for each target. */
#include "reports/terminal/run.h"
#include "results/base/array.h"
#include "results/compare/runs.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/store/merge.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/host/progress.h"
#include "runners/host/quote.h"
#include "runners/slurm/batch.h"
#include <unistd.h>

typedef struct harvest {
    const tl_batch *batch;
    tl_store *store;
    json_object *answer; /* NULL unless JSON is wanted. */
    int status;
} harvest;

static void raise_status(harvest *h, int status) {
    if (status && (!h->status || status < h->status)) h->status = status;
}

/* `whole` borrows from its parts. */
static bool join(tl_run *whole, const tl_run *part) {
    if (strcmp(part->started, whole->started) < 0) whole->started = part->started;
    for (size_t i = 0; i < part->backend_count; i++) {
        if (tl_run_find_backend(whole, part->backends[i].name) < whole->backend_count) continue;
        tl_run_backend *backend =
            tl_append(&whole->backends, &whole->backend_count, sizeof *backend);
        if (!backend) return false;
        *backend = part->backends[i];
    }
    for (size_t i = 0; i < part->result_count; i++) {
        tl_result *result = tl_append(&whole->results, &whole->result_count, sizeof *result);
        if (!result) return false;
        *result = part->results[i];
    }
    return true;
}

static bool is_alike(const tl_run *first, const tl_run *part, const tl_task *task) {
    const char *differences = NULL;
    char name[256];
    tl_text_add_differences(&differences, first->hardware, part->hardware);
    if (strcmp(first->commit, part->commit) != 0)
        tl_text_add(&differences, "commit (%s, then %s)", first->commit, part->commit);
    if (!differences) return true;
    tl_progress_say(
        &(tl_progress){0},
        "task %zu (%s) is stored as a run of its own, since it differs from the first part in %s",
        task->number, tl_task_name(task, name), differences);
    free((char *)differences);
    return false;
}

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

static bool store_and_show(harvest *h, const tl_run *run, tl_error *err) {
    tl_merger *merger = NULL;
    tl_merged merged = {0};
    tl_run *stored = NULL;
    const bool added =
        tl_merger_begin(h->store, &merger, err) && tl_merger_add_run(merger, run, &merged, err);
    bool ok = tl_merger_end(merger, added, err) &&
              tl_store_load_run(h->store, merged.last_run, &stored, err);
    if (ok) raise_status(h, tl_run_exit_status(stored));
    if (ok && h->answer) ok = add_to_answer(h->answer, stored, err);
    if (ok && !h->answer) tl_report_run(stored, stdout), putchar('\n');
    tl_run_free(stored);
    return ok;
}

static bool gather_target(harvest *h, const tl_task *tasks, size_t count, tl_error *err) {
    tl_run **parts = calloc(count, sizeof(tl_run *)), whole = {0};
    const tl_run *first = NULL;
    bool ok = parts || tl_fail_memory(err), complete = true;
    for (size_t i = 0; ok && i < count; i++) {
        char path[PATH_MAX];
        tl_error why;
        complete &= tasks[i].state == TL_TASK_DONE;
        if (access(tl_task_path(h->batch, &tasks[i], "json", path), F_OK) != 0) continue;
        if (!tl_run_read_json(path, NULL, &parts[i], &why)) {
            tl_complain(&why);
        } else if (first && !is_alike(first, parts[i], &tasks[i])) {
            ok = store_and_show(h, parts[i], err);
        } else {
            if (!first)
                whole = *(first = parts[i]), whole.backends = NULL, whole.results = NULL,
                whole.backend_count = whole.result_count = 0;
            ok = join(&whole, parts[i]) || tl_fail_memory(err);
        }
    }
    whole.uuid = tl_json_string(tasks->record, "uuid");
    whole.command = tl_json_string(h->batch->manifest, "command");
    whole.complete = complete;
    ok = ok && (!first || store_and_show(h, &whole, err));
    for (size_t i = 0; parts && i < count; i++) tl_run_free(parts[i]);
    free(whole.backends);
    free(whole.results);
    free(parts);
    return ok;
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
    char *rest = is_cut && strchr(text, '\n') ? strchr(text, '\n') : text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line) tl_progress_say(&(tl_progress){0}, "    %s", line);
}

static void report_task(harvest *h, const tl_task *task) {
    static const char *const states[] = {"lost", "queued", "done"};
    char name[256], log[PATH_MAX];
    tl_task_path(h->batch, task, "log", log);
    if (h->answer) {
        json_object *item = json_object_new_object();
        tl_json_merge_flat(item, task->record);
        tl_json_set_int(item, "task", (int64_t)task->number);
        tl_json_set_text(item, "state", states[task->state]);
        tl_json_set_text(item, "log", log);
        json_object_array_add(tl_json_member(h->answer, "tasks"), item);
    }
    if (task->state == TL_TASK_DONE) return;
    raise_status(h, TL_EXIT_UNMEASURED);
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
    tl_write_quoted(h->batch->folder, stderr);
    fprintf(stderr, " --rerun %zu\n", task->number);
}

int tl_batch_gather(tl_batch *batch, const char *db, bool as_json) {
    harvest h = {batch,
                 .answer =
                     as_json ? json_tokener_parse(
                                   "{\"run\": null, \"runs\": [], \"results\": [], \"tasks\": []}")
                             : NULL};
    tl_error err;
    bool ok = tl_store_open(db, TL_STORE_WRITE, &h.store, &err);
    for (size_t start = 0, end = 1; ok && start < batch->count; start = end++) {
        while (end < batch->count && tl_json_int(batch->tasks[end].record, "shard") > 1) end++;
        ok = gather_target(&h, batch->tasks + start, end - start, &err);
    }
    for (size_t i = 0; ok && i < batch->count; i++) report_task(&h, &batch->tasks[i]);
    if (ok && h.answer) tl_json_set_text(h.answer, "batch", batch->folder);
    ok = ok && (!h.answer || tl_json_write(h.answer, stdout, &err));
    if (!ok) raise_status(&h, tl_complain(&err));
    json_object_put(h.answer);
    tl_store_close(h.store);
    return h.status;
}
