/* Running torch.export's .pt2 files; see docs/reference/workloads/exported-programs.md.
 * A model and what is made from it serve one thread at a time. */
#ifndef TRUELINE_MODEL_H
#define TRUELINE_MODEL_H

#include <trueline/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_model tl_model;     /* A file's program and weights. */
typedef struct tl_session tl_session; /* A model on a device, with the state of its buffers. */
typedef struct tl_binding tl_binding; /* A session's work for one set of input shapes. */

/* Reads the program, but no weight yet. It succeeds whatever operators the program uses. */
bool tl_model_load(const char *path, tl_model **model, tl_error *err);
void tl_model_free(tl_model *model); /* After its sessions. Takes NULL. */

/* The operators that the engine lacks, such as "aten.sort.default". NULL past the last. */
const char *tl_model_unsupported_at(const tl_model *model, size_t index);

/* An input or output that is a number is an i64, f64 or bool tensor of rank 0. Outputs are named
 * "out.N" after their place among all that the program returns; None is left out. */
size_t tl_model_input_count(const tl_model *model);
size_t tl_model_output_count(const tl_model *model);
const char *tl_model_input_name(const tl_model *model, size_t index);
const char *tl_model_output_name(const tl_model *model, size_t index);

/* False if a call certainly leaves its inputs and the model's buffers as they are. */
bool tl_model_has_state(const tl_model *model);

/* Describes every input. The dynamic dimensions, in the order in which they first appear, get
 * `sizes`; those past `count` get the size with which the program was exported. */
bool tl_model_describe_inputs(const tl_model *model, const int64_t *sizes, size_t count,
                              tl_tensor *inputs, tl_error *err);

typedef struct tl_model_outline {
    size_t size;          /* Set it to sizeof(tl_model_outline). */
    tl_error unsupported; /* Why the engine cannot run it, or TL_OK. If so, the rest is a guess. */
    double flops;         /* In the matrix products that every call runs. */
    double read_bytes;    /* Of the weights that those products read. */
    double weight_bytes;  /* Of all weights. */
    tl_dtype narrowest;   /* The least precise of f64, f32, f16 and bf16 that it computes. */
    /* Set it to NULL, or to a flag for each output. One is set if that output carries the
     * arbitrary signs of eigenvectors, as V and X V do, and V D V^T does not. */
    bool *has_free_signs;
} tl_model_outline;

/* Checks the inputs' dtypes and shapes against what was exported, and describes every output, in
 * row-major order. No tensor needs memory. */
bool tl_model_describe(tl_model *model, tl_operands inputs, tl_tensor *outputs,
                       tl_model_outline *outline, tl_error *err);

typedef enum tl_mode {
    TL_MODE_GRAPH, /* Pointwise chains are fused, and each shape is captured once. */
    TL_MODE_EAGER  /* One launch for each operation. */
} tl_mode;

/* TL_E_UNSUPPORTED lists the operators that the engine lacks. */
bool tl_session_create(tl_model *model, tl_device *device, tl_mode mode, tl_stance stance,
                       tl_session **session, tl_error *err);
void tl_session_destroy(tl_session *session); /* After its work has finished. Takes NULL. */

/* Gives the buffers that calls have changed the values that the file holds. */
bool tl_session_reset(tl_session *session, tl_stream *stream, tl_error *err);

/* The binding for inputs of these dtypes and shapes, which belongs to the session. The first time,
 * this does the work that depends on no input, plans the rest, captures it, and waits. */
bool tl_session_bind(tl_session *session, tl_stream *stream, tl_operands inputs,
                     tl_binding **binding, tl_error *err);

/* On the device, and the binding's own: write the inputs before a launch, read the outputs after.
 * A program that changes an input changes this tensor. */
const tl_tensor *tl_binding_input(const tl_binding *binding, size_t index);
const tl_tensor *tl_binding_output(const tl_binding *binding, size_t index);

bool tl_binding_launch(tl_binding *binding, tl_stream *stream, tl_error *err);

/* Waits, and fails with the cause if a launch since the last check met an index out of range, a
 * matrix that eigh cannot solve, or a false assertion. Its outputs then mean nothing. */
bool tl_binding_check(tl_binding *binding, tl_stream *stream, tl_error *err);

/* Binds, copies host `inputs` in, launches and checks. */
bool tl_session_run(tl_session *session, tl_stream *stream, tl_operands inputs,
                    tl_binding **binding, tl_error *err);

typedef struct tl_binding_info {
    size_t size;                 /* sizeof(tl_binding_info) */
    const tl_graph_info *graph;  /* NULL if it runs eagerly. */
    int64_t operations;          /* In a launch, counting those within branches and loops. */
    int64_t constant_operations; /* Done once, when it was bound. */
    int64_t packed_products;     /* Linear layers that read MX weights as they are stored. */
    int64_t tensor_bytes;        /* In inputs, outputs, constants and intermediate values. */
    int64_t peak_bytes;          /* What holds them, since their memory is reused. */
    int64_t weight_bytes;
    double fragmentation; /* Of its pool. */
    double bind_seconds;  /* Capture included. */
} tl_binding_info;

const tl_binding_info *tl_binding_describe(const tl_binding *binding);

#ifdef __cplusplus
}
#endif
#endif
