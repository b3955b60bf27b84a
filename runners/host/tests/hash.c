#include "runners/host/hash.h"
#include <criterion/criterion.h>

/* It is a regular file that opens, but whose first byte cannot be read. */
static const char UNREADABLE[] = "/proc/self/mem";

Test(hash, a_file_that_cannot_be_read_has_none) {
    tl_hash hash = {0};
    tl_error err;
    cr_expect(!tl_hash_add_file(&hash, UNREADABLE));
    cr_expect(!tl_hash_add_output(&hash, UNREADABLE, &err) && err.code == TL_E_IO);
    cr_expect(tl_hash_add_output(&hash, TL_BUILD_DIR "/no such file", &err));
    cr_expect_str_empty(hash.hex);
    cr_expect(tl_hash_add_output(&hash, TL_SOURCE_DIR "/README.md", &err) && hash.hex[0]);
}
