/* Steps whose attributes come from a case's parameters, and whose outputs from their definitions.
 */
#ifndef TL_WORKLOADS_STEP_H
#define TL_WORKLOADS_STEP_H

#include <trueline/workload.h>

enum { TL_STEP_OPERANDS = 8 };

typedef struct tl_step_operands {
    const char *names[TL_STEP_OPERANDS];
    tl_tensor layouts[TL_STEP_OPERANDS];
    tl_tensor *at[TL_STEP_OPERANDS]; /* The layouts until the step is declared, then the case's. */
} tl_step_operands;

/* One operation as a workload describes it, for both `plan` and `setup`. `op` points into the rest,
 * so a step must not be copied. */
typedef struct tl_step {
    tl_op op;
    const tl_op_def *def;
    tl_attrs *attrs;
    tl_step_operands inputs, outputs;
} tl_step;

/* Begins a step of the operation `op`. Each attribute is the parameter of its name if `params` (may
 * be NULL) has one, and otherwise its default. Clear the step afterwards, even if this fails. */
bool tl_step_begin(tl_step *s, const char *op, const tl_attrs *params, tl_error *err);
void tl_step_clear(tl_step *s);

/* Appends an input, and returns its layout for the caller to fill in. */
tl_tensor *tl_step_add_input(tl_step *s, const char *name);

/* Has the definition check the step and describe its outputs. Call it after the last input. */
bool tl_step_describe(tl_step *s, tl_error *err);

double tl_step_input_bytes(const tl_step *s);
double tl_step_output_bytes(const tl_step *s);

/* Gives the case the step and its tensors. The caller then fills `inputs.at`. */
bool tl_step_declare(tl_step *s, tl_case *c, tl_error *err);

/* Makes the step's inputs those that the case has under their names. Call it in place of
 * tl_step_declare. */
void tl_step_bind(tl_step *s, const tl_case *c);

/* Appends an operation on tensors that the case has already, with attributes as above. */
bool tl_step_add(tl_case *c, const tl_op *op, tl_error *err);

#endif
