#include "engine/backends/gpu/hip/relatives.h"
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

/* A test holds each row against what the compiler makes for that GPU. */
const tl_hip_relative tl_hip_relatives[] = {
    {"gfx1031", "gfx1030", 0x37}, {"gfx1032", "gfx1030", 0x38}, {"gfx1033", "gfx1030", 0x39},
    {"gfx1034", "gfx1030", 0x3e}, {"gfx1035", "gfx1030", 0x3d}, {"gfx1036", "gfx1030", 0x45},
    {"gfx1102", "gfx1100", 0x47}, {"gfx1103", "gfx1101", 0x44}, {"gfx1151", "gfx1150", 0x4a},
    {"gfx1152", "gfx1150", 0x55}, {"gfx1201", "gfx1200", 0x4e}, {0}};

static size_t size_of(const tl_gpu_image *image) { return (size_t)(image->end - image->begin); }

/* With a NUL after it. */
static size_t room_for(size_t bytes) { return (bytes / ALIGNMENT + 1) * ALIGNMENT; }

static void address(unsigned char *code, size_t size, const tl_hip_relative *relative) {
    code[offsetof(Elf64_Ehdr, e_flags)] = relative->machine;
    char target[64];
    const size_t length = (size_t)snprintf(target, sizeof target, "amdhsa--%s", relative->model);
    const size_t name_length = strlen(relative->name);
    unsigned char *found = memmem(code, size, target, length);
    if (found) memcpy(found + length - name_length, relative->name, name_length);
}

tl_gpu_image *tl_hip_images_for_relative(const tl_gpu_image *images,
                                         const tl_hip_relative *relative) {
    size_t count = 0, bytes = 0;
    for (; images[count].name; count++) bytes += room_for(size_of(&images[count]));
    const size_t table_bytes = room_for((count + 1) * sizeof *images);
    tl_gpu_image *copies = calloc(1, table_bytes + bytes);
    if (!copies) return NULL;
    unsigned char *code = (unsigned char *)copies + table_bytes;
    for (size_t i = 0; i < count; i++) {
        const size_t size = size_of(&images[i]);
        address(memcpy(code, images[i].begin, size), size, relative);
        copies[i] = (tl_gpu_image){images[i].name, code, code + size};
        code += room_for(size);
    }
    return copies;
}
