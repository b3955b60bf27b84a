/* Finding a file's format. */
#include "results/export/export.h"
#include "results/import/sheet/sheet.h"
#include "results/import/text.h"
#include "results/store/merge.h"
#include <stdlib.h>
#include <string.h>

/* A JSON file has the first format for which its `list` begins with an entry that has `key`. */
static const struct format {
    const char *name, *workload, *list, *key;
    tl_format_reader *read;
} formats[] = {
    {"nvbench", "nvbench", "benchmarks", "states", tl_read_nvbench},
    {"pytest-benchmark", "pytest-benchmark", "benchmarks", "stats", tl_read_pytest_benchmark},
    {"hyperfine", "hyperfine", "results", "command", tl_read_hyperfine},
    {"Google Benchmark", "google-benchmark", "benchmarks", "name", tl_read_google_benchmark},
};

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

static bool read_json(json_object *root, tl_import *import, tl_error *err) {
    if (strcmp(tl_json_string(root, "format"), TL_EXPORT_FORMAT) == 0)
        return read_export(root, import, err);
    for (const struct format *f = formats; f < formats + TL_COUNT(formats); f++) {
        json_object *list = tl_json_member(root, f->list);
        if (json_object_is_type(list, json_type_array) && !tl_json_length(list))
            return tl_fail_broken(err, "its list of '%s' is empty", f->list);
        if (!tl_json_length(list) ||
            !json_object_object_get_ex(json_object_array_get_idx(list, 0), f->key, NULL))
            continue;
        import->format = f->name;
        tl_benchmarks all = {.workload = f->workload};
        const bool ok = f->read(root, import, &all, err) &&
                        (all.count || tl_fail_broken(err, "it holds no benchmark")) &&
                        tl_benchmarks_deliver(&all, import, NULL, err);
        tl_benchmarks_free(&all);
        return ok;
    }
    return tl_fail(err, TL_E_INPUT, "'trueline import --help' lists the formats",
                   "its JSON is in no known format");
}

static bool has_columns(const tl_sheet *sheet, const char *one, const char *other) {
    return tl_sheet_column(sheet, one) < sheet->width &&
           tl_sheet_column(sheet, other) < sheet->width;
}

static bool read_csv(const char *text, tl_import *import, tl_error *err) {
    tl_sheet sheet;
    json_object *root = NULL;
    bool ok = tl_sheet_read(text, import->commit || import->commit_optional, &sheet, err);
    import->format = "CSV";
    if (ok && has_columns(&sheet, "name", "real_time"))
        ok = tl_google_sheet_to_json(&sheet, text, import->decimal, &root, err) &&
             read_json(root, import, err);
    else if (ok &&
             (has_columns(&sheet, "case", "backend") || has_columns(&sheet, "command", "mean") ||
              has_columns(&sheet, "Benchmark", "Skipped")))
        ok = tl_fail(err, TL_E_INPUT, "import the JSON that the same tool writes",
                     "this CSV has a row for each benchmark, and no samples");
    else if (ok)
        ok = tl_read_series(&sheet, import, err);
    json_object_put(root);
    tl_sheet_free(&sheet);
    return ok;
}

/* A CSV's title may begin with a bracket too. */
static bool looks_like_json(const char *text) {
    static const char space[] = " \t\r\n";
    text += strspn(text, space);
    return *text == '{' || (*text == '[' && strchr("[]{\"", text[1 + strspn(text + 1, space)]));
}

bool tl_import_read(tl_import *import, tl_error *err) {
    char *text;
    json_object *root = NULL;
    const bool ok = tl_import_load(import, &text, err) &&
                    (looks_like_json(text)
                         ? tl_import_parse_json(text, &root, err) && read_json(root, import, err)
                         : read_csv(text, import, err));
    json_object_put(root);
    free(text);
    return ok || tl_fail_within(err, "%s", import->path);
}
