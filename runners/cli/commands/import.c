/* `import`. All files go in one transaction, which begins with the first run that is read. */
#include "results/import/import.h"
#include "results/base/json.h"
#include "results/store/merge.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/host/progress.h"
#include <stdlib.h>
#include <string.h>

typedef struct session {
    const tl_options *options;

    tl_store *store;
    tl_merger *merger;

    /* Of the file at hand. */
    char now[32];
    tl_merged merged;
    json_object *notes;
} session;

static bool begin(session *s, tl_error *err) {
    return s->merger || (tl_store_open(s->options->db, TL_STORE_WRITE, &s->store, err) &&
                         tl_merger_begin(s->store, &s->merger, err));
}

static bool take(const tl_run *read, void *context, tl_error *err) {
    session *s = context;
    tl_run run = *read;
    if (!begin(s, err) || (!*run.started && !*s->now && !tl_merger_now(s->merger, s->now, err)))
        return false;
    if (!*run.started) run.started = s->now;
    if (!run.command) run.command = s->options->origin.command;
    return tl_merger_add_run(s->merger, &run, &s->merged, err);
}

static void note(const char *text, void *context) {
    const session *s = context;
    json_object_array_add(s->notes, json_object_new_string(text));
}

static bool read_file(session *s, tl_import *import, tl_error *err) {
    if (!tl_is_same_file(import->path, s->options->db) && !tl_is_database(import->path))
        return tl_import_read(import, err);
    const tl_run missing = {
        .commit = import->commit, .machine = import->machine, .label = import->label};
    import->format = "store";
    return begin(s, err) && tl_merger_add_store(s->merger, import->path, &missing, &s->merged, err);
}

static bool import_file(session *s, tl_import import, json_object *files, tl_error *err) {
    json_object *file = json_object_new_object();
    json_object_array_add(files, file);
    s->notes = json_object_new_array();
    s->merged = (tl_merged){0};
    *s->now = '\0';
    const bool ok = read_file(s, &import, err);
    tl_json_set_text(file, "file", import.path);
    tl_json_set_text(file, "format", ok ? import.format : "");
    tl_json_set_int(file, "added", (int64_t)s->merged.added);
    tl_json_set_int(file, "replaced", (int64_t)s->merged.replaced);
    tl_json_set_int(file, "known", (int64_t)s->merged.known);
    tl_json_set_int(file, "gates", (int64_t)s->merged.gates);
    tl_json_set_int(file, "first_run", s->merged.first_run);
    tl_json_set_int(file, "last_run", s->merged.last_run);
    json_object_object_add(file, "notes", s->notes);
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

static bool read_options(const tl_options *options, char *decimal, tl_error *err) {
    const char *mark = options->decimal ? options->decimal : "";
    if (!strcmp(mark, "point") || !strcmp(mark, ".")) *decimal = '.';
    if (!strcmp(mark, "comma") || !strcmp(mark, ",")) *decimal = ',';
    if (*mark && !*decimal)
        return tl_fail(err, TL_E_INPUT, "use point or comma", "unknown decimal mark '%s'", mark);
    return options->operands.count ||
           tl_fail(err, TL_E_INPUT, "for example: trueline import results.json --commit 4f2a9c1",
                   "import needs a file");
}

static int import_files(const tl_options *options) {
    tl_error err;
    session s = {.options = options};
    tl_import import = {.commit = options->commit,
                        .machine = options->machine,
                        .label = options->label,
                        .encoding = options->encoding,
                        .table.higher = options->higher.at,
                        .take = take,
                        .note = note,
                        .context = &s};
    json_object *answer = json_object_new_object(), *files = json_object_new_array();
    json_object_object_add(answer, "files", files);
    bool ok = read_options(options, &import.table.decimal, &err);
    for (size_t i = 0; ok && i < options->operands.count; i++) {
        import.path = options->operands.at[i];
        ok = import_file(&s, import, files, &err);
    }
    ok = tl_merger_end(s.merger, ok, &err);
    tl_store_close(s.store);
    if (!ok && options->operands.count) tl_error_prefix(&err, "nothing was imported");
    for (size_t i = 0; i < tl_json_length(files); i++) {
        print_notes(json_object_array_get_idx(files, i));
        if (ok && !options->json) print_counts(json_object_array_get_idx(files, i));
    }
    ok = ok && (!options->json || tl_json_write(answer, stdout, &err));
    json_object_put(answer);

    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_import = {
    .name = "import",
    .usage = "FILE...",
    .summary = "adds other tools' results, or another store, to the store",
    .most_operands = SIZE_MAX,
    .details =
        "The format is found from the content: a Trueline store or export, Google Benchmark\n"
        "JSON or CSV, the JSON of hyperfine, pytest-benchmark or nvbench, or a CSV with a\n"
        "'commit' column, an optional 'time' column and a column for each series, such as\n"
        "'parse (ms)'. Importing twice changes nothing. If a file is broken, none is imported.\n\n"
        "Examples:\n"
        "  trueline import laptop.db server.json\n"
        "  trueline import bench.json --commit 4f2a9c1 --machine ci-x86 --label before\n"
        "  trueline import history.csv --higher score\n",
    .run = import_files};
