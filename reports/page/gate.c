/* A gate's result on the page. */
#include "reports/comparison/changes.h"
#include "reports/page/page.h"
#include <string.h>

const tl_comparison *tl_page_gate_of(const tl_page *page, const tl_run *run) {
    for (size_t i = 0; i < page->report->gate_count; i++)
        if (page->report->gates[i]->head.run == run->id && !strcmp(run->kind, "gate-head"))
            return page->report->gates[i];
    return NULL;
}

static void put_change(FILE *out, const tl_table *columns, const tl_change *change) {
    const tl_row row = tl_change_row(change);
    const tl_remarks remarks = tl_change_remarks(change);
    fputs("<tr>", out);
    tl_page_put_cells(out, columns, &row);
    for (size_t i = 0; i < TL_REMARKS; i++)
        if (*tl_cell_text(&remarks.at[i]))
            tl_html(out,
                    "<tr class=\"follows\"><td></td><td colspan=\"7\" class=\"wrap "
                    "dim\">%s</td></tr>\n",
                    tl_cell_text(&remarks.at[i]));
}

static const char *class_of(const tl_comparison *gate) {
    switch (tl_comparison_exit_status(gate)) {
    case TL_EXIT_GOOD: return "good";
    case TL_EXIT_INCONCLUSIVE: return "warning";
    default: return "bad";
    }
}

void tl_page_put_gate(tl_page *page, const tl_comparison *gate) {
    FILE *out = page->out;
    tl_html(out,
            "<h3>Gate</h3>\n<p class=\"verdict %s\"><b>%s.</b> Head <code>%s</code> (%s) against "
            "base <code>%s</code> (%s).</p>\n",
            class_of(gate), tl_comparison_headline(gate).text, gate->head.name,
            tl_format_side(&gate->head).text, gate->base.name, tl_format_side(&gate->base).text);
    for (size_t i = 0; tl_headline_remark(gate, i); i++)
        tl_html(out, "<p>%s</p>\n", tl_headline_remark(gate, i));
    for (size_t i = 0; i < gate->warning_count; i++)
        tl_html(out, "<p class=\"finding warning\">%s</p>\n", gate->warnings[i]);
    tl_html(out, "<p class=\"dim\">%s</p>\n", tl_comparison_legend(gate).text);
    const tl_table columns = tl_change_columns(gate);
    tl_page_begin_table(out, &columns, NULL);
    for (const tl_change *change = NULL; (change = tl_next_change(gate, change));)
        put_change(out, &columns, change);
    tl_page_end_table(out);
}
