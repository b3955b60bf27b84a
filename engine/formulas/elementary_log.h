/* Part of elementary.h: logarithms and powers. With s = f / (2 + f),
 * log(1 + f) = 2 s + s^3 (2/3 + series(s^2)). */

/* Splits a positive, finite x into 2^n (1 + result), with the second factor near 1. */
MATH_FUNCTION REAL MATH(log_parts)(REAL x, REAL *n) {
    const REAL smallest = EITHER(0x1p-126, 0x1p-1022);
    const WORD low = MATH_BITS_OF(K(0.7071067811865476));
    const WORD bits =
        MATH_BITS_OF(PICK(x < smallest, x * K(0x1p60), x)) + (MATH_BITS_OF(K(1.0)) - low);
    const WORD exponent = bits >> FRACTION;
    *n = MATH_OF_BITS(MATH_BITS_OF(ROUNDER) + exponent - BIAS) - ROUNDER -
         PICK(x < smallest, K(60.0), K(0.0));
    return MATH_OF_BITS(bits - (exponent << FRACTION) + low) - K(1.0);
}

MATH_FUNCTION REAL MATH(log_series)(REAL z) {
#if MATH_BITS == 32
    REAL p = K(0.230499644);
    TERM(0.28562198), TERM(0.400000151);
#else
    REAL p = K(0.11725771264579427);
    TERM(0.1170598815177182), TERM(0.13334813971501155), TERM(0.1538459479175764);
    TERM(0.18181818336992625), TERM(0.2222222222164882), TERM(0.2857142857142938), TERM(0.4);
#endif
    return p * z;
}

MATH_FUNCTION REAL MATH(log_or_special)(REAL x, REAL usual) {
    return PICK(x > K(0.0), PICK(x < INFINITE, usual, x), PICK(x == K(0.0), -INFINITE, NO_NUMBER));
}

MATH_FUNCTION REAL MATH(log)(REAL x) {
    REAL n;
    const REAL f = MATH(log_parts)(x, &n), s = f / (f + K(2.0)), z = s * s;
    const REAL lost = s * MATH(fma)(-z, MATH(log_series)(z) + K(0.6666666666666666), f);
    return MATH(log_or_special)(x, MATH(fma)(n, LN2_HIGH, f + MATH(fma)(n, LN2_LOW, -lost)));
}

MATH_FUNCTION REAL MATH(log1p)(REAL x) {
    const REAL u = x + K(1.0), correction = (x - (u - K(1.0))) / u;
    return PICK(u == K(1.0), x, MATH(log)(u) + PICK(correction == correction, correction, K(0.0)));
}

/* log(x) as the result plus `*tail`, since a power magnifies its error. */
MATH_FUNCTION REAL MATH(log_with_tail)(REAL x, REAL *tail) {
    REAL n;
    const REAL f = MATH(log_parts)(x, &n), d = f + K(2.0), s = f / d, z = s * s;
    const REAL s_low = (f - s * d - MATH(product_error)(s, d) - s * (K(2.0) - d + f)) / d;
    const REAL cube = z * s;
    const REAL cube_low =
        MATH(product_error)(z, s) + MATH(product_error)(s, s) * s + K(3.0) * z * s_low;
    const REAL series = MATH(log_series)(z), factor = K(0.6666666666666666) + series;
    const REAL factor_low =
        K(0.6666666666666666) - factor + series + EITHER(-0x1.555556p-26, 0x1.5555555555555p-55);
    const REAL term = cube * factor, near = s + s + term, whole = n * LN2_HIGH, sum = whole + near;
    const REAL low = MATH(product_error)(cube, factor) + cube * factor_low + cube_low * factor +
                     (s_low + s_low) + (s + s - near + term) + (whole - sum + near) + n * LN2_LOW;
    *tail = sum - (sum + low) + low;
    return MATH(log_or_special)(x, sum + low);
}

MATH_FUNCTION REAL MATH(pow)(REAL x, REAL y) {
    REAL tail;
    const REAL size = MATH(magnitude)(x), logarithm = MATH(log_with_tail)(size, &tail);
    const REAL product = y * logarithm, halved = y * K(0.5);
    tail = PICK(MATH(magnitude)(product) < K(746.0),
                MATH(fma)(y, tail, MATH(product_error)(y, logarithm)), K(0.0));
    const REAL power =
        PICK((size == K(1.0)) | (y == K(0.0)), K(1.0), MATH(exp_of_sum)(product, tail));
    const REAL if_whole = PICK(MATH(round)(halved) == halved, power, MATH(times_sign)(power, x));
    return PICK(MATH(round)(y) == y, if_whole,
                PICK((x < K(0.0)) & (size < INFINITE), NO_NUMBER, power));
}
