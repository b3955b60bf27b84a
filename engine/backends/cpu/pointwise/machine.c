/* Turns bytecode into steps. A value stays in vector registers while each instruction feeds the
 * next, and goes to memory only if something else reads it. */
#include "machine.h"

#include <stdlib.h>

TL_ISA_DECLARE(tl_tile_loops, tl_cpu_pointwise_f32);

enum { NOTHING = -1 };

typedef struct translation {
    const tl_expression *expression;
    tl_tile_step *next;
    int held; /* The slot whose value the vector registers have. */
} translation;

const tl_tile_loops *tl_tile_loops_for(tl_isa isa) {
    static const tl_tile_loops *const variants[TL_ISA_COUNT] = TL_ISA_TABLE(tl_cpu_pointwise_f32);
    return variants[isa];
}

static bool is_held(const tl_instruction *in) {
#define OR_IS(name) || in->code == TL_DO_##name
    return in->kind == TL_KIND_F32 &&
           (in->code == TL_DO_CONSTANT TL_TILE_HELD_UNARY(OR_IS) TL_TILE_HELD_BINARY(OR_IS));
}

/* Puts the held value first where the order does not matter. */
static tl_instruction arranged(tl_instruction in, int held) {
    if (is_held(&in) && (in.code == TL_DO_ADD || in.code == TL_DO_MUL) && in.b == held) {
        in.b = in.a;
        in.a = (u8)held;
    }
    return in;
}

static bool is_read_from_memory(const tl_expression *e, int producer) {
    const int value = e->code[producer].to;
    for (int n = producer + 1; n < e->count; n++) {
        const tl_instruction in = arranged(e->code[n], value);
        const int operands = tl_operands_of(in.code);
        if ((operands > 0 && in.a == value && (n > producer + 1 || !is_held(&in))) ||
            (operands > 1 && in.b == value) || (operands > 2 && in.c == value))
            return true;
        if (in.to == value) return false;
    }
    return true;
}

static void add(translation *t, int action, int slot, tl_instruction in) {
    const bool needs_tail = in.code == TL_DO_GELU || in.code == TL_DO_ERF;
    *t->next++ = (tl_tile_step){action, slot, in, .stored = {TL_F32, TL_F32, TL_F32},
                                .tail = needs_tail ? tl_tail_table_get() : NULL};
}

static void add_held(translation *t, tl_instruction in, bool is_stored) {
    in = arranged(in, t->held);
    if (in.code != TL_DO_CONSTANT && in.a != t->held) add(t, TL_TILE_LOAD, in.a, in);
    add(t, in.code + (in.b == TL_IMMEDIATE ? TL_TILE_WITH_NUMBER : 0), in.b, in);
    if (is_stored) add(t, TL_TILE_STORE, in.to, in);
    t->held = in.to;
}

/* Whether map.h serves it. */
static bool is_mapped(const tl_instruction *in) {
    const bool is_float = in->kind == TL_KIND_F32 || in->kind == TL_KIND_F64;
    if (in->code == TL_DO_CONVERT) return is_float && in->immediate == in->kind;
    if (in->kind == TL_KIND_F64 && tl_is_comparison(in->code)) return false;
    return is_float && in->code >= TL_DO_NEG && in->code != TL_DO_WHERE;
}

static void add_in_memory(translation *t, tl_instruction in) {
    if (in.b == TL_IMMEDIATE && !is_mapped(&in)) {
        add(t, TL_TILE_IN_MEMORY, 0,
            (tl_instruction){TL_DO_CONSTANT, in.kind, TL_TILE_SPLAT, .immediate = in.immediate});
        in.b = TL_TILE_SPLAT;
    }
    add(t, is_mapped(&in) ? TL_TILE_MAP : TL_TILE_IN_MEMORY, 0, in);
    t->held = NOTHING;
}

static void add_move(translation *t, int result, int to, int from) {
    const u8 kind = (u8)tl_kind_of(t->expression->result_dtypes[result]);
    add_in_memory(t, (tl_instruction){TL_DO_CONVERT, kind, (u8)to, (u8)from, .immediate = kind});
}

/* A variable that is itself a result is set aside first, since another result may overwrite it. */
static void add_results(translation *t) {
    const tl_expression *e = t->expression;
    int from[TL_POINTWISE_MAX_OUTPUTS];
    for (int i = 0; i < e->result_count; i++) {
        from[i] = i && e->results[i] < e->variable_count ? TL_TILE_SPARE + i : e->results[i];
        if (from[i] != e->results[i]) add_move(t, i, from[i], e->results[i]);
    }
    for (int i = 0; i < e->result_count; i++) add_move(t, i, TL_TILE_RESULT + i, from[i]);
}

/* Whether the code ends by multiplying a sigmoid, which `*joined` then does in one instruction. */
static bool join_sigmoid(const tl_expression *e, int n, tl_instruction *joined) {
    if (e->result_count != 1 || n != e->count - 2) return false;
    const tl_instruction sigmoid = e->code[n], product = e->code[n + 1];
    if (sigmoid.code != TL_DO_SIGMOID || product.code != TL_DO_MUL || product.a != sigmoid.to ||
        product.b == sigmoid.to)
        return false;
    *joined = product;
    joined->code = TL_TILE_SIGMOID_TIMES;
    joined->a = sigmoid.a;
    return true;
}

tl_tile_code *tl_tile_code_new(const tl_expression *expression, tl_isa isa) {
    const size_t most = 3 * (size_t)expression->count + 2 * (size_t)TL_POINTWISE_MAX_OUTPUTS + 1;
    tl_tile_code *code = malloc(sizeof *code + most * sizeof *code->steps);
    if (!code) return NULL;
    code->loops = *tl_tile_loops_for(isa);
    translation t = {expression, code->steps, NOTHING};
    const bool ends_in_result = expression->result_count == 1 && expression->count > 0;
    for (int n = 0; n < expression->count; n++) {
        tl_instruction in = expression->code[n];
        if (join_sigmoid(expression, n, &in)) n++;
        if (ends_in_result && n == expression->count - 1) in.to = TL_TILE_RESULT;
        if (is_held(&in) && !(ends_in_result && expression->count == 1))
            add_held(&t, in, is_read_from_memory(expression, n));
        else
            add_in_memory(&t, in);
    }
    if (!ends_in_result) add_results(&t);
    add(&t, TL_TILE_END, 0, (tl_instruction){0});
    return code;
}

bool tl_tile_code_use_halves(tl_tile_code *code, int slot, tl_dtype dtype) {
    tl_tile_step *step = code->steps;
    if (!tl_tile_is_one_map(step) || (dtype != TL_BF16 && dtype != TL_F16)) return false;
    const int slots[] = {step->in.to, step->in.a, step->in.b};
    for (size_t i = 0; i < TL_COUNT(slots); i++)
        if (slots[i] == slot) step->stored[i] = dtype;
    return true;
}

void tl_tile_frame_init(tl_tile_frame *frame) {
    memset(frame->tiles, 0, sizeof frame->tiles);
    for (int slot = 0; slot < TL_TILE_SLOTS; slot++)
        frame->slots[slot] = (tl_tile_slot){frame->tiles[slot], 0};
}
