/* Comparing two language models by their logits on the same text. */
#ifndef TL_WORKLOADS_GRAPHS_LANGUAGE_H
#define TL_WORKLOADS_GRAPHS_LANGUAGE_H

#include <trueline/tensor.h>

/* All tensors here are row-major and on the host. */
typedef struct tl_tokens {
    const tl_tensor *ids;
    const tl_tensor *mask; /* NULL, or zero where a place is padding. */
} tl_tokens;

/* Tells whether `logits` can be a language model's: some input has a token for each of their rows,
 * and every token has a logit. */
bool tl_find_tokens(const tl_tensor_list *inputs, const tl_tensor *logits, tl_tokens *tokens);

/* Means over the places that are not padding. Perplexity is that of each next token. */
typedef struct tl_language_figures {
    double kl; /* In nats, of the given distribution from the original. */
    double perplexity, original_perplexity, top1_agreement;
    int64_t count;
} tl_language_figures;

/* Returns false if memory ran out. */
bool tl_compare_logits(tl_tokens tokens, const tl_tensor *given, const tl_tensor *original,
                       tl_language_figures *figures);

#endif
