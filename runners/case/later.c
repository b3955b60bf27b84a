#include "runners/case/later.h"
#include "engine/base/clock.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/pointwise/expression.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Far enough from 1 that no tolerance lets the answer to the first inputs pass. */
static const double LEAST_FACTOR = 0.5, MOST_FACTOR = 0.8;

enum { HEXADECIMAL = 16, WORD_DIGITS = 16 };

static void reverse(char *first, char *end) {
    for (end--; first < end; first++, end--) {
        const char byte = *first;
        *first = *end;
        *end = byte;
    }
}

void tl_case_vary(const tl_case *c, const tl_tensor *tensor) {
    const int64_t count = tl_tensor_elements(tensor);
    if (!c->must_vary || count == 0) return;
    tl_random random = {c->seed};
    const tl_dtype real = tl_dtype_real(tensor->dtype);
    char *first = tl_tensor_address(tensor), *end = first + tl_tensor_span(tensor);
    if (tl_dtype_is_floating(real)) {
        const double factor = LEAST_FACTOR + (MOST_FACTOR - LEAST_FACTOR) * tl_random_unit(&random);
        for (char *at = first; at < end; at += tl_dtype_size(real))
            tl_element_write(real, at, factor * tl_element_read(real, at));
    } else if (count > 1) {
        const uint64_t places = 1 + tl_random_below(&random, (uint64_t)count - 1);
        char *middle = first + places * tl_dtype_size(tensor->dtype);
        reverse(first, middle);
        reverse(middle, end);
        reverse(first, end);
    }
}

static bool have_same_layouts(const tl_tensor_list *list, const tl_tensor_list *other) {
    if (tl_tensor_list_count(list) != tl_tensor_list_count(other)) return false;
    for (size_t i = 0; i < tl_tensor_list_count(list); i++) {
        const tl_tensor *a = tl_tensor_list_at(list, i), *b = tl_tensor_list_at(other, i);
        if (strcmp(tl_tensor_list_name(list, i), tl_tensor_list_name(other, i)) != 0 ||
            a->dtype != b->dtype || !tl_tensor_same_shape(a, b) ||
            memcmp(a->strides, b->strides, (size_t)a->rank * sizeof *a->strides) != 0)
            return false;
    }
    return true;
}

bool tl_case_is_like(const tl_case *c, const tl_case *other) {
    return have_same_layouts(c->inputs, other->inputs) &&
           have_same_layouts(c->outputs, other->outputs) &&
           have_same_layouts(c->temporaries, other->temporaries) &&
           json_object_equal(c->steps, other->steps);
}

tl_case *tl_record_make_inputs(const tl_case_record *record, uint64_t seed, tl_error *err) {
    tl_case *c = tl_case_new(record->spec->params, seed, err);
    if (!c) return NULL;
    c->spec = record->spec;
    c->is_later = true;
    c->must_vary = record->ignores_seed;
    const char *file = record->prepared->file; /* The loaded steps name it. */
    c->file = file ? strdup(file) : NULL;
    const bool ok =
        (!file || c->file || tl_fail_memory(err)) && record->spec->workload->setup(c, err);
    tl_stop_own_threads();
    tl_case_series(c, 0, 0);
    if (ok) return c;
    tl_case_free(c);
    tl_error_prefix(err, "cannot make new inputs");
    return NULL;
}

/* It differs from case to case, since one worker serves them all. `--seed` takes it. */
static uint64_t later_seed(const tl_case_record *record) {
    tl_hash name = {0};
    tl_hash_add(&name, record->spec->identity, strlen(record->spec->identity));
    const uint64_t index = strtoull(name.hex + WORD_DIGITS, NULL, HEXADECIMAL);
    return tl_random_for(record->seed, index).state >> 1;
}

static bool set_up(const tl_case_record *record, tl_case_record *later, tl_error *err) {
    const double start = tl_now();
    tl_record_release(later);
    later->prepared = tl_record_make_inputs(record, later->seed, err);
    if (!later->prepared) return false;
    later->setup_seconds = tl_now() - start;
    later->input = tl_case_input_hash(later->prepared);
    return true;
}

static bool has_same_inputs(const tl_case_record *record, const tl_case_record *later) {
    return strcmp(record->input.hex, later->input.hex) == 0;
}

static bool has_values(const tl_case *c) {
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++)
        if (tl_tensor_elements(tl_tensor_list_at(c->inputs, i)) > 0) return true;
    return false;
}

bool tl_record_prepare_later(tl_case_record *record, tl_error *err) {
    assert(record->prepared);
    if (record->why_no_later || !has_values(record->prepared)) return true;
    if (!record->later) {
        record->later = malloc(sizeof *record->later);
        if (!record->later) return tl_fail_memory(err);
        *record->later = (tl_case_record){
            .spec = record->spec, .seed = later_seed(record), .suite = record->suite};
    }
    tl_case_record *later = record->later;
    if (later->prepared) return true;
    if (!set_up(record, later, err)) return false;
    if (has_same_inputs(record, later)) {
        record->ignores_seed = true;
        if (!set_up(record, later, err)) return false;
    }
    if (has_same_inputs(record, later))
        record->why_no_later = "they do not depend on the seed";
    else if (!tl_case_is_like(record->prepared, later->prepared))
        record->why_no_later = "another seed gives other shapes or steps";
    if (record->why_no_later) tl_record_forget_later(record);
    return true;
}
