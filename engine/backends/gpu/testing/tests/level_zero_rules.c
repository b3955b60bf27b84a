/* The Level Zero test driver, and the validation layer above it, catch what they claim to. */
#include "engine/backends/gpu/testing/level-zero/level_zero.h"
#include "engine/backends/gpu/testing/tests/rig.h"

static ze_device_handle_t devices[2];
static ze_context_handle_t context;
static ze_command_list_handle_t list;
static ze_event_handle_t done;
static const ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};

static ze_command_list_handle_t new_list(uint32_t group) {
    const ze_command_queue_desc_t queue = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = group};
    ze_command_list_handle_t made;
    PASSES(zeCommandListCreateImmediate(context, devices[1], &queue, &made));
    return made;
}

static void set_up(void) {
    ze_driver_handle_t driver;
    ze_event_pool_handle_t pool;
    const ze_event_pool_desc_t one = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                      ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    const ze_event_desc_t event = {ZE_STRUCTURE_TYPE_EVENT_DESC,
                                   .signal = ZE_EVENT_SCOPE_FLAG_HOST};
    PASSES(zeInit(0));
    PASSES(zeDriverGet(&(uint32_t){1}, &driver));
    PASSES(zeDeviceGet(driver, &(uint32_t){2}, devices));
    PASSES(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
                           &context));
    PASSES(zeEventPoolCreate(context, &one, 0, NULL, &pool));
    PASSES(zeEventCreate(pool, &event, &done));
    list = new_list(SIM_COMPUTE_GROUP);
}

TestSuite(level_zero_rules, .init = set_up);

static ze_result_t build(const char *image, ze_module_handle_t *module) {
    ze_module_desc_t source = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_IL_SPIRV};
    source.pInputModule = read_image(image, &source.inputSize);
    return zeModuleCreate(context, devices[1], &source, module, NULL);
}

Test(level_zero_rules, the_validation_layer_is_at_work) {
    void *buffer;
    const ze_device_mem_alloc_desc_t mistyped = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    cr_assert_neq(zeMemAllocDevice(context, &mistyped, 8, 8, devices[1], &buffer), 0);
    cr_assert_eq(zeEventHostSignal(NULL), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

Test(level_zero_rules, devices_are_counted_first) {
    ze_driver_handle_t driver;
    ze_device_handle_t three[3];
    PASSES(zeDriverGet(&(uint32_t){1}, &driver));
    BREAKS_RULE(zeDeviceGet(driver, &(uint32_t){3}, three), "fewer than 3");
}

static int copy_along(bool with_barrier) {
    int first = 7, second = 0, third = 0;
    PASSES(zeEventHostReset(done));
    PASSES(zeCommandListAppendMemoryCopy(list, &second, &first, sizeof first, NULL, 0, NULL));
    if (with_barrier) PASSES(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    PASSES(zeCommandListAppendMemoryCopy(list, &third, &second, sizeof first, NULL, 0, NULL));
    PASSES(zeCommandListAppendBarrier(list, done, 0, NULL));
    PASSES(zeEventHostSynchronize(done, UINT64_MAX));
    return third;
}

Test(level_zero_rules, only_barriers_order_commands) {
    cr_assert_eq(copy_along(true), 7);
    cr_assert_eq(copy_along(false), 0);
}

Test(level_zero_rules, nothing_in_use_is_freed_or_reset) {
    void *buffer;
    BREAKS_RULE(zeEventHostSynchronize(done, UINT64_MAX), "nothing will signal");
    PASSES(zeMemAllocDevice(context, &memory, 8, 8, devices[1], &buffer));
    PASSES(zeCommandListAppendWriteGlobalTimestamp(list, buffer, NULL, 0, NULL));
    PASSES(zeCommandListAppendBarrier(list, done, 0, NULL));
    BREAKS_RULE(zeMemFree(context, buffer), "still uses the allocation");
    BREAKS_RULE(zeEventHostReset(done), "still uses the event");
    BREAKS_RULE(zeCommandListDestroy(list), "still uses the stream");
    BREAKS_RULE(zeContextDestroy(context), "leaked");
}

Test(level_zero_rules, a_device_without_f64_builds_no_double) {
    ze_module_handle_t module;
    cr_assert_eq(build("probe_fma_f64.spv", &module), ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
}

Test(level_zero_rules, launches_are_checked) {
    const ze_relaxed_allocation_limits_exp_desc_t relaxed = {
        ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
    const ze_device_mem_alloc_desc_t large = {memory.stype, .pNext = &relaxed};
    const size_t size = SIM_USUAL_ALLOCATION + 1;
    const ze_group_count_t one = {1, 1, 1};
    ze_kernel_desc_t wanted = {ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "flush"};
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
    void *buffer = NULL;
    PASSES(build("timing.spv", &module));
    PASSES(zeKernelCreate(module, &wanted, &kernel));
    BREAKS_RULE(zeKernelSetGroupSize(kernel, 1025, 1, 1), "a group of 1025");
    PASSES(zeKernelSetGroupSize(kernel, 256, 1, 1));
    BREAKS_RULE(zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL), "lacks");
    BREAKS_RULE(zeKernelSetArgumentValue(kernel, 1, 4, &buffer), "wrong size");
    BREAKS_RULE(zeKernelSetArgumentValue(kernel, 4, 8, &buffer), "no argument 4");
    BREAKS_RULE(zeKernelSetArgumentValue(kernel, 0, 8, &buffer), "null address");
    for (uint32_t i = 0; i < 4; i++)
        PASSES(zeKernelSetArgumentValue(kernel, i, 8, i % 2 ? &buffer : NULL));
    BREAKS_RULE(
        zeCommandListAppendLaunchKernel(new_list(SIM_COPY_GROUP), kernel, &one, NULL, 0, NULL),
        "can only copy");

    BREAKS_RULE(zeMemAllocDevice(context, &memory, size, 8, devices[1], &buffer), "maxMemAlloc");
    PASSES(zeMemAllocDevice(context, &large, size, 8, devices[1], &buffer));
    PASSES(zeKernelSetArgumentValue(kernel, 2, 8, &buffer));
    BREAKS_RULE(zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL), "so large");
}

Test(level_zero_rules, addresses_in_a_table_need_indirect_access) {
    const ze_group_count_t one = {1, 1, 1};
    const ze_kernel_desc_t wanted = {ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                     .pKernelName = "optimizer_step"};
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
    PASSES(build("optimizer_f32.spv", &module));
    PASSES(zeKernelCreate(module, &wanted, &kernel));
    BREAKS_RULE(zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL), "not resident");
    PASSES(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
    BREAKS_RULE(zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL), "lacks");
}
