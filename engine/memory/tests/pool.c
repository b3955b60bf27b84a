/* Pools on real devices: what is written to a live block stays there. */
#include "engine/base/random.h"
#include "engine/tests/device_rig.h"
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define DEVICES "cpu opencl"
#define MIB (INT64_C(1) << 20)

/* NULL where the device has said why it cannot. */
static tl_pool *new_pool(const device_rig *rig, tl_segments segments, int64_t limit) {
    const tl_pool_options options = {sizeof options, segments, limit, false};
    tl_pool *pool = NULL;
    tl_error why;
    if (tl_pool_create(rig->device, &options, &pool, &why)) return pool;
    cr_assert(segments == TL_SEGMENTS_EXPANDABLE && strstr(rig->name, "opencl"), "%s", why.cause);
    cr_assert(why.code == TL_E_UNSUPPORTED && strstr(why.cause, "opencl cannot reserve"));
    return NULL;
}

#define FOR_EACH_POOL(pool, limit)                                                                 \
    for (tl_segments kind = TL_SEGMENTS_FIXED; kind <= TL_SEGMENTS_EXPANDABLE; kind++)             \
        for (tl_pool * (pool) = new_pool(rig, kind, limit); (pool);                                \
             tl_pool_destroy(pool), (pool) = NULL)

static tl_tensor vector(int64_t bytes) {
    tl_tensor made;
    MUST(tl_tensor_init(&made, TL_F32, 1, (int64_t[]){bytes / 4}, &err));
    return made;
}

static tl_tensor take(tl_pool *pool, tl_stream *stream, int64_t bytes) {
    tl_tensor made = vector(bytes);
    MUST(tl_pool_allocate(pool, stream, &made, &err));
    return made;
}

static tl_pool_stats stats_of(tl_pool *pool) {
    tl_pool_stats stats = {.size = sizeof stats};
    tl_pool_read_stats(pool, &stats);
    return stats;
}

static bool same_place(const tl_tensor *a, const tl_tensor *b) {
    return a->data == b->data && a->offset == b->offset;
}

static void fill(tl_stream *stream, const tl_tensor *to, float value) {
    tl_tensor host = *to;
    MUST(tl_tensor_allocate(&host, NULL, &err));
    for (int64_t i = 0; i < host.shape[0]; i++) ((float *)host.data)[i] = value;
    MUST(tl_stream_copy(stream, to, &host, &err));
    tl_tensor_free(&host);
}

static void expect(tl_stream *stream, const tl_tensor *from, float value) {
    tl_tensor host = *from;
    MUST(tl_tensor_allocate(&host, NULL, &err));
    MUST(tl_stream_copy(stream, &host, from, &err));
    int64_t wrong = 0;
    for (int64_t i = 0; i < host.shape[0]; i++) wrong += ((float *)host.data)[i] != value;
    cr_assert_eq(wrong, 0, "%lld elements are not %g", (long long)wrong, value);
    tl_tensor_free(&host);
}

static void queue_negation(const device_rig *rig, tl_stream *stream, tl_tensor *x) {
    const tl_op op = {sizeof op, "probe_update", .in_place = {&x, 1}};
    tl_plan *plan = NULL;
    MUST(tl_plan_create(rig->device, &op, &plan, &err) && tl_plan_launch(plan, stream, &err));
    tl_plan_destroy(plan);
}

DEVICE_TEST(pool, live_blocks_keep_their_content, DEVICES) {
    FOR_EACH_POOL(pool, 0) {
        tl_random random = {7};
        tl_tensor live[12] = {0};
        float values[TL_COUNT(live)] = {0};
        for (int step = 1; step <= 120; step++) {
            const size_t at = tl_random_below(&random, TL_COUNT(live));
            if (live[at].data) expect(rig->stream, &live[at], values[at]);
            MUST(tl_pool_free(pool, &live[at], &err));
            if (step % 25 == 0) MUST(tl_pool_trim(pool, &err));
            const uint64_t most = step % 3 ? 100000 : 5 * MIB;
            live[at] = take(pool, rig->stream, 4 + (int64_t)tl_random_below(&random, most));
            fill(rig->stream, &live[at], (float)step);
            queue_negation(rig, rig->stream, &live[at]);
            values[at] = (float)-step;
        }
    }
}

DEVICE_TEST(pool, neighbours_merge_and_are_reused_at_once, DEVICES) {
    FOR_EACH_POOL(pool, 0) {
        tl_tensor parts[4];
        for (int i = 0; i < 4; i++) parts[i] = take(pool, rig->stream, 3 * MIB);
        const tl_tensor first = parts[0];
        const int64_t taken = stats_of(pool).device_allocations;
        for (int i = 0; i < 3; i++) MUST(tl_pool_free(pool, &parts[2 * i % 3], &err));
        const tl_tensor whole = take(pool, rig->stream, 9 * MIB);
        cr_assert(same_place(&whole, &first));
        cr_assert_eq(stats_of(pool).device_allocations, taken);
    }
}

