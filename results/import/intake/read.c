#include "results/import/intake/read.h"

#include "results/export/export.h"
#include "results/import/formats/formats.h"
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include "results/import/table/table.h"
#include "results/store/merge.h"
#include <stdlib.h>
#include <string.h>

#define ADDRESS(name) &tl_format_##name,
static const tl_format *const formats[] = {TL_FORMATS(ADDRESS)};

static bool read_export(json_object *root, tl_import *import, tl_error *err) {
    import->format = "export";
    tl_run *loaded;
    if (!tl_run_from_json(root, &loaded, err)) return false;
    tl_run run = *loaded;
    tl_run_supply(
        &run,
        &(tl_run){.commit = import->commit, .machine = import->machine, .label = import->label});
    const bool ok = import->take(&run, import->context, err);
    tl_run_free(loaded);
    return ok;
}

static bool read_format(const tl_format *format, json_object *root, tl_import *import,
                        tl_error *err) {
    import->format = format->name;
    tl_benchmarks all = {0};
    bool ok = tl_format_read(format, root, import, &all, err);
    if (ok && !all.count) ok = tl_fail_broken(err, "it holds no benchmark");
    ok = ok && tl_benchmarks_deliver(&all, import, NULL, err);
    tl_benchmarks_free(&all);
    return ok;
}

static bool fail_unknown_format(tl_error *err) {
    char remedy[sizeof err->remedy] = "give an export, or the JSON of one of these:";
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        snprintf(remedy + strlen(remedy), sizeof remedy - strlen(remedy), "%s %s", i ? "," : "",
                 formats[i]->name);
    return tl_fail(err, TL_E_INPUT, remedy, "its JSON is in no known format");
}

static bool read_json(json_object *root, tl_import *import, tl_error *err) {
    if (strcmp(tl_json_string(root, "format"), TL_EXPORT_FORMAT) == 0)
        return read_export(root, import, err);
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        json_object *list = tl_json_member(root, formats[i]->list);
        if (!json_object_is_type(list, json_type_array)) continue;
        if (!tl_json_length(list))
            return tl_fail_broken(err, "its list of '%s' is empty", formats[i]->list);
        if (json_object_object_get_ex(json_object_array_get_idx(list, 0), formats[i]->key, NULL))
            return read_format(formats[i], root, import, err);
    }
    return fail_unknown_format(err);
}

static bool has_columns(const tl_sheet *sheet, const char *one, const char *other) {
    return tl_sheet_column(sheet, one) < sheet->width &&
           tl_sheet_column(sheet, other) < sheet->width;
}

/* Trueline, hyperfine 1 and 2 and nvbench also write tables of their results. */
static bool is_tools_summary(const tl_sheet *sheet) {
    if (has_columns(sheet, "case", "limit_fraction") || has_columns(sheet, "Benchmark", "Skipped"))
        return true;
    if (tl_sheet_commit_column(sheet) < sheet->width) return false;
    for (size_t column = 0; column < sheet->width; column++) {
        const char *heading = tl_sheet_cell(sheet, 0, column);
        if (tl_spelt_like("?(*_)mean", heading)) return has_columns(sheet, "command", heading);
    }
    return false;
}

/* With a column of commits it is a history. Google Benchmark's own further columns are counters. */
static bool is_google_sheet(const tl_sheet *sheet) {
    if (!has_columns(sheet, "name", "real_time")) return false;
    const size_t commit = tl_sheet_commit_column(sheet);
    return commit == sheet->width || (commit > tl_sheet_column(sheet, "error_message") &&
                                      tl_column_holds_numbers(sheet, commit));
}

static bool read_sheet(const tl_sheet *sheet, const char *text, tl_import *import, tl_error *err) {
    if (is_google_sheet(sheet)) {
        json_object *root;
        const bool ok = tl_google_sheet_to_json(sheet, text, import->table.decimal, &root, err) &&
                        read_format(&tl_format_google_benchmark, root, import, err);
        json_object_put(root);
        return ok;
    }
    if (is_tools_summary(sheet))
        return tl_fail(err, TL_E_INPUT, "import the JSON that the same tool writes",
                       "this CSV has a row for each benchmark, and no samples");
    import->format = "CSV";
    import->is_table = true;
    return tl_read_table(sheet, import, err);
}

static bool read_text(char *text, tl_import *import, tl_error *err) {
    const char *json = tl_text_find_json(text);
    if (!json) {
        tl_sheet sheet;
        const bool commit_optional = import->commit || import->commit_optional;
        const bool ok = tl_sheet_read(text, commit_optional, &sheet, err) &&
                        read_sheet(&sheet, text, import, err);
        tl_sheet_free(&sheet);
        return ok;
    }
    if (text + strspn(text, " \t\r\n") < json)
        tl_import_note(import, "the JSON begins in line %zu; the text above it was left out",
                       tl_line_number(text, json));
    json_object *root;
    const bool ok = tl_text_parse_json(text, &root, err) && read_json(root, import, err);
    json_object_put(root);
    return ok;
}

bool tl_import_read(tl_import *import, tl_error *err) {
    char *text;
    import->is_table = false;
    const bool ok = tl_text_file_read(import->path, import->encoding, &text, err) &&
                    read_text(text, import, err);
    free(text);
    return ok || tl_fail_within(err, "%s", import->path);
}
