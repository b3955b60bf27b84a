/* Chooses a method, and shares the result among threads.
 *
 * Threads take rectangles of the result and never split a sum. Only the method and the depth of a
 * block decide the order of a sum, and neither depends on the number of threads. */
#include "product.h"

#include "choice.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>

TL_ISA_DECLARE(product_variant, tl_cpu_product_loops_f32);
TL_ISA_DECLARE(product_variant, tl_cpu_product_loops_f64);

static const product_variant *const variants[][TL_ISA_COUNT] = {
    TL_ISA_TABLE(tl_cpu_product_loops_f32), TL_ISA_TABLE(tl_cpu_product_loops_f64)};

enum { INTEGER_TASK_ROWS = 144, TILED_TASK_ROWS = 1536, ROW_UNIT = 48 };

/* A matrix's rows, or its columns, as lines. */
static product_lines lines_of(const tl_product_matrix *matrix, bool columns) {
    const ptrdiff_t size = (ptrdiff_t)tl_dtype_size(matrix->dtype);
    return (product_lines){.encoding = matrix->dtype == TL_BF16      ? ENCODING_BF16
                                       : matrix->dtype == TL_F16     ? ENCODING_F16
                                       : matrix->dtype == TL_F8_E4M3 ? ENCODING_E4M3
                                       : matrix->dtype == TL_F8_E5M2 ? ENCODING_E5M2
                                                                     : ENCODING_REAL,
                           .size = size,
                           .line = (columns ? matrix->column : matrix->row) * size,
                           .step = (columns ? matrix->row : matrix->column) * size};
}

static product_lines quantized_rows(const tl_product *p) {
    const ptrdiff_t blocks = tl_mx_block_count(p->k);
    const ptrdiff_t size = tl_mx_format_info(p->a_format)->block_bytes;
    return (product_lines){.encoding = ENCODING_MX + (int)p->a_format,
                           .size = size,
                           .line = blocks * size,
                           .step = size,
                           .scale_line = blocks,
                           .scale_step = 1,
                           .byte_step = 1};
}

static product_job job_of(const tl_product *p, bool transposed) {
    const product_lines a = p->quantizes_a ? quantized_rows(p) : lines_of(&p->a, false);
    product_lines b = lines_of(&p->b, true);
    if (p->is_mx) {
        b.encoding = ENCODING_MX + (int)p->format;
        b.size = tl_mx_format_info(p->format)->block_bytes;
        b.scale_line = p->scales.column;
        b.scale_step = p->scales.row;
        b.byte_step = p->byte;
        if (p->k <= TL_MX_BLOCK) b.step = b.size, b.scale_step = 1;
    }
    return (product_job){.left = transposed ? b : a,
                         .right = transposed ? a : b,
                         .result = lines_of(&p->c, transposed),
                         .addend = lines_of(&p->addend, transposed),
                         .other = lines_of(&p->other, transposed),
                         .then = p->then,
                         .combine = p->combine,
                         .rows = transposed ? p->n : p->m,
                         .columns = transposed ? p->m : p->n,
                         .depth = p->k};
}

/* Cuts first where that repeats the least packing, until the threads have like shares. */
static void share(tl_cpu_product *plan, int64_t most_rows, int64_t row_unit, int64_t column_unit,
                  int threads) {
    enum { PRODUCTS_PER_THREAD = 1 << 17, READ_AS_ROWS = 4 };
    const product_job *job = &plan->job;
    const double work = (double)plan->count * (double)(job->rows + READ_AS_ROWS) *
                        (double)job->columns * (double)job->depth;
    if (threads > work / PRODUCTS_PER_THREAD) threads = (int)(work / PRODUCTS_PER_THREAD);
    if (threads < 1) threads = 1;
    int64_t down = divide_up(job->rows, most_rows), across = 1;
    const int64_t most_down = divide_up(job->rows, row_unit);
    const int64_t most_across = divide_up(job->columns, column_unit);
    for (int64_t tasks; (tasks = plan->count * down * across) % threads && tasks < 8 * threads;) {
        if (across < most_across && (down >= most_down || job->columns / across > job->rows / down))
            across++;
        else if (down < most_down)
            down++;
        else
            break;
    }
    plan->task_rows = at_most(divide_up(most_down, down) * row_unit, job->rows);
    plan->task_columns = at_most(divide_up(most_across, across) * column_unit, job->columns);
    plan->threads = (int)at_most(threads, plan->count * down * across);
}

static bool is_plain(const product_lines *lines) {
    return lines->encoding == ENCODING_REAL && lines->step == lines->size;
}

