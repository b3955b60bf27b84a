#include "reports/page/material.h"

#include "results/export/export.h"
#include <stdlib.h>
#include <unistd.h>

static bool load_named(const tl_material_request *request, tl_material *m, tl_error *err) {
    m->runs = calloc(request->name_count, sizeof(tl_run *));
    if (!m->runs) return tl_fail_memory(err);
    for (const char *const *name = request->names; *name; name++, m->count++)
        if (!tl_run_open(request->db, *name, request->encoding, &m->runs[m->count], err))
            return false;
    m->stored = m->count;
    return access(request->db, F_OK) != 0 ||
           tl_store_open(request->db, TL_STORE_READ, &m->store, err);
}

static bool load_current(const tl_material_request *request, tl_material *m, tl_error *err) {
    int64_t *all = NULL, *ids = NULL;
    size_t count = 0;
    bool ok = tl_store_open(request->db, TL_STORE_READ, &m->store, err) &&
              tl_store_list_runs(m->store, &all, &m->stored, err) &&
              tl_store_list_current_runs(m->store, TL_RUNS_IN_FULL, &ids, &count, err);
    if (ok && count == 0)
        ok = tl_fail(err, TL_E_INPUT, "make one with 'trueline run'", "%s holds no runs",
                     request->db);
    if (ok) m->runs = calloc(count, sizeof(tl_run *));
    ok = ok && (m->runs || tl_fail_memory(err));
    while (ok && m->count < count) {
        ok = tl_store_load_run(m->store, ids[m->count], &m->runs[m->count], err);
        m->count += ok;
    }
    free(all);
    free(ids);
    return ok;
}

static bool load_gates(tl_material *m, tl_error *err) {
    m->gates = calloc(m->count + 1, sizeof(tl_comparison *));
    m->base_runs = calloc(m->count + 1, sizeof(tl_run *));
    if (!m->gates || !m->base_runs) return tl_fail_memory(err);
    for (size_t i = 0; m->store && i < m->count; i++) {
        tl_comparison *gate;
        const bool ok = tl_store_load_gate(m->store, m->runs[i], &gate, err);
        const size_t place = m->gate_count;
        if (gate) m->gates[m->gate_count++] = gate;
        if (!ok) return false;
        if (gate && !tl_store_load_run(m->store, gate->base.run, &m->base_runs[place], err))
            return false;
    }
    return true;
}

bool tl_material_load(const tl_material_request *request, tl_material *m, tl_error *err) {
    const bool named = request->name_count;
    return (named ? load_named(request, m, err) : load_current(request, m, err)) &&
           load_gates(m, err) &&
           (named ? tl_history_of_runs(m->runs, m->count, request->rules, &m->history, err)
                  : tl_history_of_store(m->store, request->rules, &m->history, err));
}

tl_report tl_material_report(const tl_material *m) {
    return (tl_report){.runs = m->runs,
                       .run_count = m->count,
                       .runs_left_out = m->stored > m->count ? m->stored - m->count : 0,
                       .gates = m->gates,
                       .base_runs = m->base_runs,
                       .gate_count = m->gate_count,
                       .history = &m->history};
}

void tl_material_clear(tl_material *m) {
    for (size_t i = 0; i < m->count; i++) tl_run_free(m->runs[i]);
    for (size_t i = 0; i < m->gate_count; i++) tl_comparison_free(m->gates[i]);
    for (size_t i = 0; i < m->gate_count; i++) tl_run_free(m->base_runs[i]);
    tl_history_free(&m->history);
    tl_store_close(m->store);
    free(m->runs);
    free(m->gates);
    free(m->base_runs);
}
