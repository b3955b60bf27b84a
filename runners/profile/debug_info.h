/* What DWARF says of a module's functions: their sources, and what was inlined into them. */
#ifndef TL_PROFILE_DEBUG_INFO_H
#define TL_PROFILE_DEBUG_INFO_H

#include <elfutils/libdwfl.h>
#include <limits.h>
#include <trueline/error.h>

/* It starts as {0}, which is a module without debug information. */
typedef struct tl_debug_info {
    struct tl_unit_range *ranges;
    size_t count;
} tl_debug_info;

typedef struct tl_debug_function {
    bool is_known;
    Dwarf_Die entry;
} tl_debug_function;

/* The module must have been reported at the addresses that its file has. */
bool tl_debug_info_read(tl_debug_info *info, Dwfl_Module *module, tl_error *err);
void tl_debug_info_clear(tl_debug_info *info);

tl_debug_function tl_debug_info_find(const tl_debug_info *info, uint64_t address);

/* Gives the functions that were inlined at an address, outermost first, and returns their number.
 */
size_t tl_debug_function_inlined(const tl_debug_function *function, uint64_t address,
                                 tl_debug_function *inlined, size_t most);

/* Returns its name, which may be mangled, or NULL. */
const char *tl_debug_function_name(const tl_debug_function *function);

/* Gives the file and line at which it begins. It returns false if they are unknown. */
bool tl_debug_function_source(const tl_debug_function *function, char path[PATH_MAX], int *line);

#endif
