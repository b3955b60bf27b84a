/* Each round starts new workers, and a case's candidates run back to back in random
 * order. After the case's own rounds, those that are still close get as many again. */
#include "runners/tune/tuner.h"

#include "engine/core/builtin_backends.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/host/shuffle.h"
#include "runners/measure/loop.h"
#include "runners/process/interrupt.h"
#include "runners/workloads/operations/linear.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdlib.h>

static const double TRIAL_SECONDS = 0.02;
static const double CLOSE = 1.2, HOPELESS = 2; /* Ratios to the best. */
/* A candidate must be faster by this ratio to displace an earlier one. Libraries come last. */
static const double MARGIN = 1.01;

static const char *candidates_of(const tl_suite_backend *backend) {
    if (backend->kind != TL_SUITE_BUILT_IN || !backend->module) return NULL;
    if (tl_builtin_backend_find(backend->module)->runs_gpu_kernels) return TL_LINEAR_GPU_KERNELS;
    return strcmp(backend->module, "cpu") == 0 ? TL_LINEAR_CPU_KERNELS : NULL;
}

static bool is_tunable(const tl_suite_case *c) {
    return c->workload == &tl_workload_linear &&
           strcmp(tl_attrs_text(c->params, "kernel"), "auto") == 0 &&
           strcmp(tl_attrs_text(c->params, "dtype"), "f32") == 0;
}

static bool add_case(tl_tuner *tuner, tl_listed_case *c, const tl_worklist_entry *entry,
                     tl_error *err) {
    tl_tuning_case *tuned = &tuner->cases[tuner->count++];
    *tuned = (tl_tuning_case){.c = c, .entry = entry};
    const char *names = candidates_of(entry->spec);
    for (int used; tuned->count < TL_MOST_CANDIDATES &&
                   sscanf(names, "%31s%n", tuned->candidates[tuned->count].name, &used) == 1;
         names += used)
        tuned->count++;
    const json_object *hello = tuner->run.slots[entry->backend_index].hello;
    tl_step described;
    const bool ok = tl_linear_describe(c->record.spec->params, &described, err);
    if (ok)
        tl_tuning_key(entry->spec->module, tl_json_string(tl_json_object(hello, "device"), "name"),
                      tl_json_string(tl_json_object(hello, "properties"), "isa"),
                      c->record.spec->settings.threads, &described.op, tuned->key);
    tl_step_clear(&described);
    return ok;
}

static void introduce(tl_tuner *tuner, size_t index) {
    const tl_listed_backend *listed = &tuner->run.worklist->backends[index];
    tl_worker_slot *slot = &tuner->run.slots[index];
    char reason[TL_REASON];
    const bool has_choice = candidates_of(listed->spec) != NULL;
    if (has_choice) {
        tl_slot_introduce(slot, tuner->run.worklist, index);
    } else {
        slot->out = TL_STATUS_SKIPPED;
        tl_error_set(&slot->why_out, TL_E_UNSUPPORTED, "", "it has no kernels to choose among");
    }
    tuner->lacks_backend |= slot->out == TL_STATUS_FAILED;
    if (slot->out && (has_choice ? !listed->only_if_gpu : listed->required))
        tl_progress_say(&(tl_progress){0}, "not tuned: %s: %s", listed->spec->name,
                        tl_reason(&slot->why_out, reason));
}

