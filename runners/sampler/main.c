/* `sampler RECORDING PROGRAM [ARGUMENT...]` runs a program, samples the stacks of all its threads
 * and descendants, and ends as the program did. It uses ptrace(2), which a parent may do without
 * any privilege. It is a process of its own, since a tracer's waits would mix with the harness's.
 */
#include "runners/sampler/recording.h"
#include "runners/sampler/tracer.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* LeakSanitizer fails in a traced program, since it wants to trace that itself. */
static void turn_off_leak_checks(void) {
    const char *before = getenv("LSAN_OPTIONS");
    char *options;
    if (asprintf(&options, "%s:detect_leaks=0", before ? before : "") < 0) return;
    setenv("LSAN_OPTIONS", options, 1);
    free(options);
}

/* Waits until it is traced, which the parent says by closing the pipe. */
static _Noreturn void become(char **argv, const int gate[2]) {
    char byte;
    close(gate[1]);
    if (read(gate[0], &byte, 1) != 0) _exit(127);
    close(gate[0]);
    turn_off_leak_checks();
    execvp(argv[0], argv);
    fprintf(stderr, "cannot start '%s': %s\n", argv[0], strerror(errno));
    _exit(127);
}

/* A worker's channel must close when the worker closes it. */
static void close_inherited(int first_own) {
    for (int fd = STDERR_FILENO + 1; fd < first_own; fd++) close(fd);
}

/* It keeps two files open for each thread. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static int end_like(int status) {
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    tl_recording = argc > 2 ? fopen(argv[1], "we") : NULL;
    if (!tl_recording) {
        fputs("this program is started by trueline\n", stderr);
        return 2;
    }
    int gate[2];
    if (pipe(gate) != 0) tl_give_up("cannot make a pipe");
    const pid_t child = fork();
    if (child < 0) tl_give_up("cannot start a process");
    if (child == 0) become(argv + 2, gate);
    close_inherited(fileno(tl_recording));
    allow_many_files();
    if (!tl_tracer_seize(child)) {
        const int cause = errno;
        kill(child, SIGKILL);
        errno = cause;
        tl_give_up("this system does not let a process trace its own children with ptrace");
    }
    close(gate[0]);
    close(gate[1]);
    const int status = tl_tracer_run(child);
    fprintf(tl_recording, "%c \n", TL_LINE_END);
    fclose(tl_recording);
    return end_like(status);
}
