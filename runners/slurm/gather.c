/* From a batch's exports to one stored run for each target. */
#include "results/base/array.h"
#include "results/compare/runs.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/store/merge.h"
#include "runners/case/wire.h"
#include "runners/host/progress.h"
#include "runners/slurm/batch.h"
#include <unistd.h>

typedef struct gathering {
    const tl_batch *batch;
    tl_store *store;
    int64_t *run_ids;
    size_t run_count;
} gathering;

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

static bool store_run(gathering *g, const tl_run *run, tl_error *err) {
    tl_merger *merger = NULL;
    tl_merged merged = {0};
    const bool added =
        tl_merger_begin(g->store, &merger, err) && tl_merger_add_run(merger, run, &merged, err);
    if (!tl_merger_end(merger, added, err)) return false;
    int64_t *id = tl_append(&g->run_ids, &g->run_count, sizeof *id);
    if (!id) return tl_fail_memory(err);
    *id = merged.last_run;
    return true;
}

/* Returns NULL if the task left no export that can be read. It is then reported as lost. */
static tl_run *read_part(const tl_batch *batch, const tl_task *task) {
    char path[PATH_MAX];
    tl_run *part = NULL;
    tl_error why;
    if (access(tl_task_path(batch, task, "json", path), F_OK) != 0) return NULL;
    if (tl_run_read_json(path, NULL, &part, &why)) return part;
    tl_progress_say(&(tl_progress){0}, "trueline: %s", why.cause);
    return NULL;
}

static tl_run without_results(tl_run run) {
    run.backends = NULL;
    run.backend_count = 0;
    run.results = NULL;
    run.result_count = 0;
    return run;
}

static bool gather_target(gathering *g, const tl_task *tasks, size_t count, tl_error *err) {
    tl_run **parts = calloc(count, sizeof(tl_run *));
    if (!parts) return tl_fail_memory(err);
    tl_run whole = {0};
    const tl_run *first = NULL;
    bool ok = true, complete = true;
    for (size_t i = 0; ok && i < count; i++) {
        complete &= tasks[i].state == TL_TASK_DONE;
        parts[i] = read_part(g->batch, &tasks[i]);
        if (!parts[i]) continue;
        if (!first) {
            first = parts[i];
            whole = without_results(*first);
        }
        if (is_alike(first, parts[i], &tasks[i]))
            ok = join(&whole, parts[i]) || tl_fail_memory(err);
        else
            ok = store_run(g, parts[i], err);
    }
    whole.uuid = tl_json_string(tasks->record, "uuid");
    whole.command = tl_json_string(g->batch->manifest, "command");
    whole.node = tl_json_string(tasks->record, "node");
    whole.target = *whole.node ? tl_json_string(tasks->record, "target") : "";
    whole.complete = complete;
    ok = ok && (!first || store_run(g, &whole, err));
    for (size_t i = 0; i < count; i++) tl_run_free(parts[i]);
    free(whole.backends);
    free(whole.results);
    free(parts);
    return ok;
}

bool tl_batch_gather(const tl_batch *batch, tl_store *store, int64_t **run_ids, size_t *count,
                     tl_error *err) {
    gathering g = {.batch = batch, .store = store};
    bool ok = true;
    for (size_t start = 0; ok && start < batch->count;) {
        size_t end = start + 1;
        while (end < batch->count && tl_json_int(batch->tasks[end].record, "shard") > 1) end++;
        ok = gather_target(&g, batch->tasks + start, end - start, err);
        start = end;
    }
    *run_ids = g.run_ids;
    *count = g.run_count;
    return ok;
}
