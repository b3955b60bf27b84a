/* What the libFuzzer targets share. They write their files in the current folder. */
#ifndef TL_FUZZ_HARNESS_H
#define TL_FUZZ_HARNESS_H

#include <stddef.h>
#include <stdint.h>
#include <trueline/error.h>

/* The .pt2 target's input is names and contents by turns, each followed by this. The target zips
 * them, so that checksums hold and mutations reach the JSON. */
#define FUZZ_SEPARATOR "\n--8<--\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_abort(const tl_error *err);

static inline void fuzz_require(bool ok, const tl_error *err) {
    if (!ok) fuzz_abort(err);
}

void fuzz_write(const char *path, const void *data, size_t size);

/* Reads the file in every way, and converts it in one way that `choice` picks. What a conversion
 * writes must be readable, and a refusal must have a cause and leave nothing. */
void fuzz_tensor_file(const char *path, size_t choice);

#endif
