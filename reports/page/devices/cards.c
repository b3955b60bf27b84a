/* A card for each device, with its peaks, bandwidth, memory and power. */
#include "reports/page/devices/devices.h"

static void put_heading(tl_page *page, const tl_standings *s, size_t index) {
    const tl_listed_device *device = &s->devices.at[index];
    const tl_node_group *group =
        tl_node_group_of(page->node_groups, page->node_group_count, device->run);
    const tl_view overall = {s, .work = &s->overall};
    tl_html(page->out, "<header><h4>%s</h4>", tl_page_device_name(page, s, index).text);
    if (!device->timed) {
        fputs("<b class=\"fault\">no right result</b>", page->out);
    } else if (tl_takes_part(&s->overall, index) && tl_view_lead(overall).second != TL_NO_DEVICE) {
        const size_t reference = tl_page_reference(page, overall);
        tl_html(page->out, "<span><b>%s</b>",
                tl_format_ratio(tl_view_ratio(overall, index, reference)).text);
        tl_page_put_caution_mark(page->out, s->overall.scores[index].cautions |
                                                s->overall.scores[reference].cautions);
        fputs(" <small>overall", page->out);
        if (tl_duel_of(overall, index, reference).unmatched)
            tl_html(page->out, "; %s", tl_page_even_ratio(overall, index, reference).text);
        fputs("</small></span>", page->out);
    }
    tl_html(page->out, "</header><p class=\"dim\">%s", device->name);
    if (group)
        tl_html(page->out, ", in %s, the median of %zu nodes", device->run->node,
                group->node_count);
    fputs("</p>", page->out);
}

static void put_software(tl_page *page, const tl_standings *s, size_t index) {
    const tl_score *score = &s->overall.scores[index];
    if (!score->case_count || !*s->devices.at[index].name) return;
    const tl_phrase name = tl_own_backend_name(s->ranking, score->mostly);
    tl_series_look look = tl_page_look(page, &s->ranking->merged, score->mostly);
    look.name = name.text;
    fputs("<p class=\"dim\">Mostly fastest with ", page->out);
    tl_page_put_series(page, &look);
    if (!isnan(score->limit_fraction))
        tl_html(page->out, ", at %s of its limits", tl_format_percent(score->limit_fraction).text);
    fputs(".</p>", page->out);
}

static void put_card(tl_page *page, const tl_standings *s, size_t index) {
    const tl_listed_device *device = &s->devices.at[index];
    const bool describes_device = tl_run_names_work(&s->ranking->merged);
    tl_facts facts;
    tl_facts_of(device, &facts);
    tl_html(page->out, "<section class=\"device colour%zu\"><div>",
            tl_page_colour(page, device->run) % TL_COLOURS);
    put_heading(page, s, index);
    fputs("<dl>", page->out);
    for (const tl_fact *fact = facts.at; fact < facts.at + facts.count; fact++) {
        if (fact->on_card && *fact->value.text) {
            tl_html(page->out, "<div><dt>%s</dt><dd>%s", fact->name.text, fact->value.text);
            tl_page_put_caution_mark(page->out, fact->cautions);
            fputs("</dd></div>", page->out);
        } else if (fact->is_expected && describes_device) {
            tl_html(page->out, "<div><dt>%s</dt><dd class=\"dim\">not measured</dd></div>",
                    fact->name.text);
        }
    }
    fputs("</dl>", page->out);
    put_software(page, s, index);
    fputs("</div></section>\n", page->out);
}

void tl_page_put_cards(tl_page *page, const tl_standings *s) {
    fputs("<div class=\"devices\">\n", page->out);
    for (size_t d = tl_next_device(s, TL_NO_DEVICE); d != TL_NO_DEVICE; d = tl_next_device(s, d))
        put_card(page, s, d);
    fputs("</div>\n", page->out);
}
