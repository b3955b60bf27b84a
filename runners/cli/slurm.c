/* `run --slurm`: choosing the targets, submitting, and following the jobs. */
#include "engine/base/suggest.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/host/quote.h"
#include "runners/measure/worklist.h"
#include "runners/process/interrupt.h"
#include "runners/slurm/batch.h"
#include <stdlib.h>
#include <string.h>

typedef struct plan {
    tl_suites suites, of_targets;
    tl_suite_target *targets;
    size_t count;
} plan;

static bool is_chosen(const tl_words *names, const char *name) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->at[i], name) == 0) return true;
    return !names->count;
}

static bool check_names(const tl_words *names, const tl_suite *owner, tl_error *err) {
    for (size_t i = 0; i < names->count; i++) {
        tl_suggestion suggestion = {.typed = names->at[i]};
        bool found = false;
        for (size_t k = 0; k < owner->target_count; k++) {
            found |= strcmp(owner->targets[k].name, names->at[i]) == 0;
            tl_suggest_offer(&suggestion, owner->targets[k].name);
        }
        if (!found) return tl_fail_unknown(&suggestion, "target", err);
    }
    return true;
}

/* Those of --targets, or else of the first suite that has any. With none, any node will do. */
static bool choose_targets(const tl_options *options, plan *p, tl_error *err) {
    const tl_suites *from = options->targets ? &p->of_targets : &p->suites;
    size_t first = 0;
    while (first + 1 < from->count && !from->at[first]->target_count) first++;
    const tl_suite *owner = from->at[first];
    if (options->targets && !owner->target_count)
        return tl_fail(err, TL_E_INPUT, "add targets: [{name: gpu, sbatch: [--gres=gpu:1]}]",
                       "%s has no 'targets'", owner->path);
    if (!(p->targets = calloc(owner->target_count + 1, sizeof *p->targets)))
        return tl_fail_memory(err);
    if (!owner->target_count) p->targets[p->count++] = tl_blank_target;
    for (size_t i = 0; i < owner->target_count; i++)
        if (is_chosen(&options->target_names, owner->targets[i].name))
            p->targets[p->count++] = owner->targets[i];
    for (size_t i = 0; i < p->count; i++)
        for (const char *const *pair = p->targets[i].vars; pair && *pair; pair++)
            if (!tl_suites_declare(&p->suites, *pair))
                return tl_fail(
                    err, TL_E_INPUT,
                    "declare it under the suite's 'vars', or put it in the target's 'env'",
                    "target '%s' sets %s, which is no variable of the suite", p->targets[i].name,
                    *pair);
    return check_names(&options->target_names, owner, err);
}

/* Whatever can be found wrong here should not wait in a queue first. */
static bool make_plan(const tl_options *options, plan *p, tl_error *err) {
    const tl_selection selection = {.backends = options->backends.at,
                                    .filters = options->filters.at};
    tl_options for_suites = *options,
               for_targets = {.suite = options->targets, .set.at = (const char *[]){NULL}};
    for_suites.build &= !options->dry_run;
    const tl_suite_request request = tl_options_suites(&for_suites);
    tl_worklist worklist = {0};
    tl_store *store = NULL;
    const bool ok =
        (!options->machine ||
         tl_fail(err, TL_E_INPUT, "leave it out: a target's name is its machine's",
                 "--machine does not go with --slurm")) &&
        tl_suites_load(&request, &p->suites, err) &&
        tl_worklist_make(p->suites.at, p->suites.count, &selection, &worklist, err) &&
        (!options->targets || tl_options_load_backends(&for_targets, &p->of_targets, err)) &&
        choose_targets(options, p, err) &&
        (options->dry_run || tl_store_open(options->db, TL_STORE_WRITE, &store, err));
    tl_worklist_clear(&worklist);
    tl_store_close(store);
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
    if (known) return tl_batch_gather(batch, db, options->json);
    fprintf(stderr, "trueline: jobs may still be running; %s\n", err.cause);
    say_how_to_collect(batch, false);
    return TL_EXIT_UNMEASURED;
}

/* A target that Slurm refuses is a mistake in the suite, so the others do not stay queued. */
static int submit_all(tl_batch *batch, const tl_options *options) {
    tl_error err, not_cancelled;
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
    const bool ready = make_plan(options, &p, &err) &&
                       tl_batch_create(options, verb, p.targets, p.count, &batch, &err);
    const int status = !ready              ? tl_complain(&err)
                       : !options->dry_run ? submit_all(&batch, options)
                       : options->json     ? print_tasks(&batch)
                                           : TL_EXIT_GOOD;
    tl_batch_clear(&batch);
    tl_suites_clear(&p.suites);
    tl_suites_clear(&p.of_targets);
    free(p.targets);
    return status;
}
