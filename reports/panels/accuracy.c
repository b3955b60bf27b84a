/* The accuracy panel: for each parameter that varies, every back end's worst error at each value.
 */
#include "reports/panels/family.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 32 };

/* A tolerance beyond this size, or below its inverse, leaves no room for a scale around it. */
static const double LARGEST_TOLERANCE = 1e20;

typedef struct judged {
    const tl_entry *entry;
    tl_figure worst;
} judged;

typedef struct evidence {
    const tl_family *family;
    judged *all;
    size_t count;
    double tolerance; /* The one that all share, or else 1, and errors are shares of their own. */
    const char *what;
} evidence;

static bool keep_worst(const evidence *e, tl_plot *plot, const judged *j, double at) {
    const double share = j->worst.value == 0 ? 0 : j->worst.value / j->worst.tolerance;
    const tl_interval value = {isnan(share) ? INFINITY : share * e->tolerance, NAN, NAN};
    for (tl_point *point = plot->points; point < plot->points + plot->point_count; point++) {
        if (point->series != j->entry->backend || point->at != at) continue;
        if (value.median > point->value.median)
            *point = (tl_point){point->series, at, value, j->entry->result};
        return true;
    }
    return tl_add_point(plot, j->entry, at, value);
}

/* Counts up to MOST_ROWS + 1. */
static size_t count_values(const evidence *e, const char *name) {
    const char *seen[MOST_ROWS + 1];
    size_t count = 0;
    for (size_t i = 0; i < e->count && count <= MOST_ROWS; i++) {
        const char *text = tl_param_text(e->all[i].entry, name);
        size_t k = 0;
        while (k < count && strcmp(seen[k], text) != 0) k++;
        if (k == count) seen[count++] = text;
    }
    return count;
}

/* A place of 0, as in an empty matrix, has no room on a curve; an error there calls for rows. */
static bool fits_a_curve(const evidence *e, const char *name) {
    for (const judged *j = e->all; j < e->all + e->count; j++)
        if (!(tl_param_number(j->entry, name) > 0) && j->worst.value != 0) return false;
    for (const judged *j = e->all; j < e->all + e->count; j++)
        if (tl_param_number(j->entry, name) > 0) return true;
    return false;
}

static bool add_curves(const evidence *e, const char *axis) {
    tl_plot *plot = tl_add_plot(e->family, TL_ERROR, e->tolerance, "%s by %s", e->what, axis);
    if (!plot) return false;
    plot->axis = axis;
    for (const judged *j = e->all; j < e->all + e->count; j++) {
        const double at = tl_param_number(j->entry, axis);
        if (at > 0 && !keep_worst(e, plot, j, at)) return false;
    }
    return true;
}

/* One row for all cases if `name` is NULL. */
static bool add_rows(const evidence *e, const char *name) {
    tl_plot *plot = tl_add_plot(e->family, TL_ERROR, e->tolerance, "%s%s%s", e->what,
                                name ? " by " : "", name ? name : "");
    for (const judged *j = e->all; plot && j < e->all + e->count; j++)
        if (!keep_worst(e, plot, j,
                        tl_row_for(plot, name ? tl_param_text(j->entry, name) : "all cases")))
            return false;
    return plot;
}

static bool add_plots(const evidence *e) {
    const tl_family *family = e->family;
    const size_t before = family->panels->plot_count;
    const char *axis = family->axis;
    const bool curved = axis && count_values(e, axis) > 1 && fits_a_curve(e, axis);
    if (!tl_add_panel(family, "", TL_TOPIC_ACCURACY) || (curved && !add_curves(e, axis)))
        return false;
    json_object_object_foreach(family->varies, name, varies) {
        if (!json_object_get_boolean(varies) || (curved && !strcmp(name, axis)) ||
            (family->batch && !strcmp(name, family->batch)))
            continue;
        const size_t values = count_values(e, name);
        if (values > 1 && values <= MOST_ROWS && !add_rows(e, name)) return false;
    }
    return family->panels->plot_count > before || add_rows(e, NULL);
}

bool tl_add_accuracy_panel(const tl_family *family) {
    evidence e = {.family = family, .all = calloc(family->count, sizeof *e.all)};
    if (!e.all) return false;
    bool shared = true, exact = true;
    for (size_t i = 0; i < family->count; i++) {
        const tl_figure worst = tl_worst_figure(family->entries[i]->result);
        if (isnan(worst.tolerance)) continue;
        e.all[e.count++] = (judged){family->entries[i], worst};
        exact &= worst.value == 0;
        shared &= worst.tolerance == e.all->worst.tolerance &&
                  worst.tolerance > 1 / LARGEST_TOLERANCE && worst.tolerance < LARGEST_TOLERANCE;
    }
    e.tolerance = shared ? e.all->worst.tolerance : 1;
    e.what = shared ? "Worst error" : "Worst error over its tolerance";
    const bool ok = exact || add_plots(&e); /* A logarithmic scale has nothing to say of zeros. */
    free(e.all);
    return ok;
}
