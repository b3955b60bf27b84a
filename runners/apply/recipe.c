#include "runners/apply/recipe.h"
#include "results/base/members.h"
#include "results/base/text_file.h"
#include <stdio.h>
#include <stdlib.h>

enum { VERSION = 1 };

static bool refuse_choice(const char *choices, const char *what, const char *typed, tl_error *err) {
    char remedy[sizeof err->remedy];
    snprintf(remedy, sizeof remedy, "choose from: %s", choices);
    return tl_fail(err, TL_E_INPUT, remedy, "unknown %s '%.40s'", what, typed);
}

bool tl_read_mx_format(const char *typed, tl_mx_format *format, tl_error *err) {
    return tl_mx_format_from_name(typed, format) ||
           refuse_choice(TL_MX_FORMAT_NAMES, "MX format", typed, err);
}

bool tl_read_mx_rule(const char *typed, tl_mx_rule *rule, tl_error *err) {
    return tl_mx_rule_from_name(typed, rule) ||
           refuse_choice(TL_MX_RULE_NAMES, "scale rule", typed, err);
}

bool tl_recipe_add(tl_recipe *recipe, const char *name, tl_mx_format format, tl_error *err) {
    void **slot = tl_map_slot(&recipe->formats, name, err);
    if (!slot) return false;
    *slot = malloc(sizeof format);
    if (!*slot) return tl_fail_memory(err);
    *(tl_mx_format *)*slot = format;
    return true;
}

static bool read_root(json_object *root, tl_recipe *recipe, tl_error *err) {
    json_object *formats = tl_json_object(root, "formats"), *rule = tl_json_member(root, "scale");
    if (tl_json_int(root, "recipe") > VERSION)
        return tl_fail(err, TL_E_INPUT, "use the release that wrote it",
                       "it is a recipe of a later release");
    if (tl_json_int(root, "recipe") != VERSION || !formats)
        return tl_fail(err, TL_E_INPUT, "write {\"recipe\": 1, \"formats\": {\"NAME\": \"mxfp4\"}}",
                       "it is not a recipe");
    if (rule && !tl_read_mx_rule(json_object_get_string(rule), &recipe->rule, err)) return false;
    json_object_iter each;
    json_object_object_foreachC(formats, each) {
        const char *typed = each.val ? json_object_get_string(each.val) : "null";
        tl_mx_format format;
        if (!tl_read_mx_format(typed, &format, err))
            return tl_fail_within(err, "'%.200s'", each.key);
        if (!tl_recipe_add(recipe, each.key, format, err)) return false;
    }
    return true;
}

bool tl_recipe_read(const char *path, tl_recipe *recipe, tl_error *err) {
    char *text;
    json_object *root = NULL;
    const bool ok = tl_text_file_read(path, NULL, &text, err) &&
                    tl_text_parse_json(text, &root, err) && read_root(root, recipe, err);
    json_object_put(root);
    free(text);
    return ok || tl_fail_within(err, "%s", path);
}

bool tl_recipe_write(const tl_recipe *recipe, const char *path, tl_error *err) {
    json_object *root = json_object_new_object();
    tl_json_set_int(root, "recipe", VERSION);
    tl_json_set_text(root, "scale", tl_mx_rule_name(recipe->rule));
    json_object *formats = tl_json_member_for(root, "formats", json_object_new_object);
    for (size_t i = 0; i < recipe->formats.count; i++) {
        const tl_mx_format *format = tl_map_at(&recipe->formats, i);
        tl_json_set_text(formats, tl_map_key(&recipe->formats, i),
                         tl_mx_format_info(*format)->name);
    }
    const bool ok =
        json_object_to_file_ext(path, root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED) ==
            0 ||
        tl_fail(err, TL_E_IO, "name a place that can be written", "cannot write %s: %m", path);
    json_object_put(root);
    return ok;
}

void tl_recipe_clear(tl_recipe *recipe) { tl_map_clear(&recipe->formats, free); }
