#include "results/tests/support.h"

#include "reports/terminal/run.h"
#include "reports/text/format.h"
#include <pty.h>
#include <stdlib.h>
#include <unistd.h>

SCRATCH_SUITE(terminal);

static const char *printed(void) {
    FILE *out = fopen("table.txt", "w");
    tl_report_run(open_run("t.db", "latest"), out);
    fclose(out);
    return read_file("table.txt", NULL);
}

/* With runs of spaces as one, so that tests do not depend on the columns' widths. */
static const char *squeezed(const char *text) {
    char *copy = (char *)text_of("%s", text), *end = copy;
    for (; *text; text++)
        if (*text != ' ' || text[1] != ' ') *end++ = *text;
    *end = '\0';
    return copy;
}

static void add_with(writer *w, const char *backend, int n, tl_status status, const char *reason,
                     const char *known) {
    tl_result result = eigh_result(backend, n, 1, "f32");
    result.status = status;
    result.reason = reason;
    result.known_wrong = known;
    add_result(w, result, 1e-3, status == TL_STATUS_SKIPPED ? 0 : 1);
}

Test(terminal, numbers_keep_three_digits_across_units) {
    static const struct {
        double seconds;
        const char *text;
    } times[] = {{1.234e-3, "1.23 ms"},
                 {0.9996e-3, "1.00 ms"},
                 {0.9994e-3, "999 us"},
                 {9.996e-9, "10.0 ns"},
                 {2e-13, "0.200 ps"},
                 {1234, "1234 s"},
                 {0, "0 s"},
                 {NAN, ""}};
    for (size_t i = 0; i < TL_COUNT(times); i++) {
        const tl_phrase got = tl_format_time(times[i].seconds);
        cr_assert_str_eq(got.text, times[i].text);
    }
}

Test(terminal, shows_times_ratios_limits_and_errors) {
    writer w = begin_run("t.db", "");
    add_result(&w, eigh_result("cpu", 10, 100, "f32"), 1e-4, 5);
    add_result(&w, eigh_result("openblas", 10, 100, "f32"), 4e-4, 5);
    finish_run(&w);
    const char *text = squeezed(printed());
    HAS(text, "\neigh batch=100 dtype=f32 n=10\n"
              " cpu 100 us [98.0, 102] 1.00 us 4.00x [3.89, 4.11] 9.0% 1.50 some_kernel\n"
              " openblas 400 us [392, 408] 4.00 us ");
    HAS(text, "per matrix");
    HAS(text, "median of 5 rounds");
    LACKS(text, "incomplete");
    LACKS(text, "\033");
}

Test(terminal, shows_every_problem_and_groups_what_was_skipped) {
    writer w = begin_run("t.db", "");
    add_backend(&w, (tl_run_backend){.name = "cuda", .absent = "no driver"});
    add_with(&w, "cpu", 1, TL_STATUS_WRONG, "residual too large", "");
    add_with(&w, "cpu", 2, TL_STATUS_FAILED, "crashed", "");
    add_with(&w, "openblas", 1, TL_STATUS_WRONG, "finite output", "ignores NaN");
    add_with(&w, "openblas", 2, TL_STATUS_OK, "", "used to overflow");
    for (int n = 3; n < 9; n++) {
        add_with(&w, "cuda", n, TL_STATUS_SKIPPED, "no driver", "");
        add_with(&w, "cpu", n, TL_STATUS_SKIPPED, "too large", "");
    }
    tl_store_close(w.store);
    const char *text = squeezed(printed());
    HAS(text, " cpu wrong 1.50");
    HAS(text, "Wrong on cpu: residual too large\n eigh batch=1 dtype=f32 n=1\n");
    HAS(text, "Failed on cpu: crashed\n");
    HAS(text, "Known fault on openblas: ignores NaN\n eigh batch=1 dtype=f32 n=1: finite output\n");
    HAS(text, "now fixed on openblas: used to overflow");
    HAS(text, "Skipped on cpu, 6 cases: too large");
    cr_assert(count_of(text, "cuda") == 1 && count_of(text, "too large") == 2);
    HAS(text, "1 ok, 1 wrong, 1 failed, 1 known fault, 12 skipped");
    HAS(text, "incomplete");
}

