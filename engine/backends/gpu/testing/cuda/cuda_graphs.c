/* Graphs in the stand-in for libcuda, with the rules that cuda.h states for conditional nodes.
 * A conditional's handle is the address of its value, which the interpreter writes. */
#include "engine/backends/gpu/testing/runtime/runtime_graphs.h"
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

struct CUgraph_st {
    sim_graph graph;
    CUgraph parent;    /* The graph whose node has this one as a body. */
    CUgraph bodies[2]; /* In a first body: what phGraph_out points at. */
    bool has_conditionals;
};

typedef struct unused_handle {
    sim_object object; /* Its parent is the graph that it was made for. */
    uint32_t *value;
} unused_handle;

static CUgraph new_graph(const sim_context *context, CUgraph parent) {
    CUgraph made = sim_new(SIM_GRAPH, context, sizeof *made);
    made->graph.script = sim_script_new();
    made->parent = parent;
    return made;
}

static sim_status create(CUgraph *graph, unsigned flags) {
    const sim_context *context = NULL;
    SIM_TRY(sim_current(&context));
    if (flags) return sim_violation(SIM_INVALID_VALUE, "the flags must be 0");
    *graph = new_graph(context, NULL);
    return SIM_OK;
}

/* A node's handle is its graph's address plus its number, from 1. */
static CUgraphNode last_node(CUgraph graph) {
    return (CUgraphNode)((uintptr_t)graph + graph->graph.script->count);
}

static sim_status check_place(CUgraph graph, const CUgraphNode *after, size_t count) {
    SIM_TRY(sim_check_current(graph, SIM_GRAPH));
    if (graph->graph.script->owners > 1 + !!graph->parent)
        sim_die("changing a graph that has an instance is not simulated");
    if (count != (graph->graph.script->count > 0) || (count && *after != last_node(graph)))
        return sim_violation(SIM_INVALID_VALUE, "the node does not follow the last of its graph");
    return SIM_OK;
}

static sim_status add_kernel(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                             size_t count, const CUDA_KERNEL_NODE_PARAMS *kernel) {
    SIM_TRY(check_place(graph, after, count));
    if (kernel->extra) sim_die("`extra` is not simulated");
    const sim_shape shape = {{kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ},
                             {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ},
                             kernel->sharedMemBytes};
    sim_stream *recorder = sim_new(SIM_STREAM, graph->graph.object.context, sizeof *recorder);
    recorder->recording = graph->graph.script;
    const sim_status status =
        sim_function_launch(kernel->func, shape, recorder, kernel->kernelParams);
    SIM_TRY(sim_delete(recorder));
    if (status == SIM_OK) *node = last_node(graph);
    return status;
}

static bool lies_within(CUgraph graph, const void *outer) {
    while (graph && graph != outer) graph = graph->parent;
    return graph;
}

static unused_handle *handle_within(CUgraph outer) {
    for (unused_handle *each = NULL; (each = sim_next(SIM_CONDITIONAL_HANDLE, each));)
        if (lies_within((CUgraph)each->object.parent, outer)) return each;
    return NULL;
}

static sim_status check_whole(CUgraph graph) {
    SIM_TRY(sim_check_current(graph, SIM_GRAPH));
    return graph->parent ? sim_violation(SIM_INVALID_VALUE, "a body belongs to its node") : SIM_OK;
}

static sim_status instantiate(CUgraphExec *instance, CUgraph graph, unsigned long long flags) {
    SIM_TRY(check_whole(graph));
    if (flags) sim_die("flags are not simulated");
    if (handle_within(graph)) return sim_violation(SIM_INVALID_VALUE, "a handle has no node");
    if (graph->has_conditionals && graph->graph.script->owners > 1)
        return sim_violation(SIM_INVALID_VALUE, "conditional nodes allow one instance at a time");
    return sim_graph_instantiate(graph, instance);
}

static sim_status destroy(CUgraph graph) {
    SIM_TRY(check_whole(graph));
    for (unused_handle *handle; (handle = handle_within(graph));) {
        free(handle->value);
        SIM_TRY(sim_delete(handle));
    }
    /* The newest come first, so a body goes before the graph around it. */
    for (CUgraph each = sim_next(SIM_GRAPH, NULL), next; each != graph; each = next) {
        next = sim_next(SIM_GRAPH, each);
        if (lies_within(each, graph)) SIM_TRY(sim_graph_destroy(each, SIM_GRAPH));
    }
    return sim_graph_destroy(graph, SIM_GRAPH);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between releases.
CUresult cuGraphCreate(CUgraph *graph, unsigned flags) { return GRAPH_CALL(create(graph, flags)); }
CUresult cuGraphDestroy(CUgraph graph) { return GRAPH_CALL_ANYWAY(destroy(graph)); }

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *kernel) {
    return GRAPH_CALL(add_kernel(node, graph, after, count, kernel));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *made, CUgraph graph, unsigned long long flags) {
    return GRAPH_CALL(instantiate(made, graph, flags));
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
    return GRAPH_CALL(sim_graph_launch(instance, stream));
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
    return GRAPH_CALL_ANYWAY(sim_graph_destroy(instance, SIM_GRAPH_INSTANCE));
}

