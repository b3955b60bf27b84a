#include "engine/backends/gpu/testing/runtime/runtime_graphs.h"
#include <string.h>

sim_status sim_graph_instantiate(const void *graph, void *instance) {
    const sim_graph *model = graph;
    SIM_TRY(sim_check_current(model, SIM_GRAPH));
    SIM_TRY(sim_script_check(model->script));
    sim_graph *made = sim_new(SIM_GRAPH_INSTANCE, model->object.context, sizeof *made);
    made->script = model->script;
    made->script->owners++;
    memcpy(instance, &made, sizeof(void *));
    return SIM_OK;
}

static void run_instance(void *data) { sim_script_run((*(sim_graph **)data)->script); }

sim_status sim_graph_launch(void *instance, void *stream) {
    SIM_TRY(sim_check_current(instance, SIM_GRAPH_INSTANCE));
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    SIM_TRY(sim_script_check(((sim_graph *)instance)->script));
    sim_enqueue(stream, &(sim_work){run_instance, &instance, sizeof instance, .uses = {instance}});
    return SIM_OK;
}

/* CUDA would let a running instance go; HIP before 6.2 would not. */
sim_status sim_graph_destroy(void *handle, sim_kind kind) {
    SIM_TRY(sim_check_current(handle, kind));
    sim_script *script = ((sim_graph *)handle)->script;
    SIM_TRY(sim_delete(handle));
    sim_script_release(script);
    return SIM_OK;
}
