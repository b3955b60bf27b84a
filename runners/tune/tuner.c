/* Each round starts new workers, and a case's candidates take their turns back to back in random
 * order. After the case's own rounds, those that are still close get as many again. */
#include "runners/tune/tuner.h"

#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/host/shuffle.h"
#include "runners/measure/outcome.h"
#include "runners/process/interrupt.h"
#include "runners/workloads/operations/linear.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdlib.h>

static const double TURN_SECONDS = 0.02;
static const double CLOSE = 1.2, HOPELESS = 2; /* Ratios to the best. */
static const double MARGIN =
    1.01; /* What it takes to displace an earlier one: libraries come last. */

static const char *candidates_of(const tl_suite_backend *backend) {
    static const char *const gpus[] = {"cuda", "hip", "level-zero", "opencl"};
    if (backend->kind != TL_SUITE_BUILT_IN || !backend->module) return NULL;
    for (size_t i = 0; i < TL_COUNT(gpus); i++)
        if (strcmp(backend->module, gpus[i]) == 0) return TL_LINEAR_GPU_KERNELS;
    return strcmp(backend->module, "cpu") == 0 ? TL_LINEAR_CPU_KERNELS : NULL;
}

static bool is_tunable(const tl_suite_case *c) {
    return c->workload == &tl_workload_linear &&
           strcmp(tl_attrs_text(c->params, "kernel"), "auto") == 0 &&
           strcmp(tl_attrs_text(c->params, "dtype"), "f32") == 0;
}

static bool add_heat(tl_contest *contest, tl_lined_case *c, const tl_entrant *entrant,
                     tl_error *err) {
    tl_heat *heat = &contest->heats[contest->count++];
    *heat = (tl_heat){.c = c, .entrant = entrant};
    const char *names = candidates_of(entrant->spec);
    for (int used; heat->count < TL_MOST_CANDIDATES &&
                   sscanf(names, "%31s%n", heat->candidates[heat->count].name, &used) == 1;
         names += used)
        heat->count++;
    const json_object *hello = contest->seats[entrant->contender].hello;
    tl_linear_case described;
    const bool ok = tl_linear_case_describe(c->subject.spec->params, &described, err);
    if (ok)
        tl_tuning_key(entrant->spec->module,
                      tl_json_string(tl_json_object(hello, "device"), "name"),
                      tl_json_string(tl_json_object(hello, "properties"), "isa"),
                      c->subject.spec->settings.threads, &described.op, heat->key);
    tl_attrs_free(described.attrs);
    return ok;
}

static void introduce(tl_contest *contest, size_t index) {
    const tl_contender *contender = &contest->lineup->contenders[index];
    tl_seat *seat = &contest->seats[index];
    char reason[TL_REASON];
    const bool has_choice = candidates_of(contender->spec) != NULL;
    if (has_choice) {
        tl_seat_introduce(seat, contest->lineup, index);
    } else {
        seat->out = TL_STATUS_SKIPPED;
        tl_error_set(&seat->why_out, TL_E_UNSUPPORTED, "", "it has no kernels to choose among");
    }
    contest->lacks_backend |= seat->out == TL_STATUS_FAILED;
    if (seat->out && (has_choice ? !contender->only_if_gpu : contender->required))
        tl_progress_say(&(tl_progress){0}, "not tuned: %s: %s", contender->spec->name,
                        tl_reason(&seat->why_out, reason));
}

