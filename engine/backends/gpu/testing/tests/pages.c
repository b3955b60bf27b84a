/* Virtual memory: the test drivers' rules, and the drivers under faults and on old libraries. */
#include "engine/backends/gpu/testing/core/pages.h"
#include "engine/backends/gpu/testing/tests/rig.h"
#include <trueline/pool.h>

static const tl_pool_options expandable = {.size = sizeof expandable,
                                           .segments = TL_SEGMENTS_EXPANDABLE};

#define BREAKS(call, words) BREAKS_RULE(SIM_CALL(call), words)

Test(pages, the_rules_are_enforced) {
    static const sim_context context;
    const size_t page = SIM_GRANULARITY;
    char *range = NULL, host[8] = "";
    void *memory = NULL;
    BREAKS(sim_range_reserve(&context, page / 2, 0, &range), "granularity");
    BREAKS(sim_range_reserve(&context, page, 3, &range), "power of two");
    BREAKS(sim_physical_create(&context, page + 4096, &memory), "granularity");
    PASSES(sim_range_reserve(&context, 4 * page, 0, &range));
    PASSES(sim_physical_create(&context, 2 * page, &memory));
    BREAKS(sim_map(&context, range + 4096, 2 * page, 0, memory), "granularity");
    BREAKS(sim_map(&context, range + 3 * page, 2 * page, 0, memory), "not reserved");
    BREAKS(sim_map(&context, range, page, 0, memory), "mapped whole");
    PASSES(sim_map(&context, range, 2 * page, 0, memory));
    BREAKS(sim_map(&context, range + page, 2 * page, 0, memory), "mapped already");

    sim_stream *stream = sim_new(SIM_STREAM, &context, sizeof *stream);
    BREAKS(sim_enqueue_copy(stream, range, host, 8), "in no allocation");
    PASSES(sim_open_mapping(&context, range, 2 * page));
    BREAKS(sim_enqueue_copy(stream, range + 2 * page - 4, host, 8), "overrun");
    PASSES(sim_enqueue_copy(stream, range, host, 8));
    BREAKS(sim_unmap(&context, range, 2 * page), "queued work");
    sim_finish(stream);
    BREAKS(sim_unmap(&context, range, page), "whole mapping");
    BREAKS(sim_release(&context, range), "no allocation begins");
    BREAKS(sim_physical_release(&context, memory), "live mapping");
    BREAKS(sim_range_free(&context, range, 4 * page), "still has a mapping");
    PASSES(sim_unmap(&context, range, 2 * page));
    BREAKS(sim_range_free(&context, range, page), "as it was reserved");
    PASSES(sim_range_free(&context, range, 4 * page));
    PASSES(sim_physical_release(&context, memory));
}

VENDOR_TEST(pages, a_driver_without_them_says_so_and_runs_the_rest) {
    sim_setup.lacks_virtual_memory = true;
    sim_setup.hip_version = 50700000;
    rig r;
    tl_pool *pool = NULL;
    tl_error why;
    MUST(rig_open(&r, v->name, 0, 100, &err));
    cr_assert(!tl_pool_create(r.device, &expandable, &pool, &why));
    cr_assert_eq(why.code, TL_E_UNSUPPORTED);
    CONTAINS(why.remedy, "fixed segments");
    MUST(rig_expect(&r, 1, &err));
    rig_close(&r);
}

VENDOR_TEST(pages, nothing_leaks_when_any_call_fails) {
    rig r;
    MUST(rig_open(&r, v->name, 1, 100, &err));
    const int objects = sim_live_objects();
    long calls = 0;
    for (bool ok = false; !ok; calls++) {
        tl_pool *pool = NULL;
        tl_tensor x;
        tl_error why;
        sim_fail_call(calls, false);
        ok = tl_pool_create(r.device, &expandable, &pool, &why) &&
             tl_tensor_init(&x, TL_U8, 1, (int64_t[]){3 << 20}, &why) &&
             tl_pool_allocate(pool, r.stream, &x, &why);
        cr_assert_eq(ok, !sim_failed_call());
        if (!ok) CONTAINS(why.cause, sim_failed_call());
        sim_fail_call(-1, false);
        tl_pool_destroy(pool);
        cr_assert_eq(sim_live_objects(), objects, "a leak after call %ld failed", calls);
    }
    cr_assert_gt(calls, 8);
    rig_close(&r);
}
