/* Runs eigh on any device for the tests. A vendor's library is held to 50 where ours are held
 * to 10. */
#ifndef TL_TESTS_EIGH_RIG_H
#define TL_TESTS_EIGH_RIG_H

#include "engine/checks/eigh/eigh.h"
#include "engine/solvers/matrix.h"
#include "engine/tests/device_rig.h"

#define FOR_EACH_DTYPE(dtype) for (tl_dtype dtype = TL_F32; (dtype) <= TL_C128; (dtype)++)
#define EIGH_TEST(test) DEVICE_TEST(eigh, test, "reference openblas " CPU_LEVELS)

/* Host tensors. Their strides may be changed before eigh_allocate. */
typedef struct eigh_problem {
    tl_tensor a, w, info, v;
    bool upper, vectors;
    const char *label;
} eigh_problem;

/* With vectors, from the lower triangle, in the preferred layout. */
eigh_problem eigh_describe(tl_dtype dtype, int batch_rank, const int64_t *batch, int64_t n);
void eigh_allocate(eigh_problem *p);
void eigh_free(eigh_problem *p);

/* Allocated and filled: from a family, or with copies of one matrix given by rows. */
eigh_problem eigh_from_family(tl_dtype dtype, int64_t batch, int64_t n, const char *family);
eigh_problem eigh_from_rows(tl_dtype dtype, int64_t batch, int64_t n, const double *rows);

/* Poisons the outputs and runs. It asserts that nothing but their elements was written. False, with
 * a warning, if the device lacks double precision. */
bool eigh_solve(const device_rig *rig, const eigh_problem *p);

tl_eigh_errors eigh_errors(const eigh_problem *p);
bool eigh_check(const device_rig *rig, const eigh_problem *p); /* Solves, and expects it right. */

double eigh_value(const eigh_problem *p, int64_t matrix, int64_t index);
int32_t *eigh_info(const eigh_problem *p, int64_t matrix);

#endif
