/* The cuda, hip and level-zero back ends on their test drivers, through the public API. */
#include "engine/backends/gpu/testing/tests/rig.h"
#include "engine/base/clock.h"
#include <pthread.h>

VENDOR_TEST(backends, list_two_emulated_devices) {
    for (int index = 0; index < 2; index++) {
        rig r;
        MUST(rig_open(&r, v->name, index, 1, &err));
        const tl_device_info *info = tl_device_describe(r.device);
        cr_assert(info->emulated && info->is_gpu);
        cr_assert_eq(info->memory, (int64_t)SIM_MEMORY);
        rig_close(&r);
    }
    rig third;
    tl_error why;
    cr_assert(!rig_open(&third, v->name, 2, 1, &why) && why.code == TL_E_ABSENT);
    CONTAINS(why.cause, "no device 2");
    rig_close(&third);
    cr_assert_eq(sim_live_objects(), 0);
}

VENDOR_TEST(backends, are_absent_without_a_device) {
    sim_setup.device_count = 0;
    tl_device *device;
    tl_error why;
    cr_assert(!tl_device_open_named(v->name, &device, &why) && why.code == TL_E_ABSENT);
    CONTAINS(why.cause, v->no_device);
    CONTAINS(why.remedy, "check");
}

static void *negate_often(void *argument) {
    rig *r = argument;
    for (int i = 0; i < 25; i++) MUST(tl_plan_launch(r->negate, r->stream, &err));
    MUST(rig_expect(r, -1, &err));
    return NULL;
}

VENDOR_TEST(backends, serve_two_devices_from_any_thread) {
    rig rigs[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) MUST(rig_open(&rigs[i], v->name, i, 5000, &err));
    for (int i = 0; i < 4; i++) MUST(tl_plan_launch(rigs[i % 2].negate, rigs[i % 2].stream, &err));
    for (int i = 0; i < 2; i++) PASSES(pthread_create(&threads[i], NULL, negate_often, &rigs[i]));
    for (int i = 0; i < 2; i++) PASSES(pthread_join(threads[i], NULL));
    for (int i = 0; i < 2; i++) rig_close(&rigs[i]);
    cr_assert_eq(sim_live_objects(), 0);
}

VENDOR_TEST(backends, keep_a_device_that_is_open_twice) {
    rig first, second;
    MUST(rig_open(&first, v->name, 1, 9, &err) && rig_open(&second, v->name, 1, 9, &err));
    rig_close(&first);
    negate_often(&second);
    rig_close(&second);
}

VENDOR_TEST(backends, wait_before_freeing_what_queued_work_uses) {
    rig r;
    MUST(rig_open(&r, v->name, 0, 100, &err) && tl_plan_launch(r.negate, r.stream, &err));
    tl_event *event = NULL;
    MUST(tl_event_create(r.device, &event, &err) && tl_event_record(event, r.stream, &err));
    tl_event_destroy(event);
    MUST(tl_plan_launch(r.negate, r.stream, &err));
    rig_close(&r);
    cr_assert_eq(sim_live_objects(), 0);
}

/* 20 MB is more than the Level Zero stand-in allocates, copies or indexes in the usual way. */
VENDOR_TEST(backends, handle_a_buffer_above_the_usual_limit) {
    rig r;
    MUST(rig_open(&r, v->name, 0, 5000001, &err) && tl_plan_launch(r.negate, r.stream, &err) &&
         rig_expect(&r, -1, &err));
    rig_close(&r);
}

VENDOR_TEST(backends, report_a_full_device_and_go_on) {
    rig r;
    MUST(rig_open(&r, v->name, 0, 8, &err));
    tl_tensor everything;
    tl_error why;
    MUST(tl_tensor_init(&everything, TL_U8, 1, (int64_t[]){SIM_MEMORY}, &err));
    cr_assert(!tl_tensor_allocate(&everything, r.device, &why) && why.code == TL_E_MEMORY);
    CONTAINS(why.cause, "2147483648 bytes");
    negate_often(&r);
    rig_close(&r);
}

