#include "reports/sections/section.h"

static const tl_measure bits = {"bits per weight", TL_NUMBER, .figure = TL_FIGURE_BITS_PER_WEIGHT},
                        sqnr = {"SQNR in dB", TL_NUMBER, .figure = TL_FIGURE_SQNR_DB},
                        worst = {"worst error", TL_NUMBER, .figure = TL_FIGURE_WORST_ERROR},
                        size = {"on disk", TL_BYTES, .figure = TL_FIGURE_FILE_BYTES},
                        quantize = {"quantize", TL_TIME, .figure = "quantize_seconds"},
                        save = {"save", TL_TIME, .figure = "save_seconds"},
                        load = {"load", TL_TIME, .figure = "load_seconds"},
                        dequantize = {"dequantize", TL_TIME, .figure = "dequantize_seconds"};

const tl_section tl_section_mx_quantize = {
    "mx-quantize",
    "Quantizing to MX",
    "SQNR is the signal over the quantization noise, so higher is less error. Every right result "
    "has the reference's bits. Error against size is plotted under 'Across all cases'.",
    .named = {"format", "scale"},
    .charts = {{&tl_measure_gigabytes, .along = {"format"}}},
    .columns = {&tl_measure_time, &tl_measure_gigabytes, &bits, &sqnr, &worst, &tl_measure_kernel}};

const tl_section tl_section_mx_roundtrip = {
    "mx-roundtrip",
    "MX round trips",
    "Every right result gave back the reference's bits. Where a case has a writer, quantize and "
    "save are that back end's times.",
    .named = {"format", "container"},
    .charts = {{&save, .along = {"container"}}, {&load, .along = {"container"}}},
    .columns = {&quantize, &save, &load, &dequantize, &size, &bits, &sqnr, &worst}};
