#include "engine/tests/optimizers/optimizer_rig.h"
#include "engine/base/element.h"
#include <stdio.h>
#include <string.h>

enum { FILLER = 0x5a, MARGIN = 64 };

static void add_tensor(problem *p, parameter spec, int rank, bool is_grad) {
    tl_tensor *t = p->operands[p->count] = &p->tensors[p->count];
    MUST(tl_tensor_init(t, spec.dtype, rank, (int64_t[]){spec.rows, spec.columns}, &err));
    const int64_t size = (int64_t)tl_dtype_size(spec.dtype);
    t->offset = MARGIN + (spec.how == UNALIGNED ? (int64_t)(1 + p->count % 5) * size : 0);
    if (spec.how == ALL_TRANSPOSED || (spec.how == TRANSPOSED_GRAD && is_grad)) {
        t->strides[0] = 1;
        t->strides[1] = spec.rows;
    } else if (spec.how == SPARSE) {
        t->strides[1] = is_grad ? 1 : 2;
        t->strides[0] = -(2 * spec.columns + 3);
        t->offset -= (spec.rows - 1) * t->strides[0] * size;
    }
    const int64_t bytes = p->bytes[p->count++] = (tl_tensor_span(t) / MARGIN + 4) * MARGIN;
    MUST((t->data = aligned_alloc(MARGIN, (size_t)bytes)) || tl_fail_memory(&err));
    memset(t->data, FILLER, (size_t)bytes);
}

static void read_words(problem *p, const char *words) {
    char name[64], value[64];
    int used = 0;
    const tl_op_def *def = NULL;
    cr_assert_eq(sscanf(words, "%63s%n", name, &used), 1);
    MUST((def = tl_op_def_find(name, &err)));
    tl_attrs *given = tl_attrs_new();
    for (words += used; sscanf(words, " %63[^=]=%63s%n", name, value, &used) == 2; words += used)
        MUST(tl_attrs_parse(given, def->attrs, name, value, &err));
    MUST((p->attrs = tl_attrs_complete(given, def->attrs, &err)));
    tl_attrs_free(given);
    p->op = (tl_op){sizeof p->op, def->name, .attrs = p->attrs};
}

problem *problem_new(const char *words, const parameter *list, size_t count, int64_t done,
                     bool scaled) {
    static const double scalars[] = {8, 0, 0.25};
    const size_t most = count * (2 + TL_OPTIMIZER_MOST_STATES) + TL_COUNT(scalars);
    const parameter scalar = {.dtype = TL_F32};
    problem *p = calloc(1, sizeof *p);
    if (!p || !(p->tensors = calloc(most, sizeof *p->tensors)) ||
        !(p->operands = calloc(most, sizeof(tl_tensor *))) ||
        !(p->bytes = calloc(most, sizeof *p->bytes)))
        abort();
    read_words(p, words);
    tl_optimizer_state states[TL_OPTIMIZER_MOST_STATES];
    size_t state_count;
    MUST(tl_optimizer_states(p->op.name, p->attrs, states, &state_count, &err));
    for (size_t i = 0; i < count; i++) add_tensor(p, list[i], 2, true);
    for (size_t i = 0; scaled && i < TL_COUNT(scalars); i++) {
        add_tensor(p, scalar, 0, false);
        tensor_fill(&p->tensors[p->count - 1], scalars[i]);
    }
    p->op.inputs = (tl_operands){p->operands, p->count};
    for (size_t role = 0; role <= state_count; role++) {
        const bool is_count = role > 0 && states[role - 1].is_count;
        for (size_t i = 0; i < count; i++)
            add_tensor(p, is_count ? scalar : list[i], is_count ? 0 : 2, false);
    }
    p->op.in_place = (tl_operands){p->operands + p->op.inputs.count, p->count - p->op.inputs.count};
    MUST(tl_optimizer_read(&p->op, &p->o, &err));
    tl_optimizer_fill_state(&p->o, 5, done);
    tl_optimizer_fill_gradients(&p->o, 5, 0);
    return p;
}

void problem_free(problem *p) {
    for (size_t i = 0; i < p->count; i++) free(p->tensors[i].data);
    tl_attrs_free(p->attrs);
    free(p->tensors);
    free(p->operands);
    free(p->bytes);
    free(p);
}

problem *problem_on_device(const device_rig *rig, problem *p) {
    for (size_t i = 0; i < p->count; i++) {
        const tl_tensor host = p->tensors[i];
        MUST(tl_tensor_allocate(&p->tensors[i], rig->device, &err) &&
             tl_stream_copy(rig->stream, &p->tensors[i], &host, &err));
        free(host.data);
    }
    return p;
}

void problem_fetch_and_free(const device_rig *rig, problem *on_device, const problem *to) {
    for (size_t i = 0; i < on_device->count; i++) {
        MUST(tl_stream_copy(rig->stream, &to->tensors[i], &on_device->tensors[i], &err));
        tl_tensor_free(&on_device->tensors[i]);
    }
    problem_free(on_device);
}

void problem_step(const device_rig *rig, const problem *p) {
    MUST(device_rig_run(rig, &p->op, &err));
}

bool problem_same_bytes(const problem *a, const problem *b) {
    for (size_t i = 0; i < a->count; i++)
        if (memcmp(a->tensors[i].data, b->tensors[i].data, (size_t)a->bytes[i]) != 0) return false;
    return true;
}

static bool has_clean_surroundings(const tl_tensor *tensor, int64_t bytes) {
    tl_tensor copy = *tensor;
    if (!(copy.data = malloc((size_t)bytes))) abort();
    memset(copy.data, FILLER, (size_t)bytes);
    MUST(tl_tensor_copy_host(&copy, tensor, &err));
    const bool clean = memcmp(copy.data, tensor->data, (size_t)bytes) == 0;
    free(copy.data);
    return clean;
}

void problem_expect_right(const problem *before, const problem *after, const char *what) {
    tl_optimizer_errors e;
    MUST(tl_optimizer_measure(&before->o, &after->o, &e, &err));
    const bool has_tensors = before->o.count > 0;
    const bool is_narrow = has_tensors && tl_dtype_size(before->tensors[0].dtype) == 2;
    const double limit = is_narrow && before->tensors[0].dtype == before->tensors[1].dtype ? 1 : 8;
    cr_expect(e.param.value <= limit && e.state.value <= limit && e.count.value == 0 &&
                  e.update.value <= 0.05 && e.entry.value <= 0.3,
              "%s: param %g in tensor %zu, state %g, count %g, update %g, entry %g", what,
              e.param.value, e.param.parameter, e.state.value, e.count.value, e.update.value,
              e.entry.value);
    cr_expect_geq(e.least_move, TL_OPTIMIZER_LEAST_MOVE, "%s moves by %g", what, e.least_move);
    bool clean = true;
    for (size_t i = 0; i < after->count; i++)
        clean = clean && (i < after->op.inputs.count
                              ? memcmp(before->tensors[i].data, after->tensors[i].data,
                                       (size_t)after->bytes[i]) == 0
                              : has_clean_surroundings(&after->tensors[i], after->bytes[i]));
    cr_expect(clean, "%s wrote to an input, or beside an element", what);
}

void tensor_fill(const tl_tensor *tensor, double value) {
    for (int64_t i = 0; i < tl_tensor_elements(tensor); i++)
        tl_element_write(tensor->dtype, tl_element_address(tensor, i), value);
}

double tensor_at(const tl_tensor *tensor, int64_t index) {
    return tl_element_read(tensor->dtype, tl_element_address(tensor, index));
}
