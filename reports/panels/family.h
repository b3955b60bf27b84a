/* The results of one workload in one suite, from which its panels are made. */
#ifndef TL_REPORTS_PANELS_FAMILY_H
#define TL_REPORTS_PANELS_FAMILY_H

#include "reports/panels/panels.h"

typedef struct tl_family {
    const tl_cases *cases;
    tl_panels *panels;
    const tl_entry **entries;
    size_t count;
    json_object *varies; /* Each parameter's name, to whether the cases differ in it. */
    const char *axis;    /* NULL if the workload has none. */
    const char *batch;   /* The parameter that always equals `items`, or NULL. */
} tl_family;

/* These and all below fail only for lack of memory. */
bool tl_add_section_panel(const tl_family *family);
bool tl_add_speed_panels(const tl_family *family);
bool tl_add_accuracy_panel(const tl_family *family);

/* `detail` follows the workload's name in the title. Plots go into the panel added last. */
bool tl_add_panel(const tl_family *family, const char *detail, tl_topic topic);
bool tl_add_insight(tl_panels *panels, const char *title, const char *subtitle);
tl_plot *tl_add_plot(const tl_family *family, tl_quantity quantity, double reference,
                     const char *title, ...) TL_PRINTF(4, 5);
bool tl_add_point(tl_plot *plot, const tl_entry *entry, double at, tl_interval value);
bool tl_add_guide(tl_plot *plot, tl_guide guide);

/* Returns the number of the row with this name, which is added if it is new. It returns NaN if
 * memory ran out. */
double tl_row_for(tl_plot *plot, const char *name);

/* Returns a copy that lasts as long as the panels, or NULL if memory ran out. Equal texts share
 * one. */
const char *tl_panels_keep(tl_panels *panels, const char *text);

double tl_param_number(const tl_entry *entry, const char *name);

/* Returns the text of the entry's parameter, or "" if it has none. */
const char *tl_param_text(const tl_entry *entry, const char *name);

/* Returns "a=1, b=2" for the parameters that vary, or else for those that do not, except two that
 * may be NULL. The caller frees it. */
char *tl_describe(const tl_family *family, const tl_entry *entry, bool varying, const char *except,
                  const char *also_except);

#endif
