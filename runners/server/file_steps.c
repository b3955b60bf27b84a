#include "runners/server/file_steps.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <trueline/trueline.h>
#include <unistd.h>

static const char *const parts[] = {[TL_MX_BLOCKS] = "blocks", [TL_MX_SCALES] = "scales"};

static const char *dotted(const char *name, const char *part, char key[static 128]) {
    snprintf(key, 128, "%s.%s", name, part);
    return key;
}

static bool mx_save(const json_object *attrs, const tl_tensor *packed, tl_error *err) {
    const char *name = tl_json_string(attrs, "name");
    char key[128], shape[64];
    snprintf(shape, sizeof shape, "[%" PRId64 ",%" PRId64 "]", packed[TL_MX_SCALES].shape[0],
             tl_json_int(attrs, "cols"));
    unlink(tl_json_string(attrs, "path")); /* Replacing a file would wait for the disk. */
    tl_tensor_list *list = tl_tensor_list_new();
    bool ok = list || tl_fail_memory(err);
    for (size_t i = 0; ok && i < TL_COUNT(parts); i++)
        ok = tl_tensor_list_add_view(list, dotted(name, parts[i], key), &packed[i], err);
    ok = ok &&
         tl_tensor_list_set_metadata(list, dotted(name, "format", key),
                                     tl_json_string(attrs, "format"), err) &&
         tl_tensor_list_set_metadata(list, dotted(name, "shape", key), shape, err) &&
         tl_tensor_file_write(tl_json_string(attrs, "path"), list, err);
    tl_tensor_list_free(list);
    return ok;
}

static bool copy_part(const tl_tensor_list *list, const char *key, const tl_tensor *to,
                      tl_error *err) {
    const tl_tensor *found = tl_tensor_list_find(list, key);
    if (!found) return tl_fail(err, TL_E_INPUT, "", "the file has no tensor '%s'", key);
    tl_tensor bytes = *found;
    if (bytes.dtype == TL_F8_E8M0) bytes.dtype = TL_U8;
    return tl_tensor_copy_host(to, &bytes, err) || tl_fail_within(err, "%s", key);
}

bool tl_mx_file_load(const char *path, const char *name, const tl_tensor packed[2], tl_error *err) {
    tl_tensor_list *list;
    char key[128];
    if (!tl_tensor_file_read(path, &list, err)) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < TL_COUNT(parts); i++)
        ok = copy_part(list, dotted(name, parts[i], key), &packed[i], err);
    tl_tensor_list_free(list);
    return ok;
}

static bool mx_load(const json_object *attrs, const tl_tensor *packed, tl_error *err) {
    return tl_mx_file_load(tl_json_string(attrs, "path"), tl_json_string(attrs, "name"), packed,
                           err);
}

const tl_file_step *tl_file_step_find(const char *op) {
    static const tl_file_step steps[] = {{"mx_save", mx_save}, {"mx_load", mx_load}};
    for (size_t i = 0; i < TL_COUNT(steps); i++)
        if (strcmp(steps[i].op, op) == 0) return &steps[i];
    return NULL;
}
