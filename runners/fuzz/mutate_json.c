/* Changing a byte of JSON seldom leaves JSON, so most changes here are to one of its values. */
#include "result_files.h"
#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

enum { INPUTS_PER_BYTE_CHANGE = 4, MOST_CHANGES = 3, DEPTH_ODDS = 8, TEXT_ROOM = 256 };

static const char *const odd_values[] = {"0",
                                         "-1",
                                         "1",
                                         "2",
                                         "0.5",
                                         "1e-320",
                                         "1e-300",
                                         "1e300",
                                         "1.7e308",
                                         "-1e308",
                                         "NaN",
                                         "Infinity",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "4294967296",
                                         "null",
                                         "true",
                                         "false",
                                         "[]",
                                         "{}",
                                         "[0]",
                                         "[null]",
                                         "\"\"",
                                         "\"0\"",
                                         "\"ok\"",
                                         "\"failed\"",
                                         "\"skipped\"",
                                         "\"wrong\"",
                                         "\"metric\"",
                                         "\"<b>'\\\"`$\\\\\\n%s\\u202e\""};

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

json_object *fuzz_parse_json(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    json_object *root = json_tokener_parse(text);
    free(text);
    return root;
}

static size_t below(size_t count, unsigned *seed) { return (size_t)rand_r(seed) % count; }

static size_t count_parts(json_object *value) {
    if (json_object_is_type(value, json_type_object))
        return (size_t)json_object_object_length(value);
    return tl_json_length(value);
}

static json_object *other_value(json_object *old, unsigned *seed) {
    if (!json_object_is_type(old, json_type_string) || below(2, seed))
        return json_tokener_parse(odd_values[below(TL_COUNT(odd_values), seed)]);
    char text[TEXT_ROOM] = "";
    strncpy(text, json_object_get_string(old), sizeof text - 1);
    const size_t length = LLVMFuzzerMutate((uint8_t *)text, strlen(text) + 1, sizeof text);
    return json_object_new_string_len(text, (int)strnlen(text, length));
}

/* Replaces, removes or repeats something within an array or object that is not empty. */
static void change(json_object *holder, unsigned *seed) {
    const size_t index = below(count_parts(holder), seed);
    const struct lh_entry *member = NULL;
    if (json_object_is_type(holder, json_type_object)) {
        member = lh_table_head(json_object_get_object(holder));
        for (size_t i = 0; i < index; i++) member = lh_entry_next(member);
    }
    json_object *part = member ? lh_entry_v(member) : json_object_array_get_idx(holder, index);
    enum { REMOVE, REPEAT, WAYS = 5 };
    const size_t way = below(WAYS, seed);
    if (count_parts(part) && below(DEPTH_ODDS, seed)) {
        change(part, seed);
    } else if (member && way == REMOVE) {
        json_object_object_del(holder, lh_entry_k(member));
    } else if (member) {
        json_object_object_add(holder, lh_entry_k(member), other_value(part, seed));
    } else if (way == REMOVE) {
        json_object_array_del_idx(holder, index, 1);
    } else if (way == REPEAT) {
        json_object_array_add(holder, json_tokener_parse(json_object_to_json_string(part)));
    } else {
        json_object_array_put_idx(holder, index, other_value(part, seed));
    }
}

/* The larger a part, the more there is to try within it. */
static json_object *choose_top(json_object *root, unsigned *seed) {
    static const char *const lists[] = {"results", "benchmarks", "replies"};
    for (size_t i = 0; i < TL_COUNT(lists); i++) {
        json_object *list = tl_json_member(root, lists[i]);
        if (count_parts(list) && below(DEPTH_ODDS, seed)) return list;
    }
    return root;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    json_object *root = below(INPUTS_PER_BYTE_CHANGE, &seed) ? fuzz_parse_json(data, size) : NULL;
    const bool has_parts = count_parts(root);
    for (size_t left = 1 + below(MOST_CHANGES, &seed); left && count_parts(root); left--)
        change(choose_top(root, &seed), &seed);
    size_t length;
    const char *text = json_object_to_json_string_length(root, JSON_C_TO_STRING_PLAIN, &length);
    if (has_parts && length <= most)
        memcpy(data, text, length);
    else
        length = LLVMFuzzerMutate(data, size, most);
    json_object_put(root);
    return length;
}
