/* Command lists that are closed and submitted, with their queues and fences. */
#include "engine/backends/gpu/testing/core/scripts.h"
#include "engine/backends/gpu/testing/level-zero/level_zero.h"

struct _ze_command_queue_handle_t {
    sim_stream stream;
    bool computes;
};

struct _ze_fence_handle_t {
    sim_object object; /* Its parent is its queue. */
    bool signalled;
};

static sim_status check_group(uint32_t ordinal, uint32_t index) {
    return ordinal < SIM_QUEUE_GROUPS && index == 0
               ? SIM_OK
               : sim_violation(SIM_INVALID_VALUE, "the device has no such queue");
}

static sim_status create_list(ze_context_handle_t context, ze_device_handle_t device,
                              const ze_command_list_desc_t *wanted,
                              ze_command_list_handle_t *made) {
    SIM_TRY(sim_ze_bind(context, device));
    SIM_TRY(check_group(wanted->commandQueueGroupOrdinal, 0));
    *made = sim_new(SIM_STREAM, &context->context, sizeof **made);
    (*made)->computes = wanted->commandQueueGroupOrdinal == SIM_COMPUTE_GROUP;
    (*made)->stream.recording = sim_script_new();
    (*made)->stream.recording->unordered = true;
    return SIM_OK;
}

ze_result_t sim_zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                    const ze_command_list_desc_t *wanted,
                                    ze_command_list_handle_t *made) {
    return CALL(create_list(context, device, wanted, made));
}

static sim_status close_list(ze_command_list_handle_t list) {
    SIM_TRY(sim_check(list, SIM_STREAM, NULL));
    if (!list->stream.recording)
        return sim_violation(SIM_INVALID_VALUE, "an immediate list cannot be closed");
    list->is_closed = true;
    return SIM_OK;
}

ze_result_t sim_zeCommandListClose(ze_command_list_handle_t list) { return CALL(close_list(list)); }

static sim_status create_queue(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *wanted,
                               ze_command_queue_handle_t *made) {
    SIM_TRY(sim_ze_bind(context, device));
    SIM_TRY(check_group(wanted->ordinal, wanted->index));
    *made = sim_new(SIM_STREAM, &context->context, sizeof **made);
    (*made)->computes = wanted->ordinal == SIM_COMPUTE_GROUP;
    return SIM_OK;
}

static ze_result_t sim_zeCommandQueueCreate(ze_context_handle_t context, ze_device_handle_t device,
                                            const ze_command_queue_desc_t *wanted,
                                            ze_command_queue_handle_t *made) {
    return CALL(create_queue(context, device, wanted, made));
}

static ze_result_t sim_zeCommandQueueDestroy(ze_command_queue_handle_t queue) {
    return CALL_ANYWAY(sim_destroy(queue, SIM_STREAM));
}

typedef struct submission {
    ze_command_list_handle_t list;
    ze_fence_handle_t fence;
} submission;

static void run_submission(void *data) {
    const submission *job = data;
    sim_script_run(job->list->stream.recording);
    if (job->fence) job->fence->signalled = true;
}

static sim_status execute(ze_command_queue_handle_t queue, submission job) {
    SIM_TRY(sim_check(queue, SIM_STREAM, NULL));
    SIM_TRY(sim_check(job.list, SIM_STREAM, queue->stream.object.context));
    if (job.fence) SIM_TRY(sim_check(job.fence, SIM_FENCE, NULL));
    const char *fault = !job.list->is_closed                    ? "the list is not closed"
                        : sim_in_use(job.list)                  ? "the list may still be running"
                        : job.list->computes != queue->computes ? "the list is for other queues"
                        : !job.fence                            ? NULL
                        : job.fence->object.parent != &queue->stream.object
                            ? "the fence is another queue's"
                        : job.fence->signalled ? "the fence has not been reset"
                                               : NULL;
    if (fault) return sim_violation(SIM_INVALID_VALUE, "%s", fault);
    const sim_script *script = job.list->stream.recording;
    SIM_TRY(sim_script_check(script));
    sim_work work = {run_submission, &job, sizeof job, .uses = {job.list, job.fence}};
    for (size_t i = 0, used = 2; i < script->count; i++) {
        const sim_object *event = script->steps[i].work.uses[0];
        if (!event || event->kind != SIM_EVENT) continue;
        if (used == SIM_MAX_USES) sim_die("so many events in a list are not simulated");
        work.uses[used++] = event;
    }
    sim_enqueue(&queue->stream, &work);
    return SIM_OK;
}

static ze_result_t sim_zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue,
                                                         uint32_t count,
                                                         ze_command_list_handle_t *lists,
                                                         ze_fence_handle_t fence) {
    if (count != 1) sim_die("only one list at a time is simulated");
    return CALL(execute(queue, (submission){lists[0], fence}));
}

static sim_status create_fence(ze_command_queue_handle_t queue, ze_fence_handle_t *made) {
    SIM_TRY(sim_check(queue, SIM_STREAM, NULL));
    *made = sim_new(SIM_FENCE, queue->stream.object.context, sizeof **made);
    (*made)->object.parent = &queue->stream.object;
    return SIM_OK;
}

static ze_result_t sim_zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t *wanted,
                                     ze_fence_handle_t *made) {
    if (wanted->flags) sim_die("flags are not simulated");
    return CALL(create_fence(queue, made));
}

static sim_status wait_for_fence(ze_fence_handle_t fence, uint64_t timeout) {
    SIM_TRY(sim_check(fence, SIM_FENCE, NULL));
    if (timeout) sim_finish_users(fence);
    if (fence->signalled || sim_device_lost()) return SIM_OK;
    return timeout == UINT64_MAX ? sim_violation(SIM_NOT_READY, "nothing will signal the fence")
                                 : SIM_NOT_READY;
}

static sim_status reset_fence(ze_fence_handle_t fence) {
    SIM_TRY(sim_check(fence, SIM_FENCE, NULL));
    if (sim_in_use(fence))
        return sim_violation(SIM_INVALID_VALUE, "queued work still uses the fence");
    fence->signalled = false;
    return SIM_OK;
}

static ze_result_t sim_zeFenceHostSynchronize(ze_fence_handle_t fence, uint64_t timeout) {
    return CALL_ANYWAY(wait_for_fence(fence, timeout));
}

static ze_result_t sim_zeFenceQueryStatus(ze_fence_handle_t fence) {
    return CALL(wait_for_fence(fence, 0));
}

static ze_result_t sim_zeFenceReset(ze_fence_handle_t fence) { return CALL(reset_fence(fence)); }

static ze_result_t sim_zeFenceDestroy(ze_fence_handle_t fence) {
    return CALL_ANYWAY(sim_destroy(fence, SIM_FENCE));
}

SIM_ZE_TABLE(zeGetCommandQueueProcAddrTable, ze_command_queue_dditable_t,
             .pfnCreate = sim_zeCommandQueueCreate, .pfnDestroy = sim_zeCommandQueueDestroy,
             .pfnExecuteCommandLists = sim_zeCommandQueueExecuteCommandLists)
SIM_ZE_TABLE(zeGetFenceProcAddrTable, ze_fence_dditable_t, .pfnCreate = sim_zeFenceCreate,
             .pfnDestroy = sim_zeFenceDestroy, .pfnHostSynchronize = sim_zeFenceHostSynchronize,
             .pfnQueryStatus = sim_zeFenceQueryStatus, .pfnReset = sim_zeFenceReset)
