/* What the sides add to a comparison. */
#include "results/base/members.h"
#include "results/records/fields.h"
#include "runners/external/external.h"
#include "runners/host/progress.h"
#include "runners/sides/binding.h"
#include "runners/sides/pair/cases.h"
#include "runners/sides/pair/leftovers.h"
#include "runners/sides/pair/sides.h"
#include "runners/sides/pair/unmeasured.h"
#include "runners/sides/trees/files.h"
#include <string.h>

enum { MOST_NAMES = 5, MOST_EDITS = 12 };

/* Adds a remark of `start` and the first few keys of `names`. */
static bool remark_on(tl_comparison *comparison, const char *start, json_object *names) {
    char list[2048] = "";
    size_t length = 0;
    int count = 0;
    json_object_iter name;
    json_object_object_foreachC(names, name) {
        if (count < MOST_NAMES)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%.350s",
                                       count ? ", " : "", name.key);
        count++;
    }
    if (count > MOST_NAMES)
        snprintf(list + length, sizeof list - length, " and %d more", count - MOST_NAMES);
    return tl_comparison_remark(comparison, "%s %s.", start, list);
}

static bool remark_on_edits(const tl_gate_side *head, tl_comparison *comparison) {
    if (!head->binding) return true;
    int count = 0;
    json_object_iter edit;
    json_object_object_foreachC(head->binding->edits, edit) {
        count++;
        if (count <= MOST_EDITS && !remark_on(comparison, edit.key, edit.val)) return false;
    }
    return count <= MOST_EDITS ||
           tl_comparison_remark(comparison, "The suite has %d more such edits.",
                                count - MOST_EDITS);
}

static bool remark_on_search_paths(const tl_gate_side *base, tl_comparison *comparison) {
    if (!base->folders) return true;
    bool ok = true;
    json_object_iter variable;
    json_object_object_foreachC(base->folders, variable) {
        json_object *folders = json_object_new_object();
        for (size_t i = 0; i < tl_json_length(variable.val); i++) {
            const char *folder = json_object_get_string(json_object_array_get_idx(variable.val, i));
            const char *below = tl_path_within(base->whole, folder);
            tl_json_set_bool(folders, below && below[0] ? below + 1 : "at the top", true);
        }
        char start[160];
        snprintf(start, sizeof start,
                 "Both sides would have loaded one copy of the code, so %s starts with each side's "
                 "own folder",
                 variable.key);
        ok = ok && remark_on(comparison, start, folders);
        json_object_put(folders);
    }
    return ok;
}

/* The hash covers what was opened. It does not cover the work of a server, or a file's size. */
static bool is_known_whole(const tl_gate_side *side) {
    for (size_t i = 0; i < side->worklist.case_count; i++) {
        const tl_external_workload *external =
            tl_external(side->worklist.cases[i].record.spec->workload);
        if (external && external->is_exact) return false;
    }
    return !tl_loaded_blind_spot(side->loaded) && !tl_watch_saw_connection(side->loaded->watch);
}

static bool say_what_was_loaded(const tl_gate_side *base, const tl_gate_side *head,
                                tl_comparison *comparison) {
    const char *blind_spot = tl_loaded_blind_spot(base->loaded);
    if (!blind_spot) blind_spot = tl_loaded_blind_spot(head->loaded);
    if (!blind_spot && base->build_loaded && base->build_loaded->needs_privilege &&
        !tl_comparison_remark(comparison, "What the build reads is not known to be each side's "
                                          "own, since it changes its user, as sudo does."))
        return false;
    if (blind_spot)
        return tl_comparison_remark(comparison,
                                    "Only the files that the suite names are known to be each "
                                    "side's own, since %s.",
                                    blind_spot);
    if (strcmp(base->code.hex, head->code.hex) != 0 || !is_known_whole(base) ||
        !is_known_whole(head) || comparison->stopped[0])
        return true;
    return tl_comparison_warn(comparison, "both sides ran the same code: their commands, and all "
                                          "the files that those loaded, are identical");
}

