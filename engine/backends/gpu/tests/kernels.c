/* The probes, the choice among eigh's kernels, and devices with less than PoCL has. */
#include "engine/backends/gpu/tests/rig.h"
#include <stdio.h>
#include <string.h>

Test(probes, are_exact_at_every_length_and_alignment) {
    static const int64_t lengths[] = {0, 1, 255, 2049, 4096, 4097, 3 * 4096 + 300, 100003};
    device_rig rig = gpu_open();
    for (size_t i = 0; i < TL_COUNT(lengths); i++)
        for (int64_t skipped = 0; skipped <= 4; skipped++) {
            gpu_check_probes(&rig, lengths[i], skipped);
            gpu_check_probe(&rig, "probe_fma", TL_F64, lengths[i], skipped);
        }
    device_rig_close(&rig);
}

static void expect_kernel(const device_rig *rig, tl_dtype dtype, int64_t n, const char *kernel) {
    gpu_job *job = gpu_eigh_job(rig, dtype, 1, n);
    tl_plan *plan = gpu_plan(job);
    cr_expect_str_eq(tl_plan_kernel(plan), kernel, "n = %ld ran %s", n, tl_plan_kernel(plan));
    cr_expect_not(tl_plan_waits_for_device(plan));
    tl_plan_destroy(plan);
    gpu_job_free(job);
    gpu_check_eigh(rig, dtype, n <= 33 ? 23 : 5, n, "nonfinite");
}

Test(paths, each_is_right_on_both_sides_of_its_boundaries) {
    static const struct {
        tl_dtype dtype;
        int64_t n;
        const char *kernel;
    } paths[] = {{TL_F32, 4, "eigh_thread4_f32"},        {TL_F32, 5, "eigh_subgroup8_f32"},
                 {TL_F32, 8, "eigh_subgroup8_f32"},      {TL_F32, 9, "eigh_subgroup16_f32"},
                 {TL_F32, 16, "eigh_subgroup16_f32"},    {TL_F32, 17, "eigh_subgroup32_f32"},
                 {TL_F32, 32, "eigh_subgroup32_f32"},    {TL_F32, 33, "eigh_block_local_f32"},
                 {TL_F32, 83, "eigh_block_local_f32"},   {TL_F32, 84, "eigh_block_global_f32"},
                 {TL_F64, 57, "eigh_block_local_f64"},   {TL_F64, 58, "eigh_block_global_f64"},
                 {TL_C64, 59, "eigh_block_local_c64"},   {TL_C64, 60, "eigh_block_global_c64"},
                 {TL_C128, 41, "eigh_block_local_c128"}, {TL_C128, 42, "eigh_block_global_c128"}};
    device_rig rig = gpu_open_altered(CRAMPED);
    for (size_t i = 0; i < TL_COUNT(paths); i++)
        expect_kernel(&rig, paths[i].dtype, paths[i].n, paths[i].kernel);
    device_rig_close(&rig);
}

Test(limits, work_beyond_one_launch_is_split) {
    device_rig rig = gpu_open_altered(CRAMPED);
    gpu_check_eigh(&rig, TL_F32, 1025, 3, "mixed");
    gpu_check_eigh(&rig, TL_F32, 129, 6, "mixed");
    gpu_check_probes(&rig, 5 * 4096 + 1000, 0);
    gpu_check_probes(&rig, 5 * 4096 + 1000, 1);
    MUST(tl_stream_flush_cache(rig.stream, &err) && tl_stream_synchronize(rig.stream, &err));
    device_rig_close(&rig);
}

/* Allocates past 2^31 elements if the device allows it, or else past 2^32 bytes. Pages that nothing
 * touches cost nothing on a CPU. */
static int64_t allocate_far(device_rig *rig, tl_tensor *large) {
    tl_error why;
    for (int64_t far = INT64_C(1) << 31; far >= INT64_C(1) << 30; far /= 2) {
        MUST(tl_tensor_init(large, TL_F32, 1, (int64_t[]){far + 4096}, &err));
        if (tl_tensor_allocate(large, rig->device, &why)) return far;
    }
    device_rig_close(rig);
    fprintf(stderr, "[SKIP] far addresses are not tested: %s\n", why.cause);
    cr_skip_test();
    return 0;
}

