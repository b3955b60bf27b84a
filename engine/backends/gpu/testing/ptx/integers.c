/* Instructions on integers, bits and predicates. */
#include "engine/backends/gpu/testing/ptx/machine.h"

/* Keys compare, without sign, as their values do in the type. */
static inline u64 key(ptx_type type, u64 x) { return (x & type.mask) ^ type.sign; }

static inline u64 compare(ptx_type type, u64 a, u64 b) {
    if (key(type, a) < key(type, b)) return PTX_LESS;
    return key(type, a) == key(type, b) ? PTX_EQUAL : PTX_GREATER;
}

static inline u64 wide_product(ptx_type type, u64 a, u64 b) {
    return ptx_extend(type, a) * ptx_extend(type, b);
}

static inline u64 high_product(ptx_type type, u64 a, u64 b) {
    if (type.bits < 64) return wide_product(type, a, b) >> type.bits;
    if (type.sign) return (u64)((__int128)(i64)a * (i64)b >> 64);
    return (u64)((unsigned __int128)a * b >> 64);
}

/* What a division by zero gives is up to the machine. */
static inline u64 quotient(ptx_type type, u64 a, u64 b) {
    const u64 x = ptx_extend(type, a), y = ptx_extend(type, b);
    if (y == 0) return UINT64_MAX;
    if (!type.sign) return x / y;
    return y == UINT64_MAX ? -x : (u64)((i64)x / (i64)y);
}

/* A shift by more than the width is one by the width. */
static inline u64 shifted_left(u64 a, u64 count) { return count < 64 ? a << count : 0; }
static inline u64 shifted_right(u64 a, u64 count) { return count < 64 ? a >> count : 0; }

static inline u64 shifted_with_sign(u64 a, u64 count) {
    return (u64)((i64)a >> (count < 64 ? count : 63));
}

static inline u64 pair(u64 low, u64 high) { return high << 32 | (u32)low; }
static inline u64 clamped(u64 count) { return (u32)count < 32 ? (u32)count : 32; }
static inline u64 low_bits(u64 count) { return shifted_left(1, count) - 1; }

static inline u64 field_of(ptx_type type, u64 a, u8 start, u8 length) {
    if (!type.sign) return shifted_right(a & type.mask, start) & low_bits(length);
    const u64 field = shifted_with_sign(ptx_extend(type, a), start) & low_bits(length);
    const u64 sign = length ? shifted_left(1, length - 1u) : 0;
    return (field ^ sign) - sign;
}

static inline u64 with_field(u64 field, u64 into, u8 start, u8 length) {
    const u64 mask = shifted_left(low_bits(length), start);
    return (into & ~mask) | (shifted_left(field, start) & mask);
}

