#include "reports/sections/section.h"

#include "results/base/json.h"
#include <string.h>

/* The least that one rank's link must carry, as NCCL's tests count it. `items` is one input. */
static double gigabytes_on_a_link(const tl_result *result) {
    const char *op = json_object_get_string(tl_json_member(result->params, "op"));
    const double ranks = tl_json_real(result->params, "ranks"), input = result->items / 1e9,
                 others = (ranks - 1) / ranks;
    if (!op || !(ranks > 1)) return NAN;
    if (strcmp(op, "all_reduce") == 0) return 2 * others * input;
    if (strcmp(op, "all_gather") == 0) return (ranks - 1) * input;
    return strcmp(op, "broadcast") == 0 ? input : others * input;
}

static const tl_measure latency = {"latency", .quantity = TL_TIME},
                        bus = {"bus GB/s", TL_NUMBER, .work = gigabytes_on_a_link};

const tl_section tl_section_collective = {
    "collective",
    "Collectives",
    "Latency is the slowest rank's time for one call. Bus bandwidth is the least traffic on one "
    "rank's link over that time, so it compares across collectives and numbers of ranks.",
    .named = {"op", "ranks", "bytes"},
    .charts = {{&latency, {"bytes"}, true, "algorithm", {"one_shot", "two_shot"}},
               {&bus, {"bytes"}, true, "algorithm", {"one_shot", "two_shot"}},
               {&bus, {"ranks"}, .is_curve = true},
               {&bus, .along = {"op"}}},
    .columns = {&latency, &bus, &tl_measure_kernel}};
