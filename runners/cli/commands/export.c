#include "results/export/export.h"
#include "results/store/store.h"
#include "runners/cli/commands.h"
#include <string.h>

static int export_run(const tl_options *options) {
    tl_error err;
    const char *format = options->format ? options->format : "json";
    const bool as_csv = strcmp(format, "csv") == 0;
    if (!as_csv && strcmp(format, "json") != 0) {
        tl_error_set(&err, TL_E_INPUT, "use json or csv", "unknown format '%s'", format);
        return tl_complain(&err);
    }
    tl_run *run;
    if (!tl_run_open(options->db, options->operands.count ? options->operands.at[0] : "latest",
                     NULL, &run, &err))
        return tl_complain(&err);
    const bool written =
        as_csv ? tl_run_write_csv(run, stdout, &err) : tl_run_write_json(run, stdout, &err);
    tl_run_free(run);
    return written ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_export = {
    .name = "export",
    .usage = "[RUN]",
    .summary = "writes one stored run to standard output, as JSON or CSV",
    .most_operands = 1,
    .details = "RUN is an id, a label, an exported file, or latest (the default).\n\n"
               "Examples:\n"
               "  trueline export > run.json\n"
               "  trueline export nightly --format csv > nightly.csv\n",
    .run = export_run};
