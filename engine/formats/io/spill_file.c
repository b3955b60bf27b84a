#include "engine/formats/io/spill_file.h"
#include "engine/formats/io/storage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 4 << 20 };

static bool file_recent(tl_spool *spool, tl_error *err) {
    if (!spool->has_file) spool->has_file = (spool->descriptor = tl_scratch_open()) >= 0;
    const int64_t bytes = (int64_t)spool->recent.length;
    if (!spool->has_file ||
        !tl_write_at(spool->descriptor, spool->filed, bytes, spool->recent.at, err))
        return tl_fail_scratch(err);
    spool->filed += bytes;
    spool->recent.length = 0;
    return true;
}

bool tl_spool_add(tl_spool *spool, const char *text, size_t length, int64_t *offset,
                  tl_error *err) {
    if (spool->recent.length > MOST_IN_MEMORY && !file_recent(spool, err)) return false;
    *offset = spool->filed + (int64_t)spool->recent.length;
    tl_draft_add_bytes(&spool->recent, text, length);
    return tl_draft_check(&spool->recent, err);
}

char *tl_spool_read(const tl_spool *spool, int64_t offset, size_t length, tl_error *err) {
    char *text = calloc(length + 1, 1);
    if (text && offset >= spool->filed)
        return memcpy(text, spool->recent.at + (offset - spool->filed), length);
    if ((text || tl_fail_memory(err)) &&
        tl_read_at(spool->descriptor, offset, (int64_t)length, text, err))
        return text;
    free(text);
    return NULL;
}

void tl_spool_clear(tl_spool *spool) {
    tl_draft_clear(&spool->recent);
    if (spool->has_file) close(spool->descriptor);
    *spool = (tl_spool){0};
}
