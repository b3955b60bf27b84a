#include "runners/measure/worklist.h"
#include "results/records/records.h"
#include "runners/external/external.h"
#include "runners/host/progress.h"
#include "runners/host/words.h"
#include "runners/suite/arena.h"
#include "runners/suite/known_wrong.h"
#include "runners/trial/stages.h"
#include "runners/workloads/kernel/kernel.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 5 };

const tl_suite_backend tl_no_backend = {.name = TL_NO_BACKEND};

static bool same_backend(const tl_suite_backend *a, const tl_suite_backend *b) {
    return a->kind == b->kind && tl_same_text(a->module, b->module) &&
           tl_same_text(a->library, b->library) && a->device_index == b->device_index &&
           tl_same_words(a->worker, b->worker) && tl_same_text(a->kernel, b->kernel) &&
           (!(a->worker || a->kernel) || tl_same_text(a->folder, b->folder)) &&
           tl_same_text(a->python, b->python) && tl_same_text(a->device, b->device) &&
           a->compile == b->compile && tl_same_words(a->env, b->env) &&
           tl_same_text(a->options, b->options);
}

/* Several suites share a back end of one name, which must then mean the same in each. */
static bool enter(tl_worklist *worklist, const tl_suite_backend *spec, bool named, size_t *index,
                  tl_error *err) {
    for (*index = 0; *index < worklist->backend_count; ++*index)
        if (tl_same_text(worklist->backends[*index].spec->name, spec->name)) break;
    tl_listed_backend *listed = &worklist->backends[*index];
    if (*index == worklist->backend_count) {
        *listed = (tl_listed_backend){.spec = spec, .only_if_gpu = true};
        worklist->backend_count++;
    } else if (!same_backend(listed->spec, spec)) {
        return tl_fail(err, TL_E_INPUT, "rename one, or run the suites apart",
                       "two suites define the back end '%s' differently", spec->name);
    }
    listed->required |= named || spec->required;
    listed->only_if_gpu &= !named && spec->when_gpu;
    return true;
}

bool tl_selection_has_case(const tl_selection *selection, const tl_suite_case *c) {
    bool chosen = !selection->filters[0];
    for (const char *const *filter = selection->filters; *filter && !chosen; filter++)
        chosen = tl_pattern_matches(*filter, c->identity);
    return chosen;
}

static size_t count_backends(const tl_suite *suite, const tl_selection *selection) {
    size_t count = 0;
    while (selection->backends[count]) count++;
    if (count > 0) return count;
    return suite->backend_count ? suite->backend_count : 1;
}

/* Those that the selection names, or else the suite's own, or else the CPU. NULL on failure. */
static const tl_suite_backend *backend_at(tl_suite *suite, const tl_selection *selection,
                                          size_t index, tl_error *err) {
    if (selection->backends[0])
        return tl_suite_backend_named(suite, selection->backends[index], err);
    if (suite->backend_count > 0) return &suite->backends[index];
    return tl_suite_backend_named(suite, "cpu", err);
}

static bool enter_all(tl_worklist *worklist, tl_suite *suite, const tl_selection *selection,
                      tl_worklist_entry *entries, size_t *count, tl_error *err) {
    const bool named = selection->backends[0];
    for (size_t i = 0; i < count_backends(suite, selection); i++) {
        tl_worklist_entry next = {.spec = backend_at(suite, selection, i, err)};
        if (!next.spec || !enter(worklist, next.spec, named, &next.backend_index, err))
            return false;
        bool repeated = false;
        for (size_t earlier = 0; earlier < *count; earlier++)
            repeated = repeated || entries[earlier].backend_index == next.backend_index;
        if (!repeated) entries[(*count)++] = next;
    }
    return true;
}

static int rounds_of(const tl_suite_case *c, const tl_selection *selection) {
    if (selection->rounds) return selection->rounds;
    return c->settings.rounds ? c->settings.rounds : DEFAULT_ROUNDS;
}

static void list_case(tl_worklist *worklist, const tl_suite *suite, const tl_suite_case *c,
                      const tl_selection *selection, const tl_worklist_entry *entries,
                      size_t count) {
    tl_listed_case listed = {
        .suite = suite,
        .record = {.spec = c,
                   .suite = suite,
                   .seed = c->settings.has_seed ? c->settings.seed : selection->seed},
        .rounds = rounds_of(c, selection),
        .sustain = selection->sustain > 0 ? selection->sustain : c->settings.sustain,
        .first_entry = worklist->entry_count};
    for (size_t i = 0; i < count; i++) {
        if (!tl_external(c->workload) && !tl_suite_case_runs_on(c, entries[i].spec)) continue;
        tl_worklist_entry *entry = &worklist->entries[worklist->entry_count++];
        *entry = entries[i];
        entry->known_wrong = tl_suite_case_known_wrong(c, entry->spec, NULL);
    }
    listed.entry_count = worklist->entry_count - listed.first_entry;
    if (listed.entry_count > 0)
        worklist->cases[worklist->case_count++] = listed;
    else if (!selection->backends[0])
        tl_progress_say(&(tl_progress){0},
                        "left out: %s, since none of its back ends is among the suite's",
                        c->identity);
}

