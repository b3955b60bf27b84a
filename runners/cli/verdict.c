#include "runners/cli/verdict.h"
#include "reports/comparison/comparison.h"
#include "results/base/json.h"
#include "runners/cli/commands.h"
#include "runners/suite/suite.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool asks_for(const tl_options *options, const char *word) {
    return options->inconclusive && strcasecmp(options->inconclusive, word) == 0;
}

static bool fail_to_write(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "name a file in a folder that exists and has room",
                   "cannot write %s: %s", path, strerror(errno));
}

/* Leaves the file as it was. */
static bool can_write(const char *path, tl_error *err) {
    if (!path) return true;
    const int made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made >= 0) {
        close(made);
        unlink(path);
        return true;
    }
    struct stat status;
    if (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) errno = EISDIR;
    return (errno == EEXIST && access(path, W_OK) == 0) || fail_to_write(path, err);
}

bool tl_verdict_check_options(const tl_options *options, tl_error *err) {
    if (options->inconclusive && !asks_for(options, "pass") && !asks_for(options, "fail"))
        return tl_fail(err, TL_E_INPUT, "write pass or fail",
                       "'%s' is not a valid value for --inconclusive", options->inconclusive);
    return can_write(options->junit, err) && can_write(options->markdown, err);
}

static void accept_matches(tl_comparison *comparison, const char *pattern) {
    bool matched = false;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        if (!tl_pattern_matches(pattern, change->case_name)) continue;
        matched = true;
        const int status = tl_change_exit_status(change);
        if (status != TL_EXIT_WRONG && status != TL_EXIT_INCONCLUSIVE && !change->unproven)
            continue;
        change->accepted = true;
        tl_text_add(&change->note, "accepted by --accept %s", pattern);
    }
    if (!matched) tl_comparison_warn(comparison, "--accept %s matches no case", pattern);
}

/* A base that cannot run, say for want of a file that git lacks, would let every change pass. */
static void distrust_failed_base(tl_comparison *comparison) {
    size_t failed = 0, compared = 0;
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tl_change *change = &comparison->changes[i];
        failed += change->base_failed;
        compared += change->verdict != TL_FINDING_ADDED && change->verdict != TL_FINDING_REMOVED;
    }
    if (!failed) return;
    for (size_t i = 0; i < comparison->change_count; i++)
        comparison->changes[i].unproven = !compared && comparison->changes[i].base_failed;
    tl_comparison_warn(comparison,
                       "%s: check that base has the files it needs, such as those that git does "
                       "not track%s",
                       compared ? "what fails on base was not compared"
                                : "nothing was compared, since base fails",
                       compared ? "" : "; if head is the fix, --accept the cases");
}

void tl_verdict_apply_options(tl_comparison *comparison, const tl_options *options) {
    distrust_failed_base(comparison);
    comparison->undecided = asks_for(options, "pass")   ? TL_UNDECIDED_PASSES
                            : asks_for(options, "fail") ? TL_UNDECIDED_FAILS
                                                        : TL_UNDECIDED_STAYS;
    for (size_t i = 0; i < options->accept.count; i++)
        accept_matches(comparison, options->accept.at[i]);
}

static bool write_file(const char *path, void (*report)(const tl_comparison *, FILE *),
                       const tl_comparison *comparison, tl_error *err) {
    if (!path) return true;
    FILE *out = fopen(path, "we");
    if (!out) return fail_to_write(path, err);
    report(comparison, out);
    const bool written = !ferror(out);
    return (fclose(out) == 0 && written) || fail_to_write(path, err);
}

static bool print(const tl_comparison *comparison, bool as_json, tl_error *err) {
    if (as_json) return tl_comparison_write_json(comparison, stdout, err);
    tl_report_comparison(comparison, stdout);
    return tl_flush(stdout, err);
}

/* Without a case in common there is no verdict, and nothing may look like a pass. */
int tl_verdict_show(const tl_comparison *comparison, const tl_options *options) {
    tl_error err;
    if (tl_comparison_check_overlap(comparison, &err) && print(comparison, options->json, &err) &&
        write_file(options->junit, tl_report_comparison_junit, comparison, &err) &&
        write_file(options->markdown, tl_report_comparison_markdown, comparison, &err))
        return tl_comparison_exit_status(comparison);
    const int status = tl_complain(&err);
    return err.code == TL_E_IO && tl_comparison_exit_status(comparison) == TL_EXIT_WRONG
               ? TL_EXIT_WRONG
               : status;
}