Test(terminal, marks_emulated_and_cold_times) {
    writer w = begin_run("t.db", "");
    tl_result emulated = eigh_result("cpu", 3, 1, "f32"),
              real = eigh_result("openblas", 3, 1, "f32");
    emulated.emulated = true;
    add_result(&w, emulated, 1e-3, 1);
    const tl_round round = {
        .hot = (double[]){2e-3}, .hot_count = 1, .cold = (double[]){7e-3}, .cold_count = 1};
    MUST(put_result(w.store, w.run, 1, &real, &round, &error));
    finish_run(&w);
    const char *text = squeezed(printed());
    HAS(text, " cpu 1.00 ms 1.00 ms emulated 1.50");
    HAS(text, " (cold) 7.00 ms\n");
    HAS(text, "no interval");
    LACKS(text, "2.00x");
}

Test(terminal, a_long_verification_is_summarised) {
    writer w = begin_run("t.db", "");
    for (int n = 1; n <= 50; n++) {
        tl_result result = eigh_result("cpu", n, 1, "f32");
        if (n == 7) result.numerics = json_of("{\"orthogonality\": 9}");
        if (n == 9) result.status = TL_STATUS_WRONG;
        add_result(&w, result, 0, 0);
    }
    finish_run(&w);
    const char *text = squeezed(printed());
    HAS(text, "cpu 49 1 orthogonality 9.00 of 50");
    HAS(text, "n=7\n");
    HAS(text, "n=9\n");
    cr_assert_lt(count_of(text, "\n"), 20);
}

static void add_sizes(writer *w, int count) {
    for (int n = 1; n <= count; n++) {
        add_result(w, eigh_result("cpu", n, 1, "f32"), 1e-4, 5);
        add_result(w, eigh_result("openblas", n, 1, "f32"), 4e-4, 5);
    }
}

Test(terminal, a_long_run_has_one_line_for_each_case) {
    writer w = begin_run("t.db", "");
    add_sizes(&w, 30);
    add_with(&w, "cpu", 31, TL_STATUS_WRONG, "residual too large", "");
    add_with(&w, "openblas", 31, TL_STATUS_OK, "", "");
    finish_run(&w);
    const char *text = squeezed(printed());
    HAS(text, "\ncase cpu openblas speed-up 95% interval of limit\n");
    HAS(text, "n=10 100 us 400 us 4.00x [3.89, 4.11] ");
    HAS(text, "n=31 wrong 1.00 ms ");
    HAS(text, "Wrong on cpu: residual too large");
    cr_assert_lt(count_of(text, "\n"), 50);
    FILE *out = fopen("table.txt", "w");
    tl_report_run_in_full(open_run("t.db", "latest"), out);
    fclose(out);
    cr_assert_eq(count_of(read_file("table.txt", NULL), "some_kernel"), 62);
}

Test(terminal, an_operation_never_claimed_is_told_only_where_nothing_else_ran) {
    writer w = begin_run("t.db", "");
    add_sizes(&w, 1);
    add_with(&w, "cpu", 2, TL_STATUS_OK, "", "");
    add_with(&w, "openblas", 2, TL_STATUS_SKIPPED, "openblas has no kernel for rope", "");
    add_with(&w, "openblas", 3, TL_STATUS_SKIPPED, "openblas has no kernel for muon", "");
    finish_run(&w);
    const char *text = squeezed(printed());
    LACKS(text, "rope");
    HAS(text, "Skipped on openblas: openblas has no kernel for muon");
    HAS(text, "3 cases, 4 results: 3 ok, 1 skipped.");
}

