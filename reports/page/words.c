/* The page's prose: what went wrong, and what the numbers amount to. */
#include "reports/page/page.h"

#include "results/base/json.h"
#include "results/records/agreement.h"

enum { CASES_IN_VIEW = 5, FINDINGS_IN_VIEW = 12, MILD_FINDINGS_IN_VIEW = 3 };

static void put_mentioned_cases(tl_page *page, const tl_cases *cases, const tl_mention *mentions,
                                size_t count) {
    const bool folded = count > (mentions->kind < TL_MENTION_ABSENT ? CASES_IN_VIEW : 1);
    if (folded) tl_html(page->out, "<details><summary>%zu cases</summary>", count);
    fputs("<ul class=\"cases\">", page->out);
    for (const tl_mention *m = mentions; m < mentions + count; m++) {
        fputs("<li>", page->out);
        tl_page_put_case(page, cases, m->result);
        if (m->kind == TL_MENTION_KNOWN)
            tl_html(page->out, " <span class=\"dim\">%s</span>", m->result->reason);
        fputs("</li>", page->out);
    }
    fputs(folded ? "</ul></details>" : "</ul>", page->out);
}

static void put_finding(tl_page *page, const tl_cases *cases, const tl_mention *mentions,
                        size_t count) {
    tl_html(page->out, "<div class=\"finding %s\"><p><b>%s</b> ",
            tl_style_class(tl_finding_style(mentions->kind)), tl_finding_title(mentions->kind));
    const char *backend = cases->run->backends[mentions->backend].name;
    if (mentions->kind == TL_MENTION_ABSENT) /* It is in no plot, so it spends no colour. */
        tl_html(page->out, "<span class=\"backend\">%s</span>", backend);
    else if (!tl_is_program_backend(backend))
        tl_page_put_backend(page, cases->run, mentions->backend);
    tl_html(page->out, " <span class=\"reason\">%s</span></p>", mentions->text);
    if (mentions->result) put_mentioned_cases(page, cases, mentions, count);
    fputs("</div>\n", page->out);
}

static const char *verdict_on(const tl_cases *cases) {
    const tl_tally *total = &cases->total;
    if (cases->count == total->skipped) return "Nothing ran.";
    if (total->wrong) return "Some results are wrong.";
    if (total->failed) return "Some cases failed.";
    if (total->known) return "Only known faults show.";
    return cases->run->complete ? "No case failed or gave a wrong result."
                                : "No case has failed so far.";
}

static void put_verdict(FILE *out, const tl_cases *cases) {
    const tl_tally *total = &cases->total;
    const bool ran = cases->count > total->skipped, bad = total->wrong || total->failed;
    /* A side of a gate may be right and still too slow, so only the gate says that all is well. */
    if (ran && !bad && tl_run_is_gate(cases->run))
        fputs("<p class=\"dim\">Measured on this side:", out);
    else
        tl_html(out, "<p class=\"verdict %s\"><b>%s</b>", bad || !ran ? "bad" : "good",
                verdict_on(cases));
    tl_html(out, " %s, %s: %s.</p>\n", tl_format_count(cases->case_count, "case").text,
            tl_format_count(cases->count, "result").text, tl_format_tally(total).text);
    if (!cases->run->complete)
        fputs(
            "<p class=\"verdict warning\"><b>This run is incomplete.</b> It was interrupted or is "
            "still going, so cases and rounds may be missing.</p>\n",
            out);
}

bool tl_page_put_findings(tl_page *page, const tl_cases *cases, tl_error *err) {
    tl_findings findings;
    if (!tl_findings_make(cases, &findings, err)) return false;
    put_verdict(page->out, cases);
    size_t grave = 0, total = 0, shown = 0;
    for (size_t at = 0; at < findings.count; at += tl_finding_size(&findings, at), total++)
        grave += findings.mentions[at].kind < TL_MENTION_ABSENT;
    /* Many skips would bury the results, unless they are all that there is. */
    const bool fold_mild =
        total - grave > MILD_FINDINGS_IN_VIEW && cases->count > cases->total.skipped;
    const size_t in_view = fold_mild && grave < FINDINGS_IN_VIEW ? grave : FINDINGS_IN_VIEW;
    for (size_t at = 0, size; at < findings.count; at += size) {
        size = tl_finding_size(&findings, at);
        if (shown++ == in_view)
            tl_html(page->out, "<details><summary>%zu %s</summary>", total - in_view,
                    in_view < grave ? "more" : "notes, such as what was absent or skipped");
        put_finding(page, cases, findings.mentions + at, size);
    }
    if (shown > in_view) fputs("</details>\n", page->out);
    tl_findings_free(&findings);
    return true;
}

