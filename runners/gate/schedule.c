/* The gate's second policy: it spends the budget on pairs. Each round visits the cases of one need,
 * and the more urgent needs get the larger share of the time. */
#include "engine/base/clock.h"
#include "runners/external/reported.h"
#include "runners/gate/placement.h"
#include "runners/gate/state.h"
#include "runners/host/shuffle.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double SHARES[TL_NEED_NONE] = {
    [TL_NEED_SUSPECT] = 4, [TL_NEED_UNDECIDED] = 2, [TL_NEED_WATCHING] = 1};

static const double LEAST_VISIT_SECONDS = 0.05;
/* A suspect's visit goes on while it has lost all but one in so many of its pairs, or while it
 * would be slower at this risk of a false alarm. */
enum { FEW_OF_PAIRS = 8 };
static const double HINT_OF_A_CHANGE = 0.2;
static const double BUDGET_FOR_A_SUSPECT = 0.2;

static const double REPORT_SECONDS = 5; /* Between lines of progress, and between saves. */

/* A process that cases share stays short, so that its two sides still run close together. */
static const double SHARED_PROCESS_SECONDS = 0.1;
enum { MOST_SHARING = 24 };

typedef struct schedule {
    tl_gate *gate;
    bool (*save)(tl_gate *gate, tl_error *err);
    double spent[TL_NEED_NONE];
    double last_report;
    tl_placement placement;

    tl_need round_need;
    size_t *order;
    tl_gate_case **queue; /* The round's cases. One that has been visited is NULL. */
    size_t queued, taken;
    double visit_seconds, visit_start;

    tl_gate_case **chosen; /* The cases of the present group. */
    size_t chosen_count;
    bool is_long;
    bool selects; /* The group's process runs only these members of its result file. */
    double group_start;
} schedule;

static bool is_program(const tl_gate_case *c) {
    return tl_external(tl_gate_case_spec(c)->workload);
}

static bool may_go_on(const schedule *s) {
    tl_gate *gate = s->gate;
    if (!gate->stopped && tl_output_is_closed())
        tl_text_set(&gate->stopped, "The gate was stopped, since its output was closed.");
    return !gate->stopped && tl_now() - gate->start < gate->settings->budget;
}

/* A round costs a worker's start, so the cases of workers keep to as few rounds as they can. */
static tl_need round_of(const tl_gate_case *c) {
    return c->need == TL_NEED_WATCHING && !is_program(c) ? TL_NEED_UNDECIDED : c->need;
}

static tl_need most_owed(const schedule *s) {
    tl_need best = TL_NEED_NONE;
    double least = INFINITY;
    for (size_t i = 0; i < s->gate->count; i++) {
        const tl_need need = round_of(&s->gate->cases[i]);
        if (need == TL_NEED_NONE) continue;
        const double had = s->spent[need] / SHARES[need];
        if (had > least || (had == least && need >= best)) continue;
        least = had;
        best = need;
    }
    return best;
}

static int by_suspicion(const void *a, const void *b) {
    const double first = (*(tl_gate_case *const *)a)->suspicion;
    const double second = (*(tl_gate_case *const *)b)->suspicion;
    return (first < second) - (first > second);
}

/* Quick cases get several pairs for each of a slow one. */
static double visit_seconds(const schedule *s) {
    double total = 0;
    for (size_t i = 0; i < s->queued; i++)
        if (s->queue[i]->pairs) total += s->queue[i]->spent / (double)s->queue[i]->pairs;
    return fmax(LEAST_VISIT_SECONDS, total / (double)s->queued);
}

static bool begin_round(void *context) {
    schedule *s = context;
    tl_gate *gate = s->gate;
    s->round_need = most_owed(s);
    if (s->round_need == TL_NEED_NONE || !may_go_on(s)) return false;
    s->queued = 0;
    s->taken = 0;
    s->chosen_count = 0;
    tl_shuffle_order(s->order, gate->count);
    for (size_t i = 0; i < gate->count; i++) {
        tl_gate_case *c = &gate->cases[s->order[i]];
        if (round_of(c) == s->round_need) s->queue[s->queued++] = c;
    }
    if (s->round_need == TL_NEED_SUSPECT)
        qsort(s->queue, s->queued, sizeof *s->queue, by_suspicion);
    s->visit_seconds = visit_seconds(s);
    return true;
}

/* Where cases share processes, long pairs wait until the case is otherwise decided. */
static double long_seconds(const schedule *s, const tl_gate_case *c) {
    const bool waits = tl_gate_shares_processes(c) && c->need != TL_NEED_WATCHING &&
                       !c->evidence.long_mean.means.count;
    return waits ? 0 : tl_gate_long_seconds(s->gate, c);
}

