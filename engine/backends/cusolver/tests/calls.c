/* How the back ends call cuSOLVER, and what they do when it or the driver fails. */
#include "engine/backends/cusolver/tests/double.h"
#include "engine/backends/gpu/testing/core/control.h"
#include "engine/tests/eigh/eigh_rig.h"

#include <stdio.h>
#include <string.h>

static device_rig open_rig(const char *name) {
    device_rig rig = {0};
    snprintf(rig.name, sizeof rig.name, "%s", name);
    MUST(tl_device_open_named(name, &rig.device, &err) &&
         tl_stream_create(rig.device, &rig.stream, &err));
    rig.is_peer = true;
    return rig;
}

static void close_rig(device_rig *rig) {
    device_rig_close(rig);
    cr_expect_eq(cusolver_double.live, 0);
    cr_expect_eq(sim_live_objects(), 0);
}

/* Checks a batch of 3 by 3 matrices, and returns the number of cuSOLVER's calls. */
static int64_t calls_for(const char *device, int64_t batch, bool row_major) {
    device_rig rig = open_rig(device);
    eigh_problem p = eigh_from_family(TL_C64, batch, 3, "nonfinite");
    if (row_major) tl_tensor_transpose(&p.v, 1, 2);
    cusolver_double.solver_calls = 0;
    eigh_check(&rig, &p);
    eigh_free(&p);
    close_rig(&rig);
    return cusolver_double.solver_calls;
}

Test(cusolver, a_device_is_emulated_and_names_its_versions) {
    device_rig rig = open_rig("cusolver:1");
    const tl_device_info *info = tl_device_describe(rig.device);
    cr_expect(info->emulated);
    cr_expect_str_eq(info->limits_from, "cuda:1");
    cr_expect(strchr(tl_attrs_text(info->properties, "cusolver_version"), '.'));
    cr_expect(strchr(tl_attrs_text(info->properties, "cuda_version"), '.'));
    close_rig(&rig);
}

Test(cusolver, a_batch_is_one_call_or_one_for_each_matrix) {
    cr_expect_eq(calls_for("cusolver", 50, false), 1);
    cr_expect_eq(calls_for("cusolver-loop", 50, false), 50);
}

Test(cusolver, a_batch_past_the_grid_is_split) {
    cr_expect_eq(calls_for("cusolver", 65535, false), 1);
    cr_expect_eq(calls_for("cusolver", 65537, false), 2);
}

Test(cusolver, a_batch_that_is_refused_is_split) {
    cusolver_double.most_matrices = 16;
    cr_expect_eq(calls_for("cusolver", 53, false), 4);
    cr_expect_eq(calls_for("cusolver", 53, true), 4);
}

/* The test driver's devices have 2 GiB. */
Test(cusolver, a_workspace_past_the_devices_memory_is_split) {
    cusolver_double.bytes_per_matrix = (size_t)3 << 30;
    cr_expect_eq(calls_for("cusolver", 2, false), 2);
}

Test(cusolver, two_devices_keep_their_contexts_apart) {
    device_rig first = open_rig("cusolver:0"), second = open_rig("cusolver:1");
    eigh_problem p = eigh_from_family(TL_F32, 5, 4, "mixed");
    eigh_check(&first, &p);
    eigh_check(&second, &p);
    eigh_check(&first, &p);
    eigh_free(&p);
    device_rig_close(&first);
    close_rig(&second);
}

Test(cusolver, a_matrix_that_does_not_converge_fails_alone) {
    static const char *const names[] = {"cusolver", "cusolver-loop"};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        device_rig rig = open_rig(names[i]);
        eigh_problem p = eigh_from_family(TL_F64, 9, 4, "random");
        cusolver_double.most_matrices = 3;
        cusolver_double.diverge_at = cusolver_double.matrices + 5;
        eigh_solve(&rig, &p);
        for (int k = 0; k < 9; k++) {
            const tl_matrix v = tl_matrix_of(&p.v, k);
            cr_expect_eq(*eigh_info(&p, k), k == 4 ? TL_EIGH_NO_CONVERGENCE : TL_EIGH_OK);
            cr_expect_eq(!!isnan(eigh_value(&p, k, 3)), k == 4);
            cr_expect_eq(!!isnan(creal(tl_matrix_get(&v, 3, 3))), k == 4);
        }
        eigh_free(&p);
        close_rig(&rig);
    }
}

