#include "runners/cli/backfill.h"

#include "reports/text/format.h"
#include "results/base/json.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/history/backfill.h"
#include "runners/process/interrupt.h"
#include <inttypes.h>

typedef struct summary {
    json_object *commits; /* It is NULL unless JSON is wanted. */
    int status;
} summary;

static void add_json(json_object *commits, const tl_filled_commit *filled) {
    static const char *const states[] = {[TL_COMMIT_MEASURED] = "measured",
                                         [TL_COMMIT_KNOWN] = "known",
                                         [TL_COMMIT_UNBUILDABLE] = "unbuildable",
                                         [TL_COMMIT_EMPTY] = "empty"};
    json_object *object = json_object_new_object();
    tl_json_set_text(object, "commit", filled->commit);
    tl_json_set_text(object, "subject", filled->subject);
    tl_json_set_text(object, "state", states[filled->state]);
    json_object_object_add(object, "run",
                           filled->run ? json_object_new_int64(filled->run->id) : NULL);
    tl_json_set_int(object, "exit_status", filled->status);
    json_object_array_add(commits, object);
}

static tl_phrase describe(const tl_filled_commit *filled) {
    if (filled->state == TL_COMMIT_KNOWN) return tl_phrase_of("already measured");
    if (filled->state == TL_COMMIT_UNBUILDABLE) return tl_phrase_of("does not build");
    if (filled->state == TL_COMMIT_EMPTY) return tl_phrase_of("has no case");
    const tl_tally tally = tl_run_tally(filled->run);
    return tl_phrase_of("run %" PRId64 ", %s", filled->run->id, tl_format_tally(&tally).text);
}

static void tell(const tl_filled_commit *filled, void *context) {
    summary *s = context;
    s->status = tl_worse_status(s->status, filled->status);
    if (s->commits)
        add_json(s->commits, filled);
    else
        tl_print_line("%.10s  %-16s  %s", filled->commit, describe(filled).text, filled->subject);
    fflush(stdout);
}

static bool check_options(const tl_options *options, tl_error *err) {
    if (options->slurm || options->shard)
        return tl_fail(err, TL_E_INPUT, "measure a history on one machine, whole",
                       "--commits does not go with --slurm or --shard");
    return options->operands.count ||
           tl_fail(err, TL_E_INPUT, "for example: trueline run bench.yaml --commits v1.0..main",
                   "--commits needs a suite");
}

int tl_run_commits(const tl_options *options) {
    tl_store *store;
    tl_error err;
    if (!check_options(options, &err) || !tl_store_open(options->db, TL_STORE_WRITE, &store, &err))
        return tl_complain(&err);
    tl_git_leave_hook();
    tl_interrupt_catch();
    summary s = {.commits = options->json ? json_object_new_array() : NULL};
    const tl_backfill backfill = {
        .commits = options->commits,
        .request = {tl_options_suites(options), tl_options_selection(options)},
        .origin = &options->origin,
        .tell = tell,
        .context = &s};
    if (!tl_backfill_run(&backfill, store, &err))
        s.status = tl_worse_status(s.status, tl_complain(&err));
    tl_store_close(store);
    if (!s.commits) return s.status;
    json_object *answer = json_object_new_object();
    json_object_object_add(answer, "commits", s.commits);
    if (!tl_json_write(answer, stdout, &err))
        s.status = tl_worse_status(s.status, tl_complain(&err));
    json_object_put(answer);
    return s.status;
}
