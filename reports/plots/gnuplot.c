/* Running gnuplot: no shell, no start-up files, and files in memory for its three streams. */
#include "reports/plots/plot.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SCRIPT = STDIN_FILENO, DRAWINGS = STDOUT_FILENO, MESSAGES = STDERR_FILENO, STREAMS };

static const char check_gnuplot[] =
    "check that gnuplot is version 5.4 or later and has its svg and cairo terminals";

static FILE *open_in_memory(void) {
    const int descriptor = memfd_create("gnuplot", MFD_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!file && descriptor >= 0) close(descriptor);
    return file;
}

static char *read_all(FILE *file) {
    const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = size < 0 || fseek(file, 0, SEEK_SET) != 0 ? NULL : malloc((size_t)size + 1);
    if (text) text[fread(text, 1, (size_t)size, file)] = '\0';
    return text;
}

static int spawn(FILE *const *streams, const char *folder, pid_t *child) {
    char *const argv[] = {"gnuplot", "--default-settings", NULL};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code) return code;
    for (int i = 0; i < STREAMS && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    if (!code && folder) code = posix_spawn_file_actions_addchdir_np(&actions, folder);
    if (!code) code = posix_spawnp(child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static bool fail_with_messages(FILE *messages, int status, tl_error *err) {
    char *text = read_all(messages);
    size_t size = text ? strlen(text) : 0;
    while (size && strchr(" \n", text[size - 1])) text[--size] = '\0';
    const char *last_line = size ? strrchr(text, '\n') : NULL;
    const char *said = size ? text : "it gave no reason";
    if (last_line) said = last_line + 1;
    tl_error_set(err, TL_E_DEVICE, check_gnuplot, "gnuplot ended with %s %d: %s",
                 WIFEXITED(status) ? "status" : "signal",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                 said + strspn(said, " "));
    free(text);
    return false;
}

static bool run(FILE *const *streams, const char *folder, tl_error *err) {
    if (fflush(streams[SCRIPT]) != 0 || ferror(streams[SCRIPT]) ||
        fseek(streams[SCRIPT], 0, SEEK_SET) != 0)
        return tl_fail(err, TL_E_IO, "", "cannot write gnuplot's script: %s", strerror(errno));
    pid_t child;
    const int code = spawn(streams, folder, &child);
    if (code == ENOENT)
        return tl_fail(err, TL_E_ABSENT,
                       "install it (Debian and Ubuntu: gnuplot-nox) and report again",
                       "gnuplot is not on the PATH");
    if (code)
        return tl_fail(err, TL_E_DEVICE, check_gnuplot, "cannot start gnuplot: %s", strerror(code));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status == 0 || fail_with_messages(streams[MESSAGES], status, err);
}

static bool hand_out(const char *drawings, tl_plot *plots, size_t count, tl_error *err) {
    for (size_t i = 0; i < count; i++) {
        const char *start = strstr(drawings, "<svg");
        drawings = start ? strstr(start, "</svg>") : NULL;
        if (!drawings)
            return tl_fail(err, TL_E_DEVICE, check_gnuplot, "gnuplot drew %zu of %zu plots", i,
                           count);
        drawings += strlen("</svg>");
        plots[i].svg = strndup(start, (size_t)(drawings - start));
        if (!plots[i].svg) return tl_fail_memory(err);
    }
    return true;
}

static bool open_streams(FILE **streams, tl_error *err) {
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = open_in_memory();
        if (!streams[i])
            return tl_fail(err, TL_E_IO, "", "cannot make a file for gnuplot: %s", strerror(errno));
    }
    return true;
}

static void close_streams(FILE *const *streams) {
    for (int i = 0; i < STREAMS; i++)
        if (streams[i]) fclose(streams[i]);
}

bool tl_plots_draw(tl_plot *plots, size_t count, const tl_series_look *looks, tl_error *err) {
    if (!count) return true;
    FILE *streams[STREAMS] = {0};
    bool ok = open_streams(streams, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = tl_plot_write_script(&plots[i], looks, NULL, streams[SCRIPT], err);
    ok = ok && run(streams, NULL, err);
    char *drawings = ok ? read_all(streams[DRAWINGS]) : NULL;
    ok = ok && (drawings ? hand_out(drawings, plots, count, err) : tl_fail_memory(err));
    free(drawings);
    close_streams(streams);
    return ok;
}

bool tl_gnuplot_run_scripts(const char *folder, char *const *scripts, size_t count, tl_error *err) {
    FILE *streams[STREAMS] = {0};
    bool ok = open_streams(streams, err);
    for (size_t i = 0; ok && i < count; i++) fprintf(streams[SCRIPT], "load '%s'\n", scripts[i]);
    ok = ok && run(streams, folder, err);
    close_streams(streams);
    return ok;
}

void tl_plot_free(tl_plot *plot) {
    void *owned[] = {plot->title, plot->rows,   plot->points, plot->guides,
                     plot->marks, plot->labels, plot->svg};
    for (size_t i = 0; i < TL_COUNT(owned); i++) free(owned[i]);
}
