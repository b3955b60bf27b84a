#include "results/tests/support.h"

#include "reports/page/html.h"
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

SCRATCH_SUITE(html);

static tl_run *sweep(const char *label) {
    writer w = begin_run("t.db", label);
    for (int n = 4; n <= 16; n *= 2) {
        add_result(&w, eigh_result("cpu", n, 100, "f32"), n * 1e-4, 2);
        add_result(&w, eigh_result("openblas", n, 100, "f32"), n * 4e-4, 2);
    }
    tl_result wrong = eigh_result("cpu", 32, 100, "f32");
    wrong.status = TL_STATUS_WRONG;
    wrong.reason = "residual too large";
    add_result(&w, wrong, 0, 0);
    finish_run(&w);
    return open_run("t.db", "latest");
}

static bool write_page(tl_run *const *runs, size_t count, const char *dir, tl_error *err) {
    return tl_report_html(&(tl_report){.runs = runs, .run_count = count}, dir, err);
}

static const char *page_of(tl_run *const *runs, size_t count) {
    MUST(write_page(runs, count, "out/deep", &error));
    cr_assert_eq(count_files("out/deep"), 1);
    return read_file("out/deep/index.html", NULL);
}

static void check_order(const char *text, const char *const *parts) {
    for (; *parts; parts++) {
        HAS(text, *parts);
        text = strstr(text, *parts);
    }
}

static void use_gnuplot_that(const char *does) {
    write_file("gnuplot", text_of("#!/bin/sh\n%s\n", does));
    cr_assert(chmod("gnuplot", 0755) == 0);
    setenv("PATH", text_of(".:%s", getenv("PATH")), 1);
}

Test(html, has_problems_first_then_plots_table_and_machine) {
    tl_run *run = sweep("");
    const char *page = page_of(&run, 1);
    check_order(page,
                (const char *[]){"Some results are wrong", "residual too large",
                                 "<b>4.00x</b> the speed of openblas", "Time per matrix", "<svg",
                                 "Speed-up over openblas", "Fraction of the", "Worst error by n",
                                 "All results", "trueline run quick", "0.3.21", "</html>", NULL});
    cr_assert(count_of(page, "<svg") == 8 && count_of(page, "</svg>") == 8);
    cr_assert_eq(count_of(page, "<g ") + count_of(page, "<g>"), count_of(page, "</g>"));
    cr_assert_eq(count_of(page, "</title></use>"), 6 + 3 + 6 + 7 + 6 + 6);
    check_order(page, (const char *[]){"series colour0", "<title>cpu: 4.02 us", "series colour1",
                                       "<title>openblas: 16.1 us", NULL});
    cr_assert_eq(count_of(page, "<script"), 1);
    LACKS(page, " src=");
    cr_assert_eq(count_of(page, "href="), count_of(page, "href='#") + count_of(page, "href=\"#"));
}

Test(html, points_without_intervals_keep_their_colours_and_names) {
    writer w = begin_run("t.db", "");
    add_result(&w, eigh_result("cpu", 3, 1, "f32"), 1e-3, 1);
    add_result(&w, eigh_result("openblas", 3, 1, "f32"), 2e-3, 1);
    finish_run(&w);
    tl_run *run = open_run("t.db", "latest");
    check_order(page_of(&run, 1),
                (const char *[]){"series colour0", "series colour0", "series colour0", "gpPt6",
                                 "<title>cpu: 1.00 ms", "series colour1", "gpPt4",
                                 "<title>openblas: 2.00 ms", "</svg>", "Speed-up over", NULL});
}

