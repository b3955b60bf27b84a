/* The plots that a workload's section asks for. */
#include "reports/panels/family.h"

#include "reports/plots/scale.h"
#include "results/base/array.h"
#include "results/base/json.h"
#include <string.h>

enum { MOST_PLOTS = 6, MOST_PLACES = 24, WIDEST_LINEAR_SPAN = 30 };

typedef struct drawing {
    const tl_family *family;
    const tl_section *section;
    const tl_chart *chart;
    json_object *sets; /* What a plot holds fixed, to each place, to its entries' indices. */
} drawing;

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count && names[i]; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* A derived name has the parameters that are not at their defaults. Another says nothing. */
static bool may_differ_from_default(const tl_result *result, const char *name) {
    return strstr(result->case_name, tl_phrase_of("/%s=", name).text) ||
           (tl_short_case_name(result) == result->case_name &&
            strcmp(result->case_name, result->workload) != 0);
}

/* All that varies besides the chart's own parameters, or just what is worth a caption. */
static const char *describe_fixed(const drawing *d, const tl_entry *entry, bool briefly) {
    const tl_chart *chart = d->chart;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    json_object_object_foreach(d->family->varies, name, varies) {
        if (!json_object_get_boolean(varies) || is_among(name, &chart->apart, 1) ||
            is_among(name, chart->along, TL_COUNT(chart->along)) || !*tl_param_text(entry, name))
            continue;
        if (!briefly || is_among(name, d->section->named, TL_COUNT(d->section->named)) ||
            may_differ_from_default(entry->result, name))
            fprintf(out, "%s%s=%s", ftell(out) ? ", " : "", name, tl_param_text(entry, name));
    }
    const char *kept = fclose(out) == 0 ? tl_panels_keep(d->family->panels, text) : NULL;
    free(text);
    return kept;
}

/* The values of the chart's parameters or, without an entry, their names. */
static const char *describe_place(const drawing *d, const tl_entry *entry) {
    const char *const *along = d->chart->along;
    if (!along[1]) return entry ? tl_param_text(entry, *along) : *along;
    tl_phrase text = {0};
    for (size_t i = 0; i < TL_COUNT(d->chart->along) && along[i]; i++)
        text = tl_phrase_of("%s%s%s", text.text, i ? ", " : "",
                            entry ? tl_param_text(entry, along[i]) : along[i]);
    return tl_panels_keep(d->family->panels, text.text);
}

static bool file_entry(const drawing *d, size_t index) {
    const tl_entry *entry = d->family->entries[index];
    const double value = tl_measure_value(d->chart->measure, entry->result).median;
    if (!(value >= 0 && value < TL_LARGEST_SHOWN) ||
        (d->chart->is_curve && !(tl_param_number(entry, *d->chart->along) > 0)))
        return true;
    json_object *places =
        tl_json_member_for(d->sets, describe_fixed(d, entry, false), json_object_new_object);
    json_object *list = tl_json_member_for(places, describe_place(d, entry), json_object_new_array);
    return list && !json_object_array_add(list, json_object_new_uint64(index));
}

/* SIZE_MAX if memory ran out. */
static size_t series_of(const drawing *d, const tl_entry *entry) {
    const tl_chart *chart = d->chart;
    const tl_run *run = d->family->cases->run;
    tl_panels *panels = d->family->panels;
    for (size_t i = 0; i < TL_COUNT(chart->variants) && chart->variants[i]; i++) {
        if (strcmp(tl_param_text(entry, chart->apart), chart->variants[i]) != 0) continue;
        const char *name = tl_panels_keep(
            panels, tl_phrase_of("%s %s=%s", tl_phrase_start(entry->result->backend, 60).text,
                                 chart->apart, chart->variants[i])
                        .text);
        size_t at = 0;
        while (at < panels->variant_count && (panels->variants[at].name != name ||
                                              panels->variants[at].backend != entry->backend))
            at++;
        if (!name || (at == panels->variant_count &&
                      !tl_append(&panels->variants, &panels->variant_count, sizeof(tl_variant))))
            return SIZE_MAX;
        panels->variants[at] = (tl_variant){name, entry->backend, i + 1};
        return run->backend_count + at;
    }
    return entry->backend;
}

