#include "runners/minify/suspect.h"
#include "engine/base/typed.h"
#include "results/export/export.h"
#include "runners/external/external.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/measure/slot.h"
#include "runners/process/interrupt.h"
#include "runners/process/paths.h"
#include <string.h>
#include <unistd.h>

static const char AS_IN_THE_RUN[] =
    "give the suite, --backend, --set and --threads that the run had";

static bool is_listed(const char *const *words, const char *text,
                      bool (*matches)(const char *word, const char *text)) {
    for (const char *const *word = words; *word; word++)
        if (matches(*word, text)) return true;
    return !words[0];
}

static bool find_stored(tl_suspect *s, tl_error *err) {
    const tl_selection *wanted = &s->request->selection;
    if (!tl_run_open(s->request->db, s->request->run, NULL, &s->run, err)) return false;
    for (const tl_result *r = s->run->results; r < s->run->results + s->run->result_count; r++) {
        const bool faulty = r->status == TL_STATUS_WRONG || r->status == TL_STATUS_FAILED;
        if (faulty && strcmp(r->backend, tl_no_backend.name) != 0 &&
            (wanted->filters[0] || !r->known_wrong[0]) &&
            is_listed(wanted->filters, r->case_name, tl_pattern_matches) &&
            is_listed(wanted->backends, r->backend, tl_same_name)) {
            s->stored = r;
            return true;
        }
    }
    return tl_fail(err, TL_E_INPUT, "name another run, or other filters",
                   "%s has no such operation that was wrong or failed", s->request->run);
}

/* A run may come from anyone's file, so it chooses nothing that lies outside this installation. */
static bool is_built_in_name(const char *name) { return !strpbrk(name, "./"); }

static bool make_worklist(tl_suspect *s, tl_error *err) {
    char name[PATH_MAX], path[PATH_MAX];
    const char *usual[] = {"quick", NULL}, *backends[] = {NULL, NULL};
    tl_selection selection = s->request->selection;
    if (s->stored) {
        snprintf(name, sizeof name, "suites/%s.yaml", s->stored->suite);
        usual[0] = tl_path_shared(name, path);
        if (!s->request->names_suites &&
            (!is_built_in_name(s->stored->suite) || access(path, R_OK) != 0))
            return tl_fail(err, TL_E_INPUT, AS_IN_THE_RUN, "the suite '%s' is not built in",
                           s->stored->suite);
        if (is_built_in_name(s->stored->backend)) {
            backends[0] = s->stored->backend;
            selection.backends = backends;
        }
        selection.seed = s->run->seed;
    }
    tl_suite_request request = s->request->suites;
    if (!s->request->names_suites) request.names = usual;
    return tl_suites_load(&request, &s->suites, err) &&
           tl_worklist_make(s->suites.at, s->suites.count, &selection, &s->worklist, err);
}

static bool is_wanted(const tl_suspect *s, const tl_suite_case *c, const tl_worklist_entry *entry) {
    if (tl_external(c->workload)) return false;
    if (!s->stored) return s->request->selection.filters[0] || !entry->known_wrong;
    return strcmp(c->identity, s->stored->case_name) == 0 &&
           strcmp(entry->spec->name, s->stored->backend) == 0;
}

static bool check(tl_suspect *s, tl_worker_slot *slot, tl_listed_case *c,
                  const tl_suite_backend *backend, tl_error *err) {
    tl_input_cache input_cache = {&s->worklist, tl_machine_memory(), 0};
    tl_trial trial = {0};
    const bool ready = tl_slot_get_ready(slot, &input_cache, &c->record, backend, &trial);
    if (ready) tl_trial_run(slot->worker, &c->record, 0, &trial);
    json_object_put(trial.metrics);
    tl_record_release(&c->record);
    if (tl_interrupted()) return tl_fail(err, TL_E_DEVICE, "", "interrupted");
    if (trial.status == TL_STATUS_SKIPPED) return true;
    if (!ready) {
        *err = trial.why;
        return tl_fail_within(err, "%s on %s", c->record.spec->identity, backend->name);
    }
    if (s->stored && *s->stored->input_hash &&
        strcmp(s->stored->input_hash, c->record.input.hex) != 0)
        return tl_fail(err, TL_E_INPUT, AS_IN_THE_RUN, "%s now has other inputs than in the run",
                       s->stored->case_name);
    s->checked++;
    if (trial.status != TL_STATUS_OK) {
        s->c = c;
        s->backend = backend;
    }
    return true;
}

static bool check_backend(tl_suspect *s, size_t backend_index, tl_error *err) {
    tl_worklist *worklist = &s->worklist;
    tl_progress progress = {0};
    tl_worker_slot slot = {0};
    bool ok = true, introduced = false;
    tl_progress_begin_phase(&progress, "checking");
    for (size_t i = 0; ok && !s->c && i < worklist->case_count; i++) {
        tl_listed_case *c = &worklist->cases[i];
        for (size_t p = c->first_entry; p < c->first_entry + c->entry_count; p++) {
            const tl_suite_backend *backend = worklist->entries[p].spec;
            if (worklist->entries[p].backend_index != backend_index ||
                !is_wanted(s, c->record.spec, &worklist->entries[p]))
                continue;
            if (!introduced) tl_slot_introduce(&slot, worklist, backend_index);
            introduced = true;
            /* Its version may have made the fault a known one. */
            if (!is_wanted(s, c->record.spec, &worklist->entries[p])) continue;
            tl_progress_step(&progress, worklist->case_count - i, c->record.spec->identity,
                             backend->name);
            ok = check(s, &slot, c, backend, err);
        }
    }
    tl_progress_end(&progress);
    if (slot.out == TL_STATUS_SKIPPED)
        tl_progress_say(&progress, "skipped %s: %s", worklist->backends[backend_index].spec->name,
                        slot.why_out.cause);
    tl_slot_clear(&slot);
    return ok;
}

bool tl_suspect_find(const tl_suspect_request *request, tl_suspect *s, tl_error *err) {
    *s = (tl_suspect){.request = request};
    if ((s->request->run && !find_stored(s, err)) || !make_worklist(s, err)) return false;
    for (size_t i = 0; !s->c && i < s->worklist.backend_count; i++)
        if (!check_backend(s, i, err)) return false;
    if (s->stored && !s->checked)
        return tl_fail(err, TL_E_INPUT, AS_IN_THE_RUN, "cannot rebuild %s on %s",
                       s->stored->case_name, s->stored->backend);
    return s->checked ||
           tl_fail(err, TL_E_ABSENT, "programs, known faults and skipped cases do not count",
                   "nothing ran that could be shrunk");
}

void tl_suspect_clear(tl_suspect *s) {
    tl_worklist_clear(&s->worklist);
    tl_suites_clear(&s->suites);
    tl_run_free(s->run);
}
