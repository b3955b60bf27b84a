/* A case that runs a .pt2, for the program workload and for `apply`. */
#ifndef TL_WORKLOADS_GRAPHS_PROGRAM_CASE_H
#define TL_WORKLOADS_GRAPHS_PROGRAM_CASE_H

#include "runners/case/case.h"
#include <trueline/model.h>

#define TL_PROGRAM_MODE_SPEC                                                                       \
    {                                                                                              \
        "mode", TL_ATTR_TEXT, "graph", "replay a graph, or launch each operation",                 \
            .choices = "graph eager"                                                               \
    }
#define TL_PROGRAM_STANCE_SPEC                                                                     \
    {                                                                                              \
        "stance", TL_ATTR_TEXT, "allow_breaks", "what a graph break does",                         \
            .choices = TL_STANCE_NAMES                                                             \
    }

extern const tl_workload tl_workload_program;

/* A model, and the layouts of one call. Start as {0}; tl_program_call_clear follows. */
typedef struct tl_program_call {
    const char *path;
    tl_model *model;
    tl_tensor *inputs, *outputs, **input_list;
    size_t input_count, output_count;
    tl_model_outline outline;
    bool is_widened; /* Its step asks the worker to compute in f64, */
    double dither;   /* and with this, as tl_model_widen takes it. */
} tl_program_call;

bool tl_program_call_open(tl_program_call *call, const char *path, tl_error *err);
void tl_program_call_clear(tl_program_call *call);

/* Sets the inputs' layouts from a tensor file's header. */
bool tl_program_call_take_layouts(tl_program_call *call, const char *file, tl_error *err);

/* Checks the inputs' layouts, and fills in the outputs' and the outline. */
bool tl_program_call_describe(tl_program_call *call, tl_error *err);
double tl_program_call_bytes(const tl_program_call *call); /* In inputs and outputs. */

/* Gives the case its tensors and its step. `file`, unless NULL, fills the inputs. */
bool tl_program_call_add(const tl_program_call *call, tl_case *c, const char *mode,
                         const char *stance, const char *file, tl_error *err);

#endif
