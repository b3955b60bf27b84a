#include "engine/formats/io/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void tl_blame_member(const tl_storage *member, tl_error *err) {
    const size_t length = strnlen(member->name, 200);
    if (strncmp(err->cause, member->name, length) != 0 || err->cause[length] != ':')
        tl_error_prefix(err, "%.200s", member->name);
}

bool tl_read_at(int descriptor, int64_t offset, int64_t bytes, void *to, tl_error *err) {
    for (int64_t done = 0, count; done < bytes; done += count) {
        count = pread(descriptor, (char *)to + done, (size_t)(bytes - done), offset + done);
        if (count < 0) return tl_fail(err, TL_E_IO, "", "cannot read it: %s", strerror(errno));
        if (count == 0) return tl_fail_damaged(err, "it is truncated");
    }
    return true;
}

void tl_write_error(tl_error *err) {
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    tl_error_set(err, TL_E_IO,
                 full ? "free some space, or write elsewhere"
                      : "check that the folder exists and that you may write there",
                 "cannot write it: %s", strerror(errno));
}

bool tl_write_at(int descriptor, int64_t offset, int64_t bytes, const void *from, tl_error *err) {
    for (int64_t done = 0, count; done < bytes; done += count) {
        count =
            pwrite(descriptor, (const char *)from + done, (size_t)(bytes - done), offset + done);
        if (count <= 0) return tl_fail_write(err);
    }
    return true;
}

static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

int tl_scratch_open(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/trueline-XXXXXX", scratch_folder());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) unlink(path);
    return descriptor;
}

void tl_scratch_error(tl_error *err) {
    tl_error_set(err, TL_E_IO, "set TMPDIR to a folder with room",
                 "cannot write a temporary file in %s: %s", scratch_folder(), strerror(errno));
}

static bool read_file(tl_storage *storage, int64_t offset, int64_t bytes, void *to, tl_error *err) {
    return tl_read_at(((tl_file_storage *)storage)->descriptor, offset, bytes, to, err);
}

static bool finish_nothing(tl_storage *storage, bool verify, tl_error *err) {
    (void)storage, (void)verify, (void)err;
    return true;
}

tl_file_storage tl_storage_of_file(int descriptor, int64_t size) {
    return (tl_file_storage){{.size = size, .read = read_file, .finish = finish_nothing},
                             descriptor};
}

static bool read_zeros(tl_storage *storage, int64_t offset, int64_t bytes, void *to,
                       tl_error *err) {
    (void)storage, (void)offset, (void)err;
    memset(to, 0, (size_t)bytes);
    return true;
}

void tl_storage_make_zeros(tl_storage *storage, int64_t size) {
    *storage = (tl_storage){size, storage->name, NULL, read_zeros, finish_nothing, true};
}

bool tl_check_memory(double bytes, tl_error *err) {
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return bytes <= memory ||
           tl_fail(err, TL_E_MEMORY, "use a smaller input",
                   "as dense tensors it needs %.1f GiB of memory, and the machine has %.1f GiB",
                   bytes / 0x1p30, memory / 0x1p30);
}

void tl_prefer_large_pages(void *memory, int64_t bytes) {
    enum { LARGE_PAGE = 2 << 20 };
    const int64_t skipped = (int64_t)(-(uintptr_t)memory % LARGE_PAGE);
    if (bytes - skipped >= LARGE_PAGE)
        madvise((char *)memory + skipped, (size_t)((bytes - skipped) / LARGE_PAGE * LARGE_PAGE),
                MADV_HUGEPAGE);
}
