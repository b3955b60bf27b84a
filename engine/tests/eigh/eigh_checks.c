/* The judge is judged: its figures match their definitions, and each of its checks can fail. */
#include "engine/tests/eigh/eigh_rig.h"

#include <omp.h>
#include <string.h>

enum { BATCH = 7, N = 11, VICTIM = 5 };

static eigh_problem solved(eigh_problem p) {
    device_rig rig = {.name = "reference"};
    device_rig_open(&rig);
    eigh_check(&rig, &p);
    device_rig_close(&rig);
    return p;
}

static void expect_fault(eigh_problem *p, const char *where, const char *what) {
    const tl_eigh_errors errors = eigh_errors(p);
    cr_expect(strstr(errors.fault, where) && strstr(errors.fault, what), "'%s' lacks '%s' or '%s'",
              errors.fault, where, what);
    eigh_free(p);
}

static void expect_wrong(tl_worst worst, const eigh_problem *p) {
    cr_expect(!(worst.value <= 50) && worst.matrix == VICTIM, "%s %s: %g in matrix %d", p->label,
              tl_dtype_name(p->a.dtype), worst.value, (int)worst.matrix);
}

static void scale_element(const tl_matrix m, int64_t row, int64_t column, double factor) {
    tl_matrix_set(&m, row, column, factor * tl_matrix_get(&m, row, column));
}

/* The definitions, written out in long double for one matrix. */
static void define_errors(const eigh_problem *p, double *residual, double *orthogonality) {
    const tl_matrix a = tl_matrix_of(&p->a, 0), v = tl_matrix_of(&p->v, 0);
    const tl_float_limits limits = tl_float_limits_of(a.dtype);
    long double norms[3] = {limits.smallest_normal};
    for (int64_t j = 0; j < a.n; j++) {
        long double sums[3] = {0};
        for (int64_t i = 0; i < a.n; i++) {
            long double complex av = 0, vv = 0;
            for (int64_t k = 0; k < a.n; k++) {
                const long double complex element = tl_matrix_get(&v, k, j);
                av += tl_matrix_get(&a, i, k) * element;
                vv += conj(tl_matrix_get(&v, k, i)) * element;
            }
            sums[0] += cabsl(tl_matrix_get(&a, i, j));
            sums[1] += cabsl(av - tl_matrix_get(&v, i, j) * (long double)eigh_value(p, 0, j));
            sums[2] += cabsl(vv - (i == j));
        }
        for (int k = 0; k < 3; k++) norms[k] = fmaxl(norms[k], sums[k]);
    }
    *residual = (double)(norms[1] / norms[0] / limits.epsilon / a.n);
    *orthogonality = (double)(norms[2] / limits.epsilon / a.n);
}

/* The reference's errors are those of one rounding, so only a judge with more bits can see them. */
Test(eigh_checks, figures_match_their_definitions) {
    for (size_t family = 0; strcmp(tl_eigh_family_at(family), "mixed") != 0; family++)
        for (int64_t n = 2; n < 30; n += 7) {
            FOR_EACH_DTYPE(dtype) {
                eigh_problem p = solved(eigh_from_family(dtype, 1, n, tl_eigh_family_at(family)));
                const tl_eigh_errors errors = eigh_errors(&p);
                double residual, orthogonality;
                define_errors(&p, &residual, &orthogonality);
                cr_expect_float_eq(errors.residual.value, residual, 1e-3, "%s", p.label);
                cr_expect_float_eq(errors.orthogonality.value, orthogonality, 1e-3, "%s", p.label);
                eigh_free(&p);
            }
        }
}

