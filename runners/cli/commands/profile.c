/* `profile`. */
#include "runners/profile/profile.h"
#include "reports/comparison/comparison.h"
#include "reports/page/html.h"
#include "results/base/json.h"
#include "results/records/profile.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/requests.h"
#include "runners/gate/gate.h"
#include "runners/host/progress.h"
#include "runners/process/interrupt.h"
#include "runners/sides/revisions.h"
#include <stdlib.h>

static bool profile_two(const tl_options *options, const tl_side_request *head_request,
                        double budget, tl_comparison **profiles, tl_error *err) {
    const tl_side_names names = {.base = options->base, .head = options->head};
    const tl_gate_settings settings = {.budget = budget};
    tl_gate_side base = {0}, head = {0};
    tl_sides_relate(&base, &head);
    tl_side_request base_request = {0};
    const bool ok = tl_options_side(options, &options->base_set, &base_request, err) &&
                    tl_sides_find(&names, &base, &head, err) &&
                    tl_sides_load(&base, &base_request, &head, head_request, err) &&
                    tl_gate_profile(&base, &head, &settings, profiles, err);
    tl_side_clear(&base);
    tl_side_clear(&head);
    free((void *)base_request.suites.set);
    return ok;
}

static bool profile_one(const tl_options *options, const tl_side_request *request, double budget,
                        tl_comparison **profiles, tl_error *err) {
    tl_gate_side side = {0};
    const bool ok = tl_side_find(&side, "head", options->head ? options->head : ".", err) &&
                    tl_side_load_own(&side, request, err) &&
                    tl_profile_side(&side, budget, profiles, err);
    tl_side_clear(&side);
    return ok;
}

static bool check_options(const tl_options *options, tl_error *err) {
    if (!options->operands.count)
        return tl_fail(err, TL_E_INPUT, "for example: trueline profile bench.yaml",
                       "profile needs a suite");
    if (options->base_set.count && !options->base)
        return tl_fail(err, TL_E_INPUT, "add --base ., or use --set", "--base-set needs --base");
    if (options->json && options->folded)
        return tl_fail(err, TL_E_INPUT, "give one of them",
                       "--json and --folded both write to standard output");
    return tl_output_check(options, TL_OUTPUT_REPORT, options->out, err);
}

static bool show(const tl_options *options, const tl_comparison *profiles, tl_error *err) {
    if (options->json) return tl_profiles_write_json(profiles, stdout, err);
    if (!options->folded) {
        tl_report_profiles(profiles, stdout);
        return tl_flush(stdout, err);
    }
    for (const tl_change *c = profiles->changes; c < profiles->changes + profiles->change_count;
         c++)
        if (c->profile_note[0])
            tl_progress_say(&(tl_progress){0}, "%s: %s", c->case_name, c->profile_note);
    tl_report_folded_stacks(profiles, stdout);
    return tl_flush(stdout, err);
}

static int profile(const tl_options *options) {
    const double budget = options->budget > 0 ? options->budget : TL_PROFILE_SECONDS;
    tl_side_request head = {0};
    tl_comparison *profiles = NULL;
    tl_error err;
    tl_git_leave_hook();
    tl_interrupt_catch();
    const bool ok =
        check_options(options, &err) && tl_options_side(options, &options->head_set, &head, &err) &&
        (options->base ? profile_two : profile_one)(options, &head, budget, &profiles, &err) &&
        (profiles->change_count || tl_interrupted() ||
         tl_fail(&err, TL_E_INPUT, "'trueline list SUITE' shows the cases",
                 "no case matches the filters and back ends")) &&
        show(options, profiles, &err) &&
        (!options->out || tl_report_html(&(tl_report){.profiles = profiles}, options->out, &err));
    int status = TL_EXIT_GOOD;
    if (!ok)
        status = tl_complain(&err);
    else if (!tl_comparison_has_stacks(profiles))
        status = TL_EXIT_UNMEASURED;
    tl_comparison_free(profiles);
    free((void *)head.suites.set);
    return status;
}

const tl_command tl_command_profile = {
    .name = "profile",
    .usage = "SUITE... [--base SIDE] [--head SIDE]",
    .summary = "names the functions that take the time, or whose time grew",
    .most_operands = SIZE_MAX,
    .details =
        "Builds the sides as gate does, and samples each case until the answer is clear or the\n"
        "budget (default 15s for each case) is spent. Without --base it profiles head alone.\n"
        "Nothing is stored; --out DIR writes a page with flame graphs.\n\n"
        "Examples:\n"
        "  trueline profile bench.yaml --filter parse\n"
        "  trueline profile bench.yaml --base main --out profile\n"
        "  trueline profile bench.yaml --folded > stacks.txt\n",
    .run = profile};
