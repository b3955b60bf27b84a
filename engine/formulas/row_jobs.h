/* What reduce, cumsum, softmax and layer_norm do to a row, and their operands. */
#ifndef TL_FORMULAS_ROW_JOBS_H
#define TL_FORMULAS_ROW_JOBS_H

enum {
    TL_JOB_SUM,
    TL_JOB_MEAN,
    TL_JOB_PROD,
    TL_JOB_MAX,
    TL_JOB_MIN,
    TL_JOB_ARGMAX,
    TL_JOB_ARGMIN,
    TL_JOB_ANY,
    TL_JOB_ALL,
    TL_JOB_VAR,
    TL_JOB_STD,
    TL_JOB_CUMSUM, /* This and those after it write a whole row. */
    TL_JOB_SOFTMAX,
    TL_JOB_LOG_SOFTMAX,
    TL_JOB_LAYER_NORM,
    TL_JOB_RMS_NORM
};

enum { TL_ROW_X, TL_ROW_Y, TL_ROW_WEIGHT, TL_ROW_BIAS, TL_ROW_MEAN, TL_ROW_RSTD, TL_ROW_OPERANDS };

#endif
