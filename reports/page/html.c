/* The page as a whole, and putting it in place. */
#include "reports/page/html.h"

#include "reports/history/history.h"
#include "reports/page/page.h"
#include "results/base/array.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESULTS_IN_VIEW = 60, LONGEST_COMMAND = 48 };

static const char style[] = {
#include "style.inc"
};

static const char script[] = {
#include "script.inc"
};

static void put_run_name(FILE *out, const tl_run *run) {
    tl_html(out, "Run %s%s%s", tl_phrase_of("%" PRId64, run->id).text, *run->label ? ": " : "",
            run->label);
}

void tl_page_put_run_link(tl_page *page, size_t place) {
    tl_html(page->out, "<a href=\"#run-%zu\">", place);
    put_run_name(page->out, page->runs[place]);
    fputs("</a>", page->out);
}

static tl_phrase started(const tl_run *run) {
    const char *time = strchr(run->started, 'T');
    return tl_phrase_of("%.10s %.5s%s", run->started, time ? time + 1 : "", time ? " UTC" : "");
}

static bool put_details(tl_page *page, const tl_cases *cases, tl_error *err) {
    tl_page_put_flight_records(page, cases);
    if (!tl_page_put_devices_of_run(page, cases, err) ||
        !tl_page_put_plots(page, cases, false, err) ||
        !tl_page_put_agreement(page, cases->run, err))
        return false;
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
    tl_html(page->out, "<details class=\"part\"%s><summary><h2>",
            place || (page->opening && page->opening->ranking->place_count > 1) ? "" : " open");
    put_run_name(page->out, run);
    tl_html(page->out, "</h2> <span class=\"dim\">%s · %s</span></summary>\n<div id=\"run-%zu\">\n",
            started(run).text, run->machine, place);
    const tl_comparison *gate = tl_page_gate_of(page, run);
    if (gate) {
        tl_page_put_gate(page, gate);
        tl_page_put_profiles(page, gate, "Why it is slower");
        if (!tl_page_put_both_samples(page, gate, run, err)) return false;
    }
    if (!tl_page_put_findings(page, cases, err) || (ran && !tl_page_put_summary(page, cases, err)))
        return false;
    if (place >= TL_RUNS_IN_FULL || (place && tl_page_is_full(page)))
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
    const tl_style if_sound = run->complete ? TL_PLAIN : TL_WARNING;
    fputs("<tr><td>", page->out);
    tl_page_put_run_link(page, place);
    tl_html(page->out, "</td><td class=\"%s\">%s%s</td><td>%s</td><td><code>",
            tl_style_class(total->wrong || total->failed ? TL_BAD : if_sound),
            tl_format_tally(total).text, run->complete ? "" : " (incomplete)", started(run).text);
    tl_html_short_text(page->out, run->command, LONGEST_COMMAND);
    tl_html(page->out, "</code></td><td>%s</td></tr>\n", run->machine);
    return true;
}

typedef bool run_writer(tl_page *page, const tl_cases *cases, size_t place, tl_error *err);

static bool put_each(tl_page *page, run_writer *put, tl_error *err) {
    for (size_t i = 0; i < page->report->run_count; i++) {
        tl_cases cases;
        const bool ok = tl_cases_to_show(page->runs[i], &cases, err) && put(page, &cases, i, err);
        tl_cases_free(&cases);
        if (!ok) return false;
    }
    return true;
}

static bool put_index(tl_page *page, tl_error *err) {
    fputs("<div class=\"part\"><h2>Runs</h2>\n", page->out);
    if (page->report->runs_left_out)
        tl_html(page->out,
                "<p class=\"dim\">The newest, and each suite's newest on each machine. The history "
                "also covers %s; <code>trueline report ID</code> shows any run.</p>\n",
                tl_format_count(page->report->runs_left_out, "older one").text);
    fputs("<nav class=\"scroll\"><table><thead><tr class=\"dim\"><th>run</th><th>results</th>"
          "<th>started</th><th>command</th><th>machine</th></tr></thead><tbody>\n",
          page->out);
    if (!put_each(page, put_index_row, err)) return false;
    fputs("</tbody></table></nav></div>\n", page->out);
    return true;
}

static bool put_runs(tl_page *page, tl_error *err) {
    if (page->opening) tl_page_put_standings(page, page->opening);
    bool ok = tl_page_put_nodes(page, err) && tl_page_put_overview(page, err);
    for (size_t i = 0; ok && i < page->ranking_count; i++) ok = tl_page_put_ranking(page, i, err);
    return ok && tl_page_put_history(page, err) &&
           (page->report->run_count < 2 || put_index(page, err)) && put_each(page, put_run, err);
}

static bool put_page(tl_page *page, tl_error *err) {
    fprintf(page->out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
            "'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>Trueline report</title>\n<style>\n%s</style></head><body><main>\n",
            style);
    if (page->opening && page->opening->devices.count > 1)
        tl_html(page->out, "<h1>Which is faster at what <small>Trueline, suite %s</small></h1>\n",
                page->opening->ranking->suite);
    else
        fputs("<h1>Trueline report</h1>\n", page->out);
    const tl_comparison *profiles = page->report->profiles;
    if (profiles)
        tl_page_put_profiles(page, profiles,
                             *profiles->base.name ? "Where the time grew" : "Where the time goes");
    const tl_assessment *assessment = page->report->assessment;
    const bool ok = assessment ? tl_page_put_assessment(page, assessment, err)
                               : profiles || put_runs(page, err);
    fprintf(page->out, "</main><script>\n%s</script></body></html>\n", script);
    return ok;
}

