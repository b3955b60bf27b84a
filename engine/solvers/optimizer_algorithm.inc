/* Included once for each precision, with `number` and NAMED defined. */

static number NAMED(gradient)(const tl_optimizer *o, tl_reference_moment now, const double *x) {
    number g = (number)x[TL_SLOT_GRAD] / now.grad_scale;
    if (o->maximize) g = -g;
    if (o->weight_decay != 0 && !o->decoupled) g += (number)o->weight_decay * x[TL_SLOT_PARAM];
    return g;
}

static void NAMED(adam)(const tl_optimizer *o, tl_reference_moment now,
                        tl_reference_element *elements, int64_t count) {
    const number beta1 = o->beta1, beta2 = o->beta2, lr = now.lr;
    const number correction1 = (number)(1 - powl(beta1, now.done + 1));
    const number correction2 = (number)(1 - powl(beta2, now.done + 1));
    for (int64_t i = 0; i < count; i++) {
        double *x = elements[i].slots;
        const number g = NAMED(gradient)(o, now, x);
        const number mean = beta1 * x[TL_SLOT_MEAN] + (1 - beta1) * g;
        const number squares = beta2 * x[TL_SLOT_SQUARES] + (1 - beta2) * g * g;
        const bool keeps_peak = o->amsgrad && (x[TL_SLOT_PEAK] > squares || isnan(x[TL_SLOT_PEAK]));
        const number peak = keeps_peak ? x[TL_SLOT_PEAK] : squares;
        number p = x[TL_SLOT_PARAM];
        if (o->decoupled) p *= 1 - lr * o->weight_decay;
        p -= lr / correction1 * mean / (sqrt(peak / correction2) + o->eps);
        x[TL_SLOT_PARAM] = (double)p;
        x[TL_SLOT_MEAN] = (double)mean;
        x[TL_SLOT_SQUARES] = (double)squares;
        x[TL_SLOT_PEAK] = (double)peak;
    }
}

static void NAMED(sgd)(const tl_optimizer *o, tl_reference_moment now,
                       tl_reference_element *elements, int64_t count) {
    const number momentum = o->momentum, dampening = o->dampening;
    for (int64_t i = 0; i < count; i++) {
        double *x = elements[i].slots;
        number g = NAMED(gradient)(o, now, x);
        if (momentum != 0) {
            const number buffer =
                now.done == 0 ? g : momentum * x[TL_SLOT_MEAN] + (1 - dampening) * g;
            g = o->nesterov ? g + momentum * buffer : buffer;
            x[TL_SLOT_MEAN] = (double)buffer;
        }
        x[TL_SLOT_PARAM] = (double)(x[TL_SLOT_PARAM] - now.lr * g);
    }
}

static void NAMED(adagrad)(const tl_optimizer *o, tl_reference_moment now,
                           tl_reference_element *elements, int64_t count) {
    const number lr = now.lr / (1 + (number)now.done * o->lr_decay);
    for (int64_t i = 0; i < count; i++) {
        double *x = elements[i].slots;
        const number g = NAMED(gradient)(o, now, x), sum = x[TL_SLOT_SQUARES] + g * g;
        x[TL_SLOT_PARAM] = (double)(x[TL_SLOT_PARAM] - lr * g / (sqrt(sum) + o->eps));
        x[TL_SLOT_SQUARES] = (double)sum;
    }
}

static void NAMED(step)(const tl_optimizer *o, tl_reference_moment now,
                        tl_reference_element *elements, int64_t count) {
    if (o->algorithm == TL_ADAM) NAMED(adam)(o, now, elements, count);
    if (o->algorithm == TL_SGD) NAMED(sgd)(o, now, elements, count);
    if (o->algorithm == TL_ADAGRAD) NAMED(adagrad)(o, now, elements, count);
}

#undef number
#undef NAMED
