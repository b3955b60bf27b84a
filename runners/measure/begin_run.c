#include "runners/measure/begin_run.h"
#include "runners/host/machine.h"
#include "runners/process/process.h"
#include <stdlib.h>
#include <trueline/trueline.h>

enum { LONGEST_ANSWER = 512 };

/* Git's answer is "SECONDS SUBJECT". Both stay "" for a commit that it does not have here. */
static void describe_commit(tl_run *run, char answer[static LONGEST_ANSWER],
                            char date[static TL_DATE]) {
    const char *const show[] = {
        "git",       "show", "--no-patch", "--no-show-signature", "--format=%ct %s",
        run->commit, "--",   NULL};
    if (!run->commit[0] || !tl_process_ask(show, answer, LONGEST_ANSWER)) return;
    char *rest;
    tl_date_text(strtoll(answer, &rest, 10), date);
    run->commit_date = date;
    run->commit_subject = rest + (*rest == ' ');
}

bool tl_begin_run(tl_store *store, const tl_run_origin *origin, tl_run run, int64_t *run_id,
                  tl_error *err) {
    char commit[80], machine[1280];
    if (!run.label) run.label = origin->label ? origin->label : "";
    if (!run.commit) {
        tl_folder_commit(".", commit, &run.dirty);
        run.commit = commit;
    }
    char answer[LONGEST_ANSWER], date[TL_DATE];
    describe_commit(&run, answer, date);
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
