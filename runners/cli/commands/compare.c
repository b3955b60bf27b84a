/* `compare`. */
#include "engine/base/typed.h"
#include "results/compare/runs.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/store/store.h"
#include "runners/cli/commands.h"
#include "runners/cli/verdict.h"
#include "runners/suite/suite.h"
#include <stdlib.h>
#include <string.h>

/* A label, a path and a back end's name may each hold colons, so the longest RUN wins. */
static bool open_side(const tl_options *options, const char *word, tl_run_side *side, tl_run **run,
                      tl_error *err) {
    char *name = strdup(word);
    if (!name) return tl_fail_memory(err);
    *side = (tl_run_side){.name = word};
    while (!tl_run_open(options->db, name, options->encoding, run, err)) {
        char *colon = strrchr(name, ':');
        if (!colon) break;
        *colon = '\0';
        side->backend = word + (colon - name) + 1;
    }
    free(name);
    side->run = *run;
    return *run != NULL;
}

/* Returns a back end's name as the run spells it, or as it was typed if the run has no such one. */
static const char *spelled_as_in(const tl_run *run, const char *typed) {
    if (tl_run_find_backend(run, typed) < run->backend_count) return typed;
    for (size_t i = 0; i < run->backend_count; i++)
        if (tl_same_name(typed, run->backends[i].name)) return run->backends[i].name;
    return typed;
}

static bool has_backend(const tl_run_side *side, const char *name, tl_error *err) {
    const tl_run *run = side->run;
    const size_t index = tl_run_find_backend(run, spelled_as_in(run, name));
    if (index < run->backend_count)
        return !*run->backends[index].absent ||
               tl_fail(err, TL_E_ABSENT, "", "%s was absent from %s: %s", name, side->name,
                       run->backends[index].absent);
    if (tl_run_has_only_programs(run))
        return tl_fail(err, TL_E_INPUT, "choose among its cases with --filter",
                       "the run in '%s' has only programs, and nothing named '%s'", side->name,
                       name);
    char remedy[sizeof err->remedy] = "it has:";
    for (size_t i = 0; i < run->backend_count; i++)
        snprintf(remedy + strlen(remedy), sizeof remedy - strlen(remedy), " %s",
                 run->backends[i].name);
    return tl_fail(err, TL_E_INPUT, remedy, "the run in '%s' has no back end '%s'", side->name,
                   name);
}

/* A side that names no back end takes its only one, or else the other side's. */
static bool choose_backend(tl_run_side *side, const tl_run_side *other, tl_error *err) {
    if (!side->backend && other->backend)
        side->backend = side->run->backend_count == 1 ? side->run->backends->name : other->backend;
    if (!side->backend) return true;
    side->backend = spelled_as_in(side->run, side->backend);
    return has_backend(side, side->backend, err);
}

static bool is_selected(const tl_result *result, const void *context) {
    const tl_options *options = context;
    bool by_name = !options->filters.count, by_backend = !options->backends.count;
    for (const char *const *filter = options->filters.at; *filter; filter++)
        by_name = by_name || tl_pattern_matches(*filter, result->case_name);
    for (const char *const *backend = options->backends.at; *backend; backend++)
        by_backend = by_backend || tl_same_name(*backend, result->backend);
    return by_name && by_backend;
}

static bool read_rules(const tl_options *options, tl_compare_rules *rules, tl_error *err) {
    *rules =
        (tl_compare_rules){TL_USUAL_THRESHOLD, TL_USUAL_MEMORY_THRESHOLD, is_selected, options};
    if (options->operands.count != 2)
        return tl_fail(err, TL_E_INPUT, "for example: trueline compare before latest",
                       "compare needs two runs");
    return !options->threshold || tl_parse_percent(options->threshold, &rules->threshold, err) ||
           tl_fail_within(err, "--threshold");
}

static int compare(const tl_options *options) {
    tl_run *runs[2] = {0};
    tl_run_side base, head;
    tl_compare_rules rules;
    tl_verdict_rules verdict_rules;
    tl_comparison *comparison = NULL;
    tl_error err;
    bool ok = tl_verdict_begin(options, &verdict_rules, &err) &&
              read_rules(options, &rules, &err) &&
              open_side(options, options->operands.at[0], &base, &runs[0], &err) &&
              open_side(options, options->operands.at[1], &head, &runs[1], &err) &&
              choose_backend(&base, &head, &err) && choose_backend(&head, &base, &err);
    for (const char *const *name = options->backends.at; ok && *name; name++)
        ok = has_backend(&base, *name, &err) && has_backend(&head, *name, &err);
    ok = ok && tl_compare_runs(&base, &head, &rules, &comparison, &err);
    if (ok) tl_verdict_rules_apply(&verdict_rules, comparison);
    const int status = ok ? tl_verdict_show(comparison, options) : tl_verdict_fail(options, &err);
    tl_comparison_free(comparison);
    tl_run_free(runs[0]);
    tl_run_free(runs[1]);
    return status;
}

const tl_command tl_command_compare = {
    .name = "compare",
    .usage = "RUN[:BACKEND] RUN[:BACKEND]",
    .summary = "judges one stored run against another",
    .most_operands = 2,
    .details = "The first run is base and the second is head. RUN is an id, a label, latest or an\n"
               "exported file. Separate runs cannot tell a change in the code from one in the\n"
               "machine: use gate where you can run both sides.\n\n"
               "Examples:\n"
               "  trueline compare before latest\n"
               "  trueline compare laptop.json server.json --threshold 10% --filter n=32\n"
               "  trueline compare latest:openblas latest:cpu\n",
    .run = compare};
