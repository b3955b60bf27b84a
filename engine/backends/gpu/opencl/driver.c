/* The OpenCL driver's events, programs and launches. */
#include "engine/backends/gpu/opencl/driver.h"
#include "engine/backends/gpu/opencl/api.h"
#include <stdlib.h>
#include <string.h>

extern const tl_gpu_image tl_opencl_sources[];

static bool stream_synchronize(void *device, void *stream, tl_error *err) {
    (void)device;
    return TL_CL(err, clFinish, stream);
}

/* An OpenCL event serves once, so ours holds the latest marker. */
static bool event_create(void *device, void **event, tl_error *err) {
    (void)device;
    *event = calloc(1, sizeof(cl_event));
    return *event || tl_fail_memory(err);
}

static void forget_event(cl_event *marker) {
    if (*marker) tl_cl.clReleaseEvent(*marker);
    *marker = NULL;
}

static void event_destroy(void *device, void *event) {
    (void)device;
    forget_event(event);
    free(event);
}

static bool event_record(void *device, void *event, void *stream, tl_error *err) {
    (void)device;
    forget_event(event);
    return TL_CL(err, clEnqueueMarkerWithWaitList, stream, 0, NULL, event);
}

static bool read_marker(const cl_event *marker, cl_ulong *nanoseconds, tl_error *err) {
    return TL_CL(err, clWaitForEvents, 1, marker) &&
           TL_CL(err, clGetEventProfilingInfo, *marker, CL_PROFILING_COMMAND_END,
                 sizeof *nanoseconds, nanoseconds, NULL) &&
           (*nanoseconds != 0 ||
            tl_fail(err, TL_E_DEVICE, "update the driver, or use another device",
                    "this OpenCL driver does not time markers"));
}

static bool event_elapsed(void *device, void *start, void *end, double *seconds, tl_error *err) {
    (void)device;
    cl_ulong from, to;
    if (!read_marker(end, &to, err) || !read_marker(start, &from, err)) return false;
    *seconds = (double)(int64_t)(to - from) * 1e-9;
    return true;
}

/* Adds the compiler's log to the error, from the line of its first complaint. */
static void add_build_log(const tl_opencl_device *cl, cl_program program, tl_error *err) {
    size_t size = 0;
    tl_cl.clGetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return;
    tl_cl.clGetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *from = strstr(log, "error");
    while (from && from > log && from[-1] != '\n') from--;
    tl_error_set(err, err->code, err->remedy, "%s: %s", err->cause, from ? from : log);
    free(log);
}

/* On a CPU, PoCL makes loops over the threads of the code between barriers. Once its optimiser has
 * moved branches across them, that step hangs, crashes or makes wrong code of eigh. The probes are
 * simple enough, and have to reach the device's limits. Some compilers print warnings, hence -w. */
static const char *build_options(const tl_opencl_device *cl, const tl_gpu_image *image) {
    if (tl_gpu_needs_exact_division(image))
        return cl->rounds_correctly ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                    : "-cl-std=CL1.2 -w";
    const bool optimise = !cl->is_pocl_on_cpu || strncmp(image->name, "probe_", 6) == 0;
    return optimise ? "-cl-std=CL1.2 -w" : "-cl-std=CL1.2 -w -cl-opt-disable";
}

static bool module_load(void *device, const tl_gpu_image *image, void **module, tl_error *err) {
    const tl_opencl_device *cl = device;
    /* OpenCL C reserves the name `quad`, and some vendors' own headers declare it. */
    const char *parts[] = {"#define quad tl_quad\n#line 1\n", (const char *)image->begin};
    cl_int status;
    cl_program program =
        tl_cl.clCreateProgramWithSource(cl->context, TL_COUNT(parts), parts, NULL, &status);
    if (!tl_opencl_check(status, "clCreateProgramWithSource", err)) return false;
    if (!TL_CL(err, clBuildProgram, program, 1, &cl->id, build_options(cl, image), NULL, NULL)) {
        add_build_log(cl, program, err);
        tl_cl.clReleaseProgram(program);
        return false;
    }
    *module = program;
    return true;
}

