/* The suite reader. Loading a suite runs nothing, and the workloads here only have parameters. */
#include "runners/suite/suite.h"
#include "harness.h"

#include <string.h>

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    (void)params, (void)cost, (void)err;
    return true;
}

static const tl_workload *find_workload(const tl_suite *suite, const char *name, tl_error *err) {
    (void)suite;
    static const tl_attr_spec params[] = {
        {.name = "n", .kind = TL_ATTR_INT, .initial = "8", .max = 1e9},
        {.name = "batch", .kind = TL_ATTR_INT, .initial = "1", .max = 1e9},
        {.name = "dtype", .kind = TL_ATTR_TEXT, .initial = "f32", .choices = "f32 f64 c64 c128"},
        {.name = "run", .kind = TL_ATTR_TEXT, .initial = ""},
        {.name = "env", .kind = TL_ATTR_TEXT, .initial = ""},
        {.name = "vectors", .kind = TL_ATTR_BOOL, .initial = "true"},
        {.name = "shift", .kind = TL_ATTR_FLOAT, .initial = "0"},
        {.name = "input",
         .kind = TL_ATTR_TEXT,
         .initial = "random",
         .choices = "random graded",
         .or_path = true},
        {0}};
    static const tl_workload workloads[] = {
        {.name = "eigh", .params = params, .plan = plan},
        {.name = "command", .params = params, .plan = plan, .kind = TL_WORKLOAD_EXTERNAL}};
    for (size_t i = 0; i < TL_COUNT(workloads); i++)
        if (strcmp(name, workloads[i].name) == 0) return &workloads[i];
    tl_error_set(err, TL_E_INPUT, "", "unknown workload");
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_suite *suite;
    tl_error err = {0};
    fuzz_write("suite.yaml", data, size);
    if (tl_suite_load("suite.yaml", &(tl_suite_options){.find_workload = find_workload}, &suite,
                      &err))
        tl_suite_free(suite);
    else
        fuzz_require(err.cause[0], &err);
    return 0;
}
