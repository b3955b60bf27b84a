/* Blocks follow from the size of the second cache. Estimates count the loops' instructions, for a
 * core that starts two multiply-adds and two loads of a vector in each cycle. */
#include "choice.h"

#include "engine/backends/cpu/caches.h"
#include <math.h>

enum { STRIP_ROWS = 6, DOT_TILE_LINES = 4, FMA_LATENCY = 4, FIRST_CACHE_BYTES = 32 << 10 };

/* On AMD's processors a dot product of bf16 pairs costs what one multiply-add does. On Intel's it
 * costs more than two. A build in plain C always uses pairs, so that tests reach that code. */
static bool multiplies_pairs(tl_isa isa) {
#if TL_ISA_HAS_X86_LEVELS
    return tl_isa_has_bf16(isa) && __builtin_cpu_is("amd");
#elif defined(TL_SIMD_PORTABLE)
    return isa == TL_ISA_BASELINE;
#else
    (void)isa;
    return false;
#endif
}

/* The size of the fewest equal pieces that are at most `largest`, as a multiple of `unit`. */
static int64_t even_piece(int64_t size, int64_t largest, int64_t unit) {
    const int64_t units = size ? divide_up(size, unit) : 1;
    return divide_up(units, divide_up(units, largest > unit ? largest / unit : 1)) * unit;
}

static int64_t sum_bytes(const product_job *job) { return job->result.size == 8 ? 8 : 4; }

/* Of so many lines, before the job goes in pairs. */
static double bytes_of(const product_job *job, const product_lines *lines, int64_t count) {
    const double each = (double)lines->size / (lines->encoding >= ENCODING_MX ? TL_MX_BLOCK : 1);
    return each * (double)count * (double)job->depth;
}

/* Where few rows meet lines that lie side by side, the product is a walk through `right`. */
enum { FEW_ROWS = 8, SOME_ROWS = 24, SHALLOW_DEPTH = 64, SHALLOW_BYTES = 4096 };

static void choose_blocks(product_job *job, const product_variant *variant, int64_t depth) {
    const int64_t size = sum_bytes(job), cache = tl_cpu_second_cache_bytes();
    const product_lines *right = &job->right;
    int64_t most_columns = 512;
    depth = depth * 4 / size;
    if (lie_side_by_side(right)) {
        job->right_in_place = right->encoding == ENCODING_REAL &&
                              job->rows <= (job->prefetch_right ? SOME_ROWS / 2 : 2 * SOME_ROWS);
        /* Shallow blocks read memory in long runs, which the processor fetches on its own. */
        if (job->rows <= SOME_ROWS && job->columns > 2 * variant->tile_columns) {
            depth = SHALLOW_DEPTH;
            most_columns = SHALLOW_BYTES / size;
        }
        if (job->rows <= FEW_ROWS) job->prefetch_right = false;
    }
    const bool has_mx = job->left.encoding >= ENCODING_MX || right->encoding >= ENCODING_MX;
    job->block_depth = even_piece(job->depth, depth, has_mx ? TL_MX_BLOCK : variant->lanes);
    /* With few rows, little else passes through the cache, unless it is the next block. */
    int64_t room = cache / 2;
    if (job->rows <= 256) room = job->prefetch_right ? cache / 4 : cache / 4 * 3;
    job->block_columns = even_piece(
        job->columns, at_most(room / size / job->block_depth, most_columns), variant->tile_columns);
}

void tl_cpu_product_settle(product_job *job, const product_variant *variant, product_kind kind,
                           tl_isa isa, int64_t depth) {
    const double cache = (double)tl_cpu_second_cache_bytes();
    job->prefetch_left = bytes_of(job, &job->left, job->rows) > cache / 2;
    const double right_bytes = bytes_of(job, &job->right, job->columns);
    job->prefetch_right = right_bytes > cache / 2;
    /* One or two rows wait for their loads either way, so they keep subnormal numbers. */
    const bool gains_by_pairs = kind == PRODUCT_TILED || (kind == PRODUCT_DOTS && job->rows > 2);
    job->in_pairs = job->left.encoding == ENCODING_BF16 && job->right.encoding == ENCODING_BF16 &&
                    job->depth > 0 && gains_by_pairs && multiplies_pairs(isa);
    job->is_odd = job->in_pairs && job->depth % 2;
    if (job->in_pairs) job->depth = divide_up(job->depth, 2);
    /* Few rows leave no time to spare, so they prefetch only what is likely to be far away. */
    if (job->rows <= SOME_ROWS && job->right.encoding == ENCODING_REAL)
        job->prefetch_right = job->rows > 1 && right_bytes > 2 * cache;
    if (kind == PRODUCT_TILED) choose_blocks(job, variant, depth);
}

