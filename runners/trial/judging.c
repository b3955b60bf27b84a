#include "runners/trial/judging.h"
#include "engine/base/clock.h"
#include "runners/trial/series.h"
#include "runners/trial/stages.h"
#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SINGLE_CALLS = 120 }; /* They miss a fault of one call in twelve once in 30,000. */
enum { THOROUGH_CALLS = 12, CALLS_ON_SAME_INPUTS = 4 };
enum { LOOKS = 4, MICROSECONDS_BETWEEN_LOOKS = 5000 };
enum { REPEATS = 24 }; /* That tell unfinished work from a race. */

static bool fail_as_wrong(tl_trial *trial) {
    trial->status = TL_STATUS_WRONG;
    return false;
}

/* Outputs that change with no request under way are the work of a thread that was not waited for.
 */
static bool is_still_writing(const tl_trial *trial) {
    const tl_shared_case *shared = &trial->shared;
    if (!trial->is_timed || shared->calls_made != trial->last_judged) return false;
    for (int look = 0; look < LOOKS; look++) {
        usleep(MICROSECONDS_BETWEEN_LOOKS);
        if (strcmp(tl_shared_case_output_hash(shared).hex, trial->last_output.hex) != 0)
            return true;
    }
    return false;
}

static bool fail_as_unfinished(tl_trial *trial, const char *doing) {
    trial->is_unfinished = true;
    return tl_fail_within(&trial->why,
                          "it still %s after it has answered 'run', so its time leaves out work on "
                          "another thread or stream, or in 'download'",
                          doing);
}

static bool holds_first(const tl_trial *trial) {
    return trial->shared.c == trial->record->prepared;
}

static tl_case_record *held(const tl_trial *trial) {
    assert(holds_first(trial) || trial->shared.c == trial->record->later->prepared);
    return holds_first(trial) ? trial->record : trial->record->later;
}

static const tl_case *other_inputs(const tl_trial *trial) {
    if (!trial->record->later) return NULL;
    return holds_first(trial) ? trial->record->later->prepared : trial->record->prepared;
}

/* The result's figures are those of the first inputs, unless others show a fault. */
static void note_verdict(tl_trial *trial, const tl_verdict *verdict) {
    const tl_verdict **second = &trial->verdicts[1];
    if (!trial->verdicts[0])
        trial->verdicts[0] = verdict;
    else if (verdict->wrong || (holds_first(trial) && (!*second || *second == trial->verdicts[0])))
        *second = verdict;
}

/* How much is looked at beside a call's outputs. Comparing inputs costs as much as many a call, so
 * several calls on the same inputs share one look. */
typedef enum scope { WITH_SERIES, WITH_INPUTS, INPUTS_IF_NEW, INPUTS_WITHDRAWN } scope;

static bool judge_downloaded(tl_trial *trial, scope how) {
    tl_shared_case *shared = &trial->shared;
    tl_error *why = &trial->why;
    tl_hash output = tl_shared_case_output_hash(shared);
    trial->last_output = output;
    if (shared->calls_made > trial->last_judged + 1) trial->judged_in_a_row = 0;
    trial->judged_in_a_row++;
    trial->last_judged = shared->calls_made;
    if (!tl_stages_add_file(shared->c, &output, why)) return false;
    const tl_verdict *verdict = tl_record_recall(held(trial), output, shared->worker->backend);
    const bool compares_inputs = how < INPUTS_IF_NEW || (how == INPUTS_IF_NEW && !verdict);
    if (compares_inputs && !tl_shared_case_is_intact(shared, why)) {
        tl_process_end(&shared->worker->process, 0); /* Its own memory may be damaged too. */
        return fail_as_wrong(trial);
    }
    if (!verdict) verdict = tl_series_judge(shared, held(trial), output, how == WITH_SERIES, why);
    if (!verdict) return false;
    note_verdict(trial, verdict);
    if (!verdict->wrong) return true;
    const char *unwritten = tl_shared_case_unwritten(shared);
    if (unwritten)
        tl_error_set(why, TL_E_DEVICE, "", "it left its output '%s' unwritten", unwritten);
    else
        tl_error_set(why, TL_E_DEVICE, "", "%s", verdict->wrong);
    if (how != INPUTS_WITHDRAWN && is_still_writing(trial))
        fail_as_unfinished(trial, "writes its outputs");
    return fail_as_wrong(trial);
}

