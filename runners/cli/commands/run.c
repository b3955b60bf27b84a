/* `run` and `verify`. */
#include "reports/terminal/run.h"
#include "results/export/export.h"
#include "runners/cli/backfill.h"
#include "runners/cli/commands.h"
#include "runners/cli/measure.h"
#include "runners/cli/requests.h"
#include "runners/cli/slurm.h"
#include <stdlib.h>

static bool show(void *context, const tl_run *run, tl_error *err) {
    const tl_options *options = context;
    if (options->json) return tl_run_write_json(run, stdout, err);
    if (options->long_table)
        tl_report_run_in_full(run, stdout);
    else
        tl_report_run(run, stdout);
    return true;
}

static bool read_shard(const char *text, size_t *shard, size_t *shards, tl_error *err) {
    char *end;
    *shard = strtoul(text, &end, 10);
    *shards = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    return (!*end && *shard >= 1 && *shard <= *shards && *shards <= TL_MOST_SHARDS) ||
           tl_fail(err, TL_E_INPUT, "write 2/4 for the second of four parts",
                   "'%s' is not a valid value for --shard", text);
}

static bool check_slurm_options(const tl_options *options, tl_error *err) {
    if (options->slurm && options->long_table)
        return tl_fail(err, TL_E_INPUT, "'trueline report' has every result",
                       "--long does not go with --slurm");
    if (options->slurm)
        return !options->shard ||
               tl_fail(err, TL_E_INPUT, "use --split", "--shard does not go with --slurm");
    return !(options->dry_run || options->detach || options->split || options->targets ||
             options->target_names.count || options->each_node) ||
           tl_fail(
               err, TL_E_INPUT, "add --slurm",
               "--dry-run, --detach, --each-node, --split, --target and --targets are for Slurm");
}

static int measure(const tl_options *options, bool timed) {
    const tl_selection selection = tl_options_selection(options);
    const tl_suite_request request = tl_options_suites(options);
    size_t shard, shards;
    tl_error err;
    if (!check_slurm_options(options, &err) ||
        !read_shard(options->shard ? options->shard : "1/1", &shard, &shards, &err))
        return tl_complain(&err);
    if (options->commits) return tl_run_commits(options);
    if (options->slurm) return tl_slurm_run(options, timed ? "run" : "verify");
    tl_suites suites;
    tl_worklist worklist = {0};
    tl_store *store = NULL;
    const bool ready = tl_suites_load(&request, &suites, &err) &&
                       tl_worklist_make(suites.at, suites.count, &selection, &worklist, &err) &&
                       tl_store_open(options->db, TL_STORE_WRITE, &store, &err);
    if (ready) tl_worklist_keep_shard(&worklist, shard - 1, shards);
    const int status =
        ready ? tl_measure_and_show(&worklist, store, options, timed, show, (void *)options)
              : tl_complain(&err);
    if (ready) tl_store_close(store);
    tl_worklist_clear(&worklist);
    tl_suites_clear(&suites);
    return status;
}

static int run(const tl_options *options) { return measure(options, true); }

static int verify(const tl_options *options) { return measure(options, false); }

const tl_command tl_command_run = {
    .name = "run",
    .usage = "[SUITE...]",
    .summary = "verifies, times and stores suites",
    .most_operands = SIZE_MAX,
    .details = "SUITE is a file or a built-in name; the default is quick.\n\n"
               "Examples:\n"
               "  trueline run\n"
               "  trueline run eigh --backend cpu --backend openblas --filter '*/n=32'\n"
               "  trueline run bench.yaml --set python=.venv/bin/python --label nightly --json\n"
               "  trueline run bench.yaml --commits v1.0..main\n"
               "  trueline run hardware --slurm --targets cluster.yaml\n",
    .run = run};

const tl_command tl_command_verify = {
    .name = "verify",
    .usage = "[SUITE...]",
    .summary = "verifies and stores suites, without timing",
    .most_operands = SIZE_MAX,
    .details = "SUITE is a file or a built-in name; the default is quick. Each case runs once,\n"
               "whatever --rounds says.\n\n"
               "Examples:\n"
               "  trueline verify conformance\n"
               "  trueline verify conformance --backend ./libmine.so --seed 7\n",
    .run = verify};
