#include "reports/page/html.h"
#include "reports/page/material.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/commands/history.h"
#include "runners/cli/outputs.h"
#include <limits.h>
#include <string.h>

static bool load(const tl_options *options, tl_material *material, tl_error *err) {
    tl_history_rules rules;
    const tl_material_request request = {.db = options->db,
                                         .names = options->operands.at,
                                         .name_count = options->operands.count,
                                         .encoding = options->encoding,
                                         .rules = &rules};
    return tl_history_rules_from(options, &rules, err) && tl_material_load(&request, material, err);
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
static bool write_page(const tl_options *options, const tl_material *m, const char *format,
                       const char *folder, tl_error *err) {
    tl_report page = tl_material_report(m);
    page.ranking = (tl_ranking_rules){options->operands.count > 0, options->baseline};
    page.plot_format = format;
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
    tl_material m = {0};
    tl_error err;
    const bool ok = read_plot_format(options->plots, &format, &err) &&
                    tl_output_check(options, TL_OUTPUT_REPORT, folder, &err) &&
                    load(options, &m, &err) && write_page(options, &m, format, folder, &err) &&
                    announce(folder, options->json, &err);
    tl_material_clear(&m);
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
