/* Reading fat binaries and PTX as NVIDIA's driver would. */
#include "engine/backends/gpu/testing/runtime/runtime.h"
#include <cuda.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FATBIN_MAGIC 0xba55ed50u
enum { KIND_PTX = 1, KIND_BINARY = 2 };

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

/* A binary runs on later devices of its own major capability. */
static contents unpack(const tl_gpu_image *image, unsigned capability) {
    fatbin_header fat;
    memcpy(&fat, image->begin, sizeof fat);
    if (fat.magic != FATBIN_MAGIC) return (contents){.ptx = (const char *)image->begin};
    contents found = {0};
    entry_header entry;
    for (const unsigned char *at = image->begin + fat.header_size; at < image->end;
         at += entry.header_size + entry.size) {
        memcpy(&entry, at, sizeof entry);
        if (entry.kind == KIND_PTX) found.ptx = (const char *)at + entry.header_size;
        if (entry.kind == KIND_BINARY && entry.capability / 10 == capability / 10 &&
            entry.capability <= capability)
            found.binary = at + entry.header_size;
    }
    if (!found.ptx) sim_die("%s has no PTX", image->name);
    return found;
}

static unsigned long number_after(const char *text, const char *word) {
    const char *at = strstr(text, word);
    return at ? strtoul(at + strlen(word), NULL, 10) : 0;
}

sim_status sim_image_check(const tl_gpu_image *image, const char *architecture) {
    const unsigned capability = (unsigned)number_after(architecture, "sm_");
    const contents found = unpack(image, capability);
    const int release = (sim_setup.cuda_version ? sim_setup.cuda_version : CUDA_VERSION) / 1000;
    if (sim_setup.cuda_version && sim_setup.cuda_version < 12040 &&
        strstr(found.ptx, "cudaGraphSetConditional"))
        return SIM_BAD_IMAGE;
    if (found.binary) return release >= CUDA_VERSION / 1000 ? SIM_OK : SIM_BAD_IMAGE;
    /* CUDA 12 reads PTX 8, and CUDA 13 PTX 9. */
    if ((int)number_after(found.ptx, "\n.version ") > release - 4) return SIM_BAD_IMAGE;
    return number_after(found.ptx, "\n.target sm_") <= capability ? SIM_OK : SIM_NO_BINARY;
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

/* nvcc declares each array of shared memory in the kernel's body, as bytes. */
static size_t shared_bytes(const char *body) {
    const char *end = strstr(body, "\n}"), *mark = ".shared .align";
    size_t bytes = 0;
    for (const char *at = body; (at = strstr(at + 1, mark)) && at < end;) {
        const char *stop = at + strcspn(at, "[;");
        bytes += *stop == '[' ? strtoul(stop + 1, NULL, 10) : number_after(at, ".align ");
    }
    return bytes;
}

bool sim_image_kernel(const tl_gpu_image *image, const char *architecture, const char *name,
                      sim_kernel_facts *facts) {
    const contents found = unpack(image, (unsigned)number_after(architecture, "sm_"));
    char heading[256];
    snprintf(heading, sizeof heading, ".entry %s(", name);
    const char *at = strstr(found.ptx, heading);
    if (!at || (found.binary && !has_code_for(found.binary, name))) return false;
    const char *end = strchr(at, ')'), *mark = ".param .";
    while ((at = strstr(at + 1, mark)) && at < end &&
           facts->parameter_count < (int)TL_COUNT(facts->parameter_sizes))
        facts->parameter_sizes[facts->parameter_count++] =
            strtoul(at + strlen(mark) + 1, NULL, 10) / 8; /* As in ".param .u64". */
    facts->group_size = number_after(end, ".maxntid ");
    facts->fixed_local_bytes = shared_bytes(end);
    return true;
}