Test(eigh_checks, eigenvalue_errors_have_the_stated_unit) {
    FOR_EACH_DTYPE(dtype) {
        const tl_float_limits limits = tl_float_limits_of(dtype);
        const double norms[] = {4, limits.smallest_normal};
        for (int zero = 0; zero < 2; zero++) {
            const double rows[] = {zero ? 0 : 1, 0, 0, zero ? 0 : 4};
            eigh_problem p = solved(eigh_from_rows(dtype, 1, 2, rows));
            const tl_matrix w = tl_matrix_of_vector(&p.w, 0);
            tl_matrix_set(&w, 1, 0, rows[3] + 60 * 2 * limits.epsilon * norms[zero]);
            const tl_eigh_errors errors = eigh_errors(&p);
            cr_expect_float_eq(errors.eigenvalues.value, 60, 1e-9);
            cr_expect_float_eq(errors.residual.value, 60, 1e-9);
            cr_expect_eq(errors.orthogonality.value, 0);
            eigh_free(&p);
        }
    }
}

Test(eigh_checks, a_slightly_wrong_eigenvalue_is_found_at_any_scale) {
    static const char *const families[] = {"random", "near-overflow", "near-underflow"};
    for (size_t i = 0; i < 2 * TL_COUNT(families); i++) {
        FOR_EACH_DTYPE(dtype) {
            for (int64_t first = 0; first < 4; first++) {
                eigh_problem p = eigh_from_family(dtype, BATCH, N, families[i / 2]);
                memcpy(tl_batch_item(&p.a, 1, VICTIM), tl_batch_item(&p.a, 1, first),
                       tl_dtype_size(dtype) * N * N);
                p.vectors = i % 2;
                p = solved(p);
                scale_element(tl_matrix_of_vector(&p.w, VICTIM), N - 1, 0,
                              1 + 1e5 * tl_float_limits_of(dtype).epsilon);
                const tl_eigh_errors errors = eigh_errors(&p);
                expect_wrong(errors.eigenvalues, &p);
                if (p.vectors) expect_wrong(errors.residual, &p);
                eigh_free(&p);
            }
        }
    }
}

Test(eigh_checks, every_element_of_the_vectors_counts) {
    FOR_EACH_DTYPE(dtype) {
        eigh_problem p = solved(eigh_from_family(dtype, BATCH, N, "random"));
        const tl_matrix v = tl_matrix_of(&p.v, VICTIM);
        const double nudge = 1e4 * tl_float_limits_of(dtype).epsilon;
        for (int i = 0; i < N * N; i++) {
            const double complex right = tl_matrix_get(&v, i / N, i % N);
            const double complex errors[] = {nudge, NAN, INFINITY, CMPLX(0, nudge)};
            tl_matrix_set(&v, i / N, i % N,
                          right + errors[i % (tl_dtype_is_complex(dtype) ? 4 : 3)]);
            expect_wrong(eigh_errors(&p).residual, &p);
            expect_wrong(eigh_errors(&p).orthogonality, &p);
            tl_matrix_set(&v, i / N, i % N, right);
        }
        eigh_free(&p);
    }
}

Test(eigh_checks, a_repeated_vector_has_no_residual_but_is_wrong) {
    eigh_problem p = solved(eigh_from_family(TL_F32, BATCH, N, "zero"));
    const tl_matrix v = tl_matrix_of(&p.v, VICTIM);
    for (int i = 0; i < N; i++) tl_matrix_set(&v, i, 1, tl_matrix_get(&v, i, 0));
    cr_expect_eq(eigh_errors(&p).residual.value, 0);
    expect_wrong(eigh_errors(&p).orthogonality, &p);
    eigh_free(&p);
}

Test(eigh_checks, conjugated_vectors_are_orthonormal_but_wrong) {
    eigh_problem p = solved(eigh_from_family(TL_C64, BATCH, N, "random"));
    const tl_matrix v = tl_matrix_of(&p.v, VICTIM);
    for (int i = 0; i < N * N; i++)
        tl_matrix_set(&v, i / N, i % N, conj(tl_matrix_get(&v, i / N, i % N)));
    cr_expect_lt(eigh_errors(&p).orthogonality.value, 1);
    expect_wrong(eigh_errors(&p).residual, &p);
    eigh_free(&p);
}

