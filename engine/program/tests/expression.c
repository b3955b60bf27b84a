#include "engine/program/lowering/sizes.h"
#include "engine/tests/device_rig.h"
#include <math.h>

Test(expression, has_the_values_of_python_and_sympy) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"Add(Mul(Integer(2), Symbol('s', positive=True, integer=True)), Integer(-1))", 13},
        {"FloorDiv(Symbol('s'), Integer(2))", 3},
        {"Max(Integer(1), Mod(Symbol('s'), Integer(4)), Integer(2))", 3},
        {"L['Batch'][0].size()[1] * 2 + 1", 11},
        {"-7 // 2", -4},
        {"-7 % 3", 2},
        {"10 - 3 - 2 * 2 ** 2", -1},
        {"not 1 == 2 and (3 <= 2 or min(4, 5) != 5)", 1},
        {"Symbol('t') == 1 or 1", NAN},
        {"L['x'].stride()[0] == 1", NAN},
        {"__import__('os').getpid()", NAN},
        {"Symbol('s", NAN},
        {"1 +", NAN},
        {"", NAN}};
    tl_symbols symbols = {.guess = NAN};
    MUST(tl_symbols_set(&symbols, "s", 7, &err) && tl_symbols_set(&symbols, "batch_0.1", 5, &err));
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        const double value = tl_symbols_evaluate(&symbols, cases[i].text);
        cr_expect(isnan(cases[i].value) ? isnan(value) : value == cases[i].value, "%s is %g",
                  cases[i].text, value);
    }
    static char deep[1 << 20];
    cr_expect(isnan(tl_symbols_evaluate(&symbols, memset(deep, '(', sizeof deep - 1))));
    tl_symbols_clear(&symbols);
}