static bool is_one_short_row(const tl_cpu_product *plan) {
    const product_job *job = &plan->job;
    const tl_product *p = &plan->product;
    const bool adds_plainly = !p->addend.data || (p->beta == 1 && is_plain(&job->addend));
    return job->rows == 1 && p->alpha == 1 && adds_plainly && !job->then && !job->combine &&
           is_short_depth(job->depth) && is_plain(&job->left) && is_plain(&job->right) &&
           is_plain(&job->result);
}

/* A way to compute a product. Several may have one name, and the quickest of them is then taken. */
static const struct way {
    const char *name;
    product_kind kind;
    bool is_transposed;
    int64_t depth; /* Of a block, in f32. */
} ways[] = {{"integer", PRODUCT_INTEGERS, false, 0}, {"vector", PRODUCT_DOTS, false, 0},
            {"vector", PRODUCT_DOTS, true, 0},       {"vector", PRODUCT_SWEEPS, false, 0},
            {"vector", PRODUCT_SWEEPS, true, 0},     {"packx512", PRODUCT_TILED, true, 512},
            {"packw512", PRODUCT_TILED, false, 512}, {"packx256", PRODUCT_TILED, true, 256},
            {"packw256", PRODUCT_TILED, false, 256}};

enum { EMPTY_WAY = 1 }; /* It stands in for any other where there is nothing to sum. */

/* A product in one of the ways. */
typedef struct candidate {
    const struct way *way;
    tl_isa isa;
    const product_variant *variant;
    product_job job;
    double cycles; /* Infinite if the way cannot serve. */
} candidate;

static candidate candidate_of(const tl_product *product, tl_isa isa, const struct way *way) {
    if (way->kind == PRODUCT_INTEGERS && isa == TL_ISA_AVX512 && !tl_isa_has_vnni(isa))
        isa = TL_ISA_AVX2;
    candidate c = {way, isa, variants[product->c.dtype == TL_F64][isa],
                   job_of(product, way->is_transposed), 0};
    tl_cpu_product_settle(&c.job, c.variant, way->kind, isa, way->depth);
    c.cycles = tl_cpu_product_cycles(&c.job, c.variant, way->kind);
    return c;
}

static void adopt(tl_cpu_product *plan, const tl_product *product, const candidate *c,
                  int threads) {
    *plan = (tl_cpu_product){.product = *product,
                             .method = c->way->name,
                             .isa = c->isa,
                             .job = c->job,
                             .is_transposed = c->way->is_transposed,
                             .count = tl_product_count(product)};
    if (plan->count == 0) return;
    c->variant->prepare();
    const product_kind kind = c->way->kind;
    if (kind == PRODUCT_TILED)
        share(plan, TILED_TASK_ROWS, ROW_UNIT, c->variant->tile_columns, threads);
    else if (kind == PRODUCT_INTEGERS)
        share(plan, INTEGER_TASK_ROWS, 12, 64, threads);
    else if (kind == PRODUCT_DOTS)
        share(plan, TILED_TASK_ROWS, VECTOR_TASK_ROWS, 64, threads);
    else
        share(plan, VECTOR_TASK_ROWS, VECTOR_TASK_ROWS, 64, threads);
    if (kind == PRODUCT_DOTS && is_one_short_row(plan)) plan->run_row = c->variant->row;
    const product_method *method = &c->variant->methods[kind];
    const product_task largest = {.rows = plan->task_rows, .columns = plan->task_columns};
    plan->run = method->run;
    plan->workspace_bytes =
        (method->workspace_bytes(&plan->job, largest) / 64 + 1) * 64 * plan->threads;
}

bool tl_cpu_product_plan_as(tl_cpu_product *plan, const tl_product *product, tl_isa isa,
                            int threads, const char *method) {
    candidate best = {.cycles = INFINITY};
    bool is_known = false;
    for (const struct way *way = ways; way < ways + TL_COUNT(ways); way++) {
        if (method && strcmp(method, way->name) != 0) continue;
        is_known = true;
        const candidate each = candidate_of(product, isa, way);
        if (each.cycles < best.cycles) best = each;
    }
    if (!best.way && is_known && product->k == 0)
        best = candidate_of(product, isa, &ways[EMPTY_WAY]);
    if (best.way) adopt(plan, product, &best, threads);
    return best.way;
}

void tl_cpu_product_plan(tl_cpu_product *plan, const tl_product *product, tl_isa isa, int threads) {
    tl_cpu_product_plan_as(plan, product, isa, threads, NULL);
}

