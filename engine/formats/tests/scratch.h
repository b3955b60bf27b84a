/* A folder of the test's own, and the file "f" in it. */
#ifndef TL_FORMATS_TESTS_SCRATCH_H
#define TL_FORMATS_TESTS_SCRATCH_H

#include <criterion/criterion.h>
#include <trueline/tensor_file.h>

void enter_scratch(void);
void leave_scratch(void);

extern tl_error err;

size_t get_bytes(const char *path, char *bytes, size_t capacity);

/* The only tensor in these bytes, until the next call; or NULL, with `err` set. */
const tl_tensor *read_bytes(const void *bytes, size_t size);

#endif
