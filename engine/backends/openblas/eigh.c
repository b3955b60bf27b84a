/* eigh through ?syevd and ?heevd. Working memory is allocated once, and each matrix is copied once:
 * straight into v, where LAPACK overwrites it with the vectors, if v is column-major. */
#include "engine/backends/openblas/kernels.h"

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_N = 32000,      /* Above it, the size of the workspace overflows LAPACK's integers. */
    SMALLEST_THREADED = 256 /* Small matrices leave OpenBLAS's own threads too little work. */
};

/* One thread's working memory. */
typedef struct workspace {
    void *matrix, *values, *work, *real_work;
    lapack_int *integer_work;
} workspace;

typedef struct solver {
    const tl_tensor *a, *w, *info, *v; /* v is NULL without vectors. */
    tl_dtype dtype;
    int64_t size, real_size; /* Bytes in an element, and in an eigenvalue. */
    int64_t count;
    int64_t row_stride, column_stride; /* Of the view of a in which the lower triangle is read. */
    bool conjugate;                    /* That view is the transpose. */
    bool in_place;
    lapack_int n, leading, work_length, real_work_length, integer_work_length;
    int callers, blas_threads;
    workspace spaces[];
} solver;

static lapack_int call_lapack(const solver *s, const workspace *space, void *matrix, void *values) {
    const char job = s->v ? 'V' : 'N';
    switch (s->dtype) {
    case TL_F32:
        return LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, job, 'L', s->n, matrix, s->leading, values,
                                   space->work, s->work_length, space->integer_work,
                                   s->integer_work_length);
    case TL_F64:
        return LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, job, 'L', s->n, matrix, s->leading, values,
                                   space->work, s->work_length, space->integer_work,
                                   s->integer_work_length);
    case TL_C64:
        return LAPACKE_cheevd_work(LAPACK_COL_MAJOR, job, 'L', s->n, matrix, s->leading, values,
                                   space->work, s->work_length, space->real_work,
                                   s->real_work_length, space->integer_work,
                                   s->integer_work_length);
    default:
        return LAPACKE_zheevd_work(LAPACK_COL_MAJOR, job, 'L', s->n, matrix, s->leading, values,
                                   space->work, s->work_length, space->real_work,
                                   s->real_work_length, space->integer_work,
                                   s->integer_work_length);
    }
}

/* Copies the triangle that counts to LAPACK's lower one. False if it is not finite, for which
 * LAPACK promises nothing. Inlined with constant `single` and `parts`, it is a typed loop. */
static inline bool load_as(const solver *s, const void *from, void *to, bool single, int parts) {
    bool finite = true;
    for (int64_t j = 0; j < s->n; j++)
        for (int64_t i = j; i < s->n; i++)
            for (int part = 0; part < parts; part++) {
                const int64_t source = (i * s->row_stride + j * s->column_stride) * parts + part;
                const int64_t target = (i + j * s->leading) * parts + part;
                double x = single ? ((const float *)from)[source] : ((const double *)from)[source];
                if (part == 1) x = i == j ? 0 : s->conjugate ? -x : x;
                finite &= isfinite(x) != 0;
                if (single)
                    ((float *)to)[target] = (float)x;
                else
                    ((double *)to)[target] = x;
            }
    return finite;
}

static bool load(const solver *s, const void *from, void *to) {
    switch (s->dtype) {
    case TL_F32: return load_as(s, from, to, true, 1);
    case TL_F64: return load_as(s, from, to, false, 1);
    case TL_C64: return load_as(s, from, to, true, 2);
    default: return load_as(s, from, to, false, 2);
    }
}

static void scatter(char *to, int64_t stride, const char *from, int64_t count, int64_t size) {
    for (int64_t i = 0; i < count; i++, from += size) {
        char *target = to + i * stride * size;
        if (size == 4)
            memcpy(target, from, 4);
        else if (size == 8)
            memcpy(target, from, 8);
        else
            memcpy(target, from, 16);
    }
}

static void fill_nan(const solver *s, void *to, int64_t bytes) {
    for (int64_t i = 0; i < bytes / s->real_size; i++) {
        if (s->real_size == sizeof(float))
            ((float *)to)[i] = NAN;
        else
            ((double *)to)[i] = NAN;
    }
}

static char *item(const solver *s, const tl_tensor *tensor, int64_t index, int64_t size) {
    const int batch_rank = s->info->rank;
    const int64_t offset = batch_rank == 1 ? index * tensor->strides[0]
                                           : tl_tensor_batch_offset(tensor, batch_rank, index);
    return (char *)tensor->data + tensor->offset + offset * size;
}

static int32_t solve_one(const solver *s, const workspace *space, int64_t index) {
    const int last = s->a->rank - 1;
    const int64_t n = s->n, w_stride = s->w->strides[last - 1];
    char *w = item(s, s->w, index, s->real_size), *v = s->v ? item(s, s->v, index, s->size) : NULL;
    char *matrix = v && s->in_place ? v : space->matrix,
         *values = w_stride == 1 ? w : space->values;

    const int32_t status = !load(s, item(s, s->a, index, s->size), matrix) ? TL_EIGH_NOT_FINITE
                           : call_lapack(s, space, matrix, values) != 0    ? TL_EIGH_NO_CONVERGENCE
                                                                           : TL_EIGH_OK;
    if (status != TL_EIGH_OK) {
        fill_nan(s, values, n * s->real_size);
        for (int64_t j = 0; j < n; j++) fill_nan(s, matrix + j * s->leading * s->size, n * s->size);
    }
    if (values != w) scatter(w, w_stride, values, n, s->real_size);
    for (int64_t j = 0; v && !s->in_place && j < n; j++)
        scatter(v + j * s->v->strides[last] * s->size, s->v->strides[last - 1],
                matrix + j * n * s->size, n, s->size);
    return status;
}

