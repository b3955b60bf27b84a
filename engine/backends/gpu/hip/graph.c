/* HIP graphs, captured from a stream of their own. HIP has no conditional nodes. */
#include "engine/backends/gpu/graph.h"
#include "engine/backends/gpu/vendor/cuda_like.h"

extern const tl_gpu_driver tl_hip_driver;

/* Early releases of HIP 5 run a module's kernel when they should capture it. */
enum { FIRST_WITH_GRAPHS = 60000000 };

#define GRAPH_FUNCTIONS(X)                                                                         \
    X(begin, hipStreamBeginCapture)                                                                \
    X(end, hipStreamEndCapture)                                                                    \
    X(destroy, hipGraphDestroy)                                                                    \
    X(instantiate, hipGraphInstantiate)                                                            \
    X(launch, hipGraphLaunch)                                                                      \
    X(destroy_instance, hipGraphExecDestroy)

static struct { GRAPH_FUNCTIONS(TL_SYMBOL) } graphs = {GRAPH_FUNCTIONS(TL_SYMBOL_NAME)};

static tl_library graph_library = {.symbols = &graphs, .symbols_size = sizeof graphs};

#define CALL(err, function, ...)                                                                   \
    tl_api_check(graphs.function.call(__VA_ARGS__), graphs.function.name, err)

static tl_gpu_graph_support support(void *device) {
    const bool is_native = ((const tl_api_device *)device)->version >= FIRST_WITH_GRAPHS;
    return (tl_gpu_graph_support){
        .kind = is_native ? "HIP graph, predicated branches"
                          : "recorded launches, predicated branches (HIP graphs need ROCm 6)",
        .is_native = is_native};
}

/* Sets `*graph` even if a launch fails, since the capture must be ended. */
static bool capture(void *device, void *stream, const tl_gpu_recording *recording,
                    hipGraph_t *graph, tl_error *err) {
    if (!CALL(err, begin, stream, hipStreamCaptureModeThreadLocal)) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < recording->count; i++)
        ok = tl_hip_driver.launch(device, stream, &recording->steps[i].launch, err);
    return CALL(ok ? err : &(tl_error){0}, end, stream, graph) && ok;
}

static bool create(void *device, const tl_gpu_recording *recording, void **made, tl_error *err) {
    void *stream = NULL;
    if (!tl_library_load_optional(&tl_api_library, &graph_library, err) ||
        !tl_hip_driver.stream_create(device, &stream, err))
        return false;
    hipGraph_t graph = NULL;
    hipGraphExec_t instance = NULL;
    const bool ok = capture(device, stream, recording, &graph, err) &&
                    CALL(err, instantiate, &instance, graph, NULL, NULL, 0);
    if (graph) graphs.destroy.call(graph);
    tl_hip_driver.stream_destroy(device, stream);
    if (ok) *made = instance;
    return ok;
}

static bool replay(void *device, void *graph, void *stream, tl_error *err) {
    return TL_API_CALL(err, make_current, ((const tl_api_device *)device)->context) &&
           CALL(err, launch, graph, stream);
}

static void destroy(void *device, void *graph) {
    tl_api.make_current.call(((const tl_api_device *)device)->context);
    tl_api.device_synchronize.call();
    graphs.destroy_instance.call(graph);
}

const tl_gpu_graphs tl_api_graphs = {support, create, replay, destroy};
