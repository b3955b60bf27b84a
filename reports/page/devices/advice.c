/* Plain sentences on which device is faster at what, and on what may mislead. */
#include "reports/page/devices/devices.h"

/* A kind of work whose cases' ratios are further apart than this is told with their range. */
static const double WIDEST_AGREEMENT = 4;

/* A claim gathers the kinds of work with the same sort of lead by the same device. */
typedef struct claim {
    tl_lead_kind kind;
    bool priced;
    size_t first, second; /* The second matters only where the sentence names it. */
} claim;

static bool supports(const tl_standings *s, const tl_work *work, claim c, tl_lead *lead) {
    *lead = tl_view_lead((tl_view){s, work, c.priced});
    if (lead->kind != c.kind) return false;
    if (c.kind == TL_LEAD_UNSURE || c.kind == TL_LEAD_CIRCULAR) return true;
    if (c.kind == TL_LEAD_SOFTWARE) return lead->first == c.first && lead->second == c.second;
    if (c.kind != TL_LEAD_LEVEL) return lead->first == c.first;
    return (lead->first == c.first && lead->second == c.second) ||
           (lead->first == c.second && lead->second == c.first);
}

static size_t count_works(const tl_standings *s, claim c) {
    size_t count = 0;
    tl_lead lead;
    for (size_t i = 0; i < s->work_count; i++) count += supports(s, &s->works[i], c, &lead);
    return count;
}

static void put_lead(tl_page *page, tl_view view, const tl_lead *lead) {
    const tl_duel *duel = &lead->duel;
    const tl_geomean *speeds = &duel->by_case;
    fputs(" <span class=\"dim\">(", page->out);
    if (lead->kind == TL_LEAD_UNSURE)
        tl_html(page->out, "%s, ", tl_page_device_name(page, view.standings, lead->first).text);
    tl_page_put_ratio(page->out, duel);
    if (duel->sustained)
        tl_html(page->out, "%s under sustained load",
                duel->sustained < speeds->count ? " partly" : "");
    if (speeds->count < duel->tried)
        tl_html(page->out, " on %zu of %zu cases", speeds->count, duel->tried);
    if (duel->unmatched)
        tl_html(page->out, "; %s", tl_page_even_ratio(view, lead->first, lead->second).text);
    if (!view.priced && speeds->most > WIDEST_AGREEMENT * speeds->least)
        tl_html(page->out, "; %s to %s by case", tl_format_ratio(speeds->least).text,
                tl_format_ratio(speeds->most).text);
    fputs(")</span>", page->out);
}

/* Ends a sentence with the claim's kinds of work. */
static void put_works(tl_page *page, const tl_standings *s, claim c) {
    const size_t count = count_works(s, c);
    size_t written = 0;
    for (const tl_work *work = s->works; work < s->works + s->work_count; work++) {
        tl_lead lead;
        if (!supports(s, work, c, &lead)) continue;
        tl_page_put_separator(page->out, written++, count);
        tl_html_text(page->out, work->name);
        if (c.kind != TL_LEAD_LEVEL && c.kind != TL_LEAD_ALONE && c.kind != TL_LEAD_CIRCULAR)
            put_lead(page, (tl_view){s, work, c.priced}, &lead);
    }
    fputs(".</li>\n", page->out);
}

static void put_claim(tl_page *page, const tl_standings *s, claim c, const char *before,
                      const char *after) {
    if (!count_works(s, c)) return;
    tl_html(page->out, "<li>%s", before);
    if (c.kind == TL_LEAD_ALONE && s->ranking->place_count > 1) {
        const tl_place *place = &s->ranking->places[s->devices.at[c.first].place];
        tl_page_put_machine(page, place->run, tl_page_place_name(page, place));
    } else if (c.kind != TL_LEAD_UNSURE && c.kind != TL_LEAD_CIRCULAR) {
        tl_page_put_device(page, s, c.first);
    }
    if (c.kind == TL_LEAD_LEVEL || c.kind == TL_LEAD_SOFTWARE) {
        fputs(c.kind == TL_LEAD_LEVEL ? " and " : " leads only through a back end that ",
              page->out);
        tl_page_put_device(page, s, c.second);
    }
    tl_html_text(page->out, after);
    put_works(page, s, c);
}

static void put_money(tl_page *page, const tl_standings *s) {
    const tl_view view = {s, &s->overall, .priced = true};
    const tl_lead lead = tl_view_lead(view);
    if (s->ranking->place_count < 2 || lead.second == TL_NO_DEVICE) return;
    tl_page_put_money(page, view, &lead);
    for (size_t d = 0; d < s->devices.count; d++)
        if (s->devices.at[d].place != s->devices.at[lead.first].place)
            put_claim(page, s, (claim){TL_LEAD_CLEAR, true, .first = d}, "For the money, choose ",
                      " instead for ");
}

