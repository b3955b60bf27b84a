#include "scratch.h"

#include <string.h>

TestSuite(matrix_market, .init = enter_scratch, .fini = leave_scratch);

#define SPARSE "%%MatrixMarket matrix coordinate "
#define DENSE "%%MatrixMarket matrix array "

static const struct {
    const char *text;
    double columns[8];
} two_by_two[] = {
    {DENSE "real general\n2 2\n1\n2\n3\n4", {1, 2, 3, 4}},
    {DENSE "integer symmetric\n2 2\n1\n2\n4\n", {1, 2, 2, 4}},
    {DENSE "real skew-symmetric\n2 2\n5\n", {0, 5, -5, 0}},
    {DENSE "complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {1, 0, 2, 3, 2, -3, 4, 0}},
    {DENSE "real general\r2 2\r1.5D+01\r+2.d0\r-1.0+100\r.5E-0\r", {15, 2, -1e100, 0.5}},
    {SPARSE "pattern symmetric\n2 2 1\n2 1\n", {0, 1, 1, 0}},
    {SPARSE "complex symmetric\n2 2 1\n1 2 2 3\n", {0, 0, 2, 3, 2, 3, 0, 0}},
    {SPARSE "real general\n2 2 3\n1 2 1\n2 2 5\n1 2 2\n", {0, 0, 3, 5}},
    {SPARSE "real general\n2 2 0\n", {0}},
    {"\xEF\xBB\xBF\r\n%%matrixmarket MATRIX Coordinate Real General \r\n% caf\xe9\r\n\r\n"
     " 2\t2 2\r\n1 1 7 % first\r\n%\r\n\r\n2 1 8\r\n\r\n",
     {7, 8, 0, 0}},
};

Test(matrix_market, forms) {
    for (size_t i = 0; i < TL_COUNT(two_by_two); i++) {
        const tl_tensor *m = read_bytes(two_by_two[i].text, strlen(two_by_two[i].text));
        cr_assert(m, "%s", err.cause);
        cr_assert(m->shape[0] == 2 && m->shape[1] == 2 && m->strides[0] == 1);
        cr_assert_eq(m->dtype, strstr(two_by_two[i].text, "complex") ? TL_C128 : TL_F64);
        for (int64_t j = 0; j < tl_tensor_span(m) / 8; j++)
            cr_expect_eq(((double *)m->data)[j], two_by_two[i].columns[j], "form %zu", i);
    }
}

static const char *const refusals[][2] = {
    {SPARSE "real\n", "f: line 1: the banner has 4 words"},
    {SPARSE "reel general\n", "line 1: unknown field 'reel'"},
    {DENSE "pattern general\n1 1\n", "cannot be a pattern"},
    {SPARSE "real general\n% only this\n", "truncated before its sizes"},
    {SPARSE "real general\n2 2\n", "line 2: expected the numbers of rows, columns and entries"},
    {SPARSE "real general\n-2 2 0\n", "number of rows '-2'"},
    {SPARSE "real symmetric\n2 3 0\n", "no symmetry"},
    {SPARSE "real general\n2 2 2\n1 1 1\n", "truncated: it has 1 of 2 entries"},
    {SPARSE "real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more than the 1"},
    {SPARSE "real general\r\n2 2 1\r\n0 1 1\r\n", "line 3: the row '0'"},
    {SPARSE "real general\n2 2 1\n1 3 1\n", "the column '3'"},
    {SPARSE "real general\n2 2 1\n1 1\n", "has 2 numbers here"},
    {SPARSE "real general\n2 2 1\n1 1 1,5\n", "'1,5' is not a number"},
    {SPARSE "real general\n2 2 1\n1 1 1.5e\n", "'1.5e' is not a number"},
    {SPARSE "real general\n2 2 1\n1 1 1e999\n", "too large"},
    {SPARSE "integer general\n2 2 1\n1 1 9007199254740993\n", "below 2^53"},
    {SPARSE "real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "both sides"},
    {SPARSE "real skew-symmetric\n2 2 1\n1 1 1\n", "on its diagonal"},
    {SPARSE "real general\n99999999 99999999 1\n1 1 1\n", "GiB of memory"},
    {DENSE "real general\n99999999 99999999\n1\n", "truncated"},
    {"\x1f\x8b", "gzip"},
    {"1,2\n3,4\n", "not a .npy, .npz, .safetensors, .pt2 or Matrix Market file"},
    {"", "empty"},
};

Test(matrix_market, refusals) {
    for (size_t i = 0; i < TL_COUNT(refusals); i++) {
        cr_expect_null(read_bytes(refusals[i][0], strlen(refusals[i][0])), "%s", refusals[i][0]);
        cr_expect(strstr(err.cause, refusals[i][1]), "%s\ngave: %s", refusals[i][0], err.cause);
    }
}
