/* What graphs have in common in the stand-ins for CUDA and HIP. */
#ifndef TL_GPU_TESTING_RUNTIME_GRAPHS_H
#define TL_GPU_TESTING_RUNTIME_GRAPHS_H

#include "engine/backends/gpu/testing/core/scripts.h"
#include "engine/backends/gpu/testing/runtime/runtime.h"

/* Also an instance, which shares its graph's script. */
typedef struct sim_graph {
    sim_object object;
    sim_script *script;
} sim_graph;

#define GRAPH_CALL(work) sim_vendor_code(SIM_CALL(work))
#define GRAPH_CALL_ANYWAY(work) sim_vendor_code(SIM_CALL_ANYWAY(work))

sim_status sim_graph_instantiate(const void *graph, void *instance);
sim_status sim_graph_launch(void *instance, void *stream);
sim_status sim_graph_destroy(void *handle, sim_kind kind);

#endif
