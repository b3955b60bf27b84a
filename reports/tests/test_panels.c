#include "results/tests/support.h"

#include "engine/base/random.h"
#include "reports/panels/panels.h"

static tl_result results[200];
static tl_run_backend backends[] = {{.name = "cpu", .absent = ""},
                                    {.name = "openblas", .absent = "", .baseline = true}};
static tl_run run = {.backends = backends, .backend_count = 2, .results = results};
static tl_cases cases;
static tl_panels panels;

static void clear(void) {
    tl_panels_free(&panels);
    tl_cases_free(&cases);
    run.result_count = 0;
}

static void leave(void) {
    clear();
    leave_scratch();
}

TestSuite(panels, .init = enter_scratch, .fini = leave);

/* On both back ends; cpu is four times as fast, at n microseconds for a matrix. */
static void add_case(int n, int batch, const char *dtype) {
    for (size_t b = 0; b < 2; b++) {
        tl_result *result = &results[run.result_count++];
        *result = eigh_result(backends[b].name, n, batch, dtype);
        const double seconds = (b ? 4e-6 : 1e-6) * fmax(n, 1) * batch;
        result->seconds = (tl_interval){seconds, seconds * 0.9, seconds * 1.1};
        result->limit_fraction = 0.1;
        result->known_wrong = "";
    }
}

static void make(void) {
    MUST(tl_cases_make(&run, &cases, &error));
    MUST(tl_panels_make(&cases, &panels, &error));
}

Test(panels, large_batches_share_a_curve_and_single_matrices_have_their_own) {
    for (int n = 4; n <= 16; n *= 2) {
        add_case(n, 1024 / n, "f32");
        add_case(n, 1, "f32");
        add_case(n, 64, "f64");
    }
    for (int batch = 2; batch <= 8; batch *= 2) add_case(8, batch, "f32");
    add_case(5, 7, "c64");
    make();
    const char *const titles[] = {"eigh: dtype=f32, batch=64 to 256",
                                  "eigh: dtype=f32, batch=1",
                                  "eigh: dtype=f64, batch=64",
                                  "eigh: n=8, dtype=f32",
                                  "eigh: other cases",
                                  "eigh"};
    cr_assert_eq(panels.panel_count, TL_COUNT(titles));
    for (size_t i = 0; i < TL_COUNT(titles); i++) cr_assert_str_eq(panels.at[i].title, titles[i]);
    const tl_plot *time = &panels.plots[0], *speedup = &panels.plots[1];
    cr_assert_str_eq(time->title, "Time per matrix");
    cr_assert(time->point_count == 6 && speedup->point_count == 3 && time->points->at == 4);
    NEAR(time->points->value.median, 4e-6);
    NEAR(time->points->value.high, 4.4e-6);
    NEAR(speedup->points->value.median, 4);
    cr_assert_str_eq(panels.plots[panels.at[3].first_plot].axis, "batch");
}

Test(panels, wrong_and_emulated_results_appear_only_under_accuracy) {
    add_case(4, 1, "f32");
    add_case(8, 1, "f32");
    results[0].emulated = true;
    results[2].status = TL_STATUS_WRONG;
    results[2].numerics = json_of("{\"residual\": null}");
    make();
    for (const tl_plot *plot = panels.plots; plot < panels.plots + panels.plot_count; plot++)
        cr_assert_eq(plot->point_count, plot->quantity == TL_ERROR ? 4 : 2);
    const tl_plot *accuracy = &panels.plots[panels.plot_count - 1];
    cr_assert(accuracy->reference == 50 && accuracy->points[2].value.median > 50);
    NEAR(accuracy->points[0].value.median, 1.5);
}

Test(panels, every_timed_result_is_plotted_once_and_no_curve_doubles_back) {
    tl_random random = {5};
    for (int trial = 0; trial < 60; trial++) {
        clear();
        for (int i = 0; i < 60; i++)
            if (tl_random_below(&random, 60) <= (uint64_t)trial)
                add_case(i % 6, 1 << (i / 6 % 5), i < 30 ? "f32" : "f64");
        make();
        int seen[TL_COUNT(results)] = {0};
        for (const tl_plot *plot = panels.plots; plot < panels.plots + panels.plot_count; plot++) {
            for (const tl_point *p = plot->points; p < plot->points + plot->point_count; p++) {
                seen[p->result - results] += plot->quantity == TL_TIME;
                bool sound = plot->rows || p->at > 0;
                for (const tl_point *q = plot->points; q < p; q++)
                    sound &= p->series != q->series || p->at != q->at;
                if (!sound) cr_assert_fail("trial %d: %s", trial, plot->title);
            }
        }
        for (size_t i = 0; i < run.result_count; i++) cr_assert_eq(seen[i], 1, "trial %d", trial);
    }
}
