/* Google Benchmark's CSV, rewritten as its JSON so that one reader serves both. */
#include "engine/base/typed.h"
#include "results/import/formats/formats.h"
#include "results/import/sheet/spellings.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct column {
    const char *key;
    bool is_text;
} columns[] = {{"name", true},           {"iterations", false},  {"real_time", false},
               {"cpu_time", false},      {"time_unit", true},    {"label", true},
               {"error_occurred", true}, {"error_message", true}};

/* Returns one of the library's columns in its own spelling, or a counter's as it is. */
static struct column describe(const tl_sheet *sheet, size_t column) {
    for (size_t i = 0; i < TL_COUNT(columns); i++)
        if (tl_sheet_column(sheet, columns[i].key) == column) return columns[i];
    return (struct column){tl_sheet_cell(sheet, 0, column), false};
}

/* A row that was skipped with a message says "false" where an error's says "true". */
static void add_status(json_object **object) {
    const char *occurred = tl_json_string(*object, "error_occurred");
    const bool failed = *occurred && !tl_same_name(occurred, "false");
    if (*occurred && !failed && !tl_json_member(*object, "real_time")) {
        tl_json_set_bool(*object, "skipped", true);
        tl_json_put_text(object, "skip_message", tl_json_string(*object, "error_message"));
    }
    tl_json_set_bool(*object, "error_occurred", failed);
}

static bool read_row(const tl_sheet *sheet, size_t row, const struct column *described,
                     char decimal, json_object *object, tl_error *err) {
    tl_json_put_real(&object, TL_GOOGLE_LINE, sheet->rows[row].line);
    for (size_t column = 0; column < sheet->width && column < sheet->rows[row].count; column++) {
        const char *key = described[column].key;
        if (tl_json_member(object, key)) continue; /* A counter may be called "iterations". */
        if (described[column].is_text) {
            tl_json_set_text(object, key, tl_sheet_cell(sheet, row, column));
            continue;
        }
        double number;
        if (tl_sheet_number(sheet, row, column, decimal, &number, err))
            tl_json_put_real(&object, key, number);
        else if (strcmp(key, "real_time") == 0 || strcmp(key, "iterations") == 0)
            return false; /* Only a counter may be infinite. */
    }
    add_status(&object);
    return true;
}

static bool read_rows(const tl_sheet *sheet, const struct column *described, char decimal,
                      json_object *rows, tl_error *err) {
    for (size_t row = 1; row < sheet->row_count; row++) {
        json_object *object = json_object_new_object();
        if (!object || json_object_array_add(rows, object) != 0) return tl_fail_memory(err);
        if (!read_row(sheet, row, described, decimal, object, err)) return false;
    }
    return true;
}

/* Reads a line such as "L2 Unified 1024 KiB (x2)". */
static void add_cache(const char *line, json_object *caches) {
    if (line[0] != 'L' || !isdigit((unsigned char)line[1])) return;
    const char *size = strpbrk(line + 2, "0123456789");
    if (!size) return;
    json_object *cache = NULL;
    tl_json_put_real(&cache, "level", line[1] - '0');
    tl_json_put_real(&cache, "size", 1024 * strtod(size, NULL));
    tl_json_put_text(&cache, "type", strstr(line, "Instruction") ? "Instruction" : "Data");
    json_object_array_add(caches, cache);
}

/* Reads the lines above the heading. */
static void read_context(const tl_sheet *sheet, const char *text, json_object *context) {
    static const char cpus[] = "Run on (";
    for (; text < sheet->start; text = tl_next_line(text)) {
        char line[128];
        text += strspn(text, " \"");
        snprintf(line, sizeof line, "%.*s", (int)strcspn(text, ",;\t\"\r\n"), text);
        if (tl_read_date(line, false, &(int64_t){0})) tl_json_put_text(&context, "date", line);
        if (strncmp(line, cpus, strlen(cpus)) == 0)
            tl_json_put_real(&context, "num_cpus", strtod(line + strlen(cpus), NULL));
        if (strstr(line, "built as DEBUG"))
            tl_json_put_text(&context, "library_build_type", "debug");
        add_cache(line, tl_json_member(context, "caches"));
    }
}

bool tl_google_sheet_to_json(const tl_sheet *sheet, const char *text, char decimal,
                             json_object **root, tl_error *err) {
    struct column *described = calloc(sheet->width, sizeof *described);
    bool *numeric = calloc(sheet->width, sizeof *numeric);
    *root = json_tokener_parse("{\"context\": {\"caches\": []}, \"benchmarks\": []}");
    bool ok = (described && numeric && *root) || tl_fail_memory(err);
    for (size_t i = 0; ok && i < sheet->width; i++) {
        described[i] = describe(sheet, i);
        numeric[i] = !described[i].is_text;
    }
    if (ok) read_context(sheet, text, tl_json_member(*root, "context"));
    /* Rows of errors leave out the counters, which come after this column. */
    const size_t least = tl_sheet_column(sheet, "error_message");
    ok = ok && tl_sheet_check_widths(sheet, least, err) &&
         tl_sheet_find_decimal(sheet, numeric, &decimal, err) &&
         read_rows(sheet, described, decimal, tl_json_member(*root, "benchmarks"), err);
    free(described);
    free(numeric);
    return ok;
}