static void put_speed(FILE *out, const tl_cases *cases, size_t index) {
    const tl_tally *tally = &cases->tallies[index];
    const tl_geomean *speedup = &tally->speedup;
    const double typical = tl_geomean_value(speedup);
    tl_html(out, " ran at <b>%s</b> the speed of %s", tl_format_ratio(typical).text,
            cases->baseline->name);
    if (speedup->count > 1)
        tl_html(out, " (geometric mean of %zu cases, from %s to %s)", speedup->count,
                tl_format_ratio(speedup->least).text, tl_format_ratio(speedup->most).text);
    const tl_cell cautions = tl_backend_caution_cell(cases, index);
    if (*cautions.phrase.text)
        tl_html(out, " <span class=\"caution\">(%s)</span>", cautions.phrase.text);
    fputs(".", out);
}

static void put_backend_summary(tl_page *page, const tl_cases *cases, size_t index) {
    const tl_run_backend *backend = &cases->run->backends[index];
    const tl_tally *tally = &cases->tallies[index];
    const size_t tried = tally->ok + tally->wrong + tally->known + tally->failed;
    if (!tried) return;
    fputs("<li>", page->out);
    tl_page_put_backend(page, cases->run, index);
    if (backend->emulated)
        fputs(" is emulated: its answers count, but its times say nothing about hardware.",
              page->out);
    else if (tally->speedup.count && backend == cases->baseline)
        fputs(" is the baseline.", page->out);
    else if (tally->speedup.count)
        put_speed(page->out, cases, index);
    else
        tl_html(page->out, " passed %zu of %s.", tally->ok, tl_format_count(tried, "case").text);
    if (tally->fastest)
        tl_html(page->out, " It was clearly the fastest in %s.",
                tl_format_count(tally->fastest, "case").text);
    if (tally->worst_result && tally->worst.value != 0) {
        fputs(" It came nearest to a tolerance in ", page->out);
        tl_page_put_case(page, cases, tally->worst_result);
        tl_html(page->out, " (%s).", tl_format_figure(tally->worst).text);
    }
    fputs("</li>\n", page->out);
}

bool tl_page_put_summary(tl_page *page, const tl_cases *cases, tl_error *err) {
    if (tl_run_has_only_programs(cases->run)) return true; /* It compares back ends. */
    fputs("<h3>Summary</h3>\n<ul class=\"summary\">\n", page->out);
    for (size_t i = 0; i < cases->run->backend_count; i++) put_backend_summary(page, cases, i);
    fputs("</ul>\n", page->out);
    return tl_page_put_table(page, cases, tl_table_of_backends, err);
}

static void put_groups(FILE *out, json_object *groups) {
    for (size_t g = 0; g < json_object_array_length(groups); g++) {
        json_object *names = json_object_array_get_idx(groups, g);
        fputs(g ? " ≠ <span class=\"label\">" : "<span class=\"label\">", out);
        for (size_t i = 0; i < json_object_array_length(names); i++)
            tl_html(out, "%s%s", i ? " = " : "",
                    json_object_get_string(json_object_array_get_idx(names, i)));
        fputs("</span>", out);
    }
}

static void put_case_names(FILE *out, json_object *names) {
    const size_t count = json_object_array_length(names);
    if (count > 1) tl_html(out, "<details><summary>%zu cases</summary>", count);
    for (size_t i = 0; i < count; i++)
        tl_html(out, i ? "<br><code>%s</code>" : "<code>%s</code>",
                json_object_get_string(json_object_array_get_idx(names, i)));
    if (count > 1) fputs("</details>", out);
}

bool tl_page_put_agreement(tl_page *page, const tl_run *run, tl_error *err) {
    json_object *agreement = tl_run_agreement(run);
    if (!agreement) return tl_fail_memory(err);
    const bool any = json_object_object_length(agreement);
    if (any)
        fputs("<h3>Which agree bit for bit</h3>\n<p class=\"dim\">Right results from the same "
              "inputs. "
              "Those in one box have the same bits.</p>\n<div class=\"scroll tall\" "
              "tabindex=\"0\"><table><thead>"
              "<tr class=\"dim\"><th>workload</th><th>results</th><th>on the inputs "
              "of</th></tr></thead><tbody>\n",
              page->out);
    json_object_iter workload, way;
    json_object_object_foreachC(agreement, workload) {
        json_object_object_foreachC(workload.val, way) {
            tl_html(page->out, "<tr><td>%s</td><td class=\"wrap\">", workload.key);
            put_groups(page->out, tl_json_member(way.val, "groups"));
            fputs("</td><td class=\"wrap\">", page->out);
            put_case_names(page->out, tl_json_member(way.val, "cases"));
            fputs("</td></tr>\n", page->out);
        }
    }
    if (any) tl_page_end_table(page->out);
    json_object_put(agreement);
    return true;
}
