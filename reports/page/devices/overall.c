/* The sentences on all work together: by speed, for the money and for each joule. */
#include "reports/page/devices/devices.h"

#include "results/devices/ladder.h"

enum { MOST_RIVALS = 3, MOST_NAMED_KINDS = 3 };

/* Nothing is said to hold overall on less of the work than this. */
static const double LEAST_OVERALL = 2.0 / 3;

typedef enum gap { GAP_NONE, GAP_LACKING, GAP_OTHER_CASES, GAP_WRONG } gap;

/* Says whether a device besides this one got the case right and, if any is ranked, is ranked. */
static bool is_done_by_rival(const tl_standings *s, const tl_contest *contest, size_t device) {
    const bool any_ranked =
        tl_view_next((tl_view){s, .work = &s->overall}, TL_NO_DEVICE) != TL_NO_DEVICE;
    for (size_t d = 0; d < s->devices.count; d++)
        if (d != device && contest->of[d].best && (!any_ranked || tl_takes_part(&s->overall, d)))
            return true;
    return false;
}

/* `own` gets a case that the device ran in place of its rivals'. */
static gap gap_at(const tl_standings *s, size_t kind, size_t device, const char **own) {
    const char *unshared = NULL;
    bool lacks = false;
    for (const tl_contest *c = s->contests; c < s->contests + s->contest_count; c++) {
        if (c->work != kind) continue;
        const tl_attempt *attempt = &c->of[device];
        if (attempt->was_tried && !attempt->best) return GAP_WRONG;
        const bool is_done = is_done_by_rival(s, c, device);
        lacks |= is_done && !attempt->best;
        if (attempt->best && !is_done) unshared = c->name;
    }
    if (!lacks) return GAP_NONE;
    if (unshared && own) *own = unshared;
    return unshared ? GAP_OTHER_CASES : GAP_LACKING;
}

static size_t count_gaps(const tl_standings *s, size_t device, gap wanted) {
    size_t count = 0;
    for (size_t i = 0; i < s->work_count; i++) count += gap_at(s, i, device, NULL) == wanted;
    return count;
}

static void put_gap(tl_page *page, const tl_standings *s, size_t device, gap wanted,
                    const char *verb) {
    const size_t count = count_gaps(s, device, wanted);
    const char *own = NULL;
    if (!count) return;
    tl_html(page->out, " %s %s ", tl_page_device_name(page, s, device).text, verb);
    for (size_t i = 0, written = 0; i < s->work_count; i++) {
        if (gap_at(s, i, device, wanted == GAP_OTHER_CASES ? &own : NULL) != wanted) continue;
        if (count > MOST_NAMED_KINDS) continue;
        tl_page_put_separator(page->out, written++, count);
        tl_html_text(page->out, s->works[i].name);
    }
    if (count > MOST_NAMED_KINDS)
        tl_html(page->out, "%zu of %zu kinds of work", count, s->work_count);
    if (own) tl_html(page->out, ", such as <code>%s</code>", own);
    fputc('.', page->out);
}

static void put_gaps(tl_page *page, const tl_standings *s, bool has_leader) {
    for (size_t d = 0; d < s->devices.count; d++) {
        const tl_listed_device *device = &s->devices.at[d];
        const tl_phrase name = tl_page_device_name(page, s, d);
        if (tl_yields_to_own_gpu(s, d)) continue;
        if (!device->timed) {
            tl_html(page->out, " %s got no result right.", name.text);
            continue;
        }
        if (has_leader && !tl_takes_part(&s->overall, d))
            tl_html(page->out, " %s shares too little work to be ranked.", name.text);
        put_gap(page, s, d, GAP_WRONG, "was wrong or failed at");
        put_gap(page, s, d, GAP_OTHER_CASES, "ran other cases than the rest for");
        put_gap(page, s, d, GAP_LACKING, "lacks cases of");
        if (device->cautions & TL_CAUTION_FEW_CORES)
            tl_html(page->out, " %s used only %s cores.", name.text, tl_format_cores(device).text);
    }
}

/* Writes "2.00x as fast as A and 3.00x as fast as B", for the devices after the first. */
static void put_rivals(tl_page *page, tl_view view, size_t first, const char *as) {
    const tl_standings *s = view.standings;
    size_t rivals[MOST_RIVALS], count = 0;
    for (size_t d = tl_view_next(view, first); d != TL_NO_DEVICE && count < MOST_RIVALS;
         d = tl_view_next(view, d))
        if (tl_duel_of(view, first, d).kinds) rivals[count++] = d;
    for (size_t i = 0; i < count; i++) {
        const tl_duel duel = tl_duel_of(view, first, rivals[i]);
        tl_page_put_separator(page->out, i, count);
        tl_page_put_ratio(page->out, &duel);
        tl_html(page->out, " %s ", as);
        tl_page_put_device(page, s, rivals[i]);
        if (view.work == &s->overall && duel.kinds < s->work_count)
            tl_html(page->out, " on %zu of %zu kinds of work", duel.kinds, s->work_count);
        else if (view.work == &s->overall && duel.by_case.count < duel.tried)
            tl_html(page->out, " on %zu of %zu cases", duel.by_case.count, duel.tried);
        if (duel.unmatched)
            tl_html(page->out, " (%s)", tl_page_even_ratio(view, first, rivals[i]).text);
    }
    fputc('.', page->out);
}

