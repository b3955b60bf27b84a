#include "runners/process/guardian.h"
#include "runners/process/scratch.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_GROUPS = 4096, DYING_MICROSECONDS = 100000 };

static int lifeline = -1;
static pid_t guardian;

/* Reads group ids, negated to forget one, until the other end closes. */
static _Noreturn void guard(int fd) {
    setsid();
    prctl(PR_SET_NAME, "tl-guardian");
    for (int other = 0; other <= STDERR_FILENO; other++)
        if (other != fd) close(other);
    static pid_t groups[MAX_GROUPS];
    size_t count = 0;
    for (;;) {
        pid_t group;
        const ssize_t got = read(fd, &group, sizeof group);
        if (got < 0 && errno == EINTR) continue;
        if (got != sizeof group) break;
        if (group > 0 && count < MAX_GROUPS) groups[count++] = group;
        for (size_t i = 0; i < count; i++)
            if (groups[i] == -group) groups[i] = groups[--count];
    }
    for (size_t i = 0; i < count; i++) kill(-groups[i], SIGKILL);
    if (count > 0) usleep(DYING_MICROSECONDS); /* Until they have stopped writing. */
    tl_scratch_remove();
    _exit(0);
}

void tl_guardian_dismiss(void) {
    if (lifeline < 0) return;
    close(lifeline);
    lifeline = -1;
    waitpid(guardian, NULL, 0);
}

bool tl_guardian_start(tl_error *err) {
    if (lifeline >= 0) return true;
    tl_scratch_choose();
    int ends[2];
    const bool is_connected = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    guardian = is_connected ? fork() : -1;
    if (guardian < 0)
        return tl_fail(err, TL_E_IO, "raise the limits on processes and open files",
                       "cannot start a process: %s", strerror(errno));
    if (guardian == 0) {
        close(ends[0]);
        guard(ends[1]);
    }
    close(ends[1]);
    lifeline = ends[0];
    atexit(tl_guardian_dismiss);
    return true;
}

void tl_guardian_watch(pid_t group) { send(lifeline, &group, sizeof group, MSG_NOSIGNAL); }

void tl_guardian_forget(pid_t group) { tl_guardian_watch(-group); }
