/* The probe workload: the operations that measure a device's limits. Their results are exact. */
#include "engine/base/random.h"
#include "runners/workloads/params.h"
#include "runners/workloads/registry.h"
#include "runners/workloads/step.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

static const tl_attr_spec params[] = {
    {"kind", TL_ATTR_TEXT, "copy", "what is measured", .choices = "read copy update fma"},
    {"size", TL_ATTR_INT, "1048576", "elements in each vector", .min = 0, .max = 0x1p40},
    {"dtype", TL_ATTR_TEXT, "f32", "element type; f64 only for fma", .choices = "f32 f64"},
    {"steps", TL_ATTR_INT, "1024", "for fma, multiply-adds on each element", .min = 0,
     .max = 1 << 20},
    {0}};

static bool is_kind(const tl_attrs *given, const char *kind) {
    return tl_param_is(given, "kind", kind);
}

static tl_traffic traffic_of(const tl_attrs *given) {
    if (is_kind(given, "read")) return TL_TRAFFIC_READ;
    return is_kind(given, "update") ? TL_TRAFFIC_UPDATE : TL_TRAFFIC_COPY;
}

static bool plan(tl_attrs *given, tl_cost *cost, tl_error *err) {
    const bool is_read = is_kind(given, "read"), is_fma = is_kind(given, "fma");
    cost->precision = tl_param_dtype(given);
    if (cost->precision != TL_F32 && !is_fma)
        return tl_fail(err, TL_E_INPUT, "leave dtype out", "only the fma probe takes f64");
    const double size = (double)tl_attrs_int(given, "size");
    const double vector = size * (double)tl_dtype_size(cost->precision);
    cost->traffic = traffic_of(given);
    cost->bytes = is_read ? vector : 2 * vector;
    cost->tensors = cost->traffic == TL_TRAFFIC_COPY ? 2 * vector : vector;
    cost->scratch = cost->traffic == TL_TRAFFIC_UPDATE ? vector : 0;
    cost->flops = is_fma ? 2 * size * (double)tl_attrs_int(given, "steps") : 0;
    cost->items = size;
    return true;
}

static double element(const tl_tensor *x, int64_t i) {
    return x->dtype == TL_F64 ? ((const double *)x->data)[i] : ((const float *)x->data)[i];
}

/* Small integers of either sign, so that a sum in any order stays exact. */
static void fill(const tl_tensor *x, uint64_t seed) {
    tl_random random = {seed};
    uint64_t bits = 0;
    for (int64_t i = 0; i < x->shape[0]; i++) {
        bits = i % 32 ? bits >> 2 : tl_random_next(&random);
        const float value = 2.0f * (float)(bits & 3) - 3.0f;
        if (x->dtype == TL_F64)
            ((double *)x->data)[i] = value;
        else
            ((float *)x->data)[i] = value;
    }
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    const bool in_place = is_kind(given, "update");
    char name[32];
    snprintf(name, sizeof name, "probe_%s", tl_attrs_text(given, "kind"));
    const int64_t size = tl_attrs_int(given, "size");
    tl_tensor like;
    if (!tl_tensor_init(&like, tl_param_dtype(given), 1, &size, err)) return false;
    tl_tensor *x = in_place ? tl_case_state(c, "x", &like, err) : tl_case_input(c, "x", &like, err);
    if (!x) return false;
    fill(x, tl_case_seed(c));
    if (in_place) return tl_step_add(c, &(tl_op){sizeof(tl_op), name, .in_place = {&x, 1}}, err);
    if (is_kind(given, "read")) like.shape[0] = 1;
    tl_tensor *y = tl_case_output(c, "y", &like, err);
    const tl_op op = {sizeof op, name, .inputs = {&x, 1}, .outputs = {&y, 1}};
    return y && tl_step_add(c, &op, err);
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)err;
    const tl_attrs *given = tl_case_params(c);
    const tl_tensor *x = tl_case_find(c, "x"), *y = tl_tensor_list_at(outputs, 0);
    double sum = 0, scale = is_kind(given, "update") ? -1 : 1, shift = 0, slack = 0;
    if (is_kind(given, "fma")) { /* Each step halves the distance to 2. */
        scale = ldexp(1, -(int)tl_attrs_int(given, "steps"));
        shift = 2 - 2 * scale;
        slack = x->dtype == TL_F64 ? 0x1p-50 : 0x1p-21;
    }
    const bool is_sum = is_kind(given, "read");
    int64_t wrong = 0;
    for (int64_t i = 0; i < x->shape[0]; i++) {
        if (is_sum)
            sum += element(x, i);
        else
            wrong += !(fabs(element(y, i) - (scale * element(x, i) + shift)) <= slack);
    }
    tl_verdict_measure(verdict, "elements", is_sum ? element(y, 0) != sum : (double)wrong, 0, NULL);
    return true;
}

const tl_workload tl_workload_probe = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "probe",
    .summary = "streams memory or repeats arithmetic, to show a device's limits",
    .params = params,
    .axis = "size",
    .item = "element",
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .figures = "elements"};
