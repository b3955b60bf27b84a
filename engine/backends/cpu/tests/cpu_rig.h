/* Runs a test on each instruction set of cpu, and on its portable build. */
#ifndef TL_CPU_TESTS_CPU_RIG_H
#define TL_CPU_TESTS_CPU_RIG_H

#include "engine/tests/eigh_rig.h"

static inline struct criterion_test_params cpu_rig_list(void) {
    static eigh_rig rigs[] = {
        {.name = "cpu@baseline"},
#ifdef __x86_64__
        {.name = "cpu@avx2"},
        {.name = "cpu@avx512"},
#endif
        {.name = TL_BUILD_DIR "/tests/cpu-portable.so"},
    };
    return cr_make_param_array(eigh_rig, rigs, TL_COUNT(rigs));
}

#define CPU_TEST(test)                                                                             \
    static void run_##test(const eigh_rig *rig);                                                   \
    ParameterizedTestParameters(cpu, test) { return cpu_rig_list(); }                              \
    ParameterizedTest(eigh_rig *listed, cpu, test) {                                               \
        eigh_rig rig = *listed;                                                                    \
        eigh_rig_open(&rig);                                                                       \
        run_##test(&rig);                                                                          \
        eigh_rig_close(&rig);                                                                      \
    }                                                                                              \
    static void run_##test(const eigh_rig *rig)

#endif
