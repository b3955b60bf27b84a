/* `import`. */
#include "results/base/json.h"
#include "results/import/intake/importer.h"
#include "runners/cli/commands.h"
#include "runners/host/progress.h"
#include <string.h>

static void keep_note(const char *text, void *notes) {
    json_object_array_add(notes, json_object_new_string(text));
}

/* Adds to `files` what became of the file. */
static bool import_file(tl_importer *importer, tl_import import, json_object *files,
                        tl_error *err) {
    json_object *file = json_object_new_object(), *notes = json_object_new_array();
    json_object_array_add(files, file);
    import.note = keep_note;
    import.context = notes;
    tl_merged merged;
    const bool ok = tl_importer_add(importer, &import, &merged, err);
    tl_json_set_text(file, "file", import.path);
    tl_json_set_text(file, "format", ok ? import.format : "");
    tl_json_set_int(file, "added", (int64_t)merged.added);
    tl_json_set_int(file, "replaced", (int64_t)merged.replaced);
    tl_json_set_int(file, "known", (int64_t)merged.known);
    tl_json_set_int(file, "gates", (int64_t)merged.gates);
    tl_json_set_int(file, "first_run", merged.first_run);
    tl_json_set_int(file, "last_run", merged.last_run);
    json_object_object_add(file, "notes", notes);
    return ok;
}

static void print_notes(json_object *file) {
    enum { MOST_SHOWN = 10 };
    json_object *notes = tl_json_member(file, "notes");
    const size_t count = tl_json_length(notes);
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++) {
        char line[2048];
        snprintf(line, sizeof line, "%s: %s", tl_json_string(file, "file"),
                 json_object_get_string(json_object_array_get_idx(notes, i)));
        tl_make_printable(line);
        fprintf(stderr, "note: %s\n", line);
    }
    if (count > MOST_SHOWN) fprintf(stderr, "note: --json lists %zu more\n", count - MOST_SHOWN);
}

static void print_counts(json_object *file) {
    static const char *const keys[] = {"replaced", "known", "gates"};
    const char *const words[] = {"brought up to date", "already there",
                                 tl_json_int(file, "gates") == 1 ? "gate added" : "gates added"};
    const long long added = tl_json_int(file, "added"), last = tl_json_int(file, "last_run");
    char more[256] = "";
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (tl_json_int(file, keys[i]))
            snprintf(more + strlen(more), sizeof more - strlen(more), ", %lld %s",
                     (long long)tl_json_int(file, keys[i]), words[i]);
    if (last)
        snprintf(more + strlen(more), sizeof more - strlen(more), " (%srun %lld)",
                 last == tl_json_int(file, "first_run") ? "" : "the last is ", last);
    tl_print_line("%s: %s, %lld run%s added%s", tl_json_string(file, "file"),
                  tl_json_string(file, "format"), added, added == 1 ? "" : "s", more);
}

static bool read_hints(const tl_options *options, tl_table_hints *hints, tl_error *err) {
    *hints = (tl_table_hints){.higher = options->higher.at,
                              .lower = options->lower.at,
                              .keys = options->keys.at,
                              .ignored = options->ignored.at};
    const char *mark = options->decimal ? options->decimal : "";
    if (strcmp(mark, "point") == 0 || strcmp(mark, ".") == 0) hints->decimal = '.';
    if (strcmp(mark, "comma") == 0 || strcmp(mark, ",") == 0) hints->decimal = ',';
    if (*mark && !hints->decimal)
        return tl_fail(err, TL_E_INPUT, "use point or comma", "unknown decimal mark '%s'", mark);
    if (!options->earlier) return true;
    if (strcmp(options->earlier, "replace") == 0)
        hints->earlier = TL_EARLIER_REPLACED;
    else if (strcmp(options->earlier, "keep") == 0)
        hints->earlier = TL_EARLIER_KEPT;
    else
        return tl_fail(err, TL_E_INPUT, "use replace or keep", "--earlier cannot be '%s'",
                       options->earlier);
    return true;
}

static bool import_all(const tl_options *options, json_object *files, tl_error *err) {
    if (!options->operands.count)
        return tl_fail(err, TL_E_INPUT,
                       "for example: trueline import results.json --commit 4f2a9c1",
                       "import needs a file");
    tl_importer importer = {.store_path = options->db, .command = options->origin.command};
    tl_import import = {.encoding = options->encoding,
                        .commit = options->commit,
                        .machine = options->machine,
                        .label = options->label};
    bool ok = read_hints(options, &import.table, err);
    for (size_t i = 0; ok && i < options->operands.count; i++) {
        import.path = options->operands.at[i];
        ok = import_file(&importer, import, files, err);
    }
    return tl_importer_end(&importer, ok, err) || tl_fail_within(err, "nothing was imported");
}

static int import_files(const tl_options *options) {
    tl_error err;
    json_object *answer = json_object_new_object(), *files = json_object_new_array();
    json_object_object_add(answer, "files", files);
    bool ok = import_all(options, files, &err);
    for (size_t i = 0; i < tl_json_length(files); i++) {
        print_notes(json_object_array_get_idx(files, i));
        if (ok && !options->json) print_counts(json_object_array_get_idx(files, i));
    }
    if (ok && options->json) ok = tl_json_write(answer, stdout, &err);
    json_object_put(answer);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_import = {
    .name = "import",
    .usage = "FILE...",
    .summary = "adds other tools' results, or another store, to the store",
    .most_operands = SIZE_MAX,
    .details =
        "The format is found from the content: a Trueline store or export, the results of a tool\n"
        "(Google Benchmark, hyperfine, pytest-benchmark, nvbench, Go, libtest, criterion, Catch2,\n"
        "JMH, BenchmarkDotNet, asv, vitest, Bencher), such a tool's folder, or a CSV with a\n"
        "'commit' column. A CSV has a column for each series, such as 'parse (ms)', or a row for\n"
        "each, as in 'commit,name,value,unit'. Importing twice changes nothing, and a corrected\n"
        "CSV replaces its old rows. If a file is broken, none is imported.\n\n"
        "Examples:\n"
        "  trueline import laptop.db server.json\n"
        "  trueline import bench.json --commit 4f2a9c1 --machine ci-x86 --label before\n"
        "  trueline import history.csv --key elements --higher quality\n",
    .run = import_files};