Test(terminal, an_interval_that_tells_nothing_is_put_in_words) {
    const tl_phrase ratio = tl_format_ratio_bounds((tl_interval){0.4, 1.1e-5, 11978});
    const tl_phrase time = tl_format_time_bounds((tl_interval){2e-3, 1e-4, 4e-2});
    const tl_phrase growth = tl_format_difference_bounds((tl_interval){2e-3, 1e-5, 4e-3});
    cr_expect_str_eq(ratio.text, "too few rounds");
    cr_expect_str_eq(time.text, "too few rounds");
    cr_expect_str_eq(growth.text, "[0.0100, 4.00]");
}

static void add_round(writer *w, tl_result result, double seconds, const char *metrics) {
    const tl_round round = {.hot = &seconds, .hot_count = 1, .metrics = json_of(metrics)};
    MUST(put_result(w->store, w->run, ++w->next, &result, &round, &error));
}

Test(terminal, a_ratio_has_its_cautions_and_stands_by_a_time_with_launches) {
    writer w = begin_run("t.db", "");
    tl_result held = eigh_result("cpu", 3, 1, "f32");
    held.held = true;
    add_round(&w, held, 1e-6, "{\"launched_seconds\": 5e-6}");
    add_round(&w, eigh_result("openblas", 3, 1, "f32"), 1e-5, "{\"handicap\": \"SSE3\"}");
    finish_run(&w);
    const char *text = squeezed(printed());
    HAS(text, "some_kernel baseline handicapped\n (launched) 5.00 us 2.00x\n");
    HAS(text, "\ncpu 1 2.00x residual 1.50 of 50 baseline handicapped\n");
    LACKS(text, "10.0x");
}

Test(terminal, a_run_that_names_its_work_describes_the_device) {
    writer w = begin_run("t.db", "");
    tl_result result = eigh_result("cpu", 3, 1, "f32");
    result.work = "small eigenproblems";
    result.precision = "f32";
    result.peak = 1.5e11;
    json_object_object_add(result.params, "threads", json_object_new_int(1));
    add_round(
        &w, result, 1e-3,
        "{\"sustained_seconds\": 2e-3, \"call_p99_seconds\": 4e-3, \"no_energy\": \"no RAPL\"}");
    finish_run(&w);
    const char *text = squeezed(printed());
    HAS(text, "n=3 cpu 2.00 ms 50% 4.00 ms\nEnergy was not measured: no RAPL\n");
    HAS(text, "\nf32 peak 150 GFLOP/s");
}

Test(terminal, control_characters_are_spelt_out_and_long_reasons_wrap) {
    writer w = begin_run("t.db", AWKWARD "\xc2\x9b");
    const char *reason = "";
    for (int i = 0; i < 60; i++) reason = text_of("%sword\r ", reason);
    add_with(&w, "cpu", 1, TL_STATUS_FAILED, reason, "");
    finish_run(&w);
    const char *text = printed();
    HAS(text, "\\x0a\\x1b[2J");
    HAS(text, "é\\x9b");
    cr_assert(!strpbrk(text, "\033\r") && count_of(text, "word") == 60);
    for (size_t size; *text; text += size + 1) cr_assert_leq(size = strcspn(text, "\n"), 110);
}

static bool uses_colour_on_a_terminal(void) {
    int controller, terminal;
    if (openpty(&controller, &terminal, NULL, NULL, NULL) != 0) cr_skip_test("no pseudo-terminals");
    FILE *out = fdopen(terminal, "w");
    tl_report_run(open_run("t.db", "latest"), out);
    char first = 0;
    cr_assert_eq(read(controller, &first, 1), 1);
    fclose(out);
    close(controller);
    return first == '\033';
}

Test(terminal, colour_needs_a_terminal_without_no_color) {
    writer w = begin_run("t.db", "");
    finish_run(&w);
    HAS(printed(), "Nothing ran");
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    cr_assert(uses_colour_on_a_terminal());
    setenv("NO_COLOR", "1", 1);
    cr_assert_not(uses_colour_on_a_terminal());
}

Test(terminal, an_unverified_result_shows_no_error) {
    const tl_figure mark = {"unverified", 1, NAN};
    cr_expect_str_eq(tl_format_error(mark).text, "unverified");
    cr_expect_str_eq(tl_format_figure(mark).text, "unverified");
}
