/* Dynamic sizes: binding a program's symbols to its inputs, and what follows from them. */
#ifndef TL_PROGRAM_LOWERING_SIZES_H
#define TL_PROGRAM_LOWERING_SIZES_H

#include "engine/program/lowering/document.h"

/* Numbers under the names of symbols ("s77") and of inputs' dimensions ("x.0"). Zeroed: empty. */
typedef struct tl_symbols {
    tl_map values;
    char unknown[128]; /* The last name that an expression used and that has no value, */
    double guess;      /* and what such a name stands for. */
} tl_symbols;

bool tl_symbols_set(tl_symbols *symbols, const char *name, double value, tl_error *err);
void tl_symbols_clear(tl_symbols *symbols);

/* The value of SymPy's "Add(Symbol('s0'), Integer(1))" or a guard's "L['x'].size()[0] % 2 == 0".
 * "$0" and "$1" are names too. It is only arithmetic: anything else gives NaN. */
double tl_symbols_evaluate(tl_symbols *symbols, const char *text);

/* Fills `symbols`, or refuses inputs that the program was not exported for. */
bool tl_sizes_bind(const tl_model *model, tl_operands inputs, tl_symbols *symbols, tl_error *err);

/* The layout that `graph` records for one of its tensors: PyTorch's strides if they leave no
 * gaps, else row-major. False if the record is missing or depends on data. */
bool tl_sizes_recorded(const json_object *graph, const char *name, tl_symbols *symbols,
                       tl_tensor *tensor);

/* The same for an input or output, which may be a number; always row-major. */
bool tl_sizes_of_port(const tl_model *model, const tl_port *port, tl_symbols *symbols,
                      tl_tensor *tensor);

#endif
