/* Which case of base is which of head. */
#include "runners/external/external.h"
#include "runners/gate/duel.h"
#include "runners/suite/arena.h"
#include <stdlib.h>
#include <string.h>

typedef struct pairing {
    tl_arena *arena;
    tl_map *by_key[TL_SIDES];
    tl_map *shared_lines; /* Items of a suite of which both sides have an identity. */
    tl_error *err;
} pairing;

static const char *line_of(const pairing *p, const tl_outcome *outcome) {
    const tl_suite_case *c = outcome->c->record.spec;
    return tl_arena_print(p->arena, p->err, "%s\n%d", c->file, c->line);
}

static const char *key_of(const pairing *p, const tl_outcome *outcome) {
    const tl_suite_case *c = outcome->c->record.spec;
    return tl_arena_print(p->arena, p->err, "%s\n%s\n%s", c->file, c->identity,
                          outcome->entry->spec->name);
}

static bool index_side(pairing *p, const tl_match *match, int side) {
    const tl_corner *corner = &match->corners[side];
    if (!(p->by_key[side] = tl_arena_map(p->arena, p->err))) return false;
    for (size_t i = 0; i < corner->side->worklist.entry_count; i++) {
        const tl_outcome *outcome = &corner->outcomes[i];
        const char *key = key_of(p, outcome), *line = line_of(p, outcome);
        if (!key || !line) return false;
        if (!tl_map_put(p->by_key[side], key, outcome, p->err) ||
            (side == TL_HEAD && tl_map_find(p->by_key[TL_BASE], key) &&
             !tl_map_put(p->shared_lines, line, outcome, p->err)))
            return false;
    }
    return true;
}

/* A program without a name has its arguments in its identity, and a side's own variables may be
 * among them. If so, they are paired in order. */
static bool goes_by_order(const pairing *p, const tl_outcome *outcome, const char *line) {
    const tl_suite_case *c = outcome->c->record.spec;
    return tl_external(c->workload) && !tl_has_members(c) && !c->named &&
           !tl_map_find(p->shared_lines, line);
}

static bool find_partner(const pairing *p, const tl_corner *base, const tl_outcome *head,
                         const bool *taken, tl_outcome **partner) {
    const char *key = key_of(p, head), *line = line_of(p, head);
    if (!key || !line) return false;
    *partner = (tl_outcome *)tl_map_find(p->by_key[TL_BASE], key);
    if (*partner || !goes_by_order(p, head, line)) return true;
    const tl_suite_case *wanted = head->c->record.spec;
    for (size_t i = 0; !*partner && i < base->side->worklist.entry_count; i++) {
        const tl_suite_case *c = base->outcomes[i].c->record.spec;
        if (!taken[i] && c->line == wanted->line && c->workload == wanted->workload &&
            strcmp(c->file, wanted->file) == 0)
            *partner = &base->outcomes[i];
    }
    return true;
}

static bool make_duels(const pairing *p, tl_match *match) {
    const tl_corner *base = &match->corners[TL_BASE], *head = &match->corners[TL_HEAD];
    const size_t base_count = base->side->worklist.entry_count;
    bool *taken = tl_arena_array(p->arena, base_count + 1, sizeof *taken, p->err);
    if (!taken) return false;
    size_t shared = 0;
    for (size_t i = 0; i < head->side->worklist.entry_count; i++) {
        tl_outcome *partner;
        if (!find_partner(p, base, &head->outcomes[i], taken, &partner)) return false;
        if (partner) taken[partner - base->outcomes] = true;
        shared += partner != NULL;
        match->duels[match->count++] = (tl_duel){.outcome = {partner, &head->outcomes[i]}};
    }
    for (size_t i = 0; i < base_count; i++)
        if (!taken[i]) match->duels[match->count++] = (tl_duel){.outcome = {&base->outcomes[i]}};
    match->risk = tl_sequence_risk(shared ? shared : 1);
    return true;
}

bool tl_match_pair_up(tl_match *match, tl_error *err) {
    pairing p = {.arena = tl_arena_new(), .err = err};
    match->duels = calloc(match->corners[TL_BASE].side->worklist.entry_count +
                              match->corners[TL_HEAD].side->worklist.entry_count + 1,
                          sizeof *match->duels);
    const bool ok = p.arena && match->duels
                        ? (p.shared_lines = tl_arena_map(p.arena, err)) &&
                              index_side(&p, match, TL_BASE) && index_side(&p, match, TL_HEAD) &&
                              make_duels(&p, match)
                        : tl_fail_memory(err);
    tl_arena_free(p.arena);
    return ok;
}