static bool download_and_judge(tl_trial *trial, scope how) {
    return tl_shared_case_download(&trial->shared, &trial->why) && judge_downloaded(trial, how);
}

/* A kernel that is still at work after its reply, or leaves work for `download`, reads the wrong
 * inputs if they are withdrawn in between. */
static bool judge_one_call(tl_trial *trial, scope how) {
    double seconds, elapsed;
    if (!tl_shared_case_run(&trial->shared, 1, 1, false, &seconds, &elapsed, &trial->why))
        return false;
    if (how == INPUTS_WITHDRAWN)
        tl_shared_case_withdraw_inputs(&trial->shared, other_inputs(trial));
    return download_and_judge(trial, how);
}

/* Makes a further call after a wrong one, whose reason and figures are kept. */
static bool is_right_next_time(tl_trial *trial, scope how) {
    const tl_error why = trial->why;
    const tl_verdict *verdict = trial->verdicts[1];
    const bool is_right = tl_worker_is_alive(trial->shared.worker) &&
                          tl_shared_case_reset(&trial->shared, &trial->why) &&
                          judge_one_call(trial, how);
    trial->why = why;
    trial->verdicts[1] = verdict;
    return is_right;
}

/* Such a kernel is right whenever its inputs stay, which one with a race is not. */
static bool is_unfinished_at_reply(tl_trial *trial) {
    for (int i = 0; i < REPEATS; i++)
        if (!is_right_next_time(trial, WITH_INPUTS)) return false;
    for (int i = 0; i < REPEATS; i++)
        if (!is_right_next_time(trial, INPUTS_WITHDRAWN)) return true;
    return false;
}

static bool fail_as_intermittent(tl_trial *trial) {
    return tl_fail_within(&trial->why,
                          "it is wrong in some calls and right in others on the same inputs, so it "
                          "has a race, skips work or relies on what its outputs held");
}

static bool needs_explaining(const tl_trial *trial) {
    return trial->status == TL_STATUS_WRONG && !trial->is_unfinished &&
           tl_worker_is_alive(trial->shared.worker);
}

static bool explain_repeated_call(tl_trial *trial, bool withdrew_inputs) {
    if (!needs_explaining(trial)) return false;
    if (!is_right_next_time(trial, WITH_INPUTS))
        return tl_fail_within(&trial->why, "right at first, but after timing");
    if (!withdrew_inputs || !is_unfinished_at_reply(trial)) return fail_as_intermittent(trial);
    return fail_as_unfinished(trial, "reads its inputs");
}

static bool explain_changed_call(tl_trial *trial, tl_hash before) {
    if (!needs_explaining(trial)) return false;
    const bool is_stale = strcmp(before.hex, trial->last_output.hex) == 0;
    if (is_right_next_time(trial, WITH_INPUTS)) return fail_as_intermittent(trial);
    if (is_stale)
        return tl_fail_within(&trial->why, "it remembers its answer, and gave it again for new "
                                           "inputs at the same addresses");
    return tl_fail_within(&trial->why,
                          "right at first, but not on new inputs at the same addresses, so it may "
                          "keep something of the old ones, such as packed weights (seed %" PRIu64
                          ")",
                          held(trial)->seed);
}

/* A GPU's first call may load whole libraries, so `skip_after` is not for it. */
static bool make_first_call(tl_trial *trial) {
    tl_shared_case *shared = &trial->shared;
    const double timeout = shared->timeout, patience = trial->record->spec->settings.skip_after;
    const bool may_skip = trial->is_timed && patience > 0 && patience < timeout &&
                          !tl_json_bool(tl_worker_device(shared->worker), "is_gpu");
    if (may_skip) shared->timeout = patience;
    double elapsed;
    const bool ok =
        tl_shared_case_run(shared, 1, 1, false, &trial->first_call, &elapsed, &trial->why);
    shared->timeout = timeout;
    if (ok || !may_skip || elapsed < patience) return ok;
    return tl_fail(&trial->why, TL_E_UNSUPPORTED, "",
                   "a call takes more than %g s, the case's skip_after", patience);
}

