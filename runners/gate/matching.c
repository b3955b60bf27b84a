/* Which case of base is which of head. */
#include "runners/external/external.h"
#include "runners/gate/state.h"
#include "runners/suite/arena.h"
#include <stdlib.h>
#include <string.h>

typedef struct matching {
    tl_arena *arena;
    tl_map *by_key[TL_SIDES];
    tl_map *shared_lines; /* Items of a suite of which both sides have an identity. */
    tl_error *err;
} matching;

static const char *line_of(const matching *m, const tl_outcome *outcome) {
    const tl_suite_case *c = outcome->c->record.spec;
    return tl_arena_print(m->arena, m->err, "%s\n%d", c->file, c->line);
}

static const char *key_of(const matching *m, const tl_outcome *outcome) {
    const tl_suite_case *c = outcome->c->record.spec;
    return tl_arena_print(m->arena, m->err, "%s\n%s\n%s", c->file, c->identity,
                          outcome->entry->spec->name);
}

static bool index_side(matching *m, const tl_gate *gate, int side) {
    const tl_live_run *run = &gate->runs[side];
    m->by_key[side] = tl_arena_map(m->arena, m->err);
    if (!m->by_key[side]) return false;
    for (size_t i = 0; i < run->worklist->entry_count; i++) {
        const tl_outcome *outcome = &run->outcomes[i];
        const char *key = key_of(m, outcome), *line = line_of(m, outcome);
        if (!key || !line) return false;
        if (!tl_map_put(m->by_key[side], key, outcome, m->err) ||
            (side == TL_HEAD && tl_map_find(m->by_key[TL_BASE], key) &&
             !tl_map_put(m->shared_lines, line, outcome, m->err)))
            return false;
    }
    return true;
}

/* A program without a name has its arguments in its identity, and a side's own variables may be
 * among them. If so, they are matched in order. */
static bool goes_by_order(const matching *m, const tl_outcome *outcome, const char *line) {
    const tl_suite_case *c = outcome->c->record.spec;
    return tl_external(c->workload) && !tl_has_members(c) && !c->named &&
           !tl_map_find(m->shared_lines, line);
}

static bool find_partner(const matching *m, const tl_live_run *base, const tl_outcome *head,
                         const bool *taken, tl_outcome **partner) {
    const char *key = key_of(m, head), *line = line_of(m, head);
    if (!key || !line) return false;
    *partner = (tl_outcome *)tl_map_find(m->by_key[TL_BASE], key);
    if (*partner || !goes_by_order(m, head, line)) return true;
    const tl_suite_case *wanted = head->c->record.spec;
    for (size_t i = 0; !*partner && i < base->worklist->entry_count; i++) {
        const tl_suite_case *c = base->outcomes[i].c->record.spec;
        if (!taken[i] && c->line == wanted->line && c->workload == wanted->workload &&
            strcmp(c->file, wanted->file) == 0)
            *partner = &base->outcomes[i];
    }
    return true;
}

static bool make_cases(const matching *m, tl_gate *gate) {
    const tl_live_run *base = &gate->runs[TL_BASE], *head = &gate->runs[TL_HEAD];
    const size_t base_count = base->worklist->entry_count;
    bool *taken = tl_arena_array(m->arena, base_count + 1, sizeof *taken, m->err);
    if (!taken) return false;
    size_t shared = 0;
    for (size_t i = 0; i < head->worklist->entry_count; i++) {
        tl_outcome *partner;
        if (!find_partner(m, base, &head->outcomes[i], taken, &partner)) return false;
        if (partner) taken[partner - base->outcomes] = true;
        shared += partner != NULL;
        gate->cases[gate->count++] = (tl_gate_case){.outcome = {partner, &head->outcomes[i]}};
    }
    for (size_t i = 0; i < base_count; i++)
        if (!taken[i]) gate->cases[gate->count++] = (tl_gate_case){.outcome = {&base->outcomes[i]}};
    gate->shared_count = shared ? shared : 1;
    return true;
}

/* The members of a program lie side by side. */
static void count_members(tl_gate *gate) {
    for (size_t first = 0, end = 0; first < gate->count; first = end) {
        const tl_suite_case *spec = tl_gate_case_spec(&gate->cases[first]);
        end = first + 1;
        while (end < gate->count &&
               tl_are_of_one_program(spec, tl_gate_case_spec(&gate->cases[end])))
            end++;
        for (size_t i = first; i < end; i++) gate->cases[i].members = end - first;
    }
}

static void start_evidence(tl_gate *gate) {
    for (tl_gate_case *c = gate->cases; c < gate->cases + gate->count; c++) {
        c->need = TL_NEED_UNDECIDED;
        c->evidence.threshold = tl_gate_case_spec(c)->settings.threshold;
        c->evidence.risk = tl_sequence_risk(gate->shared_count);
    }
}

static bool match(matching *m, tl_gate *gate) {
    m->shared_lines = tl_arena_map(m->arena, m->err);
    if (!m->shared_lines || !index_side(m, gate, TL_BASE) || !index_side(m, gate, TL_HEAD) ||
        !make_cases(m, gate))
        return false;
    count_members(gate);
    start_evidence(gate);
    return true;
}

bool tl_gate_match_cases(tl_gate *gate, tl_error *err) {
    const size_t most =
        gate->runs[TL_BASE].worklist->entry_count + gate->runs[TL_HEAD].worklist->entry_count;
    matching m = {.arena = tl_arena_new(), .err = err};
    gate->cases = calloc(most + 1, sizeof *gate->cases);
    const bool ok = m.arena && gate->cases ? match(&m, gate) : tl_fail_memory(err);
    tl_arena_free(m.arena);
    return ok;
}
