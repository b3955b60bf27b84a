#include "runners/profile/debug_info.h"
#include "results/base/array.h"
#include "runners/sides/trees/files.h"
#include <dwarf.h>

enum { DEEPEST_NAMESPACE = 64 };

typedef struct tl_unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
} tl_unit_range;

/* libdw finds a unit only through .debug_aranges, which Clang does not write. */
bool tl_debug_info_read(tl_debug_info *info, Dwfl_Module *module, tl_error *err) {
    Dwarf_Addr bias, base, start, end;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Dwarf_CU *unit = NULL;
    Dwarf_Die entry;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0) {
        for (ptrdiff_t next = dwarf_ranges(&entry, 0, &base, &start, &end); next > 0;
             next = dwarf_ranges(&entry, next, &base, &start, &end)) {
            if (!start) continue; /* The linker dropped it. */
            tl_unit_range *range = tl_append(&info->ranges, &info->count, sizeof *range);
            if (!range) return tl_fail_memory(err);
            *range = (tl_unit_range){start, end, entry};
        }
    }
    return true;
}

void tl_debug_info_clear(tl_debug_info *info) { free(info->ranges); }

static bool may_hold_functions(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static bool find_function(Dwarf_Die *parent, uint64_t address, int depth, Dwarf_Die *found) {
    Dwarf_Die child;
    if (depth > DEEPEST_NAMESPACE || dwarf_child(parent, &child) != 0) return false;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && dwarf_haspc(&child, address) == 1) {
            *found = child;
            return true;
        }
        if (may_hold_functions(tag) && find_function(&child, address, depth + 1, found))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

tl_debug_function tl_debug_info_find(const tl_debug_info *info, uint64_t address) {
    tl_debug_function function = {0};
    for (size_t i = 0; i < info->count && !function.is_known; i++) {
        tl_unit_range *range = &info->ranges[i];
        if (range->start <= address && address < range->end)
            function.is_known = find_function(&range->unit, address, 0, &function.entry);
    }
    return function;
}

/* Moves `scope` to its child that holds the address. */
static bool step_inward(Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die child;
    if (dwarf_child(scope, &child) != 0) return false;
    while (dwarf_haspc(&child, address) != 1)
        if (dwarf_siblingof(&child, &child) != 0) return false;
    *scope = child;
    return true;
}

size_t tl_debug_function_inlined(const tl_debug_function *function, uint64_t address,
                                 tl_debug_function *inlined, size_t most) {
    size_t count = 0;
    Dwarf_Die scope = function->entry;
    while (function->is_known && count < most && step_inward(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            inlined[count++] = (tl_debug_function){true, scope};
    return count;
}

const char *tl_debug_function_name(const tl_debug_function *function) {
    Dwarf_Die entry = function->entry;
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(&entry);
}

/* dwarf_decl_file would do, but older releases of it refuse the file 0 of DWARF 5. */
static const char *find_file(Dwarf_Die *entry, Dwarf_Die *unit) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

bool tl_debug_function_source(const tl_debug_function *function, char path[PATH_MAX], int *line) {
    Dwarf_Die entry = function->entry, unit;
    Dwarf_Attribute attribute;
    const char *file = function->is_known ? find_file(&entry, &unit) : NULL;
    if (!file || dwarf_decl_line(&entry, line) != 0) return false;
    const char *folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    if (*file == '/' || !folder)
        tl_path_print(path, "%s", file);
    else
        tl_path_print(path, "%s/%s", folder, file);
    return true;
}
