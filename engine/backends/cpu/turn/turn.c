#include "turn.h"

TL_ISA_DECLARE(tl_turn_loops, tl_cpu_turn_f32);
TL_ISA_DECLARE(tl_turn_loops, tl_cpu_turn_f64);

const tl_turn_loops *tl_turn_loops_for(tl_isa isa, int64_t width) {
    static const tl_turn_loops *const variants[][TL_ISA_COUNT] = {TL_ISA_TABLE(tl_cpu_turn_f32),
                                                                  TL_ISA_TABLE(tl_cpu_turn_f64)};
    return variants[width == 8][isa];
}
