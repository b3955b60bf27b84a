#include "runners/minify/suspect.h"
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

static bool is_listed(const tl_words *words, const char *text, bool as_patterns) {
    for (const char *const *word = words->at; *word; word++)
        if (as_patterns ? tl_pattern_matches(*word, text) : strcmp(*word, text) == 0) return true;
    return !words->count;
}

static bool find_stored(const tl_options *options, tl_suspect *s, tl_error *err) {
    if (!tl_run_open(options->db, options->run, &s->run, err)) return false;
    for (const tl_result *r = s->run->results; r < s->run->results + s->run->result_count; r++) {
        const bool faulty = r->status == TL_STATUS_WRONG || r->status == TL_STATUS_FAILED;
        if (faulty && strcmp(r->backend, tl_no_backend.name) != 0 &&
            (options->filters.count || !r->known_wrong[0]) &&
            is_listed(&options->filters, r->case_name, true) &&
            is_listed(&options->backends, r->backend, false))
            return (s->stored = r);
    }
    return tl_fail(err, TL_E_INPUT, "name another run, or other filters",
                   "%s has no such operation that was wrong or failed", options->run);
}

/* A run may come from anyone's file, so it chooses nothing that lies outside this installation. */
static bool is_built_in_name(const char *name) { return !strpbrk(name, "./"); }

static bool line_up(const tl_options *options, tl_suspect *s, tl_error *err) {
    char name[PATH_MAX], path[PATH_MAX];
    const char *usual[] = {"quick", NULL}, *backends[] = {NULL, NULL};
    tl_selection selection = {options->backends.at, options->filters.at, .seed = options->seed};
    if (s->stored) {
        snprintf(name, sizeof name, "suites/%s.yaml", s->stored->suite);
        usual[0] = tl_path_shared(name, path);
        if (!options->operands.count &&
            (!is_built_in_name(s->stored->suite) || access(path, R_OK) != 0))
            return tl_fail(err, TL_E_INPUT, AS_IN_THE_RUN, "the suite '%s' is not built in",
                           s->stored->suite);
        if (is_built_in_name(s->stored->backend)) {
            backends[0] = s->stored->backend;
            selection.backends = backends;
        }
        selection.seed = s->run->seed;
    }
    return tl_suites_load(options->operands.count ? options->operands.at : usual, options,
                          &s->suites, err) &&
           tl_lineup_make(s->suites.at, s->suites.count, &selection, &s->lineup, err);
}

static bool is_wanted(const tl_suspect *s, const tl_options *options, const tl_suite_case *c,
                      const tl_suite_backend *backend) {
    if (tl_external(c->workload)) return false;
    if (!s->stored) return options->filters.count || !tl_suite_case_known_wrong(c, backend);
    return strcmp(c->identity, s->stored->case_name) == 0 &&
           strcmp(backend->name, s->stored->backend) == 0;
}

static bool check(tl_suspect *s, tl_seat *seat, tl_lined_case *c, const tl_suite_backend *backend,
                  tl_error *err) {
    tl_pantry pantry = {&s->lineup, tl_machine_memory(), 0};
    tl_trial trial = {0};
    const bool ready = tl_seat_get_ready(seat, &pantry, &c->subject, backend, &trial);
    if (ready) tl_trial_run(seat->worker, &c->subject, 0, &trial);
    json_object_put(trial.metrics);
    tl_subject_release(&c->subject);
    if (tl_interrupted()) return tl_fail(err, TL_E_DEVICE, "", "interrupted");
    if (trial.status == TL_STATUS_SKIPPED) return true;
    if (!ready) {
        *err = trial.why;
        return tl_fail_within(err, "%s on %s", c->subject.spec->identity, backend->name);
    }
    if (s->stored && *s->stored->input_hash &&
        strcmp(s->stored->input_hash, c->subject.input.hex) != 0)
        return tl_fail(err, TL_E_INPUT, AS_IN_THE_RUN, "%s now has other inputs than in the run",
                       s->stored->case_name);
    s->checked++;
    if (trial.status != TL_STATUS_OK) {
        s->c = c;
        s->backend = backend;
    }
    return true;
}

static bool check_contender(const tl_options *options, tl_suspect *s, size_t contender,
                            tl_error *err) {
    tl_lineup *lineup = &s->lineup;
    tl_progress progress = {0};
    tl_seat seat = {0};
    bool ok = true, introduced = false;
    tl_progress_begin_phase(&progress, "checking");
    for (size_t i = 0; ok && !s->c && i < lineup->case_count; i++) {
        tl_lined_case *c = &lineup->cases[i];
        for (size_t p = c->first_pair; p < c->first_pair + c->pair_count; p++) {
            const tl_suite_backend *backend = lineup->pairs[p].spec;
            if (lineup->pairs[p].contender != contender ||
                !is_wanted(s, options, c->subject.spec, backend))
                continue;
            if (!introduced) tl_seat_introduce(&seat, lineup, contender);
            introduced = true;
            tl_progress_step(&progress, lineup->case_count - i, c->subject.spec->identity,
                             backend->name);
            ok = check(s, &seat, c, backend, err);
        }
    }
    tl_progress_end(&progress);
    if (seat.out == TL_STATUS_SKIPPED)
        tl_progress_say(&progress, "skipped %s: %s", lineup->contenders[contender].spec->name,
                        seat.why_out.cause);
    tl_seat_clear(&seat);
    return ok;
}

bool tl_suspect_find(const tl_options *options, tl_suspect *s, tl_error *err) {
    *s = (tl_suspect){0};
    if ((options->run && !find_stored(options, s, err)) || !line_up(options, s, err)) return false;
    for (size_t i = 0; !s->c && i < s->lineup.contender_count; i++)
        if (!check_contender(options, s, i, err)) return false;
    if (s->stored && !s->checked)
        return tl_fail(err, TL_E_INPUT, AS_IN_THE_RUN, "cannot rebuild %s on %s",
                       s->stored->case_name, s->stored->backend);
    return s->checked ||
           tl_fail(err, TL_E_ABSENT, "programs, known faults and skipped cases do not count",
                   "nothing ran that could be shrunk");
}

void tl_suspect_clear(tl_suspect *s) {
    tl_lineup_clear(&s->lineup);
    tl_suites_clear(&s->suites);
    tl_run_free(s->run);
}
