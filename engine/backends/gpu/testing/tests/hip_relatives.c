/* The images that a GPU borrows from its relative are those that the compiler would make for it. */
#include "engine/backends/gpu/hip/relatives.h"
#include "engine/backends/gpu/testing/tests/rig.h"
#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 1 << 18 };

static tl_gpu_image compile(const char *architecture, unsigned char *room) {
    char command[2048];
    snprintf(command, sizeof command, "%s --offload-arch=%s -o - '%s/../sources/probe_memory.cl'",
             TL_HIP_COMPILER, architecture, TL_IMAGE_DIR);
    FILE *output = popen(command, "r");
    cr_assert(output);
    const size_t size = fread(room, 1, CAPACITY, output);
    cr_assert(pclose(output) == 0 && size > 0 && size < CAPACITY, "%s failed", command);
    return (tl_gpu_image){"probe_memory", room, room + size};
}

Test(hip, a_relative_gets_the_bytes_that_the_compiler_would_give_it) {
    static unsigned char model_room[CAPACITY], own_room[CAPACITY];
    tl_gpu_image models[2] = {0};
    const char *compiled = "";
    for (const tl_hip_relative *each = tl_hip_relatives; each->name; each++) {
        if (strcmp(each->model, compiled) != 0) models[0] = compile(each->model, model_room);
        compiled = each->model;
        const tl_gpu_image own = compile(each->name, own_room);
        tl_gpu_image *borrowed = tl_hip_images_for_relative(models, each);
        cr_assert_eq(borrowed->end - borrowed->begin, own.end - own.begin, "%s", each->name);
        cr_expect_arr_eq(borrowed->begin, own.begin, (size_t)(own.end - own.begin), "%s",
                         each->name);
        free(borrowed);
    }
}