/* The test drivers run queued work as late as they may, so reuse that comes too soon shows. */
DEVICE_TEST(pool, no_stream_gets_a_block_under_another_streams_work, DEVICES) {
    tl_stream *other = NULL;
    MUST(tl_stream_create(rig->device, &other, &err));
    FOR_EACH_POOL(pool, 0) {
        for (int is_shared = 0; is_shared < 2; is_shared++) {
            tl_tensor first = take(pool, is_shared ? rig->stream : other, 10 * MIB);
            const tl_tensor place = first;
            queue_negation(rig, other, &first);
            MUST(tl_pool_free_after(pool, &first, &other, (size_t)is_shared, &err));
            const tl_tensor second = take(pool, rig->stream, 10 * MIB);
            cr_assert_eq(same_place(&second, &place), is_shared || tl_device_is_host(rig->device));
            fill(rig->stream, &second, 5);
            MUST(tl_stream_synchronize(other, &err));
            expect(rig->stream, &second, 5);
        }
    }
    tl_stream_destroy(other);
}

DEVICE_TEST(pool, the_cache_is_released_when_memory_runs_out, DEVICES) {
    FOR_EACH_POOL(pool, 12 * MIB) {
        tl_tensor small = take(pool, rig->stream, MIB), large = vector(12 * MIB);
        tl_error why;
        cr_assert(!tl_pool_allocate(pool, rig->stream, &large, &why) && !large.data);
        cr_assert(why.code == TL_E_MEMORY && strstr(why.cause, "limit of 12582912"));
        queue_negation(rig, rig->stream, &small);
        MUST(tl_pool_free(pool, &small, &err));
        large = take(pool, rig->stream, 12 * MIB);
        const tl_pool_stats stats = stats_of(pool);
        cr_assert(stats.retries == 2 && stats.peak_reserved == 12 * MIB);
        queue_negation(rig, rig->stream, &large); /* Destroying must wait for it. */
    }
}

DEVICE_TEST(pool, only_expandable_segments_follow_a_growing_size, DEVICES) {
    FOR_EACH_POOL(pool, 0) {
        for (int64_t size = 10 * MIB; size <= 16 * MIB; size += 2 * MIB) {
            tl_tensor x = take(pool, rig->stream, size);
            MUST(tl_pool_free(pool, &x, &err));
        }
        const int64_t reserved = kind == TL_SEGMENTS_FIXED ? 10 + 12 + 14 + 16 : 16;
        const tl_pool_stats stats = stats_of(pool);
        cr_assert(stats.peak_allocated == 16 * MIB && stats.peak_reserved == reserved * MIB);
        cr_assert_float_eq(stats.fragmentation, 1 - 16.0 / (double)reserved, 1e-12);
        MUST(tl_pool_trim(pool, &err));
        tl_pool_reset_peaks(pool);
        cr_assert(stats_of(pool).peak_reserved == 0 && stats_of(pool).fragmentation == 0);
    }
}

DEVICE_TEST(pool, misuse_is_refused, "cpu") {
    tl_error why;
    tl_pool *pool = NULL;
    tl_pool_options options = {.size = sizeof options, .limit = -1, .keeps_memory = true};
    cr_assert(!tl_pool_create(rig->device, &options, &pool, &why) && why.code == TL_E_INPUT);
    options.limit = 2 * MIB;
    MUST(tl_pool_create(rig->device, &options, &pool, &err));
    tl_tensor x = take(pool, NULL, 4096), view = x, large = vector(2 * MIB);
    view.offset += 4092;
    MUST(tl_pool_free(pool, &view, &err));
    cr_assert(!tl_pool_free(pool, &x, &why) && strstr(why.cause, "not allocated from this pool"));
    cr_assert(!tl_pool_trim(pool, &why) && strstr(why.cause, "keeps its memory"));
    cr_assert(!tl_pool_allocate(pool, NULL, &large, &why) && why.code == TL_E_MEMORY);
    fill(rig->stream, &x, 1); /* As a replay would. */
    expect(rig->stream, &x, 1);
    tl_pool_destroy(pool);
}

static void *churn(void *pool) {
    tl_error why;
    for (int64_t i = 1; i <= 5000; i++) {
        tl_tensor x;
        if (!tl_tensor_init(&x, TL_I64, 1, &i, &why) || !tl_pool_allocate(pool, NULL, &x, &why) ||
            !tl_pool_free(pool, &x, &why))
            return NULL;
    }
    return pool;
}

DEVICE_TEST(pool, threads_may_share_it, "cpu") {
    FOR_EACH_POOL(pool, 0) {
        pthread_t thread;
        void *result = NULL;
        cr_assert_eq(pthread_create(&thread, NULL, churn, pool), 0);
        cr_assert(churn(pool) && pthread_join(thread, &result) == 0 && result);
        cr_assert_eq(stats_of(pool).allocated, 0);
    }
}
