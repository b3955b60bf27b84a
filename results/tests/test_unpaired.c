#include "results/tests/support.h"

#include "results/compare/runs.h"
#include "results/compare/unpaired.h"
#include <stdlib.h>

TestSuite(unpaired, .timeout = 120);

Test(unpaired, students_quantiles_are_scipys) {
    NEAR(tl_student_quantile(0.025, 1), 12.706204736174705);
    NEAR(tl_student_quantile(0.025, 2), 4.302652729749464);
    NEAR(tl_student_quantile(0.005, 3), 5.840909309733357);
    NEAR(tl_student_quantile(0.001, 8), 4.500790933723724);
    NEAR(tl_student_quantile(1e-06, 17), 7.036486856753768);
    NEAR(tl_student_quantile(0.025, 1000), 1.9623390808264085);
}

/* scipy.stats.ttest_ind(equal_var=False, trim=1/8) on the logarithms, with whole degrees. */
Test(unpaired, the_interval_is_yuens) {
    double base[] = {10, 11, 9.5, 10.4, 10.1, 9.8, 30, 10.2};
    double head[] = {12, 11, 13, 12.5, 11.2, 12.1, 11.7, 5};
    const tl_interval ratio =
        tl_unpaired_ratio(tl_summarise(base, 8), tl_summarise(head, 8), 0, 0.025);
    NEAR(ratio.median, 1.145996414571388);
    NEAR(ratio.low, 1.0608119167114145);
    NEAR(ratio.high, 1.2380213320772406);
}

enum { CASES = 200, ROUNDS = 5 };

typedef struct made_run {
    tl_run run;
    tl_result results[CASES];
    tl_round rounds[CASES][ROUNDS];
    double samples[CASES][ROUNDS];
    char names[CASES][12];
} made_run;

typedef enum noise { NORMAL, HEAVY_TAIL, TWO_MODES, DRIFT, NOISES } noise;

static double normal(void) { return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()); }

/* `moment` runs from 0 to 1 over both runs. */
static double draw(noise kind, double moment) {
    switch (kind) {
    case HEAVY_TAIL: return exp(0.01 * normal()) * (1 + 0.01 / pow(1 - drand48(), 0.7));
    case TWO_MODES: return exp(0.005 * normal()) * (drand48() < 0.5 ? 1 : 1.2);
    case DRIFT: return exp(0.005 * normal()) * (1 + 0.2 * moment);
    default: return exp(0.01 * normal());
    }
}

static void make_run(made_run *made, int side, noise kind, double first_case_factor) {
    made->run = (tl_run){.uuid = side ? "b" : "a",
                         .version = "",
                         .commit = "",
                         .machine = "",
                         .kind = "run",
                         .complete = true,
                         .results = made->results,
                         .result_count = CASES};
    for (int c = 0; c < CASES; c++) {
        snprintf(made->names[c], sizeof made->names[c], "%d", c);
        made->results[c] = (tl_result){.suite = "",
                                       .case_name = made->names[c],
                                       .backend = "",
                                       .workload = "",
                                       .input_hash = "",
                                       .output_hash = "",
                                       .rounds = made->rounds[c],
                                       .round_count = ROUNDS};
        for (int r = 0; r < ROUNDS; r++) {
            made->samples[c][r] =
                draw(kind, (side * ROUNDS + r) / (2.0 * ROUNDS)) * (c ? 1 : first_case_factor);
            made->rounds[c][r] = (tl_round){.hot = &made->samples[c][r], .hot_count = 1};
        }
    }
}

static int count_failures(noise kind, double first_case_factor, int trials) {
    static made_run base, head;
    int failures = 0;
    while (trials--) {
        make_run(&base, 0, kind, 1);
        make_run(&head, 1, kind, first_case_factor);
        tl_comparison *comparison;
        MUST(tl_compare_runs(&(tl_run_side){.name = "a", .run = &base.run},
                             &(tl_run_side){.name = "b", .run = &head.run},
                             &(tl_compare_rules){.threshold = 0.03}, &comparison, &error));
        failures += tl_comparison_exit_status(comparison) == 1;
        tl_comparison_free(comparison);
    }
    return failures;
}

Test(unpaired, two_hundred_unchanged_cases_rarely_fail) {
    srand48(1);
    for (noise kind = NORMAL; kind < NOISES; kind++)
        cr_assert_leq(count_failures(kind, 1, 200), 2, "noise %d", kind);
}

Test(unpaired, one_of_them_eighteen_percent_slower_is_caught) {
    srand48(2);
    cr_assert_geq(count_failures(NORMAL, 1.18, 40), 36);
}
