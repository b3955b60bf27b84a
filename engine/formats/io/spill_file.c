#include "engine/formats/io/spill_file.h"
#include "engine/formats/io/storage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 4 << 20 };

static bool file_recent(tl_spill_file *spill, tl_error *err) {
    if (!spill->has_file) spill->descriptor = tl_scratch_open();
    spill->has_file = spill->descriptor >= 0;
    const int64_t bytes = (int64_t)spill->recent.length;
    if (!spill->has_file ||
        !tl_write_at(spill->descriptor, spill->filed, bytes, spill->recent.at, err))
        return tl_fail_scratch(err);
    spill->filed += bytes;
    tl_string_clear(&spill->recent);
    return true;
}

bool tl_spill_add(tl_spill_file *spill, const char *text, size_t length, int64_t *offset,
                  tl_error *err) {
    if (spill->recent.length > MOST_IN_MEMORY && !file_recent(spill, err)) return false;
    *offset = spill->filed + (int64_t)spill->recent.length;
    tl_string_add_bytes(&spill->recent, text, length);
    return tl_string_check(&spill->recent, err);
}

char *tl_spill_read(const tl_spill_file *spill, int64_t offset, size_t length, tl_error *err) {
    char *text = calloc(length + 1, 1);
    if (text && offset >= spill->filed)
        return memcpy(text, spill->recent.at + (offset - spill->filed), length);
    if ((text || tl_fail_memory(err)) &&
        tl_read_at(spill->descriptor, offset, (int64_t)length, text, err))
        return text;
    free(text);
    return NULL;
}

void tl_spill_clear(tl_spill_file *spill) {
    tl_string_clear(&spill->recent);
    if (spill->has_file) close(spill->descriptor);
    *spill = (tl_spill_file){0};
}
