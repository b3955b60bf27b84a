#include "reports/html.h"
#include "results/store.h"
#include "runners/cli/commands.h"
#include "runners/worker/wire.h"
#include <limits.h>
#include <stdlib.h>

typedef struct runs {
    tl_run **at;
    size_t count;
} runs;

static bool load_named(const tl_options *options, runs *loaded, tl_error *err) {
    if (!(loaded->at = calloc(options->operands.count, sizeof *loaded->at)))
        return tl_fail_memory(err);
    for (const char *const *name = options->operands.at; *name; name++, loaded->count++)
        if (!tl_run_open(options->db, *name, &loaded->at[loaded->count], err)) return false;
    return true;
}

static bool load_all(const tl_options *options, runs *loaded, tl_error *err) {
    tl_store *store;
    if (!tl_store_open(options->db, TL_STORE_READ, &store, err)) return false;
    int64_t *ids = NULL;
    size_t count;
    bool ok = tl_store_list_runs(store, &ids, &count, err);
    if (ok && count == 0)
        ok = tl_fail(err, TL_E_INPUT, "make one with 'trueline run'", "%s holds no runs",
                     options->db);
    ok = ok && ((loaded->at = calloc(count, sizeof *loaded->at)) || tl_fail_memory(err));
    while (ok && loaded->count < count) {
        ok = tl_store_load_run(store, ids[loaded->count], &loaded->at[loaded->count], err);
        loaded->count += ok;
    }
    free(ids);
    tl_store_close(store);
    return ok;
}

static bool announce(const char *folder, bool as_json, tl_error *err) {
    char page[PATH_MAX];
    snprintf(page, sizeof page, "%s/index.html", folder);
    if (!as_json) {
        tl_print_line("%s", page);
        return true;
    }
    json_object *answer = json_object_new_object();
    tl_json_set_text(answer, "report", page);
    const bool written = tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return written;
}

static int report(const tl_options *options) {
    const char *folder = options->out ? options->out : "report";
    runs loaded = {0};
    tl_error err;
    const bool ok = (options->operands.count ? load_named : load_all)(options, &loaded, &err) &&
                    tl_report_html(loaded.at, loaded.count, folder, &err) &&
                    announce(folder, options->json, &err);
    for (size_t i = 0; i < loaded.count; i++) tl_run_free(loaded.at[i]);
    free(loaded.at);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_report = {
    .name = "report",
    .usage = "[RUN...] [--out DIR]",
    .summary = "writes stored runs as one self-contained HTML page",
    .options = "out db",
    .most_operands = SIZE_MAX,
    .details =
        "Writes DIR/index.html; DIR is 'report' unless given. RUN is an id, a label, latest or\n"
        "an exported file; the default is every run in the store.\n\n"
        "Examples:\n"
        "  trueline report latest\n"
        "  trueline report laptop.json server.json --out public\n",
    .run = report};
