/* `gate`. */
#include "runners/gate/gate.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/cli/verdict.h"
#include "runners/sides/revisions.h"
#include <stdlib.h>

static int compare(const tl_options *options, const tl_side_request *base_request,
                   const tl_side_request *head_request) {
    const tl_side_names names = {.base = options->base, .head = options->head};
    tl_gate_side base = {0}, head = {0};
    tl_sides_relate(&base, &head);
    tl_comparison *comparison = NULL;
    tl_store *store = NULL;
    tl_gate_settings settings;
    tl_error err;
    bool ok = tl_gate_begin(options, &settings, &err);
    settings.profiles = !options->no_profile;
    ok = ok && tl_sides_find(&names, &base, &head, &err) &&
         tl_store_open(options->db, TL_STORE_WRITE, &store, &err) &&
         tl_sides_load(&base, base_request, &head, head_request, &err) &&
         tl_gate_run(&base, &head, &settings, store, &comparison, &err);
    const int status = ok ? tl_verdict_show(comparison, options) : tl_verdict_fail(options, &err);
    tl_comparison_free(comparison);
    tl_store_close(store);
    tl_side_clear(&base);
    tl_side_clear(&head);
    return status;
}

static int gate(const tl_options *options) {
    tl_side_request base = {0}, head = {0};
    tl_error err;
    const bool has_memory = tl_options_side(options, &options->base_set, &base, &err) &&
                            tl_options_side(options, &options->head_set, &head, &err);
    const int status = has_memory ? compare(options, &base, &head) : tl_complain(&err);
    free((void *)base.suites.set);
    free((void *)head.suites.set);
    return status;
}

const tl_command tl_command_gate = {
    .name = "gate",
    .usage = "SUITE... --base SIDE [--head SIDE]",
    .summary = "fails if head is slower, wrong or larger than base",
    .most_operands = SIZE_MAX,
    .details =
        "SIDE is a directory, which is built in place, or a git revision, which is built in a\n"
        "temporary working tree. A branch as base stands for its merge base with head; write\n"
        "BRANCH.. for its tip. A...B and A..B name both sides in those two ways. The gate stops\n"
        "when every case is decided or the budget (default 5m) is spent; --rounds is the least\n"
        "number of pairs.\n\n"
        "Examples:\n"
        "  trueline gate bench.yaml --base main\n"
        "  trueline gate bench.yaml --base v1.2 --head v1.3 --budget 1m --json\n"
        "  trueline gate bench.yaml --base . --base-set python=old/bin/python \\\n"
        "      --head-set python=new/bin/python\n",
    .run = gate};
