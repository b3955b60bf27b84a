/* Simulated profiles of 40 functions, with counting noise and processes that differ in speed. */
#include "results/compare/growth.h"
#include <criterion/criterion.h>
#include <stdlib.h>

enum { FUNCTIONS = 40, SAMPLES = 200, PROFILES = 200 };

/* Function 0 does `planted` times the work of each other, which is 1. */
static void sample_process(unsigned short seed[3], double planted, tl_sampled *sampled) {
    const double work = FUNCTIONS - 1 + planted, whole = work * (0.9 + 0.2 * erand48(seed));
    const double each = whole / SAMPLES;
    for (int i = 0; i < FUNCTIONS; i++) sampled[i] = (tl_sampled){.whole = whole};
    for (int i = 0; i < SAMPLES; i++) {
        const double at = work * erand48(seed);
        tl_sampled *hit = &sampled[at < planted ? 0 : 1 + (int)(at - planted)];
        hit->seconds += each;
        hit->squares += each * each;
    }
}

typedef struct outcome {
    int found, missed_truth; /* Profiles that name function 0, and that have any interval wrong. */
} outcome;

static outcome simulate(size_t pairs, double planted) {
    unsigned short seed[3] = {1, 2, 3};
    const double reach = tl_growth_reach(pairs, FUNCTIONS);
    outcome counts = {0};
    for (int profile = 0; profile < PROFILES; profile++) {
        tl_growth growths[FUNCTIONS] = {0};
        for (size_t pair = 0; pair < pairs; pair++) {
            tl_sampled base[FUNCTIONS], head[FUNCTIONS];
            sample_process(seed, 1, base);
            sample_process(seed, planted, head);
            for (int i = 0; i < FUNCTIONS; i++) tl_growth_add(&growths[i], base[i], head[i]);
        }
        bool is_wrong = false;
        for (int i = 0; i < FUNCTIONS; i++) {
            const tl_interval growth = tl_growth_interval(&growths[i], pairs, reach);
            const double truth = i ? 0 : planted - 1;
            is_wrong |= truth < growth.low || truth > growth.high;
            counts.found += i == 0 && growth.low > 0;
        }
        counts.missed_truth += is_wrong;
    }
    return counts;
}

Test(growth, intervals_hold_for_all_functions_at_once) {
    for (size_t pairs = 1; pairs <= 32; pairs *= 2) {
        cr_expect_leq(simulate(pairs, 1).missed_truth, 3, "%zu pairs", pairs);
        cr_expect_leq(simulate(pairs, 3).missed_truth, 3, "%zu pairs", pairs);
    }
}

Test(growth, five_percent_in_one_function_is_found) {
    cr_expect_geq(simulate(12, 3).found, PROFILES - 2);
}
