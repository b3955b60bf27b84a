/* From an address in a program or library to the functions that it lies in. */
#ifndef TL_PROFILE_SYMBOLS_H
#define TL_PROFILE_SYMBOLS_H

#include "runners/suite/arena.h"
#include <stdint.h>

typedef enum tl_module_kind {
    TL_MODULE_ORDINARY,
    TL_MODULE_RUNTIME,    /* The C or C++ library, or the dynamic linker. */
    TL_MODULE_INTERPRETER /* CPython, or a compiled module of its standard library. */
} tl_module_kind;

typedef struct tl_module tl_module;

typedef struct tl_frame {
    const char *name; /* Code without a symbol has its module's, in brackets. */
    const char *file; /* It is NULL if unknown. */
    int line;         /* Where the function begins. */
    bool is_named;
    const tl_module *module; /* It is NULL for a Python function. */
    tl_module_kind kind;
} tl_frame;

enum { TL_MOST_INLINED = 16 };

/* The function that holds an address, and then those that were inlined there. */
typedef struct tl_site {
    const tl_frame *frames;
    size_t count;
} tl_site;

/* It starts as {arena}. What it returns lives in that arena. */
typedef struct tl_symbols {
    tl_arena *arena;
    tl_map modules;
} tl_symbols;

void tl_symbols_clear(tl_symbols *symbols);

/* These return NULL if memory ran out. A file that cannot be read has no symbols. */
tl_module *tl_symbols_module(tl_symbols *symbols, const char *path, tl_error *err);
const tl_site *tl_module_site(tl_module *module, uint64_t address, tl_error *err);

/* Says whether a source file is a compiler's or the system's, such as a standard header. */
bool tl_source_is_systems(const char *file);

#endif
