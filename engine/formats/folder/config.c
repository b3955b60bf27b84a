/* Only the layers that are quantized are targets, so a tied or new output layer never is one. They
 * are named by patterns, since a loader may put other names before a layer's list. */
#include "engine/formats/folder/config.h"
#include "engine/formats/folder/layers.h"
#include "engine/formats/folder/layout.h"
#include "engine/formats/io/string_buffer.h"
#include "engine/formats/json/access.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define KEY "quantization_config"
#define DECODE_IT "decode it with the program that wrote it"

static const char ENDING[] = ".weight";
static const char MIXED[] = "mixed-precision";

static bool check_removable(json_object *quantization, tl_error *err) {
    static const char *const extras[] = {"transform_config", "sparsity_config"};
    const char *method = tl_json_string(quantization, "quant_method");
    if (fnmatch("@(" TL_LAYOUT_METHOD "|mxfp4|fp8|fbgemm_fp8)", method, FNM_EXTMATCH) != 0)
        return tl_fail(err, TL_E_INPUT, DECODE_IT,
                       "it is quantized by the method '%.40s', which is not known", method);
    for (size_t i = 0; i < TL_COUNT(extras); i++) {
        json_object *extra = tl_json_object(quantization, extras[i]);
        if (extra && json_object_object_length(extra) > 0 &&
            strcmp(tl_json_string(extra, "format"), "dense") != 0)
            return tl_fail(err, TL_E_INPUT, DECODE_IT,
                           "its weights mean nothing without its %s, which is not known",
                           extras[i]);
    }
    return true;
}

bool tl_config_remove_quantization(json_object *config, tl_error *err) {
    json_object *const holders[] = {config, tl_json_object(config, "text_config")};
    for (size_t i = 0; i < TL_COUNT(holders); i++) {
        json_object *quantization = tl_json_object(holders[i], KEY);
        if (!quantization) continue;
        if (!check_removable(quantization, err)) return false;
        json_object_object_del(holders[i], KEY);
    }
    return true;
}

static bool is_layer(const tl_item *item) {
    return tl_item_layout(item).rank == 2 && fnmatch("*.weight", item->name, 0) == 0;
}

static const char *format_of(const tl_item *item) {
    return item->scales ? tl_layout_of(item->format)->name : "";
}

typedef struct targeting {
    const tl_map *items;
    json_object *by_tail; /* The array of the layers' names that end in each tail. */
    json_object *formats; /* For each pattern of any numbers, its layers' format or MIXED. */
    json_object *targets; /* For each format, the set of its patterns. */
} targeting;

static void add_escaped(tl_string_buffer *pattern, const char *text, size_t length,
                        bool any_number) {
    for (size_t i = 0; i < length; i++) {
        const size_t digits = i > 0 && text[i - 1] == '.' ? strspn(text + i, "0123456789") : 0;
        if (any_number && digits > 0 && text[i + digits] == '.') {
            tl_string_add(pattern, "\\d+");
            i += digits - 1;
        } else {
            const bool is_special = ispunct((unsigned char)text[i]) && text[i] != '_';
            tl_string_add(pattern, "%s%c", is_special ? "\\" : "", text[i]);
        }
    }
}

static bool has_part(const char *name, const char *part, size_t length) {
    for (const char *at = name; *at; at += *at == '.') {
        const size_t own = strcspn(at, ".");
        if (own == length && strncmp(at, part, length) == 0) return true;
        at += own;
    }
    return false;
}

/* Tells whether a part of the name sets it apart from all others with its tail. */
static bool sets_apart(json_object *namesakes, const char *name, const char *part, size_t length) {
    for (size_t i = 0; i < tl_json_length(namesakes); i++) {
        const char *other = json_object_get_string(tl_json_item(namesakes, i));
        if (strcmp(other, name) != 0 && has_part(other, part, length)) return false;
    }
    return true;
}

