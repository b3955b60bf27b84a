/* The reference keeps more bits than its dtype. That it agrees with LAPACK on every family is what
 * the tests on `openblas` show, since their eigenvalues are judged against it. */
#include "engine/checks/eigh/eigh_expected.h"
#include "engine/solvers/eigh_solver.h"
#include "engine/tests/eigh/eigh_rig.h"

#include <stdlib.h>
#include <string.h>

enum { N = 30 };

/* The second-difference matrix has the eigenvalues 4 sin²(kπ / (2n + 2)). Shuffling its rows and
 * columns keeps them exactly, and gives the reduction work to do. */
static eigh_problem shuffled_second_difference(tl_dtype dtype) {
    eigh_problem p = eigh_from_family(dtype, 1, N, "zero");
    const tl_matrix a = tl_matrix_of(&p.a, 0);
    const double complex coupling = tl_dtype_is_complex(dtype) ? I : -1;
    for (int k = 0; k < N; k++) {
        const int here = k * 7 % N, next = (k + 1) * 7 % N;
        tl_matrix_set(&a, here, here, 2);
        if (k == N - 1) break;
        tl_matrix_set(&a, here, next, coupling);
        tl_matrix_set(&a, next, here, conj(coupling));
    }
    return p;
}

Test(eigh_reference, eigenvalues_are_right_far_below_the_dtypes_epsilon) {
    FOR_EACH_DTYPE(dtype) {
        eigh_problem p = shuffled_second_difference(dtype);
        const tl_matrix a = tl_matrix_of(&p.a, 0);
        void *work = malloc(tl_reference_eigh_work_bytes(dtype, N, false));
        long double w[N];
        cr_assert_eq(tl_solve_eigh(&a, false, w, NULL, work), TL_EIGH_OK);
        for (int k = 0; k < N; k++) {
            const long double sine = sinl((k + 1) * M_PIl / (2 * N + 2));
            cr_expect_lt(fabsl(w[k] - 4 * sine * sine), tl_float_limits_of(dtype).epsilon / 32);
        }
        free(work);
        eigh_free(&p);
    }
}

static void compare_expected_values(const eigh_problem *p, int64_t index, void *work) {
    const tl_matrix a = tl_matrix_of(&p->a, index);
    long double reference[N], quick[N];
    cr_assert_eq(tl_solve_eigh(&a, false, reference, NULL, work), TL_EIGH_OK);
    const long double norm = fmaxl(fmaxl(-reference[0], reference[a.n - 1]), DBL_MIN);
    cr_assert(tl_eigh_expected(&a, index % 2, ldexp(1, -1 - ilogbl(norm)), quick, work));
    for (int64_t i = 0; i < a.n; i++)
        if (!(fabsl(quick[i] - reference[i]) < norm * DBL_EPSILON / 32))
            cr_assert_fail("n = %d, matrix %d: %Lg, not %Lg", (int)a.n, (int)index, quick[i],
                           reference[i]);
}

Test(eigh_reference, the_judges_quicker_eigenvalues_are_the_references) {
    void *work = malloc(tl_reference_eigh_work_bytes(TL_C128, N, true) +
                        tl_eigh_expected_work_bytes(TL_C128, N));
    for (int64_t n = 1; n <= N; n += n < 9 ? 1 : 21)
        for (int is_complex = 0; is_complex < 2; is_complex++) {
            eigh_problem p = eigh_from_family(is_complex ? TL_C128 : TL_F64, 165, n, "mixed");
            for (int64_t index = 0; index < 165; index++) compare_expected_values(&p, index, work);
            eigh_free(&p);
        }
    free(work);
}

Test(eigh_reference, its_errors_are_those_of_one_rounding) {
    device_rig rig = {.name = "reference"};
    device_rig_open(&rig);
    FOR_EACH_DTYPE(dtype) {
        eigh_problem p = eigh_from_family(dtype, 165, 12, "mixed");
        eigh_check(&rig, &p);
        const tl_eigh_errors errors = eigh_errors(&p);
        cr_expect(errors.residual.value < 0.3 && errors.orthogonality.value < 0.3);
        eigh_free(&p);
    }
    device_rig_close(&rig);
}

static void probe(const device_rig *rig, const char *name, tl_tensor *x, tl_tensor *y) {
    tl_attrs *attrs = tl_attrs_new();
    tl_op op = {sizeof op, name, attrs, .outputs = {&y, y != NULL}};
    *(y ? &op.inputs : &op.in_place) = (tl_operands){&x, 1};
    if (strcmp(name, "probe_fma") == 0) MUST(tl_attrs_set_int(attrs, "steps", 3, &err));
    MUST(tl_stream_run(rig->stream, &op, &err));
    tl_attrs_free(attrs);
}

static tl_tensor vector_at(void *data, tl_dtype dtype, int64_t length) {
    tl_tensor vector;
    MUST(tl_tensor_init(&vector, dtype, 1, &length, &err));
    vector.data = data;
    return vector;
}

Test(reference_probes, compute_what_they_are_defined_to) {
    device_rig rig = {.name = "reference"};
    device_rig_open(&rig);
    float x[] = {10, -6, 34}, y[3], sum;
    double wide_x = 10, wide_y;
    tl_tensor t[] = {vector_at(x, TL_F32, 3), vector_at(y, TL_F32, 3), vector_at(&sum, TL_F32, 1),
                     vector_at(&wide_x, TL_F64, 1), vector_at(&wide_y, TL_F64, 1)};
    probe(&rig, "probe_read", &t[0], &t[2]);
    cr_expect_eq(sum, 38);
    probe(&rig, "probe_copy", &t[0], &t[1]);
    cr_expect(y[0] == 10 && y[1] == -6 && y[2] == 34);
    probe(&rig, "probe_fma", &t[0], &t[1]); /* Each step halves the distance to 2. */
    cr_expect(y[0] == 3 && y[1] == 1 && y[2] == 6);
    probe(&rig, "probe_fma", &t[3], &t[4]);
    cr_expect_eq(wide_y, 3);
    probe(&rig, "probe_update", &t[0], NULL);
    cr_expect(x[0] == -10 && x[1] == 6 && x[2] == -34);
    device_rig_close(&rig);
}
