#include "engine/formats/convert/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DECODERS "scale scales scaling scaler qscale zero zeros qzeros biases absmax scb"
#define ACTIVATIONS "input output act activation q k v kv prob logit pre"

size_t tl_name_module_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot + 1 - name) : 0;
}

bool tl_name_ends_with(const char *name, const char *ending) {
    const size_t length = strlen(name), wanted = strlen(ending);
    return length >= wanted && strcmp(name + length - wanted, ending) == 0;
}

static bool is_among(const char *word, size_t length, const char *words) {
    while (*words) {
        const size_t other = strcspn(words, " ");
        if (other == length && strncasecmp(word, words, length) == 0) return true;
        words += other;
        words += strspn(words, " ");
    }
    return false;
}

static size_t word_length(const char *word) {
    const size_t most = strcspn(word, "_/");
    for (size_t i = 1; i < most; i++)
        if (isupper((unsigned char)word[i]) && islower((unsigned char)word[i - 1])) return i;
    return most;
}

bool tl_name_has_word(const char *name, const char *words) {
    const char *word = name + tl_name_module_length(name);
    while (*word) {
        const size_t length = word_length(word);
        if (is_among(word, length, words)) return true;
        word += length;
        word += strspn(word, "_/");
    }
    return false;
}

bool tl_name_is_decoder(const char *name) {
    return tl_name_has_word(name, DECODERS) &&
           (tl_name_has_word(name, "weight weights") || !tl_name_has_word(name, ACTIVATIONS));
}

const char *tl_name_why_no_weight(const char *name) {
    if (tl_name_has_word(name, DECODERS)) return "named as a scale or a zero point";
    if (tl_name_has_word(name, "weight")) return NULL;
    if (tl_name_has_word(name, "mask")) return "named as a mask";
    if (tl_name_has_word(name, "bias")) return "named as a bias";
    if (tl_name_has_word(name, "cos sin freqs")) return "named as a rotary table";
    if (tl_name_has_word(name, "ids indices")) return "named as indices";
    if (tl_name_has_word(name, "var variance sq")) return "named as a variance";
    return NULL;
}
