/* Runs eigh on any device for the tests.
 *
 * TRUELINE_TEST_DEVICES replaces the default list of devices, as in "opencl cuda:1 cpu@avx2", where
 * the word after @ is a value for TRUELINE_ISA. A device named there must exist. */
#ifndef TL_TESTS_EIGH_RIG_H
#define TL_TESTS_EIGH_RIG_H

#include "engine/backends/reference/matrix.h"
#include "engine/checks/eigh.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <stdlib.h>
#include <trueline/trueline.h>

/* Asserts a call that takes `&err`. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        tl_error err = {0};                                                                        \
        const bool succeeded = (call);                                                             \
        if (!succeeded) cr_assert_fail("%s: %s", #call, err.cause);                                \
        if (!succeeded) abort();                                                                   \
    } while (0)

#define FOR_EACH_DTYPE(dtype) for (tl_dtype dtype = TL_F32; (dtype) <= TL_C128; (dtype)++)

typedef struct eigh_rig {
    char name[256];
    tl_device *device;
    tl_stream *stream;
    bool is_peer; /* A vendor's library, which is held to 50 where ours are held to 10. */
} eigh_rig;

struct criterion_test_params eigh_rig_list(void);
void eigh_rig_open(eigh_rig *rig); /* By its name. Skips the test if the device is absent. */
void eigh_rig_close(eigh_rig *rig);

/* Defines a test that runs once on each device, which it sees as `rig`. */
#define EIGH_TEST(test)                                                                            \
    static void run_##test(const eigh_rig *rig);                                                   \
    ParameterizedTestParameters(eigh, test) { return eigh_rig_list(); }                            \
    ParameterizedTest(eigh_rig *listed, eigh, test) {                                              \
        eigh_rig rig = *listed;                                                                    \
        eigh_rig_open(&rig);                                                                       \
        run_##test(&rig);                                                                          \
        eigh_rig_close(&rig);                                                                      \
    }                                                                                              \
    static void run_##test(const eigh_rig *rig)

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
bool eigh_solve(const eigh_rig *rig, const eigh_problem *p);

tl_eigh_errors eigh_errors(const eigh_problem *p);
bool eigh_check(const eigh_rig *rig, const eigh_problem *p); /* Solves, and expects it right. */

double eigh_value(const eigh_problem *p, int64_t matrix, int64_t index);
int32_t *eigh_info(const eigh_problem *p, int64_t matrix);

#endif
