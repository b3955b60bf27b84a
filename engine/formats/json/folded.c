#include "engine/formats/json/parse.h"

#include <stdlib.h>

enum { LONG_TEXT = 256 << 10 };

/* The user data of a boolean, which is true if the text was folded. */
typedef struct held {
    const tl_spill_file *spill;
    int64_t offset;
    size_t length;
} held;

static json_object *hold(tl_spill_file *spill, tl_string_buffer *text, bool is_folded,
                         tl_error *err) {
    held found = {spill, .length = text->length};
    const bool ok = tl_string_check(text, err) &&
                    tl_spill_add(spill, text->at, text->length, &found.offset, err);
    tl_string_clear(text);
    if (!ok) return NULL;
    held *place = malloc(sizeof *place);
    json_object *value = place ? json_object_new_boolean(is_folded) : NULL;
    if (!value) {
        free(place);
        (void)tl_fail_memory(err);
        return NULL;
    }
    *place = found;
    json_object_set_userdata(value, place, json_object_free_userdata);
    return value;
}

static const held *place_of(json_object *value) {
    return json_object_is_type(value, json_type_boolean) ? json_object_get_userdata(value) : NULL;
}

json_object *tl_json_fold(tl_spill_file *spill, tl_string_buffer *text, tl_error *err) {
    return hold(spill, text, true, err);
}

json_object *tl_json_verbatim(tl_spill_file *spill, tl_string_buffer *text, tl_error *err) {
    return hold(spill, text, false, err);
}

bool tl_json_is_verbatim(json_object *value) {
    return place_of(value) && !json_object_get_boolean(value);
}

bool tl_json_expand(json_object *value, json_object **tree, tl_error *err) {
    const held *place = tl_json_is_verbatim(value) ? NULL : place_of(value);
    *tree = place ? NULL : json_object_get(value);
    if (!place) return true;
    char *text = tl_spill_read(place->spill, place->offset, place->length, err);
    const bool ok = text && tl_json_parse_bounded(text, place->length, tree, err);
    free(text);
    return ok;
}

static bool drain(tl_json_printer *p, tl_error *err) {
    if (!tl_string_check(&p->text, err)) return false;
    if (!p->drain) return true;
    const bool ok = p->drain(p->context, &p->text, err);
    tl_string_clear(&p->text);
    return ok;
}

static bool print_leaf(tl_string_buffer *to, json_object *value, tl_error *err) {
    const held *place = place_of(value);
    char *text = place ? tl_spill_read(place->spill, place->offset, place->length, err) : NULL;
    if (place && !text) return false;
    const char *printed =
        text ? text : json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (printed) tl_string_add(to, "%s", printed);
    free(text);
    return printed || tl_fail_memory(err);
}

static bool print_tree(tl_json_printer *p, json_object *tree, tl_error *err) {
    if (p->text.length > LONG_TEXT && !drain(p, err)) return false;
    const bool is_object = json_object_is_type(tree, json_type_object);
    if (!is_object && !json_object_is_type(tree, json_type_array))
        return print_leaf(&p->text, tree, err);
    tl_string_add(&p->text, is_object ? "{" : "[");
    for (size_t i = 0; i < tl_json_length(tree); i++) {
        if (i) tl_string_add(&p->text, ",");
        if (!print_tree(p, json_object_array_get_idx(tree, i), err)) return false;
    }
    if (is_object) {
        size_t count = 0;
        json_object_iter member;
        json_object_object_foreachC(tree, member) {
            if (count++) tl_string_add(&p->text, ",");
            tl_string_add_quoted(&p->text, member.key);
            tl_string_add(&p->text, ":");
            if (!print_tree(p, member.val, err)) return false;
        }
    }
    tl_string_add(&p->text, is_object ? "}" : "]");
    return true;
}

bool tl_json_print(tl_json_printer *printer, json_object *tree, tl_error *err) {
    return print_tree(printer, tree, err) && drain(printer, err);
}
