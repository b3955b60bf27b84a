#include "reports/sections/section.h"

#include "results/base/json.h"
#include <string.h>

static const tl_section *const sections[] = {
    &tl_section_allocator, &tl_section_attention,   &tl_section_collective,   &tl_section_cond,
    &tl_section_linear,    &tl_section_mx_quantize, &tl_section_mx_roundtrip, &tl_section_optimizer,
    &tl_section_program,   &tl_section_rope,
};

const tl_section *tl_section_of(const char *workload) {
    for (size_t i = 0; i < TL_COUNT(sections); i++)
        if (strcmp(sections[i]->workload, workload) == 0) return sections[i];
    return NULL;
}

static double gigaflops(const tl_result *result) { return result->flops / 1e9; }
static double gigabytes(const tl_result *result) { return result->bytes / 1e9; }
static const char *kernel(const tl_result *result) { return result->kernel; }

const tl_measure tl_measure_time = {"time", .quantity = TL_TIME},
                 tl_measure_gigaflops = {"GFLOP/s", TL_NUMBER, .work = gigaflops},
                 tl_measure_gigabytes = {"GB/s", TL_NUMBER, .work = gigabytes},
                 tl_measure_kernel = {"kernel", .words = kernel};

tl_interval tl_measure_value(const tl_measure *measure, const tl_result *result) {
    const bool needs_a_clock = !measure->figure || measure->quantity == TL_TIME;
    if (result->status != TL_STATUS_OK || (needs_a_clock && !tl_result_is_ranked(result)))
        return TL_NO_INTERVAL;
    if (measure->figure) {
        json_object *own = tl_json_member(result->numerics, measure->figure);
        return (tl_interval){own ? tl_json_number(own) : tl_result_metric(result, measure->figure),
                             NAN, NAN};
    }
    const tl_interval seconds = tl_result_with_launches(result);
    if (!measure->work) return seconds;
    const double work = measure->work(result);
    return work > 0 ? (tl_interval){work / seconds.median, work / seconds.high, work / seconds.low}
                    : TL_NO_INTERVAL;
}

tl_cell tl_measure_cell(const tl_measure *measure, const tl_result *result) {
    if (measure->words) return (tl_cell){.text = measure->words(result), .style = TL_DIM};
    const double value = tl_measure_value(measure, result).median;
    const bool is_count = measure->figure && value == floor(value) && fabs(value) < 1e15;
    switch (measure->quantity) {
    case TL_TIME: return (tl_cell){.phrase = tl_format_time(value)};
    case TL_BYTES: return (tl_cell){.phrase = tl_format_bytes(value)};
    case TL_FRACTION:
        return (tl_cell){.phrase = value == 0 ? tl_phrase_of("0%%") : tl_format_percent(value)};
    default:
        return (tl_cell){.phrase =
                             is_count ? tl_phrase_of("%.0f", value) : tl_format_number(value)};
    }
}
