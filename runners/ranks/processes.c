#include "runners/ranks/processes.h"
#include "engine/core/clock.h"
#include "engine/core/handles.h"
#include "runners/process/cpus.h"
#include "runners/process/paths.h"
#include <hwloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const double END_SECONDS = 5;

enum { LINK = 160 };

static tl_hand *add_hand(tl_crew *crew, int arena_fd, char link[LINK], tl_error *err) {
    tl_hand *hand = &crew->hands[crew->hand_count++];
    *hand = (tl_hand){.orders = {-1, -1}, .answers = {-1, -1}};
    struct stat board;
    if (pipe2(hand->orders, O_CLOEXEC) != 0 || pipe2(hand->answers, O_CLOEXEC) != 0 ||
        fstat(crew->board, &board) != 0) {
        tl_error_set(err, TL_E_IO, "raise the limit on open files", "cannot connect to a rank: %s",
                     strerror(errno));
        return NULL;
    }
    snprintf(link, LINK, "%llu:%llu:%d:%d:%d:%d:%d", tl_link_boot(),
             (unsigned long long)board.st_ino, (int)getpid(), crew->board, arena_fd,
             hand->orders[0], hand->answers[1]);
    return hand;
}

/* A launcher stays out of the worker's process group, which the harness kills outright. It is asked
 * to end instead, so that it removes its library's shared segments. */
static bool start(tl_hand *hand, const char *const *argv, bool is_launcher, tl_error *err) {
    const pid_t worker = getpid(), pid = fork();
    if (pid < 0)
        return tl_fail(err, TL_E_IO, "raise the limit on processes", "cannot start a rank: %s",
                       strerror(errno));
    if (pid == 0) {
        if (is_launcher) setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, is_launcher ? SIGTERM : SIGKILL);
        if (getppid() == worker) execvp(argv[0], (char *const *)argv);
        _exit(127);
    }
    hand->pid = pid;
    return true;
}

/* A core for each rank if there are enough, as MPI's launchers do it. */
static void pin_ranks(const tl_crew *crew) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                           HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_load(topology) == 0 &&
        hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) >= crew->hand_count)
        for (int rank = 0; rank < crew->hand_count; rank++) {
            hwloc_obj_t core = hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, (unsigned)rank);
            if (core) tl_cpu_pin(crew->hands[rank].pid, hwloc_bitmap_first(core->cpuset));
        }
    hwloc_topology_destroy(topology);
}

static bool start_ranks(tl_crew *crew, const tl_crew_source *source, tl_error *err) {
    char device[16], number[16], link[LINK];
    const char *const argv[] = {tl_path_self(), "rank", source->module, device, number, link, NULL};
    snprintf(device, sizeof device, "%d", source->device->index);
    for (int rank = 0; rank < crew->job.ranks; rank++) {
        snprintf(number, sizeof number, "%d", rank);
        tl_hand *hand = add_hand(crew, source->arena_fd, link, err);
        if (!hand || !start(hand, argv, false, err)) return false;
    }
    if (tl_device_is_host(source->device)) pin_ranks(crew);
    return true;
}

static bool start_launcher(tl_crew *crew, const tl_crew_source *source, tl_error *err) {
    char link[LINK];
    json_object *words = tl_launcher_command(source->module, source->options, crew->job.ranks, err);
    const size_t count = tl_json_length(words);
    const char **argv = calloc(count + 2, sizeof *argv);
    tl_hand *hand =
        words && (argv || tl_fail_memory(err)) ? add_hand(crew, source->arena_fd, link, err) : NULL;
    for (size_t i = 0; hand && i <= count; i++)
        argv[i] = i < count ? json_object_get_string(json_object_array_get_idx(words, i)) : link;
    const bool ok = hand && start(hand, argv, true, err);
    free(argv);
    json_object_put(words);
    return ok;
}

bool tl_hands_start(tl_crew *crew, const tl_crew_source *source, tl_error *err) {
    crew->is_launched = !source->device;
    return (crew->is_launched ? start_launcher : start_ranks)(crew, source, err);
}

bool tl_hand_has_ended(tl_hand *hand) {
    if (hand->pid && waitpid(hand->pid, &hand->status, WNOHANG) != 0) hand->pid = 0;
    return hand->pid == 0;
}

static void await_all(tl_crew *crew) {
    const double deadline = tl_now() + END_SECONDS;
    for (int i = 0; i < crew->hand_count; i++)
        while (!tl_hand_has_ended(&crew->hands[i]) && tl_now() < deadline) usleep(500);
}

static bool has_lost_a_rank(const tl_crew *crew) {
    const size_t bytes = TL_JOB_RANKS * sizeof(tl_flight_log);
    tl_flight_log *logs = tl_link_map(crew->board, bytes);
    if (!logs) return false;
    bool has_lost = false;
    for (int rank = 0; rank < crew->job.ranks; rank++)
        has_lost |= tl_flight_has_died(crew->board, &logs[rank], rank);
    munmap(logs, bytes);
    return has_lost;
}

/* A launcher that has lost a rank is ending already. A signal then can crash Open MPI's before it
 * has removed its segments. */
void tl_hands_end(tl_crew *crew, bool gently) {
    if (gently || (crew->is_launched && has_lost_a_rank(crew))) await_all(crew);
    if (crew->is_launched && crew->hand_count && crew->hands[0].pid) {
        kill(crew->hands[0].pid, SIGTERM);
        await_all(crew);
    }
    for (tl_hand *hand = crew->hands; hand < crew->hands + crew->hand_count; hand++) {
        if (hand->pid) {
            kill(crew->is_launched ? -hand->pid : hand->pid, SIGKILL);
            waitpid(hand->pid, NULL, 0);
        }
        for (int end = 0; end < 2; end++) {
            if (hand->orders[end] >= 0) close(hand->orders[end]);
            if (hand->answers[end] >= 0) close(hand->answers[end]);
        }
    }
    crew->hand_count = 0;
}
