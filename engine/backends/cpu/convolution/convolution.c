/* convolution and pack_filters: cutting the work into tasks, and sharing them among threads.
 *
 * Tasks are rectangles of the result and never split a sum, so the number of threads changes no
 * bit. */
#include "engine/backends/cpu/caches.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/product/workspace.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "job.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

TL_ISA_DECLARE(convolution_variant, tl_cpu_convolution_f32);

static const convolution_variant *const variants[TL_ISA_COUNT] =
    TL_ISA_TABLE(tl_cpu_convolution_f32);

/* The rows in `down` like parts, and the panels in `across`. */
typedef struct cuts {
    int64_t rows, down, across;
    int threads;
} cuts;

typedef struct plan {
    const convolution_variant *variant;
    convolution_job job;
    cuts direct, winograd;
    float *zeros;
    int64_t thread_floats; /* Of the workspace. */
    tl_cpu_workspace workspace;
} plan;

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static bool check_contiguous(bool is_contiguous, const char *what, tl_error *err) {
    return is_contiguous || tl_fail(err, TL_E_UNSUPPORTED, "copy it to row-major order",
                                    "%s must be contiguous", what);
}

static bool check_layouts(const tl_op *op, tl_error *err) {
    const tl_tensor *x = op->inputs.at[TL_CONV_X];
    bool are_contiguous = tl_tensor_is_contiguous(op->outputs.at[0]);
    for (size_t i = TL_CONV_PACKED; i < op->inputs.count; i++)
        are_contiguous &= tl_tensor_is_contiguous(op->inputs.at[i]);
    return check_contiguous(x->shape[3] == 1 || x->strides[3] == 1, "a pixel of x", err) &&
           check_contiguous(are_contiguous, "each operand but x", err);
}

/* A row of a window whose pixels lie side by side is as one pixel with more channels. */
static void join_window_rows(convolution_job *job) {
    tl_convolution_axis *across = &job->sizes.axes[TL_CONV_ACROSS];
    const int64_t end = (across->outputs - 1) * across->stride + across->window;
    if (job->sizes.tile || job->sizes.is_depthwise || across->dilation != 1 || across->before ||
        end > across->inputs || job->strides[TL_CONV_ACROSS] != job->sizes.channels)
        return;
    job->sizes.channels *= across->window;
    across->window = 1;
}

static void bind_job(const tl_op *op, convolution_job *job) {
    tl_tensor *const *inputs = op->inputs.at;
    job->x = tl_tensor_address(inputs[TL_CONV_X]);
    job->packed = tl_tensor_address(inputs[TL_CONV_PACKED]);
    job->image_stride = inputs[TL_CONV_X]->strides[0];
    for (int axis = 0; axis < TL_CONV_AXES; axis++)
        job->strides[axis] = inputs[TL_CONV_X]->strides[1 + axis];
    job->ending = (convolution_ending){.scale = tl_tensor_address(inputs[TL_CONV_SCALE]),
                                       .bias = tl_tensor_address(inputs[TL_CONV_BIAS]),
                                       .then = tl_linear_then_of(op),
                                       .y = tl_tensor_address(op->outputs.at[0])};
    if (op->inputs.count > TL_CONV_OTHER)
        job->ending.other = tl_tensor_address(inputs[TL_CONV_OTHER]);
    /* The next block, and the pixels that pass by, need their share. */
    job->block = tl_cpu_second_cache_bytes() / 4 / (int64_t)sizeof(float);
    join_window_rows(job);
}

/* Cuts the longer side first, until the threads have like shares. */
static cuts cut(const plan *p, int64_t rows, int64_t most_rows, int threads) {
    const int64_t filters = p->job.sizes.filters;
    const int64_t most_down = divide_up(rows, p->variant->tile_rows);
    const int64_t most_across = divide_up(filters, p->variant->tile_columns);
    cuts made = {rows, divide_up(rows, most_rows), 1, threads};
    while (made.down * made.across % threads && made.down * made.across < 8 * threads) {
        const bool is_wide = filters / made.across > rows / made.down;
        if (made.across < most_across && (is_wide || made.down >= most_down))
            made.across++;
        else if (made.down < most_down)
            made.down++;
        else
            break;
    }
    if (made.down * made.across < threads) made.threads = (int)(made.down * made.across);
    return made;
}

