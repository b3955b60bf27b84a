#include "reports/terminal/devices.h"

#include "reports/text/devices.h"

/* Prints the table after an empty line, unless it has no rows, and frees it. */
static void put_table(tl_console *console, tl_table *table, int indent) {
    const tl_layout layout = tl_console_measure(console, table, indent);
    if (table->count && !indent) tl_console_end_line(console);
    if (table->count) tl_console_put_row(console, &layout, &table->headings);
    for (size_t i = 0; i < table->count; i++) tl_console_put_row(console, &layout, &table->rows[i]);
    tl_table_free(table);
}

static bool put_sustained(tl_console *console, const tl_cases *cases) {
    const char *why = tl_why_no_energy(cases);
    tl_table table;
    tl_error err;
    if (!tl_table_of_sustained(cases, &table, &err)) return false;
    put_table(console, &table, 0);
    if (!*why) return true;
    tl_console_put(console, TL_DIM, "Energy was not measured: ");
    tl_console_wrap(console, TL_DIM, 4, why);
    tl_console_end_line(console);
    return true;
}

bool tl_put_devices(tl_console *console, const tl_cases *cases) {
    if (!put_sustained(console, cases)) return false;
    if (!cases->timed || !tl_run_names_work(cases->run)) return true;
    tl_device_list list;
    bool ok = tl_list_devices_of_run(cases, &list);
    for (size_t i = 0; ok && i < list.count; i++) {
        const tl_phrase name = tl_phrase_start(list.at[i].name, SIZE_MAX);
        tl_table table;
        tl_error err;
        ok = tl_table_of_devices(&list.at[i], &name, 1, &table, &err);
        if (ok) put_table(console, &table, 0);
    }
    tl_device_list_free(&list);
    return ok;
}

bool tl_report_nodes(const tl_node_group *groups, size_t count, FILE *out, tl_error *err) {
    tl_console console = tl_console_open(out);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const tl_node_group *group = &groups[i];
        tl_table table;
        tl_console_put(&console, TL_BOLD, group->target);
        tl_console_put(&console, TL_PLAIN, ", in ");
        tl_console_put(&console, TL_PLAIN, group->suite);
        tl_console_put(&console, TL_PLAIN, ": ");
        tl_console_put(&console, tl_node_group_style(group), tl_format_node_group(group).text);
        tl_console_end_line(&console);
        ok = tl_table_of_lags(group, &table, err);
        if (ok) put_table(&console, &table, 2);
    }
    tl_console_close(&console);
    return ok;
}