#if CUDA_VERSION >= 12040

static sim_status check_version(int first, const char *what) {
    return !sim_setup.cuda_version || sim_setup.cuda_version >= first
               ? SIM_OK
               : sim_violation(SIM_INVALID_VALUE, "this driver is too old for %s", what);
}

/* A context begins with its sim_context. */
static sim_status check_context(CUgraph graph, CUcontext context) {
    return (const void *)context == graph->graph.object.context
               ? SIM_OK
               : sim_violation(SIM_NO_CONTEXT, "the graph's nodes are of another context");
}

static sim_status create_handle(CUgraphConditionalHandle *handle, CUgraph graph, CUcontext context,
                                unsigned flags) {
    SIM_TRY(check_version(12040, "conditional nodes"));
    SIM_TRY(sim_check_current(graph, SIM_GRAPH));
    SIM_TRY(check_context(graph, context));
    if (flags) sim_die("default values are not simulated");
    unused_handle *made =
        sim_new(SIM_CONDITIONAL_HANDLE, graph->graph.object.context, sizeof *made);
    made->object.parent = &graph->graph.object;
    made->value = sim_must_have(malloc(sizeof *made->value));
    *made->value = SIM_UNSET;
    *handle = (uintptr_t)made->value;
    return SIM_OK;
}

static sim_status check_conditional(CUgraph graph, const CUgraphNodeParams *node) {
    const CUDA_CONDITIONAL_NODE_PARAMS *wanted = &node->conditional;
    if (node->type != CU_GRAPH_NODE_TYPE_CONDITIONAL || wanted->type > CU_GRAPH_COND_TYPE_WHILE)
        sim_die("only IF and WHILE nodes are simulated");
    CUgraphNodeParams rest;
    memcpy(&rest, node, sizeof rest);
    memset(&rest.conditional, 0, sizeof rest.conditional);
    for (size_t at = sizeof rest.type; at < sizeof rest; at++)
        if (((const char *)&rest)[at])
            return sim_violation(SIM_INVALID_VALUE, "unused bytes must be zero");
    if (wanted->size == 0 || wanted->size > (wanted->type == CU_GRAPH_COND_TYPE_IF ? 2 : 1))
        return sim_violation(SIM_INVALID_VALUE, "the node cannot have %u bodies", wanted->size);
    if (wanted->size == 2) SIM_TRY(check_version(12080, "ELSE"));
    return check_context(graph, wanted->ctx);
}

static sim_status add_conditional(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                  size_t count, CUgraphNodeParams *params) {
    CUDA_CONDITIONAL_NODE_PARAMS *wanted = &params->conditional;
    SIM_TRY(check_place(graph, after, count));
    SIM_TRY(check_conditional(graph, params));
    unused_handle *handle = sim_next(SIM_CONDITIONAL_HANDLE, NULL);
    while (handle && (uintptr_t)handle->value != wanted->handle)
        handle = sim_next(SIM_CONDITIONAL_HANDLE, handle);
    if (!handle || !lies_within(graph, handle->object.parent))
        return sim_violation(SIM_INVALID_VALUE, "the handle is taken, or is for another graph");
    sim_step *step = sim_script_add(graph->graph.script, NULL);
    step->condition = handle->value;
    step->is_loop = wanted->type == CU_GRAPH_COND_TYPE_WHILE;
    for (unsigned i = 0; i < wanted->size; i++) {
        CUgraph body = new_graph(graph->graph.object.context, graph);
        if (i == 0) wanted->phGraph_out = body->bodies;
        wanted->phGraph_out[i] = body;
        step->bodies[i] = body->graph.script;
        step->bodies[i]->owners++;
    }
    graph->has_conditionals = true;
    *node = last_node(graph);
    return sim_delete(handle);
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph,
                                        CUcontext context, unsigned value, unsigned flags) {
    (void)value;
    return GRAPH_CALL(create_handle(handle, graph, context, flags));
}

CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                           const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *params) {
    if (edges) sim_die("edge data are not simulated");
    return GRAPH_CALL(add_conditional(node, graph, after, count, params));
}

#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