static bool are_contiguous(const product_lines *lines) {
    return lines->step == lines->size &&
           (lines->encoding < ENCODING_MX || (lines->byte_step == 1 && lines->scale_step == 1));
}

static double vectors_in(int64_t count, const product_variant *variant) {
    return (double)divide_up(count, variant->lanes);
}

/* For each vector, beyond loading it. */
static double decoding_cycles(const product_job *job, const product_lines *lines) {
    if (lines->encoding == ENCODING_REAL || job->in_pairs) return 0;
    if (lines->encoding <= ENCODING_F16) return 0.5;
    return lines->encoding == ENCODING_MX + TL_MXFP4 ? 1 : 2;
}

enum { TURNED_CYCLES = 3, CALL_CYCLES = 20 };

/* Of bringing `count` lines into rows, or if `as_panels`, side by side. */
static double packing_cycles(const product_job *job, const product_variant *variant,
                             const product_lines *lines, int64_t count, bool as_panels) {
    const double decoding = decoding_cycles(job, lines), lanes = variant->lanes;
    const double along = (double)count * vectors_in(job->depth, variant);
    const double across = vectors_in(count, variant) * (double)job->depth;
    const double squares = vectors_in(count, variant) * vectors_in(job->depth, variant);
    const double turning =
        squares * (lanes * 1.5 + CALL_CYCLES / 2.0) + (as_panels ? across : along) * 1.5;
    if (lie_side_by_side(lines)) {
        const double copying = across * (1.5 + decoding + job->in_pairs);
        if (as_panels) return copying;
        return turning + (decoding > 0.5 || job->in_pairs ? copying : 0);
    }
    const bool is_together = lines->step == lines->size;
    const double reading =
        along * (is_together ? 1 + decoding : 2 * lanes) + (double)count * CALL_CYCLES;
    if (as_panels) return turning + (is_together && lines->encoding <= ENCODING_F16 ? 0 : reading);
    return is_together && decoding == 0 && !job->is_odd ? 0 : reading;
}

static double finishing_cycles(const product_job *job, const product_variant *variant) {
    const double rows = (double)job->rows, columns = (double)job->columns;
    const double encoding = job->result.encoding == ENCODING_BF16 ? 5 : 2;
    if (result_is_turned(job) && job->rows > 1) {
        const double squares = vectors_in(job->rows, variant) * vectors_in(job->columns, variant);
        return squares * (variant->lanes * TURNED_CYCLES + 2 * CALL_CYCLES) +
               columns * (encoding * vectors_in(job->rows, variant) + 2);
    }
    if (job->result.step != job->result.size) return rows * columns * 2;
    return rows * (encoding * vectors_in(job->columns, variant) + 2);
}

static bool loops_can_finish(const product_job *job) {
    return job->result.step == job->result.size && !job->then && !job->combine;
}

/* Of one step in depth, for a tile of so many rows and vectors. */
static double step_cycles(double rows, double vectors) {
    return fmax(fmax(rows * vectors, rows + vectors) / 2, FMA_LATENCY);
}

static double tiled_cycles(const product_job *job, const product_variant *variant) {
    if (job->depth == 0) return INFINITY;
    /* There is no strip of five rows. */
    const double strips =
                     (double)(divide_up(job->rows, STRIP_ROWS) + (job->rows % STRIP_ROWS == 5)),
                 rows = (double)job->rows / strips;
    const int64_t whole = job->columns / variant->tile_columns,
                  edge = job->columns % variant->tile_columns;
    double step = (double)whole * step_cycles(rows, vectors_in(variant->tile_columns, variant)) +
                  (edge ? step_cycles(rows, vectors_in(edge, variant)) : 0);
    if (job->columns <= variant->lanes && job->rows >= 2 * STRIP_ROWS) step = 3.5;
    /* Narrow tiles wait for rows that come from beyond the first cache. */
    if (step < 6 && job->rows * job->depth * sum_bytes(job) > FIRST_CACHE_BYTES) step *= 1.25;
    const int64_t steps = job->depth + 4 * divide_up(job->depth, job->block_depth);
    const int64_t packed = job->right_in_place ? (variant->has_masks ? 0 : edge) : job->columns;
    const bool tiles_finish =
        loops_can_finish(job) && (job->result.encoding == ENCODING_REAL || job->in_pairs);
    return strips * step * (double)steps + 5 * CALL_CYCLES +
           packing_cycles(job, variant, &job->right, packed, true) *
               (job->prefetch_right ? 1.5 : 1) +
           packing_cycles(job, variant, &job->left, job->rows, false) *
               (double)divide_up(job->columns, job->block_columns) +
           (tiles_finish ? 0 : finishing_cycles(job, variant));
}

