/* Transposing copies. */
#ifndef TL_CPU_TURN_H
#define TL_CPU_TURN_H

#include "engine/backends/cpu/isa.h"
#include <stdint.h>

/* to[i * to_pitch + j] = from[j * from_pitch + i], for i < rows and j < columns. The two must not
 * overlap. */
typedef struct tl_turn_loops {
    void (*turn)(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, int64_t rows,
                 int64_t columns);
} tl_turn_loops;

/* For elements of `width` bytes, which is 4 or 8. */
const tl_turn_loops *tl_turn_loops_for(tl_isa isa, int64_t width);

#endif
