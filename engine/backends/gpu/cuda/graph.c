/* CUDA graphs, built node by node. A cond is an IF node with an ELSE, or before CUDA 12.8 two IF
 * nodes; a loop is a WHILE node. Before 12.4 there are no such nodes, and the layer predicates. */
#include "engine/backends/gpu/graph.h"
#include "engine/backends/gpu/vendor/cuda_like.h"
#include <string.h>

enum { FIRST_WITH_CONDITIONALS = 12040, FIRST_WITH_ELSE = 12080 };

#define GRAPH_FUNCTIONS(X)                                                                         \
    X(create, cuGraphCreate)                                                                       \
    X(destroy, cuGraphDestroy)                                                                     \
    X(add_kernel, cuGraphAddKernelNode)                                                            \
    X(instantiate, cuGraphInstantiateWithFlags)                                                    \
    X(launch, cuGraphLaunch)                                                                       \
    X(destroy_instance, cuGraphExecDestroy)

static struct { GRAPH_FUNCTIONS(TL_SYMBOL) } graphs = {GRAPH_FUNCTIONS(TL_SYMBOL_NAME)};

static tl_library graph_library = {.symbols = &graphs, .symbols_size = sizeof graphs};

#define CALL(err, function, ...) tl_api_check((function).call(__VA_ARGS__), (function).name, err)

/* A graph whose nodes run one after another. */
typedef struct chain {
    const tl_api_device *device;
    CUgraph graph;
    CUgraphNode last; /* NULL while it is empty. */
} chain;

static bool add_kernel(chain *to, const tl_gpu_launch *launch, tl_error *err) {
    void *arguments[TL_GPU_MAX_ARGS] = {0};
    for (size_t i = 0; i < launch->arg_count; i++) arguments[i] = (void *)&launch->args[i].as;
    const CUDA_KERNEL_NODE_PARAMS kernel = {.func = launch->function,
                                            .gridDimX = (unsigned)launch->groups,
                                            .gridDimY = 1,
                                            .gridDimZ = 1,
                                            .blockDimX = (unsigned)launch->group_size,
                                            .blockDimY = 1,
                                            .blockDimZ = 1,
                                            .sharedMemBytes = (unsigned)launch->local_bytes,
                                            .kernelParams = arguments};
    CUgraphNode before = to->last;
    return CALL(err, graphs.add_kernel, &to->last, to->graph, &before, before ? 1 : 0, &kernel);
}

static bool add_steps(chain *to, const tl_gpu_recording *recording, tl_error *err);

#if CUDA_VERSION >= 12040

#define CONDITIONAL_FUNCTIONS(X)                                                                   \
    X(create_handle, cuGraphConditionalHandleCreate)                                               \
    X(add_node, cuGraphAddNode_v2)

static struct {
    CONDITIONAL_FUNCTIONS(TL_SYMBOL)
} conditionals = {CONDITIONAL_FUNCTIONS(TL_SYMBOL_NAME)};

static tl_library conditional_library = {.symbols = &conditionals,
                                         .symbols_size = sizeof conditionals};

/* Without a default value, since a kernel sets it before every use. */
static bool create_handle(const chain *in, CUgraphConditionalHandle *handle, tl_error *err) {
    return CALL(err, conditionals.create_handle, handle, in->graph, in->device->context, 0, 0);
}

static bool add_decision(chain *to, const tl_gpu_step *step,
                         const CUgraphConditionalHandle handles[2], int given, tl_error *err) {
    tl_gpu_step decision = *step;
    decision.launch.args = decision.args;
    decision.args[TL_GPU_HANDLE_IF_TRUE].as.i64 = (int64_t)handles[0];
    decision.args[TL_GPU_HANDLE_IF_FALSE].as.i64 = (int64_t)handles[1];
    decision.args[TL_GPU_HANDLES_GIVEN].as.i32 = given;
    return add_kernel(to, &decision.launch, err);
}

/* Adds a node with `count` empty bodies. It must follow another. */
static bool add_conditional(chain *to, CUgraphConditionalNodeType type,
                            CUgraphConditionalHandle handle, unsigned count, chain *bodies,
                            tl_error *err) {
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node); /* The bytes beyond the union's member too. */
    node.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    node.conditional.handle = handle;
    node.conditional.type = type;
    node.conditional.size = count;
    node.conditional.ctx = to->device->context;
    CUgraphNode before = to->last;
    if (!CALL(err, conditionals.add_node, &to->last, to->graph, &before, NULL, 1, &node))
        return false;
    for (unsigned i = 0; i < count; i++)
        bodies[i] = (chain){.device = to->device, .graph = node.conditional.phGraph_out[i]};
    return true;
}

