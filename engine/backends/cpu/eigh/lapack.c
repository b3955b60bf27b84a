#include "lapack.h"

#include "engine/backends/common/openblas_core.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "scalar.h"
#include <assert.h>
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#ifndef TL_OPENBLAS_LIBRARY
#define TL_OPENBLAS_LIBRARY "libopenblas.so.0"
#endif

/* Fortran passes the lengths of strings last. */
typedef void syevd_fn(const char *job, const char *uplo, const int *n, void *a, const int *leading,
                      void *w, void *work, const int *work_length, int *integers,
                      const int *integer_length, int *info, size_t, size_t);
typedef void heevd_fn(const char *job, const char *uplo, const int *n, void *a, const int *leading,
                      void *w, void *work, const int *work_length, void *reals,
                      const int *real_length, int *integers, const int *integer_length, int *info,
                      size_t, size_t);

typedef void stedc_fn(const char *job, const int *n, void *diagonal, void *subdiagonal, void *z,
                      const int *leading, void *work, const int *work_length, int *integers,
                      const int *integer_length, int *info, size_t);

static struct {
    int callers;
    stedc_fn *sstedc, *dstedc;
    syevd_fn *ssyevd, *dsyevd;
    heevd_fn *cheevd, *zheevd;
    int (*get_threads)(void);
    void (*set_threads)(int);
} openblas;

static void load_openblas(void) {
    enum { MOST_CALLERS = 32 }; /* Within the smallest pool of buffers that it is built with. */
    void *library = tl_openblas_load(TL_OPENBLAS_LIBRARY);
    if (!library) return;
    int (*is_threaded)(void) = dlsym(library, "openblas_get_parallel");
    if (is_threaded && (openblas.ssyevd = dlsym(library, "ssyevd_")) &&
        (openblas.dsyevd = dlsym(library, "dsyevd_")) &&
        (openblas.cheevd = dlsym(library, "cheevd_")) &&
        (openblas.zheevd = dlsym(library, "zheevd_")) &&
        (openblas.sstedc = dlsym(library, "sstedc_")) &&
        (openblas.dstedc = dlsym(library, "dstedc_")) &&
        (openblas.get_threads = dlsym(library, "openblas_get_num_threads")) &&
        (openblas.set_threads = dlsym(library, "openblas_set_num_threads")))
        openblas.callers = is_threaded() ? MOST_CALLERS : 1; /* A sequential build has no locks. */
}

int eigh_lapack_callers(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_openblas);
    return openblas.callers;
}

/* OpenBLAS has one number of threads for the whole process, which the last to leave puts back. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    int callers, threads_before;
} inside = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0};

void eigh_lapack_enter(int callers) {
    assert(callers >= 1 && callers <= openblas.callers);
    pthread_mutex_lock(&inside.lock);
    while (inside.callers + callers > openblas.callers)
        pthread_cond_wait(&inside.has_room, &inside.lock);
    if (inside.callers == 0) {
        inside.threads_before = openblas.get_threads();
        if (inside.threads_before != 1) openblas.set_threads(1);
    }
    inside.callers += callers;
    pthread_mutex_unlock(&inside.lock);
}

void eigh_lapack_leave(int callers) {
    pthread_mutex_lock(&inside.lock);
    inside.callers -= callers;
    if (inside.callers == 0 && inside.threads_before != 1)
        openblas.set_threads(inside.threads_before);
    pthread_cond_broadcast(&inside.has_room);
    pthread_mutex_unlock(&inside.lock);
}

static int divide_work_length(int n) { return n * n + 4 * n + 1; }
static int integer_work_length(int n) { return 5 * n + 3; }

size_t eigh_lapack_divide_bytes(const eigh_problem *problem) {
    const int n = (int)problem->n;
    return (eigh_lapack_pitch(n) * n + divide_work_length(n)) * problem->w.element_bytes +
           integer_work_length(n) * sizeof(int);
}

bool eigh_lapack_divide(const eigh_problem *problem, void *diagonal, void *subdiagonal,
                        void *scratch) {
    const int n = (int)problem->n, pitch = (int)eigh_lapack_pitch(n);
    const int work_length = divide_work_length(n), integer_length = integer_work_length(n);
    char *work = (char *)scratch + problem->w.element_bytes * pitch * n;
    int *integers = (int *)(work + problem->w.element_bytes * work_length), info = 0;
    (eigh_is_single(problem) ? openblas.sstedc : openblas.dstedc)(
        "I", &n, diagonal, subdiagonal, scratch, &pitch, work, &work_length, integers,
        &integer_length, &info, 1);
    return info == 0;
}

/* Lengths in elements, and places in bytes from the start of the workspace, where the matrix is. */
typedef struct layout {
    int n, leading, work_length, real_length, integer_length;
    size_t values, work, reals, integers, end;
} layout;

static size_t whole_lines(int64_t count, int64_t size) { return (count * size + 63) / 64 * 64; }

/* LAPACK's documented minimum, plus panels for its blocked code. */
static layout lay_out(const eigh_problem *problem) {
    const int n = (int)problem->n, panels = 64 * (n + 65);
    const int64_t size = problem->a.element_bytes, real_size = problem->w.element_bytes;
    const int tridiagonal = problem->vectors ? 2 * n * n + 6 * n + 1 : 2 * n + 1;
    const bool is_complex = eigh_parts(problem) == 2;
    layout at = {.n = n,
                 .leading = (int)eigh_lapack_pitch(n),
                 .work_length = panels + (is_complex ? (problem->vectors ? n * n : 0) + 2 * n + 1
                                                     : tridiagonal),
                 .real_length = is_complex ? tridiagonal : 0,
                 .integer_length = integer_work_length(n)};
    at.values = whole_lines((int64_t)at.leading * n, size);
    at.work = at.values + whole_lines(n, real_size);
    at.reals = at.work + whole_lines(at.work_length, size);
    at.integers = at.reals + whole_lines(at.real_length, real_size);
    at.end = at.integers + whole_lines(at.integer_length, sizeof(int));
    return at;
}