static bool add_place(const drawing *d, tl_plot *plot, json_object *list) {
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        const tl_entry *entry =
            d->family->entries[json_object_get_uint64(json_object_array_get_idx(list, i))];
        const tl_entry shown = {entry->result, .backend = series_of(d, entry)};
        const char *place = describe_place(d, entry);
        if (!plot->detail) plot->detail = describe_fixed(d, entry, true);
        if (shown.backend == SIZE_MAX || !place || !plot->detail ||
            !tl_add_point(plot, &shown,
                          plot->axis ? tl_param_number(entry, plot->axis) : tl_row_for(plot, place),
                          tl_measure_value(d->chart->measure, entry->result)))
            return false;
    }
    return true;
}

static bool add_plot(const drawing *d, json_object *places) {
    const tl_measure *measure = d->chart->measure;
    const char *along = describe_place(d, NULL);
    tl_plot *plot =
        along ? tl_add_plot(d->family, measure->quantity, NAN, "%s by %s", measure->name, along)
              : NULL;
    if (!plot) return false;
    plot->axis = d->chart->is_curve ? along : NULL;
    json_object_iter place;
    json_object_object_foreachC(places, place) {
        if (plot->row_count < MOST_PLACES && !add_place(d, plot, place.val)) return false;
    }
    return true;
}

/* Rates and shares start at zero, unless that would flatten the small ones. */
static void share_scale(const tl_measure *measure, tl_plot *plots, size_t count) {
    tl_range seen = {INFINITY, 0};
    for (const tl_plot *plot = plots; plot < plots + count; plot++)
        for (size_t i = 0; i < plot->point_count; i++)
            if (plot->points[i].value.median > 0) tl_widen(&seen, plot->points[i].value.median);
    if (seen.high == 0) seen = (tl_range){1, 1};
    const bool linear = measure->quantity == TL_FRACTION ||
                        (measure->work && seen.high < WIDEST_LINEAR_SPAN * seen.low);
    for (tl_plot *plot = plots; plot < plots + count; plot++) {
        plot->linear = linear;
        plot->least = linear ? 0 : fmax(seen.low, 1 / TL_LARGEST_SHOWN);
        plot->most = fmax(seen.high, 1 / TL_LARGEST_SHOWN);
    }
}

/* The fewest places that a set needs so that the fullest ones get the plots. */
static int least_places(const drawing *d) {
    size_t sets_with[MOST_PLACES + 1] = {0}, total = 0;
    json_object_iter set;
    json_object_object_foreachC(d->sets, set) {
        const int places = json_object_object_length(set.val);
        sets_with[places < MOST_PLACES ? places : MOST_PLACES]++;
    }
    for (int places = MOST_PLACES; places >= 2; places--) {
        if (total && total + sets_with[places] > MOST_PLOTS) return places + 1;
        total += sets_with[places];
    }
    return 2;
}

static bool add_chart(const drawing *d) {
    tl_panels *panels = d->family->panels;
    for (size_t i = 0; i < d->family->count; i++)
        if (!file_entry(d, i)) return false;
    const size_t first = panels->plot_count;
    const int least = least_places(d);
    json_object_iter set;
    json_object_object_foreachC(d->sets, set) {
        if (json_object_object_length(set.val) >= least &&
            panels->plot_count < first + MOST_PLOTS && !add_plot(d, set.val))
            return false;
    }
    if (panels->plot_count > first)
        share_scale(d->chart->measure, panels->plots + first, panels->plot_count - first);
    return true;
}

bool tl_add_section_panel(const tl_family *family) {
    const tl_result *first = family->entries[0]->result;
    drawing d = {family, .section = tl_section_of(first->workload)};
    if (!d.section) return true;
    bool ok = tl_add_panel(family, "", TL_TOPIC_SECTION);
    if (ok) family->panels->at[family->panels->panel_count - 1].first = first;
    for (size_t i = 0; ok && i < TL_COUNT(d.section->charts) && d.section->charts[i].measure; i++) {
        d.chart = &d.section->charts[i];
        d.sets = json_object_new_object();
        ok = d.sets && add_chart(&d);
        json_object_put(d.sets);
    }
    return ok;
}
