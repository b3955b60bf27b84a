/* What the parts of the gate share. A duel is one case on one back end, base against head; it is
 * fought in pairs of fresh processes. */
#ifndef TL_GATE_DUEL_H
#define TL_GATE_DUEL_H

#include "results/compare/sequence.h"
#include "runners/sides/side.h"
#include "runners/host/progress.h"
#include "runners/measure/outcome.h"
#include "runners/measure/slot.h"

enum { TL_BASE, TL_HEAD, TL_SIDES };

/* A side while it is measured. */
typedef struct tl_corner {
    tl_gate_side *side;
    tl_worker_slot *slots;
    tl_outcome *outcomes;
    tl_input_cache input_cache;
} tl_corner;

typedef struct tl_duel {
    tl_outcome *outcome[TL_SIDES]; /* NULL where a side lacks it. */
    tl_sequence time, memory;
    bool open;               /* More pairs are wanted. */
    bool pinned;             /* Each pair runs on one CPU. */
    bool unsteady_output;    /* Base's differs from its own, so head's cannot be judged. */
    int64_t calls[TL_SIDES]; /* In a worker's sample, once that is known. */
    size_t samples;
    double seconds; /* Spent on its pairs. */
} tl_duel;

typedef struct tl_match {
    tl_corner corners[TL_SIDES];
    tl_duel *duels;
    size_t count;
    double risk;
    int least_pairs;
    double budget, seconds;
    tl_progress progress;
} tl_match;

static inline const tl_outcome *tl_duel_either(const tl_duel *duel) {
    return duel->outcome[duel->outcome[TL_HEAD] ? TL_HEAD : TL_BASE];
}

static inline const tl_suite_case *tl_duel_case(const tl_duel *duel) {
    return tl_duel_either(duel)->c->record.spec;
}

/* pairing.c: fills `duels`, `count` and `risk` from the corners. */
bool tl_match_pair_up(tl_match *match, tl_error *err);

/* bouts.c: checks each side once; or measures one more pair. They fail only if the harness does. */
bool tl_duel_check(tl_match *match, tl_duel *duel, tl_error *err);
bool tl_duel_fight(tl_match *match, tl_duel *duel, tl_error *err);
void tl_match_dismiss_workers(tl_match *match);

/* own_folder.c: whether the two outputs agree but for each side's folder. */
bool tl_duel_differs_only_in_folder(const tl_duel *duel, char paths[TL_SIDES][PATH_MAX]);

/* worker_bout.c */
void tl_duel_run_workers(tl_match *match, tl_duel *duel, bool timed, tl_trial trials[TL_SIDES]);

/* schedule.c: spends the budget. */
bool tl_match_play(tl_match *match, tl_error *err);

/* findings.c */
bool tl_duel_is_open(const tl_match *match, const tl_duel *duel);
bool tl_match_judge(const tl_match *match, tl_comparison *comparison, tl_error *err);

/* dropped.c */
bool tl_list_dropped_cases(const tl_gate_side *base, const tl_options *options,
                           tl_comparison *comparison, tl_error *err);

#endif
