/* `check`. */
#include "reports/terminal/run.h"
#include "results/export/export.h"
#include "runners/check/faults.h"
#include "runners/check/suite.h"
#include "runners/cli/commands.h"
#include "runners/cli/measure.h"
#include "runners/cli/requests.h"
#include "runners/workloads/kernel/kernel.h"

static const char USUAL_FOLDER[] = "trueline-faults";

typedef struct checking {
    const tl_options *options;
    tl_worklist worklist;
    tl_faults faults;
} checking;

/* One for each kernel is enough to read. */
static void print_faults(const json_object *faults) {
    json_object *seen = json_object_new_object();
    for (size_t i = 0; i < tl_json_length(faults); i++) {
        const json_object *fault = tl_json_item(faults, i);
        if (!tl_first_sight(seen, (const char *[]){tl_json_string(fault, "backend"), NULL}))
            continue;
        putchar('\n');
        tl_print_line("%s fails on the inputs in %s. To replay that:",
                      tl_json_string(fault, "backend"), tl_json_string(fault, "file"));
        tl_print_line("%s", tl_json_string(fault, "command"));
    }
    json_object_put(seen);
}

static bool print_json(const tl_run *run, json_object *faults, tl_error *err) {
    json_object *document = tl_run_json(run, err);
    if (!document) return false;
    json_object_object_add(document, "faults", json_object_get(faults));
    const bool ok = tl_json_write(document, stdout, err);
    json_object_put(document);
    return ok;
}

/* The results are shown even if the files cannot be written. */
static bool show(void *context, const tl_run *run, tl_error *err) {
    checking *c = context;
    const tl_options *options = c->options;
    json_object *faults = json_object_new_array();
    const char *folder = options->out ? options->out : USUAL_FOLDER;
    bool ok = tl_faults_save(&c->faults, run, &c->worklist, folder, options->argv[0], faults, err);
    if (options->json) {
        ok = print_json(run, faults, err) && ok;
    } else {
        tl_report_run_in_full(run, stdout);
        print_faults(faults);
    }
    json_object_put(faults);
    return ok;
}

/* Mistakes in the reference or the arguments end the command before any kernel runs. */
static bool examine(const tl_suite *suite, tl_error *err) {
    for (size_t i = 0; i < suite->case_count; i++)
        if (!tl_kernel_examine(&suite->cases[i], err))
            return tl_fail_within(err, "%s", suite->cases[i].identity);
    return true;
}

static int measure(tl_suite *suite, const tl_options *options) {
    const tl_selection selection = tl_options_selection(options);
    checking c = {.options = options};
    tl_store *store = NULL;
    tl_error err;
    tl_faults_begin(&c.faults);
    const bool ready = tl_worklist_make(&suite, 1, &selection, &c.worklist, &err) &&
                       examine(suite, &err) &&
                       tl_store_open(options->db, TL_STORE_WRITE, &store, &err);
    const int status =
        ready ? tl_measure_and_show(&c.worklist, store, options, !options->untimed, show, &c)
              : tl_complain(&err);
    if (ready) tl_store_close(store);
    tl_faults_clear(&c.faults);
    tl_worklist_clear(&c.worklist);
    return status;
}

static int check(const tl_options *options) {
    const tl_check_request request = {.operands = options->operands.at,
                                      .reference = options->reference,
                                      .inputs = options->inputs,
                                      .hard = options->hard,
                                      .vary = options->vary,
                                      .input = options->in,
                                      .python = options->python,
                                      .compile = options->compile,
                                      .backward = options->backward,
                                      .omits_baseline = options->dry_run,
                                      .threads = options->threads};
    tl_suite *suite;
    tl_error err;
    if (!tl_check_load_suite(&request, &suite, &err)) return tl_complain(&err);
    int status = TL_EXIT_GOOD;
    if (!options->dry_run)
        status = measure(suite, options);
    else if (!tl_check_write_suite(&request, stdout, &err))
        status = tl_complain(&err);
    tl_suite_free(suite);
    return status;
}

const tl_command tl_command_check = {
    .name = "check",
    .usage = "KERNEL... --reference FILE.py[:FUNCTION] [KEY=VALUE,...]...",
    .summary = "checks and times Python kernels against a reference",
    .most_operands = SIZE_MAX,
    .details =
        "A KERNEL is FILE.py:FUNCTION, or a FILE.py with KernelBench's ModelNew. The function\n"
        "that makes the inputs gets each combination of the KEY=VALUEs as keyword arguments, and\n"
        "returns NumPy arrays or PyTorch tensors. For a file with Model, they replace its\n"
        "constants. The exit status is that of run.\n\n"
        "Examples:\n"
        "  trueline check norm.py:fast --reference norm.py:reference rows=64,4096 dtype=bfloat16\n"
        "  trueline check a.py:mm b.py:mm --reference mm.py:mm n=512 'flops=2*n**3' --compile\n"
        "  trueline check solution.py --reference problem.py batch_size=4 --backward\n",
    .run = check};
