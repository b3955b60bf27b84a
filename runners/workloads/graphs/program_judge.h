/* Judging a program's outputs. */
#ifndef TL_WORKLOADS_GRAPHS_PROGRAM_JUDGE_H
#define TL_WORKLOADS_GRAPHS_PROGRAM_JUDGE_H

#include "runners/workloads/graphs/program_case.h"
#include <trueline/workload.h>

#define TL_PROGRAM_FIGURES                                                                         \
    "relative_error max_error bias_error mismatches against_error against_max_error "              \
    "top1_disagreement"

/* Judges `outputs` by the reference's: `own` in the program's dtypes, and `truth` in f64. If that
 * is NULL, the limits are fixed by the least precise dtype that the program computes in. */
void tl_program_measure(const tl_program_call *call, const tl_tensor_list *outputs,
                        const tl_tensor_list *own, const tl_tensor_list *truth,
                        tl_verdict *verdict);

/* Stores how far `outputs` are from those of the original program. */
void tl_program_measure_against(const tl_program_call *call, const tl_tensor_list *outputs,
                                const tl_tensor_list *original, tl_verdict *verdict);

#endif
