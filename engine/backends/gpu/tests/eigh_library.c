/* Which eigenproblems the cuda back end gives to cuSOLVER. */
#include "engine/backends/cusolver/tests/double.h"
#include "engine/backends/gpu/tests/rig.h"
#include <string.h>

#define CUDA_TEST(test) RIG_TEST(eigh_on_cuda, test, device_rig_list("cuda", true))

CUDA_TEST(only_a_few_large_matrices_go_to_cusolver) {
    static const struct {
        int64_t batch, n;
        const char *kernel;
    } cases[] = {{4, 256, "eigh_cusolver_f32_cusolverDnXsyevBatched"},
                 {5, 256, "eigh_block_global_f32"},
                 {1, 255, "eigh_block_global_f32"}};
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        gpu_job *job = gpu_eigh_job(rig, TL_F32, cases[i].batch, cases[i].n);
        tl_plan *plan = gpu_plan(job);
        cr_expect_str_eq(tl_plan_kernel(plan), cases[i].kernel);
        cr_expect_eq(tl_plan_waits_for_device(plan), i == 0);
        tl_plan_destroy(plan);
        gpu_job_free(job);
    }
    cr_expect_eq(cusolver_double.live, 0);
}

CUDA_TEST(the_result_from_cusolver_is_right) {
    eigh_problem p = eigh_from_family(TL_F32, 1, 256, "block-diagonal");
    eigh_check(rig, &p);
    cr_expect_eq(cusolver_double.solver_calls, 1);
    eigh_free(&p);
}

/* cuSOLVER would refuse the launch. */
CUDA_TEST(a_predicate_is_left_to_our_kernel) {
    gpu_job *job = gpu_eigh_job(rig, TL_F32, 1, 256);
    tl_plan *plan = gpu_plan(job);
    tl_tensor zero, flag;
    MUST(tl_tensor_init(&zero, TL_I32, 0, NULL, &err));
    flag = zero;
    zero.data = &(int32_t){0};
    MUST(tl_tensor_allocate(&flag, rig->device, &err) &&
         tl_stream_copy(rig->stream, &flag, &zero, &err) &&
         tl_plan_launch_if(plan, rig->stream, &flag, &err));
    cr_expect_not(gpu_job_changed(job));
    cr_expect_eq(cusolver_double.solver_calls, 0);
    tl_plan_destroy(plan);
    tl_tensor_free(&flag);
    gpu_job_free(job);
}
