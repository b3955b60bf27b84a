#include "results/compare/imported.h"

#include "results/base/json.h"
#include "results/import/import.h"
#include "results/import/meaning.h"
#include "results/import/names.h"
#include "results/records/figures.h"
#include <stdlib.h>
#include <string.h>

/* Nothing says how noisy a bare value is, so only this factor is taken to be beyond noise. */
static const double BEYOND_DOUBT = 1.5;

/* Samples of one process share its luck, so more than these add no certainty. */
enum { MOST_THAT_COUNT = 20 };

bool tl_is_one_process(const tl_result *result) {
    return result && result->round_count == 1 && strcmp(result->suite, TL_IMPORT_SUITE) == 0;
}

bool tl_summarise_process(const tl_result *result, tl_summary *summary) {
    const tl_round *round = result->rounds;
    if (round->hot_count) {
        double *values = calloc(round->hot_count, sizeof *values);
        if (!values) return false;
        memcpy(values, round->hot, round->hot_count * sizeof *values);
        *summary = tl_summarise(values, round->hot_count);
        free(values);
    } else {
        const double spread = tl_json_real(round->metrics, TL_SUMMARY_SPREAD);
        const double given = tl_json_real(round->metrics, TL_SUMMARY_COUNT);
        const size_t count = spread >= 0 && given > 1 ? (size_t)fmin(given, MOST_THAT_COUNT) : 1;
        *summary = (tl_summary){count, count, NAN, count > 1 ? spread * spread : NAN, 0};
    }
    /* One side may have samples and the other their median. */
    summary->centre = log(result->seconds.median);
    if (summary->kept > MOST_THAT_COUNT) summary->kept = MOST_THAT_COUNT;
    return true;
}

bool tl_is_bare_value(const tl_result *result) {
    return tl_result_is_metric(result) || strcmp(result->workload, TL_CSV_WORKLOAD) == 0 ||
           strcmp(result->workload, TL_BENCHER_WORKLOAD) == 0;
}

static double value_of(const tl_result *result) {
    return tl_result_is_metric(result) ? tl_json_real(result->numerics, "value")
                                       : result->seconds.median;
}

static const char *unit_of(const tl_result *result) {
    return tl_result_is_metric(result) ? tl_json_string(result->params, "unit") : "s";
}

static tl_better stated_direction(const tl_result *result) {
    if (!tl_result_is_metric(result)) return TL_BETTER_LOWER;
    return tl_better_named(tl_json_string(result->params, "better"));
}

/* Head has the later word. Where it has none, base's "lower" may be only what version 1 of the
 * store said of everything. */
static tl_better direction_of(const tl_result *base, const tl_result *head) {
    const tl_better of_head = stated_direction(head);
    if (of_head == TL_BETTER_UNKNOWN && stated_direction(base) == TL_BETTER_HIGHER)
        return TL_BETTER_HIGHER;
    return of_head;
}

/* Returns a ratio that is above 1 for the worse, or NaN if the values differ in sign. */
static double ratio_of(double before, double after, bool higher_is_better) {
    if (before == after) return 1;
    if (before * after <= 0) return NAN;
    return higher_is_better == (before > 0) ? before / after : after / before;
}

void tl_change_judge_values(tl_change *change, const tl_result *base, const tl_result *head) {
    static const char *const directions[] = {
        [TL_BETTER_LOWER] = "where lower is better",
        [TL_BETTER_HIGHER] = "where higher is better",
        [TL_BETTER_UNKNOWN] = "and only --higher or --lower, on import, can say which is better"};
    const double before = value_of(base), after = value_of(head);
    const tl_better better = direction_of(base, head);
    const char *unit = unit_of(head);
    if (strcmp(unit, unit_of(base)) != 0) {
        tl_text_set(&change->reason, "the sides differ in its unit");
        return;
    }
    change->base_seconds = base->seconds.median;
    change->head_seconds = head->seconds.median;
    if (tl_result_is_metric(base) || tl_result_is_metric(head))
        tl_text_set(&change->reason, "from %.6g to %.6g%s%s, %s", before, after, *unit ? " " : "",
                    unit, directions[better]);
    const double ratio = ratio_of(before, after, better == TL_BETTER_HIGHER);
    change->ratio.median = ratio;
    const double size = fmax(ratio, 1 / ratio);
    /* Most figures are costs, so one of unknown direction may fail. It never counts as a gain. */
    if (size < 1 + change->threshold || size == 1)
        change->verdict = TL_FINDING_SAME;
    else if (isnan(ratio))
        tl_text_add(&change->reason, "such values have no ratio");
    else if (size < BEYOND_DOUBT)
        tl_text_add(&change->reason,
                    "single values must differ %gx to count; 'trueline history' "
                    "weighs them against their noise",
                    BEYOND_DOUBT);
    else if (ratio > 1)
        change->verdict = TL_FINDING_SLOWER;
    else if (better != TL_BETTER_UNKNOWN)
        change->verdict = TL_FINDING_FASTER;
}
