/* A figure other than time that both sides of a gate report: memory, a size, a count or a rate. */
#ifndef TL_RESULTS_COMPARE_GATED_FIGURE_H
#define TL_RESULTS_COMPARE_GATED_FIGURE_H

#include "results/compare/sequence.h"

typedef struct tl_figure_kind {
    const char *name, *unit; /* The unit may be "". */
    bool higher_is_better;
    double threshold;
    double least_change; /* A smaller one is no change, whatever its ratio. */
    bool is_exact;       /* It has no noise, so that one pair decides. */
    bool is_the_case;    /* The case has no time, and this is its result. */
    /* It is the same as soon as its estimate is, for it is too noisy to wait for a bound. */
    bool is_rough;
} tl_figure_kind;

/* It owns its kind's texts. */
typedef struct tl_gated_figure {
    tl_figure_kind kind;
    tl_sequence worsening; /* Pairs of 1 and the factor by which head is worse. */
    double *base, *head;   /* The values as they were reported. */
} tl_gated_figure;

/* These return false if memory ran out. The values are finite, and may be zero or negative. */
bool tl_gated_figure_init(tl_gated_figure *figure, const tl_figure_kind *kind);
bool tl_gated_figure_add(tl_gated_figure *figure, double base, double head);
void tl_gated_figure_clear(tl_gated_figure *figure);

/* "Slower" stands for worse, and "faster" for better. */
tl_finding tl_gated_figure_finding(const tl_gated_figure *figure, double risk);

/* Returns how far beyond its threshold an undecided figure seems to lie, as a logarithm, or 0. */
double tl_gated_figure_suspicion(const tl_gated_figure *figure, double risk);

typedef struct tl_figure_standard {
    double risk;
    double leaning; /* The chance for tl_sequence_leans once measuring has ended; 0 before. */
} tl_figure_standard;

/* Adds the figure to the change's, and makes the change's verdict no better than the figure's. */
void tl_gated_figure_judge(const tl_gated_figure *figure, tl_figure_standard standard,
                           tl_change *change);

#endif
