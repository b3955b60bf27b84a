/* Finding and describing devices: those of all platforms, GPUs first. */
#include "engine/backends/gpu/opencl/api.h"
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 256, TEXT_SIZE = 1024 };

#define QUERY(err, id, what, value)                                                                \
    tl_opencl_check(tl_cl.clGetDeviceInfo(id, what, sizeof(value), &(value), NULL),                \
                    "clGetDeviceInfo(" #what ")", err)

typedef struct device_list {
    cl_device_id ids[MOST_DEVICES];
    cl_uint count, gpus;
} device_list;

/* A simulator claims every type at once. */
static bool is_gpu(cl_device_type type) {
    return (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
}

static bool add_devices(device_list *list, cl_platform_id platform, tl_error *err) {
    const cl_uint room = MOST_DEVICES - list->count;
    cl_device_id ids[MOST_DEVICES];
    cl_uint found = 0;
    const cl_int status =
        tl_cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &found);
    if (status == CL_DEVICE_NOT_FOUND) return true;
    if (!tl_opencl_check(status, "clGetDeviceIDs", err)) return false;
    for (cl_uint i = 0; i < found && i < room; i++) {
        cl_device_type type;
        if (!QUERY(err, ids[i], CL_DEVICE_TYPE, type)) return false;
        const cl_uint place = is_gpu(type) ? list->gpus++ : list->count;
        memmove(list->ids + place + 1, list->ids + place, (list->count++ - place) * sizeof *ids);
        list->ids[place] = ids[i];
    }
    return true;
}

/* A broken platform does not hide the others; its error is the reason if there are none. */
static bool list_devices(device_list *list, tl_error *err) {
    static const char remedy[] = "install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU";
    if (!tl_opencl_load(err)) return false;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    const cl_int status = tl_cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (status != CL_PLATFORM_NOT_FOUND_KHR && !tl_opencl_check(status, "clGetPlatformIDs", err))
        return false;
    if (count == 0) return tl_fail(err, TL_E_ABSENT, remedy, "no OpenCL platform is installed");

    tl_error fault = {.cause = "no OpenCL platform has a device"};
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        add_devices(list, platforms[i], &fault);
    return list->count > 0 || tl_fail(err, TL_E_ABSENT, remedy, "%s", fault.cause);
}

bool tl_opencl_device_count(int *count, tl_error *err) {
    device_list list = {0};
    if (!list_devices(&list, err)) return false;
    *count = (int)list.count;
    return true;
}

static int64_t to_signed(cl_ulong x) { return x > INT64_MAX ? INT64_MAX : (int64_t)x; }

static bool read_limits(cl_device_id id, tl_gpu_limits *limits, tl_error *err) {
    cl_device_fp_config f64;
    cl_uint units;
    size_t group_size;
    cl_ulong local, cache, allocation;
    if (!QUERY(err, id, CL_DEVICE_DOUBLE_FP_CONFIG, f64) ||
        !QUERY(err, id, CL_DEVICE_MAX_COMPUTE_UNITS, units) ||
        !QUERY(err, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size) ||
        !QUERY(err, id, CL_DEVICE_LOCAL_MEM_SIZE, local) ||
        !QUERY(err, id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cache) ||
        !QUERY(err, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, allocation))
        return false;
    *limits = (tl_gpu_limits){.has_f64 = f64 != 0,
                              .compute_units = (int)units,
                              .group_size = (int)group_size,
                              .groups = INT32_MAX / 256, /* Some count threads in 32 bits. */
                              .local_memory = to_signed(local),
                              .cache = to_signed(cache),
                              .allocation = to_signed(allocation)};
    return true;
}

static bool check_version(const char *name, const char *version, tl_error *err) {
    return (strncmp(version, "OpenCL 1.0", 10) != 0 && strncmp(version, "OpenCL 1.1", 10) != 0) ||
           tl_fail(err, TL_E_ABSENT, "update its driver, or use another device",
                   "%s has %s, and 1.2 is needed", name, version);
}

static bool is_pocl_on_cpu(const tl_device_info *info) {
    return !info->is_gpu &&
           strcmp(tl_attrs_text(info->properties, "platform"), "Portable Computing Language") == 0;
}

/* A device of OpenCL 1.2 refuses the question. */
static bool uses_svm(cl_device_id id) {
    const char *wanted = getenv("TRUELINE_OPENCL_SVM");
    cl_device_svm_capabilities kinds = 0;
    return tl_cl.has_svm && !(wanted && strcmp(wanted, "0") == 0) &&
           QUERY(&(tl_error){0}, id, CL_DEVICE_SVM_CAPABILITIES, kinds) &&
           kinds & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
}

static bool describe(cl_device_id id, cl_platform_id platform, tl_device_info *info,
                     tl_error *err) {
    char name[TEXT_SIZE], platform_name[TEXT_SIZE], version[TEXT_SIZE], driver[TEXT_SIZE];
    cl_device_type type;
    cl_device_fp_config f32;
    cl_ulong memory;
    if (!QUERY(err, id, CL_DEVICE_NAME, name) || !QUERY(err, id, CL_DEVICE_VERSION, version) ||
        !check_version(name, version, err) || !QUERY(err, id, CL_DRIVER_VERSION, driver) ||
        !QUERY(err, id, CL_DEVICE_TYPE, type) || !QUERY(err, id, CL_DEVICE_SINGLE_FP_CONFIG, f32) ||
        !QUERY(err, id, CL_DEVICE_GLOBAL_MEM_SIZE, memory) ||
        !TL_CL(err, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof platform_name,
               platform_name, NULL))
        return false;
    snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1, name);
    info->is_gpu = is_gpu(type);
    info->emulated = strstr(platform_name, "Oclgrind") != NULL;
    info->memory = to_signed(memory);
    /* Intel's and AMD's drivers wait for our gate on the host, and only then submit what follows.
     */
    const bool hides_launches = !info->is_gpu || info->emulated;
    return tl_attrs_set_bool(info->properties, "times_include_launches", !hides_launches, err) &&
           tl_attrs_set_text(info->properties, "platform", platform_name, err) &&
           tl_attrs_set_text(info->properties, "opencl_version", version, err) &&
           tl_attrs_set_text(info->properties, "driver_version", driver, err) &&
           tl_attrs_set_bool(info->properties, "f32_subnormals", f32 & CL_FP_DENORM, err) &&
           tl_attrs_set_bool(info->properties, "f32_correctly_rounded",
                             f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, err) &&
           tl_attrs_set_bool(info->properties, "buffers_move", !uses_svm(id), err) &&
           tl_attrs_set_bool(info->properties, "kernels_optimised", !is_pocl_on_cpu(info), err);
}

