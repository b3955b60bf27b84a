#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SUITE_TESTS(matrix);

/* The matrix and the six results that GitHub's documentation of `include` gives. */
Test(matrix, include_as_github_documents_it) {
    expect_cases("cases:\n- workload: zoo\n  matrix:\n"
                 "    fruit: [apple, pear]\n"
                 "    animal: [cat, dog]\n"
                 "    include:\n"
                 "    - {color: green}\n"
                 "    - {color: pink, animal: cat}\n"
                 "    - {fruit: apple, shape: circle}\n"
                 "    - {fruit: banana}\n"
                 "    - {fruit: banana, animal: cat}\n",
                 "zoo/animal=cat/color=pink/fruit=apple/shape=circle "
                 "zoo/animal=dog/color=green/fruit=apple/shape=circle "
                 "zoo/animal=cat/color=pink/fruit=pear zoo/animal=dog/color=green/fruit=pear "
                 "zoo/fruit=banana zoo/animal=cat/fruit=banana");
}

Test(matrix, include_alone_and_after_exclude) {
    expect_cases("cases: [{workload: solve, matrix: {include: [{n: 1}, {n: 2, batch: 3}]}}]",
                 "solve/n=1 solve/batch=3/n=2");
    expect_cases("cases: [{workload: solve, matrix: {include: [{n: 1, batch: 9}], n: [1, 2],\n"
                 "  dtype: [f32, f64], exclude: [{n: 1}, {n: 2, dtype: f64}, {n: 77}]}}]",
                 "solve/n=2 solve/batch=9/n=1");
}

Test(matrix, values_match_whatever_their_spelling) {
    expect_cases("cases: [{workload: solve, matrix: {shift: [1e-3, 2], vectors: [True, false],\n"
                 "  exclude: [{shift: 0.001}, {vectors: true, shift: \"2\"}]}}]",
                 "solve/shift=2/vectors=false");
}

Test(matrix, values_may_be_maps_and_lists) {
    expect_cases("cases: [{workload: solve, n: \"${s.n}\", batch: \"${s.b}\", matrix: {\n"
                 "  s: [{n: 1, b: 9}, {n: 2, b: 4}], backends: [[cpu]], exclude: [{s: {b: 9}}]}}]",
                 "solve/batch=4/n=2");
}

enum { AXES = 3, VALUES = 3, ITEMS = 5, ABSENT = -1 };
static const char *const keys[AXES + 1] = {"animal", "color", "fruit", "shape"};
typedef struct {
    int values[AXES + 1];
} row;

static bool agrees(const row *item, const row *combination) {
    for (int k = 0; k < AXES; k++)
        if (item->values[k] != ABSENT && item->values[k] != combination->values[k]) return false;
    return true;
}

static row print_random_item(FILE *yaml, unsigned *seed, int key_count) {
    row item = {{ABSENT, ABSENT, ABSENT, ABSENT}};
    const int certain = rand_r(seed) % key_count;
    fputs("{", yaml);
    for (int k = 0; k < key_count; k++) {
        if (k != certain && rand_r(seed) % 2) continue;
        item.values[k] = rand_r(seed) % (VALUES + 1);
        fprintf(yaml, "%s: %d, ", keys[k], item.values[k]);
    }
    fputs("}, ", yaml);
    return item;
}

/* Writes a random matrix, and expands it by trying every item on every combination. */
static int expand_plainly(FILE *yaml, unsigned seed, row *rows) {
    fputs("cases: [{workload: zoo, matrix: {animal: [0, 1, 2], color: [0, 1, 2], "
          "fruit: [0, 1, 2], exclude: [",
          yaml);
    const row excluded[] = {print_random_item(yaml, &seed, AXES),
                            print_random_item(yaml, &seed, AXES)};
    int count = 0;
    for (int i = 0; i < VALUES * VALUES * VALUES; i++) {
        rows[count] = (row){{i / VALUES / VALUES, i / VALUES % VALUES, i % VALUES, ABSENT}};
        count += !agrees(&excluded[0], &rows[count]) && !agrees(&excluded[1], &rows[count]);
    }
    fputs("], include: [", yaml);
    for (int original = count, i = 0; i < ITEMS; i++) {
        const row item = print_random_item(yaml, &seed, AXES + 1);
        bool fitted = false;
        for (int j = 0; j < original; j++) {
            if (!agrees(&item, &rows[j])) continue;
            fitted = true;
            if (item.values[AXES] != ABSENT) rows[j].values[AXES] = item.values[AXES];
        }
        if (!fitted) rows[count++] = item;
    }
    fputs("]}}]", yaml);
    return count;
}

static bool has_repeats(const row *rows, int count) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (memcmp(&rows[i], &rows[j], sizeof *rows) == 0) return true;
    return false;
}

Test(matrix, agrees_with_plain_expansion) {
    for (unsigned seed = 0; seed < 100; seed++) {
        char yaml[1024];
        row rows[VALUES * VALUES * VALUES + ITEMS];
        FILE *out = fmemopen(yaml, sizeof yaml, "w");
        const int count = expand_plainly(out, seed, rows);
        fclose(out);
        if (has_repeats(rows, count)) {
            expect_refusal(yaml, "duplicate case", "");
            continue;
        }
        const tl_suite *s = load(yaml);
        cr_assert_eq(s->case_count, (size_t)count, "%s", yaml);
        bool same = true;
        for (int i = 0; i < count; i++) {
            for (int k = 0; k <= AXES; k++) {
                const char *text = tl_attrs_text(s->cases[i].params, keys[k]);
                same &= (text[0] ? text[0] - '0' : ABSENT) == rows[i].values[k];
            }
        }
        cr_assert(same, "%s", yaml);
    }
}