static bool add_cases(tl_tuner *tuner, tl_error *err) {
    tl_worklist *worklist = tuner->run.worklist;
    bool has_any = false;
    for (size_t i = 0; i < worklist->backend_count; i++) introduce(tuner, i);
    for (tl_listed_case *c = worklist->cases; c < worklist->cases + worklist->case_count; c++)
        for (size_t i = 0; is_tunable(c->record.spec) && i < c->entry_count; i++) {
            const tl_worklist_entry *entry = &worklist->entries[c->first_entry + i];
            has_any |= candidates_of(entry->spec) != NULL;
            if (!tuner->run.slots[entry->backend_index].out && !add_case(tuner, c, entry, err))
                return false;
        }
    if (!has_any)
        return tl_fail(err, TL_E_INPUT,
                       "OpenBLAS is a candidate of --backend cpu, and cuBLAS of --backend cuda",
                       "nothing to tune: it takes cases of linear with dtype f32 and no pinned "
                       "kernel, on cpu or with our kernels on a GPU");
    return tuner->count > 0 || tl_fail(err, TL_E_ABSENT, "'trueline devices' says why",
                                       "nothing to tune: none of the back ends is there");
}

/* Both ran in the first rounds of the one that ran fewer. */
static double paired_ratio(const tl_candidate *one, const tl_candidate *other) {
    double ratios[TL_MOST_TUNING_ROUNDS];
    const int count = one->rounds < other->rounds ? one->rounds : other->rounds;
    for (int i = 0; i < count; i++) ratios[i] = one->seconds[i] / other->seconds[i];
    return tl_median(ratios, (size_t)count);
}

static bool is_timed(const tl_candidate *candidate) {
    return candidate->status == TL_STATUS_OK && candidate->rounds > 0;
}

static void rank(tl_tuning_case *tuned) {
    const tl_candidate *best = NULL;
    for (tl_candidate *each = tuned->candidates; each < tuned->candidates + tuned->count; each++)
        if (is_timed(each) && (!best || paired_ratio(each, best) < 1)) best = each;
    for (tl_candidate *each = tuned->candidates; each < tuned->candidates + tuned->count; each++) {
        double seconds[TL_MOST_TUNING_ROUNDS];
        memcpy(seconds, each->seconds, sizeof seconds);
        each->median = is_timed(each) ? tl_median(seconds, (size_t)each->rounds) : NAN;
        each->ratio = is_timed(each) && best ? fmax(paired_ratio(each, best), 1) : NAN;
    }
}

static int rounds_of(const tl_tuning_case *tuned) {
    return tuned->c->rounds < TL_MOST_TUNING_ROUNDS / 2 ? tuned->c->rounds
                                                        : TL_MOST_TUNING_ROUNDS / 2;
}

static bool takes_part(const tl_tuning_case *tuned, const tl_candidate *candidate, int round) {
    return candidate->status == TL_STATUS_OK && candidate->rounds == round &&
           (round < 2 || candidate->ratio < (round < rounds_of(tuned) ? HOPELESS : CLOSE));
}

static bool is_open(const tl_tuning_case *tuned, int round) {
    size_t count = 0;
    for (size_t i = 0; i < tuned->count; i++)
        count += takes_part(tuned, &tuned->candidates[i], round);
    return round < 2 * rounds_of(tuned) && count > (round > 0);
}

/* The policy of `tune`. A round visits the open cases in order. */
typedef struct tuning {
    tl_tuner *tuner;
    int round; /* From 0. */
    tl_tuning_case *current, *next;
    tl_candidate *queue[TL_MOST_CANDIDATES]; /* The current case's that have yet to run. */
    size_t queued;
    size_t visits_left; /* At most, for the progress. */
    tl_progress progress;
} tuning;

static bool begin_round(void *context) {
    tuning *t = context;
    const tl_tuner *tuner = t->tuner;
    t->round++;
    t->next = tuner->cases;
    t->visits_left = 0;
    for (const tl_tuning_case *each = tuner->cases; each < tuner->cases + tuner->count; each++)
        if (is_open(each, t->round)) t->visits_left += (size_t)(2 * rounds_of(each) - t->round);
    if (t->visits_left) tl_progress_begin_phase(&t->progress, "tuning, round %d", t->round + 1);
    return t->visits_left > 0;
}

