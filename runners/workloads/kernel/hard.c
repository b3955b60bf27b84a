#include "runners/workloads/kernel/hard.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include "runners/workloads/kernel/reference.h"
#include <string.h>

enum { ROWS_FOR_EACH_OF_ZEROS = 3 };

static const char SEPARATORS[] = ", ";

static void write_real(const tl_tensor *x, int64_t index, double value) {
    const tl_dtype real = tl_dtype_real(x->dtype);
    tl_element_write(real, (char *)x->data + index * (int64_t)tl_dtype_size(real), value);
}

static int64_t row_length(const tl_tensor *x) {
    const int64_t elements = x->rank ? x->shape[x->rank - 1] : 1;
    return tl_dtype_is_complex(x->dtype) ? 2 * elements : elements;
}

/* A power of two, so that multiples of it are exact. */
static double typical_size(const tl_tensor *x) {
    const double size = tl_root_mean_square(x);
    return size > 0 ? exp2(round(log2(size))) : 1;
}

static void zero_rows(const tl_tensor *x, double strength, uint64_t seed) {
    (void)strength, (void)seed;
    const int64_t count = tl_count_reals(x), length = row_length(x);
    for (int64_t first = 0; first < count; first += ROWS_FOR_EACH_OF_ZEROS * length)
        for (int64_t i = first; i < first + length; i++)
            if (isfinite(tl_read_real(x, i))) write_real(x, i, 0);
}

static void scale(const tl_tensor *x, double factor, uint64_t seed) {
    (void)seed;
    for (int64_t i = 0, count = tl_count_reals(x); i < count; i++)
        write_real(x, i, factor * tl_read_real(x, i));
}

static void offset(const tl_tensor *x, double sizes, uint64_t seed) {
    (void)seed;
    const double amount = sizes * typical_size(x);
    for (int64_t i = 0, count = tl_count_reals(x); i < count; i++)
        write_real(x, i, tl_read_real(x, i) + amount);
}

/* Equal numbers get equal draws, so that ties and symmetry stay. */
static double draw_for(double value, uint64_t seed) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    tl_random random = tl_random_for(seed, bits);
    return tl_random_unit(&random);
}

static bool has_both_signs(const tl_tensor *x) {
    bool has_positive = false, has_negative = false;
    for (int64_t i = 0, count = tl_count_reals(x); i < count; i++) {
        const double value = tl_read_real(x, i);
        has_positive = has_positive || value > 0;
        has_negative = has_negative || value < 0;
    }
    return has_positive && has_negative;
}

/* An offset takes inputs from [0, 1) far past the negative numbers at which activations bend. */
static void mix_signs(const tl_tensor *x, double factor, uint64_t seed) {
    if (has_both_signs(x)) return;
    for (int64_t i = 0, count = tl_count_reals(x); i < count; i++) {
        const double value = tl_read_real(x, i);
        if (!isfinite(value) || value == 0) continue;
        write_real(x, i, copysign(factor * value, draw_for(value, seed) - 0.5));
    }
}

static void make_ties(const tl_tensor *x, double sizes, uint64_t seed) {
    (void)seed;
    const double step = sizes * typical_size(x);
    for (int64_t i = 0, count = tl_count_reals(x); i < count; i++)
        write_real(x, i, step * round(tl_read_real(x, i) / step));
}

/* One element outweighs each row, so that leaving it out shows. Tails are what is left out most. */
static void plant_outliers(const tl_tensor *x, double sizes, uint64_t seed) {
    const int64_t count = tl_count_reals(x), length = row_length(x);
    const double size = sizes * typical_size(x);
    tl_random random = {seed};
    for (int64_t first = 0; first < count; first += length) {
        int64_t at = first + (int64_t)tl_random_below(&random, (uint64_t)length);
        if (first == 0) at = length - 1;
        if (first == length) at = first;
        const double value = tl_read_real(x, at);
        if (isfinite(value) && value != 0) write_real(x, at, copysign(size, value));
    }
}

enum { COLUMN_MAJOR = 1, WITH_GAPS }; /* As the worker numbers its layouts. */

static const tl_hard_kind kinds[TL_HARD_KINDS] = {
    {"zeros", "with rows of zeros", zero_rows, {1}},
    {"large", "of large magnitude", scale, {0x1p10, 0x1p7, 0x1p4}},
    {"tiny", "of tiny magnitude", scale, {0x1p-14, 0x1p-7}},
    {"offsets", "with a positive offset", offset, {256, 16}},
    {"offsets", "with a negative offset", offset, {-256, -16}},
    {"signs", "of both signs", mix_signs, {8, 1}},
    {"ties", "with ties", make_ties, {1}},
    {"outliers", "with an outlier in each row", plant_outliers, {32, 8}},
    {"strides", "that are column-major", NULL, {COLUMN_MAJOR}},
    {"strides", "with gaps between the elements", NULL, {WITH_GAPS}},
};

