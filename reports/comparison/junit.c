/* One test for each case and back end. The tests pass exactly when the exit status is 0 or 4. */
#include "reports/comparison/changes.h"
#include "reports/comparison/comparison.h"
#include "reports/text/markup.h"

typedef enum outcome { PASSED, FAILURE, ERROR, SKIPPED, OUTCOMES } outcome;

static outcome outcome_of(const tl_comparison *comparison, const tl_change *change) {
    if (tl_comparison_status_of(comparison, change) == TL_EXIT_WRONG) return FAILURE;
    switch (tl_change_exit_status(change)) {
    case TL_EXIT_UNMEASURED: return ERROR;
    case TL_EXIT_INCONCLUSIVE: return SKIPPED;
    default: return change->verdict == TL_FINDING_REMOVED ? SKIPPED : PASSED;
    }
}

static void put_summary(FILE *out, const tl_change *change) {
    const tl_row row = tl_change_row(change);
    for (size_t i = 0; i <= TL_CHANGE_BOUNDS; i++)
        if (*tl_cell_text(&row.cells[i]))
            tl_html(out, "%s%s", i ? " " : "", tl_cell_text(&row.cells[i]));
    if (isfinite(change->base_seconds) && isfinite(change->head_seconds))
        tl_html(out, ", from %s to %s", tl_format_time(change->base_seconds).text,
                tl_format_time(change->head_seconds).text);
}

static void put_details(FILE *out, const tl_change *change) {
    const tl_remarks remarks = tl_change_remarks(change);
    put_summary(out, change);
    for (size_t i = 0; i < TL_REMARKS; i++)
        if (*tl_cell_text(&remarks.at[i])) tl_html(out, "\n%s", tl_cell_text(&remarks.at[i]));
}

/* Readers tell tests apart by class and name. */
static void put_test(FILE *out, const tl_comparison *comparison, const tl_change *change) {
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    const outcome result = outcome_of(comparison, change);
    const char *backend = tl_change_row(change).cells[TL_CHANGE_BACKEND].text;
    tl_html(out, "    <testcase classname=\"%s%s%s\" name=\"%s\"", change->suite,
            *backend ? "." : "", backend, change->case_name);
    if (isfinite(change->head_seconds)) fprintf(out, " time=\"%.9f\"", change->head_seconds);
    fprintf(out, ">\n      <%s", elements[result]);
    if (result != PASSED) {
        fputs(" message=\"", out);
        put_summary(out, change);
        fputc('"', out);
    }
    fputc('>', out);
    put_details(out, change);
    fprintf(out, "</%s>\n    </testcase>\n", elements[result]);
}

/* A reader that sees only tests must not take a gate that was stopped for a pass. */
static void put_stop(FILE *out, const tl_comparison *comparison) {
    tl_html(out,
            "    <testcase classname=\"trueline\" name=\"the gate finishes\">\n"
            "      <error message=\"%s\"></error>\n    </testcase>\n",
            comparison->stopped);
}

void tl_report_comparison_junit(const tl_comparison *comparison, FILE *out) {
    const bool stopped = comparison->stopped[0];
    size_t counts[OUTCOMES] = {[ERROR] = stopped};
    for (size_t i = 0; i < comparison->change_count; i++)
        counts[outcome_of(comparison, &comparison->changes[i])]++;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"trueline\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
            "skipped=\"%zu\"",
            comparison->change_count + stopped, counts[FAILURE], counts[ERROR], counts[SKIPPED]);
    if (isfinite(comparison->seconds)) fprintf(out, " time=\"%.3f\"", comparison->seconds);
    tl_html(out,
            ">\n    <properties>\n      <property name=\"base\" value=\"%s\"/>\n"
            "      <property name=\"head\" value=\"%s\"/>\n    </properties>\n",
            comparison->base.name, comparison->head.name);
    for (size_t i = 0; i < comparison->change_count; i++)
        put_test(out, comparison, &comparison->changes[i]);
    if (stopped) put_stop(out, comparison);
    tl_html(out, "    <system-out>%s", tl_comparison_headline(comparison).text);
    for (size_t i = 0; tl_headline_remark(comparison, i); i++)
        tl_html(out, "\n%s", tl_headline_remark(comparison, i));
    for (size_t i = 0; i < comparison->warning_count; i++)
        tl_html(out, "\nWarning: %s", comparison->warnings[i]);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
