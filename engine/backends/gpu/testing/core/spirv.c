/* Reads from a SPIR-V module what a driver must know of it. */
#include "engine/backends/gpu/testing/core/sim.h"
#include <string.h>

/* From the SPIR-V specification. */
enum { MAGIC = 0x07230203, HEADER_WORDS = 5, CAPABILITY_FLOAT64 = 10, STORAGE_WORKGROUP = 4 };
enum {
    OP_ENTRY_POINT = 15,
    OP_CAPABILITY = 17,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_POINTER = 32,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55
};

typedef const uint32_t *instruction;

static uint32_t opcode(instruction at) { return *at & 0xffff; }
static instruction after(instruction at) { return at + (*at >> 16); }
static instruction first(const void *spirv) { return (instruction)spirv + HEADER_WORDS; }
static instruction end(const void *spirv, size_t size) { return (instruction)spirv + size / 4; }

bool sim_spirv_is_valid(const void *spirv, size_t size) {
    if (size % 4 || size / 4 <= HEADER_WORDS || *(instruction)spirv != MAGIC) return false;
    instruction at = first(spirv);
    while (at < end(spirv, size) && after(at) > at) at = after(at);
    return at == end(spirv, size);
}

/* The first instruction with that opcode and that value in word `index`, or NULL. */
static instruction find(const void *spirv, size_t size, uint32_t code, int index, uint32_t value) {
    for (instruction at = first(spirv); at < end(spirv, size); at = after(at))
        if (opcode(at) == code && at[index] == value) return at;
    return NULL;
}

bool sim_spirv_needs_f64(const void *spirv, size_t size) {
    return find(spirv, size, OP_CAPABILITY, 1, CAPABILITY_FLOAT64);
}

static sim_parameter parameter_of(const void *spirv, size_t size, uint32_t type) {
    instruction found = find(spirv, size, OP_TYPE_POINTER, 1, type);
    if (found) return found[2] == STORAGE_WORKGROUP ? SIM_LOCAL_MEMORY : SIM_BUFFER;
    found = find(spirv, size, OP_TYPE_INT, 1, type);
    if (!found) found = find(spirv, size, OP_TYPE_FLOAT, 1, type);
    if (!found || found[2] < 32) sim_die("a parameter is no pointer or number of 32 or 64 bits");
    return found[2] == 32 ? SIM_32_BITS : SIM_64_BITS;
}

bool sim_spirv_signature(const void *spirv, size_t size, const char *name,
                         sim_signature *signature) {
    instruction at = first(spirv);
    while (at < end(spirv, size) &&
           (opcode(at) != OP_ENTRY_POINT || strcmp((const char *)(at + 3), name) != 0))
        at = after(at);
    at = at < end(spirv, size) ? find(spirv, size, OP_FUNCTION, 2, at[2]) : NULL;
    if (!at) return false;
    signature->count = 0;
    for (at = after(at); opcode(at) == OP_FUNCTION_PARAMETER; at = after(at)) {
        if (signature->count == TL_COUNT(signature->types)) sim_die("too many parameters");
        signature->types[signature->count++] = parameter_of(spirv, size, at[1]);
    }
    return true;
}
