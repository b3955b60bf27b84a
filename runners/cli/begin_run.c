#include "runners/cli/begin_run.h"
#include "runners/host/machine.h"
#include <stdlib.h>
#include <trueline/trueline.h>

bool tl_begin_run(tl_store *store, const tl_options *options, tl_run run, int64_t *run_id,
                  tl_error *err) {
    char commit[80], machine[1280], *command = tl_options_command(options);
    if (!run.label) run.label = options->label ? options->label : "";
    if (!run.commit) {
        tl_folder_commit(".", commit, &run.dirty);
        run.commit = commit;
    }
    run.command = command;
    run.version = tl_version();
    run.seed = options->seed;
    run.hardware = tl_machine_hardware();
    run.environment = tl_machine_environment();
    tl_machine_name(run.hardware, machine, sizeof machine);
    run.machine = options->machine ? options->machine : machine;
    const bool ok = command ? tl_store_begin_run(store, &run, run_id, err) : tl_fail_memory(err);
    json_object_put(run.hardware);
    json_object_put(run.environment);
    free(command);
    return ok;
}
