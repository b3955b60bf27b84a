/* Shapes, strides, triangles, neighbours and threads: all that must not change an answer. */
#include "engine/tests/eigh/eigh_rig.h"

#include <string.h>

static const int64_t sizes[] = {1, 3, 8, 35};

static void check_described(const device_rig *rig, eigh_problem p, const char *label) {
    p.label = label;
    eigh_allocate(&p);
    MUST(tl_eigh_generate(&p.a, "nonfinite", 5, &err));
    eigh_check(rig, &p);
    eigh_free(&p);
}

EIGH_TEST(odd_batch_sizes) {
    static const int64_t batches[] = {0, 1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65, 257};
    FOR_EACH_DTYPE(dtype) {
        for (size_t i = 0; i < TL_COUNT(batches); i++) {
            check_described(rig, eigh_describe(dtype, 1, &batches[i], 3), "odd batch");
            check_described(rig, eigh_describe(dtype, 1, &batches[i], 10), "odd batch");
        }
    }
}

EIGH_TEST(batch_shapes) {
    static const struct {
        int rank;
        int64_t shape[6];
    } batches[] = {{0, {0}}, {2, {3, 5}}, {3, {2, 1, 3}}, {3, {2, 0, 3}}, {6, {2, 1, 2, 2, 1, 3}}};
    FOR_EACH_DTYPE(dtype) {
        for (size_t i = 0; i < TL_COUNT(batches); i++)
            for (int64_t n = 0; n <= 5; n += 5)
                check_described(rig, eigh_describe(dtype, batches[i].rank, batches[i].shape, n),
                                "batch shape");
    }
}

static void keep(tl_tensor *t) { (void)t; }

static void spread(tl_tensor *t) {
    for (int dim = 0; dim < t->rank; dim++) t->strides[dim] *= 3;
}

static void reverse(tl_tensor *t) {
    for (int dim = 0; dim < t->rank; dim++) t->strides[dim] *= -1;
}

/* The first dimension varies fastest, so that matrices are interleaved. */
static void fortran(tl_tensor *t) {
    for (int dim = 0; dim < t->rank; dim++)
        t->strides[dim] = dim ? t->strides[dim - 1] * t->shape[dim - 1] : 1;
}

/* A corner of a larger row-major tensor. */
static void pad(tl_tensor *t) {
    for (int dim = t->rank - 1; dim >= 0; dim--)
        t->strides[dim] = dim == t->rank - 1 ? 1 : t->strides[dim + 1] * (t->shape[dim + 1] + 1);
}

static void pad_transposed(tl_tensor *t) {
    tl_tensor_transpose(t, t->rank - 2, t->rank - 1);
    pad(t);
    tl_tensor_transpose(t, t->rank - 2, t->rank - 1);
}

EIGH_TEST(strided_views) {
    static const struct {
        const char *name;
        void (*change)(tl_tensor *t);
    } layouts[] = {{"preferred", keep},  {"spread", spread}, {"reversed", reverse},
                   {"fortran", fortran}, {"padded", pad},    {"padded columns", pad_transposed}};
    for (size_t i = 0; i < TL_COUNT(layouts) * TL_COUNT(sizes); i++) {
        FOR_EACH_DTYPE(dtype) {
            const size_t layout = i / TL_COUNT(sizes), size = i % TL_COUNT(sizes);
            eigh_problem p = eigh_describe(dtype, 2, (int64_t[]){size % 2 ? 2 : 7, 3}, sizes[size]);
            p.upper = (size + dtype) % 2;
            /* Every other time, the outputs are laid out unlike the input. */
            layouts[layout].change(&p.a);
            tl_tensor *outputs[] = {&p.w, &p.info, &p.v};
            for (size_t k = 0; k < TL_COUNT(outputs); k++)
                layouts[(layout + (dtype / 2 + size) % 2) % TL_COUNT(layouts)].change(outputs[k]);
            check_described(rig, p, layouts[layout].name);
        }
    }
}

EIGH_TEST(broadcast_inputs) {
    FOR_EACH_DTYPE(dtype) {
        for (int dim = 0; dim < 4; dim++) {
            eigh_problem p = eigh_describe(dtype, 2, (int64_t[]){3, 7}, 6);
            p.a.strides[dim] = 0;
            p.label = "broadcast";
            eigh_allocate(&p);
            MUST(tl_eigh_generate(&p.a, "random", 5, &err));
            eigh_check(rig, &p);
            eigh_free(&p);
        }
    }
}

