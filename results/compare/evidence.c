#include "results/compare/evidence.h"

#include "results/base/array.h"
#include "results/compare/few_pairs.h"
#include <math.h>

/* The further tests' risks, as shares of the median's. They add up to 1. */
static const double MEAN_SHARE = 0.125, /* Of each mean. */ FIGURES_SHARE = 0.25,
                    FEW_PAIRS_SHARE = 0.5;

/* About how often the undecided cases of unchanged code may lean toward slower, for each test. */
static const double FALSE_LEANING = 0.002;

static const double MISSED_STALL_CHANCE = 0.05;
static const double PAIRS_FOR_A_DOUBT = 3; /* As a multiple of those so far. */

/* What a busy machine, and what cold caches, may add to a first run. */
static const double JITTER_SECONDS = 0.05, COLD_SECONDS = 0.5;

/* A ratio of means or of first runs is noisy. To be suspect it must be large, and a mean that is
 * large for good has some evidence to show after so many pairs. */
static const double SUSPICIOUS = 1.5, SOME_EVIDENCE = 2;
enum { PAIRS_TO_SHOW = 48 };

bool tl_evidence_add_times(tl_evidence *e, tl_process_time base, tl_process_time head,
                           bool is_long) {
    return tl_sequence_add(&e->typical, base.typical, head.typical) &&
           tl_mean_add(&e->mean, base.mean, head.mean, e->threshold) &&
           (!is_long || tl_mean_add(&e->long_mean, base.mean, head.mean, e->threshold));
}

tl_gated_figure *tl_evidence_figure(tl_evidence *e, const tl_figure_kind *kind) {
    for (size_t i = 0; i < e->figure_count; i++)
        if (strcmp(e->figures[i].kind.name, kind->name) == 0) return &e->figures[i];
    tl_gated_figure fresh;
    if (!tl_gated_figure_init(&fresh, kind)) return NULL;
    tl_gated_figure *added = tl_append(&e->figures, &e->figure_count, sizeof *added);
    if (added)
        *added = fresh;
    else
        tl_gated_figure_clear(&fresh);
    return added;
}

void tl_evidence_clear(tl_evidence *e) {
    tl_sequence_clear(&e->typical);
    tl_mean_clear(&e->mean);
    tl_mean_clear(&e->long_mean);
    for (size_t i = 0; i < e->figure_count; i++) tl_gated_figure_clear(&e->figures[i]);
    free(e->figures);
    *e = (tl_evidence){0};
}

static double figure_risk(const tl_evidence *e) {
    return FIGURES_SHARE * e->risk / (double)e->figure_count;
}

/* A case that is a figure, such as a size, has no time to wait for. */
static bool is_timed(const tl_evidence *e) {
    for (size_t i = 0; i < e->figure_count; i++)
        if (e->figures[i].kind.is_the_case) return false;
    return true;
}

static bool mean_is_slower(const tl_evidence *e, const tl_mean *mean) {
    return tl_mean_ratio(mean) >= 1 + e->threshold &&
           tl_mean_evidence(mean) >= 1 / (MEAN_SHARE * e->risk);
}

bool tl_evidence_is_slower(const tl_evidence *e) {
    const tl_interval ratio = tl_sequence_ratio(&e->typical, e->risk);
    return tl_finding_of_ratio(ratio, e->threshold) == TL_FINDING_SLOWER ||
           mean_is_slower(e, &e->mean) || mean_is_slower(e, &e->long_mean);
}

bool tl_evidence_doubts_long_pairs(const tl_evidence *e) {
    return tl_mean_is_in_doubt(&e->long_mean, e->threshold, true);
}

/* The mean that the verdict rests on. */
static const tl_mean *telling_mean(const tl_evidence *e) {
    const bool long_tells = !mean_is_slower(e, &e->mean) && tl_evidence_doubts_long_pairs(e);
    return long_tells ? &e->long_mean : &e->mean;
}

static bool time_is_settled(const tl_evidence *e, bool is_watched) {
    if (tl_evidence_is_slower(e)) return true;
    return tl_sequence_is_settled(tl_sequence_ratio(&e->typical, e->risk), e->threshold) &&
           !tl_mean_is_in_doubt(&e->mean, e->threshold, is_watched) &&
           !tl_evidence_doubts_long_pairs(e);
}

double tl_evidence_pairs_needed(const tl_evidence *e) {
    double most = 0;
    if (is_timed(e)) most = tl_sequence_pairs_needed(&e->typical, e->risk, e->threshold);
    /* Nothing says when the next stall will come. */
    if (tl_mean_is_in_doubt(telling_mean(e), e->threshold, true))
        most = fmax(most, PAIRS_FOR_A_DOUBT * (double)e->typical.count);
    for (const tl_gated_figure *f = e->figures; f < e->figures + e->figure_count; f++)
        if (tl_gated_figure_finding(f, figure_risk(e)) == TL_FINDING_INCONCLUSIVE)
            most = fmax(most, tl_sequence_pairs_needed(&f->worsening, figure_risk(e) / 2,
                                                       f->kind.threshold));
    return most;
}

bool tl_evidence_is_settled(const tl_evidence *e, bool is_watched) {
    for (size_t i = 0; i < e->figure_count; i++)
        if (tl_gated_figure_finding(&e->figures[i], figure_risk(e)) == TL_FINDING_INCONCLUSIVE)
            return false;
    return !is_timed(e) || time_is_settled(e, is_watched);
}

