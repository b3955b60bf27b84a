/* Matrices that are hard for divide and conquer: close poles, tiny weights, and much deflation. */
#include "engine/tests/eigh/eigh_rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_tridiagonal(const device_rig *rig, tl_dtype dtype, int64_t n,
                              const double *diagonal, const double *links, const char *label) {
    double *rows = calloc((size_t)(n * n), sizeof *rows);
    cr_assert(rows);
    for (int64_t i = 0; i < n; i++) {
        rows[i * n + i] = diagonal[i];
        if (i == 0) continue;
        rows[i * n + i - 1] = links[i];
        rows[(i - 1) * n + i] = links[i];
    }
    eigh_problem p = eigh_from_rows(dtype, 1, n, rows);
    p.label = label;
    eigh_check(rig, &p);
    p.vectors = false;
    eigh_check(rig, &p);
    eigh_free(&p);
    free(rows);
}

/* Copies of Wilkinson's matrix have clusters as tight as the glue. With 16 rows each, the glue lies
 * exactly where the matrix is divided. */
CPU_TEST(glued_matrices_at_every_strength_of_glue) {
    enum { N = 105 };
    static const int copy_rows[] = {16, 21};
    static const double glues[] = {1e-2, 1e-5, 1e-7, 1e-11, 1e-14};
    for (size_t i = 0; i < TL_COUNT(copy_rows) * TL_COUNT(glues); i++) {
        const int rows = copy_rows[i / TL_COUNT(glues)];
        const double glue = glues[i % TL_COUNT(glues)];
        double diagonal[N], links[N];
        for (int row = 0; row < N; row++) {
            diagonal[row] = fabs(row % rows - (rows - 1) / 2.0);
            links[row] = row % rows == 0 ? glue : 1;
        }
        check_tridiagonal(rig, glue > 1e-8 ? TL_F32 : TL_F64, N, diagonal, links, "glued");
    }
}

/* In the second difference, both halves of every merge have the same values. */
CPU_TEST(the_second_difference_has_its_known_values) {
    enum { N = 128 };
    double *rows = calloc((size_t)N * N, sizeof *rows);
    cr_assert(rows);
    for (int i = 0; i < N; i++) {
        rows[i * N + i] = 2;
        if (i > 0) rows[i * N + i - 1] = -1;
    }
    eigh_problem p = eigh_from_rows(TL_F64, 1, N, rows);
    eigh_check(rig, &p);
    for (int k = 0; k < N; k++)
        cr_expect_float_eq(eigh_value(&p, 0, k), 2 - 2 * cos((k + 1) * M_PI / (N + 1)), 1e-14);
    eigh_free(&p);
    free(rows);
}

/* Clement's matrix has evenly spaced values, and vectors that spread far enough for the last merge
 * to keep several spans of roots, with far poles. */
CPU_TEST(far_poles_are_interpolated_to_full_precision) {
    enum { N = 301 };
    double diagonal[N], links[N];
    for (int row = 0; row < N; row++) {
        diagonal[row] = 0;
        links[row] = sqrt(row * (N - row));
    }
    check_tridiagonal(rig, TL_F32, N, diagonal, links, "Clement");
    check_tridiagonal(rig, TL_F64, N, diagonal, links, "Clement");
}

/* One matrix at a time, since a batch of this size would take the path `lanes`. */
CPU_TEST(every_form_of_every_family_alone) {
    enum { FORMS = 165, N = 50 };
    FOR_EACH_DTYPE(dtype) {
        eigh_problem all = eigh_from_family(dtype, FORMS, N, "mixed");
        eigh_problem one = eigh_describe(dtype, 0, NULL, N);
        eigh_allocate(&one);
        for (int64_t form = dtype - TL_F32; form < FORMS; form += dtype == TL_F32 ? 1 : 4) {
            memcpy(one.a.data, tl_batch_item(&all.a, 1, form), (size_t)tl_tensor_span(&one.a));
            eigh_check(rig, &one);
        }
        eigh_free(&one);
        eigh_free(&all);
    }
}

Test(cpu, clusters_in_large_matrices) {
    device_rig rig = {.name = "cpu"};
    device_rig_open(&rig);
    eigh_problem p = eigh_from_family(TL_F32, 5, 270, "clustered");
    eigh_check(&rig, &p);
    eigh_free(&p);
    device_rig_close(&rig);
}
