#include "runners/sampler/tracer.h"
#include "engine/base/clock.h"
#include "results/base/array.h"
#include "runners/process/account.h"
#include "runners/sampler/recording.h"
#include "runners/sampler/space.h"
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The mean seconds between ticks. They grow if the ticks would take more than a share of the time.
 */
static const double PERIOD = 1.25e-4, MOST_BUSY_SHARE = 0.4;

static const double FLUSH_SECONDS = 0.02; /* A worker is killed soon after its calls. */
static const double LATE = 2;             /* A tick is late after this many times its pause. */

/* A thread's stack pointer and program counter while it is blocked, in the kernel's words. */
typedef struct place {
    char text[48];
} place;

typedef struct thread {
    pid_t id;
    tl_space *space; /* It is NULL until its first sample. */
    int call_file;   /* Its file `syscall` in /proc. */
    bool is_asked;   /* It is on its way to a stop for this tick. */
    bool is_out;     /* It cannot stop: it is in vfork, is stopped by a signal, or is ending. */
    double since;    /* From when its next sample counts. */
    tl_account account;
    place blocked_at; /* At its last sample. It is empty if it was running. */
    bool was_blocked; /* At the sample before that. */
    char *frames;     /* Of its last sample. */
} thread;

typedef struct tracer {
    thread *threads;
    size_t count, asked;
    double tick;  /* When the latest began. */
    double pause; /* What was planned before it. */
} tracer;

bool tl_tracer_seize(pid_t child) {
    const long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                         PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                         PTRACE_O_EXITKILL;
    return ptrace(PTRACE_SEIZE, child, 0, options) == 0;
}

static thread *find(tracer *t, pid_t id) {
    for (size_t i = 0; i < t->count; i++)
        if (t->threads[i].id == id) return &t->threads[i];
    return NULL;
}

static void start_counting(thread *th) {
    th->account = tl_account_read(th->id);
    th->since = tl_now();
    th->blocked_at = (place){0};
}

static thread *add(tracer *t, pid_t id) {
    thread *th = tl_must_have(tl_append(&t->threads, &t->count, sizeof *th));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/syscall", (int)id);
    *th = (thread){.id = id, .call_file = open(path, O_RDONLY | O_CLOEXEC)};
    start_counting(th);
    return th;
}

static void stop_expecting(tracer *t, thread *th) {
    t->asked -= th->is_asked;
    th->is_asked = false;
}

static void forget(tracer *t, pid_t id) {
    thread *th = find(t, id);
    if (!th) return;
    stop_expecting(t, th);
    tl_space_release(th->space);
    if (th->call_file >= 0) close(th->call_file);
    free(th->frames);
    t->count--;
    *th = t->threads[t->count];
}

/* The file has "running", or a system call's number and arguments and then the place. */
static place find_place(const thread *th) {
    char text[256];
    place found = {0};
    const ssize_t length = pread(th->call_file, text, sizeof text - 1, 0);
    const char *last = length > 0 ? memrchr(text, ' ', (size_t)length) : NULL;
    const char *before = last ? memrchr(text, ' ', (size_t)(last - text)) : NULL;
    if (before)
        snprintf(found.text, sizeof found.text, "%.*s", (int)(text + length - before), before);
    return found;
}

static void write_sample(const thread *th, double seconds, double unseen, bool waits) {
    fprintf(tl_recording, "%c %.9f %.9f %d%s\n", TL_LINE_SAMPLE, seconds, unseen, waits,
            th->frames);
}

/* After its last sample it took one timeslice to go back into the same system call. */
static bool still_waits(const thread *th, const place *now) {
    return now->text[0] && strcmp(now->text, th->blocked_at.text) == 0 &&
           tl_account_read(th->id).timeslices <= th->account.timeslices + 1;
}

static void begin_tick(tracer *t) {
    const double now = tl_now();
    fprintf(tl_recording, "%c %.9f %.9f\n", TL_LINE_TICK, t->tick, now);
    if (floor(now / FLUSH_SECONDS) > floor(t->tick / FLUSH_SECONDS)) fflush(tl_recording);
    t->tick = now;
    for (thread *th = t->threads; th < t->threads + t->count; th++) {
        if (th->is_out) continue;
        const place blocked_at = find_place(th);
        if (still_waits(th, &blocked_at)) {
            write_sample(th, fmax(now - th->since, 0), 0, true);
            th->since = now;
            continue;
        }
        th->was_blocked = th->blocked_at.text[0] != '\0';
        th->blocked_at = blocked_at;
        th->is_asked = ptrace(PTRACE_INTERRUPT, th->id, 0, 0) == 0;
        t->asked += th->is_asked;
    }
}

