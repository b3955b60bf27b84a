#include "engine/tests/tensor/tensor_rig.h"
#include "engine/ops/tensor/walk.h"
#include "engine/pointwise/expression.h"

#include <inttypes.h>
#include <stdio.h>

/* Keeps memory reachable, which is how the leak checker tells it from the engine's leaks. */
static void *keep(void *memory) {
    static void *volatile kept[1 << 17];
    static size_t count;
    if (!memory || count == TL_COUNT(kept)) abort();
    return kept[count++] = memory;
}

static tl_tensor *tensor_like(const tl_tensor *like, layout how) {
    tl_tensor *made = keep(calloc(1, sizeof *made));
    *made = *like;
    int64_t stride = how == GAPS_AND_REVERSED ? 2 : 1;
    for (int i = 0; i < made->rank; i++) {
        const int dim = how == COLUMN_MAJOR ? i : made->rank - 1 - i;
        made->strides[dim] = how == GAPS_AND_REVERSED ? -stride : stride;
        stride = stride * (made->shape[dim] ? made->shape[dim] : 1) + (how == GAPS_AND_REVERSED);
    }
    const size_t bytes = (size_t)tl_tensor_span(made);
    made->data = memset(keep(malloc(bytes ? bytes : 1)), 0x55, bytes);
    if (how == GAPS_AND_REVERSED && bytes)
        made->offset = (int64_t)(bytes - tl_dtype_size(made->dtype));
    return made;
}

tl_tensor *tensor_new(tl_dtype dtype, const char *shape, layout how) {
    int64_t sizes[TL_MAX_RANK];
    int rank;
    tl_tensor like;
    MUST(tl_parse_numbers("shape", shape, sizes, &rank, &err) &&
         tl_tensor_init(&like, dtype, rank, sizes, &err));
    return tensor_like(&like, how);
}

void tensor_set(const tl_tensor *tensor, int64_t index, double x) {
    void *at = tl_element_address(tensor, index);
    if (tl_dtype_is_floating(tensor->dtype)) {
        tl_element_write(tensor->dtype, at, x);
        return;
    }
    const int64_t whole[2] = {tensor->dtype == TL_BOOL ? x > 0 : (int64_t)x, 7};
    memcpy(at, whole, tl_dtype_size(tensor->dtype));
}

tl_tensor *tensor_of(tl_dtype dtype, const char *shape, const double *values) {
    tl_tensor *made = tensor_new(dtype, shape, ROW_MAJOR);
    for (int64_t i = 0; i < tl_tensor_elements(made); i++) tensor_set(made, i, values[i]);
    return made;
}

tl_tensor *tensor_random(tl_dtype dtype, const char *shape, layout how, uint64_t seed) {
    tl_tensor *made = tensor_new(dtype, shape, how);
    tl_random random = {seed};
    const double reach = tl_dtype_is_floating(dtype) ? 2 : 100;
    for (int64_t i = 0; i < tl_tensor_elements(made); i++)
        tensor_set(made, i, (2 * tl_random_unit(&random) - 1) * reach);
    return made;
}

tl_tensor *tensor_any_bits(tl_dtype dtype, const char *shape, uint64_t seed) {
    static const double floats[] = {0,   -0.0, 1,  -1,       2,         -2,  0.5,   -0.5,
                                    2.5, 3,    -3, INFINITY, -INFINITY, NAN, 1e-40, 1e-310};
    static const double integers[] = {0, 1, -1, 2, -2, 3, 7, -7, 63, 64, -0x1p63};
    tl_tensor *made = tensor_new(dtype, shape, ROW_MAJOR);
    tl_random random = {seed};
    for (int64_t i = 0; i < tl_tensor_elements(made); i++) {
        const uint64_t bits = tl_random_next(&random), choice = tl_random_next(&random);
        if (dtype == TL_BOOL || tl_dtype_is_integer(dtype))
            tensor_set(made, i, integers[bits % TL_COUNT(integers)]);
        else if (choice % 4 == 1)
            tensor_set(made, i, ldexp(2 * tl_random_unit(&random) - 1, (int)(bits % 13) - 2));
        else if (tl_dtype_is_floating(dtype))
            tensor_set(made, i,
                       choice % 4 == 2 ? 8 * tl_random_unit(&random) - 4
                                       : floats[bits % TL_COUNT(floats)]);
        if (dtype != TL_BOOL && (choice % 4 == 0 || dtype > TL_BOOL))
            memcpy(tl_element_address(made, i), &bits, tl_dtype_size(dtype));
    }
    return made;
}

