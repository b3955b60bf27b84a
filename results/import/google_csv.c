/* Google Benchmark's CSV, rewritten as its JSON so that one reader serves both. */
#include "results/import/sheet/sheet.h"
#include "results/import/sheet/spellings.h"
#include "results/import/text.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The library's own headings in its own letter case; a counter's as it is. */
static const char *key_of(const tl_sheet *sheet, size_t column) {
    static const char *const keys[] = {"name",           "iterations",   "real_time",
                                       "cpu_time",       "time_unit",    "label",
                                       "error_occurred", "error_message"};
    const char *heading = tl_sheet_cell(sheet, 0, column);
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (!strcasecmp(heading, keys[i]) && tl_sheet_column(sheet, keys[i]) == column)
            return keys[i];
    return heading;
}

static bool is_text(const char *heading) {
    static const char *const headings[] = {"name", "time_unit", "label", "error_occurred",
                                           "error_message"};
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        if (strcmp(heading, headings[i]) == 0) return true;
    return false;
}

static bool read_cell(const tl_sheet *sheet, size_t row, size_t column, char decimal,
                      json_object **object, tl_error *err) {
    const char *key = key_of(sheet, column), *cell = tl_sheet_cell(sheet, row, column);
    double number = NAN;
    if (strcmp(key, "error_occurred") == 0)
        json_object_object_add(*object, key,
                               json_object_new_boolean(*cell && strcasecmp(cell, "false") != 0));
    else if (is_text(key))
        tl_json_put_text(object, key, cell);
    /* A counter may be infinite. */
    else if (!tl_sheet_number(sheet, row, column, decimal, &number, err) &&
             (strcmp(key, "real_time") == 0 || strcmp(key, "iterations") == 0))
        return false;
    tl_json_put_real(object, key, number);
    return true;
}

/* The lines above the heading, such as "Run on (2 X 2596 MHz CPU s)" and "L2 Unified 1024 KiB". */
static void read_context(const tl_sheet *sheet, const char *text, json_object *context) {
    json_object *caches = json_object_new_array();
    for (; text < sheet->start; text = tl_next_line(text)) {
        char line[128], *end;
        text += strspn(text, " \"");
        snprintf(line, sizeof line, "%.*s", (int)strcspn(text, ",;\t\"\r\n"), text);
        const char *size = strpbrk(line + strnlen(line, 2), "0123456789");
        int64_t seconds;
        if (tl_read_date(line, false, &seconds)) tl_json_put_text(&context, "date", line);
        if (strncmp(line, "Run on (", 8) == 0)
            tl_json_put_real(&context, "num_cpus", strtod(line + 8, NULL));
        if (strstr(line, "built as DEBUG"))
            tl_json_put_text(&context, "library_build_type", "debug");
        if (!caches || line[0] != 'L' || !isdigit((unsigned char)line[1]) || !size) continue;
        json_object *cache = NULL;
        tl_json_put_real(&cache, "level", line[1] - '0');
        tl_json_put_real(&cache, "size", 1024 * strtod(size, &end));
        tl_json_put_text(&cache, "type", strstr(line, "Instruction") ? "Instruction" : "Data");
        json_object_array_add(caches, cache);
    }
    json_object_object_add(context, "caches", caches);
}

static bool read_rows(const tl_sheet *sheet, char decimal, json_object *rows, tl_error *err) {
    for (size_t row = 1; row < sheet->row_count; row++) {
        json_object *object = json_object_new_object();
        if (!object || json_object_array_add(rows, object) != 0) return tl_fail_memory(err);
        /* Before the unit, so that it is not taken for a counter. */
        tl_json_put_real(&object, "line", sheet->rows[row].line);
        for (size_t column = 0; column < sheet->width && column < sheet->rows[row].count; column++)
            if (!read_cell(sheet, row, column, decimal, &object, err)) return false;
    }
    return true;
}

bool tl_google_sheet_to_json(const tl_sheet *sheet, const char *text, char decimal,
                             json_object **root, tl_error *err) {
    bool *numeric = calloc(sheet->width, sizeof *numeric);
    *root = json_tokener_parse("{\"context\": {}, \"benchmarks\": []}");
    bool ok = (numeric && *root) || tl_fail_memory(err);
    for (size_t i = 0; ok && i < sheet->width; i++) numeric[i] = !is_text(key_of(sheet, i));
    if (ok) read_context(sheet, text, tl_json_member(*root, "context"));
    /* Error rows leave out the counters, which come after this. */
    const size_t last = tl_sheet_column(sheet, "error_message");
    ok = ok && tl_sheet_check_widths(sheet, last < sheet->width ? last : sheet->width, err) &&
         tl_sheet_find_decimal(sheet, numeric, &decimal, err) &&
         read_rows(sheet, decimal, tl_json_member(*root, "benchmarks"), err);
    free(numeric);
    return ok;
}