Test(limits, addresses_beyond_32_bits_are_reached) {
    device_rig rig = gpu_open();
    tl_tensor large;
    const int64_t far = allocate_far(&rig, &large);
    for (int64_t n = 3; n <= 33; n += 15) {
        gpu_job *job = gpu_eigh_job(&rig, TL_F32, 2, n);
        tl_tensor a = job->device[0];
        a.data = large.data;
        for (int64_t matrix = 0; matrix < 2; matrix++) {
            tl_tensor to = a, from = job->host[0];
            to.shape[0] = from.shape[0] = 1;
            to.offset = matrix * far * (int64_t)sizeof(float);
            from.offset = matrix * n * n * (int64_t)sizeof(float);
            MUST(tl_stream_copy(rig.stream, &to, &from, &err));
        }
        MUST(tl_stream_run(rig.stream, &job->op, &err));
        for (size_t i = 1; i < job->count; i++)
            MUST(tl_stream_copy(rig.stream, &job->host[i], &job->device[i], &err));
        a.strides[0] = far;
        job->operands[0] = &a;
        MUST(tl_stream_run(rig.stream, &job->op, &err));
        cr_expect_not(gpu_job_changed(job), "n = %ld", n);
        gpu_job_free(job);
    }
    tl_tensor_free(&large);
    device_rig_close(&rig);
}

static void expect_refusal(gpu_job *job, tl_code code, const char *words) {
    tl_plan *plan = NULL;
    tl_error why = {0};
    cr_expect_not(tl_plan_create(job->rig->device, &job->op, &plan, &why));
    cr_expect(why.code == code && strstr(why.cause, words) && why.remedy[0], "%s", why.cause);
    tl_plan_destroy(plan);
    gpu_job_free(job);
}

Test(limits, without_f64_only_doubles_are_refused) {
    device_rig rig = gpu_open_altered(WITHOUT_F64);
    expect_refusal(gpu_eigh_job(&rig, TL_F64, 2, 3), TL_E_UNSUPPORTED, "has no f64");
    expect_refusal(gpu_eigh_job(&rig, TL_C128, 2, 40), TL_E_UNSUPPORTED, "has no f64");
    expect_refusal(gpu_probe_job(&rig, "probe_fma", TL_F64, 9, 0), TL_E_UNSUPPORTED, "has no f64");
    gpu_check_eigh(&rig, TL_C64, 3, 3, "random");
    gpu_check_probes(&rig, 9, 0);
    device_rig_close(&rig);
}

Test(limits, groups_that_are_too_small_are_named) {
    device_rig rig = gpu_open_altered(SMALL_GROUPS);
    expect_refusal(gpu_eigh_job(&rig, TL_F32, 2, 3), TL_E_UNSUPPORTED, "groups of 256 threads");
    expect_refusal(gpu_probe_job(&rig, "probe_copy", TL_F32, 9, 0), TL_E_UNSUPPORTED, "allows 32");
    device_rig_close(&rig);
}

Test(limits, a_workspace_that_cannot_be_had_is_named) {
    device_rig rig = gpu_open_altered(CRAMPED);
    expect_refusal(gpu_eigh_job(&rig, TL_F32, 1, 512), TL_E_MEMORY, "eigh's workspace");
    device_rig_close(&rig);
}

Test(limits, an_offset_inside_an_element_is_refused) {
    device_rig rig = gpu_open();
    gpu_job *job = gpu_probe_job(&rig, "probe_copy", TL_F32, 9, 1);
    job->device[0].offset--;
    expect_refusal(job, TL_E_UNSUPPORTED, "whole number of elements");
    device_rig_close(&rig);
}

Test(units, a_failed_build_gives_the_status_and_the_log) {
    device_rig rig = gpu_open_altered(BROKEN_SOURCE);
    static const char *const wanted[] = {"eigh_thread4_f32", "CL_BUILD_PROGRAM_FAILURE",
                                         "planted by the test"};
    for (size_t i = 0; i < TL_COUNT(wanted); i++)
        expect_refusal(gpu_eigh_job(&rig, TL_F32, 1, 3), TL_E_DEVICE, wanted[i]);
    device_rig_close(&rig);
}
