/* IPC handles. On Linux a handle begins with a file descriptor of the process that made it. Newer
 * drivers also note that process in the handle, and fetch the descriptor themselves; older ones
 * expect the caller to have put one of its own in its place. */
#include "engine/backends/gpu/level-zero/api.h"
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FUNCTIONS(X)                                                                               \
    X(share, zeMemGetIpcHandle)                                                                    \
    X(open, zeMemOpenIpcHandle)                                                                    \
    X(close, zeMemCloseIpcHandle)

static struct { FUNCTIONS(TL_SYMBOL) } calls = {FUNCTIONS(TL_SYMBOL_NAME)};

#define CALL(err, function, ...)                                                                   \
    tl_ze_check(calls.function.call(__VA_ARGS__), calls.function.name, err)

enum { PROCESS_AT = 16 }; /* In the newer drivers' handles. */

typedef struct offer {
    ze_ipc_mem_handle_t handle;
    pid_t owner;
} offer;

_Static_assert(sizeof(offer) <= sizeof(tl_heap_handle), "the vendor's handle fits");

static bool bind_calls(tl_error *err) {
    static tl_library library = {.symbols = &calls, .symbols_size = sizeof calls};
    return tl_library_load_optional(&tl_ze_loader, &library, err);
}

static bool names_owner(const offer *made) {
    return memcmp(made->handle.data + PROCESS_AT, &made->owner, sizeof made->owner) == 0;
}

static bool share(void *device, void *buffer, tl_heap_handle *handle, tl_error *err) {
    offer made = {.owner = getpid()};
    if (!bind_calls(err) ||
        !CALL(err, share, ((tl_ze_device *)device)->context, buffer, &made.handle))
        return false;
    /* Under Yama, this lets the other children of our parent fetch the descriptor. */
    if (!names_owner(&made)) prctl(PR_SET_PTRACER, getppid());
    memcpy(handle->bytes, &made, sizeof made);
    return true;
}

static bool fetch_descriptor(offer *theirs, int *fd, tl_error *err) {
    memcpy(fd, theirs->handle.data, sizeof *fd);
    const int process = (int)syscall(SYS_pidfd_open, theirs->owner, 0);
    *fd = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, *fd, 0);
    const int code = errno;
    if (process >= 0) close(process);
    memcpy(theirs->handle.data, fd, sizeof *fd);
    return *fd >= 0 ||
           tl_fail(err, TL_E_UNSUPPORTED,
                   "it needs Linux 5.6, ranks with one parent, and a container that allows ptrace",
                   "pidfd_getfd cannot fetch another rank's memory: %s", strerror(code));
}

static bool open_handle(void *opened, const tl_heap_handle *handle, void **buffer, tl_error *err) {
    const tl_ze_device *device = opened;
    offer theirs;
    int fd = -1;
    memcpy(&theirs, handle->bytes, sizeof theirs);
    const bool ok = bind_calls(err) &&
                    (names_owner(&theirs) || fetch_descriptor(&theirs, &fd, err)) &&
                    CALL(err, open, device->context, device->handle, theirs.handle, 0, buffer);
    if (fd >= 0) close(fd);
    return ok;
}

static void close_handle(void *opened, void *buffer) {
    tl_ze_device *device = opened;
    tl_ze_wait_for_all(device);
    calls.close.call(device->context, buffer);
}

const tl_team_ops tl_ze_ipc = {
    .size = sizeof(tl_team_ops), .share = share, .open = open_handle, .close = close_handle};