static bool add_cond(chain *to, const tl_gpu_step *step, tl_error *err) {
    int sides = (step->blocks[0].count > 0) | (step->blocks[1].count > 0) << 1;
    const unsigned count = sides == 3 && to->device->version >= FIRST_WITH_ELSE ? 2 : 1;
    if (count == 2) sides = 1;
    CUgraphConditionalHandle handles[2] = {0};
    for (int side = 0; side < 2; side++)
        if (sides >> side & 1 && !create_handle(to, &handles[side], err)) return false;
    bool ok = add_decision(to, step, handles, sides, err);
    for (int side = 0; ok && side < 2; side++) {
        chain bodies[2];
        ok = !(sides >> side & 1) ||
             (add_conditional(to, CU_GRAPH_COND_TYPE_IF, handles[side], count, bodies, err) &&
              add_steps(&bodies[0], &step->blocks[side], err) &&
              (count == 1 || add_steps(&bodies[1], &step->blocks[1], err)));
    }
    return ok;
}

/* The test comes once before the node, and again at the end of its body. */
static bool add_loop(chain *to, const tl_gpu_step *step, tl_error *err) {
    CUgraphConditionalHandle handles[2] = {0};
    chain body;
    return create_handle(to, &handles[0], err) && add_steps(to, &step->blocks[0], err) &&
           add_decision(to, step, handles, 1, err) &&
           add_conditional(to, CU_GRAPH_COND_TYPE_WHILE, handles[0], 1, &body, err) &&
           add_steps(&body, &step->blocks[1], err) && add_steps(&body, &step->blocks[0], err) &&
           add_decision(&body, step, handles, 1, err);
}

static bool add_step(chain *to, const tl_gpu_step *step, tl_error *err) {
    if (step->kind == TL_NODE_KERNEL) return add_kernel(to, &step->launch, err);
    return tl_library_load_optional(&tl_api_library, &conditional_library, err) &&
           (step->kind == TL_NODE_COND ? add_cond : add_loop)(to, step, err);
}

#else

static bool add_step(chain *to, const tl_gpu_step *step, tl_error *err) {
    return add_kernel(to, &step->launch, err);
}

#endif

static bool add_steps(chain *to, const tl_gpu_recording *recording, tl_error *err) {
    for (size_t i = 0; i < recording->count; i++)
        if (!add_step(to, &recording->steps[i], err)) return false;
    return true;
}

static tl_gpu_graph_support support(void *device) {
    const int version = ((const tl_api_device *)device)->version;
    const bool has_conditionals =
        version >= FIRST_WITH_CONDITIONALS && CUDA_VERSION >= FIRST_WITH_CONDITIONALS;
    return (tl_gpu_graph_support){
        .kind = !has_conditionals ? "CUDA graph, predicated branches (conditional nodes need 12.4)"
                : version < FIRST_WITH_ELSE ? "CUDA graph, IF and WHILE nodes"
                                            : "CUDA graph, IF/ELSE and WHILE nodes",
        .is_native = true,
        .has_conditionals = has_conditionals};
}

static bool create(void *device, const tl_gpu_recording *recording, void **graph, tl_error *err) {
    chain whole = {.device = device};
    if (!tl_library_load_optional(&tl_api_library, &graph_library, err) ||
        !tl_cuda_make_current(device, err) || !CALL(err, graphs.create, &whole.graph, 0))
        return false;
    CUgraphExec instance = NULL;
    const bool ok = add_steps(&whole, recording, err) &&
                    CALL(err, graphs.instantiate, &instance, whole.graph, 0);
    graphs.destroy.call(whole.graph);
    if (ok) *graph = instance;
    return ok;
}

static bool replay(void *device, void *graph, void *stream, tl_error *err) {
    return tl_cuda_make_current(device, err) && CALL(err, graphs.launch, graph, stream);
}

static void destroy(void *device, void *graph) {
    tl_cuda_make_current(device, &(tl_error){0});
    tl_api.device_synchronize.call();
    graphs.destroy_instance.call(graph);
}

const tl_gpu_graphs tl_api_graphs = {support, create, replay, destroy};
