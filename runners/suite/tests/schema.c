/* suites/schema.json and docs/reference/suites.md have the keys that the reader has. */
#include "runners/suite/reader.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *pointer;
    const tl_key *keys;
} tables[] = {
    {"/properties", tl_suite_keys},
    {"/definitions/backend/properties", tl_backend_keys},
    {"/definitions/backend/properties/known_wrong/items/properties", tl_backend_fault_keys},
    {"/definitions/target/properties", tl_target_keys},
    {"/definitions/case/properties", tl_case_keys},
    {"/definitions/case/properties/known_wrong/items/properties", tl_case_fault_keys}};

Test(schema, has_exactly_the_readers_keys) {
    json_object *schema = json_object_from_file(TL_SOURCE_DIR "/suites/schema.json");
    cr_assert(schema, "%s", json_util_get_last_err());
    for (size_t i = 0; i < TL_COUNT(tables); i++) {
        json_object *properties;
        cr_assert_eq(json_pointer_get(schema, tables[i].pointer, &properties), 0);
        int count = 0;
        for (const tl_key *key = tables[i].keys; key->name; key++, count++)
            cr_expect(json_object_object_get(properties, key->name), "%s lacks %s",
                      tables[i].pointer, key->name);
        cr_expect_eq(json_object_object_length(properties), count, "%s", tables[i].pointer);
    }
    json_object_put(schema);
}

Test(schema, the_manual_names_every_key) {
    static char manual[1 << 16];
    FILE *file = fopen(TL_SOURCE_DIR "/docs/reference/suites.md", "r");
    cr_assert(file && fread(manual, 1, sizeof manual - 1, file) > 0 && fclose(file) == 0);
    for (size_t i = 0; i < TL_COUNT(tables); i++) {
        for (const tl_key *key = tables[i].keys; key->name; key++) {
            char quoted[64];
            snprintf(quoted, sizeof quoted, "`%s`", key->name);
            cr_expect(strstr(manual, quoted), "docs/reference/suites.md lacks %s", quoted);
        }
    }
}
