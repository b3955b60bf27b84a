#include "engine/formats/tensors/output.h"
#include "engine/formats/zip/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { PIECE = 256 << 10 /* Stays in cache from the checksum to the write. */ };

/* Unlike mkstemp, this gives the file the permissions of an ordinary new one. */
static int create_beside(const char *path, char temporary[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const int folder_length = slash ? (int)(slash + 1 - path) : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.trueline-%d-%u.part", folder_length, path, getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

bool tl_output_open(tl_output *output, const char *path, tl_error *err) {
    struct stat old;
    *output = (tl_output){.descriptor = -1, .replaces = stat(path, &old) == 0};
    if (output->replaces && !S_ISREG(old.st_mode))
        return tl_fail(err, TL_E_INPUT, "give the path of a file",
                       "it is a folder, a pipe or a device");
    if (!output->replaces && errno == ENAMETOOLONG) return tl_fail_write(err);
    snprintf(output->target, sizeof output->target, "%s", path);
    if (output->replaces && (access(path, W_OK) != 0 || !realpath(path, output->target)))
        return tl_fail_write(err);
    output->descriptor = create_beside(output->target, output->temporary);
    if (output->descriptor < 0) {
        output->temporary[0] = '\0';
        return tl_fail_write(err);
    }
    /* Some file systems have no modes. */
    if (output->replaces) fchmod(output->descriptor, old.st_mode & ALLPERMS);
    return true;
}

tl_part *tl_output_add(tl_output *output, const char *member, int64_t size, tl_error *err) {
    const size_t length = member ? strlen(member) : 0;
    if (member && !tl_zip_check_name(member, err)) return NULL;
    if (size > INT64_MAX / 2 - output->end) {
        tl_error_set(err, TL_E_INPUT, "use a smaller input", "its size would not fit in 62 bits");
        return NULL;
    }
    tl_part *part = calloc(1, sizeof *part + length + 1);
    if (!part) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    if (member) memcpy(part->member, member, length + 1);
    part->header = output->end;
    part->size = size;
    part->start = member ? tl_zip_data_start(part) : output->end;
    output->end = part->start + size;
    if (output->last)
        output->last->next = part;
    else
        output->first = part;
    output->last = part;
    return part;
}

bool tl_output_append(tl_output *output, tl_part *part, const void *data, int64_t bytes,
                      tl_error *err) {
    for (int64_t done = 0, count; done < bytes; done += count, part->written += count) {
        const char *piece = (const char *)data + done;
        count = bytes - done < PIECE ? bytes - done : PIECE;
        if (part->member[0]) part->crc = libdeflate_crc32(part->crc, piece, (size_t)count);
        if (!tl_write_at(output->descriptor, part->start + part->written, count, piece, err))
            return false;
    }
    return true;
}

bool tl_output_add_bytes(tl_output *output, const char *member, const void *data, size_t bytes,
                         tl_error *err) {
    tl_part *part = tl_output_add(output, member, (int64_t)bytes, err);
    return part && tl_output_append(output, part, data, (int64_t)bytes, err);
}

bool tl_output_extend(tl_output *output, const void *data, size_t bytes, tl_error *err) {
    output->last->size += (int64_t)bytes;
    output->end += (int64_t)bytes;
    return tl_output_append(output, output->last, data, (int64_t)bytes, err);
}

bool tl_output_check_room(const tl_output *output, double more, tl_error *err) {
    struct statvfs disk;
    if (fstatvfs(output->descriptor, &disk) != 0 || disk.f_blocks == 0) return true;
    const double room = (double)disk.f_bfree * (double)disk.f_frsize;
    const double bytes = (double)output->end + more;
    return bytes <= room ||
           tl_fail(err, TL_E_IO, "free some space, or write elsewhere",
                   "cannot write it: it takes %.4g GiB, and the disk has %.4g GiB free",
                   bytes / 0x1p30, room / 0x1p30);
}

bool tl_output_commit(tl_output *output, tl_error *err) {
    for (const tl_part *part = output->first; part; part = part->next)
        if (part->written != part->size)
            return tl_fail(err, TL_E_IO, "report this as a fault", "a part of it was not filled");
    if (output->first && output->first->member[0] &&
        !tl_zip_write_records(output->descriptor, output->first, &output->end, err))
        return false;
    /* Only where there is an old file to lose is it worth waiting for the disk. */
    if (output->replaces && fsync(output->descriptor) != 0 && errno != EINVAL)
        return tl_fail_write(err);
    const bool closed = close(output->descriptor) == 0;
    output->descriptor = -1;
    if (!closed || rename(output->temporary, output->target) != 0) return tl_fail_write(err);
    output->temporary[0] = '\0';
    return true;
}

void tl_output_close(tl_output *output) {
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->temporary[0]) unlink(output->temporary);
    for (tl_part *part = output->first, *next; part; part = next) {
        next = part->next;
        free(part);
    }
}