static void cut_work(plan *p, int threads) {
    enum { PRODUCTS_PER_THREAD = 1 << 19, FEWEST_ROWS = 240 };
    const tl_convolution *c = &p->job.sizes;
    const tl_convolution_axis *down = &c->axes[TL_CONV_DOWN], *across = &c->axes[TL_CONV_ACROSS];
    const int64_t pixels = c->images * down->outputs * across->outputs;
    const int64_t depth = down->window * across->window * c->channels;
    const double useful = (double)pixels * (double)depth * (double)c->filters / PRODUCTS_PER_THREAD;
    if (threads > useful) threads = useful < 1 ? 1 : (int)useful;
    /* Each block of filters reads a task's pixels again, so those should stay in the cache too. */
    const int64_t fitting = p->job.block / (c->is_depthwise ? c->filters : c->channels);
    p->direct = cut(p, pixels, fitting > FEWEST_ROWS ? fitting : FEWEST_ROWS, threads);
    if (!c->tile) return;
    const int64_t squares = c->images * winograd_squares_along(c, TL_CONV_DOWN) *
                            winograd_squares_along(c, TL_CONV_ACROSS);
    p->winograd = cut(p, squares, WINOGRAD_SQUARES, threads);
    p->thread_floats =
        (c->tile + 2) * (c->tile + 2) * (winograd_pitch(c->channels) + winograd_pitch(c->filters));
}

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = calloc(1, sizeof *p);
    call->state = p;
    if (!p) return tl_fail_memory(err);
    if (!tl_convolution_bind(call->op, &p->job.sizes, err) || !check_layouts(call->op, err))
        return false;
    p->variant = variants[tl_cpu_isa(call)];
    bind_job(call->op, &p->job);
    cut_work(p, call->threads);
    p->zeros = calloc((size_t)(p->job.sizes.channels + p->job.sizes.filters), sizeof(float));
    if (!p->zeros) return tl_fail_memory(err);
    p->job.zeros = p->zeros;
    snprintf(call->kernel, sizeof call->kernel, "convolution_%s_%s",
             p->job.sizes.tile ? "winograd" : "direct", tl_isa_name(tl_cpu_isa(call)));
    const size_t bytes = (size_t)(p->thread_floats * p->winograd.threads) * sizeof(float);
    return !bytes || tl_cpu_workspace_create(&p->workspace, bytes, err);
}

static convolution_task task_at(const plan *p, const cuts *c, int64_t number) {
    const int64_t filters = p->job.sizes.filters, unit = p->variant->tile_columns;
    const int64_t panels = divide_up(filters, unit), i = number / c->across, j = number % c->across;
    const int64_t row = c->rows * i / c->down, column = panels * j / c->across * unit;
    const int64_t end = panels * (j + 1) / c->across * unit;
    return (convolution_task){.row = row,
                              .rows = c->rows * (i + 1) / c->down - row,
                              .column = column,
                              .columns = (end < filters ? end : filters) - column};
}

/* With a workspace it takes Winograd's method, and gives false if that cannot serve. */
static bool run_share(const plan *p, const cuts *c, float *workspace, int thread, int threads) {
    const float_mode callers = float_mode_get();
    const int64_t tasks = c->down * c->across;
    bool ok = true;
    float_mode_set(FLOAT_MODE_IEEE);
    for (int64_t i = tasks * thread / threads; ok && i < tasks * (thread + 1) / threads; i++) {
        if (workspace)
            ok = p->variant->winograd(&p->job, task_at(p, c, i),
                                      workspace + thread * p->thread_floats);
        else
            p->variant->direct(&p->job, task_at(p, c, i));
    }
    float_mode_set(callers);
    return ok;
}

static bool run(const plan *p, const cuts *c, float *workspace) {
    if (c->threads == 1) return run_share(p, c, workspace, 0, 1);
    bool ok = true;
#pragma omp parallel num_threads(c->threads) reduction(&& : ok)
    ok = run_share(p, c, workspace, omp_get_thread_num(), omp_get_num_threads());
    return ok;
}

/* Such filters count or select, and programs compare their sums exactly. */
static bool has_whole_filters(const convolution_job *job) {
    const tl_convolution *c = &job->sizes;
    const int64_t count = c->channels * 3 * 3 * tl_convolution_padded_filters(c->filters);
    for (int64_t i = 0; i < count; i++)
        if (job->packed[i] != rintf(job->packed[i])) return false;
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    if (p->job.sizes.tile && !has_whole_filters(&p->job)) {
        float *workspace = tl_cpu_workspace_take(&p->workspace);
        const bool has_served = run(p, &p->winograd, workspace);
        tl_cpu_workspace_give_back(&p->workspace, workspace);
        if (has_served) return true;
    }
    return run(p, &p->direct, NULL);
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_cpu_workspace_destroy(&p->workspace);
    free(p->zeros);
    free(p);
}

static bool prepare_packing(tl_call *call, tl_error *err) {
    return check_contiguous(tl_tensor_is_contiguous(call->op->outputs.at[0]), "the output", err);
}

static bool pack(const tl_call *call, tl_error *err) {
    (void)err;
    const convolution_variant *variant = variants[tl_cpu_isa(call)];
    const tl_tensor *w = call->op->inputs.at[0], *packed = call->op->outputs.at[0];
    const int64_t tile = tl_attrs_int(call->op->attrs, "tile");
#pragma omp parallel for num_threads(call->threads) if (call->threads > 1)
    for (int64_t column = 0; column < packed->shape[2]; column += variant->tile_columns) {
        const float_mode callers = float_mode_get();
        float_mode_set(FLOAT_MODE_IEEE);
        variant->pack_panel(w, tile, column, tl_tensor_address(packed));
        float_mode_set(callers);
    }
    return true;
}

const tl_kernel tl_cpu_convolution = {sizeof(tl_kernel), "convolution", prepare, launch, release};
const tl_kernel tl_cpu_pack_filters = {sizeof(tl_kernel), "pack_filters", prepare_packing, pack,
                                       NULL};
