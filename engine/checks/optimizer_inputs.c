/* A parameter starts within one step of zero and heads for it, so that each of the first steps
 * changes it by much of its size, even in bf16. */
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/checks/optimizer.h"
#include "engine/formulas/narrow.h"
#include "engine/solvers/optimizer_step.h"

enum { BLOCK = 4096, SCALES = 8, PARALLEL_FROM = 1 << 16 };

static const double USUAL_GRADIENT = 1.5; /* They lie between 1 and 2, times their scale. */

/* Small gradients make `eps` matter. Their squares would be subnormal in f16, and a penalty on the
 * parameter would cancel them. */
static double scale_at(const tl_optimizer *o, tl_dtype dtype, int index) {
    const bool has_penalty = o->weight_decay != 0 && !o->decoupled;
    if (dtype == TL_F16 || has_penalty || o->algorithm == TL_MUON) return index % 2 ? 0.5 : 1;
    return ldexp(1, -3 * index);
}

/* What an element keeps through all draws. */
typedef struct character {
    double sign;
    int scale;
} character;

/* Muon's signs are a Hadamard matrix's, which keeps its iteration well conditioned. Its momentum
 * has others, since the iteration would hide a wrong blend of two parallel matrices. */
static character character_of(const tl_optimizer *o, const tl_tensor *param, int slot,
                              int64_t element, tl_random *lasting) {
    const uint64_t bits = tl_random_next(lasting);
    const bool negative =
        o->algorithm == TL_MUON && slot != TL_SLOT_MEAN
            ? __builtin_parityll((uint64_t)(element / param->shape[1] & element % param->shape[1]))
            : bits & 1;
    return (character){1 - 2 * (double)negative, (int)(bits >> 1 & (SCALES - 1))};
}

static tl_random stream_for(uint64_t seed, size_t parameter, int64_t first, int purpose) {
    const tl_random of_purpose = tl_random_for(seed, (uint64_t)purpose);
    return tl_random_for(tl_random_for(of_purpose.state, parameter).state, (uint64_t)first);
}

static void write_block(const tl_tensor *tensor, int64_t first, int64_t count,
                        const double *values) {
    const int64_t size = (int64_t)tl_dtype_size(tensor->dtype);
    char *row = tl_tensor_is_contiguous(tensor) ? tl_tensor_address(tensor) : NULL;
    for (int64_t i = 0; i < count; i++) {
        void *at = row ? row + (first + i) * size : tl_element_address(tensor, first + i);
        if (size == 2)
            *(uint16_t *)at = tensor->dtype == TL_BF16 ? tl_bf16_of_f32((float)values[i])
                                                       : tl_f16_of_f32((float)values[i]);
        else
            tl_element_write(tensor->dtype, at, values[i]);
    }
}

/* A usual element for a positive gradient `g`, with a parameter as large as its next step. */
static tl_reference_element usual_element(const tl_optimizer *o, const tl_tensor *param,
                                          tl_reference_moment now, double g) {
    const double keep = o->algorithm == TL_ADAM ? o->beta1 : o->momentum;
    const double gain = o->algorithm == TL_SGD ? (1 - o->dampening) / (1 - keep) : 1;
    tl_reference_element usual = {{0}};
    double *x = usual.slots;
    if (now.done > 0) x[TL_SLOT_MEAN] = (o->maximize ? -g : g) * gain * (1 - pow(keep, now.done));
    if (o->algorithm == TL_MUON) x[TL_SLOT_MEAN] = g * (1 - keep) / 2;
    x[TL_SLOT_SQUARES] = g * g * (o->algorithm == TL_ADAM ? 1 - pow(o->beta2, now.done) : now.done);
    /* Even at first, the peak is above the next average of squares for some elements. */
    x[TL_SLOT_PEAK] = g * g * (1 - pow(o->beta2, fmax(now.done, 1)));
    x[TL_SLOT_GRAD] = g * now.grad_scale;
    tl_reference_element stepped = usual;
    stepped.slots[TL_SLOT_SQUARES] += o->initial_sum;
    tl_reference_step(o, TL_F32, now, &stepped, 1);
    x[TL_SLOT_PARAM] = -stepped.slots[TL_SLOT_PARAM];
    if (o->algorithm == TL_MUON)
        x[TL_SLOT_PARAM] = now.lr * tl_muon_stretch(o, param) /
                           sqrt(fmax((double)param->shape[0], (double)param->shape[1]));
    return usual;
}

