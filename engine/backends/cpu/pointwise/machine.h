/* Pointwise bytecode on tiles of TL_TILE elements, for any kernel of the cpu back end:
 *
 *     tl_tile_code *code = tl_tile_code_new(expression, isa);     once
 *     tl_tile_frame_init(frame);                                           once for each thread
 *     frame->slots[r] = (tl_tile_slot){values, bytes_to_the_next_tile};    each variable's register
 *     frame->slots[TL_TILE_RESULT] = (tl_tile_slot){results, bytes_to_the_next_tile};
 *     tl_tile_run(code, frame, tiles);
 *
 * A tile is an array of its kind: float (bools too), double or 64-bit integers. An advance of 0
 * repeats one tile, and a slot that is left alone is the frame's own `tiles[slot]`. A result may
 * lie on a variable of its kind. Results narrower than their kind are not yet rounded. */
#ifndef TL_CPU_POINTWISE_MACHINE_H
#define TL_CPU_POINTWISE_MACHINE_H

#include "engine/backends/cpu/isa.h"
#include "engine/pointwise/expression.h"
#include "normal_tail.h"

enum { TL_TILE = 64 };
enum {
    TL_TILE_SPLAT = TL_REGISTERS, /* An immediate, for an instruction that needs it in memory. */
    TL_TILE_SPARE,
    TL_TILE_RESULT = TL_TILE_SPARE + TL_POINTWISE_MAX_OUTPUTS,
    TL_TILE_SLOTS = TL_TILE_RESULT + TL_POINTWISE_MAX_OUTPUTS
};

typedef struct tl_tile_slot {
    void *first;
    int64_t advance;
} tl_tile_slot;

typedef struct tl_tile_frame {
    _Alignas(64) uint64_t tiles[TL_TILE_SLOTS][TL_TILE];
    tl_tile_slot slots[TL_TILE_SLOTS];
} tl_tile_frame;

/* The instructions on f32 that keep their tile in vector registers, from one to the next. */
#define TL_TILE_HELD_UNARY(X) X(NEG) X(ABS) X(SQRT)
#define TL_TILE_HELD_BINARY(X)                                                                     \
    X(ADD) X(SUB) X(MUL) X(DIV) X(MIN) X(MAX) X(EQ) X(LT) X(LE) X(GT) X(GE)

enum { TL_TILE_SIGMOID_TIMES = TL_DO_WHERE + 1 }; /* A further code: sigmoid(a) * b, as in silu. */

/* A held instruction's action is its code, plus TL_TILE_WITH_NUMBER if b is the immediate. */
enum {
    TL_TILE_WITH_NUMBER = TL_TILE_SIGMOID_TIMES + 1,
    TL_TILE_LOAD = 2 * TL_TILE_WITH_NUMBER,
    TL_TILE_STORE,
    TL_TILE_IN_MEMORY,
    TL_TILE_MAP, /* In memory too, from floats to floats of the same kind. */
    TL_TILE_END
};

typedef struct tl_tile_step {
    int32_t action, slot;
    tl_instruction in;         /* Its registers are slots. */
    tl_dtype stored[3];        /* Of to, a and b, for f32: see tl_tile_code_use_halves. */
    const tl_tail_table *tail; /* For gelu and erf. */
    int bytes_ahead;           /* How far a map prefetches; see ahead.h. */
} tl_tile_step;

static inline bool tl_tile_is_one_map(const tl_tile_step *steps) {
    return steps[0].action == TL_TILE_MAP && steps[1].action == TL_TILE_END;
}

/* One instruction set's code. `load` and `store` move elements between a tensor and an array of its
 * dtype's kind; strides are in elements. */
typedef struct tl_tile_loops {
    void (*run)(const tl_tile_step *steps, const tl_tile_slot *slots, int64_t tiles);
    void (*load)(tl_dtype dtype, void *to, const void *from, int64_t stride, int64_t count);
    void (*store)(tl_dtype dtype, void *to, const void *from, int64_t stride, int64_t count);
} tl_tile_loops;

typedef struct tl_tile_code {
    tl_tile_loops loops;
    tl_tile_step steps[];
} tl_tile_code;

const tl_tile_loops *tl_tile_loops_for(tl_isa isa);

/* NULL when out of memory; free() it. It keeps nothing of `expression`. */
tl_tile_code *tl_tile_code_new(const tl_expression *expression, tl_isa isa);

/* Has the code read or write a slot's tiles as `dtype`, if that is bf16 or f16 and it can. */
bool tl_tile_code_use_halves(tl_tile_code *code, int slot, tl_dtype dtype);

void tl_tile_frame_init(tl_tile_frame *frame);

static inline void tl_tile_run(const tl_tile_code *code, const tl_tile_frame *frame,
                               int64_t tiles) {
    code->loops.run(code->steps, frame->slots, tiles);
}

static inline int64_t tl_kind_bytes(int kind) { return kind == TL_KIND_F32 ? 4 : 8; }

#endif
