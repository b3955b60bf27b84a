/* Modules and kernels. The SPIR-V that runs is what the application passed. */
#include "engine/backends/gpu/testing/level-zero/level_zero.h"
#include <stdio.h>
#include <string.h>

struct _ze_module_handle_t {
    sim_object object;
    sim_program *program;
    bool has_wide_offsets;
};

struct _ze_module_build_log_handle_t {
    sim_object object;
    const char *text;
};

struct _ze_kernel_handle_t {
    sim_object object;
    sim_launch launch;
    uint32_t arguments_set; /* A bit for each. */
    bool reaches_device_memory;
};

static const char *build_error(const ze_module_desc_t *source, ze_device_handle_t device) {
    if (source->format != ZE_MODULE_FORMAT_IL_SPIRV ||
        !sim_spirv_is_valid(source->pInputModule, source->inputSize))
        return "the input is not SPIR-V";
    if (((const uint32_t *)source->pInputModule)[1] > 0x10200) return "SPIR-V above 1.2";
    if (!device->has_f64 && sim_spirv_needs_f64(source->pInputModule, source->inputSize))
        return "double is not supported on this device";
    return NULL;
}

static sim_status build(ze_context_handle_t context, ze_device_handle_t device,
                        const ze_module_desc_t *source, ze_module_handle_t *made,
                        ze_module_build_log_handle_t *log) {
    SIM_TRY(sim_ze_bind(context, device));
    const char *error = build_error(source, device);
    if (log) {
        *log = sim_new(SIM_BUILD_LOG, &context->context, sizeof **log);
        (*log)->text = error ? error : "";
    }
    if (error) return SIM_BAD_IMAGE;
    ze_module_handle_t module = *made = sim_new(SIM_MODULE, &context->context, sizeof *module);
    module->program = sim_program_build(source->pInputModule, source->inputSize);
    module->has_wide_offsets =
        source->pBuildFlags &&
        strstr(source->pBuildFlags, "-ze-opt-greater-than-4GB-buffer-required");
    return SIM_OK;
}

static ze_result_t sim_zeModuleCreate(ze_context_handle_t context, ze_device_handle_t device,
                                      const ze_module_desc_t *source, ze_module_handle_t *made,
                                      ze_module_build_log_handle_t *log) {
    return CALL(build(context, device, source, made, log));
}

static ze_result_t sim_zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t *size,
                                                 char *text) {
    if (text) snprintf(text, *size, "%s", log->text);
    *size = strlen(log->text) + 1;
    return CALL(SIM_OK);
}

static sim_status find_kernel(ze_module_handle_t module, const char *name,
                              ze_kernel_handle_t *made) {
    SIM_TRY(sim_check(module, SIM_MODULE, NULL));
    const sim_kernel *found = sim_program_kernel(module->program, name);
    if (!found) return SIM_NOT_FOUND;
    ze_kernel_handle_t kernel = *made =
        sim_new(SIM_FUNCTION, module->object.context, sizeof *kernel);
    kernel->object.parent = &module->object;
    kernel->launch = (sim_launch){.kernel = found, .owner = kernel};
    return SIM_OK;
}

static ze_result_t sim_zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t *wanted,
                                      ze_kernel_handle_t *made) {
    return CALL(find_kernel(module, wanted->pKernelName, made));
}

static sim_status set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                               const void *value) {
    SIM_TRY(sim_check(kernel, SIM_FUNCTION, NULL));
    sim_launch *launch = &kernel->launch;
    if (index >= (uint32_t)launch->kernel->signature.count)
        return sim_violation(SIM_INVALID_VALUE, "%s has no argument %u", launch->kernel->name,
                             index);
    const sim_parameter type = launch->kernel->signature.types[index];
    if (type == SIM_LOCAL_MEMORY
            ? value || !size
            : size != sim_parameter_size(type) || (!value && type != SIM_BUFFER))
        return sim_violation(SIM_INVALID_VALUE, "argument %u of %s has the wrong size or kind",
                             index, launch->kernel->name);
    if (type == SIM_BUFFER && value && !*(void *const *)value)
        return sim_violation(SIM_INVALID_VALUE, "argument %u of %s points to a null address", index,
                             launch->kernel->name);
    launch->arguments[index] = 0;
    if (value) memcpy(&launch->arguments[index], value, size);
    if (type == SIM_LOCAL_MEMORY) launch->local_bytes = size;
    kernel->arguments_set |= 1u << index;
    return SIM_OK;
}

