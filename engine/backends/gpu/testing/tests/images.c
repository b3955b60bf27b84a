/* Choosing the kernels' images for a device and its driver. */
#include "engine/backends/gpu/testing/tests/rig.h"
#include <stdio.h>
#include <stdlib.h>
#include <trueline/pool.h>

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
    char list[] = TL_CUDA_ARCHITECTURES, *rest = list;
    while (rest) {
        char architecture[32];
        const long capability = strtol(strsep(&rest, " "), NULL, 10);
        snprintf(architecture, sizeof architecture, "sm_%ld", capability + 1);
        expect_to_run("cuda", architecture, capability < 80 ? "fatbin_old" : "fatbin");
    }
    expect_to_run("cuda", "sm_990", "ptx");
}

#ifdef TL_HAVE_OLD_CUDA_IMAGES
Test(cuda, runs_on_volta) { expect_to_run("cuda", "sm_70", "ptx_old"); }
#endif

Test(cuda, gives_ptx_to_a_driver_of_an_earlier_release) {
    sim_setup.cuda_version = 12000;
    expect_to_run("cuda", "sm_80", CUDA_VERSION >= 13000 ? "ptx" : "fatbin");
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
    char list[] = TL_HIP_ARCHITECTURES, *rest = list;
    while (rest) {
        const char *architecture = strsep(&rest, " ");
        expect_to_run("hip", architecture, architecture);
    }
}

Test(hip, runs_on_a_relative_of_an_architecture) { expect_to_run("hip", "gfx1102", "gfx1100"); }

static long fencing_events_under(int version) {
    rig r;
    tl_event *event = NULL;
    sim_setup.hip_version = version;
    sim_counted.fencing_events = 0;
    MUST(rig_open(&r, "hip", 0, 1, &err) && tl_event_create(r.device, &event, &err));
    tl_event_destroy(event);
    rig_close(&r);
    return sim_counted.fencing_events;
}

Test(hip, events_leave_the_caches_alone_where_the_runtime_lets_them) {
    cr_assert_eq(fencing_events_under(60200000), 0);
    cr_assert_eq(fencing_events_under(50200000), 1);
}

Test(hip, refuses_expandable_segments_on_rdna_4) {
    const tl_pool_options options = {.size = sizeof options, .segments = TL_SEGMENTS_EXPANDABLE};
    tl_device *device = NULL;
    tl_pool *pool = NULL;
    tl_error why;
    sim_setup.architecture = "gfx1201";
    MUST(tl_device_open_named("hip", &device, &err));
    cr_assert(!tl_pool_create(device, &options, &pool, &why) && why.code == TL_E_UNSUPPORTED);
    CONTAINS(why.cause, "freshly mapped");
    tl_device_close(device);
}

Test(hip, names_an_architecture_without_kernels) {
    sim_setup.architecture = "gfx803";
    expect_refusal("hip", TL_E_UNSUPPORTED, "gfx803", "TRUELINE_HIP_ARCHITECTURES");
}
#endif
