#include "runners/measure/worklist.h"
#include "results/records.h"
#include "runners/external/external.h"
#include "runners/host/progress.h"
#include "runners/measure/stages.h"
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 5 };

const tl_suite_backend tl_no_backend = {.name = TL_NO_BACKEND};

static bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static bool same_words(const char *const *a, const char *const *b) {
    for (; a && b && *a && same_text(*a, *b); a++, b++) {
    }
    return !(a && *a) && !(b && *b);
}

static bool same_backend(const tl_suite_backend *a, const tl_suite_backend *b) {
    return a->kind == b->kind && same_text(a->module, b->module) &&
           same_text(a->library, b->library) && a->device_index == b->device_index &&
           same_words(a->worker, b->worker) && (!a->worker || same_text(a->folder, b->folder)) &&
           same_text(a->python, b->python) && same_text(a->device, b->device) &&
           a->compile == b->compile && same_words(a->env, b->env) &&
           same_text(a->options, b->options);
}

/* Several suites share a contender of one name, which must then mean the same in each. */
static bool enter(tl_lineup *lineup, const tl_suite_backend *spec, bool named, size_t *index,
                  tl_error *err) {
    for (*index = 0; *index < lineup->contender_count; ++*index)
        if (same_text(lineup->contenders[*index].spec->name, spec->name)) break;
    tl_contender *contender = &lineup->contenders[*index];
    if (*index == lineup->contender_count) {
        *contender = (tl_contender){.spec = spec, .only_if_gpu = true};
        lineup->contender_count++;
    } else if (!same_backend(contender->spec, spec)) {
        return tl_fail(err, TL_E_INPUT, "rename one, or run the suites apart",
                       "two suites define the back end '%s' differently", spec->name);
    }
    contender->required |= named || spec->required;
    contender->only_if_gpu &= !named && spec->when_gpu;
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
    return count ? count : suite->backend_count ? suite->backend_count : 1;
}

static bool enter_all(tl_lineup *lineup, tl_suite *suite, const tl_selection *selection,
                      tl_entrant *entrants, size_t *count, tl_error *err) {
    const bool named = selection->backends[0];
    for (size_t i = 0; i < count_backends(suite, selection); i++) {
        tl_entrant next = {named ? tl_suite_backend_named(suite, selection->backends[i], err)
                           : suite->backend_count ? &suite->backends[i]
                                                  : tl_suite_backend_named(suite, "cpu", err),
                           0};
        if (!next.spec || !enter(lineup, next.spec, named, &next.contender, err)) return false;
        bool repeated = false;
        for (size_t earlier = 0; earlier < *count; earlier++)
            repeated = repeated || entrants[earlier].contender == next.contender;
        if (!repeated) entrants[(*count)++] = next;
    }
    return true;
}

