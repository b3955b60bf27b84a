/* The gate's test, on simulated machines whose truth is known. */
#include "engine/base/random.h"
#include "results/compare/sequence.h"

#include <criterion/criterion.h>
#include <math.h>

typedef enum noise { NORMAL, HEAVY_TAILS, TWO_MODES, DRIFT, SECOND_IS_FASTER, NOISES } noise;

typedef struct machine {
    tl_random random;
    noise kind;
    double spread, level;
} machine;

static double normal(tl_random *random) {
    const double radius = sqrt(-2 * log(1 - tl_random_unit(random)));
    return radius * cos(2 * M_PI * tl_random_unit(random));
}

static double run_process(machine *m, bool is_second) {
    const double usual = exp(m->spread * normal(&m->random)), chance = tl_random_unit(&m->random);
    switch (m->kind) {
    case HEAVY_TAILS: return usual * (1 + m->spread * tan(M_PI / 2 * chance));
    case TWO_MODES: return usual * (chance < 0.4 ? 1.2 : 1);
    case DRIFT: return usual * exp(m->level += 0.005 + 0.02 * normal(&m->random));
    case SECOND_IS_FASTER: return usual * (is_second ? 0.98 : 1);
    default: return usual;
    }
}

static void add_pair(machine *m, double ratio, tl_sequence *sequence) {
    const bool head_first = tl_random_below(&m->random, 2);
    const double first = run_process(m, false), second = run_process(m, true);
    if (!tl_sequence_add(sequence, head_first ? second : first,
                         ratio * (head_first ? first : second)))
        cr_assert_fail();
}

/* Looks after every pair, as the gate does. */
static tl_finding play(machine *m, double ratio, double risk, double threshold, size_t most) {
    tl_sequence sequence = {0};
    tl_interval interval;
    do {
        add_pair(m, ratio, &sequence);
        interval = tl_sequence_ratio(&sequence, risk);
    } while (!tl_sequence_is_settled(interval, threshold) && sequence.count < most);
    tl_sequence_clear(&sequence);
    return tl_finding_of_ratio(interval, threshold);
}

static machine make_machine(uint64_t seed, uint64_t index) {
    machine m = {.random = tl_random_for(seed, index), .kind = (noise)(index % NOISES)};
    m.spread = 0.005 + 0.045 * tl_random_unit(&m.random);
    return m;
}

Test(sequence, gates_of_200_unchanged_cases_rarely_fail) {
    enum { GATES = 200, CASES = 200 };
    int failed = 0, undecided = 0;
    for (uint64_t gate = 0; gate < GATES; gate++) {
        bool fails = false;
        for (uint64_t i = 0; i < CASES; i++) {
            machine m = make_machine(gate, i);
            const tl_finding finding = play(&m, 1, tl_sequence_risk(CASES), 0.03, 400);
            fails = fails || finding == TL_FINDING_SLOWER;
            undecided += finding == TL_FINDING_INCONCLUSIVE;
        }
        failed += fails;
    }
    cr_expect_leq(failed, GATES / 100);
    cr_expect_leq(undecided, GATES * CASES / 10, "never deciding would be no achievement");
}

Test(sequence, five_percent_is_caught_among_200_cases) {
    for (uint64_t i = 0; i < 500; i++) {
        machine m = make_machine(1000, i);
        cr_assert_eq(play(&m, 1.05, tl_sequence_risk(200), 0.03, 5000), TL_FINDING_SLOWER,
                     "case %d", (int)i);
    }
}

/* With no threshold to shelter it, and a risk large enough to count. */
Test(sequence, repeated_looks_stay_within_the_risk) {
    enum { TRIALS = 1000, PAIRS = 200 };
    int alarms = 0;
    for (uint64_t i = 0; i < TRIALS; i++) {
        machine m = make_machine(2000, i);
        tl_sequence sequence = {0};
        bool alarm = false;
        while (!alarm && sequence.count < PAIRS) {
            add_pair(&m, 1, &sequence);
            alarm = tl_sequence_ratio(&sequence, 0.1).low > 1;
        }
        alarms += alarm;
        tl_sequence_clear(&sequence);
    }
    cr_expect_leq(alarms, TRIALS / 10);
    cr_expect_geq(alarms, TRIALS / 50, "the interval is wider than it need be");
}

static tl_change judge_pairs(size_t count, double (*base)(size_t), double (*head)(size_t)) {
    tl_sequence sequence = {0};
    for (size_t i = 0; i < count; i++) cr_assert(tl_sequence_add(&sequence, base(i), head(i)));
    tl_change change = {.threshold = 0.03};
    tl_change_judge_times(&change, &sequence, tl_sequence_risk(1));
    cr_expect(isfinite(tl_sequence_pairs_needed(&sequence, tl_sequence_risk(1), 0.03)));
    tl_sequence_clear(&sequence);
    return change;
}

