/* A back end for tests: the OpenCL driver with the changes of altered.h. */
#include "engine/backends/gpu/tests/altered.h"
#include "engine/backends/gpu/opencl/api.h"
#include "engine/backends/gpu/opencl/driver.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static alteration chosen; /* A test has one altered device open. */
static atomic_bool held;

__attribute__((visibility("default"))) opencl_calls altered_calls;
static tl_opencl_api real;

static cl_int count_finish(cl_command_queue queue) {
    altered_calls.unfinished = 0;
    return real.clFinish(queue);
}

static cl_int count_reached(cl_kernel kernel, cl_kernel_exec_info what, size_t size,
                            const void *value) {
    if (what == CL_KERNEL_EXEC_INFO_SVM_PTRS) altered_calls.reached = (int)(size / sizeof(void *));
    return real.clSetKernelExecInfo(kernel, what, size, value);
}

static void count_free(cl_context context, void *buffer) {
    altered_calls.early_frees += altered_calls.unfinished > 0;
    real.clSVMFree(context, buffer);
}

static void count_calls(void) {
    if (real.clFinish) return;
    real = tl_cl;
    tl_cl.clFinish = count_finish;
    tl_cl.clSetKernelExecInfo = count_reached;
    tl_cl.clSVMFree = count_free;
}

static bool refuse_if(bool broken, const char *rule, tl_error *err) {
    return !broken || tl_fail(err, TL_E_DEVICE, "", "the test driver saw %s", rule);
}

static bool check_not_held(const char *rule, tl_error *err) {
    return refuse_if(chosen == STRICT_WHILE_HELD && held, rule, err);
}

static bool device_count(int *count, tl_error *err) {
    if (!tl_opencl_driver.device_count(count, err)) return false;
    *count = ALTERATIONS;
    return true;
}

static bool open_device(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                        tl_error *err) {
    if (!tl_opencl_driver.open(0, device, info, limits, err)) return false;
    count_calls();
    chosen = (alteration)index;
    if (chosen == WITHOUT_F64) limits->has_f64 = false;
    if (chosen == SMALL_GROUPS) limits->group_size = 32;
    if (chosen == CRAMPED) {
        limits->groups = CRAMPED_GROUPS;
        limits->local_memory = CRAMPED_LOCAL_MEMORY;
        limits->allocation = CRAMPED_ALLOCATION;
    }
    return true;
}

static bool allocate(void *device, int64_t bytes, void **buffer, tl_error *err) {
    return check_not_held("an allocation", err) &&
           tl_opencl_driver.allocate(device, bytes, buffer, err);
}

static bool stream_synchronize(void *device, void *stream, tl_error *err) {
    return check_not_held("a wait", err) &&
           tl_opencl_driver.stream_synchronize(device, stream, err);
}

static bool module_load(void *device, const tl_gpu_image *image, void **module, tl_error *err) {
    static const char *const prologues[ALTERATIONS] = {
        [BROKEN_SOURCE] = "#error planted by the test",
        [WITHOUT_BARRIERS] = "#define barrier(flags) ((void)0)"};
    const char *source = (const char *)image->begin;
    if (!check_not_held("a unit being loaded", err) ||
        !refuse_if(chosen == WITHOUT_F64 && strstr(source, "#define TL_REAL_BITS 64"),
                   "a unit of doubles", err))
        return false;
    if (!prologues[chosen]) return tl_opencl_driver.module_load(device, image, module, err);

    char *text;
    const int length = asprintf(&text, "%s\n%s", prologues[chosen], source);
    if (length < 0) return tl_fail_memory(err);
    const tl_gpu_image changed = {image->name, (unsigned char *)text,
                                  (unsigned char *)text + length};
    const bool ok = tl_opencl_driver.module_load(device, &changed, module, err);
    free(text);
    return ok;
}

static bool launch(void *device, void *stream, const tl_gpu_launch *asked, tl_error *err) {
    altered_calls.launches++;
    altered_calls.unfinished++;
    const bool too_large =
        asked->groups > CRAMPED_GROUPS || asked->local_bytes > CRAMPED_LOCAL_MEMORY;
    return refuse_if(chosen == CRAMPED && too_large, "a launch beyond its limits", err) &&
           tl_opencl_driver.launch(device, stream, asked, err);
}

static bool gate_close(void *device, void *stream, tl_error *err) {
    held = true;
    return tl_opencl_driver.gate_close(device, stream, err) &&
           (chosen != SYNCHRONOUS || tl_opencl_driver.stream_synchronize(device, stream, err));
}

static bool gate_open(void *device, tl_error *err) {
    held = false;
    return tl_opencl_driver.gate_open(device, err);
}

const tl_backend *tl_backend_entry(void) {
    static tl_gpu_driver driver;
    driver = tl_opencl_driver;
    driver.device_count = device_count;
    driver.open = open_device;
    driver.allocate = allocate;
    driver.stream_synchronize = stream_synchronize;
    driver.module_load = module_load;
    driver.launch = launch;
    driver.gate_close = gate_close;
    driver.gate_open = gate_open;
    return tl_gpu_backend(&driver, "altered", "OpenCL with planted limits and faults",
                          tl_gpu_kernels);
}
