/* The tools whose results can be imported. A file has the first format that fits it. */
#ifndef TL_RESULTS_IMPORT_FORMATS_FORMATS_H
#define TL_RESULTS_IMPORT_FORMATS_FORMATS_H

#include "results/import/benchmarks.h"
#include "results/import/sheet/sheet.h"

#define TL_FORMATS(ROW)                                                                            \
    ROW(nvbench)                                                                                   \
    ROW(pytest_benchmark)                                                                          \
    ROW(hyperfine)                                                                                 \
    ROW(google_benchmark)                                                                          \
    ROW(jmh)                                                                                       \
    ROW(benchmark_dot_net)                                                                         \
    ROW(asv)                                                                                       \
    ROW(vitest)                                                                                    \
    ROW(criterion_folder)                                                                          \
    ROW(bencher)                                                                                   \
    ROW(go_json)                                                                                   \
    ROW(go)                                                                                        \
    ROW(catch2_xml)                                                                                \
    ROW(catch2)                                                                                    \
    ROW(cargo_bench)

#define TL_DECLARE_FORMAT(name) extern const tl_format tl_format_##name;
TL_FORMATS(TL_DECLARE_FORMAT)

/* These return false, with the tool's name in `err`, for a file that is known but is not read. */
bool tl_refuse_known_json(json_object *root, tl_error *err);
bool tl_refuse_known_text(const tl_lines *lines, tl_error *err);

/* Says whether the JSON has the format, by its `list` and `key` or by its `fits`. */
bool tl_format_fits(const tl_format *format, json_object *root);

/* These parameters of a result tell its tool which benchmark it is, so that it can run alone. */
#define TL_TEST_PARAM "test"
#define TL_PACKAGE_PARAM "package" /* Go's. */
#define TL_PROGRAM_PARAM "program" /* The name of Catch2's executable. */
#define TL_HARNESS_PARAM "harness" /* One of the next two. */
#define TL_LIBTEST "libtest"
#define TL_CRITERION "criterion"

/* The figure for the bytes that one call allocates, where a tool has no short name for it. */
#define TL_ALLOCATED_BYTES "allocated_bytes_per_iter"

/* Rewrites Google Benchmark's CSV as its JSON would be. `text` is the whole file's. The caller
 * releases `*root` even after a failure. */
bool tl_google_sheet_to_json(const tl_sheet *sheet, const char *text, char decimal,
                             json_object **root, tl_error *err);

/* In that JSON, this member of a row is its line in the CSV. */
#define TL_GOOGLE_LINE "trueline.line"

#endif
