/* All of the gate's tests together, on simulated machines whose truth is known. */
#include "engine/base/random.h"
#include "results/base/members.h"
#include "results/compare/evidence.h"

#include <criterion/criterion.h>
#include <math.h>

static const double THRESHOLD = 0.03;

/* A process takes `time`, with log-normal noise, and `stall` times that with a chance of `rate`. */
typedef struct program {
    double time, spread, rate, stall;
} program;

static double normal(tl_random *random) {
    const double radius = sqrt(-2 * log(1 - tl_random_unit(random)));
    return radius * cos(2 * M_PI * tl_random_unit(random));
}

static double run(const program *p, tl_random *random) {
    const double usual = p->time * exp(p->spread * normal(random));
    return tl_random_unit(random) < p->rate ? usual * p->stall : usual;
}

typedef struct trial {
    program base, head;
    size_t cases, undecided; /* In the gate. */
    size_t least, most;      /* Pairs. */
    bool has_figure;         /* A noisy one that is the same on both sides. */
} trial;

static void add_pair(tl_evidence *e, const trial *t, tl_random *random) {
    const double base = run(&t->base, random), head = run(&t->head, random);
    if (!tl_evidence_add_times(e, (tl_process_time){base, base}, (tl_process_time){head, head},
                               e->typical.count % 16 == 1))
        cr_assert_fail();
    if (!t->has_figure) return;
    const tl_figure_kind kind = {
        .name = "rate", .unit = "", .threshold = THRESHOLD, .is_rough = true};
    const double before = exp(0.05 * normal(random)), after = exp(0.05 * normal(random));
    if (!tl_gated_figure_add(tl_evidence_figure(e, &kind), before, after)) cr_assert_fail();
}

/* Looks after every pair, as the gate does. The caller frees the comparison, of one change. */
static tl_comparison *play(const trial *t, tl_random *random) {
    tl_evidence e = {.threshold = THRESHOLD,
                     .risk = tl_sequence_risk(t->cases),
                     .base_check = run(&t->base, random),
                     .head_check = run(&t->head, random),
                     .check_is_a_pair = true};
    while (e.typical.count < t->most && !tl_evidence_is_slower(&e) &&
           !(e.typical.count >= t->least && tl_evidence_is_settled(&e, true)))
        add_pair(&e, t, random);
    tl_comparison *comparison = tl_comparison_new();
    tl_evidence_judge(&e, t->undecided, tl_comparison_add(comparison, "suite", "case", "none"));
    tl_evidence_clear(&e);
    return comparison;
}

typedef struct tally {
    int slower, leaning, same, by_mean;
} tally;

static void count(tally *total, const trial *t, tl_random *random) {
    tl_comparison *comparison = play(t, random);
    const tl_change *change = comparison->changes;
    total->slower += change->verdict == TL_FINDING_SLOWER;
    total->leaning += change->leans_slower;
    total->same += change->verdict == TL_FINDING_SAME;
    total->by_mean += strcmp(change->moved, TL_MOVED_MEAN) == 0;
    tl_comparison_free(comparison);
}

static tally repeat(trial t, int times) {
    tally total = {0};
    tl_random random = tl_random_for(7, t.most);
    for (int i = 0; i < times; i++) count(&total, &t, &random);
    return total;
}

/* One case in ten has natural stalls, and one in twenty gets only 3 to 6 pairs. */
Test(evidence, at_most_2_in_1000_gates_of_200_unchanged_cases_fail) {
    enum { GATES = 1000, CASES = 200, STARVED = 20 };
    int failed = 0, red = 0, same = 0;
    for (uint64_t gate = 0; gate < GATES; gate++) {
        tl_random random = tl_random_for(gate, 0);
        tally total = {0};
        for (size_t i = 0; i < CASES; i++) {
            const program p = {1, 0.005 + 0.025 * tl_random_unit(&random), i % 11 ? 0 : 0.125, 9};
            const size_t most = i % STARVED ? 80 : 3 + tl_random_below(&random, 4);
            count(&total, &(trial){p, p, CASES, CASES / STARVED, 24, most, i % 4 == 0}, &random);
        }
        failed += total.slower > 0;
        red += total.slower + total.leaning > 0;
        same += total.same;
    }
    cr_log_info("%d of %d gates fail, and %d fail or lean", failed, GATES, red);
    cr_expect_leq(failed, 2);
    cr_expect_geq(same, GATES * CASES * 3 / 4, "never deciding would be no achievement");
}

Test(evidence, one_run_in_eight_that_is_nine_times_slower_moves_the_mean) {
    const tally t =
        repeat((trial){{1, 0.03, 0, 1}, {1, 0.03, 0.125, 9}, 1, 1, 48, 400, false}, 200);
    cr_expect_geq(t.by_mean, 198);
}

Test(evidence, a_rare_long_stall_is_never_the_same_once_it_is_seen) {
    const tally t =
        repeat((trial){{1, 0.01, 0, 1}, {1, 0.01, 0.01, 200}, 1, 1, 600, 600, false}, 50);
    cr_expect_eq(t.same, 0);
}

Test(evidence, natural_stalls_mostly_end_as_the_same) {
    const program p = {1, 0.02, 0.125, 9};
    const tally t = repeat((trial){p, p, 1, 1, 48, 1000, false}, 300);
    cr_expect_leq(t.slower + t.leaning, 1);
    cr_expect_geq(t.same, 255);
}

