/* The optimizers' arithmetic, for CPU and GPU alike. It uses only operations that IEEE 754 rounds
 * correctly, so every device that follows the standard gives the same bits.
 *
 * The includer supplies `real` with tl_fma and tl_sqrt. To compute on vectors it defines
 * TL_NUMBER as their type, with number_of, number_fma, number_sqrt and number_max. */
#ifndef TL_FORMULAS_OPTIMIZER_H
#define TL_FORMULAS_OPTIMIZER_H

#include "host.h"
#include "narrow.h"
#include "optimizer_stages.h"

#ifndef TL_NUMBER
#define TL_NUMBER real
#define TL_NUMBER_FUNCTION TL_FUNCTION
#define number_of(x) (x)
#define number_fma tl_fma
#define number_sqrt tl_sqrt
TL_FUNCTION real number_max(real a, real b) { return b > a || b != b ? b : a; }
#endif

/* What one step of one tensor multiplies by. */
typedef struct tl_step_factors {
    real grad_gain, penalty, param_keep;
    real mean_keep, mean_gain, momentum;
    real squares_keep, squares_gain;
    real root_gain, eps, rate;
} tl_step_factors;

/* 1 - (1 - gain)^count by squaring. The complement keeps its precision where 1 - pow(beta, count)
 * would cancel, and pow differs from library to library. */
TL_FUNCTION real tl_bias_correction(real gain, u32 count) {
    real sum = 0;
    for (; count; count >>= 1) {
        if (count & 1) sum = tl_fma(gain, 1 - sum, sum);
        gain = tl_fma(gain, 1 - gain, gain);
    }
    return sum;
}

/* `stages` is the whole step, and `done` the steps that the tensor has made before it. */
TL_FUNCTION tl_step_factors tl_factors_of_step(i32 stages, TL_GLOBAL const real *hyper, real lr,
                                               real grad_scale, float done) {
    tl_step_factors f;
    f.grad_gain = hyper[TL_HYPER_SIGN] / grad_scale;
    f.penalty = hyper[TL_HYPER_WEIGHT_DECAY];
    f.param_keep = stages & TL_STAGE_SHRINK ? tl_fma(-lr, f.penalty, (real)1) : 1;
    f.mean_keep = f.momentum = hyper[TL_HYPER_MEAN_KEEP];
    f.mean_gain = hyper[TL_HYPER_MEAN_GAIN];
    f.squares_keep = hyper[TL_HYPER_SQUARES_KEEP];
    f.squares_gain = hyper[TL_HYPER_SQUARES_GAIN];
    f.root_gain = 1;
    f.eps = hyper[TL_HYPER_EPS];
    f.rate = -lr;
    if (stages & TL_STAGE_ADDCDIV_MEAN) { /* Adam */
        const u32 count = (done >= 0 && done < 0x1p31f ? (u32)done : 1u << 31) + 1;
        f.rate /= tl_bias_correction(f.mean_gain, count);
        f.root_gain = 1 / tl_sqrt(tl_bias_correction(f.squares_gain, count));
    } else if (stages & TL_STAGE_ADDCDIV_SLOPE) { /* Adagrad */
        f.rate /= tl_fma((real)done, hyper[TL_HYPER_LR_DECAY], (real)1);
    } else if (done == 0) { /* SGD's momentum starts as the gradient itself. */
        f.mean_keep = 0;
        f.mean_gain = 1;
    }
    return f;
}

/* Takes one element's slots `x` through `stages`. */
TL_NUMBER_FUNCTION void tl_run_stages(i32 stages, const tl_step_factors *f, TL_NUMBER *x) {
    TL_NUMBER p = x[TL_SLOT_PARAM], mean = x[TL_SLOT_MEAN], squares = x[TL_SLOT_SQUARES];
    TL_NUMBER peak = x[TL_SLOT_PEAK], slope = x[TL_SLOT_SLOPE], divisor = x[TL_SLOT_DIVISOR];
    if (stages & TL_STAGE_UNSCALE) slope = f->grad_gain * x[TL_SLOT_GRAD];
    if (stages & TL_STAGE_PENALTY) slope = number_fma(number_of(f->penalty), p, slope);
    if (stages & TL_STAGE_SHRINK) p = f->param_keep * p;
    if (stages & TL_STAGE_MEAN)
        mean = number_fma(number_of(f->mean_keep), mean, f->mean_gain * slope);
    if (stages & TL_STAGE_LOOK_AHEAD) slope = number_fma(number_of(f->momentum), mean, slope);
    if (stages & TL_STAGE_SQUARES)
        squares = number_fma(f->squares_gain * slope, slope, f->squares_keep * squares);
    if (stages & TL_STAGE_PEAK) peak = number_max(peak, squares);
    if (stages & (TL_STAGE_ROOT | TL_STAGE_ROOT_OF_PEAK))
        divisor = number_sqrt(stages & TL_STAGE_ROOT ? squares : peak);
    if (stages & TL_STAGE_FLOOR)
        divisor = number_fma(divisor, number_of(f->root_gain), number_of(f->eps));
    TL_NUMBER direction = stages & (TL_STAGE_ADD_MEAN | TL_STAGE_ADDCDIV_MEAN) ? mean : slope;
    if (stages & (TL_STAGE_ADDCDIV_SLOPE | TL_STAGE_ADDCDIV_MEAN)) direction = direction / divisor;
    if (stages & TL_STAGE_MOVE) p = number_fma(number_of(f->rate), direction, p);
    x[TL_SLOT_PARAM] = p;
    x[TL_SLOT_MEAN] = mean;
    x[TL_SLOT_SQUARES] = squares;
    x[TL_SLOT_PEAK] = peak;
    x[TL_SLOT_SLOPE] = slope;
    x[TL_SLOT_DIVISOR] = divisor;
}

/* Muon, before its iteration: updates `*mean`, and gives what is to be made orthogonal. */
TL_NUMBER_FUNCTION TL_NUMBER tl_muon_direction(const tl_step_factors *f, bool nesterov,
                                               TL_NUMBER grad, TL_NUMBER *mean) {
    const TL_NUMBER share = f->mean_gain * (f->grad_gain * grad);
    *mean = number_fma(number_of(f->mean_keep), *mean, share);
    return nesterov ? number_fma(number_of(f->mean_keep), *mean, share) : *mean;
}

/* What the direction is divided by. PyTorch has it in bf16. */
TL_FUNCTION float tl_muon_norm(float norm, float eps) {
    return tl_f32_of_bf16(tl_bf16_of_f32(norm < eps ? eps : norm));
}

/* After the iteration. `stretch` adjusts the learning rate to the matrix's shape. */
TL_NUMBER_FUNCTION TL_NUMBER tl_muon_move(const tl_step_factors *f, real stretch, TL_NUMBER p,
                                          TL_NUMBER orthogonal) {
    return number_fma(number_of(f->rate * stretch), orthogonal, f->param_keep * p);
}

#endif
