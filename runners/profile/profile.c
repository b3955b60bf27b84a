#include "runners/profile/profile.h"
#include "engine/base/clock.h"
#include "results/secrets/secrets.h"
#include "runners/host/progress.h"
#include "runners/host/reason.h"
#include "runners/host/shuffle.h"
#include "runners/process/interrupt.h"
#include "runners/profile/answer.h"
#include "runners/profile/sampled_run.h"
#include "runners/trial/stages.h"

/* A case that repeats its calls makes them for so long in each process, or for as long as the
 * process takes to start, up to a share of the budget. */
static const double LEAST_SECONDS = 0.1, MOST_OF_BUDGET = 0.03;
static const double ANSWER_SHARE = 0.02; /* Of the budget, kept for reading the last run. */
static const double BETWEEN_LOOKS = 1.2; /* The factor by which the pairs grow. */

static bool run_pair(const tl_profile_request *request, tl_sampled_run run, tl_call_tree *tree,
                     tl_error *err) {
    const int first = (int)tl_shuffle_below(TL_SIDES);
    for (int i = 0; i < TL_SIDES; i++) {
        run.side = first ^ i;
        run.profiled = &request->sides[run.side];
        if (run.profiled->side && !tl_run_sampled(&run, tree, err)) return false;
    }
    tl_call_tree_end_pair(tree);
    return true;
}

static bool fail_for_time(const tl_profile_request *request, tl_error *err) {
    return tl_fail(err, TL_E_UNSUPPORTED, "'trueline profile' takes a larger --budget",
                   "%s takes more than the %g s allowed",
                   request->sides[TL_BASE].side ? "one run of each side" : "one run",
                   request->budget);
}

static bool sample(const tl_profile_request *request, tl_call_tree *tree, tl_error *err) {
    const double sides = request->sides[TL_BASE].side ? TL_SIDES : 1;
    const double most_seconds = MOST_OF_BUDGET * request->budget;
    tl_sampled_run run = {.seconds = fmin(LEAST_SECONDS, most_seconds),
                          .deadline = tl_now() + (1 - ANSWER_SHARE) * request->budget};
    double pair_seconds = request->pair_seconds, next_look = 1;
    while (tl_now() + pair_seconds < run.deadline && !tl_interrupted()) {
        const double start = tl_now();
        if (!run_pair(request, run, tree, err)) {
            if (tl_now() < run.deadline && !tl_interrupted()) return false;
            break;
        }
        pair_seconds = tl_now() - start;
        run.seconds =
            fmin(fmax(pair_seconds / sides - 2 * run.seconds, LEAST_SECONDS), most_seconds);
        if ((double)tree->pairs < next_look) continue;
        if (tl_answer_look(request, tree)) break;
        next_look = BETWEEN_LOOKS * (double)tree->pairs;
    }
    if (tl_interrupted() && !tree->pairs)
        return tl_fail(err, TL_E_DEVICE, "", "it was interrupted");
    return tree->pairs || fail_for_time(request, err);
}

static void explain_gaps(const tl_profile_request *request, const tl_call_tree *tree,
                         tl_change *change) {
    const char *first = tl_json_string(tl_json_item(change->profile, 0), "function");
    if (tree->note) tl_text_add(&change->profile_note, "%s", tree->note);
    if (tl_interrupted()) tl_text_add(&change->profile_note, "the profile was interrupted");
    if (!(tree->whole[TL_HEAD] > 0))
        tl_text_add(&change->profile_note, "no profile: it ends too soon to be sampled");
    else if (!*first && request->sides[TL_BASE].side)
        tl_text_add(&change->profile_note,
                    "no function's own time grew by more than noise, in %zu profiled pair%s",
                    tree->pairs, tree->pairs == 1 ? "" : "s");
    else if (*first == '[')
        tl_text_add(&change->profile_note, "the code in %s has no symbols", first);
}

void tl_profile(const tl_profile_request *request, tl_change *change) {
    tl_call_tree tree = {.symbols.arena = tl_arena_new()};
    tl_error err;
    char reason[TL_REASON];
    tl_progress_say(&(tl_progress){0}, "profiling %s", change->case_name);
    bool ok = tree.symbols.arena ? sample(request, &tree, &err) : tl_fail_memory(&err);
    if (ok) {
        tl_answer_look(request, &tree);
        ok = tl_answer_write(request, &tree, change, &err);
    }
    if (ok)
        explain_gaps(request, &tree, change);
    else
        tl_text_set(&change->profile_note, "no profile: %s", tl_reason(&err, reason));
    tl_mask((char *)change->profile_note);
    for (int side = 0; side < TL_SIDES; side++)
        if (request->sides[side].side) tl_record_release(request->sides[side].record);
    tl_stages_dismiss_workers();
    tl_call_tree_clear(&tree);
    tl_arena_free(tree.symbols.arena);
}

bool tl_profile_side(tl_gate_side *side, double budget, tl_comparison **profiles, tl_error *err) {
    const tl_worklist *worklist = &side->worklist;
    *profiles = tl_comparison_new();
    if (!*profiles) return tl_fail_memory(err);
    tl_text_set(&(*profiles)->head.name, "%s", side->name);
    tl_text_set(&(*profiles)->head.commit, "%s", side->commit);
    (*profiles)->head.dirty = side->dirty;
    for (tl_listed_case *c = worklist->cases; c < worklist->cases + worklist->case_count; c++) {
        for (size_t i = 0; i < c->entry_count && !tl_interrupted(); i++) {
            const tl_suite_backend *backend = worklist->entries[c->first_entry + i].spec;
            tl_change *change = tl_comparison_add(*profiles, c->suite->name,
                                                  c->record.spec->identity, backend->name);
            if (!change) return tl_fail_memory(err);
            const tl_profile_request request = {.sides[TL_HEAD] = {side, &c->record, backend},
                                                .budget = budget};
            tl_profile(&request, change);
        }
    }
    return true;
}
