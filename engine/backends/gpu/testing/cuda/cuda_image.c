/* Reading fat binaries and PTX as NVIDIA's driver would. The PTX is what runs, also where
 * there is a binary. A fat binary must be one that the build made. */
#include "engine/backends/gpu/testing/ptx/ptx.h"
#include "engine/backends/gpu/vendor/images.h"
#include <cuda.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FATBIN_MAGIC 0xba55ed50u
enum { KIND_BINARY = 2 };

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} fatbin_header;

typedef struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3], capability;
} entry_header;

typedef struct contents {
    const char *ptx;
    const unsigned char *binary; /* The one for this device, or NULL. */
} contents;

/* The PTX from which the build made a fat binary. */
static const char *source_of(const tl_gpu_image *fatbin) {
    for (const tl_image_set *set = tl_image_sets; set->target; set++)
        for (size_t i = 0; set->images[i].name; i++)
            if (&set->images[i] == fatbin)
                return (const char *)tl_images_for(strstr(set->target, "_old") ? "ptx_old"
                                                                               : "ptx")[i]
                    .begin;
    sim_die("%s has no PTX", fatbin->name);
}

/* A binary runs on later devices of its own major capability. */
static contents unpack(const tl_gpu_image *image, unsigned capability) {
    fatbin_header fat;
    memcpy(&fat, image->begin, sizeof fat);
    entry_header entry;
    for (const unsigned char *at = image->begin + fat.header_size; at < image->end;
         at += entry.header_size + entry.size) {
        memcpy(&entry, at, sizeof entry);
        if (entry.kind == KIND_BINARY && entry.capability / 10 == capability / 10 &&
            entry.capability <= capability)
            return (contents){source_of(image), at + entry.header_size};
    }
    return (contents){0};
}

static unsigned long number_after(const char *text, const char *word) {
    const char *at = strstr(text, word);
    return at ? strtoul(at + strlen(word), NULL, 10) : 0;
}

static sim_status check(contents found, unsigned capability) {
    const int release = (sim_setup.cuda_version ? sim_setup.cuda_version : CUDA_VERSION) / 1000;
    if (sim_setup.cuda_version && sim_setup.cuda_version < 12040 &&
        strstr(found.ptx, "cudaGraphSetConditional"))
        return SIM_BAD_IMAGE;
    if (found.binary) return release >= CUDA_VERSION / 1000 ? SIM_OK : SIM_BAD_IMAGE;
    /* CUDA 12 reads PTX 8, and CUDA 13 PTX 9. */
    const int version = (int)number_after(found.ptx, ".version ");
    if (version == 0 || version > release - 4) return SIM_BAD_IMAGE;
    return number_after(found.ptx, ".target sm_") <= capability ? SIM_OK : SIM_NO_BINARY;
}

sim_status sim_image_load(sim_module *module, const void *bytes, const char *architecture) {
    const unsigned capability = (unsigned)number_after(architecture, "sm_");
    const bool is_fat = memcmp(bytes, &(uint32_t){FATBIN_MAGIC}, sizeof(uint32_t)) == 0;
    if (is_fat && !module->image) return SIM_BAD_IMAGE;
    contents found = is_fat ? unpack(module->image, capability) : (contents){.ptx = bytes};
    if (!found.ptx) return SIM_NO_BINARY;
    SIM_TRY(check(found, capability));
    found.ptx = sim_must_have(strdup(found.ptx));
    module->program = memcpy(sim_must_have(malloc(sizeof found)), &found, sizeof found);
    return SIM_OK;
}

void sim_image_unload(sim_module *module) {
    contents *loaded = module->program;
    free((char *)loaded->ptx);
    free(loaded);
}

static bool has_code_for(const unsigned char *binary, const char *name) {
    Elf64_Ehdr header;
    Elf64_Shdr section, names;
    memcpy(&header, binary, sizeof header);
    const unsigned char *sections = binary + header.e_shoff;
    memcpy(&names, sections + header.e_shstrndx * sizeof names, sizeof names);
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&section, sections + i * sizeof section, sizeof section);
        const char *title = (const char *)binary + names.sh_offset + section.sh_name;
        if (strncmp(title, ".text.", 6) == 0 && strcmp(title + 6, name) == 0) return true;
    }
    return false;
}

bool sim_image_find(const sim_module *module, const char *name, sim_function *function) {
    const contents *loaded = module->program;
    if (loaded->binary && !has_code_for(loaded->binary, name)) return false;
    function->kernel.compiled = ptx_decode(loaded->ptx, name, &function->facts);
    if (!function->kernel.compiled) return false;
    function->kernel.name = sim_must_have(strdup(name));
    return true;
}

void sim_image_forget(sim_kernel *kernel) {
    ptx_free(kernel->compiled);
    free((char *)kernel->name);
}

/* Appends "UNIT KERNEL" to the file that TRUELINE_TEST_KERNEL_LOG names, once for a function. */
static void log_kernel(sim_function *function) {
    const char *path = getenv("TRUELINE_TEST_KERNEL_LOG");
    const tl_gpu_image *image = ((const sim_module *)function->object.parent)->image;
    if (!path || !image || function->is_logged) return;
    function->is_logged = true;
    FILE *log = fopen(path, "ae");
    if (!log) sim_die("cannot write to %s", path);
    fprintf(log, "%s %s\n", image->name, function->kernel.name);
    fclose(log);
}

static void run_launch(void *data) {
    const sim_launch *launch = data;
    sim_function *function = (sim_function *)launch->owner;
    log_kernel(function);
    ptx_run(function->kernel.compiled, function->object.context, launch);
}

/* PTX does not say which parameters are addresses, so any that lies in an allocation uses it. */
sim_status sim_image_launch(sim_stream *stream, const sim_launch *launch) {
    sim_work work = {run_launch, launch, sizeof *launch, .uses = {launch->owner}};
    for (int i = 0; i < TL_GPU_MAX_ARGS; i++)
        work.uses[i + 1] = sim_allocation_at((void *)launch->arguments[i]);
    sim_enqueue(stream, &work);
    return SIM_OK;
}
