/* Replacing a file so that it is either the old one or the whole new one. */
#include "format.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void tl_write_error(tl_error *err) {
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    tl_error_set(err, TL_E_IO,
                 full ? "free some space, or write elsewhere"
                      : "check that the folder exists and that you may write there",
                 "cannot write it: %s", strerror(errno));
}

/* Unlike mkstemp, this gives the file the permissions of an ordinary new one. */
static bool create_beside(const char *path, char temporary[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const int folder_length = slash ? (int)(slash + 1 - path) : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.trueline-%d-%u.part", folder_length, path, getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) return close(descriptor) == 0;
        if (errno != EEXIST) return false;
    }
}

static bool flush_to_disk(const char *path) {
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    const bool flushed = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && flushed;
}

bool tl_write_whole(const char *path, const tl_format *format, const tl_tensor_list *tensors,
                    tl_error *err) {
    char linked[PATH_MAX], temporary[PATH_MAX];
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return tl_fail(err, TL_E_INPUT, "give the path of a file",
                       "it is a folder, a pipe or a device");
    if (exists && (access(path, W_OK) != 0 || !realpath(path, linked))) return tl_fail_write(err);
    const char *target = exists ? linked : path;
    if (!create_beside(target, temporary)) return tl_fail_write(err);
    if (exists) chmod(temporary, old.st_mode & ALLPERMS); /* Some file systems have no modes. */
    const bool ok =
        format->write(temporary, tensors, err) &&
        ((flush_to_disk(temporary) && rename(temporary, target) == 0) || tl_fail_write(err));
    if (!ok) unlink(temporary);
    return ok;
}
