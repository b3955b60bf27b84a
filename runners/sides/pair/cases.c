#include "runners/sides/pair/cases.h"
#include "runners/host/machine.h"
#include "runners/measure/slot.h"
#include "runners/process/scratch.h"
#include "runners/trial/external_trial.h"
#include <string.h>

bool tl_side_find_change(const tl_gate_side *side, const tl_change *change, tl_listed_case **found,
                         const tl_worklist_entry **entry) {
    const tl_worklist *worklist = &side->worklist;
    for (tl_listed_case *c = worklist->cases; c < worklist->cases + worklist->case_count; c++) {
        if (strcmp(c->record.spec->identity, change->case_name) != 0 ||
            strcmp(c->suite->name, change->suite) != 0)
            continue;
        *found = c;
        for (size_t i = 0; i < c->entry_count; i++) {
            *entry = &worklist->entries[c->first_entry + i];
            if (strcmp((*entry)->spec->name, change->backend) == 0) return true;
        }
    }
    return false;
}

static void try_on_worker(tl_worklist *worklist, tl_listed_case *c, const tl_worklist_entry *entry,
                          tl_trial *trial) {
    tl_worker_slot slot = {0};
    tl_input_cache inputs = {worklist, tl_machine_memory(), 0};
    tl_slot_introduce(&slot, worklist, entry->backend_index);
    if (tl_slot_get_ready(&slot, &inputs, &c->record, entry->spec, trial))
        tl_trial_run(slot.worker, &c->record, 0, trial);
    tl_record_release(&c->record);
    tl_slot_clear(&slot);
}

bool tl_side_try(tl_gate_side *side, tl_listed_case *c, const tl_worklist_entry *entry,
                 tl_error *why) {
    tl_trial trial;
    char output[PATH_MAX];
    if (!tl_scratch_path("output0", output, why)) return false;
    if (tl_external(c->record.spec->workload))
        tl_external_trial(&c->record, (tl_job){.cpu = -1, .output = output}, &trial);
    else
        try_on_worker(&side->worklist, c, entry, &trial);
    json_object_put(trial.metrics);
    *why = trial.why;
    return trial.status == TL_STATUS_OK || trial.status == TL_STATUS_WRONG;
}
