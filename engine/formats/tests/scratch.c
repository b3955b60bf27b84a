#include "scratch.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

tl_error err;
static char folder[] = "/tmp/trueline-formats-XXXXXX";
static tl_tensor_list *latest;

void enter_scratch(void) { cr_assert(mkdtemp(folder) && chdir(folder) == 0); }

void leave_scratch(void) {
    tl_tensor_list_free(latest);
    DIR *entries = opendir(".");
    if (!entries) return;
    for (const struct dirent *entry; (entry = readdir(entries));) unlink(entry->d_name);
    closedir(entries);
    rmdir(folder);
}

size_t get_bytes(const char *path, char *bytes, size_t capacity) {
    FILE *file = fopen(path, "rb");
    cr_assert(file);
    const size_t size = fread(bytes, 1, capacity, file);
    fclose(file);
    return size;
}

const tl_tensor *read_bytes(const void *bytes, size_t size) {
    unlink("f");
    FILE *file = fopen("f", "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    tl_tensor_list_free(latest);
    return tl_tensor_file_read("f", &latest, &err) ? tl_tensor_file_pick(latest, "f", "a", &err)
                                                   : NULL;
}