tl_op *op_new(const char *name, const char *attrs, tl_tensor *const *inputs, layout how,
              tl_error *err) {
    enum { MOST = 12 };
    const tl_op_def *def = tl_op_def_find(name, err);
    tl_attrs *given = keep(tl_attrs_new());
    char *rest = keep(strdup(attrs));
    for (char *word; (word = strsep(&rest, "@")) && *word;) {
        const char *key = strsep(&word, "=");
        if (!tl_attrs_parse(given, def->attrs, key, word, err)) return NULL;
    }
    tl_tensor **operands = keep(calloc(MOST + TL_POINTWISE_MAX_OUTPUTS, sizeof(tl_tensor *)));
    tl_op *op = keep(calloc(1, sizeof *op));
    *op = (tl_op){sizeof *op, name, given, .inputs.at = operands, .outputs.at = operands + MOST};
    for (; inputs && *inputs; inputs++) operands[op->inputs.count++] = *inputs;
    tl_tensor outputs[TL_POINTWISE_MAX_OUTPUTS];
    if (!def->describe(op, outputs, &op->outputs.count, err)) return NULL;
    for (size_t i = 0; i < op->outputs.count; i++)
        operands[MOST + i] = tensor_like(&outputs[i], how);
    return op;
}

results run_op(const device_rig *rig, const char *name, const char *attrs, tl_tensor *const *inputs,
               layout how) {
    tl_op *op;
    MUST(((op = op_new(name, attrs, inputs, how, &err)) && device_rig_run(rig, op, &err)) ||
         tl_fail_within(&err, "%s %s", name, attrs));
    results made = {.count = op->outputs.count};
    for (size_t i = 0; i < made.count; i++) made.at[i] = op->outputs.at[i];
    return made;
}

void expect_values(const tl_tensor *got, const double *wanted, int64_t count, const char *what) {
    cr_assert_eq(tl_tensor_elements(got), count, "%s", what);
    for (int64_t i = 0; i < count; i++) {
        const double x = tensor_get(got, i);
        if (x != wanted[i] && !(isnan(x) && isnan(wanted[i])))
            cr_expect_fail("%s: element %" PRId64 " is %.17g, not %.17g", what, i, x, wanted[i]);
    }
}

static double last_place(tl_dtype dtype, double size) {
    const int digits = dtype == TL_F64 ? 52 : dtype == TL_F32 ? 23 : dtype == TL_F16 ? 10 : 7;
    const int lowest = dtype == TL_F64 ? -1022 : dtype == TL_F16 ? -14 : -126;
    return ldexp(1, (size < ldexp(1, lowest) ? lowest : ilogb(size)) - digits);
}

double expect_close(const tl_tensor *got, const tl_tensor *wanted, double ulps, double floor,
                    const char *what) {
    double worst = 0;
    for (int64_t i = 0; i < tl_tensor_elements(got); i++) {
        if (!memcmp(tl_element_address(got, i), tl_element_address(wanted, i),
                    tl_dtype_size(got->dtype)))
            continue;
        const double x = tensor_get(got, i), y = tensor_get(wanted, i);
        if (isnan(x) && isnan(y) && tl_dtype_is_number(got->dtype)) continue;
        const bool is_near =
            tl_dtype_is_floating(got->dtype) && isfinite(y) && (x != y || floor > 0);
        const double error =
            is_near ? fabs(x - y) / last_place(got->dtype, fmax(fabs(y), floor)) : NAN;
        worst = fmax(worst, error);
        if (error <= ulps) continue;
        cr_expect_fail("%s: %s element %" PRId64 " is %.17g, not %.17g (%g ulps)", what,
                       tl_dtype_name(got->dtype), i, x, y, error);
        break;
    }
    return worst;
}

double expect_like_reference(const device_rig *rig, const char *name, const char *attrs,
                             tl_tensor *const *inputs, layout how, double ulps, double floor) {
    device_rig reference = {.name = "reference"};
    device_rig_open(&reference);
    const results wanted = run_op(&reference, name, attrs, inputs, ROW_MAJOR);
    device_rig_close(&reference);
    const results got = run_op(rig, name, attrs, inputs, how);
    char what[600], first[128] = "nothing";
    if (inputs) tl_tensor_format(inputs[0], first, sizeof first);
    snprintf(what, sizeof what, "%s %.120s of %s on %s", name, attrs, first, rig->name);
    cr_assert_eq(got.count, wanted.count, "%s", what);
    double worst = 0;
    for (size_t i = 0; i < got.count && i < wanted.count; i++)
        worst = fmax(worst, expect_close(got.at[i], wanted.at[i], ulps, floor, what));
    return worst;
}

void expect_refusal(const char *name, const char *attrs, tl_tensor *const *inputs,
                    const char *words) {
    tl_error err = {0};
    cr_expect_null(op_new(name, attrs, inputs, ROW_MAJOR, &err), "%s %.200s", name, attrs);
    cr_expect(err.code == TL_E_INPUT && (strstr(err.cause, words) || strstr(err.remedy, words)),
              "%.200s: %s; %s", attrs, err.cause, err.remedy);
}
