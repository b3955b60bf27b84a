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

typedef struct product_job {
    product_lines left, right;
    product_lines result, addend, other; /* Their lines are rows. */
    int64_t rows, columns, depth;
    double alpha, beta;
    tl_linear_then then;
    tl_linear_combine combine;

    /* The tiled method packs this much of `right` at a time. The depth is in whole MX blocks. */
    int64_t block_depth, block_columns;
    bool in_pairs; /* Two bf16 share a lane, and depths count pairs. */
    bool is_odd;   /* The last pair has one. */
    bool prefetch_left;
} product_job;

/* The part of the result that one thread computes at a time. */
typedef struct product_task {
    int64_t row, rows, column, columns;
} product_task;

typedef void product_run(const product_job *job, product_task task, void *workspace);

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

enum { SHORT_MOST_DEPTH = 128 };

typedef struct product_variant {
    int tile_rows, tile_columns;
    void (*prepare)(void); /* Before the first run. */
    product_method tiled;
    product_method dots;                 /* For few rows, if `right`'s lines are contiguous. */
    product_method sweeps;               /* For few rows, if its lines lie side by side. */
    void (*row)(const product_row *row); /* Gives the bits of `dots`. */
} product_variant;

#endif
