/* Command lists, which keep no order but that of their barriers, and events. */
#include "engine/backends/gpu/testing/core/scripts.h"
#include "engine/backends/gpu/testing/level-zero/level_zero.h"

struct _ze_event_pool_handle_t {
    sim_object object;
    ze_event_pool_desc_t wanted;
};

struct _ze_event_handle_t {
    sim_object object;
    bool signalled, reaches_host;
};

static sim_status create_list(ze_context_handle_t context, ze_device_handle_t device,
                              const ze_command_queue_desc_t *queue,
                              ze_command_list_handle_t *made) {
    SIM_TRY(sim_ze_bind(context, device));
    if (queue->ordinal >= SIM_QUEUE_GROUPS || queue->index > 0)
        return sim_violation(SIM_INVALID_VALUE, "the device has no such queue");
    *made = sim_new(SIM_STREAM, &context->context, sizeof **made);
    (*made)->stream.unordered = true;
    (*made)->computes = queue->ordinal == SIM_COMPUTE_GROUP;
    return SIM_OK;
}

static ze_result_t sim_zeCommandListCreateImmediate(ze_context_handle_t context,
                                                    ze_device_handle_t device,
                                                    const ze_command_queue_desc_t *queue,
                                                    ze_command_list_handle_t *made) {
    return CALL(create_list(context, device, queue, made));
}

static sim_status destroy_list(ze_command_list_handle_t list) {
    SIM_TRY(sim_check(list, SIM_STREAM, NULL));
    sim_script *script = list->stream.recording;
    SIM_TRY(sim_delete(list));
    sim_script_release(script);
    return SIM_OK;
}

static ze_result_t sim_zeCommandListDestroy(ze_command_list_handle_t list) {
    return CALL_ANYWAY(destroy_list(list));
}

static sim_status check_open(ze_command_list_handle_t list) {
    SIM_TRY(sim_check(list, SIM_STREAM, NULL));
    return list->is_closed ? sim_violation(SIM_INVALID_VALUE, "the list is closed") : SIM_OK;
}

static void no_events(ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    if (signal || wait_count || waits) sim_die("events on this command are not simulated");
}

static void signal_event(void *data) {
    ze_event_handle_t event = *(ze_event_handle_t *)data;
    if (event) event->signalled = true;
}

static void await_event(void *data) {
    ze_event_handle_t event = *(ze_event_handle_t *)data;
    while (!event->signalled && !sim_device_lost())
        if (!sim_step_another_user(event)) sim_wait_for_other_calls();
}

static void reset_event(void *data) { (*(ze_event_handle_t *)data)->signalled = false; }

static sim_status append(ze_command_list_handle_t list, void (*run)(void *),
                         ze_event_handle_t event) {
    SIM_TRY(check_open(list));
    if (event) SIM_TRY(sim_check(event, SIM_EVENT, list->stream.object.context));
    sim_enqueue(&list->stream, &(sim_work){run, &event, sizeof event, .uses = {event},
                                           .is_barrier = run == signal_event});
    return SIM_OK;
}

static ze_result_t sim_zeCommandListAppendBarrier(ze_command_list_handle_t list,
                                                  ze_event_handle_t signal, uint32_t wait_count,
                                                  ze_event_handle_t *waits) {
    no_events(NULL, wait_count, waits);
    return CALL(append(list, signal_event, signal));
}

static ze_result_t sim_zeCommandListAppendWaitOnEvents(ze_command_list_handle_t list,
                                                       uint32_t count, ze_event_handle_t *events) {
    no_events(NULL, count - 1, NULL);
    return CALL(append(list, await_event, events[0]));
}

static ze_result_t sim_zeCommandListAppendEventReset(ze_command_list_handle_t list,
                                                     ze_event_handle_t event) {
    return CALL(append(list, reset_event, event));
}

static ze_result_t sim_zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to,
                                                     const void *from, size_t size,
                                                     ze_event_handle_t signal, uint32_t wait_count,
                                                     ze_event_handle_t *waits) {
    no_events(signal, wait_count, waits);
    return CALL(size <= SIM_USUAL_ALLOCATION
                    ? sim_enqueue_copy(&list->stream, to, from, size)
                    : sim_violation(SIM_INVALID_VALUE, "a copy of more than maxMemAllocSize"));
}

static sim_status append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                ze_group_count_t groups) {
    sim_launch launch;
    SIM_TRY(check_open(list));
    SIM_TRY(sim_ze_launch(kernel, &list->stream, &launch));
    if (groups.groupCountY != 1 || groups.groupCountZ != 1)
        sim_die("only launches of one dimension are simulated");
    launch.groups = groups.groupCountX;
    if (!list->computes) return sim_violation(SIM_BAD_LAUNCH, "this list can only copy");
    if (launch.groups == 0) return sim_violation(SIM_BAD_LAUNCH, "a grid of 0 groups");
    return sim_enqueue_launch(&list->stream, &launch);
}

static ze_result_t
sim_zeCommandListAppendLaunchKernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                    const ze_group_count_t *groups, ze_event_handle_t signal,
                                    uint32_t wait_count, ze_event_handle_t *waits) {
    no_events(signal, wait_count, waits);
    return CALL(append_launch(list, kernel, *groups));
}

/* The timer wraps just after its first reading, and the bits that are not valid change. */
static void write_timestamp(void *data) {
    static double first_reading;
    static uint64_t readings;
    const double now = sim_seconds();
    if (readings++ == 0) first_reading = now;
    const uint64_t mask = (UINT64_C(1) << SIM_TIMESTAMP_BITS) - 1;
    const uint64_t ticks = mask + (uint64_t)((now - first_reading) * SIM_TICKS_PER_SECOND);
    **(uint64_t **)data = (ticks & mask) | readings << 48;
}

