#include "runners/gate/bisect.h"
#include "results/base/members.h"
#include "runners/host/progress.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>
#include <string.h>

typedef enum mark { GOOD, BAD, SKIPPED } mark;

typedef struct search {
    const tl_gate_settings *settings;
    tl_store *store;
    tl_error *err;
    tl_gate_side base, head;
    tl_comparison *ends; /* Base against head. */
    char bad[TL_COMMIT]; /* The earliest known. */
    json_object *good, *skipped, *steps;
    json_object *candidates; /* The commits that could be the first bad one, best to try first. */
} search;

static bool regressed(const tl_change *change) {
    return tl_change_exit_status(change) == TL_EXIT_WRONG;
}

static const tl_change *find_again(const tl_comparison *comparison, const tl_change *wanted) {
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tl_change *change = &comparison->changes[i];
        if (strcmp(change->case_name, wanted->case_name) == 0 &&
            strcmp(change->backend, wanted->backend) == 0 &&
            strcmp(change->suite, wanted->suite) == 0)
            return change;
    }
    return NULL;
}

/* Bad is the fault that head has. Another fault hides whether that one is there. `shown` (may be
 * NULL) gets the cases that have it. */
static mark classify(const search *s, const tl_comparison *comparison, json_object *shown) {
    bool bad = false, unknown = false;
    for (size_t i = 0; i < s->ends->change_count; i++) {
        const tl_change *wanted = &s->ends->changes[i];
        if (!regressed(wanted)) continue;
        const tl_change *now = find_again(comparison, wanted);
        if (now && regressed(now) && now->verdict == wanted->verdict) {
            bad = true;
            if (shown) json_object_array_add(shown, tl_change_json(now));
        } else if (now && wanted->verdict == TL_FINDING_SLOWER) {
            unknown |= now->verdict != TL_FINDING_SAME && now->verdict != TL_FINDING_FASTER;
        } else if (now) {
            unknown |= now->verdict == TL_FINDING_WRONG || now->verdict == TL_FINDING_FAILED ||
                       now->verdict == TL_FINDING_REMOVED;
        }
    }
    if (bad) return BAD;
    return unknown ? SKIPPED : GOOD;
}

static bool open_commit(search *s, tl_gate_side *side, const char *commit) {
    return tl_side_find_revision(side, "commit", commit, s->err) &&
           tl_sides_load_another(side, &s->base, s->err);
}

/* A gate that was stopped says nothing of its commit, and the next would fare no better. */
static bool compare(search *s, tl_gate_side *base, tl_gate_side *head, tl_comparison **comparison) {
    if (!tl_gate_run(base, head, s->settings, s->store, comparison, s->err)) return false;
    return !(*comparison)->stopped[0] ||
           tl_fail(s->err, TL_E_DEVICE, "", "%s", (*comparison)->stopped);
}

static void note_step(search *s, const char *commit, mark result, const char *why) {
    static const char *const names[] = {"good", "bad", "skipped"};
    json_object *step = json_object_new_object();
    tl_json_set_text(step, "commit", commit);
    tl_json_set_text(step, "verdict", names[result]);
    tl_json_set_text(step, "reason", why);
    json_object_array_add(s->steps, step);
    tl_progress_say(&(tl_progress){0}, "%.12s is %s%s%s", commit, names[result], why[0] ? ": " : "",
                    why);
    if (result == BAD)
        snprintf(s->bad, sizeof s->bad, "%s", commit);
    else
        tl_json_set_bool(result == GOOD ? s->good : s->skipped, commit, true);
}

static bool try_commit(search *s, const char *commit) {
    tl_gate_side side = {0};
    tl_comparison *comparison = NULL;
    const bool loaded = open_commit(s, &side, commit);
    const bool ok = !tl_interrupted() && (!loaded || compare(s, &s->base, &side, &comparison));
    if (ok && loaded) {
        const mark result = classify(s, comparison, NULL);
        note_step(s, commit, result,
                  result == SKIPPED ? "it is inconclusive, or has another fault" : "");
    } else if (ok) {
        note_step(s, commit, SKIPPED, side.unbuildable ? "it does not build" : s->err->cause);
    }
    tl_comparison_free(comparison);
    tl_side_clear(&side);
    return ok;
}

