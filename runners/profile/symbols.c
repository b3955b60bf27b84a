#include "runners/profile/symbols.h"
#include "results/base/array.h"
#include "runners/profile/debug_info.h"
#include <fnmatch.h>
#include <inttypes.h>
#include <libiberty/demangle.h>

typedef struct symbol {
    uint64_t start, end;
    const char *name;
    bool is_looked_up;
    tl_debug_function debug;
} symbol;

struct tl_module {
    tl_arena *arena;
    tl_frame unnamed;
    Dwfl *dwfl;
    Dwfl_Module *elf; /* It is NULL if the file cannot be read. */
    symbol *symbols;  /* By address. */
    size_t symbol_count;
    tl_debug_info debug;
    tl_map sites;
};

static bool matches_any(const char *const *patterns, const char *text) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0) return true;
    return false;
}

bool tl_source_is_systems(const char *file) {
    static const char *const patterns[] = {
        "/usr/include/*", "*/include/c++/*", "*/lib/gcc/*",     "*/lib/clang/*",
        "/rustc/*",       "/rust/deps/*",    "*/rustlib/src/*", NULL};
    return file && matches_any(patterns, file);
}

static tl_module_kind kind_of(const char *path, const char *name) {
    static const char *const runtimes[] = {
        "libc.so*",   "libc-[0-9]*",  "libm.so*",   "libm-[0-9]*", "libpthread[.-]*",
        "librt[.-]*", "libdl[.-]*",   "libgcc_s.*", "libstdc++.*", "libc++*",
        "ld-linux*",  "ld-[0-9]*.so", "ld-musl*",   "\\[vdso*",    NULL};
    static const char *const interpreters[] = {"python", "python3", "python3.*", "libpython3.*",
                                               NULL};
    if (matches_any(runtimes, name)) return TL_MODULE_RUNTIME;
    if (matches_any(interpreters, name) || strstr(path, "/lib-dynload/"))
        return TL_MODULE_INTERPRETER;
    return TL_MODULE_ORDINARY;
}

/* Of several names for one address, such as malloc and __libc_malloc, the plainest comes first. */
static int compare_symbols(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    const size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");
    if (a->start != b->start) return TL_ORDER(a->start, b->start);
    if (a_marks != b_marks) return TL_ORDER(a_marks, b_marks);
    const size_t a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");
    return a_length != b_length ? TL_ORDER(a_length, b_length) : strcmp(a->name, b->name);
}

/* libdw's own search goes through all the symbols for each address. */
static bool read_symbols(tl_module *module, tl_error *err) {
    const int count = dwfl_module_getsymtab(module->elf);
    if (count <= 0) return true;
    symbol *all = tl_arena_array(module->arena, (size_t)count, sizeof *all, err);
    if (!all) return false;
    size_t found = 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(module->elf, i, &entry, &start, NULL, NULL, NULL);
        if (name && entry.st_size && GELF_ST_TYPE(entry.st_info) == STT_FUNC &&
            entry.st_shndx != SHN_UNDEF)
            all[found++] = (symbol){.start = start, .end = start + entry.st_size, .name = name};
    }
    qsort(all, found, sizeof *all, compare_symbols);
    module->symbols = all;
    for (size_t i = 0; i < found; i++)
        if (!module->symbol_count || all[module->symbol_count - 1].start != all[i].start)
            all[module->symbol_count++] = all[i];
    return true;
}

static bool read_module(tl_module *module, const char *path, tl_error *err) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    unsetenv("DEBUGINFOD_URLS"); /* Or libdw would ask servers, for as long as they take. */
    module->dwfl = dwfl_begin(&callbacks);
    if (!module->dwfl) return tl_fail_memory(err);
    module->elf = dwfl_report_elf(module->dwfl, path, path, -1, 0, true);
    dwfl_report_end(module->dwfl, NULL, NULL);
    if (!module->elf) return true;
    const bool wants_sources = module->unnamed.kind == TL_MODULE_ORDINARY;
    return read_symbols(module, err) &&
           (!wants_sources || tl_debug_info_read(&module->debug, module->elf, err));
}

/* A library's version is left out, since the sides' may differ. */
static const char *name_module(tl_arena *arena, const char *name, tl_error *err) {
    if (*name == '[') return tl_arena_print(arena, err, "%.*s]", (int)strcspn(name, ":]"), name);
    const char *version = strstr(name, ".so.");
    const size_t length = version ? (size_t)(version - name) + strlen(".so") : strlen(name);
    return tl_arena_print(arena, err, "[%.*s]", (int)length, name);
}

