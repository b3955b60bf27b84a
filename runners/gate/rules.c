#include "runners/gate/rules.h"

#include "runners/gate/intended.h"

static void accept_matches(tl_comparison *comparison, const char *pattern) {
    tl_pattern_test *covers = tl_pattern_test_for(comparison, pattern);
    bool matched = false;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        if (!covers(pattern, change->case_name)) continue;
        matched = true;
        const int status = tl_change_exit_status(change);
        if (status != TL_EXIT_WRONG && status != TL_EXIT_INCONCLUSIVE && !change->unproven)
            continue;
        change->accepted = true;
        tl_text_add(&change->note, "accepted by --accept %s", pattern);
    }
    if (!matched) tl_comparison_warn(comparison, "--accept %s matches no case", pattern);
}

/* A base that cannot run, say for want of a file that git lacks, would let every change pass. A
 * gate has settled this already, by running head as base was run; stored runs cannot. */
static void distrust_failed_base(tl_comparison *comparison) {
    size_t failed = 0, compared = 0;
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tl_change *change = &comparison->changes[i];
        failed += change->base_failed;
        compared += change->verdict != TL_FINDING_ADDED && change->verdict != TL_FINDING_REMOVED;
    }
    if (!failed) return;
    for (size_t i = 0; i < comparison->change_count; i++)
        comparison->changes[i].unproven = !compared && comparison->changes[i].base_failed;
    tl_comparison_warn(comparison,
                       "%s: check that base has the files it needs, such as those that git does "
                       "not track%s",
                       compared ? "what fails on base was not compared"
                                : "nothing was compared, since base fails",
                       compared ? "" : "; if head is the fix, --accept the cases");
}

/* Runs that were not paired have only their estimate to say which way a case leans. */
static void lean_by_estimates(tl_comparison *comparison) {
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        change->leans_slower = change->verdict == TL_FINDING_INCONCLUSIVE &&
                               change->ratio.median >= 1 + change->threshold;
    }
}

void tl_verdict_rules_apply(const tl_verdict_rules *rules, tl_comparison *comparison) {
    distrust_failed_base(comparison);
    comparison->undecided = rules->undecided;
    if (rules->undecided == TL_UNDECIDED_FAILS_IF_LEANING && !comparison->interleaved)
        lean_by_estimates(comparison);
    for (const char *const *pattern = rules->accept; pattern && *pattern; pattern++)
        accept_matches(comparison, *pattern);
    for (const char *const *line = rules->intended; line && *line; line++)
        tl_accept_intended(comparison, *line);
}