static bool may_mislead(const tl_listed_device *device) {
    return device->cautions || (device->portable_only && device->timed) || device->faults ||
           !device->run->complete;
}

static void put_caution(tl_page *page, const tl_standings *s, size_t index) {
    const tl_listed_device *device = &s->devices.at[index];
    FILE *out = page->out;
    fputs("<li>", out);
    tl_page_put_caution_mark(out, device->cautions);
    fputs(" On ", out);
    tl_page_put_device(page, s, index);
    const char *separator = ", ";
    for (unsigned flag = 1, i = 0; flag < TL_CAUTION_END; flag <<= 1, i++) {
        if (!(device->cautions & flag)) continue;
        tl_html(out, "%s%s for %zu of %s", separator, tl_caution_text(flag), device->struck[i],
                tl_format_count(device->timed, "result").text);
        separator = "; ";
    }
    const tl_phrase faults = tl_phrase_of(
        "%s wrong or failed, and got no time",
        tl_phrase_of(device->faults == 1 ? "%zu result was" : "%zu results were", device->faults)
            .text);
    const tl_phrase cores =
        tl_phrase_of("only %s cores could be used", tl_format_cores(device).text);
    const char *const others[] = {
        device->cautions & TL_CAUTION_FEW_CORES ? cores.text : "",
        device->portable_only && device->timed ? "only untuned portable kernels ran" : "",
        device->faults ? faults.text : "", device->run->complete ? "" : "the run is incomplete"};
    for (size_t i = 0; i < TL_COUNT(others); i++) {
        if (!*others[i]) continue;
        tl_html(out, "%s%s", separator, others[i]);
        separator = "; ";
    }
    fputs(".</li>\n", out);
}

static void put_cautions(tl_page *page, const tl_standings *s) {
    size_t written = 0;
    for (size_t d = 0; d < s->devices.count; d++) {
        if (!may_mislead(&s->devices.at[d])) continue;
        if (!written++)
            fputs("<div class=\"cautions warning\"><p>These may understate a device:</p><ul>\n",
                  page->out);
        put_caution(page, s, d);
    }
    if (written) fputs("</ul></div>\n", page->out);
}

/* Writes a claim for each pair of devices with this sort of lead. */
static void put_pairs(tl_page *page, const tl_standings *s, tl_lead_kind kind, const char *before,
                      const char *after) {
    for (const tl_work *work = s->works; work < s->works + s->work_count; work++) {
        tl_lead lead = tl_view_lead((tl_view){s, .work = work});
        if (lead.kind != kind) continue;
        const bool is_swapped = kind == TL_LEAD_LEVEL && lead.second < lead.first;
        const claim c = {kind, .first = is_swapped ? lead.second : lead.first,
                         .second = is_swapped ? lead.first : lead.second};
        const tl_work *earliest = s->works;
        while (earliest < work && !supports(s, earliest, c, &lead)) earliest++;
        if (earliest == work) put_claim(page, s, c, before, after);
    }
}

static void put_choices(tl_page *page, const tl_standings *s) {
    for (size_t d = tl_next_device(s, TL_NO_DEVICE); d != TL_NO_DEVICE; d = tl_next_device(s, d)) {
        put_claim(page, s, (claim){TL_LEAD_CLEAR, .first = d}, "Choose ", " for ");
        put_claim(page, s, (claim){TL_LEAD_BRIEF, .first = d}, "",
                  " slows down under sustained load, so it leads only in short bursts of ");
    }
    put_pairs(page, s, TL_LEAD_SOFTWARE, "No advice: ", " did not run, at ");
    for (size_t d = 0; d < s->devices.count; d++)
        put_claim(page, s, (claim){TL_LEAD_ALONE, .first = d}, "Only ", " has results for ");
    put_pairs(page, s, TL_LEAD_LEVEL, "", " are level at ");
    put_claim(page, s, (claim){.kind = TL_LEAD_CIRCULAR}, "",
              "The devices lack different cases, and each loses to another, at ");
    put_claim(page, s, (claim){.kind = TL_LEAD_UNSURE}, "",
              "It takes more rounds to be sure of the leader at ");
}

void tl_page_put_advice(tl_page *page, const tl_standings *s) {
    FILE *out = page->out;
    fputs("<div class=\"advice\">", out);
    if (s->devices.count > 1) {
        fputs("<p class=\"headline\">", out);
        tl_page_put_overall(page, s);
        fputs("</p>\n<ul>\n", out);
        put_choices(page, s);
        put_money(page, s);
        tl_page_put_energy(page, s);
        tl_html(out,
                "</ul><p class=\"dim\"><small>A figure in brackets is the lead over the next "
                "%s.</small></p>\n",
                s->ranking->place_count > 1 ? "machine" : "device");
    }
    put_cautions(page, s);
    fputs("</div>\n", out);
}
