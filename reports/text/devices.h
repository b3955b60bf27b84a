/* What the terminal and the page both say of devices: their facts, sustained rates and nodes. */
#ifndef TL_REPORTS_TEXT_DEVICES_H
#define TL_REPORTS_TEXT_DEVICES_H

#include "reports/text/tables.h"
#include "results/devices/list.h"
#include "results/devices/nodes.h"

/* The value of a fact is empty if it was not measured. */
typedef struct tl_fact {
    tl_phrase name, value;
    tl_phrase aside;
    unsigned cautions;
    bool on_card;
    bool is_expected; /* A card says so if it is missing. */
} tl_fact;

enum { TL_FACTS = TL_PRECISIONS + 2 * TL_LEVELS + 10 };

/* Every device has the same facts, in the same order. */
typedef struct tl_facts {
    tl_fact at[TL_FACTS];
    size_t count;
} tl_facts;

tl_phrase tl_format_cores(const tl_listed_device *device); /* "8", or "1 of 2" */
void tl_facts_of(const tl_listed_device *device, tl_facts *facts);

/* A table has a column for each device, and a row for each fact that one of them has. */
enum { TL_DEVICES_IN_A_TABLE = 6 };
bool tl_table_of_devices(const tl_listed_device *devices, const tl_phrase *names, size_t count,
                         tl_table *table, tl_error *err);

tl_table_maker tl_table_of_sustained; /* It has no rows unless a result was sustained. */

/* Returns why the first sustained result without joules has none, or "". */
const char *tl_why_no_energy(const tl_cases *cases);

tl_phrase tl_format_node_group(const tl_node_group *group); /* "1 of 8 nodes falls behind ..." */
tl_style tl_node_group_style(const tl_node_group *group);
bool tl_table_of_lags(const tl_node_group *group, tl_table *table, tl_error *err);

#endif
