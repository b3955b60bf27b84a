/* The exit statuses of the command. Of two that are not good, the lower one is reported. */
#ifndef TL_RESULTS_BASE_STATUS_H
#define TL_RESULTS_BASE_STATUS_H

enum {
    TL_EXIT_GOOD,
    TL_EXIT_WRONG, /* A regression or a wrong result. */
    TL_EXIT_USAGE,
    TL_EXIT_UNMEASURED,
    TL_EXIT_INCONCLUSIVE
};

static inline int tl_worse_status(int a, int b) {
    if (a == TL_EXIT_GOOD) return b;
    if (b == TL_EXIT_GOOD) return a;
    return a < b ? a : b;
}

#endif
