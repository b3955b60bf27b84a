#include "runners/worker/tuning_cache.h"

#include "runners/host/progress.h"
#include "runners/process/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "name a file that you may write in " TL_TUNING_VARIABLE,
                   "cannot write the tuning cache %s: %s", path, strerror(errno));
}

/* A reader finds the old file or the whole new one. */
static bool write_lines(const char *path, const char *lines, tl_error *err) {
    char part[TL_TUNING_PATH + 32], sum[TL_TUNING_NAME];
    snprintf(part, sizeof part, "%s.%d.part", path, getpid());
    tl_tuning_checksum_line(lines, strlen(lines), sum);
    FILE *file = fopen(part, "we");
    if (!file) return fail_to_write(path, err);
    const bool written = fprintf(file, "%s%s%s", TL_TUNING_HEADING, lines, sum) > 0;
    if (fclose(file) == 0 && written && rename(part, path) == 0) return true;
    (void)fail_to_write(path, err);
    unlink(part);
    return false;
}

/* Leaves `copy` as it is if there is no cache, or nothing in it. */
static bool copy_cache(char copy[PATH_MAX], tl_error *err) {
    char path[TL_TUNING_PATH], *lines = NULL;
    if (!tl_tuning_path(path)) return true;
    bool ok = tl_tuning_read(path, &lines, err);
    if (ok && *lines)
        ok = tl_scratch_path("tuning.tsv", copy, err) && write_lines(copy, lines, err);
    free(lines);
    return ok;
}

const char *tl_cache_for_workers(void) {
    static char assignment[PATH_MAX + sizeof TL_TUNING_VARIABLE + 1];
    if (*assignment) return assignment;
    char copy[PATH_MAX] = "off";
    tl_error err;
    if (!copy_cache(copy, &err)) {
        tl_progress_say(&(tl_progress){0}, "%s, so linear uses its default kernels; %s", err.cause,
                        err.remedy);
        snprintf(copy, sizeof copy, "off");
    }
    snprintf(assignment, sizeof assignment, TL_TUNING_VARIABLE "=%s", copy);
    return assignment;
}

static int open_folder(const char *path) {
    char folder[TL_TUNING_PATH];
    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0777); /* If this matters and fails, so does opening. */
        *slash = '/';
    }
    return open(dirname(folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* What is moved aside may be some other file that was named by mistake, so none is overwritten. */
static bool read_or_set_aside(const char *path, char **lines, bool *was_damaged, tl_error *err) {
    if (tl_tuning_read(path, lines, err)) return true;
    if (err->code != TL_E_INPUT) return false;
    char aside[TL_TUNING_PATH + 32];
    snprintf(aside, sizeof aside, "%s.damaged", path);
    for (int count = 2; access(aside, F_OK) == 0; count++)
        snprintf(aside, sizeof aside, "%s.damaged-%d", path, count);
    if (rename(path, aside) != 0) return fail_to_write(path, err);
    tl_progress_say(&(tl_progress){0}, "%s and is being rebuilt; the old file is now %s",
                    err->cause, aside);
    *was_damaged = true;
    return tl_tuning_read(path, lines, err);
}

bool tl_cache_open(char path[TL_TUNING_PATH], bool *was_damaged, tl_error *err) {
    if (!tl_tuning_path(path))
        return tl_fail(err, TL_E_INPUT, "set " TL_TUNING_VARIABLE " to the path of a file",
                       "there is no tuning cache to write: it is off, or HOME is not set");
    char linked[PATH_MAX], *lines = NULL;
    if (realpath(path, linked)) snprintf(path, TL_TUNING_PATH, "%s", linked);
    const int folder = open_folder(path);
    const bool ok =
        ((folder >= 0 && faccessat(folder, ".", W_OK, 0) == 0) || fail_to_write(path, err)) &&
        read_or_set_aside(path, &lines, was_damaged, err);
    if (folder >= 0) close(folder);
    free(lines);
    return ok;
}

static bool is_replaced(const char *line, size_t length, const char *fresh) {
    const char *tab = memrchr(line, '\t', length);
    char key[TL_TUNING_KEY];
    if (!tab) return true;
    snprintf(key, sizeof key, "%.*s", (int)(tab + 1 - line), line);
    return tl_tuning_line(fresh, key);
}

static bool write_merged(const char *path, const char *old, const char *fresh, tl_error *err) {
    char *merged = malloc(strlen(old) + strlen(fresh) + 2), *end = merged;
    if (!merged) return tl_fail_memory(err);
    for (size_t length; *old; old += length + (old[length] == '\n')) {
        length = strcspn(old, "\n");
        if (!is_replaced(old, length, fresh)) end += sprintf(end, "%.*s\n", (int)length, old);
    }
    memcpy(end, fresh, strlen(fresh) + 1);
    const bool ok = write_lines(path, merged, err);
    free(merged);
    return ok;
}

bool tl_cache_merge(const char *path, const char *lines, tl_error *err) {
    const int folder = open_folder(path);
    if (folder < 0) return fail_to_write(path, err);
    flock(folder, LOCK_EX); /* Where there are no locks, the last of two tunes at once wins. */
    char *old = NULL;
    const bool ok =
        read_or_set_aside(path, &old, &(bool){false}, err) && write_merged(path, old, lines, err);
    free(old);
    close(folder);
    return ok;
}
