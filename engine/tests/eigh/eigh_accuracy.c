/* Every family and dtype, at sizes on both sides of those where kernels change their method. */
#include "engine/tests/eigh/eigh_rig.h"

/* `mixed` holds every family: 11 matrices have the first form of each, and 165 have every form. */
static void check_mixed(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n) {
    eigh_problem p = eigh_from_family(dtype, batch, n, "mixed");
    eigh_check(rig, &p);
    p.vectors = false;
    p.upper = true;
    eigh_check(rig, &p);
    eigh_free(&p);
}

static void check_each_family(const device_rig *rig, int64_t batch, int64_t n) {
    for (size_t family = 0; tl_eigh_family_at(family); family++) {
        FOR_EACH_DTYPE(dtype) {
            eigh_problem p = eigh_from_family(dtype, batch, n, tl_eigh_family_at(family));
            eigh_check(rig, &p);
            eigh_free(&p);
        }
    }
}

/* Here a whole group of lanes or threads holds matrices of one kind. */
EIGH_TEST(each_family_alone) {
    static const int64_t sizes[] = {1, 2, 3, 4, 7, 18};
    for (size_t i = 0; i < TL_COUNT(sizes); i++) check_each_family(rig, 19, sizes[i]);
}

EIGH_TEST(every_small_size) {
    FOR_EACH_DTYPE(dtype) {
        for (int64_t n = 0; n <= 17; n++) check_mixed(rig, dtype, n <= 4 ? 1001 : 165, n);
    }
}

EIGH_TEST(middle_sizes) {
    FOR_EACH_DTYPE(dtype) {
        check_mixed(rig, dtype, 110, 24);
        check_mixed(rig, dtype, 44, 32);
        check_mixed(rig, dtype, 44, 33);
        check_mixed(rig, dtype, 22, 64);
    }
}

EIGH_TEST(large_sizes) {
    check_mixed(rig, TL_F32, 22, 128);
    check_mixed(rig, TL_F64, 11, 97);
    check_mixed(rig, TL_C64, 11, 100);
    check_mixed(rig, TL_C128, 11, 65);
    check_mixed(rig, TL_F32, 2, 257);
}

/* A matrix that is alone in its batch may take another path. */
EIGH_TEST(single_matrices) {
    check_each_family(rig, 1, 3);
    check_each_family(rig, 1, 9);
    check_each_family(rig, 1, 17);
    check_each_family(rig, 1, 43);
}
