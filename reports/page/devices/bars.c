/* Bars for each kind of work, overall, for the money and for the energy. */
#include "reports/page/devices/devices.h"

static void put_bar(tl_page *page, tl_view view, size_t device, size_t reference) {
    const tl_standings *s = view.standings;
    const tl_score *score = &view.work->scores[device];
    const tl_interval direct = tl_duel_of(view, device, reference).ratio;
    tl_interval ratio = tl_scaled(direct, tl_view_ratio(view, device, reference) / direct.median);
    ratio.median = tl_view_ratio(view, device, reference);
    const double share = tl_rung_of(view, device)->speed;
    tl_html(page->out, "<div title=\"%s %s\nmostly %s\"><span>%s</span>",
            tl_format_ratio(ratio.median).text,
            device == reference ? "" : tl_format_ratio_bounds(ratio).text,
            s->ranking->merged.backends[score->mostly].name,
            tl_page_device_name(page, s, device).text);
    tl_html(page->out,
            "<span class=\"track\"><i class=\"colour%zu\" style=\"width: %s%%\"></i></span>",
            tl_page_colour(page, s->devices.at[device].run) % TL_COLOURS,
            tl_phrase_of("%.1f", 100 * share).text);
    tl_html(page->out, "<span class=\"ratio\">%s", tl_format_ratio(ratio.median).text);
    tl_page_put_caution_mark(page->out, score->cautions | view.work->scores[reference].cautions);
    fputs("</span></div>", page->out);
}

/* Counts the cases that a device with a bar got right. */
static size_t count_cases(tl_view view) {
    const tl_standings *s = view.standings;
    size_t count = 0;
    for (const tl_contest *c = s->contests; c < s->contests + s->contest_count; c++) {
        bool counts = false;
        for (size_t d = 0; d < s->devices.count; d++) {
            const tl_showing *best = c->of[d].best;
            counts |=
                best && tl_rung_of(view, d)->place && (view.work != &s->energy || best->joules > 0);
        }
        count += counts && tl_work_includes(s, view.work, c->work);
    }
    return count;
}

static void put_absentees(tl_page *page, tl_view view) {
    const tl_standings *s = view.standings;
    const size_t cases = count_cases(view);
    size_t written = 0;
    if (!cases) fputs("The devices have no case of it in common. ", page->out);
    for (size_t d = 0; d < s->devices.count && cases; d++)
        if (!view.work->scores[d].case_count)
            tl_html(page->out, "%s%s", written++ ? ", " : "No result on ",
                    tl_page_device_name(page, s, d).text);
    if (written) fputs(". ", page->out);
    for (size_t d = 0; d < s->devices.count && cases; d++) {
        const size_t own = view.work->scores[d].case_count;
        const tl_phrase name = tl_page_device_name(page, s, d);
        if (own && !tl_takes_part(view.work, d))
            tl_html(page->out, "%s ran other cases. ", name.text);
        else if (own && own < cases)
            tl_html(page->out, "%s has only %zu. ", name.text, own);
    }
}

static bool is_kind_of_work(tl_view view) {
    return view.work != &view.standings->overall && view.work != &view.standings->energy;
}

static void put_view(tl_page *page, tl_view view, const char *title) {
    const size_t first = tl_view_next(view, TL_NO_DEVICE),
                 reference = tl_page_reference(page, view);
    if (!is_kind_of_work(view) && tl_view_lead(view).second == TL_NO_DEVICE) return;
    tl_html(page->out, "<figure%s><figcaption><b>%s</b> <small>%s</small></figcaption>",
            is_kind_of_work(view) ? "" : " data-sum", title,
            tl_format_count(count_cases(view), "case").text);
    fputs("<div class=\"rows\">", page->out);
    for (size_t d = first; d != TL_NO_DEVICE; d = tl_view_next(view, d))
        put_bar(page, view, d, reference);
    fputs("</div><small>", page->out);
    if (is_kind_of_work(view)) put_absentees(page, view);
    const tl_lead lead = tl_view_lead(view);
    if (lead.second != TL_NO_DEVICE) tl_page_put_unmatched(page, view, lead.first, lead.second);
    fputs("</small></figure>\n", page->out);
}

static void put_method(tl_page *page) {
    tl_html(
        page->out,
        "<p class=\"dim\"><small>A longer bar is faster, and %s is 1x. A device counts with its "
        "best right result on each case, with the time of launching. ",
        page->report->ranking.baseline ? "the baseline, or else the slowest," : "the slowest");
    fputs("Each is held against the fastest, on the cases that both got right, and under sustained "
          "load where both were measured so. The overall figure gives equal weight to each kind of "
          "work. In it, the highest and lowest ratios count as the second highest and second "
          "lowest, so that no single case carries it.",
          page->out);
    fputs("</small></p>\n", page->out);
}

void tl_page_put_bars(tl_page *page, const tl_standings *s) {
    if (s->devices.count < 2) return;
    fputs("<div class=\"bars\">\n", page->out);
    put_view(page, (tl_view){s, .work = &s->overall}, "Overall");
    if (s->ranking->place_count > 1)
        put_view(page, (tl_view){s, &s->overall, .priced = true}, "Overall, for the money");
    put_view(page, (tl_view){s, .work = &s->energy}, "For each joule");
    for (const tl_work *work = s->works; work < s->works + s->work_count; work++)
        put_view(page, (tl_view){s, .work = work}, work->name);
    fputs("</div>\n", page->out);
    put_method(page);
}
