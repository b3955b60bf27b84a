#include "runners/process/scratch.h"
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX / 2];

void tl_scratch_choose(void) {
    const char *wanted = getenv("TMPDIR");
    char parent[PATH_MAX];
    uint64_t unique = (uint64_t)getpid();
    (void)!getentropy(&unique, sizeof unique);
    if (!wanted || !wanted[0]) wanted = "/tmp";
    snprintf(folder, sizeof folder, "%.2000s/trueline-%016" PRIx64,
             realpath(wanted, parent) ? parent : wanted, unique);
}

bool tl_scratch_path(const char *name, char path[PATH_MAX], tl_error *err) {
    static bool made;
    assert(folder[0]); /* The guardian has chosen it. */
    if (!made && mkdir(folder, 0700) != 0)
        return tl_fail(err, TL_E_IO, "set TMPDIR to a folder that you may write to",
                       "cannot make the temporary folder %s: %s", folder, strerror(errno));
    made = true;
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return true;
}

/* Some build tools leave folders that are read-only. */
static void remove_within(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR) return;
    fchmodat(parent, name, 0700, 0);
    const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (entries) {
        for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_within(fd, entry->d_name);
        closedir(entries);
    }
    unlinkat(parent, name, AT_REMOVEDIR);
}

void tl_remove_tree(const char *path) { remove_within(AT_FDCWD, path); }

void tl_scratch_remove(void) { tl_remove_tree(folder); }
