/* What the CPU's and the GPUs' optimizer kernels plan alike. */
#include "engine/ops/optimizers/optimizer.h"
#include <math.h>
#include <stdlib.h>

static int own_stages(const tl_optimizer *o) {
    const int divisor = TL_STAGE_SQUARES | TL_STAGE_FLOOR |
                        (o->amsgrad ? TL_STAGE_PEAK | TL_STAGE_ROOT_OF_PEAK : TL_STAGE_ROOT);
    if (o->algorithm == TL_ADAM) return TL_STAGE_MEAN | divisor | TL_STAGE_ADDCDIV_MEAN;
    if (o->algorithm == TL_ADAGRAD) return divisor | TL_STAGE_ADDCDIV_SLOPE;
    if (o->algorithm == TL_MUON) return 0;
    if (o->momentum == 0) return TL_STAGE_ADD_SLOPE;
    return TL_STAGE_MEAN |
           (o->nesterov ? TL_STAGE_LOOK_AHEAD | TL_STAGE_ADD_SLOPE : TL_STAGE_ADD_MEAN);
}

int tl_optimizer_stages(const tl_optimizer *o, double hyper[TL_HYPERS]) {
    const bool adam = o->algorithm == TL_ADAM;
    hyper[TL_HYPER_LR] = o->lr;
    hyper[TL_HYPER_LR_DECAY] = o->lr_decay;
    hyper[TL_HYPER_WEIGHT_DECAY] = o->weight_decay;
    hyper[TL_HYPER_SIGN] = o->maximize ? -1 : 1;
    hyper[TL_HYPER_MEAN_KEEP] = adam ? o->beta1 : o->momentum;
    hyper[TL_HYPER_MEAN_GAIN] =
        1 - (o->algorithm == TL_SGD ? o->dampening : hyper[TL_HYPER_MEAN_KEEP]);
    hyper[TL_HYPER_SQUARES_KEEP] = adam ? o->beta2 : 1;
    hyper[TL_HYPER_SQUARES_GAIN] = adam ? 1 - o->beta2 : 1;
    hyper[TL_HYPER_EPS] = o->eps;
    const int decay = o->weight_decay == 0 ? 0 : o->decoupled ? TL_STAGE_SHRINK : TL_STAGE_PENALTY;
    return TL_STAGE_UNSCALE | decay | own_stages(o);
}

double tl_muon_stretch(const tl_optimizer *o, const tl_tensor *param) {
    const double rows = (double)param->shape[0], columns = (double)param->shape[1];
    if (o->match_rms_adamw) return 0.2 * sqrt(fmax(rows, columns));
    return sqrt(o->spectral_unclamped ? rows / columns : fmax(1, rows / columns));
}

static int by_stride(const void *left, const void *right) {
    const int64_t a = llabs(((const tl_optimizer_dim *)left)->strides[TL_SLOT_PARAM]);
    const int64_t b = llabs(((const tl_optimizer_dim *)right)->strides[TL_SLOT_PARAM]);
    return (a > b) - (a < b);
}

static bool continues(const tl_optimizer_dim *inner, const tl_optimizer_dim *outer) {
    for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
        if (outer->strides[slot] != inner->strides[slot] * inner->size) return false;
    return true;
}

int tl_optimizer_dims(const tl_optimizer *o, size_t index, tl_optimizer_dim dims[TL_MAX_RANK]) {
    const tl_tensor *param = o->slots[TL_SLOT_PARAM][index];
    if (tl_tensor_elements(param) <= 1) return 0;
    int count = 0, rank = 1;
    for (int dim = 0; dim < param->rank; dim++) {
        if (param->shape[dim] == 1) continue;
        dims[count].size = param->shape[dim];
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            dims[count].strides[slot] =
                (o->slots[slot] ? o->slots[slot][index] : param)->strides[dim];
        count++;
    }
    qsort(dims, (size_t)count, sizeof *dims, by_stride);
    for (int dim = 1; dim < count; dim++) {
        if (continues(&dims[rank - 1], &dims[dim]))
            dims[rank - 1].size *= dims[dim].size;
        else
            dims[rank++] = dims[dim];
    }
    for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
        if (dims[0].strides[slot] != 1) return rank;
    return rank == 1 ? 0 : rank;
}
