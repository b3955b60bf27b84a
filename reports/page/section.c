/* The table of a workload's section, and the flight recorder's records. */
#include "reports/page/page.h"

#include "reports/sections/section.h"
#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 64, LAST_CALLS = 8, MOST_RECORDERS = 8 };

static bool belongs(const tl_result *result, const tl_result *first) {
    return result->status != TL_STATUS_SKIPPED && !strcmp(result->workload, first->workload) &&
           !strcmp(result->suite, first->suite);
}

/* A right result with nothing but a time is left to the table of all results. */
static void add_row(tl_table *table, const tl_section *section, const tl_result *result) {
    tl_row row = {.begins_case = result, .cells = {{.text = result->backend}}};
    bool says_more = result->status != TL_STATUS_OK;
    for (size_t i = 0; i < TL_COUNT(section->columns) && section->columns[i]; i++) {
        row.cells[i + 1] = tl_measure_cell(section->columns[i], result);
        says_more |= i > 0 && *tl_cell_text(&row.cells[i + 1]);
    }
    if (result->status != TL_STATUS_OK)
        row.cells[1] = (tl_cell){.text = tl_format_status(result), .style = TL_BAD};
    else if (result->emulated)
        row.cells[1] = (tl_cell){.text = "emulated", .style = TL_WARNING};
    if (says_more) tl_table_add(table, row);
}

/* With the section's chief parameters, which a name leaves out at their defaults. */
static void put_case_cell(FILE *out, const tl_section *section, const tl_result *result) {
    tl_html(out, "<th scope=\"row\"><code>%s</code>", tl_short_case_name(result));
    for (size_t i = 0; i < TL_COUNT(section->named) && section->named[i]; i++) {
        const char *name = section->named[i],
                   *value = json_object_get_string(tl_json_member(result->params, name));
        if (value && !strstr(result->case_name, tl_phrase_of("/%s=", name).text))
            tl_html(out, " <code class=\"dim\">%s=%s</code>", name, value);
    }
    fputs("</th>", out);
}

bool tl_page_put_section_table(tl_page *page, const tl_cases *cases, const tl_result *first,
                               tl_error *err) {
    const tl_section *section = tl_section_of(first->workload);
    const char *headings[TL_MOST_COLUMNS] = {"back end"};
    char alignment[TL_MOST_COLUMNS + 1] = "l";
    for (size_t i = 0; i < TL_COUNT(section->columns) && section->columns[i]; i++) {
        headings[i + 1] = section->columns[i]->name;
        alignment[i + 1] = section->columns[i]->words ? 'l' : 'r';
    }
    tl_table table;
    if (!tl_table_begin(&table, alignment, headings, cases->count, err)) return false;
    for (const tl_entry *e = cases->entries; e < cases->entries + cases->count; e++)
        if (belongs(e->result, first)) add_row(&table, section, e->result);
    if (table.count) tl_page_begin_table(page->out, &table, "case");
    for (const tl_row *row = table.rows; row < table.rows + table.count; row++) {
        const bool again = row > table.rows &&
                           !strcmp(row->begins_case->case_name, row[-1].begins_case->case_name);
        tl_html(page->out, "<tr class=\"%s\">", again ? "again" : "case");
        put_case_cell(page->out, section, row->begins_case);
        tl_page_put_cells(page->out, &table, row);
    }
    if (table.count) tl_page_end_table(page->out);
    tl_table_free(&table);
    return true;
}

/* A rank's records are lines such as "7 barrier: done". NULL past the last rank. */
static const char *records_of(const tl_result *result, size_t rank) {
    return json_object_get_string(
        tl_json_member(result->rounds->metrics, tl_phrase_of(TL_FLIGHT_METRIC "%zu", rank).text));
}

/* Empty if there is none with that number. `*last` is raised to the highest number. */
static tl_phrase record_at(const char *records, unsigned long long number,
                           unsigned long long *last) {
    tl_phrase found = {0};
    for (char *rest; *records; records += strspn(records, "\n")) {
        const size_t length = strcspn(records, "\n");
        const unsigned long long own = strtoull(records, &rest, 10);
        if (own == number && rest < records + length)
            found = tl_phrase_of("%.*s", (int)(records + length - rest - 1), rest + 1);
        if (own > *last) *last = own;
        records += length;
    }
    return found;
}

/* Ranks with the same records share a column. */
typedef struct recorder {
    const char *records[MOST_RANKS];
    size_t count;
    unsigned long long last;
} recorder;

static void put_rank_headings(FILE *out, const tl_result *result, recorder *r) {
    for (size_t rank = 0; rank < MOST_RANKS && records_of(result, rank); rank++) {
        const char *own = records_of(result, rank);
        size_t seen = 0;
        while (seen < r->count && strcmp(r->records[seen], own) != 0) seen++;
        if (seen < r->count) continue;
        r->records[r->count++] = own;
        record_at(own, 0, &r->last);
        tl_html(out, "<th>rank %zu", rank);
        for (size_t k = rank + 1; k < MOST_RANKS && records_of(result, k); k++)
            if (strcmp(records_of(result, k), own) == 0) tl_html(out, ", %zu", k);
        fputs("</th>", out);
    }
}

static void put_call(FILE *out, recorder *r, unsigned long long number) {
    tl_phrase cells[MOST_RANKS];
    bool differ = false;
    for (size_t i = 0; i < r->count; i++) {
        cells[i] = record_at(r->records[i], number, &r->last);
        differ |= strcmp(cells[i].text, cells->text) != 0;
    }
    fprintf(out, "<tr><td>%llu</td>", number);
    for (size_t i = 0; i < r->count; i++)
        tl_html(out, "<td class=\"wrap%s\">%s</td>", differ ? " bad" : "",
                *cells[i].text ? cells[i].text : "no record");
    fputs("</tr>\n", out);
}

static void put_recorder(tl_page *page, const tl_cases *cases, const tl_result *result) {
    FILE *out = page->out;
    recorder r = {0};
    fputs("<div class=\"finding bad\"><p>", out);
    tl_page_put_backend(page, cases->run, tl_run_find_backend(cases->run, result->backend));
    fputc(' ', out);
    tl_page_put_case(page, cases, result);
    tl_html(out,
            "</p><p>%s</p><div class=\"scroll\" tabindex=\"0\"><table><thead><tr "
            "class=\"dim\"><th>call</th>",
            result->reason);
    put_rank_headings(out, result, &r);
    fputs("</tr></thead><tbody>\n", out);
    for (unsigned long long back = r.last < LAST_CALLS ? r.last : LAST_CALLS; back > 0; back--)
        put_call(out, &r, r.last + 1 - back);
    fputs("</tbody></table></div></div>\n", out);
}

void tl_page_put_flight_records(tl_page *page, const tl_cases *cases) {
    size_t count = 0;
    for (const tl_entry *e = cases->entries; e < cases->entries + cases->count; e++) {
        if (!tl_result_has_only_flight_records(e->result)) continue;
        if (count == 0)
            fputs("<h3>Flight recorder</h3>\n<p class=\"dim\">Each rank's last calls in the cases "
                  "that failed, marked where ranks differ. An export has more of them.</p>\n",
                  page->out);
        if (count++ < MOST_RECORDERS) put_recorder(page, cases, e->result);
    }
    if (count > MOST_RECORDERS)
        tl_html(page->out, "<p class=\"dim\">%s left out.</p>\n",
                tl_format_count(count - MOST_RECORDERS, "further case").text);
}
