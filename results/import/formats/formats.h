/* The tools whose JSON can be imported. A file has the first format that fits it. */
#ifndef TL_RESULTS_IMPORT_FORMATS_FORMATS_H
#define TL_RESULTS_IMPORT_FORMATS_FORMATS_H

#include "results/import/benchmarks.h"
#include "results/import/sheet/sheet.h"

#define TL_FORMATS(ROW)                                                                            \
    ROW(nvbench)                                                                                   \
    ROW(pytest_benchmark)                                                                          \
    ROW(hyperfine)                                                                                 \
    ROW(google_benchmark)

#define TL_DECLARE_FORMAT(name) extern const tl_format tl_format_##name;
TL_FORMATS(TL_DECLARE_FORMAT)

/* Rewrites Google Benchmark's CSV as its JSON would be. `text` is the whole file's. The caller
 * releases `*root` even after a failure. */
bool tl_google_sheet_to_json(const tl_sheet *sheet, const char *text, char decimal,
                             json_object **root, tl_error *err);

/* In that JSON, this member of a row is its line in the CSV. */
#define TL_GOOGLE_LINE "trueline.line"

#endif
