#include "engine/base/typed.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/slurm.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>
#include <string.h>

static bool rerun(tl_batch *batch, const char *which, tl_error *err) {
    uint64_t typed;
    const size_t number = tl_parse_unsigned(which, &typed) ? typed : 0;
    const bool all = tl_same_name(which, "lost");
    if (!all && (number < 1 || number > batch->count))
        return tl_fail(err, TL_E_INPUT, "give a task's number, or 'lost'",
                       "the batch has tasks 1 to %zu, and no '%s'", batch->count, which);
    if (!all && batch->tasks[number - 1].state != TL_TASK_LOST)
        return tl_fail(
            err, TL_E_INPUT, "only a lost task can be run again", "task %zu is %s", number,
            batch->tasks[number - 1].state == TL_TASK_DONE ? "done" : "still in the queue");
    for (tl_task *task = batch->tasks; task < batch->tasks + batch->count && !tl_interrupted();
         task++)
        if (task->state == TL_TASK_LOST && (all || task->number == number) &&
            !tl_task_submit(batch, task, err))
            return false;
    return true;
}

static int collect(const tl_options *options) {
    tl_batch batch;
    tl_error err;
    tl_interrupt_catch();
    const bool ready = tl_batch_open(options->operands.at[0], &batch, &err) &&
                       tl_batch_look(&batch, &err) &&
                       (!options->cancel || tl_batch_cancel(&batch, false, &err)) &&
                       (!options->rerun || rerun(&batch, options->rerun, &err));
    const char *db =
        options->db == tl_usual_db ? tl_json_string(batch.manifest, "db") : options->db;
    const int status = ready ? tl_slurm_follow(&batch, options, db) : tl_complain(&err);
    tl_batch_clear(&batch);
    return status;
}

const tl_command tl_command_collect = {
    .name = "collect",
    .usage = "[DIR]",
    .summary = "waits for the jobs of 'run --slurm' and stores their results",
    .most_operands = 1,
    .details =
        "DIR is the batch's folder; the default is the newest in ./" TL_BATCHES ". Results go\n"
        "to the store that the run named. Collecting again adds only what is new.\n\n"
        "Examples:\n"
        "  trueline collect --detach       what has finished so far\n"
        "  trueline collect --rerun lost\n",
    .run = collect};
