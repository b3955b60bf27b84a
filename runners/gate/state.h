/* What the parts of the gate share while it measures. */
#ifndef TL_GATE_STATE_H
#define TL_GATE_STATE_H

#include "results/compare/evidence.h"
#include "runners/external/external.h"
#include "runners/gate/gate.h"
#include "runners/host/progress.h"
#include "runners/measure/loop.h"

/* How much a case needs further pairs, most first. */
typedef enum tl_need {
    TL_NEED_SUSPECT, /* It seems worse, and is not decided. */
    TL_NEED_UNDECIDED,
    TL_NEED_WATCHING, /* It is decided but for a rare stall, which takes time to show. */
    TL_NEED_NONE
} tl_need;

/* One case on one back end, base against head. */
typedef struct tl_gate_case {
    tl_outcome *outcome[TL_SIDES]; /* NULL where a side lacks it. */
    tl_evidence evidence;
    tl_need need;
    double suspicion; /* As tl_evidence_suspicion gives it. */

    bool is_checked;
    bool is_pinned, is_one_process; /* As in tl_group. */
    bool unsteady_output;           /* Base's differs from its own, so head's cannot be judged. */
    const char *note;        /* What else a reader should know, or NULL. It is on the heap. */
    const char *unjudged;    /* What keeps it from passing, or NULL. It is on the heap. */
    const char *meant_wrong; /* The line that accepts a wrong result of it, or NULL. */
    const char *difference;  /* How its output then differs, or NULL. It is on the heap. */
    tl_alternation alternation;
    json_object *first_metrics[TL_SIDES]; /* Of the check, with the calls that it made. */
    double first_calls[TL_SIDES];

    size_t pairs;
    size_t members;        /* How many cases its program has in this gate. */
    double sampled;        /* The seconds that it took of its latest process, about. */
    double watched, spent; /* The seconds that its pairs lasted, and its own share of them. */
} tl_gate_case;

typedef struct tl_gate {
    const tl_gate_settings *settings;
    tl_gate_side *sides[TL_SIDES];
    tl_live_run runs[TL_SIDES];
    tl_gate_case *cases;
    size_t count;
    size_t shared_count; /* Of the cases that both sides have; at least 1. */
    double start;
    const char *stopped; /* Why it cannot finish, or NULL. It is on the heap. */
    bool starts_over;    /* The checks failed, but the sides have been changed to mend that. */
    tl_progress progress;
} tl_gate;

static inline const tl_outcome *tl_gate_case_either(const tl_gate_case *c) {
    return c->outcome[c->outcome[TL_HEAD] ? TL_HEAD : TL_BASE];
}

static inline const tl_suite_case *tl_gate_case_spec(const tl_gate_case *c) {
    return tl_gate_case_either(c)->c->record.spec;
}

/* matching.c: fills `cases` and their counts from the runs. */
bool tl_gate_match_cases(tl_gate *gate, tl_error *err);

/* check.c: runs each side of each case once, untimed, and judges its output. */
bool tl_gate_check(tl_gate *gate, tl_error *err);

/* own_folder.c: says whether the two outputs agree but for each side's folder. */
bool tl_differs_only_in_folder(const tl_gate_case *c, char paths[TL_SIDES][PATH_MAX]);

/* figures.c: adds the figures other than time that two right trials have. */
bool tl_gate_count_figures(tl_gate_case *c, const tl_trial *base, const tl_trial *head,
                           bool with_memory, tl_error *err);

/* needs.c: the first sets `need` and `suspicion` after a trial. The second returns the seconds of
 * sampling in a case's usual pair. The third returns those of the long pair that it needs next, or
 * 0 if it needs none. */
void tl_gate_update_need(const tl_gate *gate, tl_gate_case *c);
double tl_gate_usual_seconds(const tl_gate_case *c);
double tl_gate_long_seconds(const tl_gate *gate, const tl_gate_case *c);

/* needs.c: says whether the case's program has so many cases that they should share processes. */
bool tl_gate_shares_processes(const tl_gate_case *c);

/* schedule.c: spends the budget on pairs. `save` is called now and then. */
bool tl_gate_measure(tl_gate *gate, bool (*save)(tl_gate *gate, tl_error *err), tl_error *err);

/* findings.c: adds a change for each case, as things stand. Unless `is_final`, the rules for few
 * pairs are left out, since they allow only one look. */
bool tl_gate_judge(const tl_gate *gate, bool is_final, tl_comparison *comparison, tl_error *err);

/* explain.c: the first profiles the few cases whose time grew most, and says whether there were
 * any. The second adds a change with a profile for every case. The third sets changes' `next_step`.
 */
bool tl_gate_profile_worst(tl_gate *gate, tl_comparison *comparison);
bool tl_gate_profile_all(tl_gate *gate, tl_comparison *profiles, tl_error *err);
void tl_gate_advise(const tl_gate *gate, tl_comparison *comparison);

/* next_step.c: does the last for one change. */
void tl_gate_write_next_step(const tl_gate *gate, const tl_outcome *head, tl_change *change);

#endif
