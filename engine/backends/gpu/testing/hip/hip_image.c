/* Reading AMD's code objects. Their metadata is MessagePack with sorted keys; the few values
 * needed here are found by searching for the keys.
 *
 * Their machine code cannot run here. So an image must be one that the build made, and its unit's
 * SPIR-V runs in its place. */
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

sim_status sim_image_load(sim_module *module, const void *bytes, const char *architecture) {
    const tl_gpu_image *image = module->image, *spirv = sim_spirv_images;
    if (!image) return SIM_BAD_IMAGE;
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN) return SIM_BAD_IMAGE;
    char target[64];
    snprintf(target, sizeof target, "amdgcn-amd-amdhsa--%s", architecture);
    if (!after_string(bytes, (place)bytes + (image->end - image->begin), target))
        return SIM_NO_BINARY;
    while (strcmp(spirv->name, image->name) != 0) spirv++;
    module->program = sim_program_build(spirv->begin, (size_t)(spirv->end - spirv->begin));
    return SIM_OK;
}

static bool read_facts(const tl_gpu_image *image, const char *name, sim_kernel_facts *facts) {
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

/* The SPIR-V stands in for the machine code only if both take the same arguments. */
static bool signatures_agree(const sim_kernel_facts *facts, const sim_signature *signature) {
    int count = 0;
    for (int i = 0; i < signature->count; i++)
        if (signature->types[i] != SIM_LOCAL_MEMORY &&
            facts->parameter_sizes[count++] != sim_parameter_size(signature->types[i]))
            return false;
    return count == facts->parameter_count;
}

bool sim_image_find(const sim_module *module, const char *name, sim_function *function) {
    if (!read_facts(module->image, name, &function->facts)) return false;
    const sim_kernel *kernel = sim_program_kernel(module->program, name);
    if (!kernel || !signatures_agree(&function->facts, &kernel->signature))
        sim_die("%s has other parameters in its image than in its SPIR-V", name);
    function->kernel = *kernel;
    return true;
}

/* PoCL's programs are kept until the process ends. */
void sim_image_unload(sim_module *module) { (void)module; }
void sim_image_forget(sim_kernel *kernel) { (void)kernel; }

sim_status sim_image_launch(sim_stream *stream, const sim_launch *launch) {
    return sim_enqueue_launch(stream, launch);
}
