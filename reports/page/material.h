/* What a page is made from: runs, their gates and their history. */
#ifndef TL_REPORTS_PAGE_MATERIAL_H
#define TL_REPORTS_PAGE_MATERIAL_H

#include "reports/page/html.h"

typedef struct tl_material_request {
    const char *db;
    /* Each is an id, a label or a file, and NULL ends them. Without any, the store is reported. */
    const char *const *names;
    size_t name_count;
    const char *encoding; /* That of the files, or NULL. */
    const tl_history_rules *rules;
} tl_material_request;

typedef struct tl_material {
    tl_store *store; /* It is NULL if only files are reported. */
    tl_run **runs;
    size_t count, stored;
    tl_comparison **gates;
    tl_run **base_runs; /* One for each gate. */
    size_t gate_count;
    tl_history history;
} tl_material;

/* Fills `m`, which starts zeroed. The caller clears it even after a failure. */
bool tl_material_load(const tl_material_request *request, tl_material *m, tl_error *err);
void tl_material_clear(tl_material *m);

/* Returns a report that borrows the material. Its ranking and plot format are left to the caller.
 */
tl_report tl_material_report(const tl_material *m);

#endif
