/* The probes at every length of tail, off alignment, and at the sizes where they change loops. */
#include "engine/tests/eigh/eigh_rig.h"

#include <math.h>
#include <string.h>

enum { MARGIN = 19, UNTOUCHED = 77, STEPS = 3 };

static double input_at(int64_t i) { return (double)((i * 7 + i / 13) % 9 - 4); }

static double get(const tl_tensor *t, int64_t i) {
    const void *first = tl_tensor_address(t);
    return t->dtype == TL_F32 ? ((const float *)first)[i] : ((const double *)first)[i];
}

/* A vector with MARGIN elements of UNTOUCHED on either side. */
static tl_tensor guarded(tl_dtype dtype, int64_t count, bool is_input) {
    tl_tensor t;
    MUST(tl_tensor_init(&t, dtype, 1, (int64_t[]){count + 2 * MARGIN}, &err) &&
         tl_tensor_allocate(&t, NULL, &err));
    for (int64_t i = -MARGIN; i < count + MARGIN; i++) {
        const double x = is_input && i >= 0 && i < count ? input_at(i) : UNTOUCHED;
        if (dtype == TL_F32)
            ((float *)t.data)[i + MARGIN] = (float)x;
        else
            ((double *)t.data)[i + MARGIN] = x;
    }
    t.shape[0] = count;
    t.offset = MARGIN * (int64_t)tl_dtype_size(dtype);
    return t;
}

static void expect_linear(const device_rig *rig, const tl_op *op, const tl_tensor *y, double slope,
                          double intercept) {
    MUST(tl_stream_run(rig->stream, op, &err));
    for (int64_t i = -MARGIN; i < y->shape[0] + MARGIN; i++)
        if (get(y, i) != (i >= 0 && i < y->shape[0] ? slope * input_at(i) + intercept : UNTOUCHED))
            cr_assert_fail("%s, %s of %ld: element %ld", rig->name, op->name, (long)y->shape[0],
                           (long)i);
}

static void check_streams(const device_rig *rig, int64_t count) {
    tl_tensor x = guarded(TL_F32, count, true), y = guarded(TL_F32, count, false);
    tl_tensor sum = guarded(TL_F32, 1, false), *at[] = {&x, &y, &sum};
    double expected = 0;
    for (int64_t i = 0; i < count; i++) expected += input_at(i);
    tl_op op = {sizeof op, "probe_read", .inputs = {at, 1}, .outputs = {at + 2, 1}};
    MUST(tl_stream_run(rig->stream, &op, &err));
    cr_assert_eq(get(&sum, 0), expected, "%s, sum of %ld", rig->name, (long)count);
    op = (tl_op){sizeof op, "probe_copy", .inputs = {at, 1}, .outputs = {at + 1, 1}};
    expect_linear(rig, &op, &y, 1, 0);
    op = (tl_op){sizeof op, "probe_update", .in_place = {at, 1}};
    expect_linear(rig, &op, &x, -1, 0);
    for (size_t i = 0; i < TL_COUNT(at); i++) tl_tensor_free(at[i]);
}

static void check_fma(const device_rig *rig, tl_dtype dtype, int64_t count) {
    tl_tensor x = guarded(dtype, count, true), y = guarded(dtype, count, false), *at[] = {&x, &y};
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_int(attrs, "steps", STEPS, &err));
    const tl_op op = {sizeof op, "probe_fma", attrs, .inputs = {at, 1}, .outputs = {at + 1, 1}};
    expect_linear(rig, &op, &y, ldexp(1, -STEPS), 2 - ldexp(2, -STEPS));
    tl_attrs_free(attrs);
    tl_tensor_free(&x);
    tl_tensor_free(&y);
}

static void check_dot(const device_rig *rig, const char *operands, int64_t count) {
    tl_tensor x = guarded(TL_F32, count, true), y = guarded(TL_F32, count, false), *at[] = {&x, &y};
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_int(attrs, "steps", STEPS, &err) &&
         tl_attrs_set_text(attrs, "operands", operands, &err));
    const tl_op op = {sizeof op, "probe_dot", attrs, .inputs = {at, 1}, .outputs = {at + 1, 1}};
    tl_error why;
    if (tl_stream_run(rig->stream, &op, &why))
        expect_linear(rig, &op, &y, 1, 4 * STEPS);
    else
        cr_assert(why.code == TL_E_UNSUPPORTED && strstr(why.cause, "dot products"), "%s",
                  why.cause);
    tl_attrs_free(attrs);
    tl_tensor_free(&x);
    tl_tensor_free(&y);
}

/* Its second launch goes through the vector in every way, and its third in the fastest. */
static void check_launches(const device_rig *rig, int64_t count, int passes) {
    tl_tensor x = guarded(TL_F32, count, true), y = guarded(TL_F32, count, false);
    tl_tensor sum = guarded(TL_F32, 1, false), *at[] = {&x, &y, &sum};
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_int(attrs, "passes", passes, &err));
    const tl_op ops[] = {
        {sizeof(tl_op), "probe_update", .in_place = {at, 1}},
        {sizeof(tl_op), "probe_copy", .inputs = {at, 1}, .outputs = {at + 1, 1}},
        {sizeof(tl_op), "probe_read", attrs, .inputs = {at + 1, 1}, .outputs = {at + 2, 1}}};
    tl_plan *plans[TL_COUNT(ops)];
    for (size_t k = 0; k < TL_COUNT(ops); k++)
        MUST(tl_plan_create(rig->device, &ops[k], &plans[k], &err));
    for (int launch = 0, sign = -1; launch < 3; launch++, sign = -sign) {
        for (size_t k = 0; k < TL_COUNT(ops); k++)
            MUST(tl_plan_launch(plans[k], rig->stream, &err));
        double expected = 0;
        int64_t wrong = get(&y, -1) != UNTOUCHED || get(&y, count) != UNTOUCHED;
        for (int64_t i = 0; i < count; i++) {
            expected += sign * input_at(i);
            wrong += get(&y, i) != sign * input_at(i);
        }
        cr_assert(!wrong && get(&sum, 0) == passes * expected, "%s, launch %d", rig->name, launch);
    }
    for (size_t k = 0; k < TL_COUNT(ops); k++) tl_plan_destroy(plans[k]);
    for (size_t k = 0; k < TL_COUNT(at); k++) tl_tensor_free(at[k]);
    tl_attrs_free(attrs);
}

CPU_TEST(probes_are_right_in_every_way_and_pass) {
    check_launches(rig, (1 << 18) + 77, 1);
    tl_device_set_threads(rig->device, 3);
    check_launches(rig, (1 << 19) + 77, 1);
    check_launches(rig, (1 << 18) + 77, 2);
    check_launches(rig, 77, 7);
}

CPU_TEST(probes_cover_every_element_and_no_more) {
    for (int64_t count = 0; count < 1100; count += count < 140 ? 1 : 29) {
        tl_device_set_threads(rig->device, count % 47 == 1 ? 3 : 1);
        check_streams(rig, count);
        check_fma(rig, TL_F32, count);
        check_fma(rig, TL_F64, count);
        check_dot(rig, "bf16", count);
        check_dot(rig, "i8", count);
    }
}

CPU_TEST(probes_are_right_beyond_the_caches) {
    check_streams(rig, (1 << 20) + 77);
    tl_device_set_threads(rig->device, 2);
    check_streams(rig, (5 << 20) + 77);
}