Test(eigh_checks, a_nonfinite_eigenvalue_is_wrong_unless_it_overflowed) {
    static const double factors[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < TL_COUNT(factors); i++) {
        FOR_EACH_DTYPE(dtype) {
            eigh_problem p = solved(eigh_from_family(dtype, BATCH, N, "random"));
            scale_element(tl_matrix_of_vector(&p.w, VICTIM), N - 1, 0, factors[i]);
            scale_element(tl_matrix_of_vector(&p.w, VICTIM + 1), 0, 0, 1.5);
            expect_wrong(eigh_errors(&p).eigenvalues, &p);
            eigh_free(&p);
        }
    }
}

Test(eigh_checks, order_counts_even_within_the_tolerance) {
    eigh_problem p = solved(eigh_from_rows(TL_F32, BATCH, 2, (double[]){1, 0, 0, 1}));
    scale_element(tl_matrix_of_vector(&p.w, VICTIM), 0, 0, 1 + FLT_EPSILON);
    cr_expect_lt(eigh_errors(&p).eigenvalues.value, 1);
    expect_fault(&p, "matrix 5", "ascending");
}

/* In the family `nonfinite`, matrices 0, 3 and 6 must fail. */
Test(eigh_checks, info_must_match_the_input) {
    static const struct {
        int matrix, info;
        const char *where, *what;
    } cases[] = {{3, TL_EIGH_OK, "matrix 3", "did not fail"},
                 {4, TL_EIGH_NO_CONVERGENCE, "matrix 4", "is finite"},
                 {4, -1, "matrix 4", "not written"},
                 {6, -1, "matrix 6", "not written"},
                 {6, -4, "matrix 6", "negative"}};
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        eigh_problem p = solved(eigh_from_family(TL_F32, BATCH, N, "nonfinite"));
        *eigh_info(&p, cases[i].matrix) = cases[i].info;
        expect_fault(&p, cases[i].where, cases[i].what);
    }
    eigh_problem empty = eigh_from_family(TL_F32, BATCH, 0, "random");
    expect_fault(&empty, "matrix 0", "not written");
}

Test(eigh_checks, a_failed_matrix_must_be_written_as_nan) {
    for (int i = 0; i < 4; i++) {
        FOR_EACH_DTYPE(dtype) {
            eigh_problem p = solved(eigh_from_family(dtype, BATCH, N, "nonfinite"));
            const tl_matrix m = i % 2 ? tl_matrix_of(&p.v, 3) : tl_matrix_of_vector(&p.w, 3);
            memset(tl_matrix_address(&m, N - 1, N - 1), i / 2 ? 0xFF : 0, tl_dtype_size(m.dtype));
            expect_fault(&p, "matrix 3", i / 2 ? "not all written" : "not all NaN");
        }
    }
}

Test(eigh_checks, an_unwritten_eigenvalue_is_named) {
    eigh_problem p = solved(eigh_from_family(TL_F64, BATCH, N, "random"));
    memset(tl_batch_item(&p.w, 1, VICTIM), 0xFF, sizeof(double));
    expect_fault(&p, "matrix 5", "not written");
}

Test(eigh_checks, threads_find_the_last_matrix_and_the_first_fault) {
    enum { MANY = 2000 };
    omp_set_num_threads(3);
    eigh_problem p = solved(eigh_from_family(TL_F32, MANY, 8, "random"));
    cr_assert(tl_eigh_worth_threads(MANY, 8));
    scale_element(tl_matrix_of(&p.v, MANY - 1), 7, 7, 2);
    cr_expect_eq(eigh_errors(&p).residual.matrix, MANY - 1);
    for (int i = 600; i < MANY; i++) *eigh_info(&p, i) = 1;
    expect_fault(&p, "matrix 600 ", "is finite");
}
