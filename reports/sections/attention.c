#include "reports/sections/section.h"

static double thousands_of_tokens(const tl_result *result) { return result->items / 1e3; }

static const tl_measure tokens = {"thousand tokens/s", TL_NUMBER, .work = thousands_of_tokens},
                        memory = {"memory", TL_BYTES, .figure = TL_METRIC_RESIDENT_GROWTH_BYTES};

const tl_section tl_section_attention = {
    "attention",
    "Attention",
    "GFLOP/s counts both products, on the pairs that the mask leaves; it is unknown for a mask "
    "function. Memory is how far a host worker's resident size rose, tensors included. Memory that "
    "a library keeps from case to case is missed.",
    .named = {"mask", "seq"},
    .charts = {{&tl_measure_gigaflops, {"seq"}, .is_curve = true},
               {&tokens, {"seq"}, .is_curve = true},
               {&memory, {"seq"}, .is_curve = true},
               {&tl_measure_gigaflops, {"stages"}, .is_curve = true},
               {&tl_measure_gigaflops, .along = {"dtype"}}},
    .columns = {&tl_measure_time, &tl_measure_gigaflops, &tokens, &memory, &tl_measure_kernel}};

const tl_section tl_section_rope = {
    "rope", "Rotary embedding", "GB/s counts the input and the output once each.",
    .charts = {{&tl_measure_gigabytes, {"seq"}, .is_curve = true},
               {&tl_measure_gigabytes, .along = {"pairing", "dtype"}}},
    .columns = {&tl_measure_time, &tl_measure_gigabytes, &tokens, &tl_measure_kernel}};