/* Each digit of `choice` names a byte, and its highest bit asks for that byte's sign instead. */
static inline u64 permuted(u64 bytes, u64 choice) {
    u64 result = 0;
    for (u64 i = 0; i < 4; i++) {
        const u64 digit = choice >> 4 * i, byte = bytes >> (digit & 7) * 8 & 0xff;
        result |= (digit & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static inline u64 looked_up(u64 a, u64 b, u64 c, u64 table) {
    u64 result = 0;
    for (u64 row = 0; row < 8; row++)
        result |=
            -(table >> row & 1) & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static inline u64 significant_bits(u64 a) { return a ? 64 - (u64)__builtin_clzll(a) : 0; }

static inline u64 reversed(ptx_type type, u64 a) {
    u64 result = 0;
    for (int i = 0; i < type.bits; i++) result = result << 1 | (a >> i & 1);
    return result;
}

static inline u64 packed(const ptx_modifiers *m, u64 a, u64 b, u64 c, u64 d) {
    const u64 bits = m->type.bits / (u64)m->vector, mask = low_bits(bits);
    const u64 low = (a & mask) | (b & mask) << bits;
    return m->vector == 2 ? low : low | ((c & mask) | d << bits) << 2 * bits;
}

static void unpack(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const int count = in->modifiers.vector, bits = in->modifiers.type.bits / count;
    const u64 *whole = ptx_operand(warp, in, count);
    for (int i = 0; i < count; i++) {
        u64 *part = ptx_operand(warp, in, i);
        PTX_EACH_LANE(lane, active) part[lane] = whole[lane] >> i * bits;
    }
}

PTX_LANEWISE(move, a)
PTX_LANEWISE(pack, packed(&m, a, b, c, d))
PTX_LANEWISE(choose, c & 1 ? a : b)
PTX_LANEWISE(resize, ptx_extend(m.type, ptx_extend(m.source, a)))
PTX_LANEWISE(set_predicate, (compare(m.type, a, b) & m.comparison) != 0)
PTX_LANEWISE(add, a + b)
PTX_LANEWISE(subtract, a - b)
PTX_LANEWISE(negate, -a)
PTX_LANEWISE(absolute, (a & m.type.sign) ? -a : a)
PTX_LANEWISE(minimum, key(m.type, a) < key(m.type, b) ? a : b)
PTX_LANEWISE(maximum, key(m.type, a) > key(m.type, b) ? a : b)
PTX_LANEWISE(multiply, wide_product(m.type, a, b))
PTX_LANEWISE(multiply_add, wide_product(m.type, a, b) + c)
PTX_LANEWISE(multiply_high, high_product(m.type, a, b))
PTX_LANEWISE(divide, quotient(m.type, a, b))
PTX_LANEWISE(modulo, a - quotient(m.type, a, b) * b)
PTX_LANEWISE(bits_and, (a & b))
PTX_LANEWISE(bits_or, a | b)
PTX_LANEWISE(bits_xor, a ^ b)
PTX_LANEWISE(bits_not, ~a)
PTX_LANEWISE(look_up, looked_up(a, b, c, d))
PTX_LANEWISE(shift_left, shifted_left(a, (u32)b))
PTX_LANEWISE(shift_right, shifted_right((a & m.type.mask), (u32)b))
PTX_LANEWISE(shift_with_sign, shifted_with_sign(ptx_extend(m.type, a), (u32)b))
PTX_LANEWISE(funnel_left, pair(a, b) << (m.variant ? clamped(c) : c % 32) >> 32)
PTX_LANEWISE(funnel_right, pair(a, b) >> (m.variant ? clamped(c) : c % 32))
PTX_LANEWISE(extract_field, field_of(m.type, a, (u8)b, (u8)c))
PTX_LANEWISE(insert_field, with_field(a, b, (u8)c, (u8)d))
PTX_LANEWISE(permute, permuted(pair(a, b), c))
PTX_LANEWISE(count_ones, (u64)__builtin_popcountll(a &m.type.mask))
PTX_LANEWISE(count_leading_zeros, m.type.bits - significant_bits(a & m.type.mask))
PTX_LANEWISE(find_highest, significant_bits(a &m.type.mask) - 1)
PTX_LANEWISE(reverse, reversed(m.type, a))

const ptx_form ptx_integer_forms[] = {
    {"mov", "pbusfd", 2, .compute = move},
    {"mov.pack", "b", 2, .compute = pack},
    {"mov.unpack", "b", 2, .act = unpack},
    {"cvta", "u", 2, .compute = move},
    {"selp", "busfd", 4, .compute = choose},
    {"cvt", "us", 2, .compute = resize},
    {"setp", "bus", 3, .compute = set_predicate},
    {"add", "us", 3, .compute = add},
    {"sub", "us", 3, .compute = subtract},
    {"neg", "s", 2, .compute = negate},
    {"abs", "s", 2, .compute = absolute},
    {"min", "us", 3, .compute = minimum},
    {"max", "us", 3, .compute = maximum},
    {"mul.lo", "us", 3, .compute = multiply},
    {"mul.wide", "us", 3, .compute = multiply},
    {"mad.lo", "us", 4, .compute = multiply_add},
    {"mad.wide", "us", 4, .compute = multiply_add},
    {"mul.hi", "us", 3, .compute = multiply_high},
    {"div", "us", 3, .compute = divide},
    {"rem", "us", 3, .compute = modulo},
    {"and", "pb", 3, .compute = bits_and},
    {"or", "pb", 3, .compute = bits_or},
    {"xor", "pb", 3, .compute = bits_xor},
    {"not", "pb", 2, .compute = bits_not},
    {"lop3", "b", 5, .compute = look_up},
    {"shl", "b", 3, .compute = shift_left},
    {"shr", "bu", 3, .compute = shift_right},
    {"shr", "s", 3, .compute = shift_with_sign},
    {"shf.l.wrap", "b", 4, .compute = funnel_left},
    {"shf.r.wrap", "b", 4, .compute = funnel_right},
    {"shf.l.clamp", "b", 4, funnel_left, .variant = true},
    {"shf.r.clamp", "b", 4, funnel_right, .variant = true},
    {"bfe", "us", 4, .compute = extract_field},
    {"bfi", "b", 5, .compute = insert_field},
    {"prmt", "b", 4, .compute = permute},
    {"popc", "b", 2, .compute = count_ones},
    {"clz", "b", 2, .compute = count_leading_zeros},
    {"bfind", "u", 2, .compute = find_highest},
    {"brev", "b", 2, .compute = reverse},
    {0},
};