/* Git ranks them by how evenly they split the rest, across merges too. */
static bool list_candidates(search *s) {
    const char *const start[] = {"rev-list", "--bisect-all", s->bad, "--not"};
    const size_t count = TL_COUNT(start) + (size_t)json_object_object_length(s->good);
    const char **words = calloc(count + 1, sizeof *words);
    if (!words) return tl_fail_memory(s->err);
    const char **next = mempcpy(words, start, sizeof start);
    json_object_iter good;
    json_object_object_foreachC(s->good, good) *next++ = good.key;
    char *lines = tl_git_with(s->err, ".", NULL, words);
    free(words);
    if (!lines) return false;
    json_object_put(s->candidates);
    s->candidates = json_object_new_object();
    for (char *rest = lines; rest;) {
        char commit[TL_COMMIT];
        const char *line = strsep(&rest, "\n");
        if (sscanf(line, "%79s", commit) == 1) tl_json_set_bool(s->candidates, commit, true);
    }
    free(lines);
    return true;
}

static const char *choose_commit(const search *s) {
    json_object_iter each;
    json_object_object_foreachC(s->candidates, each) {
        if (strcmp(each.key, s->bad) != 0 && !tl_json_member(s->skipped, each.key)) return each.key;
    }
    return NULL;
}

static bool narrow(search *s) {
    while (list_candidates(s)) {
        const char *commit = choose_commit(s);
        if (!commit) return true;
        tl_progress_say(&(tl_progress){0}, "%d commits left; trying %.12s",
                        json_object_object_length(s->candidates), commit);
        if (!try_commit(s, commit)) return false;
    }
    return false;
}

/* The nearest first parent that is no candidate; base if history ends first. */
static void find_predecessor(const search *s, char commit[TL_COMMIT]) {
    memcpy(commit, s->bad, TL_COMMIT);
    while (tl_json_member(s->candidates, commit)) {
        char parent[TL_COMMIT + 1];
        snprintf(parent, sizeof parent, "%s^", commit);
        if (!tl_git_resolve(parent, commit, &(tl_error){0}))
            memcpy(commit, s->base.commit, TL_COMMIT);
    }
}

/* With fresh builds and fresh measurements, against the commit just before. */
static bool confirm(search *s, json_object *answer) {
    char previous[TL_COMMIT];
    find_predecessor(s, previous);
    tl_gate_side before = {0}, after = {0}, *base = &before;
    tl_comparison *comparison = NULL;
    tl_progress_say(&(tl_progress){0}, "confirming %.12s against %.12s", s->bad, previous);
    if (!open_commit(s, &before, previous)) base = &s->base;
    const bool ok = open_commit(s, &after, s->bad) && compare(s, base, &after, &comparison);
    if (ok) {
        tl_json_set_text(answer, "previous", base->commit);
        tl_json_set_bool(answer, "confirmed",
                         classify(s, comparison, tl_json_member(answer, "cases")) == BAD);
    }
    tl_comparison_free(comparison);
    tl_side_clear(&before);
    tl_side_clear(&after);
    return ok;
}

static void describe_find(const search *s, json_object *answer) {
    char *subject = tl_git(&(tl_error){0}, ".", "show", "--no-patch", "--no-show-signature",
                           "--format=%s", s->bad, NULL);
    tl_json_set_text(answer, "commit", s->bad);
    tl_json_set_text(answer, "subject", subject ? subject : "");
    free(subject);
    json_object_iter each;
    json_object_object_foreachC(s->candidates, each) json_object_array_add(
        tl_json_member(answer, "candidates"), json_object_new_string(each.key));
    const char *verdict = json_object_object_length(s->candidates) > 1 ? "range" : "found";
    tl_json_set_text(answer, "verdict",
                     tl_json_bool(answer, "confirmed") ? verdict : "unconfirmed");
}