/* Without the kernel's account, fmax leaves the time by the clock. */
static void take_sample(const tracer *t, thread *th) {
    const tl_account account = tl_account_read(th->id);
    const double queued = fmax(account.queued - th->account.queued, 0);
    const double interval = fmax(t->tick - th->since, 0);
    const double seconds = fmax(fmax(interval - queued, account.running - th->account.running), 0);
    /* What it ran beyond the interval was spent in the kernel, at the very place where it stopped.
     */
    const double unseen = fmax(fmin(seconds, interval) - LATE * t->pause, 0);
    /* One that has only just woken spent the time where it was before. */
    const bool waits = th->blocked_at.text[0] != '\0';
    const bool has_just_woken = th->was_blocked && !waits && th->frames &&
                                account.running - th->account.running < seconds / 2;
    if (has_just_woken) write_sample(th, seconds, 0, true);
    if (!th->space) th->space = tl_space_of(th->id);
    free(th->frames);
    th->frames = tl_space_frames(th->space, th->id);
    if (!has_just_woken) write_sample(th, seconds, unseen, waits);
    th->account = account;
    th->since = tl_now();
}

/* What a thread ran after its last sample is all unseen. */
static void note_exit(thread *th) {
    const double seconds = tl_account_read(th->id).running - th->account.running;
    if (th->frames && seconds > 0) write_sample(th, seconds, seconds, false);
}

/* The thread that called exec now has its process's id, and the others are gone. */
static thread *note_exec(tracer *t, pid_t id) {
    unsigned long former = 0;
    ptrace(PTRACE_GETEVENTMSG, id, 0, &former);
    forget(t, (pid_t)former);
    forget(t, id);
    tl_space_retire(id);
    return add(t, id);
}

static void handle_stop(tracer *t, pid_t id, int status) {
    const int event = status >> 16, number = WSTOPSIG(status);
    thread *th = find(t, id);
    if (event == PTRACE_EVENT_EXEC) th = note_exec(t, id);
    if (!th) th = add(t, id);
    const bool is_paused = event == PTRACE_EVENT_STOP && number != SIGTRAP;
    /* Any stop takes the place of the one that was asked for. */
    if (th->is_asked && !is_paused && event != PTRACE_EVENT_EXIT) take_sample(t, th);
    if (event == PTRACE_EVENT_EXIT) note_exit(th);
    stop_expecting(t, th);
    if (th->is_out) start_counting(th);
    th->is_out = is_paused || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_EXIT;
    ptrace(is_paused ? PTRACE_LISTEN : PTRACE_CONT, id, 0, (long)(event ? 0 : number));
}

/* On a busy CPU, the scheduler lets a task in at once if it asks for short timeslices. */
static void ask_to_wake_on_time(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_nanoseconds, deadline, period;
    } attributes;
    prctl(PR_SET_TIMERSLACK, 1);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
    attributes.slice_nanoseconds = 100000;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* At random, so that the ticks keep no step with a loop of the program's. */
static double choose_pause(double tick_cost) {
    return fmax(PERIOD, tick_cost / MOST_BUSY_SHARE - tick_cost) * (0.5 + drand48());
}

static void await_event(const sigset_t *child_signal, double until) {
    const double left = fmin(fmax(until - tl_now(), 0), 0.5);
    sigtimedwait(child_signal, NULL, &(struct timespec){.tv_nsec = (long)(1e9 * left)});
}

int tl_tracer_run(pid_t child) {
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    ask_to_wake_on_time();
    srand48(child);
    tracer t = {.tick = tl_now(), .pause = PERIOD};
    add(&t, child)->is_out = true; /* Until it has become the program. */
    double due = t.tick + PERIOD, cpu = 0, tick_cost = 0;
    for (bool is_in_tick = false;;) {
        if (is_in_tick && !t.asked) {
            is_in_tick = false;
            /* Reading a new library makes one tick dear, which says nothing of the next. */
            const double cost = tl_cpu_time(CLOCK_THREAD_CPUTIME_ID) - cpu;
            t.pause = choose_pause(fmin(cost, tick_cost));
            due = tl_now() + t.pause;
            tick_cost = cost;
        }
        if (!is_in_tick && tl_now() >= due) {
            is_in_tick = true;
            cpu = tl_cpu_time(CLOCK_THREAD_CPUTIME_ID);
            begin_tick(&t);
            continue;
        }
        int status;
        const pid_t id = waitpid(-1, &status, __WALL | (is_in_tick ? 0 : WNOHANG));
        if (id < 0 && errno != EINTR) tl_give_up("the sampler lost the program");
        if (id <= 0) {
            await_event(&child_signal, due);
        } else if (WIFSTOPPED(status)) {
            handle_stop(&t, id, status);
        } else if (id == child) {
            free(t.threads);
            return status;
        } else {
            forget(&t, id);
        }
    }
}
