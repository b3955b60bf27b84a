/* The probe workload: work that shows a device's limits. See docs/reference/measuring.md. */
#include "engine/base/typed.h"
#include "runners/workloads/params.h"
#include "runners/workloads/probes/kinds.h"
#include "runners/workloads/registry.h"

static const tl_attr_spec params[] = {
    {"kind", TL_ATTR_TEXT, "copy", "what is measured",
     .choices = "read copy update chase to_device to_host launch fma product"},
    {"size", TL_ATTR_INT, "1048576", "elements in each vector; a product's rows and columns",
     .min = 0, .max = 0x1p40},
    {"dtype", TL_ATTR_TEXT, "f32", "for fma and product, what is multiplied",
     .choices = "f32 f64 bf16 f16 f8_e4m3 i8"},
    {"steps", TL_ATTR_INT, "1024", "multiply-adds for each result; for chase, loads", .min = 0,
     .max = 1 << 20},
    {"passes", TL_ATTR_INT, "1", "for read, times that the vector is read", .min = 1,
     .max = 1 << 20},
    {"precision", TL_ATTR_TEXT, "ieee", "for product, tf32 lets f32 operands be rounded",
     .choices = "ieee tf32"},
    {0}};

static const tl_probe_kind *kind_of(const tl_attrs *given) {
    if (tl_param_is(given, "kind", "fma")) return &tl_probe_arithmetic;
    if (tl_param_is(given, "kind", "product")) return &tl_probe_product;
    if (tl_param_is(given, "kind", "chase")) return &tl_probe_chase;
    return &tl_probe_moves;
}

static bool plan(tl_attrs *given, tl_cost *cost, tl_error *err) {
    const tl_probe_kind *kind = kind_of(given);
    const char *dtype = tl_attrs_text(given, "dtype");
    char choice[TL_CHOICE];
    if (!tl_choice_find(kind->dtypes, dtype, choice))
        return tl_fail(err, TL_E_INPUT, "leave dtype out", "the %s probe takes %s, and not %s",
                       tl_attrs_text(given, "kind"), kind->dtypes, dtype);
    if (tl_attrs_int(given, "passes") > 1 && !tl_param_is(given, "kind", "read"))
        return tl_fail(err, TL_E_INPUT, "leave passes out", "only the read probe makes passes");
    if (tl_param_is(given, "precision", "tf32") &&
        (kind != &tl_probe_product || tl_param_dtype(given) != TL_F32))
        return tl_fail(err, TL_E_INPUT, "leave precision out", "tf32 needs a product of f32");
    cost->precision = tl_param_dtype(given);
    return kind->plan(given, cost, err);
}

static bool setup(tl_case *c, tl_error *err) { return kind_of(tl_case_params(c))->setup(c, err); }

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    return kind_of(tl_case_params(c))->judge(c, outputs, verdict, err);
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
    .figures = "elements error"};
