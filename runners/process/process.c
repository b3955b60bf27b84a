#include "runners/process/process.h"
#include "engine/base/clock.h"
#include "results/secrets/secrets.h"
#include "runners/process/guardian.h"
#include "runners/process/interrupt.h"
#include "runners/process/watch.h"
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PADDING = 4096, CHECK_ALIVE_MS = 100, ASK_SECONDS = 30 };
static const char RESET_PEAK[] = "5"; /* See clear_refs in proc(5). */

static size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words && words[count]) count++;
    return count;
}

static void apply_change(const char **env, size_t *count, const char *change) {
    const size_t name_length = strcspn(change, "=");
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (strncmp(env[i], change, name_length) != 0 || env[i][name_length] != '=')
            env[kept++] = env[i];
    if (change[name_length]) env[kept++] = change;
    env[kept] = NULL;
    *count = kept;
}

static const char **make_environment(const tl_process_spec *spec) {
    size_t count = count_words((const char *const *)environ), capacity = count + 2;
    for (size_t list = 0; list < TL_COUNT(spec->env); list++)
        capacity += count_words(spec->env[list]);
    const char **env = calloc(capacity, sizeof *env);
    if (!env) return NULL;
    memcpy(env, environ, count * sizeof *env);
    for (size_t list = 0; list < TL_COUNT(spec->env); list++)
        for (const char *const *change = spec->env[list]; change && *change; change++)
            apply_change(env, &count, *change);
    if (spec->vary_layout) {
        static char padding[sizeof "TRUELINE_PADDING=" + MOST_PADDING];
        snprintf(padding, sizeof padding, "TRUELINE_PADDING=%*s",
                 (int)fmod(tl_now() * 1e9, MOST_PADDING), "");
        apply_change(env, &count, padding);
    }
    return env;
}

static void add_descriptors(posix_spawn_file_actions_t *actions, const tl_process_spec *spec,
                            int output) {
    /* By way of higher numbers, since one descriptor may sit where another is going. */
    const int count = (int)spec->shared_count;
    int spare = MAX(TL_PROCESS_FIRST_SHARED_FD + count, MAX(output, spec->answer) + 1);
    for (int i = 0; i < count; i++) spare = MAX(spare, spec->shared[i] + 1);
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(actions, spec->shared[i], spare + i);
    posix_spawn_file_actions_adddup2(actions, spec->answer > 0 ? spec->answer : output,
                                     STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (int i = 0; i < count; i++) {
        posix_spawn_file_actions_adddup2(actions, spare + i, TL_PROCESS_FIRST_SHARED_FD + i);
        posix_spawn_file_actions_addclose(actions, spare + i);
    }
}

typedef struct child {
    const tl_process_spec *spec;
    int output;
    pid_t pid;
} child;

static int spawn(void *context) {
    child *c = context;
    const tl_process_spec *spec = c->spec;
    const char **env = make_environment(spec);
    if (!env) return ENOMEM;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    add_descriptors(&actions, spec, c->output);
    if (spec->folder) posix_spawn_file_actions_addchdir_np(&actions, spec->folder);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    const int code = posix_spawnp(&c->pid, spec->argv[0], &actions, &attributes,
                                  (char *const *)spec->argv, (char *const *)env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(env);
    return code;
}

static FILE *open_about(pid_t pid, const char *name, const char *mode) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return fopen(path, mode);
}

static void tell_kernel(pid_t pid, const char *name, const char *value) {
    FILE *file = open_about(pid, name, "we");
    if (!file) return;
    fputs(value, file);
    fclose(file);
}

void tl_process_forget_peak(const tl_process *process) {
    tell_kernel(process->pid, "clear_refs", RESET_PEAK);
}

double tl_process_peak(const tl_process *process) {
    static const char key[] = "VmHWM:";
    FILE *file = open_about(process->pid, "status", "re");
    double kibibytes = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0) kibibytes = strtod(line + strlen(key), NULL);
    if (file) fclose(file);
    return 1024 * kibibytes;
}

double tl_process_page_faults(const tl_process *process) {
    enum { FIELDS_AFTER_NAME = 8 };
    FILE *file = open_about(process->pid, "stat", "re");
    char line[1024] = "";
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file) fclose(file);
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++) field = strchr(field + 1, ' ');
    return field ? strtod(field, NULL) : 0;
}

bool tl_process_start(const tl_process_spec *spec, tl_process *process, tl_error *err) {
    assert(spec->argv[0] && spec->shared_count <= TL_PROCESS_MAX_SHARED);
    *process = (tl_process){.output = -1};
    if (!tl_guardian_start(err)) return false;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return tl_fail(err, TL_E_IO, "raise the limit on open files", "cannot make a pipe: %s",
                       strerror(errno));
    child started = {spec, ends[1], 0};
    const int code = tl_watch_spawn(spec->watch, spawn, &started);
    const pid_t pid = started.pid;
    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        return tl_fail(err, code == ENOENT ? TL_E_ABSENT : TL_E_IO,
                       "check that the program is there and executable", "cannot start '%s': %s",
                       spec->argv[0], strerror(code));
    }
    tl_guardian_watch(pid);
    /* When memory runs out, the kernel should kill the child and spare the harness. */
    tell_kernel(pid, "oom_score_adj", "1000");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    process->pid = pid;
    process->output = ends[0];
    return true;
}

