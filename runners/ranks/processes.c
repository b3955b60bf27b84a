#include "runners/ranks/processes.h"
#include "engine/base/clock.h"
#include "engine/core/handles.h"
#include "runners/process/cpus.h"
#include "runners/process/paths.h"
#include <assert.h>
#include <hwloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const double END_SECONDS = 5;

enum { LINK = 160, LOOK_MICROSECONDS = 500, NOT_FOUND_STATUS = 127 };

static tl_rank_process *add_process(tl_rank_group *group, int arena_fd, char link[LINK],
                                    tl_error *err) {
    assert(group->process_count < TL_JOB_RANKS);
    tl_rank_process *process = &group->processes[group->process_count];
    group->process_count++;
    *process = (tl_rank_process){.requests = {-1, -1}, .answers = {-1, -1}};
    struct stat board;
    if (pipe2(process->requests, O_CLOEXEC) != 0 || pipe2(process->answers, O_CLOEXEC) != 0 ||
        fstat(group->board, &board) != 0) {
        tl_error_set(err, TL_E_IO, "raise the limit on open files", "cannot connect to a rank: %s",
                     strerror(errno));
        return NULL;
    }
    snprintf(link, LINK, "%llu:%llu:%d:%d:%d:%d:%d", tl_link_boot(),
             (unsigned long long)board.st_ino, (int)getpid(), group->board, arena_fd,
             process->requests[0], process->answers[1]);
    return process;
}

/* A launcher stays out of the worker's process group, which the harness kills outright. It is asked
 * to end instead, so that it removes its library's shared segments. */
static bool start(tl_rank_process *process, const char *const *argv, bool is_launcher,
                  tl_error *err) {
    const pid_t worker = getpid(), pid = fork();
    if (pid < 0)
        return tl_fail(err, TL_E_IO, "raise the limit on processes", "cannot start a rank: %s",
                       strerror(errno));
    if (pid == 0) {
        if (is_launcher) setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, is_launcher ? SIGTERM : SIGKILL);
        if (getppid() == worker) execvp(argv[0], (char *const *)argv);
        _exit(NOT_FOUND_STATUS);
    }
    process->pid = pid;
    return true;
}

/* A core for each rank if there are enough, as MPI's launchers do it. */
static void pin_ranks(const tl_rank_group *group) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                           HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_load(topology) == 0 &&
        hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) >= group->process_count)
        for (int rank = 0; rank < group->process_count; rank++) {
            hwloc_obj_t core = hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, (unsigned)rank);
            if (core) tl_cpu_pin(group->processes[rank].pid, hwloc_bitmap_first(core->cpuset));
        }
    hwloc_topology_destroy(topology);
}

static bool start_ranks(tl_rank_group *group, const tl_server *server, tl_error *err) {
    char device[16], number[16], link[LINK];
    const char *const argv[] = {tl_path_self(), "rank", server->module, device, number, link, NULL};
    snprintf(device, sizeof device, "%d", server->device->index);
    for (int rank = 0; rank < group->job.ranks; rank++) {
        snprintf(number, sizeof number, "%d", rank);
        tl_rank_process *process = add_process(group, server->arena_fd, link, err);
        if (!process || !start(process, argv, false, err)) return false;
    }
    if (tl_device_is_host(server->device)) pin_ranks(group);
    return true;
}

static bool start_launcher(tl_rank_group *group, const tl_server *server, tl_error *err) {
    char link[LINK];
    json_object *words =
        tl_launcher_command(server->module, server->options, group->job.ranks, err);
    if (!words) return false;
    const size_t count = tl_json_length(words);
    const char **argv = calloc(count + 2, sizeof *argv);
    bool ok = argv || tl_fail_memory(err);
    if (ok) {
        for (size_t i = 0; i < count; i++)
            argv[i] = json_object_get_string(json_object_array_get_idx(words, i));
        argv[count] = link;
        tl_rank_process *process = add_process(group, server->arena_fd, link, err);
        ok = process && start(process, argv, true, err);
    }
    free(argv);
    json_object_put(words);
    return ok;
}

bool tl_rank_processes_start(tl_rank_group *group, const tl_server *server, tl_error *err) {
    group->is_launched = !server->device;
    return group->is_launched ? start_launcher(group, server, err)
                              : start_ranks(group, server, err);
}

bool tl_rank_process_has_ended(tl_rank_process *process) {
    if (process->pid && waitpid(process->pid, &process->status, WNOHANG) != 0) process->pid = 0;
    return process->pid == 0;
}

static void await_all(tl_rank_group *group) {
    const double deadline = tl_now() + END_SECONDS;
    for (int i = 0; i < group->process_count; i++)
        while (!tl_rank_process_has_ended(&group->processes[i]) && tl_now() < deadline)
            usleep(LOOK_MICROSECONDS);
}

static bool has_lost_a_rank(const tl_rank_group *group) {
    const size_t bytes = TL_JOB_RANKS * sizeof(tl_flight_log);
    tl_flight_log *logs = tl_link_map(group->board, bytes);
    if (!logs) return false;
    bool has_lost = false;
    for (int rank = 0; rank < group->job.ranks; rank++)
        has_lost |= tl_flight_has_died(group->board, &logs[rank], rank);
    munmap(logs, bytes);
    return has_lost;
}

/* A launcher that has lost a rank is ending already. A signal then can crash Open MPI's before it
 * has removed its segments. */
void tl_rank_processes_end(tl_rank_group *group, bool gently) {
    if (gently || (group->is_launched && has_lost_a_rank(group))) await_all(group);
    if (group->is_launched && group->process_count && group->processes[0].pid) {
        kill(group->processes[0].pid, SIGTERM);
        await_all(group);
    }
    for (tl_rank_process *process = group->processes;
         process < group->processes + group->process_count; process++) {
        if (process->pid) {
            kill(group->is_launched ? -process->pid : process->pid, SIGKILL);
            waitpid(process->pid, NULL, 0);
        }
        for (int end = 0; end < 2; end++) {
            if (process->requests[end] >= 0) close(process->requests[end]);
            if (process->answers[end] >= 0) close(process->answers[end]);
        }
    }
    group->process_count = 0;
}
