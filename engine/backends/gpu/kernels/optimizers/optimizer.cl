/* Adam, SGD and Adagrad on a list of tensors. A group takes one chunk of one tensor. Where all of a
 * tensor's slots are aligned and without gaps, a thread of a fused step moves four neighbours of
 * each at once, with all its loads in flight together. */
#include "optimizer_operands.h"

#include "optimizer_muon.h"

typedef struct TL_ALIGNED(16) wide_quad {
    real x[4];
} wide_quad;

typedef struct TL_ALIGNED(8) narrow_quad {
    u32 pairs[2];
} narrow_quad;

TL_FUNCTION wide_quad widen_quad(i32 stored, narrow_quad packed) {
    float four[4];
    tl_widen_pair(stored == TL_STORED_F16, packed.pairs[0], four);
    tl_widen_pair(stored == TL_STORED_F16, packed.pairs[1], four + 2);
    const wide_quad wide = {{four[0], four[1], four[2], four[3]}};
    return wide;
}

TL_FUNCTION i32 part_of(i64 pass, i32 field) {
    return (i32)(pass >> field) & (field == TL_PASS_STAGES ? 0xFFFF : 0xFF);
}

TL_FUNCTION void step_quads(const chunk *c, i32 stored, i64 pass, const tl_step_factors *f,
                            i32 quads) {
    const i32 loads = part_of(pass, TL_PASS_LOADS), stores = part_of(pass, TL_PASS_STORES);
    TL_ROLLED
    for (i32 quad = tl_thread(); quad < quads; quad += TL_OPTIMIZER_GROUP) {
        const i64 at = c->first / 4 + quad;
        wide_quad wide[TL_STORED_SLOTS] = {{{0}}};
        narrow_quad packed[TL_STORED_SLOTS] = {{{0}}};
        TL_UNROLL
        for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++) {
            if (!(loads >> slot & 1)) continue;
            if (stored == TL_STORED_REAL)
                wide[slot] = ((TL_GLOBAL const wide_quad *)c->at[slot])[at];
            else
                packed[slot] = ((TL_GLOBAL const narrow_quad *)c->at[slot])[at];
        }
        TL_UNROLL
        for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++)
            if (stored != TL_STORED_REAL) wide[slot] = widen_quad(stored, packed[slot]);
        TL_UNROLL
        for (i32 k = 0; k < 4; k++) {
            real x[TL_SLOTS] = {0};
            TL_UNROLL
            for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++) x[slot] = wide[slot].x[k];
            tl_run_stages(part_of(pass, TL_PASS_STAGES), f, x);
            TL_UNROLL
            for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++) wide[slot].x[k] = x[slot];
        }
        TL_UNROLL
        for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++) {
            if (slot == TL_SLOT_GRAD || !(stores >> slot & 1)) continue;
            if (stored == TL_STORED_REAL) {
                ((TL_GLOBAL wide_quad *)c->at[slot])[at] = wide[slot];
                continue;
            }
            TL_UNROLL
            for (i32 k = 0; k < 2; k++)
                packed[slot].pairs[k] =
                    tl_round_pair(stored == TL_STORED_F16, (float)wide[slot].x[2 * k],
                                  (float)wide[slot].x[2 * k + 1]);
            ((TL_GLOBAL narrow_quad *)c->at[slot])[at] = packed[slot];
        }
    }
}

TL_FUNCTION i32 count_quads(const chunk *c, i64 pass) {
    u64 addresses = 0;
    TL_UNROLL
    for (i32 slot = 0; slot < TL_STORED_SLOTS; slot++) addresses |= (u64)c->at[slot];
    const bool is_fused =
        !part_of(pass, TL_PASS_LOADS_TEMPORARY) && !part_of(pass, TL_PASS_STORES_TEMPORARY);
    const bool is_aligned = addresses % (c->stored == TL_STORED_REAL ? 16 : 8) == 0;
    return is_fused && is_aligned && c->rank == 0 ? c->count / 4 : 0;
}

