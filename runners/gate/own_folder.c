/* The sides lie in different folders, so unchanged code that prints its own path prints two. */
#include "runners/gate/state.h"
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct text {
    char *bytes; /* NULL if the file is empty or unreadable. */
    size_t size, at;
    const char *folder;
    size_t folder_length;
} text;

static text open_text(const char *path, const char *folder) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return (text){0};
    const off_t size = lseek(fd, 0, SEEK_END);
    char *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    return bytes == MAP_FAILED ? (text){0} : (text){bytes, (size_t)size, 0, folder, strlen(folder)};
}

static bool is_at_folder(const text *t) {
    return t->folder_length && t->size - t->at >= t->folder_length &&
           memcmp(t->bytes + t->at, t->folder, t->folder_length) == 0;
}

static bool agree(text *base, text *head) {
    while (base->at < base->size && head->at < head->size) {
        const bool at_folders = is_at_folder(base) && is_at_folder(head);
        if (!at_folders && base->bytes[base->at] != head->bytes[head->at]) return false;
        base->at += at_folders ? base->folder_length : 1;
        head->at += at_folders ? head->folder_length : 1;
    }
    return base->at == base->size && head->at == head->size;
}

bool tl_differs_only_in_folder(const tl_gate_case *c, char paths[TL_SIDES][PATH_MAX]) {
    text texts[TL_SIDES];
    for (int side = 0; side < TL_SIDES; side++)
        texts[side] = open_text(paths[side], c->outcome[side]->c->record.spec->folder);
    const bool same =
        texts[TL_BASE].bytes && texts[TL_HEAD].bytes && agree(&texts[TL_BASE], &texts[TL_HEAD]);
    for (int side = 0; side < TL_SIDES; side++)
        if (texts[side].bytes) munmap(texts[side].bytes, texts[side].size);
    return same;
}
