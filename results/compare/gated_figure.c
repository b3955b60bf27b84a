#include "results/compare/gated_figure.h"

#include "results/base/array.h"
#include "results/base/members.h"
#include "results/compare/few_pairs.h"
#include <assert.h>
#include <math.h>

static const double FROM_NOTHING = 1e9;   /* Stands for the ratio of anything to zero. */
static const double SEQUENCE_SHARE = 0.5; /* Of the risk. The rule for few pairs has the rest. */

bool tl_gated_figure_init(tl_gated_figure *figure, const tl_figure_kind *kind) {
    *figure = (tl_gated_figure){.kind = *kind};
    figure->kind.name = strdup(kind->name);
    figure->kind.unit = strdup(kind->unit);
    if (figure->kind.name && figure->kind.unit) return true;
    tl_gated_figure_clear(figure);
    return false;
}

void tl_gated_figure_clear(tl_gated_figure *figure) {
    free((char *)figure->kind.name);
    free((char *)figure->kind.unit);
    free(figure->base);
    free(figure->head);
    tl_sequence_clear(&figure->worsening);
    *figure = (tl_gated_figure){0};
}

/* For values above zero this is head / base. Swapping the sides inverts it for any. */
static double growth(double base, double head) {
    if (base == head) return 1;
    const double factor = fmin(1 + fabs(head - base) / fmin(fabs(base), fabs(head)), FROM_NOTHING);
    return head > base ? factor : 1 / factor;
}

static bool keep(double **values, size_t count, double value) {
    double *added = tl_append(values, &count, sizeof *added);
    if (added) *added = value;
    return added != NULL;
}

bool tl_gated_figure_add(tl_gated_figure *figure, double base, double head) {
    assert(isfinite(base) && isfinite(head));
    double factor = figure->kind.higher_is_better ? growth(head, base) : growth(base, head);
    if (fabs(head - base) < figure->kind.least_change) factor = 1;
    const size_t count = figure->worsening.count;
    return keep(&figure->base, count, base) && keep(&figure->head, count, head) &&
           tl_sequence_add(&figure->worsening, 1, factor);
}

static tl_interval worsening_of(const tl_gated_figure *figure, double risk) {
    const tl_interval ratio = tl_sequence_ratio(&figure->worsening, SEQUENCE_SHARE * risk);
    if (figure->kind.is_exact) return (tl_interval){ratio.median, ratio.median, ratio.median};
    return ratio;
}

tl_finding tl_gated_figure_finding(const tl_gated_figure *figure, double risk) {
    const tl_interval ratio = worsening_of(figure, risk);
    const tl_finding finding = tl_finding_of_ratio(ratio, figure->kind.threshold);
    if (finding != TL_FINDING_INCONCLUSIVE) return finding;
    /* Beside a time, a figure that has never differed needs no more pairs than the time does. */
    const tl_sequence *pairs = &figure->worsening;
    const bool is_steady = !figure->kind.is_the_case && pairs->count && pairs->ratios[0] == 1 &&
                           pairs->ratios[pairs->count - 1] == 1;
    const bool seems_same = ratio.median < 1 + figure->kind.threshold;
    return is_steady || (figure->kind.is_rough && seems_same) ? TL_FINDING_SAME : finding;
}

double tl_gated_figure_suspicion(const tl_gated_figure *figure, double risk) {
    if (tl_gated_figure_finding(figure, risk) != TL_FINDING_INCONCLUSIVE) return 0;
    return fmax(log(worsening_of(figure, risk).median) - log1p(figure->kind.threshold), 0);
}

/* A figure's values are in no order that matters. */
static double median_of(const tl_gated_figure *figure, double *values) {
    return tl_median(values, figure->worsening.count);
}

static const char *name_of(tl_finding finding) {
    if (finding == TL_FINDING_SLOWER) return "worse";
    return finding == TL_FINDING_FASTER ? "better" : tl_finding_name(finding);
}

/* Turns the factors by which head is worse into head's value over base's. */
static tl_interval ratio_of(const tl_gated_figure *figure, tl_interval worsening) {
    if (!figure->kind.higher_is_better) return worsening;
    return (tl_interval){1 / worsening.median, 1 / worsening.high, 1 / worsening.low};
}

