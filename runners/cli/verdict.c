#include "runners/cli/verdict.h"
#include "runners/cli/commands.h"
#include "runners/suite/suite.h"
#include <strings.h>

static bool asks_for(const tl_options *options, const char *word) {
    return options->inconclusive && strcasecmp(options->inconclusive, word) == 0;
}

bool tl_verdict_check_options(const tl_options *options, tl_error *err) {
    return !options->inconclusive || asks_for(options, "pass") || asks_for(options, "fail") ||
           tl_fail(err, TL_E_INPUT, "write pass or fail",
                   "'%s' is not a valid value for --inconclusive", options->inconclusive);
}

static void accept_matches(tl_comparison *comparison, const char *pattern) {
    bool matched = false;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        if (!tl_pattern_matches(pattern, change->case_name)) continue;
        matched = true;
        const int status = tl_change_exit_status(change);
        if (status != TL_EXIT_WRONG && status != TL_EXIT_INCONCLUSIVE) continue;
        change->accepted = true;
        tl_text_add(&change->note, "accepted by --accept %s", pattern);
    }
    if (!matched) tl_comparison_warn(comparison, "--accept %s matches no case", pattern);
}

void tl_verdict_apply_options(tl_comparison *comparison, const tl_options *options) {
    comparison->undecided = asks_for(options, "pass")   ? TL_UNDECIDED_PASSES
                            : asks_for(options, "fail") ? TL_UNDECIDED_FAILS
                                                        : TL_UNDECIDED_STAYS;
    for (size_t i = 0; i < options->accept.count; i++)
        accept_matches(comparison, options->accept.at[i]);
}

int tl_verdict_show(const tl_comparison *comparison, const tl_options *options) {
    (void)options;
    tl_error err;
    return tl_comparison_write_json(comparison, stdout, &err) &&
                   tl_comparison_check_overlap(comparison, &err)
               ? tl_comparison_exit_status(comparison)
               : tl_complain(&err);
}