static double ten(size_t i) { return 10 + 0 * (double)i; }
static double twenty(size_t i) { return 2 * ten(i); }
static double eighteen_percent_more(size_t i) { return 1.18 * ten(i); }
static double twenty_and_ten(size_t i) { return i % 2 ? 10 : 20; }
static double ten_and_twenty(size_t i) { return i % 2 ? 20 : 10; }
static double drifting_first(size_t i) { return 10 + 0.02 * (double)(2 * i + i % 2); }
static double drifting_second(size_t i) { return 10 + 0.02 * (double)(2 * i + 1 - i % 2); }

Test(sequence, a_machine_that_drifts_by_a_fifth_changes_nothing) {
    cr_expect_eq(judge_pairs(50, drifting_first, drifting_second).verdict, TL_FINDING_SAME);
}

Test(sequence, eighteen_percent_slower_exits_with_1) {
    const tl_change change = judge_pairs(20, ten, eighteen_percent_more);
    cr_expect_float_eq(change.ratio.median, 1.18, 1e-12);
    cr_expect_eq(tl_change_exit_status(&change), 1);
    cr_expect_eq(judge_pairs(20, eighteen_percent_more, ten).verdict, TL_FINDING_FASTER);
}

Test(sequence, one_sample_or_five_equal_ones_decide_nothing) {
    for (size_t count = 0; count <= 5; count++) {
        cr_expect_eq(judge_pairs(count, ten, twenty).verdict, TL_FINDING_INCONCLUSIVE);
        cr_expect_eq(judge_pairs(count, ten, ten).verdict, TL_FINDING_INCONCLUSIVE);
    }
    cr_expect_eq(judge_pairs(5, ten, ten).spread, 0);
}

Test(sequence, twenty_and_ten_on_both_sides_is_no_change) {
    cr_expect_eq(judge_pairs(100, twenty_and_ten, twenty_and_ten).verdict, TL_FINDING_SAME);
    const tl_change crossed = judge_pairs(100, twenty_and_ten, ten_and_twenty);
    cr_expect_float_eq(crossed.ratio.median, 1, 1e-12);
    cr_expect_eq(crossed.verdict, TL_FINDING_INCONCLUSIVE);
}

/* All of n coins fall alike with a chance of 2^-n, so no valid test at 0.001 can need under 10. */
Test(sequence, the_fewest_pairs_that_decide) {
    cr_expect_eq(judge_pairs(9, ten, twenty).verdict, TL_FINDING_INCONCLUSIVE);
    cr_expect_eq(judge_pairs(12, ten, twenty).verdict, TL_FINDING_SLOWER);
}

Test(sequence, the_pairs_that_it_asks_for_mostly_suffice) {
    int settled = 0;
    for (uint64_t i = 0; i < 200; i++) {
        machine m = {.random = tl_random_for(3000, i), .spread = 0.08};
        tl_sequence sequence = {0};
        while (sequence.count < 30) add_pair(&m, 1, &sequence);
        const double needed = tl_sequence_pairs_needed(&sequence, tl_sequence_risk(5), 0.03);
        tl_sequence_clear(&sequence);
        settled +=
            play(&m, 1, tl_sequence_risk(5), 0.03, (size_t)needed) != TL_FINDING_INCONCLUSIVE;
    }
    cr_expect_geq(settled, 140);
}

Test(finding, follows_the_rule_at_its_edges) {
    static const struct {
        tl_interval ratio;
        tl_finding finding;
    } rows[] = {{{1.25, 1.01, 2}, TL_FINDING_SLOWER},
                {{1.25, 1, 2}, TL_FINDING_INCONCLUSIVE},
                {{1.24, 1.1, 1.3}, TL_FINDING_INCONCLUSIVE},
                {{1.2, 1.1, 1.24}, TL_FINDING_SAME},
                {{0.8, 0.5, 0.99}, TL_FINDING_FASTER},
                {{0.81, 0.5, 0.99}, TL_FINDING_SAME},
                {{0.5, 0.4, 1}, TL_FINDING_SAME},
                {{9, NAN, NAN}, TL_FINDING_INCONCLUSIVE}};
    for (size_t i = 0; i < TL_COUNT(rows); i++)
        cr_expect_eq(tl_finding_of_ratio(rows[i].ratio, 0.25), rows[i].finding, "row %zu", i);
}