static bool begin_case(tuning *t) {
    const tl_tuning_case *end = t->tuner->cases + t->tuner->count;
    while (t->next < end && !is_open(t->next, t->round)) t->next++;
    if (t->next == end) return false;
    tl_tuning_case *tuned = t->next++;
    size_t order[TL_MOST_CANDIDATES];
    tl_shuffle_order(order, tuned->count);
    for (size_t i = 0; i < tuned->count; i++)
        if (takes_part(tuned, &tuned->candidates[order[i]], t->round))
            t->queue[t->queued++] = &tuned->candidates[order[i]];
    t->current = tuned;
    tl_progress_step(&t->progress, t->visits_left--, tuned->c->record.spec->identity,
                     tuned->entry->spec->name);
    return true;
}

static bool choose_candidate(void *context, tl_group *group) {
    tuning *t = context;
    if (!t->queued && !begin_case(t)) return false;
    tl_live_run *run = &t->tuner->run;
    tl_outcome *outcome = &run->outcomes[t->current->entry - run->worklist->entries];
    group->seconds = TRIAL_SECONDS;
    tl_group_put(group, 0, 0, run, outcome)->kernel = t->queue[t->queued - 1]->name;
    return true;
}

static bool judge_candidate(void *context, tl_group *group, tl_error *err) {
    (void)err;
    tuning *t = context;
    tl_trial *trial = &group->trials->trial;
    tl_candidate *candidate = t->queue[--t->queued];
    candidate->status = trial->status;
    snprintf(candidate->kernel, sizeof candidate->kernel, "%.95s", trial->kernel);
    if (trial->status == TL_STATUS_OK)
        candidate->seconds[candidate->rounds++] =
            tl_undisturbed_time(trial->samples.hot, trial->samples.hot_count);
    else
        snprintf(candidate->reason, sizeof candidate->reason, "%.511s", trial->why.cause);
    if (!t->queued) rank(t->current);
    return true;
}

static bool run_rounds(tl_tuner *tuner, tl_error *err) {
    tuning t = {.tuner = tuner, .round = -1};
    const tl_policy policy = {.context = &t,
                              .runs = &tuner->run,
                              .run_count = 1,
                              .most_trials = 1,
                              .begin_round = begin_round,
                              .choose = choose_candidate,
                              .judge = judge_candidate};
    const bool ok = tl_loop(&policy, err);
    tl_progress_end(&t.progress);
    return ok;
}

/* A candidate's worst ratio over the cases of one class; infinite unless it was right in all. */
static double regret(const tl_tuner *tuner, const char *key, size_t index) {
    double worst = 0;
    for (const tl_tuning_case *tuned = tuner->cases; tuned < tuner->cases + tuner->count; tuned++)
        if (strcmp(tuned->key, key) == 0)
            worst = is_timed(&tuned->candidates[index])
                        ? fmax(worst, tuned->candidates[index].ratio)
                        : INFINITY;
    return worst;
}

static void choose(const tl_tuner *tuner, tl_tuning_case *tuned) {
    double least = INFINITY;
    for (size_t i = 0; i < tuned->count; i++) {
        const double worst = regret(tuner, tuned->key, i);
        if (!(worst * MARGIN < least)) continue;
        least = worst;
        tuned->choice = &tuned->candidates[i];
    }
}

bool tl_tuner_run(tl_tuner *tuner, tl_worklist *worklist, tl_error *err) {
    *tuner = (tl_tuner){.cases = calloc(worklist->entry_count, sizeof *tuner->cases)};
    if (!tuner->cases) return tl_fail_memory(err);
    if (!tl_live_run_init(&tuner->run, worklist, tl_machine_memory(), err) ||
        !add_cases(tuner, err) || !run_rounds(tuner, err))
        return false;
    for (size_t i = 0; i < tuner->count; i++) choose(tuner, &tuner->cases[i]);
    return !tl_interrupted() || tl_fail(err, TL_E_DEVICE, "", "interrupted");
}

void tl_tuner_clear(tl_tuner *tuner) {
    tl_live_run_clear(&tuner->run);
    free(tuner->cases);
}
