/* What every format is read into: one run's benchmarks. */
#ifndef TL_RESULTS_IMPORT_BENCHMARKS_H
#define TL_RESULTS_IMPORT_BENCHMARKS_H

#include "results/base/json.h"
#include "results/base/text.h"
#include "results/base/text_file.h"
#include "results/import/import.h"
#include "results/import/lines.h"
#include <math.h>

#define TL_IQR_PER_DEVIATION 1.349 /* Of a normal distribution. */

/* It owns all that it points to. Texts are set with tl_text_set, and are NULL until then. */
typedef struct tl_benchmark {
    const char *name; /* It follows from this benchmark alone, never from the file's others. */
    const char *first_name; /* What version 1 of the store called it, where that is another name. */
    const char *reason, *note;
    tl_status status;
    json_object *params; /* It is flat, or NULL. */

    double *samples; /* They are seconds for one call, unless this is a metric. */
    size_t count;
    int64_t calls;
    bool fresh;  /* Each sample had a process of its own. */
    bool metric; /* It is no time, and `params` says what it is. */
    /* Without samples, this is what the file says about them. See TL_SUMMARY_SECONDS. */
    double summary, spread, summarised;

    json_object *figures; /* Each other figure's list, with a number or null for each sample. */
    json_object *metrics; /* Each figure's median, and what was given for no one sample. */
    double *cpu_samples;  /* Each sample's processor time, or NULL unless all have one. */
} tl_benchmark;

typedef struct tl_benchmarks {
    const char *workload;
    tl_benchmark *at;
    size_t count;
    size_t settled;           /* How many of them have their `metrics`. */
    json_object *first_names; /* How often each was used. */
    json_object *positions;   /* In `at`, of those that tl_benchmarks_named has added. */
    const char *commit, *machine;
    bool dirty;
    char started[TL_DATE];
    json_object *hardware, *environment;
} tl_benchmarks;

/* Adds a benchmark to `all`, which starts zeroed, and returns it. The pointer holds until the next
 * call. `first_name` is what version 1 of the store made of the file, where a repeated name got a
 * number: runs are known again by those names, and histories are joined by them. */
tl_benchmark *tl_benchmarks_add(tl_benchmarks *all, const char *name, const char *first_name,
                                tl_error *err);
void tl_benchmarks_free(tl_benchmarks *all);

/* Does the same for a tool that prints a name again for each repetition: it adds the name once. */
tl_benchmark *tl_benchmarks_named(tl_benchmarks *all, const char *name, tl_error *err);

/* Makes it a metric, and adds a value. `subject` and `unit` may say which way is better. */
bool tl_benchmark_add_value(tl_benchmark *benchmark, const char *subject, const char *unit,
                            double value, tl_error *err);

/* Marks it as failed or skipped. */
void tl_benchmark_end(tl_benchmark *benchmark, tl_status status, const char *reason);

/* Adds a list of times, of which `per_second` make a second. It fails if one is no time. */
bool tl_benchmark_add_times(tl_benchmark *benchmark, const json_object *times, double per_second,
                            tl_error *err);

bool tl_benchmark_add_sample(tl_benchmark *benchmark, double value, tl_error *err);

/* Notes a figure of the latest sample, or of the whole benchmark if it has no samples. Its key
 * among the round's metrics is `prefix` and `name`. A value that is not finite is left out. */
void tl_benchmark_add_figure(tl_benchmark *benchmark, const char *prefix, const char *name,
                             double value);

/* For want of samples, takes what `stats` has of median, mean, iqr, stddev and rounds. */
bool tl_benchmark_summarise(tl_benchmark *benchmark, const json_object *stats, tl_error *err);

/* Does the same from seconds. `kind` is a word such as "mean". The last two may be NaN. */
bool tl_benchmark_set_summary(tl_benchmark *benchmark, const char *kind, double seconds,
                              double deviation, double count, tl_error *err);

/* Names the machine by its processor, which may be "", and its count of CPUs, which may be NaN. */
void tl_benchmarks_set_machine(tl_benchmarks *all, const char *cpu, double threads);

/* Sets `started` from the file's own date, which may be "", or notes that it cannot. */
void tl_benchmarks_date(tl_benchmarks *all, const char *date, const tl_import *import);

/* Hands the benchmarks that have a value or a fault to the import's `take`, as one run. Several of
 * one name become one failed result. `seen`, unless NULL, counts a table's runs by their content,
 * so that equal ones stay apart. */
bool tl_benchmarks_deliver(const tl_benchmarks *all, const tl_import *import, json_object *seen,
                           tl_error *err);

enum { TL_MOST_SIGNS = 4 };

/* What a tool writes: JSON, or lines of text. Each is a file in formats/, and a row of formats.h
 * there. `import` is for notes and side files. */
typedef struct tl_format {
    const char *name;     /* For people. */
    const char *workload; /* Of its results. */

    /* JSON has this format if the first entry of the list `list` has the member `key`. The list ""
     * is the whole file. Without a list, `fits` decides. */
    const char *list, *key;
    bool (*read)(json_object *root, const tl_import *import, tl_benchmarks *all, tl_error *err);
    bool (*fits)(json_object *root);

    /* Text has this format if a line, less its indentation, matches one of these globs. */
    const char *signs[TL_MOST_SIGNS];
    bool (*read_lines)(const tl_lines *lines, tl_benchmarks *all, tl_error *err);

    /* NULL, or a glob for the paths of its JSON files in the folder that the tool fills. */
    const char *in_folder;
    bool is_folder_one_run;
} tl_format;

/* Reads a parsed file into `all`, which starts zeroed. The caller frees that even on failure. */
bool tl_format_read(const tl_format *format, json_object *root, const tl_import *import,
                    tl_benchmarks *all, tl_error *err);
bool tl_format_read_lines(const tl_format *format, const tl_lines *lines, tl_benchmarks *all,
                          tl_error *err);

/* Parses a file that lies beside the imported one, at the path `relative` from that one's folder.
 * The caller releases `*root`, which is NULL after a failure. */
bool tl_read_side_file(const tl_import *import, const char *relative, json_object **root,
                       tl_error *err);

#endif
