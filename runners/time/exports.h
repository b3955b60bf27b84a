/* The results of `time` in the layouts of hyperfine 1.20. */
#ifndef TL_TIME_EXPORTS_H
#define TL_TIME_EXPORTS_H

#include "results/records/records.h"
#include "runners/time/commands.h"
#include <stdio.h>

typedef struct tl_time_export {
    const tl_run *run; /* Its results are those of the first commands, or of all. */
    const tl_timed_commands *commands;
    const char *unit; /* For Markdown. With NULL, the first command's time chooses. */
} tl_time_export;

/* An exporter leaves out the commands that have no time, masks secrets, and flushes `out`. */
typedef bool tl_time_exporter(const tl_time_export *what, FILE *out, tl_error *err);

tl_time_exporter tl_time_export_json, tl_time_export_csv, tl_time_export_markdown;

bool tl_time_unit_exists(const char *name);

#endif
