/* `run --slurm`: choosing the targets, submitting, and following the jobs. */
#include "runners/cli/slurm.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/host/progress.h"
#include "runners/host/quote.h"
#include "runners/measure/worklist.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>
#include <string.h>

typedef struct plan {
    tl_suites suites, of_targets;
    tl_targets targets;
} plan;

/* Whatever can be found wrong here should not wait in a queue first. */
static bool make_plan(const tl_options *options, plan *p, tl_error *err) {
    if (options->machine)
        return tl_fail(err, TL_E_INPUT, "leave it out: a target's name is its machine's",
                       "--machine does not go with --slurm");
    if (options->price)
        return tl_fail(err, TL_E_INPUT, "give each target its 'price'",
                       "--price does not go with --slurm");
    if (options->each_node && options->split)
        return tl_fail(err, TL_E_INPUT, "leave one out", "--split does not go with --each-node");
    const tl_selection selection = tl_options_selection(options);
    const tl_options for_targets = {.suite = options->targets, .set.at = (const char *[]){NULL}};
    tl_suite_request request = tl_options_suites(options);
    if (options->dry_run) request.build = false;
    tl_worklist worklist = {0};
    tl_store *store = NULL;
    const bool ok =
        tl_suites_load(&request, &p->suites, err) &&
        tl_worklist_make(p->suites.at, p->suites.count, &selection, &worklist, err) &&
        (!options->targets || tl_options_load_backends(&for_targets, &p->of_targets, err)) &&
        tl_targets_choose(&p->suites, options->targets ? p->of_targets.at[0] : NULL,
                          options->target_names.at, &p->targets, err) &&
        tl_targets_to_nodes(&p->targets, options->each_node, p->suites.at[0]->arena, err) &&
        (options->dry_run || tl_store_open(options->db, TL_STORE_WRITE, &store, err));
    tl_worklist_clear(&worklist);
    tl_store_close(store);
    return ok;
}

static bool make_batch(const tl_options *options, const char *verb, tl_targets targets,
                       tl_batch *batch, tl_error *err) {
    char **arguments = tl_options_forwarded(options);
    if (!arguments) return tl_fail_memory(err);
    const tl_batch_request request = {.verb = verb,
                                      .command = options->origin.command,
                                      .db = options->db,
                                      .arguments = (const char *const *)arguments,
                                      .suites = options->operands.at,
                                      .targets = targets,
                                      .split = options->split};
    const bool ok = tl_batch_make(&request, batch, err);
    for (char **word = arguments; *word; word++) free(*word);
    free(arguments);
    return ok;
}

static int print_tasks(const tl_batch *batch) {
    tl_error err;
    json_object *answer = json_object_new_object();
    tl_json_set_text(answer, "batch", batch->folder);
    json_object_object_add(answer, "tasks",
                           json_object_get(tl_json_member(batch->manifest, "tasks")));
    const bool ok = tl_json_write(answer, stdout, &err);
    json_object_put(answer);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

static int show_dry_run(const tl_batch *batch, bool as_json) {
    for (const tl_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        char *command = tl_task_submission(batch, task);
        if (!command) return tl_complain(&(tl_error){TL_E_MEMORY, .cause = "out of memory"});
        tl_json_set_text(task->record, "command", command);
        tl_json_set_text(task->record, "script", task->script);
        if (!as_json) printf("%s\n%s\n", command, task->script);
        free(command);
    }
    return as_json ? print_tasks(batch) : TL_EXIT_GOOD;
}

static int say_how_to_collect(const tl_batch *batch, bool as_json) {
    FILE *out = as_json ? stderr : stdout;
    fputs("To fetch the results: trueline collect ", out);
    tl_write_quoted(batch->folder, out);
    fputc('\n', out);
    return as_json ? print_tasks(batch) : TL_EXIT_GOOD;
}

int tl_slurm_follow(tl_batch *batch, const tl_options *options, const char *db) {
    tl_error err;
    const bool known = (options->detach || tl_batch_wait(batch, &err)) &&
                       (!tl_interrupted() || tl_batch_cancel(batch, true, &err));
    if (known) return tl_slurm_show_results(batch, db, options->json);
    tl_progress_say(&(tl_progress){0}, "trueline: jobs may still be running; %s", err.cause);
    say_how_to_collect(batch, false);
    return TL_EXIT_UNMEASURED;
}

/* A target that Slurm refuses is a mistake in the suite, so the others do not stay queued. */
static int submit_all(tl_batch *batch, const tl_options *options) {
    tl_error err, not_cancelled;
    if (!tl_batch_write(batch, &err)) return tl_complain(&err);
    tl_interrupt_catch();
    for (size_t i = 0; i < batch->count && !tl_interrupted(); i++) {
        if (tl_task_submit(batch, &batch->tasks[i], &err)) continue;
        if (!tl_batch_cancel(batch, true, &not_cancelled)) tl_complain(&not_cancelled);
        return tl_complain(&err);
    }
    return options->detach && !tl_interrupted() ? say_how_to_collect(batch, options->json)
                                                : tl_slurm_follow(batch, options, options->db);
}

int tl_slurm_run(const tl_options *options, const char *verb) {
    plan p = {0};
    tl_batch batch = {0};
    tl_error err;
    int status;
    if (!make_plan(options, &p, &err) || !make_batch(options, verb, p.targets, &batch, &err))
        status = tl_complain(&err);
    else if (options->dry_run)
        status = show_dry_run(&batch, options->json);
    else
        status = submit_all(&batch, options);
    tl_batch_clear(&batch);
    tl_suites_clear(&p.suites);
    tl_suites_clear(&p.of_targets);
    free(p.targets.at);
    return status;
}
