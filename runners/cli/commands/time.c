/* `time`: the command workload without a suite. */
#include "reports/terminal/time.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/store/merge.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/requests.h"
#include "runners/measure/begin_run.h"
#include "runners/process/interrupt.h"
#include "runners/time/exports.h"
#include "runners/time/timing.h"
#include <unistd.h>

static const double USUAL_BUDGET = 30;

enum { EXPORT_KINDS = 3 };

typedef struct export_file {
    const char *path; /* It may be NULL. */
    tl_time_exporter *write;
} export_file;

static bool read_request(const tl_options *options, tl_time_request *request, tl_error *err) {
    *request = (tl_time_request){.commands = options->operands.at,
                                 .names = options->command_names.at,
                                 .prepares = options->prepare.at,
                                 .lists = options->parameter_lists.at,
                                 .scan = options->parameter_scan.at,
                                 .step = options->parameter_step,
                                 .setup = options->setup,
                                 .cleanup = options->cleanup,
                                 .shell = options->shell,
                                 .input = options->input,
                                 .ignored_failures = options->ignore_failure,
                                 .warmup = options->runs ? 0 : 1,
                                 .runs = options->runs ? options->runs : options->rounds,
                                 .least_runs = options->min_runs,
                                 .most_runs = options->max_runs,
                                 .budget = options->budget > 0 ? options->budget : USUAL_BUDGET};
    if (options->warmup != TL_USUAL_WARMUP) request->warmup = (int)options->warmup;
    if (options->show_output) request->shown_on = options->json ? STDERR_FILENO : STDOUT_FILENO;
    const bool has_limits = options->min_runs || options->max_runs;
    if ((options->runs && options->rounds) || (request->runs && has_limits))
        return tl_fail(err, TL_E_INPUT, "give --runs alone, or --min-runs and --max-runs",
                       "the number of runs is given in two ways");
    return !options->max_runs || options->min_runs <= options->max_runs ||
           tl_fail(err, TL_E_INPUT, "swap them", "--min-runs is above --max-runs");
}

/* An earlier export may be replaced, but not while a command reads it. */
static bool check_unread(const char *path, const tl_suite *suite, tl_error *err) {
    for (size_t i = 0; path && i < suite->case_count; i++)
        for (const char *const *word = suite->cases[i].run; *word; word++)
            if (tl_is_same_file(path, *word))
                return tl_fail(err, TL_E_INPUT, "name another file for the export",
                               "%s is an input of a command; it was left untouched", path);
    return true;
}

static bool check_exports(const export_file *files, const tl_options *options,
                          const tl_suite *suite, tl_error *err) {
    for (const export_file *file = files; file < files + EXPORT_KINDS; file++) {
        const char *path = tl_output_file(file->path);
        if (file->path && !path && options->json)
            return tl_fail(err, TL_E_INPUT, "name a file for the export",
                           "--json and an export both go to standard output");
        if (!tl_output_can_write(path, err) || !check_unread(path, suite, err)) return false;
    }
    return !options->time_unit || tl_time_unit_exists(options->time_unit) ||
           tl_fail(err, TL_E_INPUT, "write second, millisecond or microsecond",
                   "'%s' is not a valid value for --time-unit", options->time_unit);
}

static bool write_export(const export_file *file, const tl_time_export *what, tl_error *err) {
    if (!file->path) return true;
    if (!tl_output_file(file->path)) return file->write(what, stdout, err);
    FILE *out = fopen(file->path, "we");
    if (!out) return tl_output_fail(file->path, err);
    const bool written = file->write(what, out, err) || tl_fail_within(err, "%s", file->path);
    const bool closed = fclose(out) == 0;
    return written && (closed || tl_output_fail(file->path, err));
}

/* The table makes way for an export to standard output. One output that fails stops no other. */
static bool show(const export_file *files, const tl_time_export *what,
                 const tl_comparison *comparison, bool as_json, tl_error *err) {
    FILE *table = stdout;
    bool ok = true;
    for (const export_file *file = files; file < files + EXPORT_KINDS; file++) {
        if (file->path && !tl_output_file(file->path)) table = stderr;
        if (!write_export(file, what, err)) ok = false;
    }
    if (as_json) return tl_time_write_json(what->run, comparison, stdout, err) && ok;
    return tl_report_time(what->run, comparison, table, err) && ok;
}

static bool open_store(const tl_options *options, tl_store **store, tl_error *err) {
    if (options->db != tl_usual_db || access(tl_usual_db, F_OK) == 0)
        return tl_store_open(options->db, TL_STORE_WRITE, store, err);
    if (options->label)
        fprintf(stderr, "trueline: this run is not kept; --db %s would keep it\n", tl_usual_db);
    return tl_store_open_in_memory(store, err);
}

static bool measure(const tl_options *options, const tl_time_request *request,
                    tl_timed_commands *commands, tl_comparison *comparison, tl_run **run,
                    tl_error *err) {
    const tl_selection all = tl_options_selection(options);
    tl_worklist worklist = {0};
    tl_store *store = NULL;
    int64_t id;
    tl_interrupt_catch();
    const bool ok =
        tl_worklist_make(&commands->suite, 1, &all, &worklist, err) &&
        open_store(options, &store, err) &&
        tl_begin_run(store, &options->origin, (tl_run){.kind = "time"}, &id, err) &&
        tl_time_commands(&worklist, request, commands->at, store, id, comparison, err) &&
        (tl_interrupted() || tl_store_finish_run(store, id, err)) &&
        tl_store_load_run(store, id, run, err);
    if (ok) tl_time_add_plain_ratios(*run, comparison);
    tl_store_close(store);
    tl_worklist_clear(&worklist);
    return ok;
}

static int time_commands(const tl_options *options) {
    const export_file files[EXPORT_KINDS] = {{options->export_json, tl_time_export_json},
                                             {options->export_csv, tl_time_export_csv},
                                             {options->export_markdown, tl_time_export_markdown}};
    tl_time_request request;
    tl_timed_commands commands = {0};
    tl_comparison *comparison = tl_comparison_new();
    tl_run *run = NULL;
    tl_error err;
    const bool ok = (comparison || tl_fail_memory(&err)) && read_request(options, &request, &err) &&
                    tl_timed_commands_make(&request, &commands, &err) &&
                    check_exports(files, options, commands.suite, &err) &&
                    measure(options, &request, &commands, comparison, &run, &err) &&
                    show(files, &(tl_time_export){run, &commands, options->time_unit}, comparison,
                         options->json, &err);
    const int status = ok ? tl_run_exit_status(run) : tl_complain(&err);
    tl_run_free(run);
    tl_comparison_free(comparison);
    tl_suite_free(commands.suite);
    return status;
}

const tl_command tl_command_time = {
    .name = "time",
    .usage = "CMD...",
    .summary = "times commands in turn, and compares each with the first",
    .most_operands = SIZE_MAX,
    .details =
        "Each CMD is one argument. It is split at spaces, or given to sh if it has a shell's\n"
        "special characters. After one untimed run, they run in random order until every\n"
        "ratio is decided or the budget (default 30s) is spent. With --setup or --cleanup, one\n"
        "command has all its runs before the next. The run is stored only if there is a store\n"
        "here, or --db names one.\n\n"
        "Examples:\n"
        "  trueline time './old input.txt' './new input.txt'\n"
        "  trueline time --prepare 'make clean' -L jobs 1,8 'make -j{jobs}'\n"
        "  trueline time -w 3 -r 20 --input big.txt --export-json sort.json sort\n",
    .run = time_commands};
