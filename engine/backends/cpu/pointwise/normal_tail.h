/* The chance that a standard normal number exceeds x, as a polynomial about each multiple of
 * TL_TAIL_STEP. AVX-512 looks up a term for every lane in one instruction, which makes gelu and erf
 * much cheaper than their shared formula. */
#ifndef TL_CPU_POINTWISE_NORMAL_TAIL_H
#define TL_CPU_POINTWISE_NORMAL_TAIL_H

enum { TL_TAIL_PIECES = 32, TL_TAIL_TERMS = 7 };

#define TL_TAIL_STEP 0.1875 /* Its multiples are exact in f32. */
#define TL_TAIL_END 5.9f    /* Within the last piece. */

typedef struct tl_tail_table {
    _Alignas(64) float terms[TL_TAIL_TERMS][TL_TAIL_PIECES];
} tl_tail_table;

const tl_tail_table *tl_tail_table_get(void);

#endif