tl_module *tl_symbols_module(tl_symbols *symbols, const char *path, tl_error *err) {
    tl_module *module = tl_map_find(&symbols->modules, path);
    if (module) return module;
    module = tl_arena_array(symbols->arena, 1, sizeof *module, err);
    if (!module || !tl_map_put(&symbols->modules, path, module, err)) return NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    module->arena = symbols->arena;
    module->unnamed = (tl_frame){.name = name_module(module->arena, name, err),
                                 .module = module,
                                 .kind = kind_of(path, name)};
    return module->unnamed.name && (!slash || read_module(module, path, err)) ? module : NULL;
}

static void clear_module(void *value) {
    tl_module *module = value;
    tl_map_clear(&module->sites, NULL);
    tl_debug_info_clear(&module->debug);
    dwfl_end(module->dwfl);
}

void tl_symbols_clear(tl_symbols *symbols) { tl_map_clear(&symbols->modules, clear_module); }

static int compare_address(const void *key, const void *element) {
    const uint64_t address = *(const uint64_t *)key;
    const symbol *s = element;
    return address < s->start ? -1 : address >= s->end;
}

/* The parts and copies that a compiler makes of a function all get its name. So do overloads. */
static char *plain_name(tl_arena *arena, const char *raw, tl_error *err) {
    static const char *const endings[] = {"@",           ".cold",  ".part.",    ".isra.",
                                          ".constprop.", ".llvm.", ".lto_priv", ".localalias"};
    char *name = tl_arena_print(arena, err, "%s", raw);
    if (!name) return NULL;
    for (size_t i = 0; i < TL_COUNT(endings); i++) {
        char *ending = strstr(name, endings[i]);
        if (ending && ending > name) *ending = '\0';
    }
    char *demangled = cplus_demangle(name, DMGL_AUTO);
    if (!demangled) return name;
    char *kept = tl_arena_print(arena, err, "%s", demangled);
    free(demangled);
    return kept;
}

/* The C library's inner names, such as __memcpy_avx_unaligned, become the ones that programs use.
 */
static const char *public_name(char *name) {
    static const char *const starts[] = {"__GI_", "__libc_", "__ieee754_"};
    static const char *const endings[] = {"_sse",  "_ssse", "_avx",     "_evex",
                                          "_erms", "_fma",  "_internal"};
    for (size_t i = 0; i < TL_COUNT(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0) name += strlen(starts[i]);
    name += strspn(name, "_");
    for (size_t i = 0; i < TL_COUNT(endings); i++) {
        char *ending = strstr(name, endings[i]);
        if (ending) *ending = '\0';
    }
    return name;
}

static bool make_frame(const tl_module *module, const char *raw, const tl_debug_function *debug,
                       tl_frame *frame, tl_error *err) {
    char path[PATH_MAX];
    *frame = module->unnamed;
    frame->is_named = true;
    char *name = plain_name(module->arena, raw, err);
    if (!name) return false;
    const bool is_c_library = frame->kind == TL_MODULE_RUNTIME && !strstr(name, "::");
    frame->name = is_c_library ? public_name(name) : name;
    if (!tl_debug_function_source(debug, path, &frame->line)) return true;
    frame->file = tl_arena_print(module->arena, err, "%s", path);
    return frame->file != NULL;
}

/* What was inlined from a standard header counts as its caller's own code. */
static bool describe(tl_module *module, uint64_t address, tl_site *site, tl_error *err) {
    symbol *s = module->symbols ? bsearch(&address, module->symbols, module->symbol_count,
                                          sizeof *s, compare_address)
                                : NULL;
    *site = (tl_site){&module->unnamed, 1};
    if (!s) return true;
    if (!s->is_looked_up) s->debug = tl_debug_info_find(&module->debug, address);
    s->is_looked_up = true;
    tl_debug_function inlined[TL_MOST_INLINED];
    const size_t count = tl_debug_function_inlined(&s->debug, address, inlined, TL_MOST_INLINED);
    tl_frame *frames = tl_arena_array(module->arena, 1 + count, sizeof *frames, err);
    if (!frames || !make_frame(module, s->name, &s->debug, frames, err)) return false;
    site->frames = frames;
    for (size_t i = 0; i < count; i++) {
        const char *raw = tl_debug_function_name(&inlined[i]);
        if (!raw) continue;
        tl_frame *frame = &frames[site->count];
        if (!make_frame(module, raw, &inlined[i], frame, err)) return false;
        const bool is_part_of_caller = strcmp(frame->name, frame[-1].name) == 0;
        site->count += !is_part_of_caller && !tl_source_is_systems(frame->file);
    }
    return true;
}

const tl_site *tl_module_site(tl_module *module, uint64_t address, tl_error *err) {
    char key[24];
    snprintf(key, sizeof key, "%" PRIx64, address);
    tl_site *site = tl_map_find(&module->sites, key);
    if (site) return site;
    site = tl_arena_array(module->arena, 1, sizeof *site, err);
    if (!site || !describe(module, address, site, err)) return NULL;
    return tl_map_put(&module->sites, key, site, err) ? site : NULL;
}
