/* ci/dev/test-avx512 puts this before every source. Bochs estimates 1 / sqrt(2) as 1, and errs
 * likewise at every odd power of two, where a processor is right to 14 bits. A last bit of 1 avoids
 * those.
 */
#ifdef __AVX512F__
#include <immintrin.h>

#define _mm512_rsqrt14_ps(x) _mm512_rsqrt14_ps((__m512)((__m512i)(x) | _mm512_set1_epi32(1)))
#define _mm512_rsqrt14_pd(x) _mm512_rsqrt14_pd((__m512d)((__m512i)(x) | _mm512_set1_epi64(1)))
#endif