/* Copies the next word of a list, and steps past it. It returns false at the end. */
static bool next_word(const char **list, char word[TL_CHOICE]) {
    *list += strspn(*list, SEPARATORS);
    const size_t length = strcspn(*list, SEPARATORS);
    snprintf(word, TL_CHOICE, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

static bool mark_family(const char *family, bool is_wanted, bool wanted[TL_HARD_KINDS],
                        tl_error *err) {
    const bool is_none = tl_same_name(family, "none");
    const bool is_every = is_none || tl_same_name(family, "all");
    tl_suggestion suggestion = {.typed = family};
    bool is_known = false;
    for (size_t i = 0; i < TL_HARD_KINDS; i++) {
        if (i == 0 || strcmp(kinds[i].family, kinds[i - 1].family) != 0)
            tl_suggest_offer(&suggestion, kinds[i].family);
        if (!is_every && !tl_same_name(family, kinds[i].family)) continue;
        wanted[i] = is_wanted && !is_none;
        is_known = true;
    }
    return is_known || tl_fail_unknown(&suggestion, "kind of hard input", err);
}

bool tl_hard_choose(const char *text, tl_hard_choice *choice, tl_error *err) {
    bool wanted[TL_HARD_KINDS];
    for (size_t i = 0; i < TL_HARD_KINDS; i++) wanted[i] = text[0] == '-';
    for (char word[TL_CHOICE]; next_word(&text, word);)
        if (!mark_family(word + (word[0] == '-'), word[0] != '-', wanted, err)) return false;
    choice->count = 0;
    for (size_t i = 0; i < TL_HARD_KINDS; i++)
        if (wanted[i]) choice->at[choice->count++] = &kinds[i];
    return true;
}

static bool is_float(const tl_tensor *x) {
    const tl_dtype real = tl_dtype_real(x->dtype);
    return real == TL_F64 || real == TL_F32 || real == TL_F16 || real == TL_BF16;
}

/* The outputs' gradients are ours, and not the user's. */
static bool may_vary(const tl_case *c, size_t input) {
    return is_float(tl_tensor_list_at(c->inputs, input)) &&
           strncmp(tl_tensor_list_name(c->inputs, input), "grad.", strlen("grad.")) != 0;
}

/* The name of a list of tensors covers them all. */
static bool covers(const char *word, const char *name) {
    const size_t length = strlen(word);
    return strncmp(word, name, length) == 0 && (!name[length] || name[length] == '.');
}

bool tl_hard_check_names(const tl_case *c, tl_error *err) {
    const char *list = tl_attrs_text(c->params, "vary");
    for (char word[TL_CHOICE]; next_word(&list, word);) {
        tl_suggestion suggestion = {.typed = word};
        bool is_known = false;
        for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++) {
            if (!may_vary(c, i)) continue;
            tl_suggest_offer(&suggestion, tl_tensor_list_name(c->inputs, i));
            is_known = is_known || covers(word, tl_tensor_list_name(c->inputs, i));
        }
        if (!is_known) return tl_fail_unknown(&suggestion, "input to vary", err);
    }
    return true;
}

static bool is_varied(const tl_case *c, size_t input) {
    const char *list = tl_attrs_text(c->params, "vary");
    bool is_named = !list[0];
    for (char word[TL_CHOICE]; !is_named && next_word(&list, word);)
        is_named = covers(word, tl_tensor_list_name(c->inputs, input));
    return is_named && may_vary(c, input);
}

static int highest_rank(const tl_case *c) {
    int highest = 0;
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++) {
        const int rank = tl_tensor_list_at(c->inputs, i)->rank;
        if (is_varied(c, i) && rank > highest) highest = rank;
    }
    return highest;
}

bool tl_hard_apply(const tl_hard_kind *kind, double strength, const tl_case *c) {
    if (!kind->change) {
        *(uint8_t *)tl_case_find(c, TL_KERNEL_LAYOUT)->data = (uint8_t)strength;
        return true;
    }
    /* A vector of weights is one row. If it were all zero, it would hide what the others show. */
    const int least_rank = kind->change == zero_rows && highest_rank(c) > 1 ? 2 : 0;
    bool fits = true;
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++) {
        const tl_tensor *x = tl_tensor_list_at(c->inputs, i);
        if (!is_varied(c, i) || x->rank < least_rank) continue;
        const int64_t finite = tl_count_finite(x);
        kind->change(x, strength, tl_random_for(c->seed, i).state);
        fits = fits && tl_count_finite(x) == finite;
    }
    return fits;
}

void tl_jiggle(const tl_case *c, uint64_t seed) {
    for (size_t n = 0; n < tl_tensor_list_count(c->inputs); n++) {
        const tl_tensor *x = tl_tensor_list_at(c->inputs, n);
        if (!is_float(x)) continue;
        const double epsilon = tl_epsilon(x->dtype);
        for (int64_t i = 0, count = tl_count_reals(x); i < count; i++) {
            const double value = tl_read_real(x, i);
            write_real(x, i, value + value * epsilon * (4 * draw_for(value, seed) - 2));
        }
    }
}
