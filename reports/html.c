/* The page as a whole, and putting it in place. */
#include "reports/html.h"

#include "reports/page.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RUNS_IN_FULL = 10, RESULTS_IN_VIEW = 60 };

static const char style[] = {
#include "style.inc"
};

static void put_run_name(FILE *out, const tl_run *run) {
    tl_html(out, "Run %s%s%s", tl_phrase_of("%" PRId64, run->id).text, *run->label ? ": " : "",
            run->label);
}

static tl_phrase started(const tl_run *run) {
    const char *time = strchr(run->started, 'T');
    return tl_phrase_of("%.10s %.5s%s", run->started, time ? time + 1 : "", time ? " UTC" : "");
}

static bool put_details(tl_page *page, const tl_cases *cases, tl_error *err) {
    if (!tl_page_put_plots(page, cases, err)) return false;
    const size_t count = cases->count - cases->total.skipped;
    tl_html(page->out, "<h3>All results</h3>\n<details%s><summary>%s</summary>\n",
            count <= RESULTS_IN_VIEW ? " open" : "", tl_format_count(count, "result").text);
    if (!tl_page_put_table(page, cases, tl_table_of_results, err)) return false;
    fputs("</details>\n", page->out);
    return true;
}

static bool put_run(tl_page *page, const tl_cases *cases, size_t place, tl_error *err) {
    const tl_run *run = cases->run;
    const bool ran = cases->count > cases->total.skipped;
    tl_html(page->out, "<details class=\"run\"%s><summary><h2>", place ? "" : " open");
    put_run_name(page->out, run);
    tl_html(page->out, "</h2> <span class=\"dim\">%s · %s</span></summary>\n<div id=\"run-%zu\">\n",
            started(run).text, run->machine, place);
    if (!tl_page_put_findings(page, cases, err) || (ran && !tl_page_put_summary(page, cases, err)))
        return false;
    if (place >= RUNS_IN_FULL)
        tl_html(page->out,
                "<p class=\"dim\">For this older run's plots and results, use "
                "<code>trueline report %s</code>.</p>\n",
                run->uuid);
    else if (ran && !put_details(page, cases, err))
        return false;
    tl_page_put_record(page, run);
    fputs("</div></details>\n", page->out);
    return true;
}

static bool put_index_row(tl_page *page, const tl_cases *cases, size_t place, tl_error *err) {
    (void)err;
    const tl_run *run = cases->run;
    const tl_tally *total = &cases->total;
    tl_html(page->out, "<tr><td><a href=\"#run-%zu\">", place);
    put_run_name(page->out, run);
    tl_html(page->out, "</a></td><td class=\"%s\">%s%s</td><td>%s</td><td><code>",
            total->wrong || total->failed ? "bad"
            : run->complete               ? ""
                                          : "warning",
            tl_format_tally(total).text, run->complete ? "" : " (incomplete)", started(run).text);
    tl_html_short_text(page->out, run->command, 48);
    tl_html(page->out, "</code></td><td>%s</td></tr>\n", run->machine);
    return true;
}

typedef bool run_writer(tl_page *page, const tl_cases *cases, size_t place, tl_error *err);

static bool put_each(tl_page *page, const tl_run *const *runs, size_t count, run_writer *put,
                     tl_error *err) {
    for (size_t i = 0; i < count; i++) {
        tl_cases cases;
        const bool ok = tl_cases_make(runs[i], &cases, err) && put(page, &cases, i, err);
        tl_cases_free(&cases);
        if (!ok) return false;
    }
    return true;
}

static bool put_page(tl_page *page, const tl_run *const *runs, size_t count, tl_error *err) {
    fprintf(page->out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
            "'unsafe-inline'\">\n"
            "<title>Trueline report</title>\n<style>\n%s</style></head><body><main>\n<h1>Trueline "
            "report</h1>\n",
            style);
    if (!count) fputs("<p>There are no runs.</p>\n", page->out);
    if (count > 1) {
        fputs("<nav class=\"scroll\"><table><thead><tr class=\"dim\"><th>run</th><th>results</th>"
              "<th>started</th><th>command</th><th>machine</th></tr></thead><tbody>\n",
              page->out);
        if (!put_each(page, runs, count, put_index_row, err)) return false;
        fputs("</tbody></table></nav>\n", page->out);
    }
    if (!put_each(page, runs, count, put_run, err)) return false;
    fputs("</main></body></html>\n", page->out);
    return true;
}

static int newest_first(const void *left, const void *right) {
    const tl_run *a = *(const tl_run *const *)left, *b = *(const tl_run *const *)right;
    const int order = strcmp(b->started, a->started);
    return order ? order : (a->id < b->id) - (a->id > b->id);
}

static bool write_page(tl_page *page, tl_run *const *runs, size_t count, tl_error *err) {
    const tl_run **sorted = calloc(count + 1, sizeof *sorted);
    page->looks = json_object_new_object();
    bool ok = (sorted && page->looks) || tl_fail_memory(err);
    if (ok) {
        for (size_t i = 0; i < count; i++) sorted[i] = runs[i];
        qsort(sorted, count, sizeof *sorted, newest_first);
        ok = put_page(page, sorted, count, err);
    }
    json_object_put(page->looks);
    free(sorted);
    return ok;
}

static bool fail_to_write(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "name a writable folder with free space with --out",
                   "cannot write %s: %s", path, strerror(errno));
}

/* Goes through each folder on the way to the file at `path`. */
static bool make_folders(char *path, tl_error *err) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool ok = mkdir(path, 0777) == 0 || errno == EEXIST || fail_to_write(path, err);
        *slash = '/';
        if (!ok) return false;
    }
    return true;
}

bool tl_report_html(tl_run *const *runs, size_t count, const char *dir, tl_error *err) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!*dir || snprintf(path, sizeof path, "%s/index.html", dir) >= PATH_MAX ||
        snprintf(draft, sizeof draft, "%s/.index.html.%ld", dir, (long)getpid()) >= PATH_MAX)
        return tl_fail(err, TL_E_INPUT, "name a folder with --out", "the report's folder has %s",
                       *dir ? "too long a name" : "no name");
    if (!make_folders(path, err)) return false;
    unlink(draft); /* Left by a killed process that had our id. */
    tl_page page = {.out = fopen(draft, "wxe")};
    if (!page.out) return fail_to_write(path, err);
    bool ok = write_page(&page, runs, count, err) &&
              ((fflush(page.out) == 0 && !ferror(page.out) && fsync(fileno(page.out)) == 0) ||
               fail_to_write(path, err));
    if (fclose(page.out) != 0 && ok) ok = fail_to_write(path, err);
    ok = ok && (rename(draft, path) == 0 || fail_to_write(path, err));
    if (!ok) unlink(draft);
    if (!ok || page.no_plots.code == TL_OK) return ok;
    *err = page.no_plots;
    return tl_fail_within(err, "%s has its tables but no plots", path);
}
