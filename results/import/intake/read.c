#include "results/import/intake/read.h"

#include "results/export/export.h"
#include "results/import/formats/formats.h"
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include "results/import/table/table.h"
#include "results/store/merge.h"
#include <assert.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

/* Hands over what was read, if that went well, and frees it in any case. */
static bool deliver(bool is_read, tl_benchmarks *all, const tl_import *import, tl_error *err) {
    bool ok = is_read && (all->count || tl_fail_broken(err, "it holds no benchmark"));
    ok = ok && tl_benchmarks_deliver(all, import, NULL, err);
    tl_benchmarks_free(all);
    return ok;
}

static bool read_format(const tl_format *format, json_object *root, tl_import *import,
                        tl_error *err) {
    import->format = format->name;
    tl_benchmarks all = {0};
    return deliver(tl_format_read(format, root, import, &all, err), &all, import, err);
}

static bool fail_unknown_format(tl_error *err) {
    char remedy[sizeof err->remedy] = "give an export, or the JSON of one of these:";
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (formats[i]->read && !formats[i]->is_folder_one_run)
            snprintf(remedy + strlen(remedy), sizeof remedy - strlen(remedy), "%s %s", i ? "," : "",
                     formats[i]->name);
    return tl_fail(err, TL_E_INPUT, remedy, "its JSON is in no known format");
}

static bool read_json(json_object *root, tl_import *import, tl_error *err) {
    if (strcmp(tl_json_string(root, "format"), TL_EXPORT_FORMAT) == 0)
        return read_export(root, import, err);
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (tl_format_fits(formats[i], root)) return read_format(formats[i], root, import, err);
    if (!tl_refuse_known_json(root, err)) return false;
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        const char *name = formats[i]->list;
        json_object *list = name ? tl_json_at(root, name, json_type_array) : NULL;
        if (list && !tl_json_length(list))
            return tl_fail_broken(err, "its list of '%s' is empty", *name ? name : "benchmarks");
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

static bool read_json_or_sheet(char *text, tl_import *import, tl_error *err) {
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

static const tl_format *format_of_lines(const tl_lines *lines) {
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        for (size_t k = 0; k < TL_MOST_SIGNS && formats[i]->signs[k]; k++)
            if (tl_lines_find(lines, formats[i]->signs[k]) < lines->count) return formats[i];
    return NULL;
}

static bool read_text(char *text, tl_import *import, tl_error *err) {
    tl_lines lines;
    if (!tl_lines_split(text, &lines, err)) return false;
    const tl_format *format = format_of_lines(&lines);
    if (format) {
        import->format = format->name;
        tl_benchmarks all = {0};
        const bool is_read = tl_format_read_lines(format, &lines, &all, err);
        tl_lines_free(&lines);
        return deliver(is_read, &all, import, err);
    }
    /* Such a tool's text may stand above JSON that is read. */
    tl_error refusal;
    const bool is_known = !tl_refuse_known_text(&lines, &refusal);
    tl_lines_free(&lines);
    if ((!is_known || tl_text_find_json(text)) && read_json_or_sheet(text, import, err))
        return true;
    if (is_known && !import->format) *err = refusal;
    return false;
}

static bool read_file(tl_import *import, tl_error *err) {
    char *text;
    const bool ok = tl_text_file_read(import->path, import->encoding, &text, err) &&
                    read_text(text, import, err);
    free(text);
    return ok;
}

static const tl_format *format_in_folder(const FTSENT *file, double since) {
    if (file->fts_info != FTS_F) return NULL;
    const struct timespec written = file->fts_statp->st_mtim;
    if ((double)written.tv_sec + 1e-9 * (double)written.tv_nsec < since) return NULL;
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        assert(formats[i]);
        const char *glob = formats[i]->in_folder;
        if (glob && tl_spelt_like(glob, file->fts_path)) return formats[i];
    }
    return NULL;
}

/* `together` collects the files of a tool whose whole folder is one run. */
static bool read_in_folder(const tl_format *format, const char *path, const tl_import *import,
                           tl_benchmarks *together, tl_error *err) {
    tl_import part = *import;
    part.path = path;
    if (!format->is_folder_one_run) return read_file(&part, err);
    json_object *root;
    const bool ok = tl_read_side_file(&part, basename(path), &root, err) &&
                    tl_format_read(format, root, &part, together, err);
    json_object_put(root);
    return ok;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool read_folder(tl_import *import, tl_error *err) {
    char *const roots[] = {(char *)import->path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!walk) return tl_fail_memory(err);
    tl_benchmarks together = {0};
    bool ok = true;
    for (FTSENT *file = fts_read(walk); ok && file; file = fts_read(walk)) {
        const tl_format *format = format_in_folder(file, import->since);
        if (file->fts_info == FTS_DNR || file->fts_info == FTS_NS)
            ok = tl_fail(err, TL_E_INPUT, "check its permissions", "%s", strerror(file->fts_errno));
        if (format) {
            import->format = format->name;
            ok = read_in_folder(format, file->fts_path, import, &together, err);
        }
        if (!ok) (void)tl_fail_within(err, "%s", file->fts_path + strlen(import->path));
    }
    fts_close(walk);
    if (together.count) return deliver(ok, &together, import, err);
    tl_benchmarks_free(&together);
    return ok && (import->format ||
                  tl_fail(err, TL_E_INPUT,
                          "name a file, or the results folder of criterion, asv or BenchmarkDotNet",
                          "the folder holds no %sresults", import->since > 0 ? "new " : ""));
}

bool tl_import_read(tl_import *import, tl_error *err) {
    struct stat status;
    import->format = NULL;
    import->is_table = false;
    const bool is_folder = stat(import->path, &status) == 0 && S_ISDIR(status.st_mode);
    const bool ok = is_folder ? read_folder(import, err) : read_file(import, err);
    return ok || tl_fail_within(err, "%s", import->path);
}
