/* Graphs, programs and the memory that they take. */
#include "reports/sections/section.h"

#include "results/base/json.h"

static const char *break_of(const tl_result *result) {
    json_object *metrics = result->round_count ? result->rounds->metrics : NULL;
    return json_object_get_string(tl_json_member(metrics, TL_METRIC_FIRST_BREAK));
}

static const tl_measure capture = {"capture", TL_TIME, .figure = TL_METRIC_CAPTURE_SECONDS},
                        kernels = {"kernels", TL_NUMBER, .figure = TL_METRIC_GRAPH_KERNELS},
                        breaks = {"graph breaks", TL_NUMBER, .figure = TL_METRIC_GRAPH_BREAKS},
                        first_break = {"first break", .words = break_of},
                        temporaries = {"temporaries", TL_BYTES, .figure = TL_METRIC_BUFFER_BYTES},
                        peak = {"peak memory", TL_BYTES, .figure = TL_METRIC_PROCESS_PEAK_BYTES},
                        pool = {"pool", TL_BYTES, .figure = TL_METRIC_POOL_PEAK_BYTES},
                        fragmentation = {"fragmentation", TL_FRACTION,
                                         .figure = TL_METRIC_FRAGMENTATION},
                        allocated = {"peak allocated", TL_BYTES,
                                     .figure = TL_FIGURE_PEAK_ALLOCATED},
                        reserved = {"peak reserved", TL_BYTES, .figure = TL_FIGURE_PEAK_RESERVED},
                        against = {"error against", TL_NUMBER, .figure = TL_FIGURE_AGAINST_ERROR},
                        kl = {"KL", TL_NUMBER, .figure = TL_FIGURE_KL},
                        perplexity = {"perplexity", TL_NUMBER, .figure = TL_FIGURE_PERPLEXITY},
                        top1 = {"top-1 agreement", TL_FRACTION, .figure = TL_FIGURE_TOP1_AGREEMENT};

const tl_section tl_section_cond = {
    "cond",
    "Branches and graphs",
    "A graph's time is that of a replay; its capture is timed apart. A graph break is a place "
    "where a replay has to return to the host. Temporaries are the most that it needs at once. "
    "Its pool holds the ones that share memory, and the fragmentation is the pool's.",
    .named = {"mode"},
    .charts = {{&tl_measure_time, .along = {"body", "width", "predicate"}},
               {&capture, .along = {"body", "width", "predicate"}}},
    .columns = {&tl_measure_time, &capture, &kernels, &breaks, &first_break, &temporaries, &pool,
                &fragmentation}};

const tl_section tl_section_program = {
    "program",
    "Exported programs",
    "A graph's time is that of a replay; its capture is timed apart. With 'against', the error and "
    "the top-1 agreement compare the outputs with that program's. Peak memory is the whole "
    "process's, weights included, on the host; the pool holds only temporaries.",
    .named = {"file", "mode"},
    .charts = {{&tl_measure_time, .along = {"file"}},
               {&capture, .along = {"file"}},
               {&peak, .along = {"file"}}},
    .columns = {&tl_measure_time, &capture, &kernels, &breaks, &peak, &pool, &fragmentation,
                &against, &kl, &perplexity, &top1}};

const tl_section tl_section_allocator = {
    "allocator",
    "Memory under growing buffers",
    "Fragmentation is the share of the reserved memory that the buffers did not need at their "
    "peak. Segments are fixed unless a series says otherwise.",
    .named = {"size", "segments"},
    .charts = {{&reserved, {"size"}, true, "segments", {"expandable"}},
               {&fragmentation, {"size"}, true, "segments", {"expandable"}}},
    .columns = {&tl_measure_time, &allocated, &reserved, &fragmentation}};