static void keep_tail(tl_process *process, const char *bytes, size_t count) {
    const size_t capacity = TL_PROCESS_TAIL;
    process->tail_is_cut |= process->tail_length + count > capacity;
    if (count > capacity) {
        bytes += count - capacity;
        count = capacity;
    }
    const size_t kept =
        process->tail_length < capacity - count ? process->tail_length : capacity - count;
    memmove(process->tail, process->tail + process->tail_length - kept, kept);
    memcpy(process->tail + kept, bytes, count);
    process->tail_length = kept + count;
}

void tl_process_drain(tl_process *process) {
    /* One pipe's worth, so that an endless talker cannot keep us from its deadline. */
    char bytes[1 << 16];
    const ssize_t got = process->output >= 0 ? read(process->output, bytes, sizeof bytes) : -1;
    if (got > 0) keep_tail(process, bytes, (size_t)got);
    if (got == 0) {
        close(process->output);
        process->output = -1;
    }
}

/* Empties the tail and returns its text, masked, which holds until the process is next drained. */
static char *take_masked_tail(tl_process *process) {
    tl_process_drain(process);
    char *text = process->tail;
    for (size_t i = 0; i < process->tail_length; i++)
        if (!text[i]) text[i] = ' ';
    text[process->tail_length] = '\0';
    if (process->tail_is_cut) text = tl_drop_cut_word(text);
    process->tail_length = 0;
    process->tail_is_cut = false;
    tl_mask(text);
    return text;
}

void tl_process_print_output(tl_process *process, FILE *out) {
    fputs(take_masked_tail(process), out);
}

void tl_process_take_output(tl_process *process, char *text, size_t capacity) {
    char *line = take_masked_tail(process);
    size_t length = 0;
    for (size_t i = 0; line[i]; i++) {
        const bool blank = (unsigned char)line[i] <= ' ';
        if (!blank || (length > 0 && line[length - 1] != ' '))
            line[length++] = blank ? ' ' : line[i];
    }
    if (length > 0 && line[length - 1] == ' ') length--;
    size_t start = length < capacity ? 0 : length + sizeof "..." - capacity;
    while (start < length && (line[start] & 0xc0) == 0x80) start++;
    snprintf(text, capacity, "%s%.*s", length < capacity ? "" : "...", (int)(length - start),
             line + start);
}

/* It is left unreaped, which keeps its group's id from being given to another. */
bool tl_process_has_exited(const tl_process *process) {
    siginfo_t info = {0};
    return process->pid == 0 ||
           waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

bool tl_process_wait(tl_process *process, int fd, double timeout) {
    const double deadline = tl_now() + timeout;
    while (!tl_process_has_exited(process)) {
        if (tl_interrupted() || tl_now() > deadline) return false;
        struct pollfd fds[] = {{fd, POLLIN, 0}, {process->output, POLLIN, 0}};
        /* To poll, a time below zero would mean for ever. */
        const double left_ms = fmax(ceil(1e3 * (deadline - tl_now())), 0);
        const bool is_ending = fd < 0 && process->output < 0; /* Its output has ended. */
        poll(fds, TL_COUNT(fds), is_ending ? 1 : (int)fmin(left_ms, CHECK_ALIVE_MS));
        if (fds[1].revents) tl_process_drain(process);
        if (fds[0].revents) break;
    }
    return true;
}

static void signal_group(const tl_process *process, int number) {
    if (process->pid > 0) kill(-process->pid, number);
}

void tl_process_pause(const tl_process *process) { signal_group(process, SIGSTOP); }

void tl_process_resume(const tl_process *process) { signal_group(process, SIGCONT); }

bool tl_process_end(tl_process *process, double grace) {
    if (process->pid == 0) return true;
    tl_process_resume(process);
    const double deadline = tl_now() + grace;
    bool exited = tl_process_has_exited(process);
    while (!exited && tl_now() < deadline) {
        poll(&(struct pollfd){process->output, POLLIN, 0}, 1, 1);
        tl_process_drain(process);
        exited = tl_process_has_exited(process);
    }
    signal_group(process, SIGKILL);
    kill(process->pid, SIGKILL); /* It may have left its group. */
    tl_guardian_forget(process->pid);
    while (waitpid(process->pid, &process->status, 0) < 0 && errno == EINTR) {
    }
    process->pid = 0;
    tl_process_drain(process);
    if (process->output >= 0) close(process->output);
    process->output = -1;
    return exited;
}

const char *tl_process_describe_end(const tl_process *process, char *text, size_t capacity) {
    if (WIFEXITED(process->status)) {
        snprintf(text, capacity, "exited with status %d", WEXITSTATUS(process->status));
        return text;
    }
    const int number = WTERMSIG(process->status);
    const char *name = sigabbrev_np(number);
    snprintf(text, capacity, "%s SIG%s (%s)", number == SIGKILL ? "was ended by" : "crashed with",
             name ? name : "",
             number == SIGKILL ? "perhaps for want of memory" : strsignal(number));
    return text;
}

bool tl_process_ask(const char *const *argv, char *text, size_t capacity) {
    tl_process process;
    if (!tl_process_start(&(tl_process_spec){.argv = argv}, &process, &(tl_error){0})) return false;
    const bool exited = tl_process_end(&process, ASK_SECONDS);
    tl_process_take_output(&process, text, capacity);
    return exited && process.status == 0;
}