static ze_result_t sim_zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index,
                                                size_t size, const void *value) {
    return CALL(set_argument(kernel, index, size, value));
}

static ze_result_t sim_zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                            uint32_t z) {
    if (y != 1 || z != 1) sim_die("only launches of one dimension are simulated");
    return CALL(x > 0 && x <= SIM_GROUP_SIZE
                    ? (kernel->launch.group_size = x, SIM_OK)
                    : sim_violation(SIM_BAD_LAUNCH, "a group of %u threads", x));
}

static sim_status allow_access(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags) {
    SIM_TRY(sim_check(kernel, SIM_FUNCTION, NULL));
    kernel->reaches_device_memory = flags & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
    return SIM_OK;
}

static ze_result_t sim_zeKernelSetIndirectAccess(ze_kernel_handle_t kernel,
                                                 ze_kernel_indirect_access_flags_t flags) {
    return CALL(allow_access(kernel, flags));
}

static bool uses_large_buffer(const sim_launch *launch) {
    for (int i = 0; i < launch->kernel->signature.count; i++) {
        const sim_allocation *buffer = sim_allocation_at((void *)launch->arguments[i]);
        if (launch->kernel->signature.types[i] == SIM_BUFFER && buffer &&
            buffer->size > SIM_USUAL_ALLOCATION)
            return true;
    }
    return false;
}

sim_status sim_ze_launch(ze_kernel_handle_t kernel, const sim_stream *stream, sim_launch *launch) {
    SIM_TRY(sim_check(kernel, SIM_FUNCTION, stream->object.context));
    *launch = kernel->launch;
    const char *name = launch->kernel->name;
    /* Loads cannot be watched, so the kernel that follows a table of addresses is known by name. */
    if (strcmp(name, "optimizer_step") == 0 && !kernel->reaches_device_memory)
        return sim_violation(SIM_BAD_LAUNCH, "%s would reach memory that is not resident", name);
    if (!launch->group_size || kernel->arguments_set != (1u << launch->kernel->signature.count) - 1)
        return sim_violation(SIM_BAD_LAUNCH, "%s lacks an argument or its group size", name);
    if (launch->local_bytes + launch->kernel->fixed_local_bytes >
        sim_ze_device(stream->object.context->device)->local_bytes)
        return sim_violation(SIM_BAD_LAUNCH, "%s has too much local memory", name);
    if (uses_large_buffer(launch) && !((ze_module_handle_t)kernel->object.parent)->has_wide_offsets)
        return sim_violation(SIM_BAD_LAUNCH, "%s was not built for so large a buffer", name);
    return SIM_OK;
}

static ze_result_t sim_zeModuleDestroy(ze_module_handle_t module) {
    return CALL_ANYWAY(sim_destroy(module, SIM_MODULE));
}

static ze_result_t sim_zeModuleBuildLogDestroy(ze_module_build_log_handle_t log) {
    return CALL_ANYWAY(sim_destroy(log, SIM_BUILD_LOG));
}

static ze_result_t sim_zeKernelDestroy(ze_kernel_handle_t kernel) {
    return CALL_ANYWAY(sim_destroy(kernel, SIM_FUNCTION));
}

SIM_ZE_TABLE(zeGetModuleProcAddrTable, ze_module_dditable_t, .pfnCreate = sim_zeModuleCreate,
             .pfnDestroy = sim_zeModuleDestroy)
SIM_ZE_TABLE(zeGetModuleBuildLogProcAddrTable, ze_module_build_log_dditable_t,
             .pfnGetString = sim_zeModuleBuildLogGetString,
             .pfnDestroy = sim_zeModuleBuildLogDestroy)
SIM_ZE_TABLE(zeGetKernelProcAddrTable, ze_kernel_dditable_t, .pfnCreate = sim_zeKernelCreate,
             .pfnDestroy = sim_zeKernelDestroy, .pfnSetGroupSize = sim_zeKernelSetGroupSize,
             .pfnSetIndirectAccess = sim_zeKernelSetIndirectAccess,
             .pfnSetArgumentValue = sim_zeKernelSetArgumentValue)
