/* Shared by the tests of the vendors' back ends. */
#ifndef TL_GPU_TESTING_RIG_H
#define TL_GPU_TESTING_RIG_H

#include "engine/backends/gpu/testing/core/sim.h"
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <string.h>

#define MUST(call)                                                                                 \
    do {                                                                                           \
        tl_error err;                                                                              \
        cr_assert(call, "%s", err.cause);                                                          \
    } while (0)

#define CONTAINS(text, part) cr_assert(strstr(text, part), "no '%s' in '%s'", part, text)

typedef struct vendor {
    char name[16];
    char fault[40];     /* What its stand-in reports on request. */
    char no_device[40]; /* What it reports on a machine without its GPUs. */
} vendor;

struct criterion_test_params vendors_built(void);

#define VENDOR_TEST(suite, test)                                                                   \
    ParameterizedTestParameters(suite, test) { return vendors_built(); }                           \
    ParameterizedTest(const vendor *v, suite, test, .timeout = 120)

/* A stream, and a vector on its device that holds 0, 1, 2, ... modulo 8. */
typedef struct rig {
    tl_device *device;
    tl_stream *stream;
    tl_tensor on_host, on_device;
    tl_plan *negate;
} rig;

bool rig_open(rig *r, const char *backend, int index, int64_t length, tl_error *err);
void rig_close(rig *r); /* Also follows a rig_open that failed. */

/* Downloads the vector, and asserts that it is `sign` times what it was. */
bool rig_expect(rig *r, float sign, tl_error *err);

const char *rig_property(const rig *r, const char *name);

/* The content of images/NAME in the build tree, followed by a NUL. */
void *read_image(const char *name, size_t *size);

/* Asserts that `call` fails, and breaks a rule whose report has `words` in it. */
#define BREAKS_RULE(call, words)                                                                   \
    do {                                                                                           \
        sim_setup.tolerate_violations = true;                                                      \
        cr_assert((call) != 0, "%s succeeded", #call);                                             \
        sim_setup.tolerate_violations = false;                                                     \
        const char *report = sim_take_violation();                                                 \
        CONTAINS(report, words);                                                                   \
    } while (0)

/* Asserts that a kernel breaks such a rule while `call` waits for it. */
#define FAULTS(call, words) BREAKS_RULE(((void)(call), 1), words)

#define PASSES(call) cr_assert_eq(call, 0, "%s failed", #call)

#endif
