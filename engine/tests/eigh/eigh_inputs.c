/* The families are what their names say, and depend on nothing but their seed. */
#include "engine/tests/eigh/eigh_rig.h"

#include <stdio.h>
#include <string.h>

enum { N = 24 };

Test(eigh_inputs, the_list_of_names_matches_the_families) {
    char names[256] = "";
    for (size_t i = 0, used = 0; tl_eigh_family_at(i); i++, used = strlen(names))
        snprintf(names + used, sizeof names - used, "%s%s", i ? " " : "", tl_eigh_family_at(i));
    cr_expect_str_eq(names, TL_EIGH_FAMILIES);

    eigh_problem p = eigh_from_family(TL_F32, 1, 2, "zero");
    tl_error err;
    cr_expect(!tl_eigh_generate(&p.a, "grated", 1, &err) && strstr(err.remedy, "graded"));
    eigh_free(&p);
}

static bool same_number(double complex x, double complex y) {
    return x == y || (isnan(creal(x) + cimag(x)) && isnan(creal(y) + cimag(y)));
}

Test(eigh_inputs, matrices_are_hermitian_whatever_the_batch_and_strides) {
    for (size_t family = 0; tl_eigh_family_at(family); family++) {
        FOR_EACH_DTYPE(dtype) {
            const char *name = tl_eigh_family_at(family);
            eigh_problem few = eigh_describe(dtype, 2, (int64_t[]){3, 5}, N);
            eigh_problem many = eigh_describe(dtype, 1, (int64_t[]){120}, N);
            tl_tensor_transpose(&few.a, 2, 3);
            eigh_allocate(&few);
            eigh_allocate(&many);
            MUST(tl_eigh_generate(&few.a, name, 9, &err) &&
                 tl_eigh_generate(&many.a, name, 9, &err));
            int differences = 0;
            for (int i = 0; i < 15 * N * N; i++) {
                const tl_matrix x = tl_matrix_of(&few.a, i / (N * N));
                const tl_matrix y = tl_matrix_of(&many.a, i / (N * N));
                differences += !same_number(tl_matrix_get(&x, i / N % N, i % N),
                                            conj(tl_matrix_get(&y, i % N, i / N % N)));
            }
            cr_expect_eq(differences, 0, "%s %s", name, tl_dtype_name(dtype));
            eigh_free(&few);
            eigh_free(&many);
        }
    }
}

Test(eigh_inputs, seeds_and_matrices_differ) {
    eigh_problem p = eigh_from_family(TL_F64, 2, 1, "random");
    const double *a = p.a.data, first = a[0];
    cr_expect_neq(a[0], a[1]);
    MUST(tl_eigh_generate(&p.a, "random", 1, &err));
    cr_expect_neq(a[0], first);
    eigh_free(&p);
}

typedef struct traits {
    double largest, smallest; /* Among the elements that are not zero. */
    int zeros, close_pairs, null_values;
} traits;

static traits traits_of(const char *family, tl_dtype dtype) {
    device_rig rig = {.name = "reference"};
    device_rig_open(&rig);
    eigh_problem p = eigh_from_family(dtype, 1, N, family);
    eigh_check(&rig, &p);
    const tl_matrix a = tl_matrix_of(&p.a, 0);
    traits t = {.smallest = INFINITY};
    for (int i = 0; i < N * N; i++) {
        const double size = cabs(tl_matrix_get(&a, i / N, i % N));
        t.zeros += size == 0;
        t.largest = fmax(t.largest, size);
        if (size > 0) t.smallest = fmin(t.smallest, size);
    }
    const double close = 64 * tl_float_limits_of(dtype).epsilon * t.largest;
    for (int i = 0; i < N; i++) {
        t.null_values += fabs(eigh_value(&p, 0, i)) < close;
        t.close_pairs += i > 0 && eigh_value(&p, 0, i) - eigh_value(&p, 0, i - 1) < close;
        cr_expect(isfinite(eigh_value(&p, 0, i)));
    }
    eigh_free(&p);
    device_rig_close(&rig);
    return t;
}

Test(eigh_inputs, families_are_as_hard_as_their_names) {
    FOR_EACH_DTYPE(dtype) {
        const tl_float_limits limits = tl_float_limits_of(dtype);
        const traits repeated = traits_of("repeated", dtype), graded = traits_of("graded", dtype);
        cr_expect_eq(traits_of("random", dtype).close_pairs, 0);
        cr_expect(repeated.close_pairs == N - 3 && repeated.zeros < N);
        cr_expect_eq(traits_of("clustered", dtype).close_pairs, N - 2);
        cr_expect_lt(graded.smallest, 1e3 * limits.epsilon * limits.epsilon * graded.largest);
        cr_expect_eq(traits_of("low-rank", dtype).null_values, N - N / 4);
        cr_expect_gt(traits_of("wilkinson", dtype).close_pairs, 0);
        cr_expect_eq(traits_of("diagonal", dtype).zeros, N * N - N);
        cr_expect_geq(traits_of("block-diagonal", dtype).zeros, N * N / 2);
        cr_expect_eq(traits_of("zero", dtype).zeros, N * N);
        cr_expect_gt(traits_of("near-overflow", dtype).largest, limits.largest / (2 * N));
        cr_expect_lt(traits_of("near-underflow", dtype).smallest, limits.smallest_normal);
    }
}

Test(eigh_inputs, poison_covers_all_that_is_unread_and_no_more) {
    for (int upper = 0; upper < 2; upper++) {
        eigh_problem p = eigh_from_family(TL_C64, 2, 3, "random");
        tl_eigh_poison_unread(&p.a, upper);
        const tl_matrix a = tl_matrix_of(&p.a, 1);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) {
                const bool unread = upper ? i > j : i < j;
                cr_expect_eq(!!isnan(creal(tl_matrix_get(&a, i, j))), unread);
                cr_expect_eq(!!isnan(cimag(tl_matrix_get(&a, i, j))), unread || i == j);
            }
        eigh_free(&p);
    }
}
