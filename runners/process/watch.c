/* A seccomp filter belongs to one thread and to what that thread starts. So each watched process is
 * started by a thread that is made for it, and the rest of the harness stays unfiltered. */
#include "runners/process/watch.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

struct tl_watch {
    bool on;
    int events; /* An epoll set of `stop` and a listener for each filter that is in use. */
    int stop;
    pthread_t server;
    atomic_int listener_count;
    atomic_bool saw_connection;
    _Atomic(const char *) blind_spot;
    pthread_mutex_t lock; /* It guards `paths`. */
    json_object *paths;
};

enum { NONE = -1 };

/* A watched system call, and which of its arguments are what. */
static const struct call {
    int number;
    int folder, path, flags;
    int use;
} calls[] = {
#ifdef SYS_open
    {SYS_open, NONE, 0, 1, TL_FILE_READ},
#endif
    {SYS_openat, 0, 1, 2, TL_FILE_READ},      {SYS_openat2, 0, 1, NONE, TL_FILE_READ},
    {SYS_execve, NONE, 0, NONE, TL_FILE_RUN}, {SYS_execveat, 0, 1, NONE, TL_FILE_RUN},
    {SYS_connect, NONE, 1, NONE, 0},
};

static void note_path(tl_watch *watch, const char *path, int use) {
    pthread_mutex_lock(&watch->lock);
    const int earlier = json_object_get_int(json_object_object_get(watch->paths, path));
    json_object_object_add(watch->paths, path, json_object_new_int(earlier | use));
    pthread_mutex_unlock(&watch->lock);
}

