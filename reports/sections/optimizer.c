#include "reports/sections/section.h"

static const tl_measure drift = {"drift", TL_NUMBER, .figure = TL_FIGURE_DRIFT};

const tl_section tl_section_optimizer = {
    "optimizer",
    "Optimizers",
    "GB/s counts what one fused pass must move, for unfused steps too. The drift from the "
    "reference over 100 steps is stored and not judged.",
    .named = {"algorithm", "tensors", "size"},
    .charts = {{&tl_measure_gigabytes, {"algorithm", "dtype"}, false, "fused", {"false"}}},
    .columns = {&tl_measure_time, &tl_measure_gigabytes, &drift, &tl_measure_kernel}};
