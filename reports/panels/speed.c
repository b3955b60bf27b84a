/* Speed panels. Each sweep in turn takes the timed results that form a curve its way; the rest are
 * shown case by case. */
#include "reports/panels/family.h"

#include "results/base/array.h"
#include "results/base/text.h"
#include "results/devices/typical.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_PANELS = 48, ROWS_IN_A_PANEL = 16 };

typedef struct sweep {
    const char *along;
    bool pool_batches; /* Batches of more than one share a curve, as suites shrink them along it. */
    size_t fewest_places;
} sweep;

typedef struct member {
    const tl_entry *entry;
    char *curve; /* Names what its curve holds fixed. */
    double at;
    const tl_entry *leader; /* The earliest on its curve, once the curve is accepted. */
} member;

static bool panel_fits(tl_panels *panels) {
    if (panels->panel_count < MOST_PANELS) return true;
    panels->panels_left_out++;
    return false;
}

static tl_interval value_of(const tl_family *family, const tl_entry *entry, tl_quantity quantity,
                            bool per_item) {
    const tl_result *result = entry->result;
    const tl_interval seconds = result->seconds;
    if (quantity == TL_TIME)
        return tl_scaled(tl_result_with_launches(result), per_item ? 1 / result->items : 1);
    if (quantity == TL_FRACTION)
        return tl_scaled(
            (tl_interval){1, seconds.median / seconds.high, seconds.median / seconds.low},
            result->limit_fraction);
    const bool is_baseline =
        &family->cases->run->backends[entry->backend] == family->cases->baseline;
    if (is_baseline) return TL_NO_INTERVAL;
    return tl_speedup_with_launches(result, tl_baseline_of(family->cases, entry));
}

static tl_plot *begin_speedup_plot(const tl_family *family) {
    unsigned cautions = 0;
    for (size_t i = 0; i < family->count; i++)
        cautions |= tl_result_cautions(tl_baseline_of(family->cases, family->entries[i]));
    return tl_add_plot(family, TL_SPEEDUP, 1, "Speed-up over %s%s%s%s",
                       family->cases->baseline->name, cautions ? " (" : "",
                       tl_format_cautions(cautions, 0).text, cautions ? ")" : "");
}

static tl_plot *begin_plot(const tl_family *family, tl_quantity quantity, bool per_item) {
    const char *item = family->entries[0]->result->item;
    if (quantity == TL_SPEEDUP) return begin_speedup_plot(family);
    if (quantity == TL_FRACTION)
        return tl_add_plot(family, quantity, 1, "Fraction of the machine's limit");
    if (!per_item) return tl_add_plot(family, quantity, NAN, "Time per call");
    return tl_add_plot(family, quantity, NAN, "Time per %s", *item ? item : "item");
}

/* With a row for each case if `along` is NULL. */
static bool add_plots(const tl_family *family, const member *members, size_t count,
                      const char *along) {
    bool per_item = true;
    for (size_t i = 0; i < count; i++) per_item &= members[i].entry->result->items > 0;
    for (tl_quantity quantity = TL_TIME; quantity <= TL_FRACTION; quantity++) {
        tl_plot *plot = NULL;
        for (const member *m = members; m < members + count; m++) {
            const tl_interval value = value_of(family, m->entry, quantity, per_item);
            if (!(value.median > 0)) continue;
            if (!plot) plot = begin_plot(family, quantity, per_item);
            if (!plot) return false;
            plot->axis = along;
            for (size_t i = 0; !along && !plot->point_count && i < count; i++)
                if (isnan(tl_row_for(plot, tl_short_case_name(members[i].entry->result))))
                    return false;
            const double at =
                along ? m->at : tl_row_for(plot, tl_short_case_name(m->entry->result));
            if (!tl_add_point(plot, m->entry, at, value)) return false;
        }
    }
    return true;
}

