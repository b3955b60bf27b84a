#include "engine/team/tests/rig.h"

enum { TIMEOUT = 300 };

static bool barrier(player *p) { return tl_team_barrier(p->team, p->stream, &p->err); }

static void disagree_on_a_size(player *p) {
    tl_tensor x = rig_symmetric(p, TL_F32, 8), y = rig_symmetric(p, TL_F32, 8);
    x.shape[0] = y.shape[0] = p->rank ? 4 : 8;
    REFUSED(p, rig_collective(p, "all_reduce", "auto", &y, &x),
            "collective 4: rank 0 called one-shot all_reduce of 32 bytes of f32, but rank 1 called "
            "one-shot all_reduce of 16 bytes");
    REFUSED(p, barrier(p), "collective 4");
}

Test(faults, ranks_that_disagree_on_a_size_are_named) {
    const int fd = rig_play("cpu", 2, TIMEOUT, disagree_on_a_size);
    tl_error why;
    cr_assert(!tl_team_check(fd, false, &why) && strstr(why.cause, "disagree at collective 4"));
}

static void disagree_on_tensors(player *p) {
    tl_tensor x = rig_symmetric(p, TL_F32, 8), y = rig_symmetric(p, TL_F32, 8);
    REFUSED(p, rig_collective(p, "broadcast", "auto", p->rank ? &y : &x, p->rank ? &x : &y),
            "on other tensors");
}

static void disagree_on_the_heap(player *p) {
    const tl_team_spec spec = {sizeof spec, p->fd, p->rank, 1000 + p->rank, TIMEOUT};
    REFUSED(p, tl_team_join(p->device, &spec, &p->team, &p->err), "heap of 1001 bytes");
    REFUSED(p, tl_team_join(p->device, &spec, &p->team, &p->err), "is taken");
}

Test(faults, other_disagreements_are_refused) {
    rig_play("cpu", 2, TIMEOUT, disagree_on_tensors);
    rig_play("cpu", 2, -1, disagree_on_the_heap);
}

static void die(player *p) {
    for (int i = 0; i < 40; i++) CHECK(p, barrier(p));
    if (p->rank == 1) _exit(0);
    REFUSED(p, barrier(p), "rank 1 died before collective 42 (barrier)");
}

Test(faults, a_dead_rank_is_named_and_its_records_remain) {
    const int fd = rig_play("cpu", 3, 0, die);
    char text[4096];
    MUST(tl_team_records(fd, 1, text, sizeof text, &err));
    cr_assert(strstr(text, "11 barrier: done\n") == text && strstr(text, "41 barrier: done\n"));
    MUST(tl_team_records(fd, 2, text, sizeof text, &err));
    cr_assert(strstr(text, "42 barrier: begun\n"));
}

static void leave_early(player *p) {
    if (p->rank == 0) REFUSED(p, tl_team_wait(p->team, 0, 1, &p->err), "rank 1 left");
}

/* Rank 1 has no timeout, and waits for a signal that never comes, until rank 0 has left. */
static void stall(player *p) {
    char text[4096] = "";
    const tl_team_spec spec = {sizeof spec, p->fd, p->rank, 0, p->rank ? 0 : 1};
    while (p->rank == 0 && tl_team_records(p->fd, 1, text, sizeof text, &p->err) && !text[0])
        usleep(1000);
    CHECK(p, tl_team_join(p->device, &spec, &p->team, &p->err));
    if (p->rank == 1)
        REFUSED(p, tl_team_wait(p->team, 0, 1, &p->err), "rank 0 left in collective 2");
    else
        REFUSED(p, barrier(p), "timeout after 1 s: rank 1 is stuck before collective 2 (barrier)");
}

Test(faults, nobody_waits_for_ever) {
    rig_play("cpu", 2, 0, leave_early);
    rig_play("cpu", 2, -1, stall);
}

static void misuse(player *p) {
    tl_tensor x = rig_symmetric(p, TL_F32, 9), y = rig_symmetric(p, TL_F32, 9), other = x;
    REFUSED(p, rig_collective(p, "all_to_all", "auto", &y, &x), "cannot divide a length of 9");
    REFUSED(p, rig_collective(p, "all_reduce", "one_shot", &x, &x), "overlap");
    other.offset += 1 << 20;
    REFUSED(p, rig_collective(p, "all_reduce", "auto", &other, &x), "y is not");
    REFUSED(p, tl_team_put(p->team, p->stream, 0, &other, &x, &p->err),
            "not in the symmetric heap");
    REFUSED(p, tl_team_get(p->team, p->stream, 2, &x, &y, &p->err), "no rank 2");
    REFUSED(p, tl_team_wait(p->team, TL_TEAM_SIGNALS, 1, &p->err), "signals are numbered");
    other.shape[0] = 1 << 30;
    REFUSED(p, tl_team_allocate(p->team, &other, &p->err), "bytes left");
    x.dtype = y.dtype = TL_I32;
    REFUSED(p, rig_collective(p, "all_reduce", "auto", &y, &x), "cannot sum i32");
    CHECK(p, barrier(p));
}

Test(faults, misuse_is_refused_and_leaves_the_team_whole) {
    rig_play("cpu", 2, TIMEOUT, misuse);
    tl_error why;
    cr_assert(!tl_team_create(0, &(int){0}, &why) && why.code == TL_E_INPUT);
    cr_assert(!tl_team_check(-1, false, &why) && why.code == TL_E_INPUT);
}