Test(evidence, twice_the_time_is_decided_from_two_pairs_and_the_check) {
    const program base = {2, 0.03, 0, 1}, head = {4, 0.03, 0, 1};
    cr_expect_eq(repeat((trial){base, head, 1, 1, 2, 2, false}, 100).slower, 100);
    const tally one = repeat((trial){base, head, 1, 1, 1, 1, false}, 100);
    cr_expect_eq(one.slower, 0);
    cr_expect_eq(one.leaning, 100);
}

Test(evidence, a_fifth_more_leans_after_four_pairs) {
    const tally t = repeat((trial){{1, 0.02, 0, 1}, {1.2, 0.02, 0, 1}, 1, 1, 4, 4, false}, 200);
    cr_expect_geq(t.slower + t.leaning, 190);
}

/* With stalls of one in eight, three of head's six runs and none of base's stall in 1.3% of gates.
 */
Test(evidence, few_pairs_of_unchanged_code_rarely_lean_and_are_never_the_same) {
    for (size_t pairs = 3; pairs <= 6; pairs++) {
        const program steady = {1, 0.04, 0, 1}, stalling = {1, 0.04, 0.125, 9};
        const tally a = repeat((trial){steady, steady, 1, 1, pairs, pairs, false}, 3000);
        const tally b = repeat((trial){stalling, stalling, 1, 1, pairs, pairs, false}, 3000);
        cr_expect_leq(a.slower + a.leaning, 10, "%zu pairs: %d", pairs, a.slower + a.leaning);
        cr_expect_leq(b.slower, 3, "%zu pairs: %d", pairs, b.slower);
        cr_expect_leq(b.leaning, 55, "%zu pairs: %d", pairs, b.leaning);
        cr_expect_eq(a.same + b.same, 0);
    }
}

Test(evidence, three_stalls_that_base_never_has_lean) {
    tl_evidence e = {.threshold = THRESHOLD, .risk = tl_sequence_risk(1)};
    tl_comparison *comparison = tl_comparison_new();
    for (int pair = 0; pair < 8; pair++) {
        const double head = pair % 3 == 1 ? 10 : 1;
        cr_assert(tl_evidence_add_times(&e, (tl_process_time){1, 1}, (tl_process_time){head, head},
                                        false));
        tl_change *change = tl_comparison_add(comparison, "suite", "case", "none");
        tl_evidence_judge(&e, 1, change);
        cr_expect_eq(change->leans_slower, pair == 7, "after pair %d", pair);
    }
    tl_comparison_free(comparison);
    tl_evidence_clear(&e);
}

Test(evidence, a_stall_within_every_process_is_decided_from_few_pairs) {
    tl_evidence e = {.threshold = THRESHOLD, .risk = tl_sequence_risk(1)};
    tl_comparison *comparison = tl_comparison_new();
    for (int pairs = 1; pairs <= 4; pairs++) {
        cr_assert(
            tl_evidence_add_times(&e, (tl_process_time){1, 1}, (tl_process_time){1, 4}, false));
        tl_change *change = tl_comparison_add(comparison, "suite", "case", "none");
        tl_evidence_judge(&e, 1, change);
        cr_expect_eq(change->leans_slower, pairs == 3);
        cr_expect_str_eq(change->moved, pairs < 4 ? "" : TL_MOVED_MEAN);
    }
    tl_comparison_free(comparison);
    tl_evidence_clear(&e);
}

/* With 59 runs, a stall of one in 20 is missed with a chance of 0.95^59, just under 5%. */
Test(evidence, it_says_how_rare_a_stall_could_have_been_missed) {
    tl_random random = tl_random_for(1, 1);
    tl_comparison *comparison =
        play(&(trial){{1, 0, 0, 1}, {1, 0, 0, 1}, 1, 1, 59, 59, false}, &random);
    cr_expect_float_eq(comparison->changes->missed_stall_rate, 0.0495, 1e-4);
    tl_comparison_free(comparison);
}

Test(figure, zero_negative_and_rising_values_are_judged_in_their_direction) {
    static const struct {
        double base, head;
        bool higher_is_better;
        const char *verdict;
    } rows[] = {{0, 3, false, "worse"},    {3, 0, false, "better"},    {0, 0, false, "same"},
                {0.9, 0.8, true, "worse"}, {0.8, 0.9, true, "better"}, {-2, -1, false, "worse"},
                {-1, 1, true, "better"},   {100, 102, false, "same"}};
    for (size_t i = 0; i < TL_COUNT(rows); i++) {
        tl_gated_figure figure;
        const tl_figure_kind kind = {"f", "", rows[i].higher_is_better, .threshold = THRESHOLD};
        cr_assert(tl_gated_figure_init(&figure, &kind));
        for (int pair = 0; pair < 20; pair++)
            cr_assert(tl_gated_figure_add(&figure, rows[i].base, rows[i].head));
        tl_comparison *comparison = tl_comparison_new();
        tl_change *change = tl_comparison_add(comparison, "suite", "case", "none");
        tl_gated_figure_judge(&figure, (tl_figure_standard){.risk = 1e-3}, change);
        cr_expect_str_eq(tl_json_string(tl_json_member(change->figures, "f"), "verdict"),
                         rows[i].verdict, "row %zu", i);
        tl_comparison_free(comparison);
        tl_gated_figure_clear(&figure);
    }
}
