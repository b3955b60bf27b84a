#include "results/import/intake/importer.h"

#include "results/base/array.h"
#include "results/import/intake/read.h"

/* The file at hand. */
typedef struct intake {
    tl_importer *importer;
    const tl_import *given;
    const tl_import *reading; /* The copy of `given` that the reader fills in. */
    tl_merged *merged;
    tl_table_runs runs;
    char now[32]; /* The date of its runs that have none. */
} intake;

static bool begin(tl_importer *importer, tl_error *err) {
    if (importer->merger) return true;
    return tl_store_open(importer->store_path, TL_STORE_WRITE, &importer->store, err) &&
           tl_merger_begin(importer->store, &importer->merger, err);
}

static bool take(const tl_run *read, void *context, tl_error *err) {
    intake *in = context;
    tl_importer *importer = in->importer;
    if (!begin(importer, err)) return false;
    tl_run run = *read;
    in->runs.dated = *run.started;
    if (!in->runs.dated) {
        if (!*in->now && !tl_merger_now(importer->merger, in->now, err)) return false;
        run.started = in->now;
    }
    if (!run.command) run.command = importer->command;
    const size_t known = in->merged->known;
    if (!tl_merger_add_run(importer->merger, &run, in->merged, err)) return false;
    if (in->reading->is_table && in->merged->known > known &&
        !tl_correct_environment(importer->store, in->merged->last_run, run.environment, err))
        return false;

    int64_t *id = tl_append(&in->runs.ids, &in->runs.count, sizeof *id);
    if (!id) return tl_fail_memory(err);
    *id = in->merged->last_run;
    if (in->merged->added && !in->runs.first_new) in->runs.first_new = *id;
    if (!importer->first_added) importer->first_added = in->runs.first_new;
    return true;
}

static void pass_note(const char *text, void *context) {
    const intake *in = context;
    tl_import_note(in->given, "%s", text);
}

static bool add_file(tl_importer *importer, tl_import *given, tl_merged *merged, tl_error *err) {
    tl_import import = *given;
    intake in = {importer, given, &import, .merged = merged};
    import.take = take;
    import.note = pass_note;
    import.context = &in;
    bool ok = tl_import_read(&import, err);
    given->format = import.format;
    if (ok && import.is_table && in.runs.count) {
        /* The files of one command do not correct one another. */
        const int64_t protected_from = importer->first_added ? importer->first_added : INT64_MAX;
        ok =
            tl_apply_corrections(importer->store, &import, &in.runs, protected_from, merged, err) ||
            tl_fail_within(err, "%s", import.path);
    }
    free(in.runs.ids);
    return ok;
}

bool tl_importer_add(tl_importer *importer, tl_import *import, tl_merged *merged, tl_error *err) {
    *merged = (tl_merged){0};
    if (!tl_is_same_file(import->path, importer->store_path) && !tl_is_database(import->path))
        return add_file(importer, import, merged, err);
    const tl_run missing = {
        .commit = import->commit, .machine = import->machine, .label = import->label};
    import->format = "store";
    return begin(importer, err) &&
           tl_merger_add_store(importer->merger, import->path, &missing, merged, err);
}

bool tl_importer_end(tl_importer *importer, bool ok, tl_error *err) {
    ok = tl_merger_end(importer->merger, ok, err);
    tl_store_close(importer->store);
    return ok;
}