Test(html, runs_come_newest_first_with_unique_ids) {
    tl_run *runs[2];
    runs[0] = sweep("older");
    runs[1] = sweep("newer");
    const char *page = page_of(runs, 2);
    check_order(page, (const char *[]){"<h2>Run 2: newer", "<h2>Run 1: older", NULL});
    for (const char *at = page; (at = strstr(at, " id=")); at++) {
        const char *id = text_of("%.*s", (int)strcspn(at + 5, "'\"") + 6, at);
        cr_assert_eq(count_of(page, id), 1, "%s", id);
    }
    for (const char *at = page; (at = strstr(at, "href='#")); at++)
        HAS(page, text_of(" id='%.*s'", (int)strcspn(at + 7, "'"), at + 7));
}

Test(html, users_text_never_reaches_gnuplot_and_stays_text) {
    writer w = begin_run("t.db", AWKWARD);
    add_backend(&w, (tl_run_backend){.name = AWKWARD, .device = AWKWARD});
    for (int n = 0; n < 5; n++) {
        tl_result result = eigh_result(AWKWARD, n, 1, "f32");
        result.case_name = text_of("%s @0@ %d", AWKWARD, n);
        result.workload = result.suite = result.kernel = result.note = result.item = result.axis =
            AWKWARD;
        json_object_object_add(result.params, AWKWARD, json_object_new_int(n));
        json_object_object_del(result.params, "n");
        if (n == 4) json_object_object_add(result.params, "input", json_object_new_string(AWKWARD));
        add_result(&w, result, 1e-3, 1);
    }
    finish_run(&w);
    use_gnuplot_that("tee script | PATH=${PATH#.:} gnuplot \"$@\"");
    tl_run *run = open_run("t.db", "latest");
    const char *page = page_of(&run, 1), *script = read_file("script", NULL);
    HAS(script, "plot ");
    LACKS(script, "touch");
    cr_assert_neq(access("ran", F_OK), 0);
    LACKS(page, "=<b>");
    LACKS(page, "\033");
    HAS(strstr(page, "<text"), "=&#60;b&#62;&#34;a&#34;,&#39;b&#39;&#38;`touch ran`@x_{y}^\\ %s;");
}

Test(html, extreme_values_can_be_drawn) {
    const double times[] = {0, 1e-300, 1e-9, 1, 1e300};
    for (size_t i = 0; i < TL_COUNT(times); i++) {
        writer w = begin_run("t.db", "");
        tl_result result = eigh_result("cpu", 3, 1, "f32");
        result.numerics = json_of(text_of("{\"residual\": %g}", times[i]));
        result.tolerances =
            json_of(text_of("{\"residual\": %g}", times[(i + 1) % TL_COUNT(times)]));
        add_result(&w, result, times[i], 2);
        add_result(&w, eigh_result("openblas", 3, 1, "f32"), 1, 1);
        finish_run(&w);
        tl_run *run = open_run("t.db", "latest");
        HAS(page_of(&run, 1), "<svg");
    }
}

Test(html, without_gnuplot_the_tables_come_and_the_reason_is_given) {
    tl_run *run = sweep("");
    setenv("PATH", "nowhere", 1);
    REFUSED(write_page(&run, 1, "out", &error), TL_E_ABSENT, "gnuplot is not on the PATH");
    check_order(read_file("out/index.html", NULL),
                (const char *[]){"There are no plots", "some_kernel", NULL});
    use_gnuplot_that("echo 'unknown terminal' >&2; exit 1");
    REFUSED(write_page(&run, 1, "out", &error), TL_E_DEVICE, "unknown terminal");
    use_gnuplot_that("exit 0");
    REFUSED(write_page(&run, 1, "out", &error), TL_E_DEVICE, "drew 0 of 8");
}

Test(html, a_page_that_cannot_be_put_in_place_leaves_nothing_behind) {
    write_file("file", "mine");
    REFUSED(write_page(NULL, 0, "file", &error), TL_E_IO, "Not a directory");
    cr_assert(mkdir("out", 0755) == 0 && mkdir("out/index.html", 0755) == 0);
    REFUSED(write_page(NULL, 0, "out", &error), TL_E_IO, "out/index.html");
    cr_assert(count_files("out") == 1 && !strcmp(read_file("file", NULL), "mine"));
}