static bool add_curve(const tl_family *family, const sweep *way, const member *members,
                      size_t count) {
    if (!panel_fits(family->panels)) return true;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, members[i].entry->result->items);
        most = fmax(most, members[i].entry->result->items);
    }
    const char *batch = way->pool_batches ? family->batch : NULL;
    char *fixed = tl_describe(family, members->entry, true, way->along, batch);
    if (!fixed) return false;
    tl_phrase batches = {0};
    if (batch)
        batches = tl_phrase_of(least < most ? "%s%.32s=%.0f to %.0f" : "%s%.32s=%.0f",
                               *fixed ? ", " : "", batch, least, most);
    char *detail = tl_text_of("%s%s", fixed, batches.text);
    const bool ok = detail && tl_add_panel(family, detail, TL_TOPIC_SPEED) &&
                    add_plots(family, members, count, way->along);
    free(fixed);
    free(detail);
    return ok;
}

/* Where several cases compete for a place on a curve, the largest batch comes first and gets it. */
static int by_curve(const void *left, const void *right) {
    const member *a = left, *b = right;
    int order = strcmp(a->curve, b->curve);
    if (!order) order = TL_ORDER(a->at, b->at);
    if (!order) order = TL_ORDER(b->entry->result->items, a->entry->result->items);
    return order ? order : TL_ORDER(a->entry, b->entry);
}

/* Accepted curves come last, in the run's order. */
static int by_leader(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (!a->leader != !b->leader) return a->leader ? 1 : -1;
    return a->leader != b->leader ? TL_ORDER(a->leader, b->leader) : TL_ORDER(a->entry, b->entry);
}

static void accept_curve(const sweep *way, member *members, size_t count) {
    const tl_entry *leader = members->entry;
    size_t places = 0;
    for (size_t i = 0; i < count; i++) {
        places += members[i].at > (i ? members[i - 1].at : 0);
        if (members[i].entry < leader) leader = members[i].entry;
    }
    const member *holder = members;
    for (member *m = members; places >= way->fewest_places && m < members + count; m++) {
        if (m->at > holder->at) holder = m;
        if (m->at > 0 && m->entry->first == holder->entry->first) m->leader = leader;
    }
}

/* Takes the members that it plots out of the array. */
static bool add_curves(const tl_family *family, sweep way, member *members, size_t *count) {
    if (!way.along) return true;
    for (member *m = members; m < members + *count; m++) {
        const bool pooled = way.pool_batches && m->entry->result->items > 1;
        free(m->curve);
        m->curve = tl_describe(family, m->entry, true, way.along, pooled ? family->batch : NULL);
        m->at = fmax(0, tl_param_number(m->entry, way.along));
        if (!m->curve) return false;
    }
    const size_t total = *count;
    qsort(members, total, sizeof *members, by_curve);
    for (size_t start = 0, end = 0; start < total; start = end) {
        while (end < total && !strcmp(members[start].curve, members[end].curve)) end++;
        accept_curve(&way, members + start, end - start);
    }
    qsort(members, total, sizeof *members, by_leader);
    while (*count && members[*count - 1].leader) --*count;
    for (size_t start = *count, end = start; start < total; start = end) {
        while (end < total && members[start].leader == members[end].leader) end++;
        if (!add_curve(family, &way, members + start, end - start)) return false;
    }
    return true;
}

static bool add_single_cases(const tl_family *family, const member *members, size_t count,
                             bool after_curves) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (size_t rows = 0; end < count; end++) {
            rows += end == start || members[end].entry->first != members[end - 1].entry->first;
            if (rows > ROWS_IN_A_PANEL) break;
        }
        if (panel_fits(family->panels) &&
            !(tl_add_panel(family, after_curves || start ? "other cases" : "", TL_TOPIC_SPEED) &&
              add_plots(family, members + start, end - start, NULL)))
            return false;
    }
    return true;
}

bool tl_add_speed_panels(const tl_family *family) {
    member *members = calloc(family->count, sizeof *members);
    if (!members) return false;
    size_t total = 0;
    for (size_t i = 0; i < family->count; i++)
        if (tl_result_is_ranked(family->entries[i]->result))
            members[total++].entry = family->entries[i];
    size_t count = total;
    const bool ok =
        add_curves(family, (sweep){family->axis, true, 3}, members, &count) &&
        add_curves(family, (sweep){family->axis, false, 3}, members, &count) &&
        add_curves(family, (sweep){family->batch, false, 3}, members, &count) &&
        (count < total || add_curves(family, (sweep){family->axis, true, 2}, members, &count)) &&
        add_single_cases(family, members, count, count < total);
    for (size_t i = 0; i < total; i++) free(members[i].curve);
    free(members);
    return ok;
}
