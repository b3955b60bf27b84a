#include "normal_tail.h"

#include <math.h>
#include <pthread.h>

static tl_tail_table table;

/* Interpolates at Chebyshev's points, in powers of the distance from `centre`. */
static void fit(double centre, double powers[TL_TAIL_TERMS]) {
    double points[TL_TAIL_TERMS];
    for (int i = 0; i < TL_TAIL_TERMS; i++) {
        points[i] = TL_TAIL_STEP / 2 * cos(M_PI * (i + 0.5) / TL_TAIL_TERMS);
        powers[i] = erfc((centre + points[i]) * M_SQRT1_2) / 2;
    }
    /* Newton's divided differences, which are then multiplied out. */
    for (int order = 1; order < TL_TAIL_TERMS; order++)
        for (int i = TL_TAIL_TERMS - 1; i >= order; i--)
            powers[i] = (powers[i] - powers[i - 1]) / (points[i] - points[i - order]);
    for (int point = TL_TAIL_TERMS - 2; point >= 0; point--)
        for (int i = point; i < TL_TAIL_TERMS - 1; i++) powers[i] -= points[point] * powers[i + 1];
}

static void fill_table(void) {
    for (int piece = 0; piece < TL_TAIL_PIECES; piece++) {
        double powers[TL_TAIL_TERMS];
        fit(piece * TL_TAIL_STEP, powers);
        for (int i = 0; i < TL_TAIL_TERMS; i++) table.terms[i][piece] = (float)powers[i];
    }
}

const tl_tail_table *tl_tail_table_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &table;
}
