/* eigh of matrices with at most one entry, which need no arithmetic. */
#include "scalar.h"

#include "engine/backends/cpu/simd/float_mode.h"
#include <math.h>

static void solve(const eigh_problem *problem, int64_t first, int64_t count, void *workspace) {
    (void)workspace;
    const float_mode callers = float_mode_get();
    float_mode_set(FLOAT_MODE_IEEE);
    const bool single = eigh_is_single(problem), is_complex = eigh_parts(problem) == 2;
    for (int64_t index = first; index < first + count; index++) {
        const double x = problem->n ? read_real(eigh_item(&problem->a, index), 0, single) : 0;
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
    float_mode_set(callers);
}

static size_t no_bytes(const eigh_problem *problem) {
    (void)problem;
    return 0;
}

const eigh_solver eigh_scalar_solver = {1, no_bytes, solve};