/* A sleep that the device's timer must see pins its unit. Level Zero's timer wraps meanwhile. */
VENDOR_TEST(backends, time_in_seconds) {
    rig r;
    tl_event *start = NULL, *end = NULL;
    double forward = 0, backward = 0;
    MUST(rig_open(&r, v->name, 0, 8, &err) && tl_event_create(r.device, &start, &err) &&
         tl_event_create(r.device, &end, &err));
    const double before = sim_seconds();
    MUST(tl_event_record(start, r.stream, &err) && tl_stream_synchronize(r.stream, &err));
    const double asleep = sim_seconds();
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    const double least = sim_seconds() - asleep;
    MUST(tl_event_record(end, r.stream, &err) && tl_event_elapsed(start, end, &forward, &err));
    const double most = sim_seconds() - before;
    cr_assert(forward > least - 1e-6 && forward < most + 1e-6, "%g is not in [%g, %g]", forward,
              least, most);
    MUST(tl_event_elapsed(end, start, &backward, &err));
    cr_assert_eq(backward, -forward);
    tl_event_destroy(start);
    tl_event_destroy(end);
    rig_close(&r);
}

VENDOR_TEST(backends, hold_a_stream_again_before_it_has_run) {
    rig r;
    MUST(rig_open(&r, v->name, 0, 100, &err));
    for (int i = 0; i < 3; i++)
        MUST(tl_stream_hold(r.stream, &err) && tl_plan_launch(r.negate, r.stream, &err) &&
             tl_stream_resume(r.stream, &err));
    MUST(rig_expect(&r, -1, &err));
    rig_close(&r);
    cr_assert_eq(sim_live_objects(), 0);
}

static void *resume_later(void *argument) {
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    MUST(tl_stream_resume(argument, &err));
    return NULL;
}

VENDOR_TEST(backends, start_nothing_on_a_held_stream) {
    rig r;
    pthread_t thread;
    MUST(rig_open(&r, v->name, 0, 100, &err) && tl_stream_hold(r.stream, &err) &&
         tl_stream_resume(r.stream, &err) && tl_stream_synchronize(r.stream, &err));
    const double before = sim_seconds();
    MUST(tl_stream_hold(r.stream, &err));
    PASSES(pthread_create(&thread, NULL, resume_later, r.stream));
    MUST(tl_stream_synchronize(r.stream, &err));
    cr_assert_geq(sim_seconds() - before, 0.1);
    PASSES(pthread_join(thread, NULL));
    rig_close(&r);
}

static void expect_clocks(const char *backend, const char *source) {
    for (int index = 0; index < 2; index++) {
        rig r;
        tl_clocks clocks;
        MUST(rig_open(&r, backend, index, 1, &err));
        tl_device_read_clocks(r.device, &clocks);
        cr_assert_str_eq(rig_property(&r, "clocks"), source);
        cr_assert_str_not_empty(rig_property(&r, "driver_version"));
        cr_assert_eq(clocks.core_mhz, SIM_CORE_MHZ(index));
        cr_assert_eq(clocks.memory_mhz, SIM_MEMORY_MHZ(index));
        cr_assert_str_eq(clocks.throttled, index ? "power cap, temperature" : "");
        tl_clocks sensors = {.size = sizeof sensors};
        const double before = tl_now();
        tl_device_read_sensors(r.device, &sensors);
        const double moment = sensors.joules / SIM_WATTS(index);
        cr_assert(moment > before - 1e-3 && moment < tl_now() + 1e-3);
        cr_assert_eq(sensors.limit_watts, SIM_LIMIT_WATTS(index));
        rig_close(&r);
    }
}

Test(level_zero, reads_the_clocks_of_the_right_tile) { expect_clocks("level-zero", "Sysman"); }

#ifdef TL_HAVE_NVML
Test(cuda, reads_the_clocks_of_the_right_device) { expect_clocks("cuda", "NVML"); }
#endif

Test(level_zero, skips_f64_on_a_device_without_it) {
    rig r;
    tl_tensor x, y;
    tl_plan *plan;
    tl_error why;
    MUST(rig_open(&r, "level-zero", 1, 8, &err) &&
         tl_tensor_init(&x, TL_F64, 1, (int64_t[]){8}, &err));
    y = x;
    MUST(tl_tensor_allocate(&x, r.device, &err) && tl_tensor_allocate(&y, r.device, &err));
    const tl_op op = {sizeof op, "probe_fma", .inputs = {(tl_tensor *[]){&x}, 1},
                      .outputs = {(tl_tensor *[]){&y}, 1}};
    cr_assert(!tl_plan_create(r.device, &op, &plan, &why) && why.code == TL_E_UNSUPPORTED);
    CONTAINS(why.cause, "no f64");
    tl_tensor_free(&x);
    tl_tensor_free(&y);
    rig_close(&r);
}
