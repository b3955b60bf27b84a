/* `bisect`. */
#include "runners/gate/bisect.h"
#include "results/base/json.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/cli/verdict.h"
#include <math.h>
#include <string.h>

static void print_case(const json_object *change) {
    char ratio[96] = "", budget[64] = "";
    const double low = tl_json_number(tl_json_member(change, "low"));
    const double needed = tl_json_number(tl_json_member(change, "budget_needed"));
    const char *backend = tl_json_string(change, "backend"),
               *reason = tl_json_string(change, "reason");
    const bool has_backend = strcmp(backend, tl_no_backend.name) != 0;
    if (!isnan(low))
        snprintf(ratio, sizeof ratio, ", %.3fx [%.3f, %.3f]",
                 tl_json_number(tl_json_member(change, "ratio")), low,
                 tl_json_number(tl_json_member(change, "high")));
    if (!isnan(needed)) snprintf(budget, sizeof budget, "; try --budget %.0fs", needed);
    tl_print_line("  %s%s%s: %s%s%s%s%s", tl_json_string(change, "case"), has_backend ? " on " : "",
                  has_backend ? backend : "", tl_json_string(change, "verdict"), ratio,
                  reason[0] ? "; " : "", reason, budget);
}

static void print_find(const json_object *answer) {
    json_object *candidates = tl_json_member(answer, "candidates");
    const char *commit = tl_json_string(answer, "commit");
    const bool alone = tl_json_length(candidates) == 1;
    tl_print_line("%s: %s %s", alone ? "First bad commit" : "First commit known to be bad", commit,
                  tl_json_string(answer, "subject"));
    for (size_t i = 0; i < tl_json_length(candidates); i++) {
        const char *other = json_object_get_string(json_object_array_get_idx(candidates, i));
        if (strcmp(other, commit) != 0)
            tl_print_line("It could also be %s, which was skipped.", other);
    }
    if (tl_json_bool(answer, "confirmed"))
        tl_print_line("Confirmed against %.12s:", tl_json_string(answer, "previous"));
    else
        tl_print_line("Not confirmed: against %.12s it shows no regression of its own, so several "
                      "commits may add up to one.",
                      tl_json_string(answer, "previous"));
}

static void print_answer(const json_object *answer, int status) {
    if (status == TL_EXIT_WRONG)
        print_find(answer);
    else
        puts(status == TL_EXIT_GOOD ? "Nothing to find: head passes the gate against base."
                                    : "No search: the gate between base and head did not decide.");
    json_object *cases = tl_json_member(answer, "cases");
    for (size_t i = 0; i < tl_json_length(cases); i++)
        print_case(json_object_array_get_idx(cases, i));
}

static int bisect(const tl_options *options) {
    const tl_side_names ends = {options->base, options->head, .only_revisions = true};
    const tl_side_request request = {tl_options_suites(options), tl_options_selection(options)};
    tl_gate_settings settings;
    tl_store *store;
    tl_error err;
    if (!tl_gate_begin(options, &settings, &err) ||
        !tl_store_open(options->db, TL_STORE_WRITE, &store, &err))
        return tl_complain(&err);
    int status = TL_EXIT_GOOD;
    json_object *answer = tl_bisect(&ends, &request, &settings, store, &status, &err);
    const bool ok = answer && (!options->json || tl_json_write(answer, stdout, &err));
    if (ok && !options->json) print_answer(answer, status);
    json_object_put(answer);
    tl_store_close(store);
    return ok ? status : tl_complain(&err);
}

const tl_command tl_command_bisect = {
    .name = "bisect",
    .usage = "SUITE... --base GOOD [--head BAD]",
    .summary = "finds the first slow or wrong commit",
    .most_operands = SIZE_MAX,
    .details =
        "GOOD and BAD are git revisions; BAD defaults to HEAD. Each commit that is tried is\n"
        "gated against GOOD, with --budget (default 5m) for each. Commits that do not build\n"
        "are stepped over. The exit status is that of the gate between GOOD and BAD.\n"
        "Files that the suite names under 'harness' come from BAD in every commit.\n\n"
        "Example:\n"
        "  trueline bisect bench.yaml --base v1.2 --filter sort\n",
    .run = bisect};
