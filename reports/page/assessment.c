#include "reports/page/assessment.h"
#include "reports/page/page.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MEBIBYTE = 1 << 20;

static double damage_of(const tl_assessment *a, tl_damage damage) {
    return a->is_language_model ? damage.kl : damage.error;
}

static const char *damage_name(const tl_assessment *a) {
    return a->is_language_model ? "KL divergence" : "error";
}

/* The original is so much larger that it would crowd the others. */
static bool put_plot(tl_page *page, const tl_assessment *a, tl_error *err) {
    static const tl_series_look looks[] = {{.name = "one format"},
                                           {.name = "recipe", .colour = 1, .shape = 1}};
    tl_plot plot = {.form = TL_SCATTER,
                    .quantity = TL_NUMBER,
                    .linear = true,
                    .linear_places = true,
                    .title = strdup(tl_phrase_of("The %s against the size", damage_name(a)).text),
                    .axis = "MiB",
                    .points = calloc(a->model_count, sizeof *plot.points),
                    .marks = calloc(a->model_count, sizeof *plot.marks),
                    .reference = NAN};
    bool ok = (plot.title && plot.points && plot.marks) || tl_fail_memory(err);
    for (const tl_assessed_model *m = a->models + 1; ok && m < a->models + a->model_count; m++) {
        const double size = (double)m->bytes / MEBIBYTE, damage = damage_of(a, m->damage);
        plot.points[plot.point_count++] = (tl_point){
            .series = strcmp(m->name, "recipe") == 0, .at = size, .value = {damage, NAN, NAN}};
        plot.marks[plot.mark_count++] = (tl_mark){size, tl_phrase_of("%s", m->name), damage};
    }
    if (ok && tl_page_draw(page, &plot, 1, looks)) {
        fputs("<div class=\"plots\">\n", page->out);
        ok = tl_page_put_figure(page, &plot, looks, "Damage", err);
        fputs("</div>\n", page->out);
    }
    tl_plot_free(&plot);
    return ok;
}

static void put_number(FILE *out, tl_phrase number) {
    tl_html(out, "<td class=\"right\">%s</td>", number.text);
}

static void put_models(FILE *out, const tl_assessment *a) {
    tl_html(out,
            "<div class=\"scroll\"><table><thead><tr><th>format</th><th class=\"right\">MiB</th>"
            "<th class=\"right\">bits</th><th class=\"right\">%s</th>",
            damage_name(a));
    if (a->is_language_model)
        fputs("<th class=\"right\">perplexity</th><th class=\"right\">top-1 agreement</th>", out);
    fputs("</tr></thead><tbody>\n", out);
    for (const tl_assessed_model *m = a->models; m < a->models + a->model_count; m++) {
        tl_html(out, "<tr><td>%s</td>", m->name);
        put_number(out, tl_phrase_of("%.4g", (double)m->bytes / MEBIBYTE));
        put_number(out, tl_phrase_of("%.2f", m->bits));
        put_number(out, tl_phrase_of("%.3g", damage_of(a, m->damage)));
        if (a->is_language_model) {
            put_number(out, tl_phrase_of("%.4g", m->damage.perplexity));
            put_number(out, tl_phrase_of("%.1f%%", 100 * m->damage.top1_agreement));
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

static void put_layers(FILE *out, const tl_assessment *a) {
    tl_html(out,
            "<h2>Layers</h2>\n<p class=\"dim\">Each was run alone in MXFP4.</p>\n"
            "<div class=\"scroll\"><table><thead><tr><th class=\"right\">%s</th>"
            "<th class=\"right\">share</th><th>%s</th><th>layer</th></tr></thead><tbody>\n",
            damage_name(a), a->layers->format ? "recipe" : "");
    for (const tl_assessed_layer *l = a->layers; l < a->layers + a->layer_count; l++) {
        fputs("<tr>", out);
        put_number(out, tl_phrase_of("%.3g", damage_of(a, l->damage)));
        put_number(out, tl_phrase_of("%.1f%%", 100 * l->share));
        tl_html(out, "<td>%s</td><td>%s</td></tr>\n", l->format ? l->format : "", l->name);
    }
    fputs("</tbody></table></div>\n", out);
}

bool tl_page_put_assessment(tl_page *page, const tl_assessment *a, tl_error *err) {
    tl_html(
        page->out,
        "<h2>What MX formats do to %s</h2>\n<p class=\"dim\">Lower is better. Bits are for each "
        "weight of the layers below, and the scales follow the rule '%s'.</p>\n",
        a->file, a->rule);
    if (!put_plot(page, a, err)) return false;
    put_models(page->out, a);
    put_layers(page->out, a);
    return true;
}

bool tl_assessment_html(const tl_assessment *assessment, const char *dir, tl_error *err) {
    return tl_report_html(&(tl_report){.assessment = assessment}, dir, err);
}
