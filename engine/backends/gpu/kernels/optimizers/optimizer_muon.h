/* Muon's kernels around its matrix products. A launch covers one parameter. The scratch begins with
 * a bf16 matrix, and `pass` has a float in its upper half and a byte offset, over 16, below. */

TL_FUNCTION float number_in(i64 pass) { return tl_f32_of_bits((u32)((u64)pass >> 32)); }

TL_FUNCTION TL_GLOBAL char *offset_in(TL_GLOBAL char *scratch, i64 pass) {
    return scratch + (pass & 0xFFFFFFFF) * 16;
}

/* Leaves the group's sum in its first element. */
TL_FUNCTION void add_up(TL_LOCAL float *partial, float own) {
    partial[tl_thread()] = own;
    tl_barrier();
    if (tl_thread() == 0) {
        TL_UNROLL_8
        for (i32 i = 1; i < TL_OPTIMIZER_GROUP; i++) own += partial[i];
        partial[0] = own;
    }
    tl_barrier();
}

/* Updates the momentum, and writes the matrix and each chunk's sum of squares. The float says
 * whether to look ahead. */
TL_KERNEL(TL_OPTIMIZER_GROUP) muon_begin(STEP_PARAMETERS) {
    TL_SHARED float partial[TL_OPTIMIZER_GROUP];
    if (STEP_SKIPPED) return;
    const chunk c = OWN_CHUNK();
    const tl_step_factors f = FACTORS_AFTER(1);
    float sum = 0;
    for (i32 i = tl_thread(); i < c.count; i += TL_OPTIMIZER_GROUP) {
        i64 offsets[TL_STORED_SLOTS];
        find_element(&c, c.first + i, offsets);
        real mean = load(&c, TL_SLOT_MEAN, offsets);
        const u16 bits = tl_bf16_of_f32((float)tl_muon_direction(
            &f, number_in(pass) != 0, load(&c, TL_SLOT_GRAD, offsets), &mean));
        store(&c, TL_SLOT_MEAN, offsets, mean);
        ((TL_GLOBAL u16 *)scratch)[c.first + i] = bits;
        sum += tl_f32_of_bf16(bits) * tl_f32_of_bf16(bits);
    }
    add_up(partial, sum);
    if (tl_thread() == 0)
        ((TL_GLOBAL float *)offset_in(scratch, pass))[c.first / TL_OPTIMIZER_CHUNK] = partial[0];
    tl_finish();
}

/* Divides the matrix by its norm, or by the float if that is larger. */
TL_KERNEL(TL_OPTIMIZER_GROUP) muon_normalise(STEP_PARAMETERS) {
    TL_SHARED float partial[TL_OPTIMIZER_GROUP];
    if (STEP_SKIPPED) return;
    const chunk c = OWN_CHUNK();
    float sum = 0;
    for (i64 i = tl_thread(); i * TL_OPTIMIZER_CHUNK < c.entry->count; i += TL_OPTIMIZER_GROUP)
        sum += ((TL_GLOBAL const float *)offset_in(scratch, pass))[i];
    add_up(partial, sum);
    const float norm = tl_muon_norm(tl_sqrt_f32(partial[0]), number_in(pass));
    TL_GLOBAL u16 *matrix = (TL_GLOBAL u16 *)scratch + c.first;
    for (i32 i = tl_thread(); i < c.count; i += TL_OPTIMIZER_GROUP)
        matrix[i] = tl_bf16_of_f32(tl_f32_of_bf16(matrix[i]) / norm);
    tl_finish();
}

/* Moves the parameter along the matrix at the offset. The float stretches the learning rate. */
TL_KERNEL(TL_OPTIMIZER_GROUP) muon_finish(STEP_PARAMETERS) {
    if (STEP_SKIPPED) return;
    const chunk c = OWN_CHUNK();
    const tl_step_factors f = FACTORS_AFTER(1);
    TL_GLOBAL const u16 *matrix = (TL_GLOBAL const u16 *)offset_in(scratch, pass) + c.first;
    for (i32 i = tl_thread(); i < c.count; i += TL_OPTIMIZER_GROUP) {
        i64 offsets[TL_STORED_SLOTS];
        find_element(&c, c.first + i, offsets);
        store(&c, TL_SLOT_PARAM, offsets,
              tl_muon_move(&f, number_in(pass), load(&c, TL_SLOT_PARAM, offsets),
                           tl_f32_of_bf16(matrix[i])));
    }
}
