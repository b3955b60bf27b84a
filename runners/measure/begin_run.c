#include "runners/measure/begin_run.h"
#include "runners/host/machine.h"
#include <trueline/trueline.h>

bool tl_begin_run(tl_store *store, const tl_run_origin *origin, tl_run run, int64_t *run_id,
                  tl_error *err) {
    char commit[80], machine[1280];
    if (!run.label) run.label = origin->label ? origin->label : "";
    if (!run.commit) {
        tl_folder_commit(".", commit, &run.dirty);
        run.commit = commit;
    }
    run.command = origin->command;
    run.version = tl_version();
    run.seed = origin->seed;
    run.hardware = tl_machine_hardware();
    run.environment = tl_machine_environment();
    tl_machine_name(run.hardware, machine, sizeof machine);
    run.machine = origin->machine ? origin->machine : machine;
    const bool ok = tl_store_begin_run(store, &run, run_id, err);
    json_object_put(run.hardware);
    json_object_put(run.environment);
    return ok;
}
