/* Chooses a method and its blocks, and shares the result among threads.
 *
 * Threads take rectangles of the result and never split a sum. Only the method and the depth of a
 * block decide the order of a sum, and neither depends on the number of threads. */
#include "product.h"

#include "engine/backends/cpu/simd/float_mode.h"
#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#if TL_ISA_HAS_X86_LEVELS
#include <cpuid.h>
#endif

TL_ISA_DECLARE(product_variant, tl_cpu_product_f32);
TL_ISA_DECLARE(product_variant, tl_cpu_product_f64);

static const product_variant *const variants[][TL_ISA_COUNT] = {TL_ISA_TABLE(tl_cpu_product_f32),
                                                                TL_ISA_TABLE(tl_cpu_product_f64)};

static const struct tiling {
    const char *name;
    bool packs_a;
    int64_t depth; /* In f32. */
} tilings[] = {{"packx256", true, 256},
               {"packx512", true, 512},
               {"packw256", false, 256},
               {"packw512", false, 512}};

enum { FEW_ROWS = 8, VECTOR_TASK_ROWS = 16, TILED_TASK_ROWS = 1536, ROW_UNIT = 48 };

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

/* The size of the fewest equal pieces that are at most `largest`, as a multiple of `unit`. */
static int64_t even_piece(int64_t size, int64_t largest, int64_t unit) {
    const int64_t units = size ? divide_up(size, unit) : 1;
    return divide_up(units, divide_up(units, largest > unit ? largest / unit : 1)) * unit;
}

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

static bool are_contiguous(const product_lines *lines) {
    return lines->step == lines->size &&
           (lines->encoding < ENCODING_MX || (lines->byte_step == 1 && lines->scale_step == 1));
}

static const product_method *vector_method(const product_variant *variant, const product_job *job) {
    if (are_contiguous(&job->right) || job->depth == 0) return &variant->dots;
    return job->right.encoding < ENCODING_MX && job->right.line == job->right.size
               ? &variant->sweeps
               : NULL;
}

/* On AMD's processors a dot product of bf16 pairs costs what one multiply-add does. On Intel's it
 * costs more than two. A build in plain C always uses pairs, so that tests reach that code. */
static bool multiplies_pairs(tl_isa isa) {
#if TL_ISA_HAS_X86_LEVELS
    enum { AVX512_BF16 = 1 << 5 };
    if (isa != TL_ISA_AVX512 || !__builtin_cpu_is("amd")) return false;
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & AVX512_BF16);
#elif defined(TL_SIMD_PORTABLE)
    return isa == TL_ISA_BASELINE;
#else
    (void)isa;
    return false;
#endif
}

static int64_t second_cache_bytes(void) {
    enum { USUAL = 512 << 10, LEAST = 128 << 10, MOST = 2 << 20 };
    static _Atomic long known;
    if (!known) known = sysconf(_SC_LEVEL2_CACHE_SIZE) | 1; /* Asking can take microseconds. */
    return known < LEAST ? USUAL : at_most(known - 1, MOST);
}

static void choose_blocks(tl_cpu_product *plan, const product_variant *variant, int64_t depth,
                          tl_isa isa) {
    product_job *job = &plan->job;
    const int64_t size = plan->product.c.dtype == TL_F64 ? 8 : 4, cache = second_cache_bytes();
    job->in_pairs = job->left.encoding == ENCODING_BF16 && job->right.encoding == ENCODING_BF16 &&
                    multiplies_pairs(isa);
    job->is_odd = job->in_pairs && job->depth % 2;
    if (job->in_pairs) job->depth = divide_up(job->depth, 2);
    job->block_depth = even_piece(job->depth, depth * 4 / size, TL_MX_BLOCK);
    /* With few rows, little else passes through the cache. */
    const int64_t room = job->rows <= 256 ? cache / 4 * 3 : cache / 2;
    job->block_columns = even_piece(job->columns, at_most(room / size / job->block_depth, 512),
                                    variant->tile_columns);
    job->prefetch_left = job->rows * job->depth * size > cache / 2;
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
    return plan->count == 1 && plan->threads == 1 && job->rows == 1 && !plan->is_transposed &&
           !job->then && !job->combine && job->depth > 0 && job->depth <= SHORT_MOST_DEPTH &&
           job->depth % TL_MX_BLOCK == 0 && is_plain(&job->left) && is_plain(&job->right) &&
           is_plain(&job->result);
}

