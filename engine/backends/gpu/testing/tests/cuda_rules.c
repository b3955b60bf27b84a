/* The stand-in for CUDA catches what it claims to. Most of these rules serve HIP as well. */
#include "engine/backends/gpu/testing/tests/rig.h"
#include <cuda.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static CUcontext contexts[2];
static CUstream stream;
static CUdeviceptr words;
static CUmodule module;
static CUfunction flush;

static void set_up(void) {
    PASSES(cuInit(0));
    for (int i = 0; i < 2; i++) PASSES(cuDevicePrimaryCtxRetain(&contexts[i], i));
    PASSES(cuCtxSetCurrent(contexts[0]));
    PASSES(cuStreamCreate(&stream, 0));
    PASSES(cuMemAlloc(&words, 16));
    PASSES(cuModuleLoadData(&module, read_image("timing.fatbin", NULL)));
    PASSES(cuModuleGetFunction(&flush, module, "flush"));
}

TestSuite(cuda_rules, .init = set_up);

static CUresult fill(CUdeviceptr buffer, int64_t count, unsigned groups, unsigned threads,
                     unsigned shared) {
    void *arguments[] = {&(CUdeviceptr){0}, &(int64_t){0}, &buffer, &count};
    return cuLaunchKernel(flush, groups, 1, 1, threads, 1, 1, shared, stream, arguments, NULL);
}

Test(cuda_rules, calls_need_the_right_context) {
    PASSES(cuCtxSetCurrent(NULL));
    BREAKS_RULE(cuMemAlloc(&(CUdeviceptr){0}, 8), "no context is current");
    PASSES(cuCtxSetCurrent(contexts[1]));
    BREAKS_RULE(cuStreamSynchronize(stream), "another context");
    BREAKS_RULE(cuMemFree(words), "another context");
    BREAKS_RULE(fill(words, 4, 1, 256, 0), "another context");
}

Test(cuda_rules, the_host_cannot_read_device_memory) {
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        _exit(*(volatile char *)words);
    }
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

Test(cuda_rules, a_broken_rule_ends_the_process, .signal = SIGABRT) {
    close(STDERR_FILENO);
    cuMemFree(words + 4);
}

Test(cuda_rules, work_is_not_done_until_the_host_waits) {
    uint32_t seen[4] = {0};
    CUevent event;
    float milliseconds;
    PASSES(cuEventCreate(&event, 0));
    PASSES(fill(words, 4, 1, 256, 0));
    PASSES(cuMemcpyDtoHAsync(seen, words, sizeof seen, stream));
    PASSES(cuEventRecord(event, stream));
    cr_assert_eq(seen[1], 0);
    cr_assert_eq(cuEventElapsedTime(&milliseconds, event, event), CUDA_ERROR_NOT_READY);
    BREAKS_RULE(cuMemFree(words), "queued work still uses");
    BREAKS_RULE(cuModuleUnload(module), "queued work still uses");
    PASSES(cuEventSynchronize(event));
    cr_assert_neq(seen[1], 0);
}

Test(cuda_rules, copies_and_kernels_stay_inside_their_buffers) {
    char host[32];
    BREAKS_RULE(cuMemcpyDtoHAsync(host, words + 8, 9, stream), "overrun");
    BREAKS_RULE(cuMemcpyHtoDAsync((CUdeviceptr)host, host, 8, stream), "not device memory");
    PASSES(fill((CUdeviceptr)host, 4, 1, 256, 0));
    FAULTS(cuCtxSynchronize(), "in no allocation");
    PASSES(fill(words, 5, 1, 256, 0));
    FAULTS(cuCtxSynchronize(), "thread 4 of group 0");
}

Test(cuda_rules, launches_keep_to_the_limits) {
    BREAKS_RULE(fill(words, 4, 0, 256, 0), "a grid of 0");
    BREAKS_RULE(fill(words, 4, 1u << 31, 256, 0), "a grid of");
    BREAKS_RULE(fill(words, 4, 1, 257, 0), "flush takes 256");
    BREAKS_RULE(fill(words, 4, 1, 256, (48 << 10) + 1), "local memory");
    const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    BREAKS_RULE(cuFuncSetAttribute(flush, limit, (227 << 10) + 1), "shared memory");
    PASSES(cuFuncSetAttribute(flush, limit, 227 << 10));
    PASSES(fill(words, 4, 1, 256, 227 << 10));
    void *too_few[4] = {&(CUdeviceptr){0}};
    BREAKS_RULE(cuLaunchKernel(flush, 1, 1, 1, 256, 1, 1, 0, stream, too_few, NULL),
                "argument 1 is missing");
}

Test(cuda_rules, an_image_must_hold_the_kernel_for_the_device) {
    CUmodule other;
    CUfunction function;
    int shared = 0;
    cr_assert_eq(cuModuleGetFunction(&function, module, "probe_read"), CUDA_ERROR_NOT_FOUND);
    size_t size;
    char *image = read_image("probe_memory.fatbin", &size);
    PASSES(cuModuleLoadData(&other, image));
    PASSES(cuModuleGetFunction(&function, other, "probe_read"));
    PASSES(cuFuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    cr_assert_eq(shared, 256 * sizeof(float));

    sim_setup.architecture = "sm_61";
    cr_assert_eq(cuModuleLoadData(&other, image), CUDA_ERROR_NO_BINARY_FOR_GPU);
    sim_setup.architecture = NULL;
    sim_setup.cuda_version = CUDA_VERSION - 1000;
    cr_assert_eq(cuModuleLoadData(&other, image), CUDA_ERROR_INVALID_IMAGE);
    sim_setup.cuda_version = 0;
    image[size / 2] ^= 1;
    cr_assert_eq(cuModuleLoadData(&other, image), CUDA_ERROR_INVALID_IMAGE);
}

Test(cuda_rules, handles_are_given_back_exactly_once) {
    PASSES(cuStreamDestroy(stream));
    BREAKS_RULE(cuStreamDestroy(stream), "not a live stream");
    PASSES(cuModuleUnload(module));
    BREAKS_RULE(cuDevicePrimaryCtxRelease(0), "leaked allocation");
}