static int newest_first(const void *left, const void *right) {
    const tl_run *a = *(const tl_run *const *)left, *b = *(const tl_run *const *)right;
    const int order = strcmp(tl_run_moment(b), tl_run_moment(a));
    return order ? order : TL_ORDER(b->id, a->id);
}

static bool make_rankings(tl_page *page, tl_error *err) {
    tl_run *const *runs = page->renamed.runs;
    const size_t run_count = page->report->run_count;
    if (!tl_node_groups_make(runs, run_count, &page->node_groups, &page->node_group_count, err))
        return false;
    tl_run **ranked = calloc(run_count + 1, sizeof(tl_run *));
    if (!ranked) return tl_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < run_count; i++) {
        const tl_node_group *group =
            tl_node_group_of(page->node_groups, page->node_group_count, runs[i]);
        if (!group || strcmp(group->typical->machine, runs[i]->machine) == 0)
            ranked[count++] = runs[i];
    }
    const bool ok = tl_rankings_make(ranked, count, &page->report->ranking, &page->rankings,
                                     &page->ranking_count, err);
    free(ranked);
    return ok;
}

static bool make_standings(tl_page *page) {
    page->standings = calloc(page->ranking_count + 1, sizeof *page->standings);
    bool ok = page->standings;
    for (size_t i = 0; ok && i < page->ranking_count; i++)
        ok = tl_standings_make(&page->rankings[i], &page->standings[i]);
    return ok;
}

/* A page that watches over code begins with what went wrong, and any other with the devices. */
static const tl_standings *choose_opening(const tl_page *page) {
    if (page->report->gate_count || tl_history_total(page->report->history).judged) return NULL;
    const tl_standings *chosen = NULL;
    int best = 0;
    for (const tl_standings *s = page->standings; s < page->standings + page->ranking_count; s++) {
        const int claim = 2 * (s->devices.count > 1) + tl_run_names_work(&s->ranking->merged);
        if (claim <= best) continue;
        best = claim;
        chosen = s;
    }
    return chosen;
}

static bool prepare(tl_page *page, tl_error *err) {
    const tl_report *report = page->report;
    page->runs = calloc(report->run_count + 1, sizeof(tl_run *));
    page->series_count = report->history ? report->history->series_count : 0;
    if (report->history) page->series = tl_series_by_interest(report->history);
    if (!page->runs || (report->history && !page->series)) return tl_fail_memory(err);
    for (size_t i = 0; i < report->run_count; i++) page->runs[i] = report->runs[i];
    qsort(page->runs, report->run_count, sizeof(tl_run *), newest_first);
    if (!tl_rename_runs(page->runs, report->run_count, &page->renamed)) return tl_fail_memory(err);
    if (!make_rankings(page, err)) return false;
    if (!make_standings(page) || !tl_page_choose_colours(page)) return tl_fail_memory(err);
    page->opening = choose_opening(page);
    return true;
}

static void clear(tl_page *page) {
    for (size_t i = 0; page->standings && i < page->ranking_count; i++)
        tl_standings_free(&page->standings[i]);
    free(page->standings);
    tl_node_groups_free(page->node_groups, page->node_group_count);
    tl_rankings_free(page->rankings, page->ranking_count);
    tl_renamed_runs_free(&page->renamed);
    tl_plot_folder_free(&page->folder);
    json_object_put(page->shapes);
    json_object_put(page->colours);
    free(page->series);
    free(page->runs);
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

static bool put_in_place(tl_page *page, const char *temporary, const char *path, tl_error *err) {
    unlink(temporary); /* Left by a killed process that had our id. */
    page->out = fopen(temporary, "wxe");
    if (!page->out) return fail_to_write(path, err);
    bool ok = put_page(page, err) &&
              ((fflush(page->out) == 0 && !ferror(page->out) && fsync(fileno(page->out)) == 0) ||
               fail_to_write(path, err));
    if (fclose(page->out) != 0 && ok) ok = fail_to_write(path, err);
    ok = ok && (rename(temporary, path) == 0 || fail_to_write(path, err));
    if (!ok) unlink(temporary);
    if (!ok || page->no_plots.code == TL_OK) return ok;
    *err = page->no_plots;
    return tl_fail_within(err, "%s has its tables but no plots", path);
}

bool tl_report_html(const tl_report *report, const char *dir, tl_error *err) {
    char path[PATH_MAX], temporary[PATH_MAX], plots[PATH_MAX];
    if (!*dir || snprintf(path, sizeof path, "%s/index.html", dir) >= PATH_MAX ||
        snprintf(plots, sizeof plots, "%s/plots/", dir) >= PATH_MAX ||
        snprintf(temporary, sizeof temporary, "%s/.index.html.%ld", dir, (long)getpid()) >=
            PATH_MAX)
        return tl_fail(err, TL_E_INPUT, "name a folder with --out", "the report's folder has %s",
                       *dir ? "too long a name" : "no name");
    tl_page page = {.report = report, .folder = {.path = plots, .format = report->plot_format}};
    const bool ok = prepare(&page, err) && make_folders(report->plot_format ? plots : path, err) &&
                    put_in_place(&page, temporary, path, err) &&
                    tl_plot_folder_draw(&page.folder, err);
    clear(&page);
    return ok;
}
