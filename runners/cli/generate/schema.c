/* The suites' JSON Schema, with every built-in workload's parameters added to suites/schema.json.
 */
#include "runners/case/wire.h"
#include "runners/cli/generate/generate.h"
#include "runners/process/paths.h"
#include "runners/workloads/registry.h"
#include <string.h>

static json_object *add_member(json_object *object, const char *key, json_object *value) {
    json_object_object_add(object, key, value);
    return value;
}

static json_object *add_object(json_object *object, const char *key) {
    return add_member(object, key, json_object_new_object());
}

/* Any value may also be a variable, and a number may have a unit. */
static const char *outline_of(const tl_attr_spec *spec) {
    if (spec->kind == TL_ATTR_BOOL) return "{\"anyOf\": [{\"$ref\": \"#/definitions/flag\"}]}";
    if (spec->kind != TL_ATTR_TEXT)
        return "{\"anyOf\": [{\"type\": \"number\"}, {\"type\": \"string\", \"pattern\": "
               "\"[0-9]|\\\\$\\\\{\"}]}";
    if (spec->choices && !spec->or_path)
        return "{\"anyOf\": [{\"$ref\": \"#/definitions/variable\"}]}";
    return "{\"anyOf\": [{}]}";
}

static json_object *describe(const tl_attr_spec *spec) {
    json_object *schema = json_tokener_parse(outline_of(spec));
    char text[512];
    const bool has_default = spec->initial && *spec->initial;
    snprintf(text, sizeof text, "%s%s%s", spec->help, has_default ? "; default " : "",
             has_default ? spec->initial : "");
    tl_json_set_text(schema, "description", text);
    if (!spec->choices) return schema;
    json_object *choice = json_object_new_object(),
                *words = add_member(choice, "enum", json_object_new_array());
    json_object_array_add(tl_json_member(schema, "anyOf"), choice);
    for (const char *at = spec->choices; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        snprintf(text, sizeof text, "%.*s", (int)length, at);
        at += length;
        json_object_array_add(words, json_object_new_string(text));
        /* To an editor, a bare true or 4 is not text. */
        json_object *bare = json_tokener_parse(text);
        if (bare && !strcmp(json_object_get_string(bare), text))
            json_object_array_add(words, bare);
        else
            json_object_put(bare);
    }
    return schema;
}

static json_object *rule_for(const tl_workload *workload) {
    json_object *rule = json_tokener_parse("{\"if\": {\"required\": [\"workload\"]}}");
    tl_json_set_text(add_object(add_object(tl_json_member(rule, "if"), "properties"), "workload"),
                     "const", workload->name);
    json_object *params = add_object(add_object(rule, "then"), "properties");
    json_object *axes = add_object(add_object(params, "matrix"), "properties");
    for (const tl_attr_spec *spec = workload->params; spec && spec->name; spec++) {
        json_object *value = add_member(params, spec->name, describe(spec));
        add_member(add_object(axes, spec->name), "items", json_object_get(value));
    }
    return rule;
}

bool tl_generate_schema(FILE *out, tl_error *err) {
    char path[PATH_MAX];
    json_object *schema = json_object_from_file(tl_path_shared("suites/schema.json", path));
    json_object *of_case = tl_json_member(tl_json_member(schema, "definitions"), "case");
    json_object *of_workload = tl_json_member(tl_json_member(of_case, "properties"), "workload");
    if (of_workload) {
        json_object *rules = add_member(of_case, "allOf", json_object_new_array());
        json_object *names = add_member(of_workload, "examples", json_object_new_array());
        for (size_t i = 0; tl_workload_at(i); i++) {
            json_object_array_add(names, json_object_new_string(tl_workload_at(i)->name));
            json_object_array_add(rules, rule_for(tl_workload_at(i)));
        }
    }
    const bool ok = of_workload
                        ? tl_json_write(schema, out, err)
                        : tl_fail(err, TL_E_IO, "install Trueline again", "cannot read %s", path);
    json_object_put(schema);
    return ok;
}
