#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write("input", data, size);
    fuzz_tensor_file("input", size + (size ? data[size - 1] : 0));
    return 0;
}
