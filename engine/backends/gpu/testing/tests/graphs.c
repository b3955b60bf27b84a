/* What a replay asks of each vendor's driver. The graph's own tests check more of what it computes.
 */
#include "engine/backends/gpu/testing/tests/rig.h"

/* cond(outer, { negate; cond(inner, {}, { negate }) }, { negate; negate; negate }), with the two
 * predicates in the bytes of `flags`. A loop's test negates `zero`, and reads its sign. */
typedef struct session {
    rig rig;
    tl_tensor flags, zero;
    tl_graph *graph;
    tl_plan *inner, *outer, *flip, *loop;
} session;

static tl_tensor byte_of(const tl_tensor *whole, int index) {
    tl_tensor byte = *whole;
    byte.dtype = TL_U8;
    byte.offset += index;
    return byte;
}

static bool store(session *s, const tl_tensor *to, uint32_t bits, tl_error *err) {
    tl_tensor host = *to;
    host.device = NULL;
    host.data = &bits;
    return tl_stream_copy(s->rig.stream, to, &host, err);
}

static bool plan_conds(session *s, tl_error *err) {
    tl_device *device = s->rig.device;
    tl_plan *negate = s->rig.negate, *thrice[] = {negate, negate, negate};
    const tl_tensor outer = byte_of(&s->flags, 0), inner = byte_of(&s->flags, 1);
    const tl_operands none = {0};
    return tl_plan_create_cond(device, &inner, NULL, &(tl_block){thrice, 1, none}, none, &s->inner,
                               err) &&
           tl_plan_create_cond(device, &outer,
                               &(tl_block){(tl_plan *[]){negate, s->inner}, 2, none},
                               &(tl_block){thrice, 3, none}, none, &s->outer, err);
}

static bool plan_loop(session *s, tl_error *err) {
    tl_tensor sign = byte_of(&s->zero, 3), *zero = &s->zero;
    const tl_op flip = {sizeof flip, "probe_update", .in_place = {&zero, 1}};
    return tl_plan_create(s->rig.device, &flip, &s->flip, err) &&
           tl_plan_create_while_loop(
               s->rig.device, &(tl_block){&s->flip, 1, {(tl_tensor *[]){&sign}, 1}},
               &(tl_block){&s->outer, 1, {0}}, (tl_operands){0}, &s->loop, err);
}

static bool open_session(session *s, const char *backend, tl_stance stance, tl_error *err) {
    *s = (session){0};
    cr_assert(tl_tensor_init(&s->flags, TL_F32, 1, (int64_t[]){1}, err));
    s->zero = s->flags;
    return rig_open(&s->rig, backend, 0, 100, err) &&
           tl_tensor_allocate(&s->flags, s->rig.device, err) &&
           tl_tensor_allocate(&s->zero, s->rig.device, err) && store(s, &s->zero, 0, err) &&
           store(s, &s->flags, 0, err) && plan_conds(s, err) && plan_loop(s, err) &&
           tl_graph_create(s->rig.device, stance, &s->graph, err);
}

static void close_session(session *s) {
    tl_graph_destroy(s->graph);
    tl_plan *const plans[] = {s->inner, s->outer, s->flip, s->loop};
    for (size_t i = 0; i < TL_COUNT(plans); i++) tl_plan_destroy(plans[i]);
    tl_tensor_free(&s->flags);
    tl_tensor_free(&s->zero);
    rig_close(&s->rig);
    cr_assert_eq(sim_live_objects(), 0);
}

static bool capture(session *s, tl_plan *plan, tl_error *err) {
    return tl_graph_begin_capture(s->graph, s->rig.stream, err) &&
           tl_plan_launch(plan, s->rig.stream, err) && tl_graph_end_capture(s->graph, err);
}

static sim_counts replay(session *s, int times) {
    sim_counted = (sim_counts){0};
    for (int i = 0; i < times; i++) MUST(tl_graph_replay(s->graph, s->rig.stream, &err));
    return sim_counted;
}

static void check_conds(const char *backend, const char *kind, long launches) {
    session s;
    MUST(open_session(&s, backend, TL_STANCE_FAIL_ON_BREAK, &err) && capture(&s, s.outer, &err));
    CONTAINS(tl_graph_describe(s.graph)->kind, kind);
    const struct {
        uint32_t flags;
        float sign;
    } turns[] = {{0x000, -1}, {0x001, 1}, {0x100, -1}, {0x101, -1}, {0x001, 1}, {0x000, -1}};
    float sign = 1;
    for (size_t i = 0; i < TL_COUNT(turns); i++) {
        MUST(store(&s, &s.flags, turns[i].flags, &err));
        const sim_counts counts = replay(&s, 1);
        cr_assert_eq(counts.launches, launches, "%ld launches", counts.launches);
        cr_assert(counts.host_waits == 0 && counts.creations == 0);
        MUST(rig_expect(&s.rig, sign *= turns[i].sign, &err));
    }
    close_session(&s);
}

