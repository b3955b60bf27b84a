/* The rules in which the stand-in for HIP differs from CUDA's. */
#include "engine/backends/gpu/testing/tests/rig.h"
#include <hip/hip_runtime_api.h>

Test(hip_rules, a_code_object_is_for_one_architecture) {
    hipModule_t module;
    hipFunction_t function;
    const void *image = read_image("timing.gfx1100", NULL);
    cr_assert_eq(hipModuleLoadData(&module, image), hipErrorNoBinaryForGpu);
    PASSES(hipSetDevice(1));
    PASSES(hipModuleLoadData(&module, image));
    cr_assert_eq(hipModuleGetFunction(&function, module, "lush"), hipErrorNotFound);
    PASSES(hipSetDevice(0));
    BREAKS_RULE(hipModuleGetFunction(&function, module, "flush"), "another context");
}

static hipError_t launch(hipFunction_t function, unsigned groups, unsigned threads, unsigned local,
                         hipStream_t stream) {
    uint64_t zero = 0;
    void *arguments[TL_GPU_MAX_ARGS];
    for (int i = 0; i < TL_GPU_MAX_ARGS; i++) arguments[i] = &zero;
    return hipModuleLaunchKernel(function, groups, 1, 1, threads, 1, 1, local, stream, arguments,
                                 NULL);
}

Test(hip_rules, launches_keep_to_the_limits_in_the_code_object) {
    hipModule_t module;
    hipFunction_t sum;
    hipStream_t stream;
    PASSES(hipStreamCreateWithFlags(&stream, 0));
    PASSES(hipModuleLoadData(&module, read_image("probe_memory.gfx942", NULL)));
    PASSES(hipModuleGetFunction(&sum, module, "probe_read"));
    BREAKS_RULE(launch(sum, 1 << 24, 256, 0, stream), "a grid of");
    BREAKS_RULE(launch(sum, 1, 257, 0, stream), "probe_read takes 256");
    BREAKS_RULE(launch(sum, 1, 256, (63 << 10) + 1, stream), "local memory");
    PASSES(launch(sum, (1 << 24) - 1, 256, 63 << 10, stream));
}

Test(hip_rules, a_flag_must_be_coherent) {
    void *flag;
    BREAKS_RULE(hipHostMalloc(&flag, 4, hipHostMallocMapped), "would not see");
}

Test(hip_rules, a_write_just_outside_a_buffer_is_found_when_it_is_freed) {
    hipModule_t module;
    hipFunction_t flush;
    hipStream_t stream;
    void *words;
    PASSES(hipStreamCreateWithFlags(&stream, 0));
    PASSES(hipMalloc(&words, 16));
    PASSES(hipModuleLoadData(&module, read_image("timing.gfx942", NULL)));
    PASSES(hipModuleGetFunction(&flush, module, "flush"));
    void *arguments[] = {&(void *){NULL}, &(int64_t){0}, &words, &(int64_t){5}};
    PASSES(hipModuleLaunchKernel(flush, 1, 1, 1, 256, 1, 1, 0, stream, arguments, NULL));
    PASSES(hipDeviceSynchronize());
    BREAKS_RULE(hipFree(words), "wrote outside");
}
