/* What is particular to cpu's eigh: its paths, their edges, and its use of the float mode. */
#include "engine/tests/eigh/eigh_rig.h"

#include "engine/backends/cpu/simd/float_mode.h"
#include <stdio.h>
#include <string.h>

static void expect_path(const device_rig *rig, eigh_problem *p, const char *path) {
    tl_tensor *at[] = {&p->a, &p->w, &p->info, &p->v};
    tl_attrs *attrs = tl_attrs_new();
    const tl_op op = {sizeof op, "eigh", attrs, .inputs = {at, 1},
                      .outputs = {at + 1, p->vectors ? 3 : 2}};
    tl_plan *plan;
    MUST(tl_attrs_set_bool(attrs, "vectors", p->vectors, &err) &&
         tl_plan_create(rig->device, &op, &plan, &err));
    char name[96];
    snprintf(name, sizeof name, "eigh_%s_%s_%s", path, tl_dtype_name(p->a.dtype),
             tl_attrs_text(tl_device_describe(rig->device)->properties, "isa"));
    cr_expect_str_eq(tl_plan_kernel(plan), name);
    tl_plan_destroy(plan);
    tl_attrs_free(attrs);
}

static void check_path(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n,
                       const char *path) {
    eigh_problem p = eigh_from_family(dtype, batch, n, batch > 1 ? "nonfinite" : "random");
    expect_path(rig, &p, path);
    eigh_check(rig, &p);
    p.vectors = false;
    p.upper = true;
    eigh_check(rig, &p);
    eigh_free(&p);
}

CPU_TEST(each_path_is_named_and_right_at_the_edges_of_its_tiles) {
    static const int64_t divided_sizes[] = {49, 50, 51, 63, 64, 65, 97};
    FOR_EACH_DTYPE(dtype) {
        check_path(rig, dtype, 5, 1, "scalar");
        for (int64_t n = 2; n <= 9; n++)
            check_path(rig, dtype, 133, n, n <= 3 ? "closed" : "lanes");
        check_path(rig, dtype, 47, 17, "lanes");
        for (size_t i = 0; i < TL_COUNT(divided_sizes); i++)
            check_path(rig, dtype, 1, divided_sizes[i], "divide");
    }
}

static bool same_bytes(const tl_tensor *a, int64_t in_a, const tl_tensor *b, int64_t in_b) {
    return memcmp(tl_batch_item(a, 1, in_a), tl_batch_item(b, 1, in_b),
                  (size_t)(tl_tensor_span(a) / a->shape[0])) == 0;
}

static void expect_same_in_reverse(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n,
                                   bool vectors) {
    eigh_problem p = eigh_from_family(dtype, batch, n, "nonfinite");
    eigh_problem q = eigh_from_family(dtype, batch, n, "zero");
    tl_tensor_transpose(&q.a, 1, 2);
    tl_tensor reversed = p.a;
    reversed.offset += (batch - 1) * n * n * (int64_t)tl_dtype_size(dtype);
    reversed.strides[0] *= -1;
    MUST(tl_tensor_copy_host(&q.a, &reversed, &err));
    p.vectors = q.vectors = vectors;
    cr_assert(eigh_solve(rig, &p) && eigh_solve(rig, &q));
    for (int64_t i = 0, j = batch - 1; i < batch; i++, j--)
        cr_assert(*eigh_info(&p, i) ||
                      (same_bytes(&p.w, i, &q.w, j) && same_bytes(&p.v, i, &q.v, j)),
                  "%s, %s, n = %d: matrix %d", rig->name, tl_dtype_name(dtype), (int)n, (int)i);
    eigh_free(&p);
    eigh_free(&q);
}

CPU_TEST(neighbours_and_strides_change_no_bit) {
    FOR_EACH_DTYPE(dtype) {
        for (int vectors = 0; vectors <= 1; vectors++) {
            expect_same_in_reverse(rig, dtype, 331, 3, vectors);
            expect_same_in_reverse(rig, dtype, 331, 4, vectors);
            expect_same_in_reverse(rig, dtype, 165, 11, vectors);
        }
    }
    expect_same_in_reverse(rig, TL_F32, 19, 67, true);
}

CPU_TEST(closed_forms_give_a_diagonal_back_exactly) {
    static const double rows[] = {0.7, 0, 0, 0, -3.1, 0, 0, 0, 0.1};
    FOR_EACH_DTYPE(dtype) {
        const bool single = tl_dtype_real(dtype) == TL_F32;
        eigh_problem p = eigh_from_rows(dtype, 1, 3, rows);
        eigh_check(rig, &p);
        cr_expect_eq(eigh_value(&p, 0, 0), single ? (float)-3.1 : -3.1);
        cr_expect_eq(eigh_value(&p, 0, 1), single ? (float)0.1 : 0.1);
        cr_expect_eq(eigh_value(&p, 0, 2), single ? (float)0.7 : 0.7);
        eigh_free(&p);
    }
}

#if defined(__x86_64__) || defined(__aarch64__)
CPU_TEST(the_callers_float_mode_is_ignored_and_kept) {
    static const double tiny[] = {0x2p-140, 0x1p-140, 0x1p-140, 0x2p-140}; /* Subnormal in f32. */
    static const float_mode modes[] = {FLOAT_MODE_IEEE, FLOAT_MODE_FLUSH_SUBNORMALS};
    for (size_t i = 0; i < 2 * TL_COUNT(modes); i++) {
        const int64_t n = 1 + (int64_t)i / 2;
        eigh_problem p = eigh_from_rows(TL_F32, 3, n, tiny);
        float_mode_set(modes[i % 2]);
        eigh_solve(rig, &p);
        const float_mode after = float_mode_get();
        float_mode_set(FLOAT_MODE_IEEE);
        cr_expect_eq(after >> 6, modes[i % 2] >> 6); /* The low bits record exceptions. */
        cr_expect_eq(eigh_value(&p, 2, n - 1), n == 1 ? 0x2p-140 : 0x3p-140, "n = %d", (int)n);
        eigh_free(&p);
    }
}
#endif

static void expect_same_on_threads(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n,
                                   const char *family, int threads) {
    eigh_problem one = eigh_from_family(dtype, batch, n, family);
    eigh_problem many = eigh_from_family(dtype, batch, n, family);
    tl_device_set_threads(rig->device, threads);
    cr_assert(eigh_solve(rig, &many));
    tl_device_set_threads(rig->device, 1);
    cr_assert(eigh_solve(rig, &one));
    for (int64_t i = 0; i < batch; i++)
        cr_assert(same_bytes(&one.w, i, &many.w, i) && same_bytes(&one.v, i, &many.v, i) &&
                      *eigh_info(&one, i) == *eigh_info(&many, i),
                  "%s, %s, n = %d, %d threads", rig->name, tl_dtype_name(dtype), (int)n, threads);
    eigh_free(&one);
    eigh_free(&many);
}

CPU_TEST(threads_that_share_a_matrix_change_no_bit) {
    FOR_EACH_DTYPE(dtype) { expect_same_on_threads(rig, dtype, 1, 99, "random", 2); }
    expect_same_on_threads(rig, TL_F32, 1, 99, "nonfinite", 2);
    expect_same_on_threads(rig, TL_F32, 3, 99, "clustered", 2); /* Only the last is shared. */
    expect_same_on_threads(rig, TL_F32, 2, 99, "wilkinson", 5); /* Two pairs, and one left out. */
    expect_same_on_threads(rig, TL_F32, 1, 259, "random", 3);   /* Two share the reduction. */
}
