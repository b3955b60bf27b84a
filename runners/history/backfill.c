/* The newest commit comes first. Its cases are the ones that every other commit should have, so an
 * older one need not be built to learn that the store has it. */
#include "runners/history/backfill.h"

#include "results/base/json.h"
#include "results/base/status.h"
#include "results/records/cases.h"
#include "runners/measure/rounds.h"
#include "runners/process/interrupt.h"
#include "runners/sides/pair/sides.h"
#include <stdlib.h>
#include <string.h>

typedef struct filling {
    const tl_backfill *backfill;
    tl_store *store;
    bool is_range;
    char machine[TL_MACHINE_NAME];
    json_object *wanted; /* Each is [suite, case, back end]. It is NULL until a commit has built. */
} filling;

static bool resolve_end(const char *start, size_t length, char commit[TL_COMMIT], tl_error *err) {
    char *name = length ? strndup(start, length) : strdup("HEAD");
    const bool ok = name ? tl_git_resolve(name, commit, err) : tl_fail_memory(err);
    free(name);
    return ok;
}

/* Returns a line "COMMIT SUBJECT" for each, for the caller to free, or NULL on failure. */
static char *list_commits(const char *range, tl_error *err) {
    const char *dots = strstr(range, ".."), *end = dots ? dots + strlen("..") : range;
    char oldest[TL_COMMIT], newest[TL_COMMIT];
    if (*end == '.') {
        tl_error_set(err, TL_E_INPUT, "write OLD..NEW, with two dots",
                     "'%s' is not a range of commits", range);
        return NULL;
    }
    if (dots && !resolve_end(range, (size_t)(dots - range), oldest, err)) return NULL;
    if (!resolve_end(end, strlen(end), newest, err)) return NULL;
    char *lines = tl_git(err, ".", "log", "--first-parent", "--no-show-signature", "--format=%H %s",
                         newest, dots ? "--not" : "-1", dots ? oldest : "--", NULL);
    if (!lines || *lines) return lines;
    free(lines);
    tl_error_set(err, TL_E_INPUT, "write OLD..NEW, with the older commit first",
                 "'%s' holds no commit", range);
    return NULL;
}

/* A back end that is wanted only on a GPU may leave no result, so none is asked of it. */
static json_object *list_wanted(const tl_worklist *worklist) {
    json_object *wanted = json_object_new_array();
    for (const tl_listed_case *c = worklist->cases; c < worklist->cases + worklist->case_count;
         c++) {
        for (size_t i = c->first_entry; i < c->first_entry + c->entry_count; i++) {
            const tl_worklist_entry *entry = &worklist->entries[i];
            if (worklist->backends[entry->backend_index].only_if_gpu) continue;
            const char *const names[] = {c->suite->name, c->record.spec->identity,
                                         entry->spec->name};
            json_object *list = json_object_new_array();
            for (size_t k = 0; k < TL_COUNT(names); k++)
                json_object_array_add(list, json_object_new_string(names[k]));
            json_object_array_add(wanted, list);
        }
    }
    return wanted;
}

static bool look_up(const filling *f, tl_filled_commit *filled, tl_error *err) {
    bool known = false;
    if (f->is_range && tl_json_length(f->wanted) &&
        !tl_store_has_results(f->store, filled->commit, f->machine, f->wanted, &known, err))
        return false;
    if (known) filled->state = TL_COMMIT_KNOWN;
    return true;
}

static bool measure(const filling *f, tl_gate_side *side, tl_run **run, tl_error *err) {
    if (!side->worklist.entry_count)
        return tl_fail(err, TL_E_INPUT, "check --filter and --backend",
                       "%.12s has no case to measure", side->commit);
    const tl_run begun = {.kind = TL_BACKFILL_KIND, .commit = side->commit};
    int64_t id;
    return tl_begin_run(f->store, f->backfill->origin, begun, &id, err) &&
           tl_run_rounds(&side->worklist, true, f->store, id, err) &&
           (tl_interrupted() || tl_store_finish_run(f->store, id, err)) &&
           tl_store_load_run(f->store, id, run, err);
}

static bool build_and_measure(filling *f, tl_filled_commit *filled, tl_gate_side *side,
                              tl_run **run, tl_error *err) {
    if (!tl_side_find_revision(side, "commit", filled->commit, err)) return false;
    if (!tl_side_load_own(side, &f->backfill->request, err)) {
        filled->state = TL_COMMIT_UNBUILDABLE;
        filled->status = TL_EXIT_UNMEASURED;
        return side->unbuildable;
    }
    if (f->wanted && !side->worklist.entry_count) {
        filled->state = TL_COMMIT_EMPTY;
        filled->status = TL_EXIT_UNMEASURED;
        return true;
    }
    if (!f->wanted) {
        f->wanted = list_wanted(&side->worklist);
        if (!look_up(f, filled, err)) return false;
        if (filled->state == TL_COMMIT_KNOWN) return true;
    }
    if (!measure(f, side, run, err)) return false;
    filled->run = *run;
    filled->status = tl_run_exit_status(*run);
    if (side->worklist.absence.code == TL_OK) return true;
    *err = side->worklist.absence;
    return false;
}

static bool fill(filling *f, tl_filled_commit filled, tl_error *err) {
    tl_gate_side side = {0};
    tl_run *run = NULL;
    bool ok = look_up(f, &filled, err);
    if (ok && filled.state != TL_COMMIT_KNOWN) ok = build_and_measure(f, &filled, &side, &run, err);
    if (tl_interrupted())
        ok = tl_fail(err, TL_E_IO, "give the same command again to go on from there",
                     "stopped at commit %.12s", filled.commit);
    if (ok) f->backfill->tell(&filled, f->backfill->context);
    tl_run_free(run);
    tl_side_clear(&side);
    return ok;
}

bool tl_backfill_run(const tl_backfill *backfill, tl_store *store, tl_error *err) {
    filling f = {.backfill = backfill, .store = store, .is_range = strstr(backfill->commits, "..")};
    tl_run_origin_machine(backfill->origin, f.machine);
    char *lines = list_commits(backfill->commits, err), *rest = lines;
    bool ok = lines != NULL;
    while (ok && rest) {
        char *line = strsep(&rest, "\n");
        const char *commit = strsep(&line, " ");
        ok = fill(&f, (tl_filled_commit){.commit = commit, .subject = line ? line : ""}, err);
    }
    json_object_put(f.wanted);
    free(lines);
    return ok;
}
