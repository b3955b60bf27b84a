/* Running kernels on PoCL, which is started when first needed. */
#define CL_TARGET_OPENCL_VERSION 210
#include "engine/backends/gpu/testing/core/sim.h"
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

typedef struct kernel_entry {
    struct kernel_entry *next;
    sim_kernel kernel;
} kernel_entry;

struct sim_program {
    sim_program *next;
    cl_program built;
    kernel_entry *kernels;
    size_t size;
    uint32_t spirv[];
};

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static sim_program *programs;

static void require(cl_int status, const char *what) {
    if (status != CL_SUCCESS) sim_die("PoCL gave error %d in %s", status, what);
}

static bool find_device(void) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    clGetPlatformIDs(TL_COUNT(platforms), platforms, &count);
    for (cl_uint i = 0; i < count && i < TL_COUNT(platforms); i++) {
        char languages[256] = "";
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof languages, languages, NULL);
        if (strstr(languages, "SPIR-V")) return true;
    }
    return false;
}

static void start(void) {
    if (context) return;
    if (!find_device())
        sim_die("no OpenCL device on the CPU runs SPIR-V; start this through with-test-drivers");
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    require(status, "clCreateCommandQueueWithProperties");
}

sim_program *sim_program_build(const void *spirv, size_t size) {
    for (sim_program *known = programs; known; known = known->next)
        if (known->size == size && memcmp(known->spirv, spirv, size) == 0) return known;
    start();
    sim_program *program = malloc(sizeof *program + size);
    if (!program) sim_die("out of memory");
    cl_int status;
    *program = (sim_program){.next = programs,
                             .built = clCreateProgramWithIL(context, spirv, size, &status),
                             .size = size};
    memcpy(program->spirv, spirv, size);
    require(status, "clCreateProgramWithIL");
    require(clBuildProgram(program->built, 1, &device, "", NULL, NULL), "clBuildProgram");
    return programs = program;
}

const sim_kernel *sim_program_kernel(sim_program *program, const char *name) {
    for (const kernel_entry *known = program->kernels; known; known = known->next)
        if (strcmp(known->kernel.name, name) == 0) return &known->kernel;
    sim_kernel kernel = {0};
    if (!sim_spirv_signature(program->spirv, program->size, name, &kernel.signature)) return NULL;
    cl_int status;
    cl_ulong local_bytes = 0;
    kernel.compiled = clCreateKernel(program->built, name, &status);
    require(status, "clCreateKernel");
    require(clGetKernelWorkGroupInfo(kernel.compiled, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                     sizeof local_bytes, &local_bytes, NULL),
            "clGetKernelWorkGroupInfo");
    kernel.fixed_local_bytes = local_bytes;
    kernel.name = strdup(name);
    kernel_entry *entry = malloc(sizeof *entry);
    if (!entry || !kernel.name) sim_die("out of memory");
    *entry = (kernel_entry){program->kernels, kernel};
    program->kernels = entry;
    return &entry->kernel;
}

static cl_int set_argument(const sim_launch *launch, int index) {
    cl_kernel kernel = launch->kernel->compiled;
    const sim_parameter type = launch->kernel->signature.types[index];
    const uint64_t *value = &launch->arguments[index];
    switch (type) {
    case SIM_BUFFER: return clSetKernelArgSVMPointer(kernel, index, (void *)*value);
    case SIM_LOCAL_MEMORY: /* OpenCL, unlike CUDA, refuses none at all. */
        return clSetKernelArg(kernel, index, launch->local_bytes ? launch->local_bytes : 1, NULL);
    default: return clSetKernelArg(kernel, index, sim_parameter_size(type), value);
    }
}

static void run_launch(void *data) {
    const sim_launch *launch = data;
    for (int i = 0; i < launch->kernel->signature.count; i++)
        require(set_argument(launch, i), "setting an argument");
    const size_t threads = launch->groups * launch->group_size;
    require(clEnqueueNDRangeKernel(queue, launch->kernel->compiled, 1, NULL, &threads,
                                   &launch->group_size, 0, NULL, NULL),
            launch->kernel->name);
    require(clFinish(queue), launch->kernel->name);
}

sim_status sim_enqueue_launch(sim_stream *stream, const sim_launch *launch) {
    sim_launch resolved = *launch;
    sim_work work = {run_launch, &resolved, sizeof resolved, .uses = {launch->owner}};
    for (int i = 0; i < launch->kernel->signature.count; i++) {
        const void *address = (void *)launch->arguments[i];
        if (launch->kernel->signature.types[i] != SIM_BUFFER || !address) continue;
        const sim_allocation *allocation = NULL;
        void *bytes = NULL;
        SIM_TRY(sim_resolve(stream->object.context, address, 1, &allocation, &bytes));
        work.uses[i + 1] = allocation;
        resolved.arguments[i] = (uintptr_t)bytes;
    }
    sim_enqueue(stream, &work);
    return SIM_OK;
}