static void module_unload(void *device, void *module) {
    (void)device;
    tl_cl.clReleaseProgram(module);
}

static bool function_find(void *device, void *module, const char *name, void **function,
                          tl_error *err) {
    (void)device;
    cl_int status;
    *function = tl_cl.clCreateKernel(module, name, &status);
    return tl_opencl_check(status, "clCreateKernel", err);
}

static void function_release(void *device, void *function) {
    (void)device;
    tl_cl.clReleaseKernel(function);
}

static bool set_argument(const tl_opencl_device *cl, cl_kernel kernel, cl_uint index,
                         const tl_gpu_arg *arg, tl_error *err) {
    if (cl->uses_svm && arg->is_buffer && arg->as.buffer)
        return TL_CL(err, clSetKernelArgSVMPointer, kernel, index, arg->as.buffer);
    return TL_CL(err, clSetKernelArg, kernel, index, arg->size, &arg->as);
}

static bool launch(void *device, void *stream, const tl_gpu_launch *what, tl_error *err) {
    const cl_uint count = (cl_uint)what->arg_count;
    for (cl_uint i = 0; i < count; i++)
        if (!set_argument(device, what->function, i, &what->args[i], err)) return false;
    if (what->reached_count &&
        !TL_CL(err, clSetKernelExecInfo, what->function, CL_KERNEL_EXEC_INFO_SVM_PTRS,
               what->reached_count * sizeof *what->reached, what->reached))
        return false;
    if (what->local_bytes &&
        !TL_CL(err, clSetKernelArg, what->function, count, what->local_bytes, NULL))
        return false;
    const size_t group_size = (size_t)what->group_size, threads = (size_t)what->groups * group_size;
    return TL_CL(err, clEnqueueNDRangeKernel, stream, what->function, 1, NULL, &threads,
                 &group_size, 0, NULL, NULL);
}

static bool gate_close(void *device, void *stream, tl_error *err) {
    tl_opencl_device *cl = device;
    cl_int status;
    cl->gate = tl_cl.clCreateUserEvent(cl->context, &status);
    cl->gated = stream;
    if (!tl_opencl_check(status, "clCreateUserEvent", err)) return false;
    if (TL_CL(err, clEnqueueBarrierWithWaitList, stream, 1, &cl->gate, NULL)) return true;
    forget_event(&cl->gate);
    return false;
}

/* The flush hands the queued work to the device before it may start. Oclgrind would run it there
 * and then, and so wait for the gate. */
static bool gate_open(void *device, tl_error *err) {
    tl_opencl_device *cl = device;
    const bool flushed = cl->emulated || TL_CL(err, clFlush, cl->gated);
    const bool opened = TL_CL(err, clSetUserEventStatus, cl->gate, CL_COMPLETE);
    forget_event(&cl->gate);
    return flushed && opened;
}

const tl_gpu_driver tl_opencl_driver = {.name = "opencl",
                                        .images = tl_opencl_sources,
                                        .device_count = tl_opencl_device_count,
                                        .open = tl_opencl_open,
                                        .close = tl_opencl_close,
                                        .allocate = tl_opencl_allocate,
                                        .release = tl_opencl_release,
                                        .upload = tl_opencl_upload,
                                        .download = tl_opencl_download,
                                        .stream_create = tl_opencl_stream_create,
                                        .stream_destroy = tl_opencl_stream_destroy,
                                        .stream_synchronize = stream_synchronize,
                                        .event_create = event_create,
                                        .event_destroy = event_destroy,
                                        .event_record = event_record,
                                        .event_elapsed = event_elapsed,
                                        .module_load = module_load,
                                        .module_unload = module_unload,
                                        .function_find = function_find,
                                        .function_release = function_release,
                                        .launch = launch,
                                        .gate_close = gate_close,
                                        .gate_open = gate_open};
