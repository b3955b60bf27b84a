/* The importers of other tools' JSON, and of CSV. */
#include "result_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_begin_input(data, size);
    fuzz_write("input", data, size);
    fuzz_import("input", size % 2 ? "c0ffee" : NULL);
    return 0;
}
