#include "results/tests/support.h"

#include "reports/comparison/comparison.h"

SCRATCH_SUITE(comparison);

static tl_change *add(tl_comparison *comparison, const char *name, tl_interval ratio) {
    tl_change *change = tl_comparison_add(comparison, "suite", name, "cpu");
    change->threshold = 0.03;
    change->ratio = ratio;
    change->base_seconds = 1e-3;
    change->head_seconds = 1e-3 * ratio.median;
    change->verdict = tl_finding_of_ratio(ratio, change->threshold);
    return change;
}

static tl_comparison *mixed(void) {
    tl_comparison *comparison = tl_comparison_new();
    add(comparison, "steady", (tl_interval){1, 0.99, 1.01});
    add(comparison, "noisy", (tl_interval){1.01, 0.9, 1.1})->budget_needed = 601;
    add(comparison, "meant", (tl_interval){2, 1.9, 2.1})->accepted = true;
    add(comparison, "slowed", (tl_interval){1.18, 1.15, 1.2});
    return comparison;
}

static const char *written(void (*report)(const tl_comparison *, FILE *),
                           const tl_comparison *comparison) {
    FILE *out = fopen("report", "w");
    report(comparison, out);
    fclose(out);
    return read_file("report", NULL);
}

static void assert_in_order(const char *text, const char *const *parts) {
    for (; *parts; parts++) {
        HAS(text, *parts);
        text = strstr(text, *parts);
    }
}

Test(comparison, problems_come_first) {
    tl_comparison *comparison = mixed();
    assert_in_order(written(tl_report_comparison, comparison),
                    (const char *[]){"+18.0% [+15.0%, +20.0%]", "1.18 ms", "slowed", "noisy",
                                     "--budget 11m", "accepted", "steady", "threshold is 3%",
                                     "Fail: 1 slower, 1 inconclusive, 1 accepted, 1 same", NULL});
    assert_in_order(written(tl_report_comparison_markdown, comparison),
                    (const char *[]){"Fail: 1 slower", "`slowed`", "`noisy`", "`meant`",
                                     "<details>", "`steady`", "</details>", NULL});
    tl_comparison_free(comparison);
}

Test(comparison, a_stall_is_claimed_only_if_the_median_stayed_behind) {
    tl_comparison *comparison = tl_comparison_new();
    tl_change *change = add(comparison, "a", (tl_interval){6.9, 0.5, 9});
    change->verdict = TL_FINDING_SLOWER;
    change->mean_ratio = 6.3;
    tl_text_set(&change->time_verdict, "slower");
    tl_change_add_moved(change, TL_MOVED_MEAN);
    HAS(written(tl_report_comparison, comparison), "the mean was decided first");
    change->ratio.median = 1.01;
    HAS(written(tl_report_comparison, comparison), "some runs or calls stall");
    tl_comparison_free(comparison);
}

Test(comparison, the_lack_of_a_reference_is_said_once) {
    tl_comparison *comparison = mixed();
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_text_set(&comparison->changes[i].backend, TL_NO_BACKEND);
        tl_text_set(&comparison->changes[i].note, TL_NOTE_NO_REFERENCE);
    }
    const char *text = written(tl_report_comparison, comparison);
    cr_assert_eq(count_of(text, "no reference"), 1);
    LACKS(text, "back end");
    tl_comparison_free(comparison);
}

Test(comparison, junit_fails_what_the_exit_status_fails) {
    tl_comparison *comparison = mixed();
    const char *xml = written(tl_report_comparison_junit, comparison);
    HAS(xml, "tests=\"4\" failures=\"1\" errors=\"0\" skipped=\"1\"");
    assert_in_order(xml, (const char *[]){"\"noisy\"", "<skipped", "\"slowed\"", "<failure", NULL});
    comparison->undecided = TL_UNDECIDED_FAILS;
    comparison->changes[0].verdict = TL_FINDING_FAILED;
    comparison->changes[0].already = true;
    HAS(written(tl_report_comparison_junit, comparison),
        "failures=\"2\" errors=\"1\" skipped=\"0\"");
    tl_comparison_free(comparison);
}

Test(comparison, users_text_reaches_no_terminal_as_a_control) {
    tl_comparison *comparison = mixed();
    tl_text_set(&add(comparison, AWKWARD, (tl_interval){1, 1, 1})->reason, "%s", AWKWARD);
    tl_text_set(&comparison->head.name, "%s", AWKWARD);
    tl_comparison_warn(comparison, "%s", AWKWARD);
    void (*const reports[])(const tl_comparison *, FILE *) = {
        tl_report_comparison, tl_report_comparison_junit, tl_report_comparison_markdown};
    for (size_t i = 0; i < TL_COUNT(reports); i++) {
        const char *text = written(reports[i], comparison);
        cr_assert_eq(count_of(text, "touch ran"), 4);
        cr_assert_null(strpbrk(text, "\033\xff"));
    }
    tl_comparison_free(comparison);
}

Test(comparison, markdown_fits_a_comment_and_keeps_the_regression) {
    char ticks[2000] = {0};
    memset(ticks, '`', sizeof ticks - 1);
    tl_comparison *comparison = tl_comparison_new();
    for (int i = 0; i < 3000; i++) {
        tl_text_set(&add(comparison, ticks, (tl_interval){1, 0.9, i % 2 ? 1.1 : 1})->note, "%s",
                    ticks);
        tl_comparison_warn(comparison, "%s", ticks);
    }
    add(comparison, "slowed", (tl_interval){1.18, 1.15, 1.2});
    const char *text = written(tl_report_comparison_markdown, comparison);
    cr_assert_lt(strlen(text), 65536);
    assert_in_order(text, (const char *[]){"Warnings left out", "`slowed`", "Left out for room",
                                           "<details>", "1500 cases", "</details>", NULL});
    tl_comparison_free(comparison);
}