bool tl_judge_first_call(tl_trial *trial) {
    return make_first_call(trial) && download_and_judge(trial, WITH_SERIES);
}

bool tl_judge_timed_call(tl_trial *trial) {
    if (trial->shared.c->has_state || download_and_judge(trial, WITH_INPUTS)) return true;
    return explain_repeated_call(trial, false);
}

bool tl_judge_changed_call(tl_trial *trial) {
    const tl_hash before = trial->last_output;
    return judge_downloaded(trial, INPUTS_IF_NEW) || explain_changed_call(trial, before);
}

bool tl_judge_unseen_call(tl_trial *trial, tl_case *unseen) {
    assert(trial->shared.c == unseen);
    tl_case_record record = {.spec = trial->record->spec,
                             .seed = unseen->seed,
                             .prepared = unseen,
                             .suite = trial->record->suite};
    const tl_hash output = tl_shared_case_output_hash(&trial->shared);
    const tl_verdict *verdict =
        tl_series_judge(&trial->shared, &record, output, false, &trial->why);
    const bool is_right = verdict && !verdict->wrong;
    if (verdict && verdict->wrong) {
        tl_error_set(&trial->why, TL_E_DEVICE, "",
                     "right at first, but not on inputs that no run has had, so it may answer only "
                     "those that it knows (seed %" PRIu64 "): %s",
                     unseen->seed, verdict->wrong);
        fail_as_wrong(trial);
    }
    record.prepared = NULL; /* It is the caller's. */
    tl_record_clear(&record);
    return is_right;
}

bool tl_give_inputs(tl_trial *trial, const tl_case *c) {
    return tl_stages_rewrite(trial->record, c, &trial->why) &&
           tl_shared_case_change_inputs(&trial->shared, c, &trial->why);
}

bool tl_swap_inputs(tl_trial *trial) {
    const tl_case *other = other_inputs(trial);
    return other ? tl_give_inputs(trial, other)
                 : tl_shared_case_clear_outputs(&trial->shared, &trial->why);
}

/* Each run of calls begins with other inputs, and ends by having them withdrawn. */
static bool judge_single_call(tl_trial *trial, int index) {
    const int place = index % CALLS_ON_SAME_INPUTS;
    if (place == 0 && trial->record->later) {
        const tl_hash before = trial->last_output;
        return tl_swap_inputs(trial) &&
               (judge_one_call(trial, INPUTS_IF_NEW) || explain_changed_call(trial, before));
    }
    const bool withdraws = trial->record->later && place == CALLS_ON_SAME_INPUTS - 1;
    scope how = withdraws ? INPUTS_WITHDRAWN : INPUTS_IF_NEW;
    if (place == CALLS_ON_SAME_INPUTS - 2) how = WITH_INPUTS;
    return tl_shared_case_clear_outputs(&trial->shared, &trial->why) &&
           (judge_one_call(trial, how) || explain_repeated_call(trial, withdraws));
}

bool tl_judge_single_calls(tl_trial *trial, bool is_thorough, double seconds) {
    const double end = tl_now() + seconds - trial->first_call;
    /* A case with state has had no timed call judged. */
    int fewest = trial->shared.c->has_state;
    if (is_thorough) {
        const int lacking = THOROUGH_CALLS - (fewest ? 0 : trial->judged_in_a_row);
        fewest = lacking > CALLS_ON_SAME_INPUTS ? lacking : CALLS_ON_SAME_INPUTS;
    }
    for (int i = 0; i < fewest || (i < MOST_SINGLE_CALLS && tl_now() < end); i++)
        if (!judge_single_call(trial, i)) return false;
    return true;
}