TL_FUNCTION void step_singly(const chunk *c, TL_GLOBAL const tl_optimizer_head *head,
                             TL_GLOBAL real *scratch, i64 pass, const tl_step_factors *f,
                             i32 from) {
    TL_ROLLED
    for (i32 i = from + tl_thread(); i < c->count; i += TL_OPTIMIZER_GROUP) {
        const i64 temporary = c->entry->first_temporary + c->first + i;
        i64 offsets[TL_STORED_SLOTS];
        find_element(c, c->first + i, offsets);
        real x[TL_SLOTS] = {0};
        TL_UNROLL
        for (i32 slot = 0; slot < TL_SLOTS; slot++) {
            if (slot < TL_STORED_SLOTS && part_of(pass, TL_PASS_LOADS) >> slot & 1)
                x[slot] = load(c, slot, offsets);
            if (part_of(pass, TL_PASS_LOADS_TEMPORARY) >> slot & 1)
                x[slot] = scratch[head->temporary_at[slot] + temporary];
        }
        tl_run_stages(part_of(pass, TL_PASS_STAGES), f, x);
        TL_UNROLL
        for (i32 slot = 0; slot < TL_SLOTS; slot++) {
            if (slot < TL_STORED_SLOTS && part_of(pass, TL_PASS_STORES) >> slot & 1)
                store(c, slot, offsets, x[slot]);
            if (part_of(pass, TL_PASS_STORES_TEMPORARY) >> slot & 1)
                scratch[head->temporary_at[slot] + temporary] = x[slot];
        }
    }
}

/* Every group has read the count before it reports, so the last to report may change it. */
TL_FUNCTION void count_step(const chunk *c, float done) {
    const u32 groups = c->entry->count ? (u32)((c->entry->count - 1) / TL_OPTIMIZER_CHUNK) + 1 : 1;
    if (tl_atomic_add(&c->entry->groups_done, 1u) != groups - 1) return;
    tl_atomic_add(&c->entry->groups_done, 0u - groups);
    tl_atomic_add((TL_GLOBAL u32 *)c->at[TL_PLACE_STEP],
                  tl_bits_of_f32(done + 1) - tl_bits_of_f32(done));
}

TL_KERNEL(TL_OPTIMIZER_GROUP) optimizer_step(STEP_PARAMETERS) {
    TL_SHARED tl_step_factors factors;
    if (STEP_SKIPPED) return;
    const chunk c = OWN_CHUNK();
    const bool has_count = c.at[TL_PLACE_STEP] != 0;
    float done = 1;
    if (tl_thread() == 0) {
        if (has_count)
            done = tl_f32_of_bits(tl_atomic_add((TL_GLOBAL u32 *)c.at[TL_PLACE_STEP], 0u));
        factors = FACTORS_AFTER(done);
    }
    tl_barrier();
    const tl_step_factors f = factors;
    const i32 quads = count_quads(&c, pass);
    if (c.stored == TL_STORED_REAL)
        step_quads(&c, TL_STORED_REAL, pass, &f, quads);
    else if (c.stored == TL_STORED_BF16)
        step_quads(&c, TL_STORED_BF16, pass, &f, quads);
    else
        step_quads(&c, TL_STORED_F16, pass, &f, quads);
    step_singly(&c, head, (TL_GLOBAL real *)scratch, pass, &f, 4 * quads);
    if (tl_thread() == 0 && has_count && pass >> TL_PASS_COUNTS_STEP & 1) count_step(&c, done);
    tl_finish();
}

/* Turns an entry's offsets into addresses, as this device's kernels see them. One thread runs. */
TL_KERNEL(TL_OPTIMIZER_GROUP)
optimizer_locate(TL_PREDICATE, TL_GLOBAL tl_optimizer_head *head, i64 index, BUFFER_PARAMETERS) {
    if (TL_SKIPPED) return;
    TL_GLOBAL long *at = ((TL_GLOBAL tl_optimizer_entry *)(head + 1))[index].at;
    at[TL_SLOT_PARAM] += (i64)params;
    at[TL_SLOT_GRAD] += (i64)grads;
    at[TL_SLOT_MEAN] += (i64)means;
    at[TL_SLOT_SQUARES] += (i64)squares;
    at[TL_SLOT_PEAK] += (i64)peaks;
    at[TL_PLACE_STEP] += (i64)steps;
}
