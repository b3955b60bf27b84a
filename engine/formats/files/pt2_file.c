/* Opening a .pt2 archive for the library's callers. */
#include "engine/formats/files/open.h"
#include "engine/formats/pt2/archive.h"

#include <stdlib.h>
#include <string.h>

/* The library's callers get whole trees. */
static bool unfold_graphs(const tl_pt2 *archive, tl_error *err) {
    for (size_t i = 0; i < archive->models.count; i++) {
        tl_pt2_model *model = tl_pt2_model_at(archive, i);
        char *text = tl_pt2_read_text(model->program_member, err);
        json_object *whole = NULL;
        const bool ok =
            text && tl_json_parse_shared(text, (size_t)model->program_member->size, &whole, err);
        free(text);
        if (!ok) return tl_fail_in_member(model->program_member, err);
        json_object_put(model->program);
        model->program = whole;
    }
    return true;
}

static bool open_archive(tl_catalog *catalog, const char *path, tl_error *err) {
    if (!tl_catalog_open(catalog, path, true, err)) return false;
    if (!catalog->pt2)
        return tl_fail(err, TL_E_INPUT, "save the program with torch.export.save",
                       "it is not a .pt2 archive");
    catalog->pt2->path = strdup(path);
    return catalog->pt2->path ? unfold_graphs(catalog->pt2, err) : tl_fail_memory(err);
}

bool tl_pt2_open(const char *path, tl_pt2 **archive, tl_error *err) {
    *archive = NULL;
    tl_catalog *catalog = malloc(sizeof *catalog);
    if (!catalog) return tl_fail_memory(err);
    if (open_archive(catalog, path, err)) {
        *archive = catalog->pt2;
        return true;
    }
    tl_catalog_close(catalog);
    free(catalog);
    return tl_fail_within(err, "%s", path);
}

void tl_pt2_close(tl_pt2 *archive) {
    if (!archive) return;
    tl_catalog *catalog = archive->catalog;
    tl_catalog_close(catalog);
    free(catalog);
}
