/* A block's class must hold for every element of it, whatever the expression. */
#include "engine/formulas/bounds.h"
#include "engine/base/random.h"
#include "engine/solvers/evaluate.h"
#include "engine/tests/device_rig.h"

#include <stdio.h>

enum { SIDE = 5, TRIALS = 1500 };

/* Each # in a form stands for another expression. */
static void write_expression(FILE *to, tl_random *random, const char *form, int depth) {
    static const char *const leaves[] = {"q", "k", "q", "k", "3", "(-2)", "0.5", "9000000"};
    static const char *const forms[] = {
        "(# + #)",  "(# - #)",  "(# * #)",  "(# // 4)",  "(# % 7)",   "(# // #)",
        "(# % #)",  "(-#)",     "abs(#)",   "min(#, #)", "max(#, #)", "(# < #)",
        "(# >= #)", "(# == #)", "(# != #)", "(# and #)", "(# or #)",  "(not #)",
        "f32(#)",   "i64(#)",   "u8(#)",    "u64(#)",    "(# / #)",   "where(# <= #, #, #)"};
    for (; *form; form++) {
        if (*form != '#')
            fputc(*form, to);
        else if (depth == 0)
            fputs(leaves[tl_random_below(random, TL_COUNT(leaves))], to);
        else
            write_expression(to, random, forms[tl_random_below(random, TL_COUNT(forms))],
                             depth - 1);
    }
}

static int check_block(const tl_expression *e, const int64_t first[2], const char *text) {
    tl_bounds bounds[TL_REGISTERS] = {{0}};
    for (int r = 0; r < e->variable_count; r++)
        bounds[r] = tl_between(first[e->variables[r]], first[e->variables[r]] + SIDE - 1);
    const int kind = tl_classify_block(e->code, e->count, e->results[0], bounds);
    for (int n = 0; kind != TL_BLOCK_MIXED && n < SIDE * SIDE; n++) {
        const int64_t place[] = {first[0] + n / SIDE, first[1] + n % SIDE};
        tl_exact registers[TL_REGISTERS] = {{0}};
        for (int r = 0; r < e->variable_count; r++)
            registers[r].integer = (uint64_t)place[e->variables[r]];
        tl_reference_evaluate(e, registers);
        if ((registers[e->results[0]].real != 0) != (kind == TL_BLOCK_SEEN))
            cr_assert_fail("%s at %d, %d", text, (int)place[0], (int)place[1]);
    }
    return kind;
}

Test(cpu, bounds_hold_for_random_expressions) {
    static const tl_variable variables[] = {{"q", TL_I64}, {"k", TL_I64}};
    int counts[3] = {0};
    tl_random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[2048] = "";
        FILE *to = fmemopen(text, sizeof text, "w");
        write_expression(to, &random, "# > #", 1 + trial % 2);
        fclose(to);
        tl_expression *e;
        MUST((e = tl_expression_compile(text, variables, 2, TL_BOOL, &err)));
        for (int64_t q = -9; q < 12; q += 4)
            for (int64_t k = 0; k < 12; k += 3) counts[check_block(e, (int64_t[]){q, k}, text)]++;
        free(e);
    }
    cr_expect(counts[TL_BLOCK_HIDDEN] > TRIALS && counts[TL_BLOCK_SEEN] > TRIALS);
}
