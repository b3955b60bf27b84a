#include "runners/apply/recipe.h"
#include "engine/formats/json/access.h"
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

static bool add_format(tl_recipe *recipe, const char *name, const char *typed, tl_error *err) {
    tl_mx_format format;
    if (!tl_read_mx_format(typed, &format, err)) return tl_fail_within(err, "'%.200s'", name);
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
        if (!add_format(recipe, each.key, typed, err)) return false;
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

void tl_recipe_clear(tl_recipe *recipe) { tl_map_clear(&recipe->formats, free); }