/* A retired case is measured only while both sides can run it. */
static void mark_edited(const tl_gate_side *head, tl_change *change) {
    tl_listed_case *c;
    const tl_worklist_entry *entry;
    if (!tl_side_find_change(head, change, &c, &entry)) return;
    change->loosened = c->record.spec->is_loosened;
    change->retired = c->record.spec->is_retired || entry->spec->is_retired;
    if (!change->retired) return;
    tl_text_add(&change->note, "only base's copy of the suite has it");
    /* A head that runs out of time can run the case, only too slowly. */
    if (change->verdict == TL_FINDING_FAILED && !change->already &&
        strstr(change->reason, "timeout: "))
        return;
    if (change->verdict == TL_FINDING_REMOVED) change->unproven = false;
    if (change->verdict != TL_FINDING_FAILED && change->verdict != TL_FINDING_ADDED) return;
    change->verdict = TL_FINDING_REMOVED;
    change->already = false;
    change->fixed = false;
    change->missing = false;
    change->base_failed = false;
}

/* A program whose members base could not list is judged through head's members. */
static void drop_unlisted_programs(const tl_gate_side *base, tl_comparison *comparison) {
    size_t kept = 0;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        tl_listed_case *c;
        const tl_worklist_entry *entry;
        if (change->verdict == TL_FINDING_REMOVED && !change->retired &&
            tl_side_find_change(base, change, &c, &entry) && c->record.spec->unexpanded)
            tl_fields_free(tl_change_fields, change);
        else
            comparison->changes[kept++] = *change;
    }
    comparison->change_count = kept;
}

/* Two directories without a case in common are more likely a mistake. */
static bool note_if_all_new(const tl_gate_side *base, tl_comparison *comparison) {
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tl_change *change = &comparison->changes[i];
        if (change->verdict != TL_FINDING_ADDED || change->fixed || change->unproven) return true;
    }
    comparison->is_all_new = tl_side_is_revision(base) && comparison->change_count > 0;
    return !comparison->is_all_new ||
           tl_comparison_remark(comparison,
                                "There was nothing to compare: base has none of these benchmarks. "
                                "Name their files under 'harness' to have them judge base too.");
}

/* Base may have done without the input in silence, and so have done other work. Where it failed
 * instead, the case says so already. */
static void note_ignored_input(const tl_gate_side *base, const tl_gate_side *head,
                               tl_comparison *comparison) {
    char input[PATH_MAX];
    for (size_t i = 0; i < comparison->change_count; i++)
        if (comparison->changes[i].unproven && comparison->changes[i].verdict == TL_FINDING_ADDED)
            return;
    if (comparison->stopped[0] || !tl_leftovers_find_in_cases(base, head, input)) return;
    tl_text_set(
        &comparison->stopped,
        "The sides did not do the same work: head read %s, which git ignores, and base "
        "was not given it. Commit it, make it in 'build', name it under 'harness', or remove it.",
        input);
}

bool tl_sides_conclude(tl_gate_side *base, tl_gate_side *head, tl_comparison *comparison,
                       tl_error *err) {
    if (base->is_merge_base &&
        !tl_comparison_remark(comparison,
                              "Base is %.12s, the merge base of %s and head; write '%s..' for the "
                              "branch's tip.",
                              base->commit, base->name, base->name))
        return tl_fail_memory(err);
    const bool is_edited = head->binding && json_object_object_length(head->binding->edits) > 0;
    for (size_t i = 0; is_edited && i < comparison->change_count; i++)
        mark_edited(head, &comparison->changes[i]);
    drop_unlisted_programs(base, comparison);
    if (!comparison->stopped[0] && !tl_judge_unmeasured(base, head, comparison, err)) return false;
    note_ignored_input(base, head, comparison);
    if (head->in_place &&
        !tl_comparison_remark(comparison,
                              "Head was built afresh in a temporary tree, since its own folder "
                              "holds %s, which is no part of the change.",
                              head->leftover))
        return tl_fail_memory(err);
    /* A back end that was asked for is missing, though no case shows it. */
    if (head->worklist.absence.code && !comparison->stopped[0]) {
        tl_text_set(&comparison->stopped, "Not all was measured: %s; %s.",
                    head->worklist.absence.cause, head->worklist.absence.remedy);
        tl_progress_say(&(tl_progress){0}, "%s", head->worklist.absence.cause);
    }
    const bool ok = note_if_all_new(base, comparison) && remark_on_edits(head, comparison) &&
                    (!base->replaced ||
                     remark_on(comparison, "Base ran with head's harness in place of its own",
                               base->replaced)) &&
                    remark_on_search_paths(base, comparison) &&
                    say_what_was_loaded(base, head, comparison);
    return ok || tl_fail_memory(err);
}
