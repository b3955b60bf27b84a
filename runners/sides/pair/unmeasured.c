#include "runners/sides/pair/unmeasured.h"
#include "runners/process/interrupt.h"
#include "runners/sides/build.h"
#include "runners/sides/environment.h"
#include "runners/sides/pair/cases.h"
#include <string.h>
#include <sys/statvfs.h>

static const char UNTRACKED_REMEDY[] =
    "a temporary tree holds only what git tracks: commit the missing file, make it in 'build', or "
    "name it under 'harness'";
static const char NOEXEC_REMEDY[] =
    "TMPDIR is mounted noexec: set it to a folder in which programs may run";

static const char *remedy_for(const tl_gate_side *base) {
    struct statvfs status;
    const bool is_noexec = tl_side_is_revision(base) && statvfs(base->tree, &status) == 0 &&
                           (status.f_flag & ST_NOEXEC);
    return is_noexec ? NOEXEC_REMEDY : UNTRACKED_REMEDY;
}

/* Builds a temporary tree of head, with the changes that are not committed yet. */
static bool load_copy(tl_gate_side *copy, const tl_gate_side *head, tl_error *err) {
    *copy = (tl_gate_side){.role = "head in a temporary tree"};
    snprintf(copy->name, sizeof copy->name, "%.12s", head->commit);
    if (!tl_side_of_checkout(copy, head, err)) return false;
    tl_side_search_like(copy, head);
    return tl_side_load(copy, head, &head->request, err);
}

/* A build may install what it makes, as `pip install -e .` does. The user's installation must not
 * be left pointing into a tree that is gone, so head builds last. */
static void remove_copy(tl_gate_side *copy, tl_gate_side *head) {
    const bool has_built = copy->build_start > 0;
    tl_side_clear(copy);
    if (has_built && !tl_interrupted()) tl_side_build(head, &(tl_error){0});
}

void tl_explain_unbuildable(const tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    if (!tl_side_is_revision(base) || tl_interrupted()) return;
    const char *remedy = remedy_for(base);
    bool is_set_up = remedy == NOEXEC_REMEDY;
    if (!is_set_up && !tl_side_is_revision(head) && head->top[0]) {
        tl_gate_side copy;
        is_set_up = !load_copy(&copy, head, &(tl_error){0}) && copy.unbuildable;
        remove_copy(&copy, head);
    }
    if (is_set_up)
        tl_error_set(err, TL_E_DEVICE, remedy,
                     "%s; head builds in its own folder, but not in a temporary tree", err->cause);
}

/* Runs a change's case once on a side, and tells whether it gave a result. */
static bool can_run(tl_gate_side *side, const tl_change *change, tl_error *why) {
    tl_listed_case *c;
    const tl_worklist_entry *entry;
    if (tl_side_find_change(side, change, &c, &entry)) return tl_side_try(side, c, entry, why);
    return tl_fail(why, TL_E_ABSENT, "", "its program is missing, fails or does not list it");
}

typedef struct inquiry {
    tl_gate_side *base;
    const tl_gate_side *head;
    const tl_comparison *comparison;
    tl_gate_side copy; /* Of head. It is made when it is first needed. */
    bool is_made, is_loaded;
    tl_error why_unloaded;
    size_t unproven, set_up_faults;
} inquiry;

static bool runs_in_a_temporary_tree(inquiry *q, const tl_change *change, tl_error *why) {
    const tl_gate_side *checkout = q->head->in_place ? q->head->in_place : q->head;
    if (tl_side_is_revision(checkout)) return true;
    if (!q->is_made) q->is_loaded = load_copy(&q->copy, checkout, &q->why_unloaded);
    q->is_made = true;
    *why = q->why_unloaded;
    return q->is_loaded && can_run(&q->copy, change, why);
}

