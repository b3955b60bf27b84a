#include "results/devices/lead.h"

tl_interval tl_view_cost(tl_view view, size_t device) {
    const double price = view.standings->devices.at[device].run->price;
    if (view.priced && !(price > 0)) return TL_NO_INTERVAL;
    return tl_scaled(view.work->scores[device].cost, view.priced ? price : 1);
}

tl_interval tl_view_ratio(tl_view view, size_t device, size_t other) {
    if (device == other) return (tl_interval){1, 1, 1};
    return tl_ratio(tl_view_cost(view, other), tl_view_cost(view, device));
}

static bool comes_before(tl_view view, size_t a, size_t b) {
    const double cost_a = tl_view_cost(view, a).median, cost_b = tl_view_cost(view, b).median;
    return cost_a != cost_b ? cost_a < cost_b : a < b;
}

size_t tl_view_next(tl_view view, size_t device) {
    size_t next = TL_NO_DEVICE;
    for (size_t d = 0; d < view.standings->devices.count; d++) {
        if (!(tl_view_cost(view, d).median > 0)) continue;
        if (device != TL_NO_DEVICE && !comes_before(view, device, d)) continue;
        if (next == TL_NO_DEVICE || comes_before(view, d, next)) next = d;
    }
    return next;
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

tl_lead tl_view_lead(tl_view view) {
    const tl_listed_device *devices = view.standings->devices.at;
    const bool several_machines = view.standings->ranking->place_count > 1;
    tl_lead lead = {TL_LEAD_NONE, tl_view_next(view, TL_NO_DEVICE), TL_NO_DEVICE, TL_NO_INTERVAL,
                    0};
    if (lead.first == TL_NO_DEVICE) return lead;
    lead.kind = TL_LEAD_ALONE;
    lead.second = tl_view_next(view, lead.first);
    while (several_machines && lead.second != TL_NO_DEVICE &&
           devices[lead.second].place == devices[lead.first].place)
        lead.second = tl_view_next(view, lead.second);
    if (lead.second == TL_NO_DEVICE) return lead;
    lead.ratio = tl_view_ratio(view, lead.first, lead.second);
    lead.kind = kind_of(lead.ratio);
    lead.cautions =
        view.work->scores[lead.first].cautions | view.work->scores[lead.second].cautions;
    return lead;
}