/* An encoder's layers are told from a decoder's by one part of what precedes their list. */
static void add_prefix(const char *name, const char *tail, json_object *namesakes,
                       tl_string_buffer *pattern) {
    if (tl_json_length(namesakes) < 2) {
        tl_string_add(pattern, "(.*\\.)?");
        return;
    }
    for (const char *part = name; part < tail; part += strcspn(part, ".") + 1) {
        const size_t length = strcspn(part, ".");
        if (!sets_apart(namesakes, name, part, length)) continue;
        tl_string_add(pattern, "(.*\\.)?");
        add_escaped(pattern, part, length, false);
        tl_string_add(pattern, "\\.(.*\\.)?");
        return;
    }
    add_escaped(pattern, name, (size_t)(tail - name), false);
}

static bool write_pattern(const targeting *t, const char *name, bool any_number,
                          tl_string_buffer *pattern, tl_error *err) {
    const char *tail = tl_layer_tail(name);
    tl_string_clear(pattern);
    tl_string_add(pattern, "re:");
    add_prefix(name, tail, tl_json_member(t->by_tail, tail), pattern);
    add_escaped(pattern, tail, strlen(tail) - strlen(ENDING), any_number);
    tl_string_add(pattern, "$");
    return tl_string_check(pattern, err);
}

static json_object *member_for(json_object *object, const char *key, json_object *(*make)(void)) {
    if (!tl_json_member(object, key)) json_object_object_add(object, key, make());
    return tl_json_member(object, key);
}

/* Writes the tail with any numbers, by which layers of one kind are counted together. */
static bool write_kind(const char *name, tl_string_buffer *kind, tl_error *err) {
    const char *tail = tl_layer_tail(name);
    tl_string_clear(kind);
    add_escaped(kind, tail, strlen(tail), true);
    return tl_string_check(kind, err);
}

static bool note_layer(targeting *t, const tl_item *item, tl_string_buffer *text, tl_error *err) {
    json_object_array_add(member_for(t->by_tail, tl_layer_tail(item->name), json_object_new_array),
                          json_object_new_string(item->name));
    if (!write_kind(item->name, text, err)) return false;
    json_object *known = tl_json_member(t->formats, text->at);
    const bool agrees = !known || strcmp(json_object_get_string(known), format_of(item)) == 0;
    json_object_object_add(t->formats, text->at,
                           json_object_new_string(agrees ? format_of(item) : MIXED));
    return true;
}

/* One pattern serves all the layers of a kind, if they have one format. */
static bool target_layer(targeting *t, const tl_item *item, tl_string_buffer *text, tl_error *err) {
    if (!write_kind(item->name, text, err)) return false;
    const bool is_uniform = strcmp(tl_json_string(t->formats, text->at), MIXED) != 0;
    if (!write_pattern(t, item->name, is_uniform, text, err)) return false;
    json_object_object_add(member_for(t->targets, format_of(item), json_object_new_object),
                           text->at, NULL);
    return true;
}

static bool find_targets(targeting *t, tl_error *err) {
    tl_string_buffer text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < t->items->count; i++) {
        const tl_item *item = tl_map_at(t->items, i);
        if (is_layer(item) && tl_layer_tail(item->name)) ok = note_layer(t, item, &text, err);
    }
    for (size_t i = 0; ok && i < t->items->count; i++) {
        const tl_item *item = tl_map_at(t->items, i);
        if (item->scales) ok = target_layer(t, item, &text, err);
    }
    tl_string_clear(&text);
    return ok;
}

/* The weights are as in the library's presets MXFP4A16 and the like. */
static json_object *make_group(const tl_layout *layout, json_object *patterns) {
    json_object *group = json_tokener_parse(
        "{\"targets\": [], \"input_activations\": null, \"output_activations\": null,"
        " \"weights\": {\"type\": \"float\", \"strategy\": \"group\", \"group_size\": 32,"
        " \"symmetric\": true, \"dynamic\": false, \"scale_dtype\": \"torch.uint8\"}}");
    json_object_object_add(group, "format", json_object_new_string(layout->name));
    json_object_object_add(tl_json_member(group, "weights"), "num_bits",
                           json_object_new_int(tl_mx_format_info(layout->format)->bits));
    json_object_iter pattern;
    json_object_object_foreachC(patterns, pattern) {
        json_object_array_add(tl_json_member(group, "targets"),
                              json_object_new_string(pattern.key));
    }
    return group;
}