bool tl_opencl_open(int index, void **device, tl_device_info *info, tl_gpu_limits *limits,
                    tl_error *err) {
    device_list list = {0};
    if (!list_devices(&list, err)) return false;
    if (index < 0 || (cl_uint)index >= list.count)
        return tl_fail(err, TL_E_ABSENT, "'trueline devices' lists them", "opencl has no device %d",
                       index);
    cl_device_id id = list.ids[index];
    cl_platform_id platform;
    if (!QUERY(err, id, CL_DEVICE_PLATFORM, platform) || !describe(id, platform, info, err) ||
        !read_limits(id, limits, err))
        return false;
    limits->buffers_move = tl_attrs_bool(info->properties, "buffers_move");

    tl_opencl_device *opened = malloc(sizeof *opened);
    if (!opened) return tl_fail_memory(err);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    cl_int status;
    *opened = (tl_opencl_device){
        .id = id,
        .context = tl_cl.clCreateContext(properties, 1, &id, NULL, NULL, &status),
        .emulated = info->emulated,
        .rounds_correctly = tl_attrs_bool(info->properties, "f32_correctly_rounded"),
        .uses_svm = !limits->buffers_move,
        .is_pocl_on_cpu = is_pocl_on_cpu(info)};
    if (!tl_opencl_check(status, "clCreateContext", err)) {
        free(opened);
        return false;
    }
    pthread_mutex_init(&opened->queues_lock, NULL);
    *device = opened;
    return true;
}

void tl_opencl_close(void *device) {
    tl_opencl_device *cl = device;
    tl_cl.clReleaseContext(cl->context);
    pthread_mutex_destroy(&cl->queues_lock);
    free(cl);
}
