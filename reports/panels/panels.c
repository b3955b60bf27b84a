#include "reports/panels/family.h"

#include "reports/plots/scale.h"
#include "results/base/array.h"
#include "results/base/json.h"
#include "results/base/text.h"
#include "results/records/renames.h"
#include <assert.h>
#include <stdarg.h>

double tl_param_number(const tl_entry *entry, const char *name) {
    return tl_json_real(entry->result->params, name);
}

const char *tl_param_text(const tl_entry *entry, const char *name) {
    json_object *value = tl_json_member(entry->result->params, name);
    const char *text = json_object_get_string(value);
    return text ? text : "";
}

static json_object *new_holder(void) { return json_object_new_string(""); }

const char *tl_panels_keep(tl_panels *panels, const char *text) {
    if (!panels->texts) panels->texts = json_object_new_object();
    json_object *holder = tl_json_member_for(panels->texts, text, new_holder);
    return holder && (json_object_get_string_len(holder) || json_object_set_string(holder, text))
               ? json_object_get_string(holder)
               : NULL;
}

char *tl_describe(const tl_family *family, const tl_entry *entry, bool varying, const char *except,
                  const char *also_except) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    json_object_object_foreach(family->varies, name, varies) {
        if (json_object_get_boolean(varies) != varying || !*tl_param_text(entry, name) ||
            (!varying && !strcmp(tl_param_text(entry, name), "auto")) ||
            (except && !strcmp(name, except)) || (also_except && !strcmp(name, also_except)))
            continue;
        fprintf(out, "%s%s=%s", ftell(out) ? ", " : "", name, tl_param_text(entry, name));
    }
    fclose(out);
    return text;
}

bool tl_add_panel(const tl_family *family, const char *detail, tl_topic topic) {
    tl_panels *panels = family->panels;
    const tl_result *result = family->entries[0]->result;
    const bool suite = family->cases->several_suites;
    tl_panel *panel = tl_append(&panels->at, &panels->panel_count, sizeof *panel);
    if (!panel) return false;
    *panel = (tl_panel){.topic = topic,
                        .first_plot = panels->plot_count,
                        .subtitle = tl_describe(family, family->entries[0], false, NULL, NULL)};
    panel->title = tl_text_of("%s%s%s%s%s", suite ? result->suite : "", suite ? " / " : "",
                              result->workload, *detail ? ": " : "", detail);
    return panel->title && panel->subtitle;
}

bool tl_add_insight(tl_panels *panels, const char *title, const char *subtitle) {
    tl_panel *panel = tl_append(&panels->at, &panels->panel_count, sizeof *panel);
    if (panel)
        *panel = (tl_panel){strdup(title), strdup(subtitle), TL_TOPIC_INSIGHT,
                            .first_plot = panels->plot_count};
    return panel && panel->title && panel->subtitle;
}

tl_plot *tl_add_plot(const tl_family *family, tl_quantity quantity, double reference,
                     const char *title, ...) {
    tl_panels *panels = family->panels;
    assert(panels->panel_count > 0);
    tl_plot *plot = tl_append(&panels->plots, &panels->plot_count, sizeof *plot);
    if (!plot) return NULL;
    panels->at[panels->panel_count - 1].plot_count++;
    *plot = (tl_plot){.quantity = quantity, .reference = reference};
    va_list args;
    va_start(args, title);
    if (vasprintf(&plot->title, title, args) < 0) plot->title = NULL;
    va_end(args);
    return plot->title ? plot : NULL;
}

bool tl_add_point(tl_plot *plot, const tl_entry *entry, double at, tl_interval value) {
    tl_point *point =
        isnan(at) ? NULL : tl_append(&plot->points, &plot->point_count, sizeof *point);
    const double place = at > 0 ? tl_clamp(at, TL_POSITIVE_RANGE) : 0;
    if (point) *point = (tl_point){entry->backend, place, value, entry->result};
    return point;
}