static void solve_range(const solver *s, const workspace *space, int64_t first, int64_t end) {
    for (int64_t index = first; index < end; index++)
        *(int32_t *)item(s, s->info, index, sizeof(int32_t)) =
            s->n ? solve_one(s, space, index) : TL_EIGH_OK;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const solver *s = call->state;
    if (openblas_get_num_threads() != s->blas_threads) openblas_set_num_threads(s->blas_threads);
    if (s->callers == 1) {
        solve_range(s, s->spaces, 0, s->count);
        return true;
    }
    const int64_t chunk = s->count / (16 * s->callers) + 1;
#pragma omp parallel for num_threads(s->callers) schedule(dynamic)
    for (int64_t first = 0; first < s->count; first += chunk)
        solve_range(s, &s->spaces[omp_get_thread_num()], first,
                    first + chunk < s->count ? first + chunk : s->count);
    return true;
}

/* LAPACK's documented minimum, plus room for its blocked code. Its own query leaves the
 * back-transformation short of that, and in single precision rounds large sizes down. */
static void size_work(solver *s) {
    const lapack_int n = s->n, blocked = 64 * n + 65 * 64;
    const lapack_int real_length = s->v ? 1 + 6 * n + 2 * n * n : 1 + 2 * n;
    const bool is_complex = tl_dtype_is_complex(s->dtype);
    s->work_length = (is_complex ? 1 + 2 * n + (s->v ? n * n : 0) : real_length) + blocked;
    s->real_work_length = is_complex ? real_length : 0;
    s->integer_work_length = 3 + 5 * n;
}

/* Whole cache lines, so that threads share none. */
static void *allocate(int64_t bytes) { return aligned_alloc(64, (size_t)(bytes / 64 + 1) * 64); }

static bool allocate_space(const solver *s, workspace *space) {
    space->matrix = allocate(s->in_place ? 0 : s->size * s->n * s->n);
    space->values = allocate(s->real_size * s->n);
    space->work = allocate(s->size * s->work_length);
    space->real_work = allocate(s->real_size * s->real_work_length);
    space->integer_work = allocate((int64_t)sizeof(lapack_int) * s->integer_work_length);
    return space->matrix && space->values && space->work && space->real_work && space->integer_work;
}

static void describe_operands(solver *s, const tl_op *op) {
    s->a = op->inputs.at[0];
    s->w = op->outputs.at[TL_EIGH_W];
    s->info = op->outputs.at[TL_EIGH_INFO];
    s->v = tl_attrs_bool(op->attrs, "vectors") ? op->outputs.at[TL_EIGH_V] : NULL;
    s->dtype = s->a->dtype;
    s->size = (int64_t)tl_dtype_size(s->dtype);
    s->real_size = (int64_t)tl_dtype_size(s->w->dtype);
    const int last = s->a->rank - 1;
    s->conjugate = tl_attrs_text(op->attrs, "uplo")[0] == 'U';
    s->row_stride = s->a->strides[s->conjugate ? last : last - 1];
    s->column_stride = s->a->strides[s->conjugate ? last - 1 : last];
    s->in_place = s->v && s->v->strides[last - 1] == 1 && s->v->strides[last] >= s->n &&
                  s->v->strides[last] * s->n <= INT32_MAX;
    s->leading = s->in_place ? (lapack_int)s->v->strides[last] : s->n;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static bool prepare(tl_call *call, tl_error *err) {
    const tl_tensor *a = call->op->inputs.at[0];
    const int64_t count = tl_tensor_batch_count(a, a->rank - 2);
    const int64_t n = count ? a->shape[a->rank - 1] : 0;
    if (n > LARGEST_N)
        return tl_fail(err, TL_E_UNSUPPORTED, "use a smaller matrix",
                       "LAPACK's 32-bit workspace sizes end at n = %d", LARGEST_N);
    /* A thread for each matrix scales better than OpenBLAS's own, unless most would stay idle. */
    const bool own_threads = n >= SMALLEST_THREADED && 2 * count <= call->threads;
    const int callers = own_threads || count == 0
                            ? 1
                            : (int)least(least(call->threads, count), tl_openblas_most_callers());
    solver *s = call->state = calloc(1, sizeof *s + (size_t)callers * sizeof(workspace));
    if (!s) return tl_fail_memory(err);
    s->count = count;
    s->n = (lapack_int)n;
    s->callers = callers;
    s->blas_threads = own_threads ? call->threads : 1;
    describe_operands(s, call->op);
    size_work(s);
    for (int i = 0; i < callers; i++)
        if (!allocate_space(s, &s->spaces[i])) return tl_fail_memory(err);
    static const char *const routines[] = {
        [TL_F32] = "ssyevd", [TL_F64] = "dsyevd", [TL_C64] = "cheevd", [TL_C128] = "zheevd"};
    snprintf(call->kernel, sizeof call->kernel, "%s%s", routines[a->dtype],
             own_threads   ? "_blas_threads"
             : callers > 1 ? "_batch_threads"
                           : "");
    return true;
}

static void release(tl_call *call) {
    solver *s = call->state;
    for (int i = 0; s && i < s->callers; i++) {
        free(s->spaces[i].matrix);
        free(s->spaces[i].values);
        free(s->spaces[i].work);
        free(s->spaces[i].real_work);
        free(s->spaces[i].integer_work);
    }
    free(s);
}

const tl_kernel tl_openblas_eigh = {sizeof(tl_kernel), "eigh", prepare, launch, release};
