/* Hard inputs, which are made by changing the user's own. */
#ifndef TL_WORKLOADS_KERNEL_HARD_H
#define TL_WORKLOADS_KERNEL_HARD_H

#include "runners/case/case.h"

enum { TL_HARD_KINDS = 10, TL_HARD_STRENGTHS = 3 };

typedef struct tl_hard_kind {
    const char *family; /* The word by which `hard` chooses it. */
    const char *title;  /* It follows "on inputs" in a message. */
    /* Changes a tensor of floats. It is NULL where `strengths[0]` is the number of a layout. */
    void (*change)(const tl_tensor *x, double strength, uint64_t seed);
    /* They are tried in turn until the reference copes. A zero ends them. */
    double strengths[TL_HARD_STRENGTHS];
} tl_hard_kind;

typedef struct tl_hard_choice {
    const tl_hard_kind *at[TL_HARD_KINDS];
    int count;
} tl_hard_choice;

/* Reads the parameter `hard`. */
bool tl_hard_choose(const char *text, tl_hard_choice *choice, tl_error *err);

/* Fails if the parameter `vary` names something that is not among the case's inputs of floats. */
bool tl_hard_check_names(const tl_case *c, tl_error *err);

/* Changes the case's inputs. It returns false if that makes one of them overflow. */
bool tl_hard_apply(const tl_hard_kind *kind, double strength, const tl_case *c);

/* Moves each number of the inputs by about its last place, so that all that follows is rounded
 * anew. Equal numbers stay equal, and zeros stay. */
void tl_jiggle(const tl_case *c, uint64_t seed);

#endif