static void record(const tl_gated_figure *figure, tl_finding finding, tl_interval ratio,
                   tl_change *change) {
    const tl_figure_kind *kind = &figure->kind;
    json_object *entry = tl_json_member_for(change->figures, kind->name, json_object_new_object);
    if (!entry) return;
    tl_json_set_text(entry, "verdict", name_of(finding));
    tl_json_set_text(entry, "unit", kind->unit);
    tl_json_set_text(entry, "better", kind->higher_is_better ? "higher" : "lower");
    tl_json_set_real(entry, "threshold", kind->threshold);
    tl_json_set_real(entry, "base", median_of(figure, figure->base));
    tl_json_set_real(entry, "head", median_of(figure, figure->head));
    tl_json_set_real(entry, "ratio", ratio.median);
    tl_json_set_real(entry, "low", ratio.low);
    tl_json_set_real(entry, "high", ratio.high);
}

static void record_memory(const tl_gated_figure *figure, tl_finding finding, tl_interval ratio,
                          tl_change *change) {
    change->memory_ratio = ratio;
    change->base_bytes = median_of(figure, figure->base);
    change->head_bytes = median_of(figure, figure->head);
    change->memory_grew = finding == TL_FINDING_SLOWER;
    if (finding != TL_FINDING_SLOWER && finding != TL_FINDING_INCONCLUSIVE) return;
    tl_text_add(&change->reason, "peak memory %s from %.4g to %.4g MiB",
                change->memory_grew ? "grew" : "may have grown", change->base_bytes / 0x1p20,
                change->head_bytes / 0x1p20);
}

static void explain(const tl_gated_figure *figure, tl_finding finding, tl_change *change) {
    const tl_figure_kind *kind = &figure->kind;
    if (kind->is_the_case || finding == TL_FINDING_SAME) return;
    /* A rough figure's gain is mostly the time's, said again. */
    if (kind->is_rough && finding == TL_FINDING_FASTER) return;
    const char *verb = "is undecided,";
    if (finding != TL_FINDING_INCONCLUSIVE)
        verb = (finding == TL_FINDING_SLOWER) == kind->higher_is_better ? "fell" : "rose";
    tl_text_add(&change->reason, "%s %s from %.6g to %.6g%s%s", kind->name, verb,
                median_of(figure, figure->base), median_of(figure, figure->head),
                kind->unit[0] ? " " : "", kind->unit);
}

static tl_finding judge_few_pairs(const tl_gated_figure *figure, tl_figure_standard standard,
                                  tl_interval *worsening, tl_change *change) {
    const double threshold = figure->kind.threshold;
    const tl_separation separation = tl_separation_of(&figure->worsening, NAN, NAN);
    if (!tl_separation_decides(separation, threshold, (1 - SEQUENCE_SHARE) * standard.risk)) {
        change->leans_slower |=
            tl_sequence_leans(&figure->worsening, separation, threshold, standard.leaning);
        return TL_FINDING_INCONCLUSIVE;
    }
    change->few_pairs = true;
    worsening->low = separation.least;
    worsening->high = separation.most;
    return TL_FINDING_SLOWER;
}

void tl_gated_figure_judge(const tl_gated_figure *figure, tl_figure_standard standard,
                           tl_change *change) {
    tl_interval worsening = worsening_of(figure, standard.risk);
    tl_finding finding = tl_gated_figure_finding(figure, standard.risk);
    if (finding == TL_FINDING_INCONCLUSIVE && standard.leaning > 0)
        finding = judge_few_pairs(figure, standard, &worsening, change);

    const tl_interval ratio = ratio_of(figure, worsening);
    if (strcmp(figure->kind.name, TL_MOVED_MEMORY) == 0) {
        record_memory(figure, finding, ratio, change);
    } else {
        record(figure, finding, ratio, change);
        explain(figure, finding, change);
    }
    if (figure->kind.is_the_case) {
        change->ratio = ratio;
        change->pairs = (int)figure->worsening.count;
        change->threshold = figure->kind.threshold;
    }

    if (finding == TL_FINDING_SLOWER) tl_change_add_moved(change, figure->kind.name);
    const bool is_worse = finding == TL_FINDING_SLOWER || finding == TL_FINDING_INCONCLUSIVE;
    const bool has_no_verdict = figure->kind.is_the_case && change->verdict == TL_FINDING_SAME;
    if (change->verdict != TL_FINDING_SLOWER && (is_worse || has_no_verdict))
        change->verdict = finding;
}
