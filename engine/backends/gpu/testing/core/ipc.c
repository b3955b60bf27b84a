#include "engine/backends/gpu/testing/core/ipc.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct contents {
    int32_t fd, owner;
    uint64_t inode, unused, size;
    int32_t device;
} contents;

static char *map_content(int fd, size_t size) {
    char *block = mmap(NULL, size + 2 * SIM_GUARD, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (block == MAP_FAILED) sim_die("cannot map shared memory");
    return block + SIM_GUARD;
}

static void move_to_file(sim_allocation *found) {
    const size_t whole = found->size + 2 * SIM_GUARD;
    sim_finish_users(found);
    found->file = memfd_create("simulated-gpu", MFD_CLOEXEC);
    if (found->file < 0 || write(found->file, found->bytes - SIM_GUARD, whole) != (ssize_t)whole)
        sim_die("cannot make shared memory");
    free(found->bytes - SIM_GUARD);
    found->bytes = map_content(found->file, found->size);
    found->is_shared = true;
}

sim_status sim_ipc_share(const sim_context *context, const void *address, void *handle) {
    sim_allocation *found = sim_allocation_at(address);
    if (!found || found->address != address || found->address == found->bytes || found->is_opened)
        return sim_violation(SIM_INVALID_VALUE, "no device allocation of ours begins at %p",
                             address);
    SIM_TRY(sim_check(found, SIM_ALLOCATION, context));
    if (!found->is_shared) move_to_file(found);
    struct stat file;
    fstat(found->file, &file);
    const contents made = {found->file, getpid(), file.st_ino, 0, found->size, context->device};
    memcpy(memset(handle, 0, SIM_IPC_HANDLE_BYTES), &made, sizeof made);
    return SIM_OK;
}

sim_status sim_ipc_open(const sim_context *context, const void *handle, bool is_local,
                        void *address) {
    contents given;
    char path[64];
    struct stat file;
    memcpy(&given, handle, sizeof given);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", is_local ? getpid() : given.owner, given.fd);
    if (given.owner == getpid() || stat(path, &file) != 0 || file.st_ino != given.inode)
        return sim_violation(SIM_INVALID_HANDLE, "not a handle of another process's memory");
    if (sim_setup.lacks_peer_access && given.device != context->device)
        return sim_violation(SIM_INVALID_DEVICE, "the memory is of a device that is no peer");
    sim_allocation *made = sim_new(SIM_ALLOCATION, context, sizeof *made);
    made->file = open(path, O_RDWR | O_CLOEXEC);
    flock(made->file, LOCK_SH);
    made->is_opened = true;
    made->size = given.size;
    made->bytes = map_content(made->file, made->size);
    made->address = sim_take_addresses(made->size);
    memcpy(address, &made->address, sizeof made->address);
    return SIM_OK;
}

bool sim_ipc_release(const sim_allocation *allocation) {
    const bool is_alone = allocation->is_opened || flock(allocation->file, LOCK_EX | LOCK_NB) == 0;
    munmap(allocation->bytes - SIM_GUARD, allocation->size + 2 * SIM_GUARD);
    close(allocation->file);
    return is_alone;
}

sim_status sim_ipc_close(const sim_context *context, const void *address) {
    sim_allocation *found = sim_allocation_at(address);
    if (!found || found->address != address || !found->is_opened)
        return sim_violation(SIM_INVALID_VALUE, "no handle was opened at %p", address);
    const sim_allocation gone = *found;
    SIM_TRY(sim_check(found, SIM_ALLOCATION, context));
    SIM_TRY(sim_delete(found));
    sim_give_back_addresses(gone.address, gone.size);
    sim_ipc_release(&gone);
    return SIM_OK;
}
