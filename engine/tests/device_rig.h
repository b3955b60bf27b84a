/* Runs a test on each of a list of devices.
 *
 * TRUELINE_TEST_DEVICES replaces the usual list, as in "opencl cuda:1 cpu@avx2", where the word
 * after @ is a value for TRUELINE_ISA. A device named there must exist. */
#ifndef TL_TESTS_DEVICE_RIG_H
#define TL_TESTS_DEVICE_RIG_H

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

#ifdef __x86_64__
#define CPU_LEVELS "cpu@baseline cpu@avx2 cpu@avx512"
#else
#define CPU_LEVELS "cpu@baseline"
#endif
#define CPU_PORTABLE TL_BUILD_DIR "/tests/cpu-portable.so" /* Plain C as wide as AVX-512. */

typedef struct device_rig {
    char name[256];
    tl_device *device;
    tl_stream *stream;
    bool is_peer; /* A vendor's library. */
} device_rig;

struct criterion_test_params device_rig_list(const char *usual, bool is_fixed);
void device_rig_open(device_rig *rig); /* By its name. Skips the test if the device is absent. */
void device_rig_close(device_rig *rig);

/* Runs an operation whose operands are host tensors. A device with memory of its own gets copies
 * with the same strides and alignment. */
bool device_rig_run(const device_rig *rig, const tl_op *op, tl_error *why);

#define RIG_TEST(suite, test, list)                                                                \
    static void run_##suite##_##test(const device_rig *rig);                                       \
    ParameterizedTestParameters(suite, test) { return list; }                                      \
    ParameterizedTest(device_rig *listed, suite, test) {                                           \
        device_rig rig = *listed;                                                                  \
        device_rig_open(&rig);                                                                     \
        run_##suite##_##test(&rig);                                                                \
        device_rig_close(&rig);                                                                    \
    }                                                                                              \
    static void run_##suite##_##test(const device_rig *rig)

/* These define a test that runs once on each device, which it sees as `rig`. */
#define DEVICE_TEST(suite, test, devices) RIG_TEST(suite, test, device_rig_list(devices, false))
#define CPU_TEST(test) RIG_TEST(cpu, test, device_rig_list(CPU_LEVELS " " CPU_PORTABLE, true))

#endif
