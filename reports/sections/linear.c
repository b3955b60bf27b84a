#include "reports/sections/section.h"

static const tl_measure error = {"relative error", TL_NUMBER, .figure = TL_FIGURE_RELATIVE_ERROR};

const tl_section tl_section_linear = {
    "linear",
    "Matrix products",
    "GFLOP/s counts 2mnk operations, and GB/s every operand once, with the weights as they are "
    "stored. The error is against an exact product of those weights and of x as it was given, so "
    "it includes what MX activations cost. The kernel is the one that "
    "ran: pinned, chosen by 'trueline tune', or else the back end's own choice.",
    .named = {"m", "n", "k", "weight"},
    .charts = {{&tl_measure_gigaflops, .along = {"m", "n", "k"}},
               {&tl_measure_gigaflops, .along = {"weight"}},
               {&tl_measure_gigaflops, .along = {"kernel"}},
               {&tl_measure_gigaflops, .along = {"precision"}},
               {&error, .along = {"precision"}}},
    .columns = {&tl_measure_time, &tl_measure_gigaflops, &tl_measure_gigabytes, &error,
                &tl_measure_kernel}};