static bool same_bits(const tl_tensor *a, const tl_tensor *b, int64_t matrix) {
    const size_t bytes = (size_t)(tl_tensor_span(a) / a->shape[0]);
    return memcmp(tl_batch_item(a, 1, matrix), tl_batch_item(b, 1, matrix), bytes) == 0;
}

static void expect_same(const device_rig *rig, const eigh_problem *p, const eigh_problem *q) {
    for (int64_t i = 0; i < p->a.shape[0]; i++)
        cr_assert(
            same_bits(&p->info, &q->info, i) &&
                (*eigh_info(p, i) || (same_bits(&p->w, &q->w, i) && same_bits(&p->v, &q->v, i))),
            "%s, %s, n = %d: matrix %d differs", rig->name, tl_dtype_name(p->a.dtype),
            (int)p->a.shape[1], (int)i);
}

EIGH_TEST(the_other_triangle_is_never_read) {
    for (size_t i = 0; i < 2 * TL_COUNT(sizes); i++) {
        FOR_EACH_DTYPE(dtype) {
            eigh_problem clean = eigh_from_family(dtype, 9, sizes[i / 2], "mixed");
            eigh_problem poisoned = eigh_from_family(dtype, 9, sizes[i / 2], "mixed");
            clean.upper = poisoned.upper = i % 2;
            tl_eigh_poison_unread(&poisoned.a, poisoned.upper);
            if (eigh_solve(rig, &clean) && eigh_check(rig, &poisoned))
                expect_same(rig, &clean, &poisoned);
            eigh_free(&clean);
            eigh_free(&poisoned);
        }
    }
}

/* Matrix 2k + 1 is spoiled in element k of its triangle; those between must stay right. */
EIGH_TEST(a_nonfinite_matrix_fails_alone) {
    static const double spoilers[] = {NAN, INFINITY, -INFINITY};
    for (int64_t n = 1; n <= 9; n += 2) {
        FOR_EACH_DTYPE(dtype) {
            eigh_problem p = eigh_from_family(dtype, n * (n + 1) + 1, n, "random");
            for (int64_t i = 0, index = 1; i < n; i++)
                for (int64_t j = 0; j <= i; j++, index += 2) {
                    const tl_matrix a = tl_matrix_of(&p.a, index);
                    const double x = spoilers[index % 3];
                    const bool imaginary = tl_dtype_is_complex(dtype) && (i + j) % 2;
                    tl_matrix_set(&a, i, j, imaginary ? CMPLX(0, x) : CMPLX(x, 0));
                }
            const bool ran = eigh_check(rig, &p);
            for (int64_t i = 0; ran && i < p.a.shape[0]; i++)
                cr_assert_eq(*eigh_info(&p, i), i % 2 ? TL_EIGH_NOT_FINITE : TL_EIGH_OK, "%s",
                             rig->name);
            eigh_free(&p);
        }
    }
}

static void compare_thread_counts(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n) {
    eigh_problem one = eigh_from_family(dtype, batch, n, "mixed");
    eigh_problem many = eigh_from_family(dtype, batch, n, "mixed");
    tl_device_set_threads(rig->device, 1);
    const bool ran = eigh_solve(rig, &one);
    for (int threads = 2; ran && threads <= 5; threads += 3) {
        tl_device_set_threads(rig->device, threads);
        /* A vendor may split one matrix's sums among its threads. */
        if (rig->is_peer && batch < threads)
            eigh_check(rig, &many);
        else if (eigh_solve(rig, &many))
            expect_same(rig, &one, &many);
    }
    eigh_free(&one);
    eigh_free(&many);
}

EIGH_TEST(threads_change_no_bit) {
    FOR_EACH_DTYPE(dtype) {
        compare_thread_counts(rig, dtype, 4099, 3);
        compare_thread_counts(rig, dtype, 203, 12);
        compare_thread_counts(rig, dtype, 19, 34);
    }
    compare_thread_counts(rig, TL_F32, 3, 130);
    compare_thread_counts(rig, TL_F32, 1, 260);
}
