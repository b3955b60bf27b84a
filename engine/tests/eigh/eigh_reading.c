/* A user's file as an input. */
#include "engine/tests/eigh/eigh_rig.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Stores `data` as a .npy file, and reads that into `a`. */
static bool read_through_file(const tl_tensor *a, bool upper, tl_dtype dtype, int64_t count,
                              const void *data, tl_error *why) {
    char path[] = TL_BUILD_DIR "/eigh-XXXXXX.npy";
    close(mkstemps(path, 4));
    tl_tensor_list *list = tl_tensor_list_new();
    tl_tensor like, *stored;
    MUST(tl_tensor_init(&like, dtype, 3, (int64_t[]){count, 2, 2}, &err) &&
         (stored = tl_tensor_list_add(list, "a", &like, NULL, &err)));
    memcpy(stored->data, data, (size_t)tl_tensor_span(stored));
    MUST(tl_tensor_file_write(path, list, &err));
    tl_tensor_list_free(list);
    const bool ok = tl_eigh_read(a, path, upper, why);
    remove(path);
    return ok;
}

static void expect_matrix(const eigh_problem *p, int64_t index, const double complex *rows) {
    const tl_matrix a = tl_matrix_of(&p->a, index);
    for (int i = 0; i < 4; i++) cr_expect(tl_matrix_get(&a, i / 2, i % 2) == rows[i], "at %d", i);
}

Test(eigh_reading, one_matrix_is_converted_mirrored_and_repeated) {
    eigh_problem p = eigh_from_family(TL_F32, 3, 2, "zero");
    MUST(read_through_file(&p.a, false, TL_I16, 1, (int16_t[]){1, 999, -2, 3}, &err));
    expect_matrix(&p, 2, (double complex[]){1, -2, -2, 3});
    MUST(read_through_file(&p.a, true, TL_U8, 1, (uint8_t[]){1, 200, 2, 3}, &err));
    expect_matrix(&p, 2, (double complex[]){1, 200, 200, 3});
    const uint16_t halves[] = {0x0001, 0, 0xC500, 0x7C00};
    MUST(read_through_file(&p.a, false, TL_F16, 1, halves, &err));
    expect_matrix(&p, 0, (double complex[]){0x1p-24, -5, -5, INFINITY});
    eigh_free(&p);
}

Test(eigh_reading, a_complex_batch_becomes_hermitian) {
    const float complex stored[] = {0, 0, 0, 0, 1 + 7 * I, 2 + 3 * I, 9, 4};
    eigh_problem p = eigh_from_family(TL_C128, 2, 2, "zero");
    MUST(read_through_file(&p.a, true, TL_C64, 2, stored, &err));
    expect_matrix(&p, 1, (double complex[]){1, 2 + 3 * I, 2 - 3 * I, 4});
    eigh_free(&p);
}

Test(eigh_reading, what_does_not_fit_is_refused) {
    eigh_problem p = eigh_from_family(TL_F32, 3, 2, "zero");
    const double stored[8] = {1e39};
    tl_error why;
    cr_expect(!read_through_file(&p.a, false, TL_F64, 1, stored, &why) &&
              strstr(why.cause, "too large for f32"));
    cr_expect(!read_through_file(&p.a, false, TL_F64, 2, stored, &why) &&
              strstr(why.cause, "f64[2,2,2]"));
    cr_expect(!read_through_file(&p.a, false, TL_C128, 1, stored, &why) &&
              strstr(why.cause, "c128[1,2,2]"));
    eigh_free(&p);
}
