#include "runners/sides/trees/symbols.h"
#include "results/base/members.h"
#include "runners/sides/trees/files.h"
#include <ar.h>
#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* Copies a piece of the file, which need not be aligned. Returns false if it lies outside. */
static bool read_at(tl_file_view file, size_t offset, void *piece, size_t size) {
    if (offset > file.size || size > file.size - offset) return false;
    memcpy(piece, file.bytes + offset, size);
    return true;
}

static tl_file_view part_of(tl_file_view file, size_t offset, size_t size) {
    if (offset > file.size || size > file.size - offset) return (tl_file_view){0};
    return (tl_file_view){file.bytes + offset, size};
}

/* A mangled name is a row of words that each follow their length, as in _ZN3ini5parseEv. */
static void add_name(json_object *names, const char *symbol) {
    char name[PATH_MAX];
    tl_path_print(name, "%s", symbol);
    const bool is_nested = strncmp(symbol, "_ZN", strlen("_ZN")) == 0;
    const char *at =
        strncmp(symbol, "_Z", strlen("_Z")) == 0 ? symbol + strspn(symbol, "_ZNK") : "";
    while (isdigit((unsigned char)*at)) {
        char *word;
        const size_t length = strtoul(at, &word, 10);
        if (length > strlen(word)) break;
        tl_path_print(name, "%.*s", (int)length, word);
        at = is_nested ? word + length : "";
    }
    tl_json_set_bool(names, name, true);
}

static void add_table(json_object *names, tl_file_view table, tl_file_view texts) {
    Elf64_Sym symbol;
    for (size_t at = 0; read_at(table, at, &symbol, sizeof symbol); at += sizeof symbol) {
        if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_name >= texts.size)
            continue;
        const char *name = texts.bytes + symbol.st_name;
        if (memchr(name, '\0', texts.size - symbol.st_name)) add_name(names, name);
    }
}

static void add_object(json_object *names, tl_file_view file) {
    Elf64_Ehdr header;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    const Elf64_Word wanted = header.e_type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr table, texts;
        if (read_at(file, header.e_shoff + i * sizeof table, &table, sizeof table) &&
            table.sh_type == wanted &&
            read_at(file, header.e_shoff + table.sh_link * sizeof texts, &texts, sizeof texts))
            add_table(names, part_of(file, table.sh_offset, table.sh_size),
                      part_of(file, texts.sh_offset, texts.sh_size));
    }
}

static void add_archive(json_object *names, tl_file_view file) {
    struct ar_hdr header;
    for (size_t at = SARMAG; read_at(file, at, &header, sizeof header);) {
        char digits[sizeof header.ar_size + 1] = "";
        memcpy(digits, header.ar_size, sizeof header.ar_size);
        const size_t size = strtoul(digits, NULL, 10);
        if (size > file.size) return;
        add_object(names, part_of(file, at + sizeof header, size));
        at += sizeof header + size + size % 2;
    }
}

json_object *tl_exported_functions(const char *path) {
    json_object *names = json_object_new_object();
    const tl_file_view file = tl_file_view_open(path);
    if (file.size >= SARMAG && memcmp(file.bytes, ARMAG, SARMAG) == 0)
        add_archive(names, file);
    else
        add_object(names, file);
    tl_file_view_close(file);
    return names;
}