/* A problem's tensors on a device, for tests that make their own plans. */
typedef struct resident {
    eigh_problem p;
    tl_tensor *operands[4];
    tl_op op;
} resident;

static void reside(const device_rig *rig, const eigh_problem *host, resident *r) {
    *r = (resident){
        *host,
        {&r->p.a, &r->p.w, &r->p.info, &r->p.v},
        {sizeof(tl_op), "eigh", NULL, {r->operands, 1}, .outputs = {r->operands + 1, 3}}};
    for (int i = 0; i < 4; i++) MUST(tl_tensor_allocate(r->operands[i], rig->device, &err));
    MUST(tl_stream_copy(rig->stream, &r->p.a, &host->a, &err));
}

Test(cusolver, a_plan_forgets_the_matrices_that_failed_before) {
    device_rig rig = open_rig("cusolver");
    eigh_problem p = eigh_from_family(TL_F32, 7, 3, "nonfinite");
    resident r;
    reside(&rig, &p, &r);
    tl_plan *plan;
    MUST(tl_plan_create(rig.device, &r.op, &plan, &err));
    cr_expect_str_eq(tl_plan_kernel(plan), "cusolverDnXsyevBatched");
    for (int interrupted = 0; interrupted < 2; interrupted++) {
        MUST(tl_eigh_generate(&p.a, "nonfinite", 1, &err) &&
             tl_stream_copy(rig.stream, &r.p.a, &p.a, &err));
        cusolver_double.fail_at = interrupted ? cusolver_double.calls + 2 : 0;
        cr_expect_eq(tl_plan_launch(plan, rig.stream, &(tl_error){0}), !interrupted);
        MUST(tl_eigh_generate(&p.a, "random", 1, &err) &&
             tl_stream_copy(rig.stream, &r.p.a, &p.a, &err) &&
             tl_plan_launch(plan, rig.stream, &err) &&
             tl_stream_copy(rig.stream, &p.info, &r.p.info, &err));
        for (int k = 0; k < 7; k++) cr_expect_eq(*eigh_info(&p, k), TL_EIGH_OK);
    }
    tl_plan_destroy(plan);
    eigh_free(&r.p);
    eigh_free(&p);
    close_rig(&rig);
}

static void fail_each_call(const char *name) {
    device_rig rig = open_rig(name);
    eigh_problem p = eigh_from_family(TL_F32, 3, 3, "random");
    tl_tensor_transpose(&p.v, 1, 2);
    resident r;
    reside(&rig, &p, &r);
    cusolver_double.most_matrices = 2;
    int64_t skipped = 0;
    for (tl_error err;; skipped++) {
        cusolver_double.failed_function = NULL;
        cusolver_double.fail_at = cusolver_double.calls + 1 + skipped;
        const bool ok = tl_stream_run(rig.stream, &r.op, &err);
        const char *failed = cusolver_double.failed_function;
        cr_assert_eq(ok, !failed);
        if (!failed) break;
        cr_expect(err.code == TL_E_DEVICE && strstr(err.cause, failed) &&
                      strstr(err.cause, "CUSOLVER_STATUS_INTERNAL_ERROR"),
                  "%s", err.cause);
        cr_expect_eq(cusolver_double.live, 0);
    }
    cr_expect_geq(skipped, 7);
    cusolver_double.fail_at = 0;
    eigh_free(&r.p);
    eigh_free(&p);
    close_rig(&rig);
}

Test(cusolver, each_call_that_fails_is_named_and_leaks_nothing) {
    fail_each_call("cusolver");
    fail_each_call("cusolver-loop");
}

Test(cusolver, a_version_that_cannot_be_read_fails_the_device) {
    tl_device *device;
    tl_error err;
    cusolver_double.fail_at = 2;
    cr_expect(!tl_device_open_named("cusolver", &device, &err) &&
              strstr(err.cause, "cusolverGetProperty"));
    cr_expect_eq(sim_live_objects(), 0);
}
