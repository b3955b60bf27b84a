#include "runners/cli/verdict.h"
#include "reports/comparison/comparison.h"
#include "results/base/json.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/measure/outcome.h"
#include "runners/process/interrupt.h"
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

static const double USUAL_BUDGET = 300;

static bool write_file(const char *path, void (*report)(const tl_comparison *, FILE *),
                       const tl_comparison *comparison, tl_error *err) {
    if (!path) return true;
    FILE *out = fopen(path, "we");
    if (!out) return tl_output_fail(path, err);
    report(comparison, out);
    const bool written = !ferror(out);
    return (fclose(out) == 0 && written) || tl_output_fail(path, err);
}

/* One that fails does not keep the other from being written. */
static bool write_files(const char *junit, const char *markdown, const tl_comparison *comparison,
                        tl_error *err) {
    const bool has_junit = write_file(junit, tl_report_comparison_junit, comparison, err);
    return write_file(markdown, tl_report_comparison_markdown, comparison, err) && has_junit;
}

static const char *if_written_before(const char *path) {
    struct stat status;
    const bool holds_text =
        path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    return holds_text ? path : NULL;
}

static bool replace_earlier_files(const tl_options *options, const char *why, tl_error *err) {
    tl_comparison *none = tl_comparison_new();
    if (!none) return tl_fail_memory(err);
    tl_text_set(&none->stopped, "%s", why);
    const bool ok = write_files(if_written_before(options->junit),
                                if_written_before(options->markdown), none, err);
    tl_comparison_free(none);
    return ok;
}

static void ignore_signal(int number) { (void)number; }

bool tl_verdict_begin(const tl_options *options, tl_verdict_rules *rules, tl_error *err) {
    /* A closed pipe must not end us before the files are written. */
    signal(SIGPIPE, ignore_signal);
    if (!tl_output_can_write(options->junit, err) || !tl_output_can_write(options->markdown, err) ||
        !replace_earlier_files(options, TL_NOT_FINISHED, err))
        return false;
    *rules = (tl_verdict_rules){.accept = options->accept.at, .intended = options->intended.at};
    return !options->inconclusive || tl_undecided_find(options->inconclusive, &rules->undecided) ||
           tl_fail(err, TL_E_INPUT, "write pass or fail, or lean",
                   "'%s' is not a valid value for --inconclusive", options->inconclusive);
}

bool tl_gate_begin(const tl_options *options, tl_gate_settings *settings, tl_error *err) {
    tl_git_leave_hook();
    tl_interrupt_catch();
    *settings = (tl_gate_settings){.budget = options->budget > 0 ? options->budget : USUAL_BUDGET,
                                   .least_pairs = options->rounds,
                                   .origin = options->origin};
    if (!tl_verdict_begin(options, &settings->rules, err)) return false;
    if (options->operands.count && options->base) return true;
    char example[96];
    snprintf(example, sizeof example, "for example: trueline %s bench.yaml --base main",
             options->argv[1]);
    return tl_fail(err, TL_E_INPUT, example, "%s needs %s", options->argv[1],
                   options->base ? "a suite" : "--base");
}

int tl_verdict_fail(const tl_options *options, const tl_error *err) {
    char reason[TL_REASON], why[TL_REASON + 32];
    snprintf(why, sizeof why, "There is no verdict: %s.", tl_reason(err, reason));
    replace_earlier_files(options, why, &(tl_error){0});
    return tl_complain(err);
}

static bool print(const tl_comparison *comparison, bool as_json, tl_error *err) {
    if (as_json) return tl_comparison_write_json(comparison, stdout, err);
    tl_report_comparison(comparison, stdout);
    return tl_flush(stdout, err);
}

/* Makes the comparison one that was stopped, in its files too. Returns the error's exit status. */
static int stop_for(const tl_error *err, tl_comparison *comparison, const tl_options *options) {
    if (!comparison->stopped[0])
        tl_text_set(&comparison->stopped, "Its result was not shown: %s.", err->cause);
    write_files(options->junit, options->markdown, comparison, &(tl_error){0});
    return tl_complain(err);
}

int tl_verdict_show(tl_comparison *comparison, const tl_options *options) {
    tl_error err;
    /* Without a case in common there is no verdict, and nothing may look like a pass. */
    if (!comparison->stopped[0] && !tl_comparison_check_overlap(comparison, &err))
        return tl_verdict_fail(options, &err);
    /* The files come first, so that nothing is shown as a pass if they cannot be written. */
    int status = TL_EXIT_GOOD;
    if (!write_files(options->junit, options->markdown, comparison, &err))
        status = stop_for(&err, comparison, options);
    if (!print(comparison, options->json, &err)) stop_for(&err, comparison, options);
    return tl_worse_status(tl_comparison_exit_status(comparison), status);
}