/* Only the cases that regressed are measured from here on. */
static bool search_and_confirm(search *s, json_object *answer) {
    const char **names = calloc(s->ends->change_count + 1, sizeof *names);
    if (!names) return tl_fail_memory(s->err);
    size_t count = 0;
    for (size_t i = 0; i < s->ends->change_count; i++)
        if (regressed(&s->ends->changes[i])) names[count++] = s->ends->changes[i].case_name;
    s->base.request.selection.filters = names;
    tl_json_set_bool(s->good, s->base.commit, true);
    const bool ok = tl_side_list_cases(&s->base, s->err) && narrow(s) && confirm(s, answer);
    if (ok) describe_find(s, answer);
    free(names);
    return ok;
}

static bool check_order(const search *s) {
    char *newer =
        tl_git(s->err, ".", "rev-list", "-1", s->head.commit, "--not", s->base.commit, NULL);
    if (!newer) return false;
    const bool is_newer = newer[0] != '\0';
    free(newer);
    return is_newer || tl_fail(s->err, TL_E_INPUT, "give the older, good commit as base",
                               "'%s' has no commit that '%s' lacks", s->head.name, s->base.name);
}

static bool load_ends(search *s, const tl_side_names *ends, const tl_side_request *request) {
    if (!tl_sides_find(ends, &s->base, &s->head, s->err) || !check_order(s)) return false;
    memcpy(s->bad, s->head.commit, sizeof s->bad);
    /* When head is the checkout's own commit, its benchmark counts as it stands there. */
    const bool is_here = strcmp(s->head.name, "HEAD") == 0;
    s->base.harness_from = is_here ? NULL : &s->head;
    s->head.harness_from = s->base.harness_from;
    if (tl_sides_load(&s->base, request, &s->head, request, s->err)) return true;
    if (s->base.unbuildable && s->err->code == TL_E_INPUT)
        return tl_fail(s->err, TL_E_INPUT,
                       "the end of its output stands above; if the benchmark is newer than base, "
                       "name its files under 'harness'",
                       "%s", s->err->cause);
    return false;
}

static bool gate_ends(search *s) {
    if (!compare(s, &s->base, &s->head, &s->ends)) return false;
    if (s->ends->is_all_new)
        return tl_fail(s->err, TL_E_INPUT, "name the benchmark's files under 'harness'",
                       "'%s' has none of the benchmarks, so it cannot be compared", s->base.name);
    return tl_comparison_check_overlap(s->ends, s->err);
}

static json_object *new_answer(json_object *steps) {
    json_object *answer = json_object_new_object();
    tl_json_set_text(answer, "verdict", "none");
    tl_json_set_text(answer, "commit", NULL);
    tl_json_set_bool(answer, "confirmed", false);
    json_object_object_add(answer, "candidates", json_object_new_array());
    json_object_object_add(answer, "cases", json_object_new_array());
    json_object_object_add(answer, "steps", steps);
    return answer;
}

json_object *tl_bisect(const tl_side_names *ends, const tl_side_request *request,
                       const tl_gate_settings *settings, tl_store *store, int *status,
                       tl_error *err) {
    search s = {.settings = settings,
                .store = store,
                .err = err,
                .good = json_object_new_object(),
                .skipped = json_object_new_object(),
                .steps = json_object_new_array()};
    json_object *answer = new_answer(s.steps);
    bool ok = load_ends(&s, ends, request) && gate_ends(&s);
    if (ok) *status = tl_comparison_exit_status(s.ends);
    if (ok && *status == TL_EXIT_WRONG) {
        ok = search_and_confirm(&s, answer);
    } else if (ok && *status != TL_EXIT_GOOD) {
        tl_json_set_text(answer, "verdict", "inconclusive");
        for (size_t i = 0; i < s.ends->change_count; i++)
            if (tl_change_exit_status(&s.ends->changes[i]))
                json_object_array_add(tl_json_member(answer, "cases"),
                                      tl_change_json(&s.ends->changes[i]));
    }
    tl_side_clear(&s.base);
    tl_side_clear(&s.head);
    tl_comparison_free(s.ends);
    json_object_put(s.good);
    json_object_put(s.skipped);
    json_object_put(s.candidates);
    if (ok) return answer;
    json_object_put(answer);
    return NULL;
}