/* A suspect runs alone, so that no neighbour takes its blame or hides its memory. */
static bool may_share(const schedule *s, const tl_gate_case *c) {
    return tl_gate_shares_processes(c) && c->need < TL_NEED_NONE && c->need != TL_NEED_SUSPECT &&
           !(long_seconds(s, c) > 0);
}

static void add_sharers(schedule *s) {
    const tl_gate_case *first = s->chosen[0];
    const double limit = fmax(SHARED_PROCESS_SECONDS, first->evidence.head_check);
    double seconds = first->sampled;
    for (size_t i = s->taken; i < s->queued && s->chosen_count < MOST_SHARING; i++) {
        tl_gate_case *c = s->queue[i];
        if (!c || !tl_are_of_one_program(tl_gate_case_spec(first), tl_gate_case_spec(c)) ||
            c->is_pinned != first->is_pinned || seconds + c->sampled > limit || !may_share(s, c))
            continue;
        seconds += c->sampled;
        s->chosen[s->chosen_count++] = c;
        s->queue[i] = NULL;
    }
}

/* Noise keeps up neither of these for long, and what does keep one up is soon decided. */
static bool is_on_its_way(const tl_gate_case *c) {
    const tl_sequence *pairs = &c->evidence.typical;
    if (!pairs->count) return false;
    return pairs->ratios[pairs->count / FEW_OF_PAIRS] > 1 + c->evidence.threshold ||
           tl_sequence_ratio(pairs, HINT_OF_A_CHANGE).low > 1;
}

static const tl_suite_case *spec_on(const tl_gate_case *c, size_t side) {
    return c->outcome[side]->c->record.spec;
}

/* Both sides must run the same benchmarks, since one may leave a mark on the next. */
static bool can_select(const tl_gate_case *c) {
    return tl_reported_can_select(spec_on(c, TL_BASE)->reported) &&
           tl_reported_can_select(spec_on(c, TL_HEAD)->reported);
}

/* A tool's start may take seconds, so the round's members of a result file share a process, but for
 * the prime suspect. Where the tool cannot select, all get a pair whether it is their turn or not.
 */
static void add_members_of_file(schedule *s) {
    const tl_gate_case *first = s->chosen[0];
    const struct tl_reported *file = tl_gate_case_spec(first)->reported;
    s->selects = can_select(first);
    if (s->selects && s->taken == 1 && first->need == TL_NEED_SUSPECT && is_on_its_way(first))
        return;
    for (size_t i = s->taken; i < s->queued; i++) {
        if (!s->queue[i] || tl_gate_case_spec(s->queue[i])->reported != file) continue;
        if (s->selects) s->chosen[s->chosen_count++] = s->queue[i];
        s->queue[i] = NULL;
    }
    if (s->selects) return;
    for (tl_gate_case *c = s->gate->cases; c < s->gate->cases + s->gate->count; c++)
        if (c != first && c->need != TL_NEED_NONE && tl_gate_case_spec(c)->reported == file)
            s->chosen[s->chosen_count++] = c;
}

/* If memory runs out, a member that was not asked for starts a process of its own. */
static void select_members(const schedule *s) {
    bool is_told = false;
    for (size_t side = 0; side < TL_SIDES; side++) {
        for (size_t i = 0; s->selects && i < s->chosen_count; i++)
            if (can_select(s->chosen[i]))
                (void)tl_reported_want(spec_on(s->chosen[i], side), &(tl_error){0});
        const tl_suite_case *first = spec_on(s->chosen[0], side);
        const char *caution = tl_reported_take_caution(first->reported);
        if (caution && !is_told)
            tl_progress_say(&s->gate->progress,
                            "note: each pair runs all the benchmarks of '%s', since %s",
                            basename(first->run[0]), caution);
        if (caution) is_told = true;
    }
}

/* A worker is one fresh process for the whole round, so it gives each case only one pair. */
static bool visit_goes_on(const schedule *s) {
    if (s->chosen_count != 1) return false;
    const tl_gate_case *c = s->chosen[0];
    if (!is_program(c) || c->need != s->round_need) return false;
    const double seconds = tl_now() - s->visit_start;
    if (c->need == TL_NEED_SUSPECT && is_on_its_way(c))
        return seconds < BUDGET_FOR_A_SUSPECT * s->gate->settings->budget;
    return !tl_gate_shares_processes(c) && seconds < s->visit_seconds;
}

static bool begin_visit(schedule *s) {
    tl_gate_case *next = NULL;
    while (!next && s->taken < s->queued) next = s->queue[s->taken++];
    if (!next) return false;
    s->visit_start = tl_now();
    s->chosen[0] = next;
    s->chosen_count = 1;
    s->selects = false;
    if (tl_gate_case_spec(next)->reported)
        add_members_of_file(s);
    else if (may_share(s, next))
        add_sharers(s);
    return true;
}

