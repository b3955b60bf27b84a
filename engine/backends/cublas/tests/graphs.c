/* A graph of the peer calls cuBLAS in each replay, and not while it is captured. */
#include "engine/backends/cublas/tests/double.h"
#include "engine/graph/tests/bench.h"

static tl_tensor one_by_one(const tl_tensor *number) {
    tl_tensor matrix = *number;
    matrix.rank = 2;
    matrix.shape[0] = matrix.shape[1] = matrix.strides[0] = matrix.strides[1] = 1;
    return matrix;
}

RIG_TEST(cublas_graphs, a_replay_multiplies_anew, ONLY_ON("cublas")) {
    bench b;
    bench_open(&b, rig);
    tl_tensor *x = bench_number(&b, 2), *y = bench_number(&b, 0);
    tl_tensor left = one_by_one(x), right = one_by_one(bench_number(&b, 3)), out = one_by_one(y);
    tl_plan *product = bench_plan(
        &b, &(tl_op){sizeof(tl_op), "matmul", NULL, TENSORS(&left, &right), TENSORS(&out), NONE});
    bench_capture(&b, BLOCK(NONE, product));
    cr_assert_eq(cublas_double.product_calls, 0);
    for (int call = 1; call <= 2; call++) {
        bench_write(&b, x, &(float){(float)call});
        bench_replay(&b);
        cr_assert_eq(bench_value(&b, y), 3 * call);
        cr_assert_eq(cublas_double.product_calls, call);
    }
    bench_close(&b);
}
