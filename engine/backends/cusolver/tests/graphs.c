/* A call of cuSOLVER breaks a graph, and a cond around it is left to the host. */
#include "engine/backends/cusolver/tests/double.h"
#include "engine/graph/tests/bench.h"
#include <math.h>

RIG_TEST(cusolver, a_branch_that_calls_it_is_a_break, device_rig_list("cusolver", true)) {
    bench b;
    bench_open(&b, rig);
    tl_tensor *p = bench_number(&b, 0), a = *bench_vector(&b, TL_F32, 4);
    tl_tensor *w = bench_vector(&b, TL_F32, 2), info = *bench_vector(&b, TL_I32, 1);
    bench_write(&b, &a, (float[]){2, 1, 1, 2});
    a.rank = 2;
    a.shape[0] = a.shape[1] = a.strides[0] = 2;
    a.strides[1] = 1;
    info.rank = 0;
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_bool(attrs, "vectors", false, &err));
    tl_plan *eigh = bench_plan(
        &b, &(tl_op){sizeof(tl_op), "eigh", attrs, TENSORS(&a), TENSORS(w, &info), NONE});
    tl_attrs_free(attrs);
    tl_plan *cond = bench_cond(&b, p, BLOCK(NONE, eigh), NULL, NONE);

    const tl_graph_info *graph = bench_capture(&b, BLOCK(NONE, cond));
    cr_assert_eq(graph->breaks, 2);
    cr_assert(strstr(graph->first_break, "within cond, eigh calls cusolverDn"));
    cusolver_double.solver_calls = 0;
    for (int calls = 0; calls < 2; calls++) {
        bench_write(&b, p, &(float){(float)calls});
        bench_replay(&b);
        cr_assert_eq(cusolver_double.solver_calls, calls);
    }
    float values[2];
    bench_read(&b, w, values);
    cr_assert(fabsf(values[0] - 1) < 1e-6f && fabsf(values[1] - 3) < 1e-6f);

    tl_graph *strict = NULL;
    MUST(tl_graph_create(rig->device, TL_STANCE_FAIL_ON_BREAK, &strict, &err) &&
         tl_graph_begin_capture(strict, rig->stream, &err) &&
         tl_plan_launch(cond, rig->stream, &err));
    REFUSED(tl_graph_end_capture(strict, &err), "graph break: within cond, eigh");
    tl_graph_destroy(strict);
    bench_close(&b);
}
