/* The parser of large JSON, against json-c's own. */
#include "engine/base/random.h"
#include "engine/formats/json/parse.h"
#include "scratch.h"

#include <string.h>

static bool read_text(tl_storage *storage, int64_t offset, int64_t bytes, void *to,
                      tl_error *error) {
    (void)error;
    memcpy(to, (const char *)storage->loaded + offset, (size_t)bytes);
    return true;
}

static void add_value(tl_string_buffer *text, tl_random *random, int depth) {
    static const char *const leaves[] = {"null",
                                         "true",
                                         "-12",
                                         "1.50e-3",
                                         "9223372036854775807",
                                         "\"]}\\\"\\\\\"",
                                         "\"\\u00e9\\ud83d\\ude00\\n\"",
                                         "[]",
                                         "{ }"};
    const uint64_t kind = tl_random_below(random, depth < 4 ? 4 : 1);
    if (kind < 2) {
        tl_string_add(text, "%s", leaves[tl_random_below(random, TL_COUNT(leaves))]);
        return;
    }
    const bool is_object = kind == 2;
    tl_string_add(text, is_object ? "{" : "[");
    for (int i = 0; i < 3; i++) {
        if (i) tl_string_add(text, ",\n ");
        if (is_object) tl_string_add(text, "\"k%d\": ", i);
        add_value(text, random, depth + 1);
    }
    tl_string_add(text, is_object ? "}" : "]");
}

Test(json, what_is_folded_comes_back_wherever_the_pieces_end) {
    tl_random random = {1};
    tl_string_buffer text = {0};
    tl_string_add(&text, "{\"graph_module\":{\"graph\":{\"nodes\":[[\"%*s\"]", 300000, "long");
    for (int i = 0; i < 5000; i++) {
        tl_string_add(&text, ",");
        add_value(&text, &random, 0);
    }
    tl_string_add(&text, "]}}}");
    tl_storage source = {(int64_t)text.length, .loaded = text.at, .read = read_text};
    tl_spill_file spill = {0};
    json_object *expected = json_tokener_parse(text.at), *whole, *folded;
    cr_assert(tl_json_parse_bounded(text.at, text.length, &whole, &err), "%s", err.cause);
    cr_expect(json_object_equal(whole, expected));
    json_object_put(whole);
    cr_assert(tl_json_parse_shared(text.at, text.length, &whole, &err), "%s", err.cause);
    cr_expect(json_object_equal(whole, expected));

    cr_assert(tl_json_read_folded(&source, &spill, &folded, &err), "%s", err.cause);
    const json_object *found = tl_json_at(folded, "graph_module.graph.nodes", json_type_array);
    const json_object *nodes = tl_json_at(expected, "graph_module.graph.nodes", json_type_array);
    cr_assert_eq(tl_json_length(found), 5001);
    cr_expect_eq(tl_json_length(tl_json_item(found, 0)), 0, "it was held as a tree");
    for (size_t i = 0; i < tl_json_length(nodes); i++) {
        json_object *node;
        cr_assert(tl_json_expand(tl_json_item(found, i), &node, &err), "%s", err.cause);
        if (!json_object_equal(node, tl_json_item(nodes, i))) cr_assert_fail("node %zu", i);
        json_object_put(node);
    }
    json_object_put(expected);
    json_object_put(whole);
    json_object_put(folded);
    tl_spill_clear(&spill);
    tl_string_clear(&text);
}

Test(json, equal_parts_are_held_once) {
    static const char text[] = "[{\"a\":[1]},{\"a\":[2]},{\"a\":[1]}]";
    json_object *list;
    cr_assert(tl_json_parse_shared(text, strlen(text), &list, &err), "%s", err.cause);
    cr_expect_eq(tl_json_item(list, 0), tl_json_item(list, 2));
    cr_expect_neq(tl_json_item(list, 0), tl_json_item(list, 1));
    json_object_put(list);
}

Test(json, damage_is_refused_with_its_place) {
    static const char *const trials[][2] = {{"{\"nodes\":[{\"a\":1,}]}", "at byte 18"},
                                            {"{\"nodes\":[{\"a\":", "premature EOF"},
                                            {"{\"a\":1} {}", "trailing garbage"},
                                            {"{\"a\\u0000b\":1}", "NUL"},
                                            {"{\"a\":\"\xe9\"}", "UTF8"},
                                            {"[{}]", "expected an object"}};
    for (size_t i = 0; i < TL_COUNT(trials); i++) {
        tl_storage source = {(int64_t)strlen(trials[i][0]), .loaded = (void *)trials[i][0],
                             .read = read_text};
        tl_spill_file spill = {0};
        json_object *value;
        cr_expect(!tl_json_read_folded(&source, &spill, &value, &err) && !value);
        cr_expect(strstr(err.cause, trials[i][1]), "%s: %s", trials[i][0], err.cause);
        tl_spill_clear(&spill);
    }
}