static bool holds_overall(const tl_standings *s, const tl_lead *lead) {
    const double share =
        lead->duel.coverage * (double)lead->duel.tried_kinds / (double)s->work_count;
    return share >= LEAST_OVERALL && !count_gaps(s, lead->first, GAP_WRONG);
}

static void put_doubt(tl_page *page, const tl_standings *s, const tl_lead *lead) {
    const tl_phrase second = tl_page_device_name(page, s, lead->second);
    if (lead->kind == TL_LEAD_UNSURE)
        tl_html(page->out, " Noise could explain its lead over %s.", second.text);
    if (lead->kind == TL_LEAD_SOFTWARE)
        tl_html(page->out, " Its lead comes from %s, which %s did not run.", lead->duel.unmatched,
                second.text);
    if (lead->kind == TL_LEAD_BRIEF)
        tl_html(page->out, " Under sustained load it keeps %s of its first rate, and %s keeps %s.",
                tl_format_percent(s->devices.at[lead->first].facts.sustained_share).text,
                second.text,
                tl_format_percent(s->devices.at[lead->second].facts.sustained_share).text);
}

static void put_draw(tl_page *page, tl_view view, const tl_lead *lead) {
    const tl_standings *s = view.standings;
    tl_page_put_device(page, s, lead->first);
    fputs(" and ", page->out);
    tl_page_put_device(page, s, lead->second);
    if (lead->duel.kinds < s->work_count)
        tl_html(page->out, " are level on %zu of %zu kinds of work", lead->duel.kinds,
                s->work_count);
    else
        fputs(" are level overall", page->out);
    tl_page_put_caution_mark(page->out, lead->duel.cautions);
    fputc('.', page->out);
    tl_page_put_unmatched(page, view, lead->first, lead->second);
    tl_page_put_unmatched(page, view, lead->second, lead->first);
}

static const char *verdict_of(const tl_standings *s, const tl_lead *lead) {
    if (lead->kind == TL_LEAD_SOFTWARE || lead->kind == TL_LEAD_CIRCULAR) return " ran ";
    if (!holds_overall(s, lead)) return " is ahead on only a part of the work: ";
    if (lead->kind == TL_LEAD_BRIEF) return " is ahead only in short bursts: ";
    return lead->kind == TL_LEAD_CLEAR ? " is the fastest overall: " : " came out ahead overall: ";
}

void tl_page_put_overall(tl_page *page, const tl_standings *s) {
    const tl_view view = {s, .work = &s->overall};
    const tl_lead lead = tl_view_lead(view);
    if (lead.second == TL_NO_DEVICE) {
        fputs("No device is fastest overall, since they got too little of the same work right.",
              page->out);
    } else if (lead.kind == TL_LEAD_LEVEL) {
        put_draw(page, view, &lead);
    } else {
        if (lead.kind == TL_LEAD_SOFTWARE || lead.kind == TL_LEAD_CIRCULAR)
            fputs("No device is shown to be fastest overall. ", page->out);
        tl_page_put_device(page, s, lead.first);
        fputs(verdict_of(s, &lead), page->out);
        put_rivals(page, view, lead.first, "as fast as");
        put_doubt(page, s, &lead);
    }
    put_gaps(page, s, lead.second != TL_NO_DEVICE);
}

void tl_page_put_money(tl_page *page, tl_view view, const tl_lead *lead) {
    const tl_standings *s = view.standings;
    fputs("<li>For the money, ", page->out);
    if (lead->kind == TL_LEAD_LEVEL) {
        put_draw(page, view, lead);
    } else {
        if (lead->kind == TL_LEAD_SOFTWARE || lead->kind == TL_LEAD_CIRCULAR)
            fputs("no device is shown to be best. ", page->out);
        else if (!holds_overall(s, lead))
            fputs("on only a part of the work, ", page->out);
        else if (lead->kind == TL_LEAD_BRIEF)
            fputs("only in short bursts, ", page->out);
        tl_page_put_device(page, s, lead->first);
        fputs(" does ", page->out);
        put_rivals(page, view, lead->first, "as much as");
        put_doubt(page, s, lead);
    }
    for (size_t i = 0; i < s->ranking->place_count; i++)
        if (!tl_is_price(s->ranking->places[i].run->price))
            tl_html(page->out, " No price was given for %s.",
                    tl_page_place_name(page, &s->ranking->places[i]));
    fputs("</li>\n", page->out);
}

void tl_page_put_energy(tl_page *page, const tl_standings *s) {
    const tl_view view = {s, .work = &s->energy};
    const tl_lead lead = tl_view_lead(view);
    if (lead.second == TL_NO_DEVICE) return;
    fputs("<li>For each joule under sustained load, ", page->out);
    tl_page_put_device(page, s, lead.first);
    fputs(" does ", page->out);
    put_rivals(page, view, lead.first, "as much as");
    fputs("</li>\n", page->out);
}
