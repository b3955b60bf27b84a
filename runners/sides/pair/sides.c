#include "runners/sides/pair/sides.h"
#include "results/base/members.h"
#include "runners/host/progress.h"
#include "runners/process/interrupt.h"
#include "runners/sides/binding.h"
#include "runners/sides/build.h"
#include "runners/sides/environment.h"
#include "runners/sides/pair/cases.h"
#include "runners/sides/pair/code_hash.h"
#include "runners/sides/pair/copies.h"
#include "runners/sides/pair/leftovers.h"
#include "runners/sides/pair/own_code.h"
#include "runners/sides/pair/unmeasured.h"
#include "runners/sides/trees/files.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool watch(tl_gate_side *side, tl_error *err) {
    side->loaded = tl_loaded_new(err);
    return side->loaded != NULL;
}

static bool build_both(tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    tl_error base_failure;
    const bool has_base = tl_side_build(base, &base_failure) || tl_side_blame(base, &base_failure);
    if (!has_base && (tl_interrupted() || !base->unbuildable || !tl_side_is_revision(base))) {
        *err = base_failure;
        return false;
    }
    if (strcmp(base->whole, head->whole) == 0 && !tl_sides_build_alike(base, head))
        tl_own_code_remember_build(base);
    /* Only if head builds can base's failure be put down to its temporary tree. */
    const bool has_head = tl_side_build(head, err) || tl_side_blame(head, err);
    if (has_base || !has_head) return has_head;
    *err = base_failure;
    tl_explain_unbuildable(base, head, err);
    return false;
}

/* Builds head afresh in a temporary tree, if it was not built as base was. */
static bool leave_leftovers(tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    char leftover[PATH_MAX];
    if (!tl_leftovers_find_in_build(base, head, leftover)) return true;
    tl_gate_side *in_place = malloc(sizeof *in_place);
    if (!in_place) return tl_fail_memory(err);
    *in_place = *head;
    *head = (tl_gate_side){
        .role = in_place->role, .bound_by = in_place->bound_by, .in_place = in_place};
    memcpy(head->name, in_place->name, sizeof head->name);
    memcpy(head->leftover, leftover, sizeof leftover);
    /* These pointed to head, which is now the copy. */
    if (in_place->harness_from) in_place->harness_from = in_place;
    in_place->request.suites.context = in_place;
    const bool ok = tl_side_of_checkout(head, in_place, err) &&
                    tl_side_check_out(head, base, &in_place->request, err) && watch(head, err) &&
                    tl_side_build(head, err);
    /* A build may install what it makes, which must not be left pointing into the tree. */
    if (!tl_interrupted()) tl_side_build(in_place, &(tl_error){0});
    head->build_end = tl_file_time_latest();
    if (ok || !head->unbuildable) return ok || tl_side_blame(head, err);
    return tl_fail(
        err, TL_E_INPUT,
        "name any ignored file that the build needs under 'harness', or remove the other file",
        "head does not build in a temporary tree, and in its own folder the build uses "
        "%s, which git does not track: %s",
        leftover, err->cause);
}

static bool has_bytecode(const tl_gate_side *side) {
    if (tl_side_is_revision(side)) return false;
    json_object *index = tl_folder_index(side->whole, "");
    const bool has_some = tl_json_member(index, "__pycache__") != NULL;
    json_object_put(index);
    return has_some;
}

bool tl_sides_start_over(tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    return (tl_side_read_suites(base, err) || tl_side_blame(base, err)) &&
           (tl_side_read_suites(head, err) || tl_side_blame(head, err));
}

bool tl_sides_load(tl_gate_side *base, const tl_side_request *base_request, tl_gate_side *head,
                   const tl_side_request *head_request, tl_error *err) {
    if (!tl_side_check_out(base, head, base_request, err)) return tl_side_blame(base, err);
    if (!tl_side_check_out(head, base, head_request, err)) return tl_side_blame(head, err);
    /* Otherwise one side may compile its modules in every process, and the other never. */
    base->writes_bytecode = has_bytecode(base) || has_bytecode(head);
    head->writes_bytecode = base->writes_bytecode;
    return watch(base, err) && watch(head, err) && build_both(base, head, err) &&
           leave_leftovers(base, head, err) && tl_sides_start_over(base, head, err);
}

bool tl_sides_load_another(tl_gate_side *side, const tl_gate_side *base, tl_error *err) {
    side->harness_from = base->harness_from;
    side->writes_bytecode = base->writes_bytecode;
    tl_side_search_like(side, base);
    return watch(side, err) && tl_side_load(side, base, &base->request, err);
}