bool tl_cpu_product_plan_as(tl_cpu_product *plan, const tl_product *product, tl_isa isa,
                            int threads, const char *method) {
    const product_variant *variant = variants[product->c.dtype == TL_F64][isa];
    const struct tiling *tiling = NULL;
    for (size_t i = 0; i < TL_COUNT(tilings); i++)
        if (strcmp(method, tilings[i].name) == 0) tiling = &tilings[i];
    if (!tiling && strcmp(method, "vector") != 0) return false;
    *plan = (tl_cpu_product){.product = *product,
                             .method = tiling ? tiling->name : "vector",
                             .count = tl_product_count(product)};
    if (product->k == 0) tiling = NULL;
    plan->is_transposed = tiling ? tiling->packs_a : product->n < product->m && !product->is_mx;
    plan->job = job_of(product, plan->is_transposed);
    const product_method *chosen = tiling ? &variant->tiled : vector_method(variant, &plan->job);
    if (!chosen || plan->count == 0) return chosen;
    variant->prepare();
    if (tiling) {
        choose_blocks(plan, variant, tiling->depth, isa);
        share(plan, TILED_TASK_ROWS, ROW_UNIT, variant->tile_columns, threads);
    } else {
        share(plan, VECTOR_TASK_ROWS, VECTOR_TASK_ROWS, 64, threads);
        if (is_one_short_row(plan)) plan->run_row = variant->row;
    }
    const product_task largest = {.rows = plan->task_rows, .columns = plan->task_columns};
    plan->run = chosen->run;
    plan->workspace_bytes =
        (chosen->workspace_bytes(&plan->job, largest) / 64 + 1) * 64 * plan->threads;
    return true;
}

/* The operand that is not packed is never copied, so that should be the larger one, if its lines
 * are contiguous and the depth repays transposing the result. */
static const char *usual_tiling(const tl_product *p) {
    const bool packs_a = (p->is_mx || p->b.row == 1) && 2 * p->m <= p->n && p->k >= 128;
    return packs_a ? "packx512" : p->m <= 256 ? "packw256" : "packw512";
}

void tl_cpu_product_plan(tl_cpu_product *plan, const tl_product *product, tl_isa isa, int threads) {
    const int64_t rows = product->is_mx ? product->m : at_most(product->m, product->n);
    if (rows > FEW_ROWS || !tl_cpu_product_plan_as(plan, product, isa, threads, "vector"))
        tl_cpu_product_plan_as(plan, product, isa, threads, usual_tiling(product));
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

static void run_task(const tl_cpu_product *plan, int64_t item, int64_t row, int64_t column,
                     void *workspace) {
    const tl_product *p = &plan->product;
    product_job job = plan->job;
    product_lines *a = plan->is_transposed ? &job.right : &job.left;
    product_lines *b = plan->is_transposed ? &job.left : &job.right;
    if (p->quantizes_a) {
        a->first = (char *)plan->a_blocks + item * p->m * a->line;
        a->scales = plan->a_scales + item * p->m * a->scale_line;
    } else {
        a->first = address_of(p, &p->a, item);
    }
    b->first = address_of(p, &p->b, item);
    b->scales = (const uint8_t *)address_of(p, &p->scales, 0);
    job.result.first = address_of(p, &p->c, item);
    job.addend.first = address_of(p, &p->addend, item);
    job.other.first = address_of(p, &p->other, item);
    job.alpha = p->alpha;
    job.beta = p->beta;
    plan->run(&job,
              (product_task){.row = row,
                             .rows = at_most(plan->task_rows, job.rows - row),
                             .column = column,
                             .columns = at_most(plan->task_columns, job.columns - column)},
              workspace);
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

static bool run_as_row(const tl_cpu_product *plan) {
    const tl_product *p = &plan->product;
    if (!plan->run_row || p->alpha != 1 ||
        (p->addend.data && (p->beta != 1 || !is_plain(&plan->job.addend))))
        return false;
    plan->run_row(&(product_row){address_of(p, &p->a, 0), address_of(p, &p->b, 0),
                                 address_of(p, &p->addend, 0), address_of(p, &p->c, 0),
                                 plan->job.right.line, p->n, p->k});
    return true;
}

void tl_cpu_product_run(const tl_cpu_product *plan, void *workspace) {
    if (plan->threads > 1) {
        run_in_threads(plan, workspace);
        return;
    }
    const float_mode callers = enter_ieee_mode();
    if (!run_as_row(plan))
        for (int64_t item = 0; item < plan->count; item++)
            for (int64_t row = 0; row < plan->job.rows; row += plan->task_rows)
                run_task(plan, item, row, 0, workspace);
    leave_ieee_mode(callers);
}
