#include "runners/measure/begin_run.h"
#include "runners/host/machine.h"
#include "runners/process/process.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/trueline.h>

enum { LONGEST_ANSWER = 512 };

/* Git's answer is "SUBJECT SECONDS", of which the end is kept. Both stay "" for a commit that it
 * does not have here. */
static void describe_commit(tl_run *run, char answer[static LONGEST_ANSWER],
                            char date[static TL_DATE]) {
    const char *const show[] = {
        "git",       "show", "--no-patch", "--no-show-signature", "--format=%s %ct",
        run->commit, "--",   NULL};
    if (!run->commit[0] || !tl_process_ask(show, answer, LONGEST_ANSWER)) return;
    char *seconds = strrchr(answer, ' ');
    tl_date_text(strtoll(seconds ? seconds : answer, NULL, 10), date);
    if (seconds) *seconds = '\0';
    run->commit_date = date;
    run->commit_subject = seconds ? answer : "";
}

static void name_machine(const tl_run_origin *origin, const json_object *hardware,
                         char name[static TL_MACHINE_NAME]) {
    if (origin->machine)
        snprintf(name, TL_MACHINE_NAME, "%s", origin->machine);
    else
        tl_machine_name(hardware, name, TL_MACHINE_NAME);
}

void tl_run_origin_machine(const tl_run_origin *origin, char name[static TL_MACHINE_NAME]) {
    json_object *hardware = tl_machine_hardware();
    name_machine(origin, hardware, name);
    json_object_put(hardware);
}

bool tl_begin_run(tl_store *store, const tl_run_origin *origin, tl_run run, int64_t *run_id,
                  tl_error *err) {
    char commit[80], machine[TL_MACHINE_NAME];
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
    run.price = origin->price > 0 ? origin->price : NAN;
    run.hardware = tl_machine_hardware();
    run.environment = tl_machine_environment();
    name_machine(origin, run.hardware, machine);
    run.machine = machine;
    const bool ok = tl_store_begin_run(store, &run, run_id, err);
    json_object_put(run.hardware);
    json_object_put(run.environment);
    return ok;
}
