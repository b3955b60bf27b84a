/* The page's plots. */
#include "reports/page/page.h"

#include <stdlib.h>
#include <string.h>

enum { PANELS_IN_VIEW = 6, SECTIONS_IN_VIEW = 3 };

typedef struct run_plots {
    tl_page *page;
    const tl_cases *cases;
    tl_panels panels;
    tl_series_look *looks;
} run_plots;

bool tl_page_draw(tl_page *page, tl_plot *plots, size_t count, const tl_series_look *looks) {
    if (!count) return false;
    if (page->no_plots.code == TL_OK && tl_plots_draw(plots, count, looks, &page->no_plots))
        return true;
    tl_html(page->out, "<p class=\"verdict warning\"><b>There are no plots:</b> %s; %s.</p>\n",
            page->no_plots.cause, page->no_plots.remedy);
    return false;
}

bool tl_page_put_figure(tl_page *page, tl_plot *plot, const tl_series_look *looks,
                        const char *heading, tl_error *err) {
    FILE *out = page->out;
    tl_html(out, "<figure><figcaption>%s", plot->title);
    if (plot->quantity == TL_ERROR && plot->form == TL_CURVES && plot->reference != 1)
        tl_html(out, " <small>(tolerance %s)</small>", tl_phrase_of("%g", plot->reference).text);
    if (plot->form == TL_TIMELINE) tl_html(out, " <small>%s</small>", looks->name);
    if (plot->detail) tl_html(out, " <small>%s</small>", plot->detail);
    fputs("</figcaption>", out);
    tl_plot_write_svg(plot, looks, page->plot_count++, out);
    fputs("</figure>\n", out);
    return !page->folder.format || tl_plot_folder_add(&page->folder, plot, looks, heading, err);
}

static bool shows(const tl_plot *plots, size_t count, size_t series) {
    for (const tl_plot *plot = plots; plot < plots + count; plot++)
        for (size_t i = 0; i < plot->point_count; i++)
            if (plot->points[i].series == series) return true;
    return false;
}

static bool put_panel(const run_plots *e, const tl_panel *panel, tl_error *err) {
    FILE *out = e->page->out;
    const tl_run *run = e->cases->run;
    tl_plot *plots = e->panels.plots + panel->first_plot;
    tl_html(out, "<div class=\"panel\"><header><h4>%s <small>%s</small></h4><p class=\"legend\">",
            panel->title, panel->subtitle);
    for (size_t i = 0; i < run->backend_count + e->panels.variant_count; i++) {
        if (!shows(plots, panel->plot_count, i)) continue;
        tl_page_put_series(e->page, &e->looks[i]);
        fputs(i < run->backend_count && run->backends[i].emulated ? " (emulated) " : " ", out);
    }
    tl_html(out, "</p></header><div class=\"%s\">\n",
            panel->topic == TL_TOPIC_ACCURACY ? "mosaic" : "plots");
    for (tl_plot *plot = plots; plot < plots + panel->plot_count; plot++)
        if (!tl_page_put_figure(e->page, plot, e->looks,
                                plot->detail && *plot->detail ? plot->detail : panel->title, err))
            return false;
    fputs("</div></div>\n", out);
    return true;
}

static void put_speed_heading(FILE *out, const tl_run *run) {
    static const char on_backends[] =
        "The limit is the least time that the measured bandwidth and arithmetic peak allow. "
        "Only results that passed on real hardware are shown, and times include launching. ";
    const tl_phrase rounds = tl_format_rounds(run);
    tl_html(
        out,
        "<h3>Speed</h3>\n<p class=\"dim\">%s Lower is better for time, and higher for the rest. "
        "%sScales are logarithmic.</p>\n",
        strcmp(rounds.text, "1 round") == 0
            ? "There was one round, so there are no intervals."
            : tl_phrase_of(
                  "Medians of %s, each a fresh process; bars are 95%% intervals, cut at the edge.",
                  *rounds.text ? rounds.text : "the rounds")
                  .text,
        tl_run_has_only_programs(run) ? "" : on_backends);
}

static void put_accuracy_heading(FILE *out) {
    fputs("<h3>Accuracy</h3>\n<p class=\"dim\">Each point is the worst error among the cases with "
          "that "
          "value. Past the dashed line a result is wrong. Zero and values off the scale sit at its "
          "ends.</p>\n",
          out);
}

