#include "runners/profile/sampled_run.h"
#include "engine/base/clock.h"
#include "runners/external/reported.h"
#include "runners/process/paths.h"
#include "runners/process/scratch.h"
#include "runners/profile/recording.h"
#include "runners/sides/trees/files.h"
#include "runners/trial/external_trial.h"
#include "runners/trial/stages.h"
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_GROWTH = 16 };     /* Of a worker's calls, from one request to the next. */
enum { MOST_FIRST_TRIES = 4 }; /* To find the timed calls of a case at all. */

static const double EXIT_SECONDS = 0.5; /* Ample for the sampler to write what it has. */

/* These are as a workload's `timing_functions`, for the tools that write result files. */
static const char *const TOOLS_TIMING_FUNCTIONS[] = {
    "testing.(*B).runN",
    "criterion::bencher::Bencher",
    "<criterion::bencher::Bencher",
    "test::run_test",
    "Catch::Benchmark::Detail::BenchmarkFunction::",
    "benchmark::RunSpecifiedBenchmarks",
    "BenchmarkFixture._make_runner.<locals>.runner", /* pytest-benchmark */
    "Timer.timeit",                                  /* asv */
    NULL};

static double time_left(const tl_sampled_run *run) { return fmax(run->deadline - tl_now(), 1e-3); }

static bool can_be_profiled(const tl_suite_case *c, tl_error *err) {
    if (tl_external(c->workload)->is_exact)
        return tl_fail(err, TL_E_UNSUPPORTED, "", "it has no time");
    if (c->member && strstr(c->member, "/manual_time"))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "it keeps a clock of its own");
    return !c->reported || c->unexpanded || tl_reported_want_alone(c, err);
}

/* `go test` strips its program and removes it afterwards. These settings keep it whole, among our
 * scratch files. */
static bool keep_go_program(tl_arena *arena, tl_suite_case *c, tl_error *err) {
    static const char key[] = "GOFLAGS=";
    char folder[PATH_MAX];
    const char *flags = getenv("GOFLAGS");
    size_t count = 0;
    for (; c->env && c->env[count]; count++)
        if (strncmp(c->env[count], key, strlen(key)) == 0) flags = c->env[count] + strlen(key);
    const char **env = tl_arena_array(arena, count + 3, sizeof *env, err);
    if (!env || !tl_scratch_path("go", folder, err)) return false;
    tl_folder_make(folder);
    for (size_t i = 0; i < count; i++) env[i] = c->env[i];
    env[count] = tl_arena_print(arena, err, "%s-work '-ldflags=-s=false -w=false' %s", key,
                                flags ? flags : "");
    env[count + 1] = tl_arena_print(arena, err, "GOTMPDIR=%s", folder);
    c->env = env;
    return env[count] && env[count + 1];
}

static bool run_program(const tl_sampled_run *run, const char *const *sampler, tl_arena *arena,
                        tl_timed_part *part, tl_error *err) {
    tl_case_record record = *run->profiled->record;
    tl_suite_case spec = *record.spec;
    const bool could_select = tl_reported_can_select(spec.reported);
    if (!can_be_profiled(record.spec, err)) return false;
    if (strcmp(basename(spec.run[0]), "go") == 0 && !keep_go_program(arena, &spec, err))
        return false;
    spec.settings.timeout = fmin(spec.settings.timeout, time_left(run));
    record.spec = &spec;
    const tl_job job = {
        .seconds = run->seconds, .cpu = -1, .is_one_process = true, .wrapper = sampler};
    tl_trial trial;
    tl_external_trial(&record, job, &trial);
    json_object_put(trial.metrics);
    if (trial.status != TL_STATUS_OK) {
        *err = trial.why;
        return false;
    }
    if (could_select && !tl_reported_can_select(spec.reported))
        return tl_fail(err, TL_E_UNSUPPORTED, "",
                       "it cannot run without its program's other benchmarks");
    if (trial.is_wall_time) return true;
    if (!trial.samples.hot_count) return tl_fail(err, TL_E_UNSUPPORTED, "", "it has no time");
    part->timing_functions =
        spec.reported ? TOOLS_TIMING_FUNCTIONS : tl_external(spec.workload)->timing_functions;
    for (size_t i = 0; i < trial.samples.hot_count; i++)
        part->call_seconds += trial.samples.hot[i] / (double)trial.samples.hot_count;
    return true;
}

