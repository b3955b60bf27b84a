/* The stages of which every optimizer's step is made. A fused step takes an element through all of
 * its stages at once; an unfused one takes whole tensors through one stage after another. */
#ifndef TL_FORMULAS_OPTIMIZER_STAGES_H
#define TL_FORMULAS_OPTIMIZER_STAGES_H

/* What an element has. The first TL_STORED_SLOTS are operands, and the rest temporary. */
enum {
    TL_SLOT_PARAM,
    TL_SLOT_GRAD,
    TL_SLOT_MEAN,    /* exp_avg or momentum_buffer */
    TL_SLOT_SQUARES, /* exp_avg_sq or sum */
    TL_SLOT_PEAK,    /* max_exp_avg_sq */
    TL_SLOT_SLOPE,   /* The gradient after scaling and weight decay. */
    TL_SLOT_DIVISOR,
    TL_SLOTS,
    TL_STORED_SLOTS = TL_SLOT_SLOPE
};

/* In the order in which they run. */
enum {
    TL_STAGE_UNSCALE = 1 << 0,
    TL_STAGE_PENALTY = 1 << 1,
    TL_STAGE_SHRINK = 1 << 2,
    TL_STAGE_MEAN = 1 << 3,
    TL_STAGE_LOOK_AHEAD = 1 << 4,
    TL_STAGE_SQUARES = 1 << 5,
    TL_STAGE_PEAK = 1 << 6,
    TL_STAGE_ROOT = 1 << 7,
    TL_STAGE_ROOT_OF_PEAK = 1 << 8,
    TL_STAGE_FLOOR = 1 << 9,
    TL_STAGE_ADD_SLOPE = 1 << 10,
    TL_STAGE_ADD_MEAN = 1 << 11,
    TL_STAGE_ADDCDIV_SLOPE = 1 << 12,
    TL_STAGE_ADDCDIV_MEAN = 1 << 13,
    TL_STAGES = 14,
    TL_STAGE_MOVE =
        TL_STAGE_ADD_SLOPE | TL_STAGE_ADD_MEAN | TL_STAGE_ADDCDIV_SLOPE | TL_STAGE_ADDCDIV_MEAN
};

/* The numbers that a plan fixes. */
enum {
    TL_HYPER_LR,
    TL_HYPER_LR_DECAY,
    TL_HYPER_WEIGHT_DECAY,
    TL_HYPER_SIGN,
    TL_HYPER_MEAN_KEEP,
    TL_HYPER_MEAN_GAIN,
    TL_HYPER_SQUARES_KEEP,
    TL_HYPER_SQUARES_GAIN,
    TL_HYPER_EPS,
    TL_HYPERS
};

#define TL_SLOT_IF(slot, stages, any) ((stages) & (any) ? 1 << TL_SLOT_##slot : 0)

/* Sets of slots, a bit for each: those that some of `s` write, and those that some read. */
#define TL_STAGES_WRITE(s)                                                                         \
    (TL_SLOT_IF(PARAM, s, TL_STAGE_SHRINK | TL_STAGE_MOVE) | TL_SLOT_IF(MEAN, s, TL_STAGE_MEAN) |  \
     TL_SLOT_IF(SQUARES, s, TL_STAGE_SQUARES) | TL_SLOT_IF(PEAK, s, TL_STAGE_PEAK) |               \
     TL_SLOT_IF(SLOPE, s, TL_STAGE_UNSCALE | TL_STAGE_PENALTY | TL_STAGE_LOOK_AHEAD) |             \
     TL_SLOT_IF(DIVISOR, s, TL_STAGE_ROOT | TL_STAGE_ROOT_OF_PEAK | TL_STAGE_FLOOR))

#define TL_STAGES_READ(s)                                                                          \
    (TL_SLOT_IF(PARAM, s, TL_STAGE_PENALTY | TL_STAGE_SHRINK | TL_STAGE_MOVE) |                    \
     TL_SLOT_IF(GRAD, s, TL_STAGE_UNSCALE) |                                                       \
     TL_SLOT_IF(MEAN, s,                                                                           \
                TL_STAGE_MEAN | TL_STAGE_LOOK_AHEAD | TL_STAGE_ADD_MEAN | TL_STAGE_ADDCDIV_MEAN) | \
     TL_SLOT_IF(SQUARES, s, TL_STAGE_SQUARES | TL_STAGE_PEAK | TL_STAGE_ROOT) |                    \
     TL_SLOT_IF(PEAK, s, TL_STAGE_PEAK | TL_STAGE_ROOT_OF_PEAK) |                                  \
     TL_SLOT_IF(SLOPE, s,                                                                          \
                TL_STAGE_PENALTY | TL_STAGE_MEAN | TL_STAGE_LOOK_AHEAD | TL_STAGE_SQUARES |        \
                    TL_STAGE_ADD_SLOPE | TL_STAGE_ADDCDIV_SLOPE) |                                 \
     TL_SLOT_IF(DIVISOR, s, TL_STAGE_FLOOR | TL_STAGE_ADDCDIV_SLOPE | TL_STAGE_ADDCDIV_MEAN))

#define TL_STORED_SET ((1 << TL_STORED_SLOTS) - 1)

#endif
