/* The shapes of two well-known models' parameters, from their architectures. */
#include "engine/checks/optimizer.h"
#include <string.h>

/* Counts down to the wanted parameter. */
typedef struct search {
    size_t left;
    int rank;
    int64_t *shape;
} search;

static void offer(search *s, int rank, int64_t rows, int64_t columns, int64_t window) {
    if (s->left-- != 0) return;
    s->rank = rank;
    memcpy(s->shape, (int64_t[]){rows, columns, window, window}, 4 * sizeof *s->shape);
}

static void norm(search *s, int64_t width) {
    offer(s, 1, width, 0, 0);
    offer(s, 1, width, 0, 0);
}

static void dense(search *s, int64_t rows, int64_t columns, int64_t outputs) {
    offer(s, 2, rows, columns, 0);
    offer(s, 1, outputs, 0, 0);
}

/* 148 tensors with 124,439,808 elements. The output layer is tied to the embedding. */
static void gpt2(search *s) {
    const int64_t width = 768, layers = 12, words = 50257, places = 1024;
    offer(s, 2, words, width, 0);
    offer(s, 2, places, width, 0);
    for (int layer = 0; layer < layers; layer++) {
        norm(s, width);
        dense(s, width, 3 * width, 3 * width);
        dense(s, width, width, width);
        norm(s, width);
        dense(s, width, 4 * width, 4 * width);
        dense(s, 4 * width, width, width);
    }
    norm(s, width);
}

static void convolution(search *s, int64_t outputs, int64_t inputs, int64_t window) {
    offer(s, 4, outputs, inputs, window);
    norm(s, outputs);
}

/* 161 tensors with 25,557,032 elements. */
static void resnet50(search *s) {
    static const int blocks[] = {3, 4, 6, 3};
    int64_t inputs = 64, width = 64;
    convolution(s, inputs, 3, 7);
    for (size_t stage = 0; stage < TL_COUNT(blocks); stage++, width *= 2) {
        for (int block = 0; block < blocks[stage]; block++, inputs = 4 * width) {
            convolution(s, width, inputs, 1);
            convolution(s, width, width, 3);
            convolution(s, 4 * width, width, 1);
            if (block == 0) convolution(s, 4 * width, inputs, 1);
        }
    }
    dense(s, 1000, inputs, 1000);
}

int tl_model_shape(const char *model, size_t index, int64_t shape[4]) {
    search s = {index, 0, shape};
    if (strcmp(model, "gpt2") == 0) gpt2(&s);
    if (strcmp(model, "resnet50") == 0) resnet50(&s);
    return s.rank;
}
