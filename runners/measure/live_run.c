#include "runners/measure/live_run.h"

#include "runners/process/interrupt.h"
#include "runners/trial/stages.h"
#include <assert.h>
#include <stdlib.h>

bool tl_live_run_init(tl_live_run *run, tl_worklist *worklist, double memory, tl_error *err) {
    *run = (tl_live_run){.worklist = worklist,
                         .slots = calloc(worklist->backend_count + 1, sizeof *run->slots),
                         .outcomes = tl_outcomes_new(worklist),
                         .input_cache = {.worklist = worklist, .memory = memory}};
    return (run->slots && run->outcomes) || tl_fail_memory(err);
}

void tl_live_run_clear(tl_live_run *run) {
    tl_worklist *worklist = run->worklist;
    if (!worklist) return;
    for (size_t i = 0; run->slots && i < worklist->backend_count; i++)
        tl_slot_clear(&run->slots[i]);
    for (size_t i = 0; i < worklist->case_count; i++) tl_record_release(&worklist->cases[i].record);
    tl_limits_clear(&run->limits);
    tl_outcomes_free(run->outcomes, worklist);
    free(run->slots);
    *run = (tl_live_run){0};
}

void tl_live_run_introduce(tl_live_run *run) {
    for (size_t i = 0; i < run->worklist->backend_count && !tl_interrupted(); i++) {
        tl_slot_introduce(&run->slots[i], run->worklist, i);
        if (run->slots[i].worker && !run->slots[i].out)
            tl_limits_meet(&run->limits, run->slots[i].worker);
        /* A start that was cut short says nothing about the back end. */
        if (tl_interrupted()) run->slots[i].out = TL_STATUS_OK;
    }
}

static bool store_all(tl_live_run *run, tl_error *err) {
    const tl_worklist *worklist = run->worklist;
    for (size_t i = 0; i < worklist->backend_count; i++)
        if (!tl_slot_store(&run->slots[i], &worklist->backends[i], run->store, run->run_id, err))
            return false;
    for (size_t i = 0; i < worklist->entry_count; i++)
        if (run->outcomes[i].trial_count && !tl_live_run_store(run, &run->outcomes[i], err))
            return false;
    return true;
}

bool tl_live_run_attach(tl_live_run *run, tl_store *store, int64_t run_id, tl_error *err) {
    run->store = store;
    run->run_id = run_id;
    return tl_store_begin_writes(store, err) &&
           tl_store_end_writes(store, store_all(run, err), err);
}

void tl_live_run_end_round(tl_live_run *run) {
    for (size_t i = 0; i < run->worklist->backend_count; i++)
        tl_slot_dismiss_worker(&run->slots[i]);
    tl_stages_dismiss_workers();
    tl_limits_end_round(&run->limits);
}

tl_worker_slot *tl_live_run_slot(const tl_live_run *run, const tl_outcome *outcome) {
    return &run->slots[outcome->entry->backend_index];
}

bool tl_live_run_store(tl_live_run *run, tl_outcome *outcome, tl_error *err) {
    const int64_t position = outcome - run->outcomes;
    assert(run->store && position >= 0 && (size_t)position < run->worklist->entry_count);
    return tl_outcome_store(outcome, run->store, run->run_id, position, err);
}
