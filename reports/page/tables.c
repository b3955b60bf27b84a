/* The page's names, tables and record of how a run was made. */
#include "reports/page/page.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include <inttypes.h>
#include <string.h>

void tl_page_put_case(tl_page *page, const tl_cases *cases, const tl_result *result) {
    if (cases->several_suites) tl_html(page->out, "<span class=\"dim\">%s:</span> ", result->suite);
    tl_html(page->out, "<code>%s</code>", result->case_name);
}

const char *tl_style_class(tl_style style) {
    static const char *const classes[] = {"", "strong", "dim", "bad", "warning", "good"};
    return classes[style];
}

static const char *class_of_alignment(char alignment) {
    switch (alignment) {
    case 'r': return "right ";
    case '+': return "close ";
    case 'L':
    case 'w': return "wrap ";
    default: return "";
    }
}

static void put_row(FILE *out, const tl_table *table, const tl_row *row, const char *tag) {
    for (size_t i = 0; table->alignment[i]; i++) {
        if (!table->used[i]) continue;
        const char *side = class_of_alignment(table->alignment[i]);
        const char *style = tl_style_class(row->cells[i].style);
        tl_html(out, "<%s", tag);
        if (*side || *style) tl_html(out, " class=\"%s%s\"", side, style);
        fputc('>', out);
        if (table->alignment[i] == 'L')
            tl_html_path(out, tl_cell_text(&row->cells[i]));
        else
            tl_html_text(out, tl_cell_text(&row->cells[i]));
        tl_html(out, "</%s>", tag);
    }
    fputs("</tr>\n", out);
}

void tl_page_begin_table(FILE *out, const tl_table *table, const char *first_heading) {
    fputs("<div class=\"scroll tall\" tabindex=\"0\"><table><thead><tr>", out);
    if (first_heading) tl_html(out, "<th class=\"dim\">%s</th>", first_heading);
    put_row(out, table, &table->headings, "th");
    fputs("</thead><tbody>\n", out);
}

void tl_page_put_cells(FILE *out, const tl_table *table, const tl_row *row) {
    put_row(out, table, row, "td");
}

void tl_page_end_table(FILE *out) { fputs("</tbody></table></div>\n", out); }

void tl_page_put_rows(FILE *out, const tl_table *table) {
    if (!table->count) return;
    tl_page_begin_table(out, table, NULL);
    for (size_t i = 0; i < table->count; i++) {
        fputs("<tr>", out);
        tl_page_put_cells(out, table, &table->rows[i]);
    }
    tl_page_end_table(out);
}

/* Every row names its case, for sorting and filtering. `*entry` is the case of the row before. */
static void put_case_cell(tl_page *page, const tl_cases *cases, const tl_row *row,
                          const tl_entry **entry) {
    if (row->begins_case) {
        while ((*entry)->first != row->begins_case) ++*entry;
        tl_html(page->out, "<tr class=\"case\" id=\"%s\"><th scope=\"row\">",
                tl_case_anchor(cases->run, row->begins_case).text);
        tl_page_put_case_details(page, cases, *entry);
    } else if (row->follows) {
        fputs("<tr class=\"follows\"><th>", page->out);
    } else {
        fputs("<tr class=\"again\"><th scope=\"row\">", page->out);
        tl_page_put_case(page, cases, (*entry)->first);
    }
    fputs("</th>", page->out);
}

static void put_rows_of_cases(tl_page *page, const tl_cases *cases, const tl_table *table) {
    const tl_entry *entry = cases->entries;
    tl_page_begin_table(page->out, table, "case");
    for (const tl_row *row = table->rows; row < table->rows + table->count; row++) {
        put_case_cell(page, cases, row, &entry);
        tl_page_put_cells(page->out, table, row);
    }
    tl_page_end_table(page->out);
}

bool tl_page_put_table(tl_page *page, const tl_cases *cases, tl_table_maker *make, tl_error *err) {
    tl_table table;
    if (!make(cases, &table, err)) return false;
    if (table.rows->begins_case)
        put_rows_of_cases(page, cases, &table);
    else
        tl_page_put_rows(page->out, &table);
    tl_table_free(&table);
    return true;
}

static void put_fact(FILE *out, const char *name, const char *value) {
    if (value && *value) tl_html(out, "<dt>%s</dt><dd>%s</dd>", name, value);
}

static void end_card(FILE *out, json_object *facts) {
    if (facts) {
        json_object_object_foreach(facts, name, value)
            put_fact(out, name, json_object_get_string(value));
    }
    fputs("</dl></div>\n", out);
}

void tl_page_put_record(tl_page *page, const tl_run *run) {
    FILE *out = page->out;
    fputs("<h3>How it was measured</h3>\n", out);
    if (*run->command) tl_html(out, "<pre>%s</pre>\n", run->command);
    fputs("<div class=\"cards\"><div><h4>Run</h4><dl>", out);
    put_fact(out, "started", run->started);
    put_fact(out, "Trueline", run->version);
    put_fact(out, "commit", run->commit);
    put_fact(out, "subject", run->commit_subject);
    put_fact(out, "committed", run->commit_date);
    if (*run->commit) put_fact(out, "changes", run->dirty ? "some not committed" : "all committed");
    put_fact(out, "seed", tl_phrase_of("%" PRIu64, run->seed).text);
    put_fact(out, "UUID", run->uuid);
    end_card(out, NULL);
    fputs("<div><h4>Machine</h4><dl>", out);
    put_fact(out, "name", run->machine);
    end_card(out, run->hardware);
    fputs("<div><h4>Environment</h4><dl>", out);
    end_card(out, run->environment);
    for (const tl_run_backend *backend = run->backends;
         backend < run->backends + run->backend_count; backend++) {
        const bool is_blank =
            tl_is_program_backend(backend->name) && !*backend->device &&
            !(backend->properties && json_object_object_length(backend->properties));
        if (*backend->absent || is_blank) continue;
        fputs("<div><h4>", out);
        tl_page_put_backend(page, run, (size_t)(backend - run->backends));
        fputs("</h4><dl>", out);
        put_fact(out, backend->emulated ? "emulator" : "device", backend->device);
        end_card(out, backend->properties);
    }
    fputs("</div>\n", out);
}