static void switch_watches(tl_gate_side *base, tl_gate_side *head, bool on) {
    tl_watch_switch(base->loaded->watch, on && !base->loaded->needs_privilege);
    tl_watch_switch(head->loaded->watch, on && !head->loaded->needs_privilege);
}

void tl_sides_relate(tl_gate_side *base, tl_gate_side *head) {
    base->harness_from = head;
    head->harness_from = head;
    base->bound_by = base;
    head->bound_by = base;
}

bool tl_sides_begin_checks(tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    assert(base->loaded && head->loaded);
    base->other = head;
    head->other = base;
    base->loaded->reviewed = 0;
    head->loaded->reviewed = 0;
    switch_watches(base, head, true);
    return tl_side_note_named_files(base, err) && tl_side_note_named_files(head, err);
}

/* Returns false as tl_sides_review does, if a program has just turned out to need privilege. */
static bool update(tl_gate_side *base, tl_gate_side *head, bool *start_over, tl_error *err) {
    const bool knew = base->loaded->needs_privilege && head->loaded->needs_privilege;
    if (!tl_loaded_update(base->loaded, err) || !tl_loaded_update(head->loaded, err)) return false;
    *start_over = !knew && (base->loaded->needs_privilege || head->loaded->needs_privilege);
    if (!*start_over) return true;
    base->loaded->needs_privilege = true;
    head->loaded->needs_privilege = true;
    switch_watches(base, head, false);
    return false;
}

bool tl_sides_review(tl_gate_side *base, tl_gate_side *head, bool *start_over, tl_error *err) {
    *start_over = false;
    if (!update(base, head, start_over, err)) return false;
    if (tl_own_code_review(base, head, start_over, err)) {
        if (*start_over)
            tl_progress_say(&(tl_progress){0},
                            "another copy of the code was loaded; starting over without it");
        return !*start_over;
    }
    /* The change that mends a case's set-up must not be refused for the case as it was. */
    *start_over = !head->leaves_retired && tl_side_runs_retired(head);
    base->leaves_retired = true;
    head->leaves_retired = true;
    return false;
}

/* For sides that ran the same code: a new glob under `harness` may be what made them the same. */
static bool review_new_harness(const tl_gate_side *base, const tl_gate_side *head, tl_error *err) {
    if (!base->replaced || !head->binding || !head->binding->has_new_harness) return true;
    json_object_iter file;
    json_object_object_foreachC(base->replaced, file) {
        char path[PATH_MAX];
        tl_path_print(path, "%s/%s", base->tree, file.key);
        const bool is_benchmark = strcasestr(file.key, "bench") || strcasestr(file.key, "perf") ||
                                  tl_path_is_auxiliary(file.key);
        if (!is_benchmark && (tl_file_is_source(path) || tl_file_is_script(path)))
            return tl_fail(err, TL_E_INPUT,
                           "if that file belongs to the benchmark, add the glob in a change of "
                           "its own",
                           "head's suite adds to 'harness' so that base gets head's %s, and both "
                           "sides then run the same code",
                           file.key);
    }
    return true;
}

bool tl_sides_end_checks(tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    switch_watches(base, head, false);
    if (!tl_side_hash_code(base, err) || !tl_side_hash_code(head, err)) return false;
    if (tl_interrupted()) return true;
    const bool is_same = strcmp(base->code.hex, head->code.hex) == 0;
    if (is_same &&
        !(tl_own_code_review_equal(base, head, err) && review_new_harness(base, head, err)))
        return false;
    return tl_copies_review(base, head, err) && tl_leftovers_review_sizes(base, head, err);
}

static bool try_each_case(tl_gate_side *side, bool *start_over, tl_error *err) {
    tl_worklist *worklist = &side->worklist;
    if (!tl_sides_begin_checks(side, side, err)) return false;
    for (tl_listed_case *c = worklist->cases; c < worklist->cases + worklist->case_count; c++) {
        for (size_t i = 0; i < c->entry_count && !tl_interrupted(); i++)
            tl_side_try(side, c, &worklist->entries[c->first_entry + i], &(tl_error){0});
        if (!tl_sides_review(side, side, start_over, err)) return false;
    }
    switch_watches(side, side, false);
    return tl_interrupted() || tl_copies_review(side, side, err);
}

bool tl_side_load_own(tl_gate_side *side, const tl_side_request *request, tl_error *err) {
    if (!watch(side, err) || !tl_side_load(side, side, request, err)) return false;
    for (;;) {
        bool start_over = false;
        if (try_each_case(side, &start_over, err)) return true;
        if (!start_over || !tl_side_read_suites(side, err)) return tl_side_blame(side, err);
    }
}