static bool read_link(unsigned thread, const char *name, char target[PATH_MAX]) {
    char link[64];
    snprintf(link, sizeof link, "/proc/%u/%s", thread, name);
    const ssize_t length = readlink(link, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The text may end just before memory that is not mapped, so a short read is no failure. */
static bool read_memory(tl_watch *watch, unsigned thread, uint64_t address, char text[PATH_MAX]) {
    char name[64];
    snprintf(name, sizeof name, "/proc/%u/mem", thread);
    const int memory = open(name, O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        if (errno == EACCES) watch->blind_spot = "the kernel hid the memory of a process";
        return false;
    }
    const ssize_t length = pread(memory, text, PATH_MAX - 1, (off_t)address);
    close(memory);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool find_start(const struct seccomp_notif *request, const struct call *call,
                       char folder[PATH_MAX]) {
    const int fd = call->folder == NONE ? AT_FDCWD : (int)request->data.args[call->folder];
    char name[32] = "cwd";
    if (fd != AT_FDCWD) snprintf(name, sizeof name, "fd/%d", fd);
    return read_link(request->pid, name, folder);
}

static void note_call(tl_watch *watch, const struct seccomp_notif *request,
                      const struct call *call) {
    char given[PATH_MAX] = "", folder[PATH_MAX] = "", path[2 * PATH_MAX];
    if (!read_memory(watch, request->pid, request->data.args[call->path], given)) return;
    if (call->number == SYS_connect) {
        /* The C library tries the name service's cache whenever it looks up a user. */
        if (!strstr(given + offsetof(struct sockaddr_un, sun_path), "/nscd/"))
            watch->saw_connection = true;
        return;
    }
    if (given[0] != '/' && !find_start(request, call, folder)) return;
    snprintf(path, sizeof path, "%s%s%s", folder, folder[0] && given[0] ? "/" : "", given);
    const bool writes =
        call->flags != NONE && (request->data.args[call->flags] & O_ACCMODE) != O_RDONLY;
    note_path(watch, path, writes ? TL_FILE_WRITTEN : call->use);
    /* The kernel starts a script's interpreter without a call. */
    if (read_link(request->pid, "exe", path)) note_path(watch, path, TL_FILE_RUN);
}

static void answer(tl_watch *watch, int listener, bool take_notes) {
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return;
    for (size_t i = 0; take_notes && i < TL_COUNT(calls); i++)
        if (calls[i].number == request.data.nr) note_call(watch, &request, &calls[i]);
    struct seccomp_notif_resp reply = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

/* Waits for one event and deals with it. Returns false if that was the request to stop. */
static bool serve_one(tl_watch *watch, bool take_notes) {
    struct epoll_event event;
    if (epoll_wait(watch->events, &event, 1, -1) != 1) return errno == EINTR;
    if (event.data.fd == watch->stop) return false;
    if (event.events & EPOLLIN) {
        answer(watch, event.data.fd, take_notes);
    } else if (event.events & EPOLLHUP) {
        epoll_ctl(watch->events, EPOLL_CTL_DEL, event.data.fd, NULL);
        close(event.data.fd);
        watch->listener_count--;
    }
    return true;
}

static void *serve(void *watch) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (serve_one(watch, true)) continue;
    return NULL;
}

static bool listen_to(const tl_watch *watch, int fd) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    return epoll_ctl(watch->events, EPOLL_CTL_ADD, fd, &event) == 0;
}

tl_watch *tl_watch_new(tl_error *err) {
    tl_watch *watch = malloc(sizeof *watch);
    if (!watch) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    *watch = (tl_watch){.on = true,
                        .events = epoll_create1(EPOLL_CLOEXEC),
                        .stop = eventfd(0, EFD_CLOEXEC),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .paths = json_object_new_object()};
    if (watch->paths && listen_to(watch, watch->stop) &&
        pthread_create(&watch->server, NULL, serve, watch) == 0)
        return watch;
    close(watch->events);
    close(watch->stop);
    json_object_put(watch->paths);
    free(watch);
    tl_error_set(err, TL_E_IO, "raise the limits on threads and open files",
                 "cannot start the thread that notes which files are loaded");
    return NULL;
}

/* Closes every descriptor but the listeners and their epoll set. */
static void keep_only_listeners(const tl_watch *watch) {
    enum { MOST_DESCRIPTORS = 4096 };
    epoll_ctl(watch->events, EPOLL_CTL_DEL, watch->stop, NULL);
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
        if (fd != watch->events && epoll_ctl(watch->events, EPOLL_CTL_MOD, fd, &event) != 0)
            close(fd);
    }
}

/* A program may leave a daemon behind, such as a build server, which could open no file once its
 * listener had gone. A process of ours goes on answering for as long as there is one. */
static void outlive_daemons(tl_watch *watch) {
    const pid_t child = fork();
    if (child > 0) waitpid(child, NULL, 0);
    if (child != 0) return;
    if (fork() != 0) _exit(0);
    setsid();
    prctl(PR_SET_NAME, "tl-watch");
    (void)!chdir("/");
    keep_only_listeners(watch);
    while (watch->listener_count > 0 && serve_one(watch, false)) continue;
    _exit(0);
}

void tl_watch_free(tl_watch *watch) {
    if (!watch) return;
    eventfd_write(watch->stop, 1);
    pthread_join(watch->server, NULL);
    if (watch->listener_count > 0) outlive_daemons(watch);
    close(watch->events);
    close(watch->stop);
    json_object_put(watch->paths);
    free(watch);
}

void tl_watch_switch(tl_watch *watch, bool on) { watch->on = on; }

/* Filters the calling thread, and returns the listener or -1. */
static int install_filter(void) {
    enum { COUNT = TL_COUNT(calls) };
    struct sock_filter steps[COUNT + 3] = {
        [0] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [COUNT + 2] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)};
    for (int i = 0; i < COUNT; i++)
        steps[i + 1] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, COUNT - i, 0);
    const struct sock_fprog filter = {TL_COUNT(steps), steps};
    /* The last flag does nothing here, but a kernel that cannot let a call go on refuses it. */
    const unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                           SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

typedef struct spawning {
    tl_watch *watch;
    int (*spawn)(void *context);
    void *context;
    int result;
} spawning;

static void *spawn_filtered(void *argument) {
    spawning *s = argument;
    const int listener = install_filter();
    if (listener < 0) {
        s->watch->blind_spot = "this system does not offer seccomp notifications (Linux 5.7)";
    } else if (listen_to(s->watch, listener)) {
        s->watch->listener_count++;
    } else {
        s->result = errno;
        close(listener);
        return NULL;
    }
    s->result = s->spawn(s->context);
    return NULL;
}

int tl_watch_spawn(tl_watch *watch, int (*spawn)(void *context), void *context) {
    if (!watch || !watch->on) return spawn(context);
    spawning s = {watch, spawn, context, 0};
    pthread_t thread;
    const int failure = pthread_create(&thread, NULL, spawn_filtered, &s);
    if (failure) return failure;
    pthread_join(thread, NULL);
    return s.result;
}

json_object *tl_watch_take(tl_watch *watch) {
    pthread_mutex_lock(&watch->lock);
    json_object *paths = watch->paths;
    watch->paths = json_object_new_object();
    pthread_mutex_unlock(&watch->lock);
    return paths;
}

const char *tl_watch_blind_spot(tl_watch *watch) { return watch->blind_spot; }

bool tl_watch_saw_connection(tl_watch *watch) { return watch->saw_connection; }