bool tl_add_guide(tl_plot *plot, tl_guide guide) {
    tl_guide *slot = tl_append(&plot->guides, &plot->guide_count, sizeof *slot);
    if (slot)
        *slot = (tl_guide){guide.from_at, tl_clamp(guide.from_value, TL_SIGNED_RANGE), guide.to_at,
                           tl_clamp(guide.to_value, TL_SIGNED_RANGE)};
    return slot;
}

double tl_row_for(tl_plot *plot, const char *name) {
    for (size_t i = 0; i < plot->row_count; i++)
        if (strcmp(plot->rows[i], name) == 0) return (double)i;
    const char **row = tl_append(&plot->rows, &plot->row_count, sizeof *row);
    if (!row) return NAN;
    *row = name;
    return (double)plot->row_count - 1;
}

static bool find_what_varies(tl_family *family) {
    for (size_t i = 0; i < family->count; i++) {
        json_object_object_foreach(family->entries[i]->result->params, name, value) {
            if (tl_json_member(family->varies, name) || tl_is_formerly(name, value)) continue;
            bool varies = false;
            for (size_t k = 0; k < family->count && !varies; k++)
                varies = !json_object_equal(
                    value, tl_json_member(family->entries[k]->result->params, name));
            if (json_object_object_add(family->varies, name, json_object_new_boolean(varies)))
                return false;
        }
    }
    return true;
}

static const char *find_batch(const tl_family *family) {
    json_object_object_foreach(family->varies, name, varies) {
        bool counts_items =
            json_object_get_boolean(varies) && !(family->axis && !strcmp(name, family->axis));
        for (size_t i = 0; i < family->count && counts_items; i++)
            counts_items =
                tl_param_number(family->entries[i], name) == family->entries[i]->result->items;
        if (counts_items) return name;
    }
    return NULL;
}

static bool add_family(tl_family family) {
    const char *axis = family.entries[0]->result->axis;
    family.axis = *axis ? axis : NULL;
    family.varies = json_object_new_object();
    bool ok = family.varies && find_what_varies(&family);
    /* Plots keep the name, so it is taken from a result and not from `varies`. */
    const char *batch = ok ? find_batch(&family) : NULL;
    json_object_object_foreach(family.entries[0]->result->params, name, value) {
        if (value && batch && !strcmp(name, batch)) family.batch = name;
    }
    ok = ok && tl_add_section_panel(&family) && tl_add_speed_panels(&family) &&
         tl_add_accuracy_panel(&family);
    json_object_put(family.varies);
    return ok;
}

static bool same_family(const tl_entry *a, const tl_entry *b) {
    return !strcmp(a->result->workload, b->result->workload) &&
           !strcmp(a->result->suite, b->result->suite);
}

bool tl_panels_make(const tl_cases *cases, tl_panels *panels, tl_error *err) {
    *panels = (tl_panels){0};
    const tl_entry **waiting = calloc(2 * cases->count + 1, sizeof *waiting);
    if (!waiting) return tl_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < cases->count; i++)
        if (cases->entries[i].result->status != TL_STATUS_SKIPPED)
            waiting[count++] = &cases->entries[i];
    bool ok = true;
    while (ok && count) {
        tl_family family = {.cases = cases, .panels = panels, .entries = waiting + cases->count};
        const tl_entry *first = waiting[0];
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            if (same_family(first, waiting[i]))
                family.entries[family.count++] = waiting[i];
            else
                waiting[left++] = waiting[i];
        }
        count = left;
        ok = add_family(family);
    }
    free(waiting);
    return ok || tl_fail_memory(err);
}

void tl_panels_free(tl_panels *panels) {
    for (size_t i = 0; i < panels->panel_count; i++) {
        free(panels->at[i].title);
        free(panels->at[i].subtitle);
    }
    for (size_t i = 0; i < panels->plot_count; i++) tl_plot_free(&panels->plots[i]);
    free(panels->at);
    free(panels->plots);
    free(panels->variants);
    json_object_put(panels->texts);
}