VENDOR_TEST(graphs, a_replay_with_cond_is_one_launch_and_no_wait) {
    check_conds(v->name,
                v->name[0] == 'c'   ? "CUDA graph"
                : v->name[0] == 'h' ? "HIP graph,"
                                    : "closed command list",
                1);
}

VENDOR_TEST(graphs, an_eager_cond_does_not_wait) {
    session s;
    MUST(open_session(&s, v->name, TL_STANCE_ALLOW_BREAKS, &err));
    sim_counted = (sim_counts){0};
    MUST(tl_plan_launch(s.outer, s.rig.stream, &err));
    cr_assert(sim_counted.launches == 7 && sim_counted.host_waits == 0);
    MUST(rig_expect(&s.rig, -1, &err));
    cr_assert_gt(sim_counted.host_waits, 0);
    close_session(&s);
}

VENDOR_TEST(graphs, replays_queue_up_in_order_with_other_work) {
    session s;
    MUST(open_session(&s, v->name, TL_STANCE_ALLOW_BREAKS, &err) && capture(&s, s.outer, &err));
    MUST(tl_stream_hold(s.rig.stream, &err));
    cr_assert_eq(replay(&s, TL_GRAPH_QUEUED_REPLAYS).host_waits, 0);
    MUST(tl_stream_resume(s.rig.stream, &err));
    cr_assert_eq(replay(&s, 21).launches, 21);
    MUST(rig_expect(&s.rig, -1, &err));
    replay(&s, 3); /* And the graph is destroyed under them. */
    close_session(&s);
}

static void check_loop(const char *backend, bool is_on_device) {
    session s;
    MUST(open_session(&s, backend, TL_STANCE_ALLOW_BREAKS, &err) && capture(&s, s.loop, &err));
    cr_assert_eq(tl_graph_describe(s.graph)->breaks, !is_on_device);
    for (int turn = 1; turn <= 3; turn++) {
        const sim_counts counts = replay(&s, 1);
        cr_assert(is_on_device ? counts.launches == 1 && counts.host_waits == 0
                               : counts.host_waits > 0);
        MUST(rig_expect(&s.rig, turn % 2 ? -1 : 1, &err));
    }
    close_session(&s);

    tl_error why;
    MUST(open_session(&s, backend, TL_STANCE_FAIL_ON_BREAK, &err));
    cr_assert_eq(capture(&s, s.loop, &why), is_on_device);
    if (!is_on_device) CONTAINS(why.cause, "graph break: while_loop");
    close_session(&s);
}

#ifdef TL_HAVE_CUDA
#include <cuda.h>
#define CUDA_HAS_LOOPS (CUDA_VERSION >= 12040)

Test(graphs, cuda_uses_the_nodes_that_its_driver_has, .disabled = !CUDA_HAS_LOOPS) {
    const struct {
        int version;
        const char *kind;
    } drivers[] = {{12030, "predicated branches (conditional nodes need 12.4)"},
                   {12040, "IF and WHILE nodes"},
                   {12060, "IF and WHILE nodes"},
                   {12080, "IF/ELSE and WHILE nodes"}};
    for (size_t i = 0; i < TL_COUNT(drivers); i++) {
        sim_setup.cuda_version = drivers[i].version;
        check_conds("cuda", drivers[i].kind, 1);
        check_loop("cuda", drivers[i].version >= 12040);
    }
}
#else
#define CUDA_HAS_LOOPS false
#endif

#ifdef TL_HAVE_HIP
Test(graphs, an_old_hip_makes_recorded_launches_and_says_so) {
    sim_setup.hip_version = 50200000;
    check_conds("hip", "HIP graphs need ROCm 6", 7);
}
#endif

VENDOR_TEST(graphs, a_loop_is_a_break_except_on_cuda) {
    check_loop(v->name, v->name[0] == 'c' && CUDA_HAS_LOOPS);
}

/* False once `skipped` is past the last call. */
static bool fail_one_call(const vendor *v, long skipped, bool lose_device) {
    session s;
    tl_error why = {0};
    MUST(open_session(&s, v->name, TL_STANCE_ALLOW_BREAKS, &err));
    sim_fail_call(skipped, lose_device);
    bool ok = capture(&s, s.outer, &why);
    for (int i = 0; ok && i < TL_GRAPH_QUEUED_REPLAYS + 1; i++)
        ok = tl_graph_replay(s.graph, s.rig.stream, &why);
    ok = ok && rig_expect(&s.rig, -1, &why);
    const bool has_failed = sim_failed_call();
    cr_assert(!tl_stream_is_capturing(s.rig.stream));
    if (!ok) CONTAINS(why.cause, v->fault);
    if (!has_failed) sim_fail_call(-1, false);
    close_session(&s);
    sim_fail_call(-1, false);
    return has_failed;
}

VENDOR_TEST(graphs, any_call_may_fail) {
    for (int lose_device = 0; lose_device < 2; lose_device++) {
        long calls = 0;
        while (fail_one_call(v, calls, lose_device)) calls++;
        cr_assert_gt(calls, 20);
    }
}
