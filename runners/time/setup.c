#include "runners/time/setup.h"

#include "runners/process/interrupt.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* It stays unreaped, so that its process group stays ours. */
static bool has_succeeded(const tl_process *process) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOWAIT) == 0 &&
           info.si_code == CLD_EXITED && info.si_status == 0;
}

bool tl_setup_run(const char *flag, const char *const *words, int shown_on, tl_process *process,
                  tl_error *err) {
    *process = (tl_process){.output = -1};
    if (!words || tl_interrupted()) return true;
    const int output = shown_on ? dup(shown_on) : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (output < 0)
        return tl_fail(err, TL_E_IO, "raise the limit on open files", "cannot start %s: %s", flag,
                       strerror(errno));
    const bool started =
        tl_process_start(&(tl_process_spec){.argv = words, .answer = output}, process, err);
    close(output);
    if (!started) return tl_fail_within(err, "%s", flag);
    const bool has_ended = tl_process_wait(process, -1, INFINITY);
    if (!has_ended || has_succeeded(process)) {
        if (shown_on) tl_process_print_output(process, stderr);
        return true;
    }
    char end[128], printed[600];
    tl_process_end(process, 0);
    tl_process_take_output(process, printed, sizeof printed);
    return tl_fail(err, TL_E_DEVICE, "append '|| true' to it if that does not matter", "%s %s%s%s",
                   flag, tl_process_describe_end(process, end, sizeof end),
                   printed[0] ? "; it printed: " : "", printed);
}
