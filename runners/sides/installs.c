#include "runners/sides/installs.h"
#include "runners/sides/trees/files.h"
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static const char POINTERS[] = "*-packages/*@(.pth|.egg-link|__editable__*.py|/direct_url.json)";

static void redirect(const char *path, const char *from, const char *to) {
    const tl_file_view old = tl_file_view_open(path);
    const char *at = old.bytes, *const end = old.bytes ? old.bytes + old.size : NULL;
    const char *found = old.bytes ? memmem(at, old.size, from, strlen(from)) : NULL;
    char temporary[PATH_MAX];
    FILE *out = found ? fopen(tl_path_print(temporary, "%s.trueline", path), "wxe") : NULL;
    if (out) {
        for (; found; found = memmem(at, (size_t)(end - at), from, strlen(from))) {
            fprintf(out, "%.*s%s", (int)(found - at), at, to);
            at = found + strlen(from);
        }
        fwrite(at, 1, (size_t)(end - at), out);
        if (fclose(out) != 0 || rename(temporary, path) != 0) remove(temporary);
    }
    tl_file_view_close(old);
}

void tl_installs_leave_tree(const tl_gate_side *side) {
    for (size_t i = 0; side->build_loaded && i < side->build_loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&side->build_loaded->files, i);
        if ((file->use & TL_FILE_WRITTEN) && !tl_path_within(side->tree, file->path) &&
            fnmatch(POINTERS, file->path, FNM_EXTMATCH) == 0)
            redirect(file->path, side->tree, side->top);
    }
}
