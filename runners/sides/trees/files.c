#include "runners/sides/trees/files.h"
#include "results/base/members.h"
#include "runners/host/hash.h"
#include "runners/process/paths.h"
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

char *tl_path_print(char path[PATH_MAX], const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (vsnprintf(path, PATH_MAX, format, args) >= PATH_MAX) path[0] = '\0';
    va_end(args);
    return path;
}

const char *tl_path_within(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    if (length == 0 || strncmp(folder, path, length) != 0) return NULL;
    return !path[length] || path[length] == '/' ? path + length : NULL;
}

bool tl_path_go_up(char *path) {
    char *slash = strrchr(path, '/');
    if (slash) *slash = '\0';
    return slash != NULL;
}

static bool is_among(const char *word, size_t length, const char *words) {
    while (*words) {
        const size_t next = strcspn(words, " ");
        if (next == length && strncmp(words, word, length) == 0) return true;
        words += next + (words[next] == ' ');
    }
    return false;
}

bool tl_path_has_ending(const char *path, const char *endings) {
    const char *dot = strrchr(basename(path), '.');
    return dot && is_among(dot + 1, strlen(dot + 1), endings);
}

bool tl_path_is_auxiliary(const char *relative) {
    static const char folders[] = "test tests testing testdata fixtures mocks stubs doc docs "
                                  "example examples bench benches benchmark benchmarks";
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(relative, '/')) {
        if (is_among(relative, (size_t)(slash - relative), folders)) return true;
        relative = slash + 1;
    }
    return false;
}

bool tl_folder_has(const char *folder, const char *name) {
    char path[PATH_MAX];
    return access(tl_path_print(path, "%s/%s", folder, name), F_OK) == 0;
}

void tl_folder_make(const char *path) {
    char parent[PATH_MAX];
    if (mkdir(path, 0777) == 0 || errno != ENOENT) return;
    if (!tl_path_go_up(tl_path_print(parent, "%s", path))) return;
    tl_folder_make(parent);
    mkdir(path, 0777);
}

static bool is_environment(const char *folder) {
    const char *name = basename(folder);
    /* Libtool and Swift keep what they build in hidden folders. */
    if (name[0] == '.') return !is_among(name, strlen(name), ".libs .build");
    return is_among(name, strlen(name), "node_modules site-packages dist-packages") ||
           tl_folder_has(folder, "pyvenv.cfg") || tl_folder_has(folder, "conda-meta");
}

bool tl_file_is_in_environment(const char *folder, const char *path) {
    char above[PATH_MAX];
    tl_path_print(above, "%s", path);
    while (tl_path_go_up(above) && strlen(above) > strlen(folder))
        if (is_environment(above)) return true;
    return false;
}

bool tl_file_is_systems(const char *path) {
    static const char *const folders[] = {"/usr", "/bin", "/sbin", "/lib", "/lib64"};
    if (tl_path_within("/usr/local", path)) return false;
    for (size_t i = 0; i < TL_COUNT(folders); i++)
        if (tl_path_within(folders[i], path)) return true;
    return false;
}

bool tl_file_is_truelines(const char *path) {
    static const char *const folders[] = {"lib/trueline", "libexec/trueline", "share/trueline"};
    char own[PATH_MAX];
    for (size_t i = 0; i < TL_COUNT(folders); i++)
        if (tl_path_within(tl_path_installed(folders[i], own), path)) return true;
    tl_path_installed("lib/libtrueline.", own);
    return strncmp(path, own, strlen(own)) == 0 || strcmp(path, tl_path_self()) == 0;
}

static bool starts_with(const char *path, const char *magic) {
    char start[16];
    const size_t length = strlen(magic);
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return false;
    const bool has_start = pread(fd, start, length, 0) == (ssize_t)length;
    close(fd);
    return has_start && memcmp(start, magic, length) == 0;
}

bool tl_file_is_compiled(const char *path) {
    return starts_with(path, "\177ELF") || starts_with(path, "!<arch>\n");
}

bool tl_file_is_script(const char *path) {
    static const char endings[] = "py sh bash js mjs cjs ts rb pl pm lua php tcl jl r R awk "
                                  "jar class dll wasm beam";
    return tl_path_has_ending(path, endings) || starts_with(path, "#!");
}

bool tl_file_is_source(const char *path) {
    return tl_path_has_ending(path,
                              "c h cc cpp cxx hh hpp cu cl rs go zig f f90 pyx java cmake mk");
}

bool tl_files_are_equal(const char *one, const char *other) {
    tl_hash first = {0}, second = {0};
    return tl_hash_add_file(&first, one) && tl_hash_add_file(&second, other) &&
           strcmp(first.hex, second.hex) == 0;
}

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return seconds_of(now);
}

double tl_file_time_earliest(void) { return read_clock(CLOCK_REALTIME_COARSE); }

double tl_file_time_latest(void) { return read_clock(CLOCK_REALTIME); }

double tl_file_change_time(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? seconds_of(status.st_ctim) : NAN;
}

tl_file_view tl_file_view_open(const char *path) {
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return (tl_file_view){0};
    struct stat status;
    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return bytes == MAP_FAILED ? (tl_file_view){0} : (tl_file_view){bytes, size};
}

void tl_file_view_close(tl_file_view view) {
    if (view.bytes) munmap((void *)view.bytes, view.size);
}

static bool copy_contents(const char *source, const char *target, mode_t mode) {
    enum { BLOCK = 1 << 30 };
    const int from = open(source, O_RDONLY | O_CLOEXEC);
    if (from < 0) return false;
    const int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t copied = to < 0 ? -1 : 1;
    while (copied > 0) copied = sendfile(to, from, NULL, BLOCK);
    close(from);
    return to >= 0 && close(to) == 0 && copied == 0;
}

static bool copy_link(const char *source, const char *target) {
    char text[PATH_MAX] = "";
    return readlink(source, text, sizeof text - 1) > 0 && symlink(text, target) == 0;
}

bool tl_file_copy(const char *source, const char *target, tl_error *err) {
    char folder[PATH_MAX];
    tl_path_go_up(tl_path_print(folder, "%s", target));
    tl_folder_make(folder);
    unlink(target);
    struct stat status;
    if (lstat(source, &status) == 0 &&
        (S_ISLNK(status.st_mode) ? copy_link(source, target)
                                 : copy_contents(source, target, status.st_mode & ACCESSPERMS)))
        return true;
    return tl_fail(err, TL_E_IO, "check that it can be read, and that TMPDIR has room",
                   "cannot copy %s: %s", source, strerror(errno));
}

json_object *tl_folder_index(const char *folder, const char *except) {
    json_object *index = json_object_new_object();
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk) return index;
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DP) continue;
        if (entry->fts_info == FTS_D &&
            (strcmp(entry->fts_path, except) == 0 || is_environment(entry->fts_path))) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        json_object *paths = tl_json_member_for(index, entry->fts_name, json_object_new_array);
        if (paths)
            json_object_array_add(paths, json_object_new_string(entry->fts_path + strlen(folder)));
    }
    fts_close(walk);
    return index;
}
