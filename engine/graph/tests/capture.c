/* The life of a graph, and what a capture refuses. */
#include "engine/graph/tests/bench.h"

BENCH_TEST(capture, runs_nothing_until_a_replay_which_reads_new_contents) {
    tl_stream *stream = b->rig->stream, *other = NULL;
    tl_tensor *x = bench_number(b, 2), *y = bench_number(b, 0);
    bench_pointwise(b, y, "a * a", TENSORS(x));
    MUST(tl_graph_begin_capture(b->graph, stream, &err) &&
         tl_plan_launch(b->plans[0], stream, &err));
    tl_plan_destroy(b->plans[--b->plan_count]);
    MUST(tl_stream_create(b->rig->device, &other, &err));
    cr_assert(tl_stream_is_capturing(stream) && !tl_stream_is_capturing(other));
    MUST(tl_graph_end_capture(b->graph, &err));
    cr_assert(!tl_stream_is_capturing(stream) && bench_value(b, y) == 0);
    bench_replay(b);
    cr_assert_eq(bench_value(b, y), 4);
    bench_write(b, x, &(float){5});
    MUST(tl_graph_replay(b->graph, other, &err) && tl_stream_synchronize(other, &err));
    cr_assert_eq(bench_value(b, y), 25);
    tl_stream_destroy(other);
}

BENCH_TEST(capture, names_what_it_refuses_and_goes_on) {
    tl_stream *stream = b->rig->stream;
    tl_tensor *x = bench_number(b, 1), host = *x;
    host.device = NULL;
    host.data = &(float){0};
    tl_plan *twice = bench_pointwise(b, x, "2 * a", TENSORS(x));
    tl_event *event = NULL;
    MUST(tl_event_create(b->rig->device, &event, &err));
    MUST(tl_graph_begin_capture(b->graph, stream, &err) && tl_plan_launch(twice, stream, &err));
    REFUSED(tl_stream_synchronize(stream, &err), "tl_stream_synchronize cannot be captured");
    REFUSED(tl_stream_copy(stream, &host, x, &err), "tl_stream_copy");
    REFUSED(tl_stream_copy(stream, x, &host, &err), "tl_stream_copy");
    REFUSED(
        tl_stream_run(stream, &(tl_op){sizeof(tl_op), "probe_update", .in_place = {&x, 1}}, &err),
        "tl_stream_run");
    REFUSED(tl_event_record(event, stream, &err), "tl_event_record");
    REFUSED(tl_stream_hold(stream, &err), "tl_stream_hold");
    REFUSED(tl_stream_flush_cache(stream, &err), "tl_stream_flush_cache");
    REFUSED(tl_graph_replay(b->graph, stream, &err), "tl_graph_replay");
    REFUSED(tl_graph_begin_capture(b->graph, stream, &err), "tl_graph_begin_capture");
    MUST(tl_plan_launch(twice, stream, &err) && tl_graph_end_capture(b->graph, &err));
    bench_replay(b);
    cr_assert_eq(bench_value(b, x), 4);
    tl_event_destroy(event);
}

BENCH_TEST(capture, reset_forgets_or_abandons) {
    tl_stream *stream = b->rig->stream;
    tl_tensor *x = bench_number(b, 1);
    tl_plan *twice = bench_pointwise(b, x, "2 * a", TENSORS(x));
    REFUSED(tl_graph_end_capture(b->graph, &err), "not capturing");
    REFUSED(tl_graph_mark_temporary(b->graph, x, &err), "not capturing");
    cr_assert_gt(bench_capture(b, BLOCK(NONE, twice))->capture_seconds, 0);
    REFUSED(tl_graph_begin_capture(b->graph, stream, &err), "holds a capture already");
    tl_graph_reset(b->graph);
    REFUSED(tl_graph_replay(b->graph, stream, &err), "nothing to replay");
    MUST(tl_graph_begin_capture(b->graph, stream, &err) && tl_plan_launch(twice, stream, &err));
    tl_graph_reset(b->graph);
    MUST(tl_plan_launch(twice, stream, &err));
    cr_assert_eq(bench_capture(b, ONLY(NONE))->operations, 0);
    bench_replay(b);
    cr_assert_eq(bench_value(b, x), 2);
}

BENCH_TEST(capture, keeps_the_predicate_of_a_launch) {
    tl_stream *stream = b->rig->stream;
    tl_tensor *x = bench_number(b, 1), *flag = bench_vector(b, TL_I32, 1);
    tl_plan *twice = bench_pointwise(b, x, "2 * a", TENSORS(x));
    MUST(tl_graph_begin_capture(b->graph, stream, &err) &&
         tl_plan_launch_if(twice, stream, flag, &err) && tl_graph_end_capture(b->graph, &err));
    for (int32_t turn = 0; turn < 4; turn++) {
        bench_write(b, flag, &(int32_t){turn % 2 * 256});
        bench_replay(b);
    }
    cr_assert_eq(bench_value(b, x), 4);
}

Test(stance, is_read_by_name) {
    tl_stance stance;
    MUST(tl_stance_from_name("Fail_On_Break", &stance, &err));
    cr_assert_eq(stance, TL_STANCE_FAIL_ON_BREAK);
    MUST(tl_stance_from_name("eager_on_recapture", &stance, &err));
    cr_assert_eq(stance, TL_STANCE_EAGER_ON_RECAPTURE);
    REFUSED(tl_stance_from_name("fail", &stance, &err), "stance");
}

#ifndef __SANITIZE_ADDRESS__ /* Which has an allocator of its own. */

static _Thread_local long allocations;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

BENCH_TEST_ON(replay, allocates_nothing, ONLY_ON("cpu")) {
    tl_tensor *left = bench_number(b, 5), *next = bench_number(b, 0);
    const long before_planning = allocations;
    tl_plan *step =
        bench_cond(b, left, BLOCK(TENSORS(next), bench_pointwise(b, next, "a - 1", TENSORS(left))),
                   ONLY(TENSORS(left)), TENSORS(left));
    bench_capture(
        b, BLOCK(TENSORS(next), bench_loop(b, ONLY(TENSORS(left)), BLOCK(NONE, step), NONE)));
    const long before = allocations;
    tl_error err;
    const bool ok = tl_graph_replay(b->graph, b->rig->stream, &err);
    const long after = allocations;
    cr_assert(ok && before > before_planning && after == before);
    cr_assert_eq(bench_value(b, left), 0);
}

#endif