/* Returns base's case of the same program as a change's, if base could not list its members. */
static const tl_suite_case *find_unlisted(const inquiry *q, const tl_change *change) {
    tl_listed_case *member;
    const tl_worklist_entry *entry;
    if (!tl_side_find_change(q->head, change, &member, &entry)) return NULL;
    const tl_worklist *worklist = &q->base->worklist;
    for (size_t i = 0; i < worklist->case_count; i++) {
        const tl_suite_case *c = worklist->cases[i].record.spec;
        if (c->unexpanded && c->line == member->record.spec->line &&
            strcmp(c->file, member->record.spec->file) == 0)
            return c;
    }
    return NULL;
}

static void leave_unproven(inquiry *q, tl_change *change, const char *doubt) {
    static const char claim[] = "fixed; ";
    const bool claims = strncmp(change->reason, claim, strlen(claim)) == 0;
    tl_text_set(&change->reason, "%s; %s", change->reason + (claims ? strlen(claim) : 0), doubt);
    change->unproven = true;
    change->fixed = false;
    q->unproven++;
}

/* Tells whether base has the case in another form, which head cannot run either. */
static bool is_redefined_past_comparing(const tl_comparison *comparison, const tl_change *change) {
    const size_t length = strlen(change->case_name);
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tl_change *old = &comparison->changes[i];
        if (old->retired && old->verdict == TL_FINDING_REMOVED &&
            strncmp(old->case_name, change->case_name, length) == 0 &&
            strcmp(old->case_name + length, ":base") == 0 &&
            strcmp(old->suite, change->suite) == 0 && strcmp(old->backend, change->backend) == 0)
            return true;
    }
    return false;
}

static void judge_added(inquiry *q, tl_change *change) {
    const tl_suite_case *unlisted = find_unlisted(q, change);
    const bool ran_and_failed = unlisted && unlisted->unexpanded->code != TL_E_ABSENT;
    if (unlisted)
        tl_text_set(&change->reason, "%s on base: %s", ran_and_failed ? "fixed; failed" : "not",
                    unlisted->unexpanded->cause);
    change->fixed |= ran_and_failed;
    const bool has_failed = change->base_failed || ran_and_failed;
    change->base_failed = false;
    if (is_redefined_past_comparing(q->comparison, change)) {
        leave_unproven(q, change, "head cannot run base's form either, so nothing was compared");
        return;
    }
    /* A wrong result is the code's own doing, and a directory has the programs that it was given.
     */
    if (!has_failed && (change->fixed || !tl_side_is_revision(q->base))) return;
    tl_error why;
    const bool can_copy = tl_side_is_revision(q->head) ||
                          (q->head->top[0] && strcmp(q->base->whole, q->head->whole) != 0);
    if (has_failed && can_run(q->base, change, &why)) {
        leave_unproven(q, change, "base does run it untimed, so head has mended no plain failure");
    } else if (!can_copy) {
        leave_unproven(q, change, "nothing shows that head's code is what mends it");
    } else if (!runs_in_a_temporary_tree(q, change, &why)) {
        char doubt[sizeof why.cause + 64];
        snprintf(doubt, sizeof doubt, "head cannot run it in a temporary tree either: %s",
                 why.cause);
        leave_unproven(q, change, doubt);
        q->set_up_faults++;
    }
}

bool tl_judge_unmeasured(tl_gate_side *base, tl_gate_side *head, tl_comparison *comparison,
                         tl_error *err) {
    inquiry q = {.base = base, .head = head, .comparison = comparison};
    for (size_t i = 0; i < comparison->change_count && !tl_interrupted(); i++)
        if (comparison->changes[i].verdict == TL_FINDING_ADDED)
            judge_added(&q, &comparison->changes[i]);
    remove_copy(&q.copy, head->in_place ? head->in_place : head);
    if (q.unproven == 0) return true;
    const char *cases = q.unproven == 1 ? "case" : "cases";
    const bool ok =
        q.set_up_faults
            ? tl_comparison_remark(comparison,
                                   "Base could not be measured in %zu %s, through a fault of the "
                                   "set-up: %s.",
                                   q.unproven, cases, remedy_for(base))
            : tl_comparison_remark(comparison,
                                   "Base could not be measured in %zu %s. If head is the fix, "
                                   "accept them with --accept.",
                                   q.unproven, cases);
    return ok || tl_fail_memory(err);
}
