/* NumPy's .npz format: a zip archive of .npy files. */
#include "engine/formats/tensors/npy.h"

#include <stdlib.h>
#include <string.h>

#define MEMBER_ENDING ".npy"

static bool recognises(const tl_catalog *catalog, const char *head, size_t size) {
    (void)head, (void)size;
    return catalog->zip != NULL;
}

static bool scan_member(tl_catalog *catalog, tl_storage *member, tl_error *err) {
    const char *ending = strrchr(member->name, '.');
    if (ending && strcmp(ending, ".pkl") == 0)
        return tl_fail(err, TL_E_INPUT,
                       "save the tensors with safetensors.torch.save_file, or the model with "
                       "torch.export.save",
                       "it is a pickle from torch.save, which is never loaded");
    if (!ending || strcasecmp(ending, MEMBER_ENDING) != 0)
        return tl_fail(err, TL_E_INPUT,
                       "save the tensors with numpy.savez, or the model with torch.export.save of "
                       "PyTorch 2.9 or later",
                       "it is not a .npy file, so this archive is not a .npz, and there is no "
                       "archive_format as in a .pt2");
    char *name = strndup(member->name, (size_t)(ending - member->name));
    const bool ok = (name || tl_fail_memory(err)) && tl_npy_scan(catalog, name, member, err);
    free(name);
    return ok;
}

static bool scan(tl_catalog *catalog, tl_error *err) {
    for (size_t i = 0; i < tl_zip_count(catalog->zip); i++) {
        tl_storage *member = tl_zip_at(catalog->zip, i);
        if (!scan_member(catalog, member, err)) return tl_fail_in_member(member, err);
    }
    return true;
}

static bool lay_out(tl_output *output, tl_tensor_set *set, tl_error *err) {
    if (tl_map_find(&set->entries, "") && tl_map_find(&set->entries, "arr_0"))
        return tl_fail(err, TL_E_INPUT, "give each tensor a name",
                       "a tensor with no name is saved as arr_0, which is taken");
    for (size_t i = 0; i < set->entries.count; i++) {
        tl_entry *entry = tl_map_at(&set->entries, i);
        char *member;
        if (asprintf(&member, "%s" MEMBER_ENDING, entry->name[0] ? entry->name : "arr_0") < 0)
            return tl_fail_memory(err);
        const bool ok = tl_npy_lay_out(output, member, entry, err);
        free(member);
        if (!ok) return false;
    }
    return true;
}

const tl_format tl_format_npz = {".npz", .holds_many = true, .recognises = recognises, .scan = scan,
                                 .lay_out = lay_out};
