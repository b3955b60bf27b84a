/* Devices, predicates and the aids to timing. */
#include "engine/backends/gpu/tests/rig.h"
#include "engine/base/clock.h"
#include <string.h>
#include <unistd.h>

Test(devices, pocl_is_a_cpu_that_measures_its_own_limits) {
    setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
    device_rig rig = gpu_open();
    const tl_device_info *info = tl_device_describe(rig.device);
    cr_expect(!info->is_gpu && !info->emulated && info->memory > 0);
    cr_expect_str_eq(info->limits_from, "opencl:0");
    cr_expect_str_eq(tl_attrs_text(info->properties, "platform"), "Portable Computing Language");
    cr_expect_not(tl_attrs_bool(info->properties, "kernels_optimised"));
    device_rig_close(&rig);
}

Test(devices, no_platform_is_a_reason_with_a_remedy) {
    char empty[] = TL_BUILD_DIR "/tests/no-vendors-XXXXXX";
    cr_assert(mkdtemp(empty));
    setenv("OCL_ICD_VENDORS", empty, 1);
    tl_device *device;
    tl_error why;
    cr_expect_not(tl_device_open_named("opencl", &device, &why));
    cr_expect(why.code == TL_E_ABSENT && strstr(why.cause, "no OpenCL platform") &&
                  strstr(why.remedy, "pocl"),
              "%s", why.cause);
    rmdir(empty);
}

/* The predicate is the middle one of three words. It starts as the opposite, and a kernel earlier
 * in the held stream sets it, so only the device can have read it at the right time. */
static bool runs_if(gpu_job *job, int32_t value) {
    const device_rig *rig = job->rig;
    gpu_job *setter = gpu_probe_job(rig, "probe_copy", TL_F32, 3, 0);
    memcpy(setter->host[0].data, (int32_t[]){!value, value, !value}, 3 * sizeof value);
    memcpy(setter->host[1].data, (int32_t[]){!value, !value, !value}, 3 * sizeof value);
    for (size_t i = 0; i < 2; i++)
        MUST(tl_stream_copy(rig->stream, &setter->device[i], &setter->host[i], &err));
    tl_tensor predicate = setter->device[1];
    predicate.dtype = TL_I32;
    predicate.rank = 0;
    predicate.offset = sizeof value;

    tl_plan *set = gpu_plan(setter), *plan = gpu_plan(job);
    MUST(tl_stream_hold(rig->stream, &err) && tl_plan_launch(set, rig->stream, &err) &&
         tl_plan_launch_if(plan, rig->stream, &predicate, &err) &&
         tl_stream_resume(rig->stream, &err));
    const bool ran = gpu_job_changed(job);
    tl_plan_destroy(plan);
    tl_plan_destroy(set);
    gpu_job_free(setter);
    return ran;
}

static void expect_predicated(gpu_job *job) {
    cr_expect_not(runs_if(job, 0), "%s of %ld", job->op.name, tl_tensor_elements(job->host));
    cr_expect(runs_if(job, 1 << 30), "%s of %ld", job->op.name, tl_tensor_elements(job->host));
    gpu_job_free(job);
}

Test(launches, obey_the_predicate_and_neither_allocate_nor_wait) {
    static const char *const probes[] = {"probe_read", "probe_copy", "probe_update", "probe_fma"};
    static const int64_t sizes[] = {3, 8, 16, 32, 33};
    device_rig rig = gpu_open_altered(STRICT_WHILE_HELD);
    for (size_t i = 0; i < TL_COUNT(probes); i++)
        expect_predicated(gpu_probe_job(&rig, probes[i], TL_F32, 10000, 0));
    for (size_t i = 0; i < TL_COUNT(sizes); i++)
        expect_predicated(gpu_eigh_job(&rig, TL_F32, 3, sizes[i]));
    device_rig_close(&rig);

    rig = gpu_open_altered(CRAMPED);
    expect_predicated(gpu_eigh_job(&rig, TL_F32, 3, 84));
    device_rig_close(&rig);
}

Test(timing, a_held_stream_starts_nothing_until_it_is_resumed) {
    device_rig rig = gpu_open(), watcher = rig;
    MUST(tl_stream_create(rig.device, &watcher.stream, &err));
    gpu_job *job = gpu_probe_job(&watcher, "probe_update", TL_F32, 1000, 0);
    tl_plan *plan = gpu_plan(job);
    tl_event *start, *end;
    MUST(tl_event_create(rig.device, &start, &err) && tl_event_create(rig.device, &end, &err));

    MUST(tl_stream_flush_cache(rig.stream, &err) && tl_stream_hold(rig.stream, &err) &&
         tl_event_record(start, rig.stream, &err) && tl_plan_launch(plan, rig.stream, &err));
    usleep(200000);
    cr_expect_not(gpu_job_changed(job));
    const double resumed = tl_now();
    double seconds;
    MUST(tl_event_record(end, rig.stream, &err) && tl_stream_resume(rig.stream, &err) &&
         tl_event_elapsed(start, end, &seconds, &err));
    cr_expect(seconds > 0 && seconds <= tl_now() - resumed, "%g s", seconds);
    cr_expect(gpu_job_changed(job));

    tl_event_destroy(start);
    tl_event_destroy(end);
    tl_plan_destroy(plan);
    gpu_job_free(job);
    tl_stream_destroy(watcher.stream);
    device_rig_close(&rig);
}

Test(timing, a_held_stream_starts_before_the_drivers_queue_is_full, .timeout = 60) {
    device_rig rig = gpu_open();
    gpu_job *job = gpu_probe_job(&rig, "probe_update", TL_F32, 4, 0);
    tl_plan *plan = gpu_plan(job);
    MUST(tl_stream_hold(rig.stream, &err));
    for (int i = 0; i < 1000; i++) MUST(tl_plan_launch(plan, rig.stream, &err));
    MUST(tl_stream_synchronize(rig.stream, &err)); /* As a launch does when the queue is full. */
    MUST(tl_stream_resume(rig.stream, &err));
    tl_plan_destroy(plan);
    gpu_job_free(job);
    device_rig_close(&rig);
}

Test(timing, waiting_for_a_held_stream_is_an_error_and_not_a_hang, .timeout = 60) {
    device_rig rig = gpu_open();
    tl_error why;
    MUST(tl_stream_hold(rig.stream, &err));
    cr_expect(!tl_stream_hold(rig.stream, &why) && strstr(why.cause, "held already"));
    MUST(tl_stream_synchronize(rig.stream, &err));
    cr_expect(!tl_stream_resume(rig.stream, &why) && strstr(why.cause, "let go"));
    MUST(tl_stream_hold(rig.stream, &err) && tl_stream_resume(rig.stream, &err));
    MUST(tl_stream_hold(rig.stream, &err)); /* Closing must resume it. */
    device_rig_close(&rig);
}

Test(timing, a_driver_that_waits_for_each_launch_is_an_error_and_not_a_hang, .timeout = 60) {
    device_rig rig = gpu_open_altered(SYNCHRONOUS);
    tl_error why;
    cr_expect(!tl_stream_hold(rig.stream, &why) && strstr(why.cause, "waits for each launch") &&
              strstr(why.remedy, "CUDA_LAUNCH_BLOCKING"));
    MUST(tl_stream_resume(rig.stream, &err) && tl_stream_synchronize(rig.stream, &err));
    device_rig_close(&rig);
}
