#include "reports/page/html.h"
#include "results/export/export.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/commands/history.h"
#include "runners/cli/outputs.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct material {
    tl_store *store; /* NULL if only files are reported. */
    tl_run **runs;
    size_t count, stored;
    tl_comparison **gates;
    size_t gate_count;
    tl_history history;
} material;

static bool load_named(const tl_options *options, material *m, tl_error *err) {
    m->runs = calloc(options->operands.count, sizeof(tl_run *));
    if (!m->runs) return tl_fail_memory(err);
    for (const char *const *name = options->operands.at; *name; name++, m->count++)
        if (!tl_run_open(options->db, *name, options->encoding, &m->runs[m->count], err))
            return false;
    m->stored = m->count;
    return access(options->db, F_OK) != 0 ||
           tl_store_open(options->db, TL_STORE_READ, &m->store, err);
}

static bool load_current(const tl_options *options, material *m, tl_error *err) {
    int64_t *all = NULL, *ids = NULL;
    size_t count = 0;
    bool ok = tl_store_open(options->db, TL_STORE_READ, &m->store, err) &&
              tl_store_list_runs(m->store, &all, &m->stored, err) &&
              tl_store_list_current_runs(m->store, TL_RUNS_IN_FULL, &ids, &count, err);
    if (ok && count == 0)
        ok = tl_fail(err, TL_E_INPUT, "make one with 'trueline run'", "%s holds no runs",
                     options->db);
    if (ok) m->runs = calloc(count, sizeof(tl_run *));
    ok = ok && (m->runs || tl_fail_memory(err));
    while (ok && m->count < count) {
        ok = tl_store_load_run(m->store, ids[m->count], &m->runs[m->count], err);
        m->count += ok;
    }
    free(all);
    free(ids);
    return ok;
}

static bool load_gates(material *m, tl_error *err) {
    m->gates = calloc(m->count + 1, sizeof(tl_comparison *));
    if (!m->gates) return tl_fail_memory(err);
    for (size_t i = 0; m->store && i < m->count; i++) {
        const bool ok = tl_store_load_gate(m->store, m->runs[i], &m->gates[m->gate_count], err);
        m->gate_count += m->gates[m->gate_count] != NULL;
        if (!ok) return false;
    }
    return true;
}

static bool load(const tl_options *options, material *m, tl_error *err) {
    tl_history_rules rules;
    const bool named = options->operands.count;
    return tl_history_rules_from(options, &rules, err) &&
           (named ? load_named(options, m, err) : load_current(options, m, err)) &&
           load_gates(m, err) &&
           (named ? tl_history_of_runs(m->runs, m->count, &rules, &m->history, err)
                  : tl_history_of_store(m->store, &rules, &m->history, err));
}

static void clear(material *m) {
    for (size_t i = 0; i < m->count; i++) tl_run_free(m->runs[i]);
    for (size_t i = 0; i < m->gate_count; i++) tl_comparison_free(m->gates[i]);
    tl_history_free(&m->history);
    tl_store_close(m->store);
    free(m->runs);
    free(m->gates);
}

static bool read_plot_format(const char *typed, const char **format, tl_error *err) {
    static const char *const formats[] = {"svg", "png", "pdf"};
    for (size_t i = 0; typed && i < TL_COUNT(formats); i++)
        if (strcmp(typed, formats[i]) == 0) *format = formats[i];
    return !typed || *format ||
           tl_fail(err, TL_E_INPUT, "give svg, png or pdf", "'%s' is not a format for --plots",
                   typed);
}

/* A missing gnuplot is only worth a note, unless plots were asked for. */
static bool write_page(const tl_options *options, const material *m, const char *format,
                       const char *folder, tl_error *err) {
    const tl_report page = {
        m->runs,       m->count,    m->stored > m->count ? m->stored - m->count : 0,  m->gates,
        m->gate_count, &m->history, {options->operands.count > 0, options->baseline}, format};
    if (tl_report_html(&page, folder, err)) return true;
    if (err->code != TL_E_ABSENT || format) return false;
    tl_complain(err);
    return true;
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
    const char *format = NULL;
    material m = {0};
    tl_error err;
    const bool ok = read_plot_format(options->plots, &format, &err) &&
                    tl_output_check(options, TL_OUTPUT_REPORT, folder, &err) &&
                    load(options, &m, &err) && write_page(options, &m, format, folder, &err) &&
                    announce(folder, options->json, &err);
    clear(&m);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_report = {
    .name = "report",
    .usage = "[RUN...] [--out DIR]",
    .summary = "writes stored runs as one self-contained HTML page",
    .most_operands = SIZE_MAX,
    .details =
        "Writes DIR/index.html; DIR is 'report' unless given. RUN is an id, a label, latest or\n"
        "an exported file; the default is the whole store, with its history.\n\n"
        "Examples:\n"
        "  trueline report latest\n"
        "  trueline report laptop.json server.json --baseline laptop --plots png\n",
    .run = report};
