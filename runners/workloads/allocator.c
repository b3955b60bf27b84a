/* The allocator workload: buffers that grow, and how much memory an allocator holds for them. */
#include "engine/base/random.h"
#include "engine/ops/growth.h"
#include "results/records/metrics.h"
#include "runners/workloads/params.h"
#include "runners/workloads/step.h"
#include <float.h>
#include <math.h>

static const tl_attr_spec params[] = {
    TL_GROWTH_SEGMENTS_ATTR,
    {"size", TL_ATTR_INT, "1048576", "f32 elements in each buffer at the end", .min = 1,
     .max = 0x1p36},
    {"buffers", TL_ATTR_INT, "4", "buffers that grow in turn", .min = 1, .max = 1 << 16},
    TL_GROWTH_ATTRS,
    {0}};

/* At the last step: every buffer at its full size, and the last one's old content. */
static double live_bytes(const tl_attrs *given) {
    const int64_t size = tl_attrs_int(given, "size"), steps = tl_attrs_int(given, "steps");
    const int64_t elements = tl_attrs_int(given, "buffers") * size + size * (steps - 1) / steps;
    return (double)elements * sizeof(float);
}

static bool plan(tl_attrs *given, tl_cost *cost, tl_error *err) {
    const double buffers = (double)tl_attrs_int(given, "buffers"),
                 steps = (double)tl_attrs_int(given, "steps"),
                 limit = (double)tl_attrs_int(given, "limit");
    if (limit > 0 && limit < live_bytes(given))
        return tl_fail(err, TL_E_INPUT, "raise limit, or use fewer or smaller buffers",
                       "the buffers need %.0f bytes at once, and limit is %.0f", live_bytes(given),
                       limit);
    const double whole = buffers * (double)tl_attrs_int(given, "size") * sizeof(float);
    const double ever_allocated = whole * (steps + 1) / 2;
    cost->bytes = 2 * (ever_allocated + whole);
    cost->tensors = 2 * whole;
    /* Fixed segments may never be reused, and the host lends memory that it does not have. */
    const bool is_fixed = tl_param_is(given, "segments", "fixed");
    cost->scratch =
        fmin(is_fixed ? ever_allocated : 2 * live_bytes(given), limit > 0 ? limit : INFINITY);
    cost->items = buffers * steps;
    return true;
}

/* Whole numbers that f32 holds exactly. */
static void fill(const tl_tensor *x, uint64_t seed) {
    tl_random random = {seed};
    for (int64_t i = 0, count = tl_tensor_elements(x); i < count; i++)
        ((float *)x->data)[i] = (float)(tl_random_next(&random) >> (64 - FLT_MANT_DIG));
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    const int64_t shape[] = {tl_attrs_int(given, "buffers"), tl_attrs_int(given, "size")};
    tl_step s;
    const bool ok = tl_step_begin(&s, "probe_growth", given, err) &&
                    tl_tensor_init(tl_step_add_input(&s, "x"), TL_F32, 2, shape, err) &&
                    tl_step_describe(&s, err) && tl_step_declare(&s, c, err);
    if (ok) fill(s.inputs.at[0], tl_case_seed(c));
    tl_step_clear(&s);
    return ok;
}

/* Only the allocator knows its peaks, but some answers cannot be true. */
static void judge_peaks(const tl_attrs *given, const int64_t *peaks, tl_verdict *verdict) {
    const double allocated = (double)peaks[0], reserved = (double)peaks[1];
    const double limit = (double)tl_attrs_int(given, "limit");
    if (allocated < live_bytes(given) || reserved < allocated)
        tl_verdict_wrong(verdict,
                         "it reports %.0f bytes allocated and %.0f reserved, with %.0f live",
                         allocated, reserved, live_bytes(given));
    if (limit > 0 && reserved > limit)
        tl_verdict_wrong(verdict, "it reserved %.0f bytes, past the limit of %.0f", reserved,
                         limit);
    tl_verdict_measure(verdict, TL_FIGURE_PEAK_ALLOCATED, allocated, INFINITY, NULL);
    tl_verdict_measure(verdict, TL_FIGURE_PEAK_RESERVED, reserved, INFINITY, NULL);
    tl_verdict_measure(verdict, TL_METRIC_FRAGMENTATION, 1 - allocated / reserved, INFINITY, NULL);
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)err;
    const tl_tensor *x = tl_case_find(c, "x");
    const float *wanted = x->data, *got = tl_tensor_list_find(outputs, "y")->data;
    int64_t wrong = 0;
    for (int64_t i = 0, count = tl_tensor_elements(x); i < count; i++) wrong += got[i] != wanted[i];
    tl_verdict_measure(verdict, "elements", (double)wrong, 0, NULL);
    judge_peaks(tl_case_params(c), tl_tensor_list_find(outputs, "peaks")->data, verdict);
    return true;
}

const tl_workload tl_workload_allocator = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "allocator",
    .summary = "grows buffers in a caching allocator, to show its peak and fragmentation",
    .params = params,
    .axis = "size",
    .item = "allocation",
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .figures = "elements peak_allocated peak_reserved fragmentation"};