/* The shorter requests before the one that counts warm the worker up. */
static bool make_calls(const tl_sampled_run *run, tl_shared_case *shared, tl_timed_part *part,
                       tl_error *err) {
    for (int64_t calls = 1;;) {
        double seconds, elapsed;
        shared->timeout = time_left(run);
        part->start = tl_now();
        if (!tl_shared_case_run(shared, calls, 1, false, &seconds, &elapsed, err)) return false;
        part->end = tl_now();
        part->call_seconds = (seconds > 0 ? seconds : elapsed) / (double)calls;
        if (elapsed >= run->seconds / 2) return true;
        if (calls > INT32_MAX) return tl_fail(err, TL_E_DEVICE, "", "its calls take no time");
        calls = (int64_t)ceil((double)calls * fmin(run->seconds / elapsed, MOST_GROWTH));
    }
}

static bool run_case(const tl_sampled_run *run, tl_worker *worker, tl_timed_part *part,
                     tl_error *err) {
    const json_object *device = tl_worker_device(worker);
    if (tl_json_bool(device, "is_gpu") && !tl_json_bool(device, "emulated"))
        return tl_fail(err, TL_E_UNSUPPORTED, "use its vendor's profiler", "it runs on a GPU");
    const tl_case_record *record = run->profiled->record;
    tl_shared_case shared = {.worker = worker, .c = record->prepared};
    json_object *earlier = NULL;
    double seconds, elapsed;
    const bool ok = tl_stages_begin(run->profiled->record, true, &earlier, err) &&
                    tl_shared_case_load(&shared, worker, record->prepared,
                                        record->spec->settings.threads, time_left(run), err) &&
                    tl_shared_case_run(&shared, 1, 1, false, &seconds, &elapsed, err) &&
                    make_calls(run, &shared, part, err);
    json_object_put(earlier);
    tl_shared_case_unload(&shared, &(tl_error){0});
    tl_stages_end(record->prepared);
    return ok;
}

static bool run_worker(const tl_sampled_run *run, const char *const *sampler, tl_timed_part *part,
                       tl_error *err) {
    if (!tl_record_prepare(run->profiled->record, err)) return false;
    tl_stop_own_threads();
    tl_worker *worker =
        tl_worker_start_wrapped(run->profiled->backend, sampler, time_left(run), err);
    const bool ok = worker && run_case(run, worker, part, err);
    if (worker) { /* An interpreter may take seconds to end, which the budget does not have. */
        shutdown(worker->channel, SHUT_RDWR);
        tl_process_end(&worker->process, EXIT_SECONDS);
    }
    tl_worker_stop(worker);
    return ok;
}

static bool run_once(const tl_sampled_run *run, tl_call_tree *tree, bool *is_missed,
                     tl_error *err) {
    char program[PATH_MAX], recording[PATH_MAX];
    if (!tl_scratch_path("recording", recording, err)) return false;
    const char *const sampler[] = {tl_path_installed("libexec/trueline/sampler", program),
                                   recording, NULL};
    tl_timed_part part = {.start = -INFINITY, .end = INFINITY};
    const bool is_program = tl_external(run->profiled->record->spec->workload);
    const bool ran = is_program ? run_program(run, sampler, tree->symbols.arena, &part, err)
                                : run_worker(run, sampler, &part, err);
    if (!ran) tl_recording_explain_failure(recording, err);
    const bool ok = ran && tl_recording_read(recording, &part, run->side, tree, err);
    *is_missed = ran && !ok && err->code == TL_E_ABSENT;
    unlink(recording);
    return ok;
}

/* On a busy machine the sampler may sleep through all of a short benchmark's timed calls. Before
 * the first pair, it is as likely that they cannot be found, and time must be left to say so. */
bool tl_run_sampled(const tl_sampled_run *run, tl_call_tree *tree, tl_error *err) {
    const double halfway = (tl_now() + run->deadline) / 2;
    for (int tries = 1;; tries++) {
        const double start = tl_now();
        bool is_missed = false;
        if (run_once(run, tree, &is_missed, err)) return true;
        const double next_end = 2 * tl_now() - start;
        const bool may_repeat =
            tree->pairs ? tl_now() < run->deadline : tries < MOST_FIRST_TRIES && next_end < halfway;
        if (!is_missed || !may_repeat) return false;
    }
}