static double dots_cycles(const product_job *job, const product_variant *variant) {
    const product_lines *right = &job->right;
    const bool is_turned = lie_side_by_side(right) && job->columns <= VECTOR_TASK_ROWS;
    if (!are_contiguous(right) && !is_turned && job->depth > 0) return INFINITY;
    const bool is_wide = right->encoding <= ENCODING_F16 || is_turned;
    const double tiles = (double)divide_up(job->rows, is_wide ? variant->dot_rows : 4);
    const double rows = (double)job->rows / tiles,
                 lines = (double)round_up(job->columns, DOT_TILE_LINES);
    const double decoding = is_turned ? 0 : decoding_cycles(job, right);
    double step = is_wide ? fmax(rows / 2 + decoding / 2, (rows / DOT_TILE_LINES + 1) / 2)
                          : rows * 0.6 + decoding / 2;
    /* With few registers, a tile has nearly as many loads as products. */
    if (is_wide && variant->dot_rows <= 2) step *= 1.35;
    /* Rows beyond the first cache are fetched again for each few lines. */
    if (job->rows * job->depth * sum_bytes(job) > FIRST_CACHE_BYTES) step *= 1.15;
    double cycles = tiles * lines * (step * vectors_in(job->depth, variant) + 1.25 * rows + 2);
    if (!is_wide && job->depth % TL_MX_BLOCK) cycles += (double)job->rows * lines * 2 * CALL_CYCLES;
    /* Without masks, the last few numbers of each row and line are gathered. */
    if (is_wide && !variant->has_masks && job->depth % variant->lanes)
        cycles += tiles * lines * (decoding > 0 ? CALL_CYCLES : 3);
    if (is_turned) cycles += packing_cycles(job, variant, right, job->columns, false);
    /* Each task reads all of `right`, and nothing fetches a large `left` ahead. */
    const double tasks = (double)divide_up(job->rows, VECTOR_TASK_ROWS);
    const double far_lines = (job->prefetch_right ? lines * (tasks - 1) : 0) +
                             (job->prefetch_left ? (double)job->rows : 0);
    cycles += tasks * 5 * CALL_CYCLES + far_lines * vectors_in(job->depth, variant) * 2;
    cycles += packing_cycles(job, variant, &job->left, job->rows, false);
    const bool is_direct =
        is_wide && loops_can_finish(job) && job->result.encoding == ENCODING_REAL;
    return is_direct ? cycles : cycles + finishing_cycles(job, variant);
}

static double sweeps_cycles(const product_job *job, const product_variant *variant) {
    const product_lines *right = &job->right;
    if (right->encoding >= ENCODING_MX || right->line != right->size) return INFINITY;
    const double step =
        vectors_in(job->columns, variant) * (0.7 + decoding_cycles(job, right) / 2) + 2;
    /* Depths past the last eight take a pass each. */
    const double depth = (double)(job->depth + job->depth % 8 * 2);
    return (double)job->rows * (depth * step + 2 * CALL_CYCLES) + 5 * CALL_CYCLES +
           finishing_cycles(job, variant);
}

/* Where it serves, nothing is quicker. */
static double integers_cycles(const product_job *job, const product_variant *variant) {
    const bool serves =
        variant->methods[PRODUCT_INTEGERS].run && job->left.encoding == ENCODING_MX + TL_MXINT8 &&
        job->right.encoding == ENCODING_MX + TL_MXFP4 && are_contiguous(&job->right);
    return serves ? 0 : INFINITY;
}

double tl_cpu_product_cycles(const product_job *job, const product_variant *variant,
                             product_kind kind) {
    switch (kind) {
    case PRODUCT_TILED: return tiled_cycles(job, variant);
    case PRODUCT_DOTS: return dots_cycles(job, variant);
    case PRODUCT_SWEEPS: return sweeps_cycles(job, variant);
    default: return integers_cycles(job, variant);
    }
}
