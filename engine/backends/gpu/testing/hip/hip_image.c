/* Reading AMD's code objects. Their metadata is MessagePack with sorted keys; the few values
 * needed here are found by searching for the keys. */
#include "engine/backends/gpu/testing/runtime/runtime.h"
#include <elf.h>
#include <stdio.h>
#include <string.h>

typedef const unsigned char *place;

/* What follows the next string equal to `text`, or NULL. A string comes after its length. */
static place after_string(place at, place end, const char *text) {
    const size_t length = strlen(text);
    const unsigned char prefix = length < 32 ? 0xa0 | length : length;
    while ((at = memmem(at + 1, (size_t)(end - at - 1), text, length)))
        if (at[-1] == prefix) return at + length;
    return NULL;
}

static size_t number_at(place at) {
    if (at && *at < 0x80) return *at;
    if (!at || *at < 0xcc || *at > 0xce) sim_die("the metadata lacks a number");
    size_t value = 0;
    for (int i = 1; i <= 1 << (*at - 0xcc); i++) value = value << 8 | at[i];
    return value;
}

sim_status sim_image_check(const tl_gpu_image *image, const char *architecture) {
    Elf64_Ehdr header;
    memcpy(&header, image->begin, sizeof header);
    if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN) return SIM_BAD_IMAGE;
    char target[64];
    snprintf(target, sizeof target, "amdgcn-amd-amdhsa--%s", architecture);
    return after_string(image->begin, image->end, target) ? SIM_OK : SIM_NO_BINARY;
}

bool sim_image_kernel(const tl_gpu_image *image, const char *architecture, const char *name,
                      sim_kernel_facts *facts) {
    (void)architecture;
    char symbol[256];
    snprintf(symbol, sizeof symbol, "%s.kd", name);
    place end = after_string(image->begin, image->end, symbol), begin = image->begin;
    if (!end) return false;
    for (place at = begin; (at = after_string(at, end, ".args"));) begin = at;

    for (place at = begin; (at = after_string(at, end, ".size")) &&
                           facts->parameter_count < (int)TL_COUNT(facts->parameter_sizes);) {
        place kind = after_string(at, end, ".value_kind");
        if (kind && memcmp(kind + 1, "hidden_", 7) != 0)
            facts->parameter_sizes[facts->parameter_count++] = number_at(at);
    }
    facts->group_size = number_at(after_string(begin, end, ".max_flat_workgroup_size"));
    facts->fixed_local_bytes = number_at(after_string(begin, end, ".group_segment_fixed_size"));
    return true;
}