static void put_heading(const run_plots *e, tl_topic topic) {
    if (topic == TL_TOPIC_SPEED)
        put_speed_heading(e->page->out, e->cases->run);
    else if (topic == TL_TOPIC_ACCURACY)
        put_accuracy_heading(e->page->out);
    else
        fputs("<h3>Across all cases</h3>\n", e->page->out);
}

static bool put_topic(const run_plots *e, tl_topic topic, tl_error *err) {
    FILE *out = e->page->out;
    const tl_panels *panels = &e->panels;
    size_t total = 0, shown = 0;
    for (size_t i = 0; i < panels->panel_count; i++) total += panels->at[i].topic == topic;
    if (!total) return true;
    put_heading(e, topic);
    fputs(topic == TL_TOPIC_INSIGHT ? "<div class=\"insights\">" : "<div>", out);
    for (const tl_panel *panel = panels->at; panel < panels->at + panels->panel_count; panel++) {
        if (panel->topic != topic || tl_page_is_full(e->page)) continue;
        if (shown++ == PANELS_IN_VIEW)
            tl_html(out, "<details><summary>%s</summary>\n",
                    tl_format_count(total - PANELS_IN_VIEW, "more panel").text);
        if (!put_panel(e, panel, err)) return false;
    }
    const size_t left_out = total - shown + (topic == TL_TOPIC_SPEED ? panels->panels_left_out : 0);
    if (left_out)
        tl_html(out, "<p class=\"dim\">%s left out; the table has every case.</p>\n",
                tl_format_count(left_out, "further panel").text);
    fputs(shown > PANELS_IN_VIEW ? "</details></div>\n" : "</div>\n", out);
    return true;
}

static bool put_sections(const run_plots *e, bool drawn, tl_error *err) {
    FILE *out = e->page->out;
    const tl_panel *panels = e->panels.at;
    size_t total = 0;
    for (size_t i = 0; i < e->panels.panel_count; i++) total += panels[i].first != NULL;
    for (size_t i = 0; i < e->panels.panel_count && !tl_page_is_full(e->page); i++) {
        const tl_result *first = panels[i].first;
        if (!first) continue;
        const tl_section *section = tl_section_of(first->workload);
        tl_html(out,
                "<details class=\"section\"%s><summary><h3>%s</h3> %s</summary>\n<p "
                "class=\"dim\">%s%s</p>\n",
                total <= SECTIONS_IN_VIEW ? " open" : "", section->title,
                e->cases->several_suites ? first->suite : "", section->about,
                panels[i].plot_count && e->cases->timed ? " Bars are 95% intervals." : "");
        if ((drawn && panels[i].plot_count && !put_panel(e, &panels[i], err)) ||
            !tl_page_put_section_table(e->page, e->cases, first, err))
            return false;
        fputs("</details>\n", out);
    }
    return true;
}

static bool choose_looks(run_plots *e) {
    const tl_run *run = e->cases->run;
    const size_t count = run->backend_count;
    e->looks = calloc(count + e->panels.variant_count + 1, sizeof *e->looks);
    if (!e->looks) return false;
    for (size_t i = 0; i < count; i++)
        if (!*run->backends[i].absent) e->looks[i] = tl_page_look(e->page, run, i);
    for (size_t i = 0; i < e->panels.variant_count; i++)
        e->looks[count + i] = tl_page_variant_look(e->page, run, &e->panels.variants[i]);
    return true;
}

static bool put_panels(run_plots *e, bool speed_only, tl_error *err) {
    const bool drawn = tl_page_draw(e->page, e->panels.plots, e->panels.plot_count, e->looks);
    if (!put_sections(e, drawn, err)) return false;
    if (!drawn) return true;
    if (!put_topic(e, TL_TOPIC_SPEED, err)) return false;
    return speed_only ||
           (put_topic(e, TL_TOPIC_ACCURACY, err) && put_topic(e, TL_TOPIC_INSIGHT, err));
}

static bool make_panels(run_plots *e, bool speed_only, tl_error *err) {
    if (!tl_panels_make(e->cases, &e->panels, err)) return false;
    if (!speed_only && !tl_add_insights(e->cases, &e->panels)) return tl_fail_memory(err);
    return choose_looks(e) || tl_fail_memory(err);
}

bool tl_page_put_plots(tl_page *page, const tl_cases *cases, bool speed_only, tl_error *err) {
    run_plots e = {page, .cases = cases};
    const bool ok = make_panels(&e, speed_only, err) && put_panels(&e, speed_only, err);
    tl_panels_free(&e.panels);
    free(e.looks);
    return ok;
}
