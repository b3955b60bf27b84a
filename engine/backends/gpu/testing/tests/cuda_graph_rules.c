/* The stand-in for CUDA holds graphs to the rules that it claims to. */
#include "engine/backends/gpu/testing/tests/rig.h"
#include <cuda.h>

#if CUDA_VERSION >= 12040

static CUcontext context;
static CUgraph graph;
static CUgraphNodeParams node;

static void set_up(void) {
    PASSES(cuInit(0));
    PASSES(cuDevicePrimaryCtxRetain(&context, 0));
    PASSES(cuCtxSetCurrent(context));
    PASSES(cuGraphCreate(&graph, 0));
    node.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    node.conditional.size = 1;
    node.conditional.ctx = context;
    PASSES(cuGraphConditionalHandleCreate(&node.conditional.handle, graph, context, 0, 0));
}

TestSuite(cuda_graph_rules, .init = set_up);

static CUresult add_first(CUgraph to) {
    return cuGraphAddNode_v2(&(CUgraphNode){0}, to, NULL, NULL, 0, &node);
}

Test(cuda_graph_rules, a_handle_serves_one_node_of_its_own_graph) {
    CUgraph other;
    PASSES(cuGraphCreate(&other, 0));
    BREAKS_RULE(cuGraphInstantiateWithFlags(&(CUgraphExec){0}, graph, 0), "has no node");
    BREAKS_RULE(add_first(other), "another graph");
    PASSES(add_first(graph));
    BREAKS_RULE(add_first(node.conditional.phGraph_out[0]), "taken");
    BREAKS_RULE(add_first(graph), "does not follow");
}

Test(cuda_graph_rules, a_node_is_checked_against_the_driver) {
    node.reserved2 = 1;
    BREAKS_RULE(add_first(graph), "must be zero");
    node.reserved2 = 0;
    node.conditional.size = 2;
    sim_setup.cuda_version = 12060;
    BREAKS_RULE(add_first(graph), "too old for ELSE");
    node.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    BREAKS_RULE(add_first(graph), "2 bodies");
}

Test(cuda_graph_rules, conditional_nodes_allow_one_instance_of_the_whole) {
    CUgraphExec instance;
    PASSES(add_first(graph));
    BREAKS_RULE(cuGraphDestroy(node.conditional.phGraph_out[0]), "belongs to its node");
    PASSES(cuGraphInstantiateWithFlags(&instance, graph, 0));
    BREAKS_RULE(cuGraphInstantiateWithFlags(&instance, graph, 0), "one instance");
}

#endif
