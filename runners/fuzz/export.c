/* The reader of exports. A store works a run's times out again, but `report` takes a file's word.
 */
#include "results/export/export.h"
#include "result_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_error err = {0};
    tl_run *run;
    fuzz_begin_input(data, size);
    fuzz_write("input", data, size);
    if (!tl_run_read_json("input", NULL, &run, &err)) {
        fuzz_require(err.cause[0], &err);
        return 0;
    }
    if (size % 4)
        fuzz_show_runs(&run, 1);
    else
        fuzz_import("input", NULL);
    tl_run_free(run);
    return 0;
}
