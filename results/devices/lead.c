#include "results/devices/lead.h"

double tl_view_ratio(tl_view view, size_t device, size_t other) {
    return tl_rung_of(view, device)->speed / tl_rung_of(view, other)->speed;
}

size_t tl_view_next(tl_view view, size_t device) {
    const size_t place = device == TL_NO_DEVICE ? 1 : tl_rung_of(view, device)->place + 1;
    for (size_t d = 0; d < view.standings->devices.count; d++)
        if (tl_rung_of(view, d)->place == place) return d;
    return TL_NO_DEVICE;
}

size_t tl_next_device(const tl_standings *s, size_t device) {
    size_t from = device + 1;
    if (device == TL_NO_DEVICE || tl_takes_part(&s->overall, device)) {
        const size_t next = tl_view_next((tl_view){s, .work = &s->overall}, device);
        if (next != TL_NO_DEVICE) return next;
        from = 0;
    }
    for (size_t d = from; d < s->devices.count; d++)
        if (!tl_takes_part(&s->overall, d)) return d;
    return TL_NO_DEVICE;
}

/* A small difference is a draw only if the interval rules out a large one. */
static tl_lead_kind kind_of(tl_interval ratio) {
    static const double WIDEST_DRAW = 1.25;
    if (ratio.median >= 1 + TL_LEVEL_MARGIN) return ratio.low > 1 ? TL_LEAD_CLEAR : TL_LEAD_UNSURE;
    return ratio.high < WIDEST_DRAW && ratio.low > 1 / WIDEST_DRAW ? TL_LEAD_LEVEL : TL_LEAD_UNSURE;
}

/* Few cases are sustained, so what a device loses on those is feared for the others. */
static bool fades(const tl_standings *s, const tl_lead *lead) {
    static const double MOST_KEPT = 0.8;
    const double kept = s->devices.at[lead->first].facts.sustained_share /
                        s->devices.at[lead->second].facts.sustained_share;
    return lead->duel.sustained < lead->duel.by_case.count && kept < MOST_KEPT &&
           lead->duel.ratio.median * kept < 1;
}

static tl_lead lead_over(tl_view view, size_t first, size_t second) {
    tl_lead lead = {TL_LEAD_NONE, first, second, tl_duel_of(view, first, second)};
    if (!lead.duel.kinds) return lead;
    lead.kind = kind_of(lead.duel.ratio);
    if (lead.duel.ratio.median * (1 + TL_LEVEL_MARGIN) < 1) lead.kind = TL_LEAD_CIRCULAR;
    if (lead.kind != TL_LEAD_CLEAR) return lead;
    if (lead.duel.unmatched && kind_of(tl_even_duel_of(view, first, second).ratio) != TL_LEAD_CLEAR)
        lead.kind = TL_LEAD_SOFTWARE;
    else if (fades(view.standings, &lead))
        lead.kind = TL_LEAD_BRIEF;
    return lead;
}

static bool is_weaker(const tl_lead *a, const tl_lead *b) {
    if ((a->kind == TL_LEAD_CLEAR) != (b->kind == TL_LEAD_CLEAR)) return b->kind == TL_LEAD_CLEAR;
    return a->duel.ratio.median < b->duel.ratio.median;
}

tl_lead tl_view_lead(tl_view view) {
    const tl_listed_device *devices = view.standings->devices.at;
    const bool several_machines = view.standings->ranking->place_count > 1;
    const size_t first = tl_view_next(view, TL_NO_DEVICE);
    tl_lead lead = {first == TL_NO_DEVICE ? TL_LEAD_NONE : TL_LEAD_ALONE, first,
                    .second = TL_NO_DEVICE};
    if (first == TL_NO_DEVICE) return lead;
    for (size_t d = tl_view_next(view, first); d != TL_NO_DEVICE; d = tl_view_next(view, d)) {
        if (several_machines && devices[d].place == devices[first].place) continue;
        const tl_lead each = lead_over(view, first, d);
        if (each.kind == TL_LEAD_NONE) continue;
        if (lead.second == TL_NO_DEVICE || is_weaker(&each, &lead)) lead = each;
    }
    return lead;
}
