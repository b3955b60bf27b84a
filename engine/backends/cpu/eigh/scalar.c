/* eigh of matrices with at most one entry, which need no arithmetic. */
#include "common/problem.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include <math.h>

static double read_real(const void *from, bool single) {
    return single ? *(const float *)from : *(const double *)from;
}

static void write_real(void *to, ptrdiff_t at, double x, bool single) {
    if (single)
        ((float *)to)[at] = (float)x;
    else
        ((double *)to)[at] = x;
}

static void solve(const eigh_problem *problem, int64_t first, int64_t count, void *workspace,
                  eigh_threads threads) {
    (void)workspace;
    (void)threads;
    float_mode_set(FLOAT_MODE_IEEE);
    const bool single = problem->w.element_bytes == sizeof(float);
    const bool is_complex = problem->a.element_bytes > problem->w.element_bytes;
    for (int64_t index = first; index < first + count; index++) {
        const double x = problem->n ? read_real(eigh_item(&problem->a, index), single) : 0;
        const double mark = isfinite(x) ? 0 : NAN;
        *(int32_t *)eigh_item(&problem->info, index) =
            isfinite(x) ? TL_EIGH_OK : TL_EIGH_NOT_FINITE;
        if (problem->n == 0) continue;
        write_real(eigh_item(&problem->w, index), 0, x + mark, single);
        if (!problem->vectors) continue;
        void *v = eigh_item(&problem->v, index);
        write_real(v, 0, 1 + mark, single);
        if (is_complex) write_real(v, 1, mark, single);
    }
}

const eigh_solver eigh_scalar_solver = {"scalar", NULL, solve};
