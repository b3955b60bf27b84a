/* A case as its workload set it up: tensors on the host, and steps in the protocol's form. */
#ifndef TL_CASE_CASE_H
#define TL_CASE_CASE_H

#include "engine/base/map.h"
#include "runners/case/wire.h"
#include "runners/host/hash.h"
#include <trueline/workload.h>

struct tl_case {
    const tl_attrs *params;
    uint64_t seed;
    tl_tensor_list *inputs, *outputs; /* A name in both is changed in place. */
    tl_tensor_list *privates;
    tl_tensor_list *temporaries;
    json_object *steps;
    json_object *open; /* The steps whose blocks are being filled, outermost first; or NULL. */
    bool is_later;     /* Its inputs replace another case's while that is timed; see later.h. */
    bool must_vary;    /* For tl_case_vary. */
    bool has_state;
    bool has_ranks; /* Its worker keeps the timeout itself, to say which rank is late. */
    char *file;     /* For this and the next two, see staging.h. */
    tl_case *prelude;
    const char *prelude_backend;
    tl_case *yardsticks[8]; /* Cases that the judge has run, to compare with; or NULL. */

    const struct tl_suite_case *spec; /* The suite's case that it was made for, or NULL. */
    tl_cost cost;                     /* If `setup` fills it, it replaces the planned one. */
    void *memo;                       /* What the workload keeps between calls, or NULL. */
    void (*free_memo)(void *memo);

    tl_map names; /* By the tensor's address, for this many inputs, outputs and temporaries: */
    size_t named_inputs, named_outputs, named_temporaries;

    double cold_seconds; /* What cold caches may add to a call whose loads wait for each other. */

    int judged_calls, call;
    int64_t drift_calls;
    tl_tensor_list
        *inputs_at_fault; /* Those of a later call that was last judged wrong, or NULL. */
};

/* One of tl_case_input, tl_case_output, tl_case_state and so on. */
typedef tl_tensor *tl_case_adder(tl_case *c, const char *name, const tl_tensor *like,
                                 tl_error *err);

/* Returns an empty case that borrows `params`, or NULL on failure. The caller frees it. */
tl_case *tl_case_new(const tl_attrs *params, uint64_t seed, tl_error *err);
void tl_case_free(tl_case *c); /* It takes NULL. */

tl_hash tl_case_input_hash(const tl_case *c);

/* tl_case_step, for an operation whose attributes need no completing. */
bool tl_case_add_step(tl_case *c, const tl_op *op, tl_error *err);

/* Returns the list that the next step joins. The case owns it. */
json_object *tl_case_open_steps(const tl_case *c);

/* Sets `key` of `owner` to the operands' names. */
bool tl_case_name_operands(tl_case *c, json_object *owner, const char *key, tl_operands operands,
                           tl_error *err);

#endif
