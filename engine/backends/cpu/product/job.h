/* One matrix product as the loops see it: result (i, j) is line i of `left` times line j of
 * `right`. Strides are in bytes. */
#ifndef TL_CPU_PRODUCT_JOB_H
#define TL_CPU_PRODUCT_JOB_H

#include <stddef.h>
#include <trueline/linear.h>
#include <trueline/mx.h>

typedef enum product_encoding {
    ENCODING_REAL, /* That of the sums. */
    ENCODING_BF16,
    ENCODING_F16,
    ENCODING_E4M3,
    ENCODING_E5M2,
    ENCODING_MX /* Plus a tl_mx_format. */
} product_encoding;

typedef struct product_lines {
    char *first;
    int encoding;
    ptrdiff_t size;       /* Of an element, or of an MX block. */
    ptrdiff_t line, step; /* To the next line, and to the next element or block within one. */
    const uint8_t *scales;
    ptrdiff_t scale_line, scale_step, byte_step;
} product_lines;

static inline int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t unit) { return divide_up(a, unit) * unit; }

static inline bool lie_side_by_side(const product_lines *lines) {
    return lines->encoding < ENCODING_MX && lines->line == lines->size &&
           lines->step != lines->size;
}

typedef struct product_job {
    product_lines left, right;
    product_lines result, addend, other; /* Their lines are rows. */
    int64_t rows, columns, depth;
    double alpha, beta;
    tl_linear_then then;
    tl_linear_combine combine;

    /* The tiled method packs this much of `right` at a time. The depth is in whole MX blocks. */
    int64_t block_depth, block_columns;
    bool in_pairs;       /* Two bf16 share a lane, and depths count pairs. */
    bool is_odd;         /* The last pair has one. */
    bool right_in_place; /* Tiles read `right` where it lies. */
    bool prefetch_left, prefetch_right;
} product_job;

/* Whether the result's columns are contiguous and its rows are not. */
static inline bool result_is_turned(const product_job *job) {
    return job->result.line == job->result.size &&
           (job->result.step != job->result.size || job->columns == 1);
}

enum { VECTOR_TASK_ROWS = 24 }; /* The most that dots and sweeps take at once. */

/* The part of the result that one thread computes at a time. */
typedef struct product_task {
    int64_t row, rows, column, columns;
} product_task;

typedef void product_run(const product_job *job, const product_task *task, void *workspace);

typedef struct product_method {
    product_run *run;
    size_t (*workspace_bytes)(const product_job *job, product_task largest);
} product_method;

/* A product so small that the way to its loops would cost as much as they do: one row times short
 * lines, all of them contiguous and in the sums' own encoding, plus the addend if any. */
typedef struct product_row {
    const void *x, *lines, *addend;
    void *result;
    ptrdiff_t line;
    int64_t columns, depth;
} product_row;

static inline bool is_short_depth(int64_t depth) {
    return depth > 0 && depth <= 128 && depth % TL_MX_BLOCK == 0;
}

typedef enum product_kind {
    PRODUCT_TILED,
    PRODUCT_DOTS,     /* For few rows, if `right`'s lines are contiguous. */
    PRODUCT_SWEEPS,   /* For few rows, if its lines lie side by side. */
    PRODUCT_INTEGERS, /* MXINT8 by MXFP4, both contiguous. Not every level has it. */
    PRODUCT_KIND_COUNT
} product_kind;

typedef struct product_variant {
    int lanes, tile_columns, dot_rows;
    bool has_masks;        /* A load of part of a vector costs what a whole one does. */
    void (*prepare)(void); /* Before the first run. */
    product_method methods[PRODUCT_KIND_COUNT];
    void (*row)(const product_row *row); /* Gives the bits of `dots`. */
} product_variant;

#endif
