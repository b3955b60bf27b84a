/* How many launches a step takes on OpenCL. PoCL would forgive a breach of the rules for shared
 * virtual memory, so the calls themselves are counted. */
#include "engine/backends/gpu/tests/rig.h"
#include "engine/tests/optimizers/optimizer_rig.h"
#include <dlfcn.h>

enum { PARAMETERS = 3, ALLOCATIONS = 5 * PARAMETERS }; /* With a gradient and three states. */

static void expect_launches(bool buffers_move, int launches, int reached, const char *kernel) {
    const parameter list[PARAMETERS] = {
        {TL_F32, 3, 2000, PLAIN}, {TL_BF16, 4, 5, PLAIN}, {TL_F32, 1, 7, PLAIN}};
    device_rig rig = gpu_open_altered(STRICT_WHILE_HELD);
    void *module = dlopen(TL_BUILD_DIR "/tests/altered.so", RTLD_NOW);
    opencl_calls *calls = dlsym(module, "altered_calls");
    cr_assert_eq(tl_attrs_bool(tl_device_describe(rig.device)->properties, "buffers_move"),
                 buffers_move);
    problem *before = problem_new("adam", list, PARAMETERS, 2, false);
    problem *after = problem_new("adam", list, PARAMETERS, 2, false);
    problem *there = problem_on_device(&rig, problem_new("adam", list, PARAMETERS, 2, false));
    tl_plan *plan;
    MUST(tl_plan_create(rig.device, &there->op, &plan, &err));
    cr_expect_str_eq(tl_plan_kernel(plan), kernel);
    *calls = (opencl_calls){0};
    MUST(tl_plan_launch(plan, rig.stream, &err));
    tl_plan_destroy(plan);
    cr_expect(calls->launches == launches && calls->reached == reached && calls->early_frees == 0,
              "%d launches, %d reached, %d early frees", calls->launches, calls->reached,
              calls->early_frees);
    problem_fetch_and_free(&rig, there, after);
    problem_expect_right(before, after, kernel);
    problem_free(before);
    problem_free(after);
    dlclose(module);
    device_rig_close(&rig);
}

Test(optimizers, shared_virtual_memory_gives_one_launch) {
    unsetenv("TRUELINE_OPENCL_SVM");
    expect_launches(false, 1, ALLOCATIONS, "adam_fused_1_launch");
}

Test(optimizers, buffer_objects_take_a_launch_for_each_parameter) {
    setenv("TRUELINE_OPENCL_SVM", "0", 1);
    expect_launches(true, PARAMETERS, 0, "adam_fused_3_launches");
}