static void line_case(tl_lineup *lineup, const tl_suite *suite, const tl_suite_case *c,
                      const tl_selection *selection, const tl_entrant *entrants, size_t count) {
    tl_lined_case lined = {
        .suite = suite,
        .subject = {.spec = c,
                    .suite = suite,
                    .seed = c->settings.has_seed ? c->settings.seed : selection->seed},
        .rounds = selection->rounds    ? selection->rounds
                  : c->settings.rounds ? c->settings.rounds
                                       : DEFAULT_ROUNDS,
        .first_pair = lineup->pair_count};
    for (size_t i = 0; i < count; i++)
        if (tl_external(c->workload) || tl_suite_case_runs_on(c, entrants[i].spec))
            lineup->pairs[lineup->pair_count++] = entrants[i];
    lined.pair_count = lineup->pair_count - lined.first_pair;
    if (lined.pair_count > 0)
        lineup->cases[lineup->case_count++] = lined;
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

static bool line_suite(tl_lineup *lineup, tl_suite *suite, const tl_selection *selection,
                       tl_error *err) {
    tl_entrant *entrants = calloc(count_backends(suite, selection), sizeof *entrants);
    tl_entrant none = {.spec = &tl_no_backend};
    size_t count = 0;
    /* Names from --backend are checked even if no case needs a back end. */
    bool ok = entrants ? (!has_operations(suite) && !selection->backends[0]) ||
                             enter_all(lineup, suite, selection, entrants, &count, err)
                       : tl_fail_memory(err);
    for (const tl_suite_case *c = suite->cases; ok && c < suite->cases + suite->case_count; c++) {
        /* A program whose members are unknown might have had one that the filters want. */
        if (!c->unexpanded && !tl_selection_has_case(selection, c)) continue;
        if (!tl_external(c->workload))
            line_case(lineup, suite, c, selection, entrants, count);
        else if ((ok = enter(lineup, none.spec, false, &none.contender, err)))
            line_case(lineup, suite, c, selection, &none, 1);
    }
    free(entrants);
    return ok;
}

/* Results are told apart by their suite's name and their case's. */
static bool check_distinct(const tl_lineup *lineup, tl_error *err) {
    json_object *suites = json_object_new_object();
    bool ok = true;
    for (const tl_lined_case *c = lineup->cases; ok && c < lineup->cases + lineup->case_count;
         c++) {
        const char *identity = c->subject.spec->identity;
        json_object *seen = tl_json_member(suites, c->suite->name);
        if (!seen) json_object_object_add(suites, c->suite->name, seen = json_object_new_object());
        ok = !tl_json_member(seen, identity) ||
             tl_fail(err, TL_E_INPUT, "give each suite once, and a 'name' of its own",
                     "%s: an earlier suite is also named '%s' and has the case '%s'",
                     c->suite->path, c->suite->name, identity);
        tl_json_set_bool(seen, identity, true);
    }
    json_object_put(suites);
    return ok;
}

/* The one that a suite marks, or else the first. */
static void choose_baseline(tl_lineup *lineup) {
    tl_contender *chosen = NULL;
    for (size_t i = 0; i < lineup->contender_count; i++) {
        tl_contender *each = &lineup->contenders[i];
        if (each->spec != &tl_no_backend &&
            (!chosen || (each->spec->baseline && !chosen->spec->baseline)))
            chosen = each;
    }
    if (chosen) chosen->baseline = true;
}

bool tl_lineup_make(tl_suite *const *suites, size_t count, const tl_selection *selection,
                    tl_lineup *lineup, tl_error *err) {
    size_t backends = 2, cases = 1, pairs = 1;
    for (size_t i = 0; i < count; i++) {
        backends += count_backends(suites[i], selection);
        cases += suites[i]->case_count;
        pairs += count_backends(suites[i], selection) * suites[i]->case_count;
    }
    *lineup = (tl_lineup){.contenders = calloc(backends, sizeof *lineup->contenders),
                          .cases = calloc(cases, sizeof *lineup->cases),
                          .pairs = calloc(pairs, sizeof *lineup->pairs)};
    if (!lineup->contenders || !lineup->cases || !lineup->pairs) return tl_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!line_suite(lineup, suites[i], selection, err)) return false;
    if (count > 1 && !check_distinct(lineup, err)) return false;
    choose_baseline(lineup);
    return lineup->case_count > 0 ||
           tl_fail(err, TL_E_ABSENT, "'trueline list SUITE' shows the cases",
                   "nothing to run: no case matches the filters and back ends");
}

void tl_lineup_keep_shard(tl_lineup *lineup, size_t first, size_t stride) {
    const size_t count = lineup->case_count;
    lineup->case_count = lineup->pair_count = 0;
    for (size_t i = first; i < count; i += stride) {
        tl_lined_case kept = lineup->cases[i];
        memmove(lineup->pairs + lineup->pair_count, lineup->pairs + kept.first_pair,
                kept.pair_count * sizeof *lineup->pairs);
        kept.first_pair = lineup->pair_count;
        lineup->pair_count += kept.pair_count;
        lineup->cases[lineup->case_count++] = kept;
    }
}

void tl_lineup_clear(tl_lineup *lineup) {
    tl_stages_dismiss_workers();
    for (size_t i = 0; i < lineup->case_count; i++) tl_subject_clear(&lineup->cases[i].subject);
    free(lineup->contenders);
    free(lineup->cases);
    free(lineup->pairs);
}
