#include "engine/base/sized.h"
#include <string.h>

void tl_copy_sized(void *to, size_t size, const void *from) {
    const size_t given = *(const size_t *)from;
    memset(to, 0, size);
    memcpy(to, from, given < size ? given : size);
    *(size_t *)to = size;
}