static bool add_heats(tl_contest *contest, tl_error *err) {
    tl_lineup *lineup = contest->lineup;
    bool has_any = false;
    for (size_t i = 0; i < lineup->contender_count; i++) introduce(contest, i);
    for (tl_lined_case *c = lineup->cases; c < lineup->cases + lineup->case_count; c++)
        for (size_t i = 0; is_tunable(c->subject.spec) && i < c->pair_count; i++) {
            const tl_entrant *entrant = &lineup->pairs[c->first_pair + i];
            has_any |= candidates_of(entrant->spec) != NULL;
            if (!contest->seats[entrant->contender].out && !add_heat(contest, c, entrant, err))
                return false;
        }
    if (!has_any)
        return tl_fail(err, TL_E_INPUT,
                       "OpenBLAS is a candidate of --backend cpu, and cuBLAS of --backend cuda",
                       "nothing to tune: it takes cases of linear with dtype f32 and no pinned "
                       "kernel, on cpu, cuda, hip, level-zero or opencl");
    return contest->count > 0 || tl_fail(err, TL_E_ABSENT, "'trueline devices' says why",
                                         "nothing to tune: none of the back ends is there");
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

/* Both ran in the first rounds of the one that ran fewer. */
static double paired_ratio(const tl_candidate *one, const tl_candidate *other) {
    double ratios[TL_MOST_TUNING_ROUNDS];
    const int count = one->rounds < other->rounds ? one->rounds : other->rounds;
    for (int i = 0; i < count; i++) ratios[i] = one->seconds[i] / other->seconds[i];
    return median_of(ratios, count);
}

static bool is_timed(const tl_candidate *candidate) {
    return candidate->status == TL_STATUS_OK && candidate->rounds > 0;
}

static void rank(tl_heat *heat) {
    const tl_candidate *best = NULL;
    for (tl_candidate *each = heat->candidates; each < heat->candidates + heat->count; each++)
        if (is_timed(each) && (!best || paired_ratio(each, best) < 1)) best = each;
    for (tl_candidate *each = heat->candidates; each < heat->candidates + heat->count; each++) {
        double seconds[TL_MOST_TUNING_ROUNDS];
        memcpy(seconds, each->seconds, sizeof seconds);
        each->median = is_timed(each) ? median_of(seconds, each->rounds) : NAN;
        each->ratio = is_timed(each) && best ? fmax(paired_ratio(each, best), 1) : NAN;
    }
}

static int rounds_of(const tl_heat *heat) {
    return heat->c->rounds < TL_MOST_TUNING_ROUNDS / 2 ? heat->c->rounds
                                                       : TL_MOST_TUNING_ROUNDS / 2;
}

static bool takes_part(const tl_heat *heat, const tl_candidate *candidate, int round) {
    return candidate->status == TL_STATUS_OK && candidate->rounds == round &&
           (round < 2 || candidate->ratio < (round < rounds_of(heat) ? HOPELESS : CLOSE));
}

static bool is_open(const tl_heat *heat, int round) {
    size_t count = 0;
    for (size_t i = 0; i < heat->count; i++) count += takes_part(heat, &heat->candidates[i], round);
    return round < 2 * rounds_of(heat) && count > (round > 0);
}

static void take_turn(tl_contest *contest, tl_pantry *pantry, const tl_heat *heat,
                      tl_candidate *candidate) {
    tl_seat *seat = &contest->seats[heat->entrant->contender];
    tl_subject *subject = &heat->c->subject;
    tl_trial trial;
    if (tl_seat_get_ready(seat, pantry, subject, heat->entrant->spec, &trial)) {
        json_object *step = json_object_array_get_idx(subject->prepared->steps, 0);
        tl_json_set_text(tl_json_object(step, "attrs"), "kernel", candidate->name);
        tl_trial_run(seat->worker, subject, TURN_SECONDS, &trial);
    }
    json_object_put(trial.metrics);
    candidate->status = trial.status;
    snprintf(candidate->kernel, sizeof candidate->kernel, "%.95s", trial.kernel);
    if (trial.status == TL_STATUS_OK)
        candidate->seconds[candidate->rounds++] =
            tl_undisturbed_time(trial.samples.hot, trial.samples.hot_count);
    else
        snprintf(candidate->reason, sizeof candidate->reason, "%.511s", trial.why.cause);
}

static void run_heat(tl_contest *contest, tl_pantry *pantry, tl_heat *heat, int round) {
    size_t order[TL_MOST_CANDIDATES];
    tl_shuffle_order(order, heat->count);
    for (size_t i = 0; i < heat->count && !tl_interrupted(); i++)
        if (takes_part(heat, &heat->candidates[order[i]], round))
            take_turn(contest, pantry, heat, &heat->candidates[order[i]]);
    rank(heat);
    tl_pantry_put_back(pantry, &heat->c->subject, true);
}

static void run_rounds(tl_contest *contest) {
    tl_pantry pantry = {contest->lineup, tl_machine_memory(), 0};
    tl_progress progress = {0};
    for (int round = 0; !tl_interrupted(); round++) {
        size_t left = 0, open = 0;
        for (const tl_heat *heat = contest->heats; heat < contest->heats + contest->count; heat++) {
            open += is_open(heat, round);
            left += is_open(heat, round) ? (size_t)(2 * rounds_of(heat) - round) : 0;
        }
        if (!open) break;
        tl_progress_begin_phase(&progress, "tuning, round %d", round + 1);
        for (tl_heat *heat = contest->heats; heat < contest->heats + contest->count; heat++) {
            if (!is_open(heat, round) || tl_interrupted()) continue;
            tl_progress_step(&progress, left--, heat->c->subject.spec->identity,
                             heat->entrant->spec->name);
            run_heat(contest, &pantry, heat, round);
        }
        for (size_t i = 0; i < contest->lineup->contender_count; i++)
            tl_seat_dismiss_worker(&contest->seats[i]);
    }
    tl_progress_end(&progress);
}

/* A candidate's worst ratio over the cases of one class; infinite unless it was right in all. */
static double regret(const tl_contest *contest, const char *key, size_t index) {
    double worst = 0;
    for (const tl_heat *heat = contest->heats; heat < contest->heats + contest->count; heat++)
        if (strcmp(heat->key, key) == 0)
            worst = is_timed(&heat->candidates[index]) ? fmax(worst, heat->candidates[index].ratio)
                                                       : INFINITY;
    return worst;
}

static void choose(const tl_contest *contest, tl_heat *heat) {
    double least = INFINITY;
    for (size_t i = 0; i < heat->count; i++) {
        const double worst = regret(contest, heat->key, i);
        if (!(worst * MARGIN < least)) continue;
        least = worst;
        heat->choice = &heat->candidates[i];
    }
}

bool tl_contest_run(tl_contest *contest, tl_lineup *lineup, tl_error *err) {
    *contest = (tl_contest){.lineup = lineup,
                            .seats = calloc(lineup->contender_count, sizeof *contest->seats),
                            .heats = calloc(lineup->pair_count, sizeof *contest->heats)};
    if (!contest->seats || !contest->heats) return tl_fail_memory(err);
    if (!add_heats(contest, err)) return false;
    run_rounds(contest);
    for (size_t i = 0; i < contest->count; i++) choose(contest, &contest->heats[i]);
    return !tl_interrupted() || tl_fail(err, TL_E_DEVICE, "", "interrupted");
}

void tl_contest_clear(tl_contest *contest) {
    for (size_t i = 0; contest->seats && i < contest->lineup->contender_count; i++)
        tl_seat_clear(&contest->seats[i]);
    free(contest->seats);
    free(contest->heats);
}
