/* A workload's own part of the page: what its users compare, as plots and a table. Each is a file
 * in sections/ and a line in section.c. */
#ifndef TL_REPORTS_SECTIONS_SECTION_H
#define TL_REPORTS_SECTIONS_SECTION_H

#include "reports/plots/plot.h"
#include "reports/text/tables.h"

/* A measure is something to say of a result. With none of the last three, it is the time of a call.
 */
typedef struct tl_measure {
    const char *name;
    tl_quantity quantity;
    const char *figure;                            /* One of its numerics or its rounds' metrics. */
    double (*work)(const tl_result *result);       /* In one call; the measure is its rate. */
    const char *(*words)(const tl_result *result); /* Only for a table. */
} tl_measure;

extern const tl_measure tl_measure_time, tl_measure_gigaflops, tl_measure_gigabytes,
    tl_measure_kernel;

/* A chart has a plot for each set of cases that differ only in `along` and `apart`, all on one
 * scale. */
typedef struct tl_chart {
    const tl_measure *measure;
    const char *along[3]; /* Parameters. Each of their values has a row, unless it is a curve. */
    bool is_curve;
    const char *apart;       /* NULL, or a parameter. */
    const char *variants[3]; /* Its values but one, which get series of their own. */
} tl_chart;

typedef struct tl_section {
    const char *workload, *title, *about;
    const char *named[4]; /* Parameters that are shown even at their defaults. */
    tl_chart charts[6];
    const tl_measure *columns[TL_MOST_COLUMNS - 1]; /* The first is a time. */
} tl_section;

extern const tl_section tl_section_allocator, tl_section_attention, tl_section_collective,
    tl_section_cond, tl_section_linear, tl_section_mx_quantize, tl_section_mx_roundtrip,
    tl_section_optimizer, tl_section_program, tl_section_rope;

/* Returns the workload's section, or NULL if it has none. */
const tl_section *tl_section_of(const char *workload);

/* Returns the measure of a result, or NaN if the result is not right or lacks it. An emulator has
 * figures, but no times or rates. */
tl_interval tl_measure_value(const tl_measure *measure, const tl_result *result);
tl_cell tl_measure_cell(const tl_measure *measure, const tl_result *result);

#endif