/* Some loaders want every linear layer to be either a target or ignored. */
static json_object *list_ignored(const tl_map *items) {
    json_object *ignored = json_object_new_array();
    for (size_t i = 0; i < items->count; i++) {
        const tl_item *item = tl_map_at(items, i);
        const int length = (int)(strlen(item->name) - strlen(ENDING));
        if (is_layer(item) && !item->scales)
            json_object_array_add(ignored, json_object_new_string_len(item->name, length));
    }
    if (!tl_map_find(items, "lm_head.weight"))
        json_object_array_add(ignored, json_object_new_string("lm_head"));
    return ignored;
}

/* `patterns` may be NULL, for no group. */
static void add_group(json_object *quantization, tl_mx_format format, json_object *patterns) {
    if (!patterns) return;
    json_object *groups = tl_json_member(quantization, "config_groups");
    const tl_layout *layout = tl_layout_of(format);
    const int count = json_object_object_length(groups);
    char key[32];
    snprintf(key, sizeof key, "group_%d", count);
    json_object_object_add(groups, key, make_group(layout, patterns));
    json_object_object_add(quantization, "format",
                           json_object_new_string(count ? MIXED : layout->name));
}

static const tl_item *find_expert(const tl_map *items) {
    for (size_t i = 0; i < items->count; i++)
        if (tl_layer_is_expert(tl_map_key(items, i)) && is_layer(tl_map_at(items, i)))
            return tl_map_at(items, i);
    return NULL;
}

/* transformers decodes all routed experts by the first group whose targets mention them. It takes
 * plain ones only if that group is of FP8, so they get one whose pattern matches nothing. */
static void add_experts_group(const targeting *t, json_object *quantization) {
    const tl_item *expert = find_expert(t->items);
    if (!expert) return;
    const tl_mx_format format = expert->scales ? expert->format : TL_MXFP8_E4M3;
    const char *name = tl_layout_of(format)->name;
    json_object *patterns = member_for(t->targets, name, json_object_new_object);
    if (!expert->scales) json_object_object_add(patterns, "re:the experts are plain$", NULL);
    add_group(quantization, format, patterns);
    json_object_object_del(t->targets, name);
}

static json_object *make_quantization(const targeting *t) {
    json_object *quantization = json_tokener_parse("{\"quant_method\": \"" TL_LAYOUT_METHOD
                                                   "\", \"quantization_status\": \"compressed\","
                                                   " \"config_groups\": {}}");
    add_experts_group(t, quantization);
    for (tl_mx_format format = 0; format < TL_MX_FORMAT_COUNT; format++)
        if (tl_layout_of(format))
            add_group(quantization, format, tl_json_member(t->targets, tl_layout_of(format)->name));
    json_object_object_add(quantization, "ignore", list_ignored(t->items));
    return quantization;
}

/* The weights are decoded to bf16, and a layer fails on inputs of another dtype. */
static void ask_for_bf16(json_object *config) {
    static const char *const keys[] = {"dtype", "torch_dtype"};
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (tl_json_member(config, keys[i]))
            json_object_object_add(config, keys[i], json_object_new_string("bfloat16"));
    json_object_iter part;
    json_object_object_foreachC(config, part) {
        if (fnmatch("*_config", part.key, 0) == 0 &&
            json_object_is_type(part.val, json_type_object))
            ask_for_bf16(part.val);
    }
}

bool tl_config_add_quantization(json_object *config, const tl_map *items, tl_error *err) {
    targeting t = {items, json_object_new_object(), json_object_new_object(),
                   json_object_new_object()};
    const bool ok = find_targets(&t, err);
    if (ok && json_object_object_length(t.targets) > 0) {
        json_object_object_add(config, "dtype", json_object_new_string("bfloat16"));
        ask_for_bf16(config);
        json_object_object_add(config, KEY, make_quantization(&t));
    }
    json_object_put(t.by_tail);
    json_object_put(t.formats);
    json_object_put(t.targets);
    return ok;
}
