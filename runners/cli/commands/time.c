/* `time`: the command workload without a suite. */
#include "reports/terminal/time.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "runners/cli/commands.h"
#include "runners/measure/begin_run.h"
#include "runners/process/interrupt.h"
#include "runners/suite/arena.h"
#include "runners/time/timing.h"
#include "runners/workloads/registry.h"
#include <string.h>

static const double USUAL_BUDGET = 30, LONGEST_COMMAND = 3600;

/* A shell's own start would be timed too, so it is used only where the text needs one. */
static const char *const *split(tl_arena *arena, const char *command, tl_error *err) {
    const char **words = tl_arena_array(arena, strlen(command) + 4, sizeof *words, err);
    char *rest = tl_arena_text(arena, command, strlen(command), err);
    if (!words || !rest) return NULL;
    size_t count = 0;
    for (const char *word; (word = strsep(&rest, " \t"));)
        if (word[0]) words[count++] = word;
    if (!count) {
        tl_error_set(err, TL_E_INPUT, "quote each command, as in 'sleep 0.1'",
                     "a command is empty");
        return NULL;
    }
    if (strpbrk(command, "|&;<>()$`\\\"'*?[#~!\n") || strchr(words[0], '='))
        memcpy(words, (const char *[]){"sh", "-c", command, NULL}, 4 * sizeof *words);
    return words;
}

static bool add_case(tl_suite *suite, const tl_options *options, const char *command,
                     tl_error *err) {
    size_t repeats = 0;
    for (size_t i = 0; i < suite->case_count; i++)
        repeats += strcmp(options->operands.at[i], command) == 0;
    tl_suite_case *c = &suite->cases[suite->case_count++];
    *c = (tl_suite_case){
        .identity =
            repeats ? tl_arena_print(suite->arena, err, "%s (%zu)", command, repeats + 1) : command,
        .workload = &tl_workload_command,
        .params = tl_attrs_new(),
        .settings = {.threads = 1, .timeout = LONGEST_COMMAND, .threshold = TL_USUAL_THRESHOLD},
        .run = split(suite->arena, command, err)};
    return c->identity && c->run && (c->params || tl_fail_memory(err)) &&
           tl_attrs_set_text(c->params, "run", command, err) &&
           (!options->prepare || ((c->prepare = split(suite->arena, options->prepare, err)) &&
                                  tl_attrs_set_text(c->params, "prepare", options->prepare, err)));
}

static bool make_worklist(tl_suite *suite, const tl_options *options, tl_worklist *worklist,
                          tl_error *err) {
    const tl_words *commands = &options->operands;
    if (!commands->count)
        return tl_fail(err, TL_E_INPUT, "for example: trueline time 'gzip -1k big' 'gzip -9k big'",
                       "time needs a command");
    suite->name = "time";
    suite->cases = tl_arena_array(suite->arena, commands->count, sizeof *suite->cases, err);
    for (size_t i = 0; suite->cases && i < commands->count; i++)
        if (!add_case(suite, options, commands->at[i], err)) return false;
    const tl_selection all = {options->backends.at, options->filters.at, 0, options->seed};
    return suite->cases && tl_worklist_make(&suite, 1, &all, worklist, err);
}

static bool measure(tl_worklist *worklist, const tl_options *options, double budget,
                    tl_store *store, tl_comparison *comparison, tl_run **run, tl_error *err) {
    int64_t run_id;
    tl_interrupt_catch();
    return tl_begin_run(store, &options->origin, (tl_run){.kind = "time"}, &run_id, err) &&
           tl_time_commands(worklist, options->rounds, budget, store, run_id, comparison, err) &&
           (tl_interrupted() || tl_store_finish_run(store, run_id, err)) &&
           tl_store_load_run(store, run_id, run, err);
}

static int time_commands(const tl_options *options) {
    tl_suite *suite = tl_suite_new();
    tl_comparison *comparison = tl_comparison_new();
    tl_worklist worklist = {0};
    tl_store *store = NULL;
    tl_run *run = NULL;
    tl_error err;
    const double budget = options->budget > 0 ? options->budget : USUAL_BUDGET;
    const bool ok = ((suite && comparison) || tl_fail_memory(&err)) &&

                    make_worklist(suite, options, &worklist, &err) &&
                    tl_store_open(options->db, TL_STORE_WRITE, &store, &err) &&
                    measure(&worklist, options, budget, store, comparison, &run, &err) &&
                    (options->json ? tl_time_write_json(run, comparison, stdout, &err)
                                   : tl_report_time(run, comparison, stdout, &err));
    const int status = ok ? tl_run_exit_status(run) : tl_complain(&err);
    tl_run_free(run);
    tl_store_close(store);
    tl_worklist_clear(&worklist);
    tl_comparison_free(comparison);
    tl_suite_free(suite);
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
        "ratio is decided or the budget (default 30s) is spent; --rounds fixes the count.\n\n"
        "Examples:\n"
        "  trueline time './old input.txt' './new input.txt'\n"
        "  trueline time --prepare 'make clean' 'make -j1' 'make -j8'\n",
    .run = time_commands};
