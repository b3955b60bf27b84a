#include "engine/backends/gpu/testing/ptx/tests/rig.h"
#include <cuda.h>
#include <stdio.h>

#define MODULE                                                                                     \
    ".version 8.0\n.target sm_90\n.address_size 64\n"                                              \
    ".extern .shared .align 16 .b8 dynamic[];\n"                                                   \
    ".const .align 2 .u16 table[3] = {7, 8, 9};\n"                                                 \
    ".visible .entry test(.param .u64 cells) {\n"                                                  \
    "  .shared .align 4 .b8 fixed[64]; .local .align 8 .b8 stack[64];\n"                           \
    "  .reg .b64 %%a, %%b, %%c, %%d, %%own; .reg .b32 %%t, %%s, %%r<8>; .reg .pred %%p<2>;\n"      \
    "  mov.u32 %%t, %%tid.x; mad.lo.u32 %%s, %%t, 16, dynamic; ld.param.u64 %%own, [cells];\n"     \
    "  mad.lo.u32 %%r0, %%ctaid.x, %%ntid.x, %%t; mad.wide.u32 %%own, %%r0, 32, %%own;\n"          \
    "  ld.global.v2.u64 {%%a, %%b}, [%%own]; ld.global.v2.u64 {%%c, %%d}, [%%own+16];\n"           \
    "  %s\n"                                                                                       \
    "  st.global.u64 [%%own+24], %%d; ret;\n}\n"

const char *run_ptx(const char *body, cells *threads, unsigned count, unsigned group_size) {
    char text[4096];
    cr_assert_lt(snprintf(text, sizeof text, MODULE, body), (int)sizeof text);
    CUcontext context;
    CUstream stream;
    CUmodule module;
    CUfunction function;
    CUdeviceptr memory;
    const size_t bytes = count * sizeof *threads;
    PASSES(cuInit(0));
    PASSES(cuDevicePrimaryCtxRetain(&context, 0));
    PASSES(cuCtxSetCurrent(context));
    PASSES(cuStreamCreate(&stream, 0));
    PASSES(cuMemAlloc(&memory, bytes));
    PASSES(cuModuleLoadData(&module, text));
    PASSES(cuModuleGetFunction(&function, module, "test"));

    PASSES(cuMemcpyHtoDAsync(memory, threads, bytes, stream));
    PASSES(cuLaunchKernel(function, count / group_size, 1, 1, group_size, 1, 1, DYNAMIC_BYTES,
                          stream, (void *[]){&memory}, NULL));
    PASSES(cuMemcpyDtoHAsync(threads, memory, bytes, stream));
    sim_setup.tolerate_violations = true;
    PASSES(cuStreamDestroy(stream));
    sim_setup.tolerate_violations = false;

    PASSES(cuModuleUnload(module));
    PASSES(cuMemFree(memory));
    PASSES(cuDevicePrimaryCtxRelease(0));
    return sim_take_violation();
}
