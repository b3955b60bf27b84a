/* A run's table as RFC 4180. */
#include "results/base/json.h"
#include "results/export/export.h"
#include "results/export/table.h"

#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, even a quoted one, unless an apostrophe
 * comes first. */
static bool looks_like_formula(const char *text) {
    if (*text == '\t' || *text == '\r') return true;
    text += strspn(text, " \t\r\n");
    return *text && strchr("=+-@", *text);
}

void tl_csv_write_text(FILE *out, const char *text) {
    const char *quote = strpbrk(text, ",;\t\"\r\n") ? "\"" : "";
    fprintf(out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    while (*text) {
        const char *start = text;
        const uint32_t code = tl_utf8_next(&text);
        if (code == TL_REPLACEMENT)
            fputs(TL_REPLACEMENT_UTF8, out);
        else if (code == '"')
            fputs("\"\"", out);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
    fputs(quote, out);
}

static void write_cell(FILE *out, json_object *value) {
    if (!value || json_object_is_type(value, json_type_double)) {
        const double number = tl_json_number(value);
        char text[32] = "";
        if (isfinite(number)) tl_number_text(number, text);
        fputs(text, out);
    } else if (json_object_is_type(value, json_type_int)) {
        fputs(json_object_get_string(value), out);
    } else {
        tl_csv_write_text(out, json_object_get_string(value));
    }
}

static bool write_row(json_object *headings, json_object *cells, FILE *out) {
    json_object *row = cells ? cells : headings;
    for (size_t i = 0; i < json_object_array_length(row); i++) {
        if (i > 0) fputc(',', out);
        write_cell(out, json_object_array_get_idx(row, i));
    }
    fputs("\r\n", out);
    return true;
}

bool tl_run_write_csv(const tl_run *run, FILE *out, tl_error *err) {
    return tl_run_write_table(run, write_row, out, err);
}
