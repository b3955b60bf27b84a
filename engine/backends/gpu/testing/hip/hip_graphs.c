/* Stream capture and graphs in the stand-in for libamdhip64. */
#include "engine/backends/gpu/testing/runtime/runtime_graphs.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

static sim_status begin_capture(sim_stream *stream) {
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    if (stream->recording) return sim_violation(SIM_INVALID_VALUE, "it is capturing already");
    stream->recording = sim_script_new();
    return SIM_OK;
}

/* Even a call that fails ends the capture, and then gives no graph. */
static sim_status end_capture(sim_stream *stream, hipGraph_t *graph, bool fails) {
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    if (!stream->recording) return sim_violation(SIM_INVALID_VALUE, "it is not capturing");
    sim_graph *made = fails ? NULL : sim_new(SIM_GRAPH, stream->object.context, sizeof *made);
    if (made)
        made->script = stream->recording;
    else
        sim_script_release(stream->recording);
    stream->recording = NULL;
    *graph = (hipGraph_t)made;
    return SIM_OK;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between releases.
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    return GRAPH_CALL(mode > hipStreamCaptureModeRelaxed ? SIM_INVALID_VALUE
                                                         : begin_capture((sim_stream *)stream));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
    const bool fails = sim_begin(__func__);
    return sim_vendor_code(sim_end(end_capture((sim_stream *)stream, graph, fails)));
}

hipError_t hipGraphInstantiate(hipGraphExec_t *made, hipGraph_t graph, hipGraphNode_t *at_fault,
                               char *log, size_t log_size) { // NOLINT: the vendor's signature.
    (void)at_fault, (void)log, (void)log_size;
    return GRAPH_CALL(sim_graph_instantiate(graph, made));
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    return GRAPH_CALL(sim_graph_launch(instance, stream));
}

hipError_t hipGraphDestroy(hipGraph_t doomed) {
    return GRAPH_CALL_ANYWAY(sim_graph_destroy(doomed, SIM_GRAPH));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t doomed) {
    return GRAPH_CALL_ANYWAY(sim_graph_destroy(doomed, SIM_GRAPH_INSTANCE));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