static void fill_block(const tl_optimizer *o, size_t index, int slot, uint64_t seed, int draw,
                       const double sizes[SCALES], int64_t first) {
    const tl_tensor *tensor = o->slots[slot][index];
    const int64_t left = tl_tensor_elements(tensor) - first, count = left < BLOCK ? left : BLOCK;
    const bool is_signed = slot != TL_SLOT_SQUARES && slot != TL_SLOT_PEAK;
    const double least = slot == TL_SLOT_GRAD ? 1 : slot == TL_SLOT_PARAM ? 0.5 : 2.0 / 3;
    const double base = slot == TL_SLOT_SQUARES ? o->initial_sum : 0;
    tl_random lasting = stream_for(seed, index, first, 0);
    tl_random fresh = stream_for(seed, index, first, 1 + slot + TL_STORED_SLOTS * draw);
    double values[BLOCK];
    for (int64_t i = 0; i < count; i++) {
        const character c = character_of(o, tensor, slot, first + i, &lasting);
        const double size = sizes[c.scale] * least * (1 + tl_random_unit(&fresh));
        values[i] = base + (is_signed ? c.sign * size : size);
    }
    write_block(tensor, first, count, values);
}

static void fill(const tl_optimizer *o, size_t index, int slot, uint64_t seed, int draw,
                 const double sizes[SCALES]) {
    const int64_t count = tl_tensor_elements(o->slots[slot][index]);
#pragma omp parallel for if (count >= PARALLEL_FROM)
    for (int64_t first = 0; first < count; first += BLOCK)
        fill_block(o, index, slot, seed, draw, sizes, first);
}

void tl_optimizer_fill_state(const tl_optimizer *o, uint64_t seed, int64_t done) {
    for (size_t i = 0; i < o->count; i++) {
        const tl_tensor *param = o->slots[TL_SLOT_PARAM][i];
        const float count = done ? (float)(done + (int64_t)(i % 3)) : 0;
        if (o->steps) *(float *)tl_tensor_address(o->steps[i]) = count;
        tl_reference_moment now = tl_reference_moment_of(o, i);
        now.done = count;
        now.skipped = false;
        double sizes[TL_STORED_SLOTS][SCALES];
        for (int k = 0; k < SCALES; k++) {
            const tl_reference_element usual =
                usual_element(o, param, now, USUAL_GRADIENT * scale_at(o, param->dtype, k));
            for (int slot = 0; slot < TL_STORED_SLOTS; slot++) sizes[slot][k] = usual.slots[slot];
        }
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            if (o->slots[slot] && slot != TL_SLOT_GRAD) fill(o, i, slot, seed, 0, sizes[slot]);
    }
}

void tl_optimizer_fill_gradients(const tl_optimizer *o, uint64_t seed, int draw) {
    for (size_t i = 0; i < o->count; i++) {
        const tl_reference_moment now = tl_reference_moment_of(o, i);
        double sizes[SCALES];
        for (int k = 0; k < SCALES; k++)
            sizes[k] = now.grad_scale * scale_at(o, o->slots[TL_SLOT_PARAM][i]->dtype, k);
        if (now.skipped) sizes[0] = sizes[1] = INFINITY; /* What a skipped step is skipped for. */
        fill(o, i, TL_SLOT_GRAD, seed, draw, sizes);
    }
}
