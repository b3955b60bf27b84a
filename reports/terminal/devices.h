/* What the terminal says of devices, below a run's results. */
#ifndef TL_REPORTS_TERMINAL_DEVICES_H
#define TL_REPORTS_TERMINAL_DEVICES_H

#include "reports/text/console.h"
#include "results/devices/nodes.h"

/* Prints the sustained results and, if the suite names kinds of work, each device's facts. It
 * returns false if memory ran out. */
bool tl_put_devices(tl_console *console, const tl_cases *cases);

/* Names the nodes that fall behind their like. */
bool tl_report_nodes(const tl_node_group *groups, size_t count, FILE *out, tl_error *err);

#endif
