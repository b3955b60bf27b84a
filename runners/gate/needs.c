/* What each case of a gate needs next: whether more pairs, how urgently, and how long ones. */
#include "runners/gate/state.h"
#include <math.h>

enum { MOST_PAIRS = 20000 };

/* The seconds of sampling in one process. Past so many cases of one program, those share processes
 * and a fixed time between them. */
static const double WORKER_SECONDS = 0.016, PROGRAM_SECONDS = 0.03;
static const double PROGRAM_SECONDS_IN_ALL = 0.72, LEAST_SECONDS = 0.003;
enum { FEW_MEMBERS = 16 };

/* Before a case is the same, it is watched for a stall: for so many seconds, and for so many pairs
 * as far as its patience goes. A stall that matters is the commoner the larger the threshold is, so
 * above WATCH_THRESHOLD both shrink, down to LEAST_WATCH of what they are. */
static const double WATCH_SECONDS = 2, WATCH_PAIRS = 48, WATCH_THRESHOLD = 0.1, LEAST_WATCH = 0.25;
static const double LEAST_PATIENCE = 1, MOST_PATIENCE = 10, BUDGET_FOR_PATIENCE = 0.5;

/* A long pair makes so many calls in each process, for a stall that counts its calls. */
static const double LONG_CALLS = 64, LEAST_LONG_SECONDS = 0.25, MOST_LONG_SECONDS = 1.5;
static const double BUDGET_FOR_LONG = 1.0 / 24; /* For one side, over all cases. */
static const double CLEARLY_LONGER = 1.5;

bool tl_gate_shares_processes(const tl_gate_case *c) {
    const tl_external_workload *external = tl_external(tl_gate_case_spec(c)->workload);
    return external && external->run_members && c->members > FEW_MEMBERS;
}

double tl_gate_usual_seconds(const tl_gate_case *c) {
    if (!tl_external(tl_gate_case_spec(c)->workload)) return WORKER_SECONDS;
    if (!tl_gate_shares_processes(c)) return PROGRAM_SECONDS;
    return fmin(fmax(PROGRAM_SECONDS_IN_ALL / (double)c->members, LEAST_SECONDS), PROGRAM_SECONDS);
}

static double budget_share(const tl_gate *gate, double share) {
    return share * gate->settings->budget / (double)gate->shared_count;
}

static double watch_scale(const tl_gate_case *c) {
    return fmin(fmax(WATCH_THRESHOLD / c->evidence.threshold, LEAST_WATCH), 1);
}

static double patience_of(const tl_gate *gate, const tl_gate_case *c) {
    const double share = budget_share(gate, BUDGET_FOR_PATIENCE);
    return watch_scale(c) * fmin(fmax(share, LEAST_PATIENCE), MOST_PATIENCE);
}

double tl_gate_long_seconds(const tl_gate *gate, const tl_gate_case *c) {
    const tl_evidence *e = &c->evidence;
    const tl_external_workload *external = tl_external(tl_gate_case_spec(c)->workload);
    if (!e->typical.count || (external && !external->repeats_calls)) return 0;
    if (e->long_mean.means.count && !tl_evidence_doubts_long_pairs(e)) return 0;
    const double call = tl_sequence_median(&e->typical, true);
    const double least = tl_gate_shares_processes(c) ? 0 : watch_scale(c) * LEAST_LONG_SECONDS;
    const double most = fmin(MOST_LONG_SECONDS, budget_share(gate, BUDGET_FOR_LONG));
    const double seconds = fmin(fmax(LONG_CALLS * call, least), most);
    if (e->long_mean.means.count) return seconds;
    return seconds > CLEARLY_LONGER * call * (double)e->most_calls ? seconds : 0;
}

static bool are_right(const tl_gate_case *c) {
    return c->outcome[TL_BASE] && !c->outcome[TL_BASE]->status && c->outcome[TL_HEAD] &&
           !c->outcome[TL_HEAD]->status;
}

static bool needs_watching(const tl_gate *gate, const tl_gate_case *c) {
    if (!c->evidence.typical.count || tl_evidence_is_slower(&c->evidence)) return false;
    if (tl_gate_long_seconds(gate, c) > 0) return true;
    if (c->watched >= patience_of(gate, c)) return false;
    return c->watched < watch_scale(c) * WATCH_SECONDS ||
           (double)c->pairs < watch_scale(c) * WATCH_PAIRS ||
           !tl_evidence_is_settled(&c->evidence, false);
}

static tl_need need_of(const tl_gate *gate, const tl_gate_case *c) {
    if (!are_right(c) || c->pairs >= MOST_PAIRS) return TL_NEED_NONE;
    if (!tl_evidence_is_settled(&c->evidence, true))
        return c->suspicion > 0 ? TL_NEED_SUSPECT : TL_NEED_UNDECIDED;
    const int asked = gate->settings->least_pairs;
    if (c->pairs < (size_t)(asked ? asked : tl_gate_case_spec(c)->settings.rounds))
        return TL_NEED_UNDECIDED;
    return needs_watching(gate, c) ? TL_NEED_WATCHING : TL_NEED_NONE;
}

void tl_gate_update_need(const tl_gate *gate, tl_gate_case *c) {
    c->suspicion = tl_evidence_suspicion(&c->evidence);
    c->need = need_of(gate, c);
}
