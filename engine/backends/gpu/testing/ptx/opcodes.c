/* From an opcode and its suffixes to the function that executes it. */
#include "engine/backends/gpu/testing/ptx/code.h"
#include <stdio.h>

#define MASK(bits) (UINT64_MAX >> (64 - (bits)))
#define PLAIN(kind, bits)                                                                          \
    { MASK(bits), (kind) == 's' ? MASK(bits) / 2 + 1 : 0, kind, bits, 1, 0 }
#define FLOAT(kind, bits, elements, fraction_bits)                                                 \
    { MASK(bits), 0, kind, bits, elements, fraction_bits }

static const struct {
    const char *name;
    ptx_type type;
} types[] = {{"b32", PLAIN('b', 32)},
             {"s32", PLAIN('s', 32)},
             {"u32", PLAIN('u', 32)},
             {"f32", FLOAT('f', 32, 1, 23)},
             {"b64", PLAIN('b', 64)},
             {"s64", PLAIN('s', 64)},
             {"u64", PLAIN('u', 64)},
             {"f64", FLOAT('d', 64, 1, 52)},
             {"b16", PLAIN('b', 16)},
             {"s16", PLAIN('s', 16)},
             {"u16", PLAIN('u', 16)},
             {"pred", PLAIN('p', 1)},
             {"b8", PLAIN('b', 8)},
             {"s8", PLAIN('s', 8)},
             {"u8", PLAIN('u', 8)},
             {"f16", FLOAT('h', 16, 1, 10)},
             {"f16x2", FLOAT('h', 16, 2, 10)},
             {"bf16", FLOAT('h', 16, 1, 7)},
             {"bf16x2", FLOAT('h', 16, 2, 7)},
             {"e4m3x2", FLOAT('h', 8, 2, 3)},
             {"e5m2x2", FLOAT('h', 8, 2, 2)}};

const ptx_type *ptx_type_named(const char *name) {
    for (size_t i = 0; i < TL_COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0) return &types[i].type;
    return NULL;
}

enum { ORDERED = PTX_LESS | PTX_EQUAL | PTX_GREATER };

static const struct suffix {
    const char *name;
    unsigned flags, comparison;
    ptx_rounding rounding;
    ptx_space space;
} suffixes[] = {
    {"rn", .rounding = PTX_NEAREST},
    {"rz", PTX_DIRECTED, .rounding = PTX_TO_ZERO},
    {"rm", PTX_DIRECTED, .rounding = PTX_DOWN},
    {"rp", PTX_DIRECTED, .rounding = PTX_UP},
    {"rni", PTX_INTEGRAL, .rounding = PTX_NEAREST},
    {"rzi", PTX_INTEGRAL, .rounding = PTX_TO_ZERO},
    {"rmi", PTX_INTEGRAL, .rounding = PTX_DOWN},
    {"rpi", PTX_INTEGRAL, .rounding = PTX_UP},
    {"ftz", .flags = PTX_FTZ},
    {"sat", .flags = PTX_SAT},
    {"satfinite", .flags = PTX_SATFINITE},
    {"relu", .flags = PTX_RELU},
    {"NaN", .flags = PTX_KEEPS_NAN},
    {"global", .space = PTX_GLOBAL},
    {"const", .space = PTX_GLOBAL},
    {"shared", .space = PTX_SHARED},
    {"local", .space = PTX_LOCAL},
    {"param", .space = PTX_PARAMETER},
    {"eq", .comparison = PTX_EQUAL},
    {"ne", .comparison = PTX_LESS | PTX_GREATER},
    {"lt", .comparison = PTX_LESS},
    {"le", .comparison = PTX_LESS | PTX_EQUAL},
    {"gt", .comparison = PTX_GREATER},
    {"ge", .comparison = PTX_GREATER | PTX_EQUAL},
    {"equ", .comparison = PTX_UNORDERED | PTX_EQUAL},
    {"neu", .comparison = PTX_UNORDERED | PTX_LESS | PTX_GREATER},
    {"ltu", .comparison = PTX_UNORDERED | PTX_LESS},
    {"leu", .comparison = PTX_UNORDERED | PTX_LESS | PTX_EQUAL},
    {"gtu", .comparison = PTX_UNORDERED | PTX_GREATER},
    {"geu", .comparison = PTX_UNORDERED | PTX_GREATER | PTX_EQUAL},
    {"num", .comparison = ORDERED},
    {"nan", .comparison = PTX_UNORDERED},
};

/* Caching, and the ordering of memory, change nothing where one warp runs at a time. The braces
 * give the length of a vector. */
static bool is_idle(const char *suffix) {
    static const char *const idle[] = {"v2", "v4",   "uni",     "to",      "nc",      "volatile",
                                       "ca", "cg",   "cs",      "lu",      "cv",      "wb",
                                       "wt", "weak", "relaxed", "acquire", "release", "acq_rel",
                                       "sc", "cta",  "gpu",     "gl",      "sys"};
    for (size_t i = 0; i < TL_COUNT(idle); i++)
        if (strcmp(idle[i], suffix) == 0) return true;
    return strncmp(suffix, "L1::", 4) == 0 || strncmp(suffix, "L2::", 4) == 0;
}

/* False if the suffix is part of the instruction's name. */
static bool take_suffix(ptx_modifiers *m, const char *suffix) {
    const ptx_type *type = ptx_type_named(suffix);
    if (type) {
        if (!m->type.kind) m->type = *type;
        m->source = *type;
        return true;
    }
    for (const struct suffix *known = suffixes; known < suffixes + TL_COUNT(suffixes); known++) {
        if (strcmp(known->name, suffix) != 0) continue;
        m->flags |= known->flags;
        m->comparison |= known->comparison;
        if (known->rounding) m->rounding = known->rounding;
        if (known->space) m->space = known->space;
        return true;
    }
    return is_idle(suffix);
}

static bool fits(const ptx_form *form, const char *name, const ptx_instruction *in) {
    const ptx_modifiers *m = &in->modifiers;
    return strcmp(form->name, name) == 0 && (m->flags & ~form->flags) == 0 &&
           form->operands == in->operand_count - (m->vector - 1) &&
           strchr(form->kinds, m->type.kind) && strchr(form->kinds, m->source.kind);
}

bool ptx_choose_form(ptx_instruction *in, const char *opcode) {
    char parts[128], name[sizeof parts], *rest = parts;
    if (snprintf(parts, sizeof parts, "%s", opcode) >= (int)sizeof parts) return false;
    char *end = stpcpy(name, strsep(&rest, "."));
    while (rest) {
        const char *suffix = strsep(&rest, ".");
        if (!take_suffix(&in->modifiers, suffix)) end = stpcpy(stpcpy(end, "."), suffix);
    }

    static const ptx_form *const tables[] = {ptx_integer_forms, ptx_memory_forms, ptx_warp_forms,
                                             ptx_float_forms, ptx_conversion_forms};
    for (size_t i = 0; i < TL_COUNT(tables); i++) {
        for (const ptx_form *form = tables[i]; form->name; form++) {
            if (!fits(form, name, in)) continue;
            in->compute = form->compute;
            in->act = form->act;
            in->flow = form->flow;
            in->modifiers.variant = form->variant;
            return true;
        }
    }
    return false;
}
