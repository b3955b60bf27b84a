/* The workload ABI. A workload makes inputs, describes operations and judges outputs; a worker only
 * executes. Built-in workloads and plug-ins use the same table. The tl_case and tl_verdict
 * functions come from the trueline command, which loads the plug-in. */
#ifndef TRUELINE_WORKLOAD_H
#define TRUELINE_WORKLOAD_H

#include <trueline/op.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TL_WORKLOAD_ABI 3u /* Raised when entries are appended. */

typedef struct tl_case tl_case;
typedef struct tl_verdict tl_verdict;

/* How a call moves memory, which decides the bandwidth that it is held against. */
typedef enum tl_traffic { TL_TRAFFIC_COPY, TL_TRAFFIC_READ, TL_TRAFFIC_UPDATE } tl_traffic;

typedef struct tl_cost {
    size_t size;
    double bytes; /* The least that one call reads and writes. */
    double flops; /* Real additions and multiplications in one call. */
    tl_traffic traffic;
    tl_dtype precision; /* The narrowest in which it may multiply, whose peak applies. */
    double tensors;     /* Bytes in all inputs and outputs. */
    double scratch;     /* Further bytes that making inputs and judging need. */
    double items;       /* Matrices, elements, ... in one call; 0 if that means nothing. */
} tl_cost;

typedef enum tl_workload_kind {
    TL_WORKLOAD_OPERATIONS, /* Its cases are operations that a back end runs. */
    TL_WORKLOAD_EXTERNAL,   /* Its cases are a user's programs. Only built-in workloads are so. */
    TL_WORKLOAD_KERNEL      /* Like the first, but its cases may have any further parameters. */
} tl_workload_kind;

typedef struct tl_workload {
    size_t size;  /* sizeof(tl_workload) */
    uint32_t abi; /* TL_WORKLOAD_ABI */
    const char *name;
    const char *summary;
    const tl_attr_spec *params;
    const char *axis; /* The numeric parameter that plots run along, or NULL. */
    const char *item; /* What tl_cost's `items` counts, such as "matrix", or NULL. */

    /* Runs for every case before anything else does, so it allocates nothing large. It refuses
     * impossible parameters, and corrects in `params` those that a file decides. */
    bool (*plan)(tl_attrs *params, tl_cost *cost, tl_error *err);

    /* Declares the tensors, fills the inputs from tl_case_seed and adds the steps. */
    bool (*setup)(tl_case *c, tl_error *err);

    /* Judges a back end's outputs. False means that judging itself failed. */
    bool (*judge)(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err);

    /* The names that `judge` gives to tl_verdict_measure, with spaces between them. A suite's
     * `tolerance` may name only these. If NULL, its names are not checked. */
    const char *figures;

    /* Optional; see tl_case_series. `renew` precedes each call but the first. The case's state then
     * holds what the back end left, and `renew` may overwrite the other inputs. */
    bool (*renew)(tl_case *c, tl_error *err);

    /* Stores figures on the outputs of a long run of calls on the first inputs. */
    bool (*drift)(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err);

    /* A plug-in leaves these two zero. An external workload has its own functions in place of
     * `setup` and `judge`. */
    tl_workload_kind kind;
    const struct tl_external_workload *external;
} tl_workload;

/* Every parameter is present, and paths are ready to open. */
const tl_attrs *tl_case_params(const tl_case *c);
uint64_t tl_case_seed(const tl_case *c);

/* Host tensors laid out like the dense tensor `like`, and owned by the case. Inputs go to the back
 * end; outputs come from it; a private tensor, such as an expected value, stays with the judge.
 * NULL on failure. */
tl_tensor *tl_case_input(tl_case *c, const char *name, const tl_tensor *like, tl_error *err);
tl_tensor *tl_case_output(tl_case *c, const char *name, const tl_tensor *like, tl_error *err);
tl_tensor *tl_case_private(tl_case *c, const char *name, const tl_tensor *like, tl_error *err);

/* An input that the steps change in place. The judge finds it among the outputs as one call left
 * it, while the tensor returned here keeps its first value. */
tl_tensor *tl_case_state(tl_case *c, const char *name, const tl_tensor *like, tl_error *err);

tl_tensor *tl_case_find(const tl_case *c, const char *name); /* An input or private one, or NULL. */

/* Appends an operation on the case's inputs and outputs. One call runs all the steps in order. */
bool tl_case_step(tl_case *c, const tl_op *op, tl_error *err);

/* A tensor that only carries values between steps. It lives in the worker, and is never judged. */
tl_tensor *tl_case_temporary(tl_case *c, const char *name, const tl_tensor *like, tl_error *err);

/* Each begins a step of two blocks, as <trueline/graph.h> describes them. Steps join the first
 * block until tl_case_end_block, and then the second until it comes again. Only a block's results,
 * and what its steps change in place, may be read after it. */
bool tl_case_begin_cond(tl_case *c, tl_tensor *predicate, tl_operands outputs, tl_error *err);
bool tl_case_begin_while_loop(tl_case *c, tl_operands carried, tl_error *err);
bool tl_case_end_block(tl_case *c, tl_operands results, tl_error *err);

/* After the last step: the worker captures them all in a graph, and a call is one replay. `stance`
 * is one of TL_STANCE_NAMES. */
bool tl_case_capture(tl_case *c, const char *stance, tl_error *err);

/* For `setup`. Has each back end make `judged` calls in turn, each from the state that it left in
 * the call before. `judge` follows each, and finds that call's inputs in the case. Then, unless
 * `drifting` is zero, that many calls start again from the first inputs, and `drift` follows the
 * last. Timing always starts from the first inputs. */
void tl_case_series(tl_case *c, int judged, int64_t drifting);
int tl_case_call(const tl_case *c); /* The one being renewed or judged, from 0. */

/* Stores an error figure. Above `limit` (or the case's own tolerance), or NaN, the result is wrong;
 * `where` (may be NULL) then says in which part. With a limit of INFINITY it is only stored. Of
 * several values under one name, the largest is kept. */
void tl_verdict_measure(tl_verdict *verdict, const char *name, double value, double limit,
                        const char *where);
void tl_verdict_wrong(tl_verdict *verdict, const char *format, ...) TL_PRINTF(2, 3);

/* A workload plug-in exports this. The list ends with NULL. */
__attribute__((visibility("default"))) const tl_workload *const *tl_workload_entry(void);

#ifdef __cplusplus
}
#endif
#endif
