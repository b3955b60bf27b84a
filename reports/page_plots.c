/* The page's speed and accuracy sections. */
#include "reports/gallery.h"
#include "reports/page.h"

#include <stdlib.h>
#include <string.h>

enum { PANELS_IN_VIEW = 6 };

typedef struct exhibit {
    tl_page *page;
    const tl_cases *cases;
    tl_gallery gallery;
    size_t *looks;
} exhibit;

static bool shows(const tl_plot *plots, size_t count, size_t series) {
    for (const tl_plot *plot = plots; plot < plots + count; plot++)
        for (size_t i = 0; i < plot->point_count; i++)
            if (plot->points[i].series == series) return true;
    return false;
}

static void put_panel(const exhibit *e, const tl_panel *panel) {
    FILE *out = e->page->out;
    const tl_run *run = e->cases->run;
    const tl_plot *plots = e->gallery.plots + panel->first_plot;
    tl_html(out, "<div class=\"panel\"><header><h4>%s <small>%s</small></h4><p class=\"legend\">",
            panel->title, panel->subtitle);
    for (size_t i = 0; i < run->backend_count; i++) {
        if (!shows(plots, panel->plot_count, i)) continue;
        tl_page_put_backend(e->page, run->backends[i].name);
        fputs(run->backends[i].emulated ? " (emulated) " : " ", out);
    }
    tl_html(out, "</p></header><div class=\"%s\">\n", panel->accuracy ? "mosaic" : "plots");
    for (const tl_plot *plot = plots; plot < plots + panel->plot_count; plot++) {
        tl_html(out, "<figure><figcaption>%s", plot->title);
        if (plot->quantity == TL_ERROR)
            tl_html(out, " <small>(tolerance %s)</small>",
                    tl_phrase_of("%g", plot->reference).text);
        fputs("</figcaption>", out);
        tl_plot_write_svg(plot, e->looks, e->page->plot_count++, out);
        fputs("</figure>\n", out);
    }
    fputs("</div></div>\n", out);
}

static void put_speed_heading(FILE *out, const tl_run *run) {
    const tl_phrase rounds = tl_format_rounds(run);
    tl_html(
        out,
        "<h3>Speed</h3>\n<p class=\"dim\">%s Lower is better for time, and higher for the rest. "
        "The limit is the least time that the measured bandwidth and arithmetic peak allow. "
        "Only results that passed on real hardware are shown. Scales are logarithmic.</p>\n",
        strcmp(rounds.text, "1 round") == 0
            ? "There was one round, so there are no intervals."
            : tl_phrase_of(
                  "Medians of %s, each a fresh process; bars are 95%% intervals, cut at the edge.",
                  *rounds.text ? rounds.text : "the rounds")
                  .text);
}

static void put_accuracy_heading(FILE *out) {
    fputs("<h3>Accuracy</h3>\n<p class=\"dim\">Each point is the worst error among the cases with "
          "that "
          "value. Past the dashed line a result is wrong. Zero and values off the scale sit at its "
          "ends.</p>\n",
          out);
}

static void put_section(const exhibit *e, bool accuracy) {
    FILE *out = e->page->out;
    const tl_gallery *gallery = &e->gallery;
    size_t total = 0, shown = 0;
    for (size_t i = 0; i < gallery->panel_count; i++)
        total += gallery->panels[i].accuracy == accuracy;
    if (!total) return;
    if (accuracy)
        put_accuracy_heading(out);
    else
        put_speed_heading(out, e->cases->run);
    for (const tl_panel *panel = gallery->panels; panel < gallery->panels + gallery->panel_count;
         panel++) {
        if (panel->accuracy != accuracy) continue;
        if (shown++ == PANELS_IN_VIEW)
            tl_html(out, "<details><summary>%s</summary>\n",
                    tl_format_count(total - PANELS_IN_VIEW, "more panel").text);
        put_panel(e, panel);
    }
    if (!accuracy && gallery->panels_left_out)
        tl_html(out, "<p class=\"dim\">%s left out; the table has every case.</p>\n",
                tl_format_count(gallery->panels_left_out, "further panel").text);
    if (shown > PANELS_IN_VIEW) fputs("</details>\n", out);
}

static void put_gallery(exhibit *e) {
    tl_page *page = e->page;
    for (size_t i = 0; i < e->cases->run->backend_count; i++)
        e->looks[i] = tl_page_look(page, e->cases->run->backends[i].name);
    if (page->no_plots.code == TL_OK &&
        tl_plots_draw(e->gallery.plots, e->gallery.plot_count, e->looks, &page->no_plots)) {
        put_section(e, false);
        put_section(e, true);
    } else {
        tl_html(page->out, "<p class=\"verdict warning\"><b>There are no plots:</b> %s; %s.</p>\n",
                page->no_plots.cause, page->no_plots.remedy);
    }
}

bool tl_page_put_plots(tl_page *page, const tl_cases *cases, tl_error *err) {
    exhibit e = {page, cases, .looks = calloc(cases->run->backend_count + 1, sizeof *e.looks)};
    const bool ok = e.looks ? tl_gallery_make(cases, &e.gallery, err) : tl_fail_memory(err);
    if (ok) put_gallery(&e);
    tl_gallery_free(&e.gallery);
    free(e.looks);
    return ok;
}
