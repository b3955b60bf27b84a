#include "results/tests/support.h"

#include "engine/base/random.h"
#include "results/records/figures.h"

Test(stats, medians_ignore_what_is_not_finite) {
    cr_assert_eq(tl_median((double[]){3, NAN, 1, INFINITY, 2}, 5), 2);
    cr_assert_eq(tl_median((double[]){4, 1, 2, 3}, 4), 2.5);
    cr_assert(isnan(tl_median(NULL, 0)));
}

Test(stats, one_round_has_no_interval_and_equal_rounds_divide_by_nothing) {
    const tl_interval one = tl_across_rounds((double[]){2}, 1);
    const tl_interval equal = tl_across_rounds((double[]){3, 3, 3, 3, 3}, 5);
    cr_assert(one.median == 2 && isnan(one.low) && isnan(one.high));
    cr_assert(equal.median == 3 && equal.low == 3 && equal.high == 3);
    cr_assert(tl_ratio(equal, one).median == 1.5 && isnan(tl_ratio(equal, one).low));
    cr_assert(tl_ratio(equal, equal).low == 1 && tl_ratio(equal, equal).high == 1);
    cr_assert(isnan(tl_ratio(equal, tl_across_rounds((double[]){0, 0}, 2)).median));
}

/* exp(scipy.stats.ttest_1samp(log(x), 0).confidence_interval()), or the range where it is wider. */
Test(stats, few_rounds_match_scipy) {
    const tl_interval expected[] = {{1.05, 0.572432623256, 1.92162353317},
                                    {1, 0.843551019643, 1.22076716325},
                                    {1.05, 0.866841858294, 1.34459021642},
                                    {1.02, 0.917220157462, 1.3}};
    for (size_t count = 2; count <= 5; count++) {
        const tl_interval got = tl_across_rounds((double[]){1.00, 1.10, 0.95, 1.30, 1.02}, count);
        NEAR(got.median, expected[count - 2].median);
        NEAR(got.low, expected[count - 2].low);
        NEAR(got.high, expected[count - 2].high);
    }
}

/* scipy.stats.quantile_test(arange(1, n + 1)).confidence_interval() */
Test(stats, many_rounds_match_scipy) {
    static const int expected[][3] = {{6, 1, 6},   {8, 1, 8},     {9, 2, 8},        {12, 3, 10},
                                      {20, 6, 15}, {100, 40, 61}, {2000, 956, 1045}};
    static double values[2000];
    for (size_t i = 0; i < TL_COUNT(expected); i++) {
        const int count = expected[i][0];
        for (int k = 0; k < count; k++) values[k] = count - k;
        const tl_interval got = tl_across_rounds(values, (size_t)count);
        cr_assert(got.low == expected[i][1] && got.high == expected[i][2], "%d rounds", count);
    }
}

typedef enum shape { NORMAL, HEAVY_TAILS, SKEWED, TWO_MODES, SHAPES } shape;

/* Each has the median 1. */
static double draw(shape kind, tl_random *random) {
    const double u = 1 - tl_random_unit(random), v = tl_random_unit(random);
    const double normal = sqrt(-2 * log(u)) * cos(2 * M_PI * v);
    switch (kind) {
    case NORMAL: return exp(0.05 * normal);
    case HEAVY_TAILS: return exp(0.02 * fmax(-100, fmin(100, tan(M_PI * (u - 0.5)))));
    case SKEWED: return 1 + 0.1 * (-log(u) - M_LN2);
    default: return u < 0.8 ? 0.98 + 0.04 * u : 1.3 + 0.04 * v; /* One process in five is slow. */
    }
}

static tl_interval measure(shape kind, size_t rounds, double truth, tl_random *random) {
    double values[20];
    for (size_t i = 0; i < rounds; i++) values[i] = truth * draw(kind, random);
    return tl_across_rounds(values, rounds);
}

/* 94.3% is three standard errors below 95%. Two or three rounds of a lopsided distribution fall
 * short of it, as docs/reference/figures.md says. `--verbose` shows the figures. */
Test(stats, intervals_cover_the_truth) {
    enum { TRIALS = 10000 };
    static const char *const names[] = {"normal", "heavy tails", "skewed", "two modes"};
    static const size_t counts[] = {2, 3, 5, 10, 20};
    tl_random random = {1};
    for (shape kind = NORMAL; kind < SHAPES; kind++) {
        for (const size_t *rounds = counts; rounds < counts + TL_COUNT(counts); rounds++) {
            double times = 0, ratios = 0;
            for (int trial = 0; trial < TRIALS; trial++) {
                const tl_interval a = measure(kind, *rounds, 3, &random);
                const tl_interval ratio = tl_ratio(a, measure(kind, *rounds, 2, &random));
                times += (a.low <= 3 && 3 <= a.high) * 100.0 / TRIALS;
                ratios += (ratio.low <= 1.5 && 1.5 <= ratio.high) * 100.0 / TRIALS;
            }
            cr_log_info("%s, %zu rounds: times %.1f%%, ratios %.1f%%", names[kind], *rounds, times,
                        ratios);
            const bool lopsided = *rounds <= 3 && kind >= SKEWED;
            cr_expect(times >= (lopsided ? 90 : 94.3) && times < 99, "%s, %zu", names[kind],
                      *rounds);
            cr_expect(ratios >= 94.3, "%s, %zu", names[kind], *rounds);
        }
    }
}

Test(stats, a_ratio_combines_both_uncertainties) {
    const tl_interval ratio = tl_ratio((tl_interval){6, 6 * exp(-0.3), 6 * exp(0.5)},
                                       (tl_interval){2, 2 * exp(-1.2), 2 * exp(0.4)});
    NEAR(ratio.median, 3);
    NEAR(ratio.low, 3 * exp(-0.5));
    NEAR(ratio.high, 3 * exp(1.3));
}

Test(stats, only_correct_results_on_hardware_are_ranked) {
    const tl_result slow = {.seconds = {4, 4, 4}}, fast = {.seconds = {1, 1, 1}};
    const tl_result emulated = {.seconds = {1, 1, 1}, .emulated = true};
    const tl_result wrong = {.seconds = {1, 1, 1}, .status = TL_STATUS_WRONG};
    cr_assert_eq(tl_speedup(&fast, &slow).median, 4);
    cr_assert(isnan(tl_speedup(&emulated, &slow).median) &&
              isnan(tl_speedup(&slow, &emulated).median));
    cr_assert(isnan(tl_speedup(&wrong, &slow).median) && isnan(tl_speedup(&fast, NULL).median));
}

Test(stats, the_worst_figure_is_nearest_its_tolerance, .init = enter_scratch,
     .fini = leave_scratch) {
    tl_result result = {
        .numerics = json_of("{\"free\": 1e9, \"big\": 10, \"small\": 0.5, \"exact\": 0}"),
        .tolerances = json_of("{\"free\": null, \"big\": 50, \"small\": 1, \"exact\": 0}")};
    cr_assert_str_eq(tl_worst_figure(&result).name, "small");
    json_object_object_add(result.numerics, "big", NULL);
    cr_assert_str_eq(tl_worst_figure(&result).name, "big");
}
