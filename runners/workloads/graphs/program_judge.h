/* Judging a program's outputs. */
#ifndef TL_WORKLOADS_GRAPHS_PROGRAM_JUDGE_H
#define TL_WORKLOADS_GRAPHS_PROGRAM_JUDGE_H

#include "runners/workloads/graphs/program_case.h"
#include <trueline/workload.h>

#define TL_PROGRAM_FIGURES                                                                         \
    "relative_error max_error bias_error mismatches against_error against_max_error "              \
    "top1_disagreement kl perplexity perplexity_growth"

enum { TL_PROGRAM_DRAWS = 5 };

/* The outputs of the reference back end's runs. */
typedef struct tl_program_runs {
    const tl_tensor_list *own;   /* In the program's own dtypes. */
    const tl_tensor_list *truth; /* In f64. If it is NULL, the limits are fixed. */
    /* With other roundings of the same size, which show how much its own error varies. */
    const tl_tensor_list *draws[TL_PROGRAM_DRAWS];
    size_t draw_count;
} tl_program_runs;

void tl_program_measure(const tl_program_call *call, const tl_tensor_list *outputs,
                        const tl_program_runs *runs, tl_verdict *verdict);

/* Stores how far `outputs` are from those of the original program. */
void tl_program_measure_against(const tl_program_call *call, const tl_tensor_list *inputs,
                                const tl_tensor_list *outputs, const tl_tensor_list *original,
                                tl_verdict *verdict);

#endif
