#include "engine/base/suggest.h"
#include "reports/page/html.h"
#include "reports/page/material.h"
#include "runners/case/wire.h"
#include "runners/cli/commands.h"
#include "runners/cli/commands/history.h"
#include "runners/cli/outputs.h"
#include "runners/suite/suite.h"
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

/* A name is a machine's, or that of a target which ran on each of its nodes. */
static bool set_price(const char *assignment, const tl_material *m, tl_error *err) {
    const char *equals = strrchr(assignment, '=');
    if (!equals)
        return tl_fail(err, TL_E_INPUT, "write it like laptop=1200", "it names no machine");
    double price;
    if (!tl_parse_price(equals + 1, &price, err)) return false;
    char name[TL_MACHINE_NAME];
    snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    tl_suggestion suggestion = {.typed = name};
    bool is_known = false;
    for (size_t i = 0; i < m->count; i++) {
        tl_run *run = m->runs[i];
        tl_suggest_offer(&suggestion, run->machine);
        if (strcmp(run->machine, name) != 0 && (!*name || strcmp(run->target, name) != 0)) continue;
        run->price = price;
        is_known = true;
    }
    return is_known || tl_fail_unknown(&suggestion, "machine", err);
}

static bool set_prices(const tl_words *prices, const tl_material *m, tl_error *err) {
    for (size_t i = 0; i < prices->count; i++)
        if (!set_price(prices->at[i], m, err))
            return tl_fail_within(err, "--price %s", prices->at[i]);
    return true;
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
                    load(options, &m, &err) && set_prices(&options->prices, &m, &err) &&
                    write_page(options, &m, format, folder, &err) &&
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
