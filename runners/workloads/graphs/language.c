#include "runners/workloads/graphs/language.h"
#include "engine/pointwise/expression.h"
#include "runners/case/accuracy.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_a_row_each(const tl_tensor *input, const tl_tensor *logits) {
    return input->rank > 0 && input->rank == logits->rank - 1 && tl_tensor_elements(input) > 0 &&
           memcmp(input->shape, logits->shape, (size_t)input->rank * sizeof *input->shape) == 0;
}

static bool holds_tokens(const tl_tensor *input, int64_t vocabulary) {
    for (int64_t i = 0; i < tl_tensor_elements(input); i++)
        if (tl_read_real(input, i) < 0 || tl_read_real(input, i) >= (double)vocabulary)
            return false;
    return true;
}

/* The tokens come before positions and segments, which would fit a smaller vocabulary. */
bool tl_find_tokens(const tl_tensor_list *inputs, const tl_tensor *logits, tl_tokens *tokens) {
    *tokens = (tl_tokens){0};
    for (size_t i = 0; i < tl_tensor_list_count(inputs); i++) {
        const tl_tensor *input = tl_tensor_list_at(inputs, i);
        const char *name = tl_tensor_list_name(inputs, i);
        if (!has_a_row_each(input, logits)) continue;
        if (strstr(name, "mask"))
            tokens->mask = input;
        else if (tl_dtype_is_integer(input->dtype) &&
                 (!tokens->ids || strcmp(name, "decoder_input_ids") == 0))
            tokens->ids = input;
    }
    return tokens->ids && tl_dtype_is_floating(logits->dtype) &&
           holds_tokens(tokens->ids, logits->shape[logits->rank - 1]);
}

static bool is_text(tl_tokens tokens, int64_t place) {
    return !tokens.mask || tl_read_real(tokens.mask, place) != 0;
}

/* Returns the token that follows a place, or -1. */
static int64_t next_token(tl_tokens tokens, int64_t place) {
    const bool is_last = (place + 1) % tokens.ids->shape[tokens.ids->rank - 1] == 0;
    if (is_last || !is_text(tokens, place + 1)) return -1;
    return (int64_t)tl_read_real(tokens.ids, place + 1);
}

/* Writes a row of logits less their largest, and returns the place of that. */
static int64_t read_row(const tl_tensor *logits, int64_t row, int64_t length, float *values) {
    if (logits->dtype == TL_F32)
        memcpy(values, (const float *)tl_tensor_address(logits) + row * length,
               (size_t)length * sizeof *values);
    for (int64_t i = 0; logits->dtype != TL_F32 && i < length; i++)
        values[i] = (float)tl_read_real(logits, row * length + i);
    int64_t top = 0;
    for (int64_t i = 1; i < length; i++)
        if (values[i] > values[top]) top = i;
    const float largest = values[top];
    for (int64_t i = 0; i < length; i++) values[i] -= largest;
    return top;
}

typedef struct row_figures {
    double kl, surprise, original_surprise;
} row_figures;

static row_figures compare_rows(const float *given, const float *original, int64_t length,
                                int64_t next) {
    double given_total = 0, original_total = 0, gap = 0;
    for (int64_t i = 0; i < length; i++) {
        const double weight = expf(original[i]);
        given_total += expf(given[i]);
        original_total += weight;
        if (weight > 0) gap += weight * ((double)original[i] - given[i]);
    }
    row_figures figures = {.kl = gap / original_total + log(given_total / original_total)};
    if (next < 0) return figures;
    figures.surprise = log(given_total) - given[next];
    figures.original_surprise = log(original_total) - original[next];
    return figures;
}

bool tl_compare_logits(tl_tokens tokens, const tl_tensor *given, const tl_tensor *original,
                       tl_language_figures *figures) {
    const int64_t length = original->shape[original->rank - 1];
    const int64_t places = tl_tensor_elements(tokens.ids);
    double kl = 0, surprise = 0, original_surprise = 0;
    int64_t count = 0, followed = 0, agreeing = 0;
    bool ok = true;
#pragma omp parallel reduction(+ : kl, surprise, original_surprise, count, followed, agreeing)     \
    reduction(&& : ok)
    {
        float *rows = calloc(2 * (size_t)length, sizeof *rows);
        ok = rows != NULL;
#pragma omp for
        for (int64_t place = 0; place < places; place++) {
            if (!rows || !is_text(tokens, place)) continue;
            const int64_t top = read_row(given, place, length, rows);
            agreeing += top == read_row(original, place, length, rows + length);
            const int64_t next = next_token(tokens, place);
            const row_figures row = compare_rows(rows, rows + length, length, next);
            kl += row.kl;
            surprise += row.surprise;
            original_surprise += row.original_surprise;
            followed += next >= 0;
            count++;
        }
        free(rows);
    }
    *figures =
        (tl_language_figures){.kl = kl < 0 ? 0 : kl / (double)count,
                              .perplexity = exp(surprise / (double)followed),
                              .original_perplexity = exp(original_surprise / (double)followed),
                              .top1_agreement = (double)agreeing / (double)count,
                              .count = count};
    return ok;
}
