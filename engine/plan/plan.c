/* Plans: an operation is checked and bound once, so that launching it does neither. */
#include "engine/plan/plan.h"
#include "engine/ops/registry.h"
#include "engine/team/collective.h"
#include <stdlib.h>
#include <string.h>

static void copy_operands(tl_plan *plan, tl_operands *operands) {
    tl_tensor **first = plan->operands + plan->operand_count;
    for (size_t i = 0; i < operands->count; i++) {
        first[i] = &plan->tensors[plan->operand_count++];
        tl_copy_sized(first[i], sizeof(tl_tensor), operands->at[i]);
    }
    operands->at = first;
}

static bool copy_op(tl_plan *plan, const tl_op *op, const tl_op_def *def, tl_error *err) {
    tl_copy_sized(&plan->op, sizeof plan->op, op);
    const size_t count = plan->op.inputs.count + plan->op.outputs.count + plan->op.in_place.count;
    plan->tensors = calloc(count + 1, sizeof *plan->tensors);
    plan->operands = calloc(count + 1, sizeof *plan->operands);
    if (!plan->tensors || !plan->operands) return tl_fail_memory(err);
    copy_operands(plan, &plan->op.inputs);
    copy_operands(plan, &plan->op.outputs);
    copy_operands(plan, &plan->op.in_place);
    plan->op.name = def->name;
    plan->op.attrs = plan->attrs = tl_attrs_complete(op->attrs, def->attrs, err);
    return plan->attrs;
}

static bool check_operand(const tl_plan *plan, size_t index, tl_error *err) {
    const tl_tensor *tensor = &plan->tensors[index];
    const tl_device *device = plan->call.device;
    tl_tensor checked;
    if (!tl_tensor_init(&checked, tensor->dtype, tensor->rank, tensor->shape, err)) return false;
    if (tl_device_is_host(device) ? !tl_tensor_on_host(tensor) : tensor->device != device)
        return tl_fail(err, TL_E_INPUT, "allocate it there and use tl_stream_copy",
                       "operand %zu is not on the %s device", index, device->backend->name);
    if (tl_tensor_elements(tensor) == 0) return true;
    if (!tensor->data)
        return tl_fail(err, TL_E_INPUT, "allocate it first", "operand %zu has no memory", index);
    for (int dim = 0; index >= plan->op.inputs.count && dim < tensor->rank; dim++)
        if (tensor->shape[dim] > 1 && tensor->strides[dim] == 0)
            return tl_fail(err, TL_E_INPUT, "give each element its own memory",
                           "operand %zu is written, but has a stride of zero", index);
    return true;
}

static bool match_outputs(const tl_op *op, const tl_op_def *def, const tl_tensor *wanted,
                          size_t count, tl_error *err) {
    if (op->outputs.count != count)
        return tl_fail(err, TL_E_INPUT, "tl_op_def's describe gives the outputs",
                       "it writes %zu outputs, not %zu", count, op->outputs.count);
    for (size_t i = 0; i < count; i++) {
        const tl_tensor *given = op->outputs.at[i];
        char wanted_text[128], given_text[128];
        if (given->dtype != wanted[i].dtype || !tl_tensor_same_shape(given, &wanted[i]))
            return tl_fail(err, TL_E_INPUT, "give it that dtype and shape",
                           "output '%s' must be %s, not %s", def->outputs[i],
                           tl_tensor_format(&wanted[i], wanted_text, sizeof wanted_text),
                           tl_tensor_format(given, given_text, sizeof given_text));
    }
    return true;
}

static bool check_op(const tl_plan *plan, const tl_op_def *def, tl_error *err) {
    for (size_t i = 0; i < plan->operand_count; i++)
        if (!check_operand(plan, i, err)) return false;
    if (!def->describe) return true; /* One of the engine's own. */
    size_t count = 0;
    while (def->outputs[count]) count++;
    tl_tensor *wanted = calloc(count + 1, sizeof *wanted);
    if (!wanted) return tl_fail_memory(err);
    const bool ok = def->describe(&plan->op, wanted, &count, err) &&
                    match_outputs(&plan->op, def, wanted, count, err);
    free(wanted);
    return ok;
}

const tl_kernel *tl_kernel_find(const tl_backend *backend, const char *op) {
    if (backend->teams && strcmp(op, tl_collective_kernel.op) == 0) return &tl_collective_kernel;
    const tl_kernel *const *kernel = backend->kernels;
    while (*kernel && strcmp((*kernel)->op, op) != 0) kernel++;
    return *kernel;
}