/* Copies the triangle, in bands so that either order in memory is read a line at a time. Returns
 * its largest part, or infinity if any is not finite. */
static double copy_triangle(const eigh_problem *problem, const void *from, void *to,
                            ptrdiff_t leading) {
    enum { BAND = 64 };
    const bool single = eigh_is_single(problem);
    const ptrdiff_t n = problem->n, parts = eigh_parts(problem);
    double largest = 0;
    for (ptrdiff_t left = 0; left < n; left += BAND)
        for (ptrdiff_t i = left; i < n; i++)
            for (ptrdiff_t j = left; j < left + BAND && j <= i; j++) {
                const ptrdiff_t source = i * problem->a.row + j * problem->a.column;
                const double re = read_real(from, source, single);
                const double im = parts == 2 && i != j ? read_real(from, source + 1, single) : 0;
                if (!isfinite(re) || !isfinite(im)) return INFINITY;
                if (fabs(re) > largest) largest = fabs(re);
                if (fabs(im) > largest) largest = fabs(im);
                write_real(to, (i + j * leading) * parts, re, single);
                if (parts == 2)
                    write_real(to, (i + j * leading) * 2 + 1, problem->conjugate ? -im : im,
                               single);
            }
    return largest;
}

/* LAPACK's own scaling rounds, and starts from a norm that can overflow. Returns the divisor. */
static double scale_if_extreme(const eigh_problem *problem, void *matrix, ptrdiff_t leading,
                               double largest) {
    if (largest == 0 || (largest > 0x1p-20 && largest < 0x1p20)) return 1;
    const bool single = eigh_is_single(problem);
    const ptrdiff_t n = problem->n, parts = eigh_parts(problem);
    const double unit = ldexp(1, ilogb(fmax(largest, DBL_MIN))), scale = 1 / unit;
    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t at = (j + j * leading) * parts; at < (n + j * leading) * parts; at++)
            write_real(matrix, at, read_real(matrix, at, single) * scale, single);
    return unit;
}

static bool call_lapack(const eigh_problem *problem, const layout *at, char *memory) {
    const char *job = problem->vectors ? "V" : "N";
    const bool single = eigh_is_single(problem);
    syevd_fn *syevd = single ? openblas.ssyevd : openblas.dsyevd;
    heevd_fn *heevd = single ? openblas.cheevd : openblas.zheevd;
    int *integers = (int *)(memory + at->integers), info = 0;
    if (eigh_parts(problem) == 1)
        syevd(job, "L", &at->n, memory, &at->leading, memory + at->values, memory + at->work,
              &at->work_length, integers, &at->integer_length, &info, 1, 1);
    else
        heevd(job, "L", &at->n, memory, &at->leading, memory + at->values, memory + at->work,
              &at->work_length, memory + at->reals, &at->real_length, integers, &at->integer_length,
              &info, 1, 1);
    return info == 0;
}

static void store_vectors(const eigh_problem *problem, void *v, const void *from, ptrdiff_t leading,
                          bool solved) {
    const bool single = eigh_is_single(problem);
    const ptrdiff_t n = problem->n, parts = eigh_parts(problem);
    const ptrdiff_t row = problem->v.row, column = problem->v.column;
    const ptrdiff_t size = problem->w.element_bytes;
    for (ptrdiff_t j = 0; j < n; j++) {
        const char *source = (const char *)from + j * leading * parts * size;
        char *target = (char *)v + j * column * size;
        if (solved && row == parts) {
            memcpy(target, source, n * parts * size);
            continue;
        }
        for (ptrdiff_t i = 0; i < n; i++)
            for (ptrdiff_t part = 0; part < parts; part++)
                write_real(target, i * row + part,
                           solved ? read_real(source, i * parts + part, single) : NAN, single);
    }
}

static int32_t solve_one(const eigh_problem *problem, int64_t index, char *memory) {
    const layout at = lay_out(problem);
    const bool single = eigh_is_single(problem);
    const double largest =
        copy_triangle(problem, eigh_item(&problem->a, index), memory, at.leading);
    const bool finite = isfinite(largest);
    const double unit = finite ? scale_if_extreme(problem, memory, at.leading, largest) : 1;
    const bool solved = finite && call_lapack(problem, &at, memory);
    void *w = eigh_item(&problem->w, index);
    for (ptrdiff_t j = 0; j < problem->n; j++)
        write_real(w, j * problem->w.row,
                   solved ? read_real(memory + at.values, j, single) * unit : NAN, single);
    if (problem->vectors)
        store_vectors(problem, eigh_item(&problem->v, index), memory, at.leading, solved);
    return solved ? TL_EIGH_OK : finite ? TL_EIGH_NO_CONVERGENCE : TL_EIGH_NOT_FINITE;
}

static void solve(const eigh_problem *problem, int64_t first, int64_t count, void *workspace) {
    const float_mode callers = float_mode_get();
    float_mode_set(FLOAT_MODE_IEEE);
    for (int64_t index = first; index < first + count; index++)
        *(int32_t *)eigh_item(&problem->info, index) = solve_one(problem, index, workspace);
    float_mode_set(callers);
}

static size_t workspace_bytes(const eigh_problem *problem) { return lay_out(problem).end; }

const eigh_solver eigh_lapack_solver = {1, workspace_bytes, solve};
