/* Answers known from mathematics, most of them to inputs that other libraries have got wrong. */
#include "engine/tests/eigh/eigh_rig.h"

static void expect_values(const device_rig *rig, eigh_problem p, const double *expected) {
    const int64_t n = p.w.shape[1];
    const double norm = fmax(-expected[0], expected[n - 1]);
    const double tolerance = 4 * (double)n * tl_float_limits_of(p.a.dtype).epsilon * norm;
    for (int vectors = 0; vectors < 2; vectors++) {
        p.vectors = vectors;
        if (!eigh_check(rig, &p)) break;
        for (int64_t i = 0; i < tl_tensor_elements(&p.w); i++) {
            const double value = eigh_value(&p, i / n, i % n);
            cr_expect(fabs(value - expected[i % n]) <= tolerance, "%s, %s: %.17g is not %.17g",
                      rig->name, tl_dtype_name(p.a.dtype), value, expected[i % n]);
        }
    }
    eigh_free(&p);
}

/* numpy#20280 */
EIGH_TEST(nan_on_the_diagonal_fails) {
    FOR_EACH_DTYPE(dtype) {
        eigh_problem p = eigh_from_rows(dtype, 1, 2, (double[]){NAN, 0.1, 0.1, 1});
        for (int vectors = 0; vectors < 2; vectors++) {
            p.vectors = vectors;
            if (!eigh_check(rig, &p)) break;
            cr_expect_eq(*eigh_info(&p, 0), TL_EIGH_NOT_FINITE, "%s", rig->name);
            cr_expect(isnan(eigh_value(&p, 0, 0)) && isnan(eigh_value(&p, 0, 1)), "%s", rig->name);
        }
        eigh_free(&p);
    }
}

/* scipy#12542 */
EIGH_TEST(nan_in_the_other_triangle_is_not_read) {
    const double expected[] = {(3 - sqrt(5)) / 2, (3 + sqrt(5)) / 2};
    FOR_EACH_DTYPE(dtype) {
        expect_values(rig, eigh_from_rows(dtype, 1, 2, (double[]){1, NAN, 1, 2}), expected);
    }
}

/* mlx#3834 */
EIGH_TEST(uplo_chooses_the_triangle) {
    const double rows[] = {1, 999, 2, 3}, root = sqrt(1 + 999 * 999);
    FOR_EACH_DTYPE(dtype) {
        expect_values(rig, eigh_from_rows(dtype, 1, 2, rows), (double[]){2 - sqrt(5), 2 + sqrt(5)});
        eigh_problem upper = eigh_from_rows(dtype, 1, 2, rows);
        upper.upper = true;
        expect_values(rig, upper, (double[]){2 - root, 2 + root});
    }
}

/* mlx#3834 */
EIGH_TEST(matrices_of_size_zero_succeed) {
    eigh_problem p = eigh_from_family(TL_F32, 3, 0, "random");
    char text[32];
    cr_expect_str_eq(tl_tensor_format(&p.w, text, sizeof text), "f32[3,0]");
    cr_expect_str_eq(tl_tensor_format(&p.v, text, sizeof text), "f32[3,0,0]");
    eigh_check(rig, &p);
    for (int i = 0; i < 3; i++) cr_expect_eq(*eigh_info(&p, i), TL_EIGH_OK, "%s", rig->name);
    eigh_free(&p);
}

/* pytorch#105359 */
EIGH_TEST(rank_one_with_zero_rows) {
    enum { N = 64 };
    static double rows[N * N];
    for (int i = 0; i < N; i += 2)
        for (int j = 0; j < N; j += 2) rows[i * N + j] = 1;
    FOR_EACH_DTYPE(dtype) {
        expect_values(rig, eigh_from_rows(dtype, 1, N, rows), (double[N]){[N - 1] = 32});
    }
}

/* cupy#4847 */
EIGH_TEST(copies_get_the_same_answer) {
    FOR_EACH_DTYPE(dtype) {
        expect_values(rig, eigh_from_rows(dtype, 2, 2, (double[]){2, 1, 1, 2}), (double[]){1, 3});
    }
}

/* The inverse of min(i, j) is a second-difference matrix, whose spectrum is known. */
EIGH_TEST(the_matrix_of_minima) {
    enum { N = 20 };
    double rows[N * N], expected[N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) rows[i * N + j] = 1 + (i < j ? i : j);
        expected[N - 1 - i] = 0.25 / pow(sin((2 * i + 1) * M_PI / (4 * N + 2)), 2);
    }
    FOR_EACH_DTYPE(dtype) { expect_values(rig, eigh_from_rows(dtype, 3, N, rows), expected); }
}

/* Spin 1 along y has the eigenvalues -1, 0 and 1, and no real part at all. */
EIGH_TEST(a_purely_imaginary_matrix) {
    for (tl_dtype dtype = TL_C64; dtype <= TL_C128; dtype++) {
        eigh_problem p = eigh_from_family(dtype, 1, 3, "zero");
        const tl_matrix a = tl_matrix_of(&p.a, 0);
        for (int i = 1; i < 3; i++) tl_matrix_set(&a, i, i - 1, CMPLX(0, M_SQRT1_2));
        expect_values(rig, p, (double[]){-1, 0, 1});
    }
}

EIGH_TEST(an_eigenvalue_that_overflows_becomes_infinite) {
    FOR_EACH_DTYPE(dtype) {
        const double x = 0.75 * tl_float_limits_of(dtype).largest;
        eigh_problem p = eigh_from_rows(dtype, 1, 2, (double[]){x, x, x, x});
        if (eigh_check(rig, &p)) cr_expect(eigh_value(&p, 0, 1) == INFINITY, "%s", rig->name);
        eigh_free(&p);
    }
}