static bool has_operations(const tl_suite *suite) {
    for (size_t i = 0; i < suite->case_count; i++)
        if (!tl_external(suite->cases[i].workload)) return true;
    return false;
}

static bool list_suite(tl_worklist *worklist, tl_suite *suite, const tl_selection *selection,
                       tl_error *err) {
    tl_worklist_entry *entries = calloc(count_backends(suite, selection), sizeof *entries);
    if (!entries) return tl_fail_memory(err);
    tl_worklist_entry none = {.spec = &tl_no_backend};
    size_t count = 0;
    /* Names from --backend are checked even if no case needs a back end. */
    const bool needs_backends = has_operations(suite) || selection->backends[0];
    bool ok = !needs_backends || enter_all(worklist, suite, selection, entries, &count, err);
    for (const tl_suite_case *c = suite->cases; ok && c < suite->cases + suite->case_count; c++) {
        /* A program whose members are unknown might have had one that the filters want. */
        if (!c->unexpanded && !tl_selection_has_case(selection, c)) continue;
        if (!tl_external(c->workload)) {
            list_case(worklist, suite, c, selection, entries, count);
            continue;
        }
        ok = enter(worklist, none.spec, false, &none.backend_index, err);
        if (ok) list_case(worklist, suite, c, selection, &none, 1);
    }
    free(entries);
    return ok;
}

/* Results are told apart by their suite's name and their case's. */
static bool check_distinct(const tl_worklist *worklist, tl_error *err) {
    tl_map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < worklist->case_count; i++) {
        const tl_suite *suite = worklist->cases[i].suite;
        const char *identity = worklist->cases[i].record.spec->identity;
        const char *key = tl_arena_print(suite->arena, err, "%s\n%s", suite->name, identity);
        if (key && tl_map_find(&seen, key))
            ok = tl_fail(err, TL_E_INPUT, "give each suite once, and a 'name' of its own",
                         "%s: an earlier suite is also named '%s' and has the case '%s'",
                         suite->path, suite->name, identity);
        else
            ok = key && tl_map_put(&seen, key, suite, err);
    }
    tl_map_clear(&seen, NULL);
    return ok;
}

/* The one that a suite marks, or else the first. */
static void choose_baseline(tl_worklist *worklist) {
    tl_listed_backend *chosen = NULL;
    for (size_t i = 0; i < worklist->backend_count; i++) {
        tl_listed_backend *each = &worklist->backends[i];
        if (each->spec != &tl_no_backend &&
            (!chosen || (each->spec->baseline && !chosen->spec->baseline)))
            chosen = each;
    }
    if (chosen) chosen->baseline = true;
}

bool tl_worklist_make(tl_suite *const *suites, size_t count, const tl_selection *selection,
                      tl_worklist *worklist, tl_error *err) {
    size_t backends = 2, cases = 1, entries = 1;
    for (size_t i = 0; i < count; i++) {
        backends += count_backends(suites[i], selection);
        cases += suites[i]->case_count;
        entries += count_backends(suites[i], selection) * suites[i]->case_count;
    }
    *worklist = (tl_worklist){.backends = calloc(backends, sizeof *worklist->backends),
                              .cases = calloc(cases, sizeof *worklist->cases),
                              .entries = calloc(entries, sizeof *worklist->entries)};
    if (!worklist->backends || !worklist->cases || !worklist->entries) return tl_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!list_suite(worklist, suites[i], selection, err)) return false;
    if (count > 1 && !check_distinct(worklist, err)) return false;
    choose_baseline(worklist);
    return worklist->case_count > 0 ||
           tl_fail(err, TL_E_ABSENT, "'trueline list SUITE' shows the cases",
                   "nothing to run: no case matches the filters and back ends");
}

void tl_worklist_keep_shard(tl_worklist *worklist, size_t first, size_t stride) {
    assert(first < stride);
    const size_t count = worklist->case_count;
    worklist->case_count = 0;
    worklist->entry_count = 0;
    for (size_t i = first; i < count; i += stride) {
        tl_listed_case kept = worklist->cases[i];
        memmove(worklist->entries + worklist->entry_count, worklist->entries + kept.first_entry,
                kept.entry_count * sizeof *worklist->entries);
        kept.first_entry = worklist->entry_count;
        worklist->entry_count += kept.entry_count;
        worklist->cases[worklist->case_count++] = kept;
    }
}

void tl_worklist_note_properties(tl_worklist *worklist, size_t backend_index,
                                 const json_object *properties) {
    for (size_t i = 0; i < worklist->case_count; i++) {
        const tl_listed_case *c = &worklist->cases[i];
        tl_worklist_entry *first = worklist->entries + c->first_entry;
        for (tl_worklist_entry *entry = first; entry < first + c->entry_count; entry++)
            if (entry->backend_index == backend_index)
                entry->known_wrong =
                    tl_suite_case_known_wrong(c->record.spec, entry->spec, properties);
    }
}

void tl_worklist_clear(tl_worklist *worklist) {
    tl_stages_dismiss_workers();
    tl_kernel_dismiss_references();
    for (size_t i = 0; i < worklist->case_count; i++) tl_record_clear(&worklist->cases[i].record);
    free(worklist->backends);
    free(worklist->cases);
    free(worklist->entries);
}