static sim_status append_timestamp(ze_command_list_handle_t list, const uint64_t *address) {
    const sim_allocation *allocation = NULL;
    void *bytes = NULL;
    SIM_TRY(check_open(list));
    SIM_TRY(sim_resolve(list->stream.object.context, address, 8, &allocation, &bytes));
    sim_enqueue(&list->stream,
                &(sim_work){write_timestamp, &bytes, sizeof bytes, .uses = {allocation}});
    return SIM_OK;
}

static ze_result_t sim_zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t list,
                                                               uint64_t *address,
                                                               ze_event_handle_t signal,
                                                               uint32_t wait_count,
                                                               ze_event_handle_t *waits) {
    no_events(signal, wait_count, waits);
    return CALL(append_timestamp(list, address));
}

static sim_status create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *wanted,
                              ze_event_pool_handle_t *made) {
    SIM_TRY(sim_check(context, SIM_SESSION, NULL));
    *made = sim_new(SIM_EVENT_POOL, &context->context, sizeof **made);
    (*made)->wanted = *wanted;
    return SIM_OK;
}

static ze_result_t sim_zeEventPoolCreate(ze_context_handle_t context,
                                         const ze_event_pool_desc_t *wanted, uint32_t device_count,
                                         ze_device_handle_t *devices,
                                         ze_event_pool_handle_t *made) {
    (void)device_count, (void)devices;
    return CALL(create_pool(context, wanted, made));
}

static sim_status create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *wanted,
                               ze_event_handle_t *made) {
    SIM_TRY(sim_check(pool, SIM_EVENT_POOL, NULL));
    if (wanted->index >= pool->wanted.count)
        return sim_violation(SIM_INVALID_VALUE, "the pool has no event %u", wanted->index);
    *made = sim_new(SIM_EVENT, pool->object.context, sizeof **made);
    (*made)->object.parent = &pool->object;
    (*made)->reaches_host = pool->wanted.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE &&
                            wanted->signal & ZE_EVENT_SCOPE_FLAG_HOST;
    return SIM_OK;
}

static ze_result_t sim_zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *wanted,
                                     ze_event_handle_t *made) {
    return CALL(create_event(pool, wanted, made));
}

static sim_status check_host_event(ze_event_handle_t event) {
    SIM_TRY(sim_check(event, SIM_EVENT, NULL));
    return event->reaches_host ? SIM_OK
                               : sim_violation(SIM_INVALID_VALUE, "the event is not for the host");
}

static sim_status set_event(ze_event_handle_t event, bool signalled) {
    SIM_TRY(check_host_event(event));
    if (!signalled && sim_in_use(event))
        return sim_violation(SIM_INVALID_VALUE, "queued work still uses the event");
    event->signalled = signalled;
    return SIM_OK;
}

static sim_status wait_for_event(ze_event_handle_t event, uint64_t timeout) {
    SIM_TRY(check_host_event(event));
    if (!event->signalled && timeout) sim_finish_users(event);
    if (event->signalled || sim_device_lost()) return SIM_OK;
    return timeout == UINT64_MAX ? sim_violation(SIM_NOT_READY, "nothing will signal the event")
                                 : SIM_NOT_READY;
}

static ze_result_t sim_zeEventHostSignal(ze_event_handle_t event) {
    return CALL_ANYWAY(set_event(event, true));
}

static ze_result_t sim_zeEventHostReset(ze_event_handle_t event) {
    return CALL(set_event(event, false));
}

static ze_result_t sim_zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout) {
    return CALL_ANYWAY(wait_for_event(event, timeout));
}

static ze_result_t sim_zeEventDestroy(ze_event_handle_t event) {
    return CALL_ANYWAY(sim_destroy(event, SIM_EVENT));
}

static ze_result_t sim_zeEventPoolDestroy(ze_event_pool_handle_t pool) {
    return CALL_ANYWAY(sim_destroy(pool, SIM_EVENT_POOL));
}

SIM_ZE_TABLE(zeGetCommandListProcAddrTable, ze_command_list_dditable_t,
             .pfnCreateImmediate = sim_zeCommandListCreateImmediate,
             .pfnCreate = sim_zeCommandListCreate, .pfnClose = sim_zeCommandListClose,
             .pfnDestroy = sim_zeCommandListDestroy,
             .pfnAppendEventReset = sim_zeCommandListAppendEventReset,
             .pfnAppendBarrier = sim_zeCommandListAppendBarrier,
             .pfnAppendWaitOnEvents = sim_zeCommandListAppendWaitOnEvents,
             .pfnAppendMemoryCopy = sim_zeCommandListAppendMemoryCopy,
             .pfnAppendLaunchKernel = sim_zeCommandListAppendLaunchKernel,
             .pfnAppendWriteGlobalTimestamp = sim_zeCommandListAppendWriteGlobalTimestamp)
SIM_ZE_TABLE(zeGetEventPoolProcAddrTable, ze_event_pool_dditable_t,
             .pfnCreate = sim_zeEventPoolCreate, .pfnDestroy = sim_zeEventPoolDestroy)
SIM_ZE_TABLE(zeGetEventProcAddrTable, ze_event_dditable_t, .pfnCreate = sim_zeEventCreate,
             .pfnDestroy = sim_zeEventDestroy, .pfnHostSignal = sim_zeEventHostSignal,
             .pfnHostReset = sim_zeEventHostReset, .pfnHostSynchronize = sim_zeEventHostSynchronize)