static bool bind_kernel(tl_plan *plan, const tl_kernel *kernel, tl_error *err) {
    const tl_backend *backend = plan->call.device->backend;
    if (!kernel)
        return tl_fail(err, TL_E_UNSUPPORTED, "use another back end", "%s has no kernel for %s",
                       backend->name, plan->op.name);
    tl_copy_sized(&plan->kernel, sizeof plan->kernel, kernel);
    strncpy(plan->call.kernel, plan->op.name, sizeof plan->call.kernel - 1);
    plan->node.launch = plan->kernel.launch;
    if (plan->kernel.launch) return !plan->kernel.prepare || plan->kernel.prepare(&plan->call, err);
    plan->kernel.release = NULL;
    return tl_fail(err, TL_E_INPUT, "see <trueline/backend.h>",
                   "the %s kernel of %s lacks size or launch", plan->op.name, backend->name);
}

static bool make_plan(tl_device *device, int threads, const tl_op *op, const tl_op_def *def,
                      const tl_kernel *kernel, tl_plan **plan, tl_error *err) {
    tl_plan *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    made->owners = 1;
    made->def = *def;
    made->call = (tl_call){.size = sizeof made->call,
                           .op = &made->op,
                           .device = device,
                           .context = device->context,
                           .threads = threads};
    made->node = (tl_node){.size = sizeof made->node, .call = &made->call};
    const bool valid = (copy_op(made, op, def, err) && check_op(made, def, err)) ||
                       tl_fail_within(err, "%s", def->name);
    if (!valid || !bind_kernel(made, kernel, err)) {
        tl_plan_destroy(made);
        return false;
    }
    *plan = made;
    return true;
}

bool tl_plan_bind(tl_device *device, const tl_op *op, const tl_op_def *def, const tl_kernel *kernel,
                  tl_plan **plan, tl_error *err) {
    return make_plan(device, device->threads, op, def, kernel, plan, err);
}

bool tl_plan_bind_like(const tl_plan *model, const tl_op *op, tl_plan **plan, tl_error *err) {
    return make_plan(model->call.device, model->call.threads, op, &model->def, &model->kernel, plan,
                     err);
}

bool tl_plan_create(tl_device *device, const tl_op *op, tl_plan **plan, tl_error *err) {
    if (op->size == 0)
        return tl_fail(err, TL_E_INPUT, "set it to sizeof(tl_op)", "the operation's size is zero");
    tl_op_def def;
    return tl_op_def_on(device->backend, op->name, &def, err) &&
           tl_plan_bind(device, op, &def, tl_kernel_find(device->backend, def.name), plan, err);
}

void tl_plan_destroy(tl_plan *plan) {
    if (!plan || --plan->owners > 0) return;
    if (plan->kernel.release) plan->kernel.release(&plan->call);
    tl_attrs_free(plan->attrs);
    free(plan->tensors);
    free(plan->operands);
    free(plan);
}

bool tl_plan_launch_if(tl_plan *plan, tl_stream *stream, const tl_tensor *predicate,
                       tl_error *err) {
    const tl_device *device = plan->call.device;
    if (stream->device != device)
        return tl_fail(err, TL_E_INPUT, "create both on one device",
                       "the plan and the stream belong to different devices");
    const bool on_host = tl_device_is_host(device);
    if (predicate &&
        (predicate->dtype != TL_I32 || tl_tensor_elements(predicate) != 1 || !predicate->data ||
         (on_host ? !tl_tensor_on_host(predicate) : predicate->device != device)))
        return tl_fail(err, TL_E_INPUT, "", "a predicate is one i32 on the plan's device");
    if (stream->capture) return stream->capture_ops->record(stream->capture, plan, predicate, err);
    return tl_plan_issue(plan, stream->native, predicate, err);
}

bool tl_plan_issue(tl_plan *plan, void *stream, const tl_tensor *predicate, tl_error *err) {
    if (predicate && tl_device_is_immediate(plan->call.device)) {
        if (*(const int32_t *)((char *)predicate->data + predicate->offset) == 0) return true;
        predicate = NULL;
    }
    plan->call.stream = stream;
    plan->call.predicate = predicate;
    return plan->kernel.launch(&plan->call, err);
}

bool tl_plan_launch(tl_plan *plan, tl_stream *stream, tl_error *err) {
    return tl_plan_launch_if(plan, stream, NULL, err);
}

const tl_node *tl_plan_node(const tl_plan *plan) { return &plan->node; }

const char *tl_plan_kernel(const tl_plan *plan) { return plan->call.kernel; }

bool tl_plan_waits_for_device(const tl_plan *plan) { return plan->call.waits_for_device; }

bool tl_stream_run(tl_stream *stream, const tl_op *op, tl_error *err) {
    tl_plan *plan;
    if (!tl_stream_check_running(stream, "tl_stream_run, which waits,", err) ||
        !tl_plan_create(stream->device, op, &plan, err))
        return false;
    const bool ok = tl_plan_launch(plan, stream, err) && tl_stream_synchronize(stream, err);
    tl_plan_destroy(plan);
    return ok;
}
