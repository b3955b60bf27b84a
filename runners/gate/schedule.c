/* Spending the budget: every case is checked, then rounds visit the open ones in random order. */
#include "engine/base/clock.h"
#include "runners/external/external.h"
#include "runners/gate/duel.h"
#include "runners/host/shuffle.h"
#include "runners/process/interrupt.h"
#include <math.h>
#include <stdlib.h>

static const double LEAST_VISIT_SECONDS = 0.1, REPORT_SECONDS = 10;

typedef struct schedule {
    tl_match *match;
    double start, last_report;
    size_t *order;
} schedule;

static bool has_time(const schedule *s) {
    return !tl_interrupted() && tl_now() - s->start < s->match->budget;
}

static size_t count_open(const tl_match *match) {
    size_t open = 0;
    for (size_t i = 0; i < match->count; i++) open += match->duels[i].open;
    return open;
}

static void report(schedule *s) {
    if (tl_now() - s->last_report < REPORT_SECONDS) return;
    s->last_report = tl_now();
    tl_progress_say(&s->match->progress, "%.0f of %g s: %zu of %zu cases undecided",
                    tl_now() - s->start, s->match->budget, count_open(s->match), s->match->count);
}

/* Whatever the budget: a wrong result must not get through for want of time. */
static bool check_all(tl_match *match, tl_error *err) {
    for (tl_corner *corner = match->corners; corner < match->corners + TL_SIDES; corner++)
        for (size_t i = 0; i < corner->side->worklist.backend_count && !tl_interrupted(); i++)
            tl_slot_introduce(&corner->slots[i], &corner->side->worklist, i);
    tl_progress_begin_phase(&match->progress, "checking");
    bool ok = true;
    for (size_t i = 0; ok && i < match->count && !tl_interrupted(); i++) {
        tl_duel *duel = &match->duels[i];
        tl_progress_step(&match->progress, match->count - i, tl_duel_case(duel)->identity,
                         tl_duel_either(duel)->entry->spec->name);
        ok = tl_duel_check(match, duel, err);
    }
    tl_progress_end(&match->progress);
    tl_match_dismiss_workers(match);
    return ok;
}

/* Quick cases get several pairs for each of a slow one. */
static double visit_seconds(const tl_match *match) {
    double total = 0;
    for (const tl_duel *duel = match->duels; duel < match->duels + match->count; duel++)
        if (duel->open && duel->time.count) total += duel->seconds / (double)duel->time.count;
    return fmax(LEAST_VISIT_SECONDS, total / (double)count_open(match));
}

/* A worker is one fresh process for the whole round, so it gives each case only one pair. */
static bool visit(schedule *s, tl_duel *duel, double seconds, tl_error *err) {
    const bool repeats = tl_external(tl_duel_case(duel)->workload);
    const double start = tl_now();
    bool ok;
    do {
        ok = tl_duel_fight(s->match, duel, err);
    } while (ok && repeats && duel->open && tl_now() - start < seconds && has_time(s));
    duel->seconds += tl_now() - start;
    return ok;
}

static bool play_round(schedule *s, tl_error *err) {
    tl_match *match = s->match;
    const double seconds = visit_seconds(match);
    tl_shuffle_order(s->order, match->count);
    bool ok = true;
    for (size_t i = 0; ok && i < match->count && has_time(s); i++) {
        tl_duel *duel = &match->duels[s->order[i]];
        ok = !duel->open || visit(s, duel, seconds, err);
        report(s);
    }
    tl_match_dismiss_workers(match);
    return ok;
}

bool tl_match_play(tl_match *match, tl_error *err) {
    schedule s = {match, tl_now(), tl_now(), calloc(match->count + 1, sizeof *s.order)};
    bool ok = s.order ? check_all(match, err) : tl_fail_memory(err);
    while (ok && count_open(match) > 0 && has_time(&s)) ok = play_round(&s, err);
    match->seconds = tl_now() - s.start;
    free(s.order);
    return ok;
}