/* A huge page lays a packed block evenly over the second cache, which small pages need not. */
void *tl_cpu_product_allocate(size_t bytes) {
    enum { LINE = 64, LARGE = 128 << 10, HUGE_PAGE = 2 << 20 };
    const size_t unit = bytes >= LARGE ? HUGE_PAGE : LINE, whole = (bytes / unit + 1) * unit;
    void *memory = aligned_alloc(unit, whole);
    if (memory && unit == HUGE_PAGE) madvise(memory, whole, MADV_HUGEPAGE);
    return memory;
}

static char *address_of(const tl_product *product, const tl_product_matrix *matrix, int64_t item) {
    if (!matrix->data) return NULL;
    return (char *)matrix->data +
           (item ? tl_product_offset(product, matrix, item) : matrix->offset);
}

/* Gives a job the addresses of one item of the batch. */
static void locate(const tl_cpu_product *plan, int64_t item, product_job *job) {
    const tl_product *p = &plan->product;
    product_lines *a = plan->is_transposed ? &job->right : &job->left;
    product_lines *b = plan->is_transposed ? &job->left : &job->right;
    if (p->quantizes_a) {
        a->first = (char *)plan->a_blocks + item * p->m * a->line;
        a->scales = plan->a_scales + item * p->m * a->scale_line;
    } else {
        a->first = address_of(p, &p->a, item);
    }
    b->first = address_of(p, &p->b, item);
    b->scales = (const uint8_t *)address_of(p, &p->scales, 0);
    job->result.first = address_of(p, &p->c, item);
    job->addend.first = address_of(p, &p->addend, item);
    job->other.first = address_of(p, &p->other, item);
    job->alpha = p->alpha;
    job->beta = p->beta;
}

void tl_cpu_product_fix(tl_cpu_product *plan) {
    plan->is_one_fixed_task =
        plan->count == 1 && plan->threads == 1 && plan->task_rows == plan->job.rows;
    if (plan->is_one_fixed_task) locate(plan, 0, &plan->job);
}

static void run_task(const tl_cpu_product *plan, int64_t item, int64_t row, int64_t column,
                     void *workspace) {
    product_job job = plan->job;
    locate(plan, item, &job);
    const product_task task = {row, at_most(plan->task_rows, job.rows - row), column,
                               at_most(plan->task_columns, job.columns - column)};
    plan->run(&job, &task, workspace);
}

/* The least scale is a subnormal number, and every thread must round alike. */
static float_mode enter_ieee_mode(void) {
    const float_mode callers = float_mode_get();
#ifdef __x86_64__
    enum { RAISED_FLAGS = 0x3F }; /* Setting the mode costs as much as a small product. */
    if ((callers & ~(float_mode)RAISED_FLAGS) == FLOAT_MODE_IEEE) return FLOAT_MODE_IEEE;
#endif
    if (callers != FLOAT_MODE_IEEE) float_mode_set(FLOAT_MODE_IEEE);
    return callers;
}

static void leave_ieee_mode(float_mode callers) {
    if (callers != FLOAT_MODE_IEEE) float_mode_set(callers);
}

static void run_in_threads(const tl_cpu_product *plan, char *workspace) {
    const int64_t down = divide_up(plan->job.rows, plan->task_rows);
    const int64_t across = divide_up(plan->job.columns, plan->task_columns);
#pragma omp parallel num_threads(plan->threads)
    {
        const float_mode callers = enter_ieee_mode();
        char *own = workspace + plan->workspace_bytes / plan->threads * omp_get_thread_num();
#pragma omp for schedule(static) nowait
        for (int64_t i = 0; i < plan->count * down * across; i++) {
            const int64_t row = i / across % down * plan->task_rows;
            run_task(plan, i / across / down, row, i % across * plan->task_columns, own);
        }
        leave_ieee_mode(callers);
    }
}

static void run_fixed(const tl_cpu_product *plan, void *workspace) {
    const product_job *job = &plan->job;
    if (plan->run_row)
        plan->run_row(&(product_row){job->left.first, job->right.first, job->addend.first,
                                     job->result.first, job->right.line, job->columns, job->depth});
    else
        plan->run(job, &(product_task){0, job->rows, 0, job->columns}, workspace);
}

void tl_cpu_product_run(const tl_cpu_product *plan, void *workspace) {
    if (plan->threads > 1) {
        run_in_threads(plan, workspace);
        return;
    }
    const float_mode callers = enter_ieee_mode();
    if (plan->is_one_fixed_task)
        run_fixed(plan, workspace);
    else
        for (int64_t item = 0; item < plan->count; item++)
            for (int64_t row = 0; row < plan->job.rows; row += plan->task_rows)
                run_task(plan, item, row, 0, workspace);
    leave_ieee_mode(callers);
}