static bool choose(void *context, tl_group *group) {
    schedule *s = context;
    if (!may_go_on(s)) return false;
    if (!visit_goes_on(s) && !begin_visit(s)) return false;
    tl_placement_renew(&s->placement);
    select_members(s);
    tl_gate_case *first = s->chosen[0];
    const double longer = long_seconds(s, first);
    s->is_long = longer > 0;
    s->group_start = tl_now();
    group->seconds = s->is_long ? longer : tl_gate_usual_seconds(first);
    group->is_pinned = first->is_pinned;
    group->is_one_process = first->is_one_process;
    group->alternation = is_program(first) ? NULL : &first->alternation;
    group->width = s->chosen_count;
    for (size_t side = 0; side < TL_SIDES; side++)
        for (size_t i = 0; i < s->chosen_count; i++)
            tl_group_put(group, side, i, &s->gate->runs[side], s->chosen[i]->outcome[side]);
    return true;
}

static bool count_pair(const schedule *s, tl_gate_case *c, const tl_trial *base,
                       const tl_trial *head, tl_error *err) {
    if (base->status || head->status) return true;
    c->pairs++;
    if (!s->is_long) c->sampled = tl_trial_sampled_seconds(head);
    const bool has_own_memory = s->chosen_count == 1 || tl_gate_case_spec(c)->reported;
    return tl_trial_count_pair(base, head, s->is_long, &c->evidence, err) &&
           tl_gate_count_figures(c, base, head, has_own_memory, err);
}

static bool judge(void *context, tl_group *group, tl_error *err) {
    const schedule *s = context;
    for (size_t i = 0; i < s->chosen_count; i++)
        if (!count_pair(s, s->chosen[i], &tl_group_at(group, TL_BASE, i)->trial,
                        &tl_group_at(group, TL_HEAD, i)->trial, err))
            return false;
    return true;
}

static void report(schedule *s) {
    tl_gate *gate = s->gate;
    size_t open = 0;
    for (size_t i = 0; i < gate->count; i++) open += gate->cases[i].need != TL_NEED_NONE;
    tl_progress_say(&gate->progress, "%.0f of %g s: %zu of %zu cases undecided",
                    tl_now() - gate->start, gate->settings->budget, open, gate->count);
}

/* A regression is told at once, since the other cases may take minutes more. */
static void update(tl_gate *gate, tl_gate_case *c) {
    tl_gate_update_need(gate, c);
    if (c->need == TL_NEED_NONE && tl_evidence_is_slower(&c->evidence))
        tl_progress_say(&gate->progress, "slower, after %.0f s: %s", tl_now() - gate->start,
                        tl_gate_case_spec(c)->identity);
}

static bool after_storing(void *context, const tl_group *group, tl_error *err) {
    (void)group;
    schedule *s = context;
    const double seconds = tl_now() - s->group_start;
    s->spent[s->round_need] += seconds;
    for (size_t i = 0; i < s->chosen_count; i++) {
        s->chosen[i]->watched += seconds;
        s->chosen[i]->spent += seconds / (double)s->chosen_count;
        update(s->gate, s->chosen[i]);
    }
    if (tl_now() - s->last_report < REPORT_SECONDS) return true;
    s->last_report = tl_now();
    report(s);
    return s->save(s->gate, err);
}

static size_t most_chosen(const tl_gate *gate) {
    size_t most = MOST_SHARING;
    for (const tl_gate_case *c = gate->cases; c < gate->cases + gate->count; c++)
        if (tl_gate_case_spec(c)->reported && c->members > most) most = c->members;
    return most;
}

bool tl_gate_measure(tl_gate *gate, bool (*save)(tl_gate *gate, tl_error *err), tl_error *err) {
    schedule s = {.gate = gate,
                  .save = save,
                  /* Those whom the check made suspect go first, for twice the time that it took. */
                  .spent[TL_NEED_UNDECIDED] = tl_now() - gate->start,
                  .last_report = tl_now(),
                  .order = calloc(gate->count + 1, sizeof *s.order),
                  .queue = calloc(gate->count + 1, sizeof *s.queue),
                  .chosen = calloc(gate->count + 1, sizeof *s.chosen)};
    const tl_policy policy = {.context = &s,
                              .runs = gate->runs,
                              .run_count = TL_SIDES,
                              .most_trials = TL_SIDES * most_chosen(gate),
                              .keeps_trials = true,
                              .begin_round = begin_round,
                              .choose = choose,
                              .judge = judge,
                              .after_storing = after_storing};
    const bool allocated = (s.order && s.queue && s.chosen) || tl_fail_memory(err);
    const bool ok =
        allocated &&
        tl_placement_init(&s.placement, gate->sides[TL_BASE], gate->sides[TL_HEAD], err) &&
        tl_loop(&policy, err);
    tl_placement_clear(&s.placement);
    free(s.order);
    free(s.queue);
    free(s.chosen);
    return ok;
}
