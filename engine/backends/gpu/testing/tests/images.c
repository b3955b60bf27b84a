/* Choosing the kernels' images for a device and its driver. */
#include "engine/backends/gpu/testing/tests/rig.h"

__attribute__((unused)) static void expect_to_run(const char *backend, const char *architecture,
                                                  const char *kernels) {
    rig r;
    sim_setup.architecture = architecture;
    MUST(rig_open(&r, backend, 0, 300, &err) && tl_plan_launch(r.negate, r.stream, &err) &&
         rig_expect(&r, -1, &err));
    cr_assert_str_eq(rig_property(&r, "architecture"), architecture);
    cr_assert_str_eq(rig_property(&r, "kernels"), kernels);
    rig_close(&r);
}

__attribute__((unused)) static void expect_refusal(const char *backend, tl_code code,
                                                   const char *cause, const char *remedy) {
    rig r;
    tl_error why;
    cr_assert(!rig_open(&r, backend, 0, 1, &why) && why.code == code);
    CONTAINS(why.cause, cause);
    CONTAINS(why.remedy, remedy);
    rig_close(&r);
    cr_assert_eq(sim_live_objects(), 0);
}

#ifdef TL_HAVE_CUDA
#include <cuda.h>

Test(cuda, runs_on_each_architecture_and_on_later_ones) {
    const char *const architectures[] = {"sm_80", "sm_89", "sm_90", "sm_100", "sm_120"};
    for (size_t i = 0; i < TL_COUNT(architectures); i++)
        expect_to_run("cuda", architectures[i], "fatbin");
}

Test(cuda, gives_ptx_to_a_driver_of_an_earlier_release) {
    sim_setup.cuda_version = 12000;
    expect_to_run("cuda", "sm_90", CUDA_VERSION >= 13000 ? "ptx" : "fatbin");
}

Test(cuda, refuses_a_driver_that_is_too_old) {
    sim_setup.cuda_version = 11080;
    expect_refusal("cuda", TL_E_ABSENT, "CUDA 11", "525");
}

Test(cuda, names_an_architecture_without_kernels) {
    sim_setup.architecture = "sm_61";
    expect_refusal("cuda", TL_E_UNSUPPORTED, "sm_61", "TRUELINE_CUDA_ARCHITECTURES");
}
#endif

#ifdef TL_HAVE_HIP
Test(hip, runs_on_each_architecture) {
    const char *const architectures[] = {"gfx90a", "gfx942", "gfx1100"};
    for (size_t i = 0; i < TL_COUNT(architectures); i++)
        expect_to_run("hip", architectures[i], architectures[i]);
}

Test(hip, names_an_architecture_without_kernels) {
    sim_setup.architecture = "gfx803";
    expect_refusal("hip", TL_E_UNSUPPORTED, "gfx803", "TRUELINE_HIP_ARCHITECTURES");
}
#endif