static double time_suspicion(const tl_evidence *e) {
    if (tl_evidence_is_slower(e)) return 0;
    double worst = tl_sequence_ratio(&e->typical, e->risk).median;
    const tl_mean *mean = telling_mean(e);
    const bool is_large = tl_mean_ratio(mean) >= SUSPICIOUS && mean->means.count < PAIRS_TO_SHOW;
    if (is_large || tl_mean_evidence(mean) > SOME_EVIDENCE)
        worst = fmax(worst, tl_mean_ratio(mean));
    if (!e->typical.count && e->head_check >= SUSPICIOUS * e->base_check + JITTER_SECONDS)
        worst = e->head_check / e->base_check;
    return fmax(log(worst) - log1p(e->threshold), 0);
}

double tl_evidence_suspicion(const tl_evidence *e) {
    double worst = time_suspicion(e);
    for (size_t i = 0; i < e->figure_count; i++)
        worst = fmax(worst, tl_gated_figure_suspicion(&e->figures[i], figure_risk(e)));
    return worst;
}

static void judge_mean(const tl_evidence *e, tl_change *change) {
    const tl_mean *mean = telling_mean(e);
    change->mean_ratio = tl_mean_ratio(mean);
    change->base_mean_seconds = mean->base / (double)mean->means.count;
    change->head_mean_seconds = mean->head / (double)mean->means.count;
    change->missed_stall_rate = 1 - pow(MISSED_STALL_CHANCE, 1 / (double)e->typical.count);
    change->most_calls = e->most_calls;
    if (change->verdict == TL_FINDING_SLOWER) {
        tl_change_add_moved(change, TL_MOVED_MEDIAN);
    } else if (mean_is_slower(e, mean)) {
        change->verdict = TL_FINDING_SLOWER;
        tl_change_add_moved(change, TL_MOVED_MEAN);
    } else if (tl_mean_is_in_doubt(mean, e->threshold, true)) {
        change->verdict = TL_FINDING_INCONCLUSIVE;
    }
}

/* A case that the budget left without a pair still has its first runs, if they are long enough to
 * say anything through cold caches. */
static tl_separation separation_of(const tl_evidence *e) {
    const bool checks_count =
        e->typical.count ? e->check_is_a_pair : e->head_check - e->base_check >= COLD_SECONDS;
    if (!checks_count) return tl_separation_of(&e->typical, NAN, NAN);
    return tl_separation_of(&e->typical, e->base_check, e->head_check);
}

/* Means vary too much for a small separation to say anything. */
static bool mean_leans(const tl_evidence *e, const tl_mean *mean, size_t undecided) {
    const double chance = FALSE_LEANING / (double)undecided;
    const tl_sequence *means = &mean->means;
    return tl_mean_ratio(mean) >= 1 + e->threshold &&
           (tl_mean_chance(mean) <= chance || tl_only_head_stalls(means, e->threshold, undecided) ||
            tl_sequence_leans(means, (tl_separation){0}, e->threshold, chance));
}

static void judge_few_pairs(const tl_evidence *e, size_t undecided, tl_change *change) {
    const tl_separation typical = separation_of(e);
    const tl_separation of_means = tl_separation_of(&telling_mean(e)->means, NAN, NAN);
    /* The time of a whole process is its own mean. Otherwise these are two looks. */
    const double looks = e->check_is_a_pair ? 1 : 2;
    const double risk = FEW_PAIRS_SHARE * tl_sequence_risk(undecided) / looks;
    if (tl_separation_decides(typical, e->threshold, risk)) {
        change->ratio.low = typical.least;
        change->ratio.high = typical.most;
        tl_change_add_moved(change, TL_MOVED_MEDIAN);
    } else if (!e->check_is_a_pair && tl_separation_decides(of_means, e->threshold, risk)) {
        tl_change_add_moved(change, TL_MOVED_MEAN);
    } else {
        const double chance = FALSE_LEANING / (double)undecided;
        change->leans_slower = tl_sequence_leans(&e->typical, typical, e->threshold, chance) ||
                               mean_leans(e, &e->mean, undecided) ||
                               mean_leans(e, &e->long_mean, undecided);
        return;
    }
    change->verdict = TL_FINDING_SLOWER;
    change->few_pairs = true;
}

static void judge_time(const tl_evidence *e, size_t undecided, tl_change *change) {
    tl_change_judge_times(change, &e->typical, e->risk);
    if (e->typical.count) judge_mean(e, change);
    if (undecided && change->verdict == TL_FINDING_INCONCLUSIVE)
        judge_few_pairs(e, undecided, change);
    tl_text_set(&change->time_verdict, "%s", tl_finding_name(change->verdict));
}

void tl_evidence_judge(const tl_evidence *e, size_t undecided, tl_change *change) {
    change->threshold = e->threshold;
    change->verdict = TL_FINDING_SAME;
    if (is_timed(e)) judge_time(e, undecided, change);
    for (size_t i = 0; i < e->figure_count; i++) {
        tl_figure_standard standard = {.risk = figure_risk(e)};
        if (undecided) standard.leaning = FALSE_LEANING / (double)(undecided * e->figure_count);
        tl_gated_figure_judge(&e->figures[i], standard, change);
    }
    if (change->verdict != TL_FINDING_INCONCLUSIVE) change->leans_slower = false;
}
