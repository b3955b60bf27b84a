/* Part of elementary.h: exp and the functions that are made of it. */

/* Splits exp(x + tail) into 2^n (1 + result). `*shifted` is n + ROUNDER. */
MATH_FUNCTION REAL MATH(exp_parts)(REAL x, REAL tail, REAL *shifted) {
    *shifted = MATH(fma)(x, K(1.4426950408889634), ROUNDER);
    const REAL n = *shifted - ROUNDER;
    const REAL z = MATH(fma)(n, -LN2_HIGH, x) + MATH(fma)(n, -LN2_LOW, tail);
#if MATH_BITS == 32
    REAL p = K(0.00139262681);
    TERM(0.00836324667), TERM(0.0416665541), TERM(0.166665766), TERM(0.5);
#else
    REAL p = K(2.091477283224809e-09);
    TERM(2.510533724466521e-08), TERM(2.755727343657049e-07), TERM(2.755725511097889e-06);
    TERM(2.480158732571076e-05), TERM(0.00019841269875048905), TERM(0.0013888888888883703);
    TERM(0.00833333333332607), TERM(0.04166666666666667), TERM(0.1666666666666667), TERM(0.5);
#endif
    return MATH(fma)(p, z * z, z);
}

/* Gives the bits of exp_of_sum, where the result is far from infinity and from subnormal numbers.
 */
MATH_FUNCTION REAL MATH(exp_of_moderate_sum)(REAL x, REAL tail) {
    REAL shifted;
    const REAL p = MATH(exp_parts)(x, tail, &shifted);
    const REAL power = MATH_OF_BITS((MATH_BITS_OF(shifted) + BIAS) << FRACTION);
    return MATH(fma)(p, power, power);
}

/* `tail` is small. Two factors reach both infinity and the subnormal numbers. What lies below those
 * is multiplied by zero, since underflow is slow on some processors and masks make it common. */
MATH_FUNCTION REAL MATH(exp_of_sum)(REAL x, REAL tail) {
    const REAL lowest = EITHER(-104.0, -746.0);
    REAL shifted;
    const REAL p = MATH(exp_parts)(MATH(at_least)(MATH(at_most)(x, EITHER(89.0, 710.0)), lowest),
                                   tail, &shifted);
    const WORD both = MATH_BITS_OF(shifted) - (MATH_BITS_OF(ROUNDER) - 2 * BIAS),
               halved = both >> 1;
    const REAL first = MATH_OF_BITS(halved << FRACTION),
               second = MATH_OF_BITS((both - halved) << FRACTION);
    return MATH(fma)(p, first, first) * PICK(x < lowest, K(0.0), second);
}

MATH_FUNCTION REAL MATH(exp)(REAL x) {
    if (MATH_LANES > 1 && !MATH_ANY(MATH(magnitude)(x) > MODERATE(TL_MODERATE_EXP)))
        return MATH(exp_of_moderate_sum)(x, K(0.0));
    return MATH(exp_of_sum)(x, K(0.0));
}

MATH_FUNCTION REAL MATH(expm1)(REAL x) {
    REAL shifted;
    const REAL p = MATH(exp_parts)(MATH(at_least)(MATH(at_most)(x, EITHER(89.0, 710.0)), K(-40.0)),
                                   K(0.0), &shifted);
    const REAL halved = MATH_OF_BITS((MATH_BITS_OF(shifted) + (BIAS - 1)) << FRACTION);
    return PICK(MATH(magnitude)(x) < K(0x1p-60), x, MATH(fma)(p, halved, halved - K(0.5)) * K(2.0));
}

MATH_FUNCTION REAL MATH(tanh)(REAL x) {
    const REAL e = MATH(expm1)(MATH(at_most)(MATH(magnitude)(x), K(20.0)) * K(2.0));
    return MATH(times_sign)(e / (e + K(2.0)), x);
}

MATH_FUNCTION REAL MATH(sigmoid)(REAL x) {
    const REAL e = MATH(exp)(-MATH(magnitude)(x));
    return PICK(x < K(0.0), e, K(1.0)) / (e + K(1.0));
}

/* The chance that a standard normal number exceeds x >= 0 is exp(-x^2 / 2) tail_ratio(x). */
MATH_FUNCTION REAL MATH(tail_ratio)(REAL x) {
    const REAL t = K(1.0) / (x + K(4.0)), z = (x - K(4.0)) * t;
#if MATH_BITS == 32
    REAL p = K(-0.000125792796);
    TERM(0.000188474848), TERM(0.00156667631), TERM(-0.00352072683), TERM(-0.00752524114);
    TERM(0.0604061556), TERM(-0.186523334), TERM(0.387136684), TERM(-0.607896593);
    TERM(0.755285139);
#else
    REAL p = K(-7.25429102036063e-10);
    TERM(-2.5195527648553657e-09), TERM(1.918248645011255e-09), TERM(1.9612139765090198e-08);
    TERM(1.3275890577898443e-08), TERM(-8.53995685855106e-08), TERM(-1.5495574447458483e-07);
    TERM(2.717993072714319e-07), TERM(1.0215460000532854e-06), TERM(-6.296951788189418e-07);
    TERM(-5.920169251778467e-06), TERM(7.166663838363896e-07), TERM(3.5144684788216245e-05);
    TERM(-1.9082586229120826e-06), TERM(-0.00023109493492765596), TERM(0.00013334431244912699);
    TERM(0.0016308184575612862), TERM(-0.003479692367398525), TERM(-0.007540188966725102);
    TERM(0.06039657489093685), TERM(-0.18652185795965728), TERM(0.38713740074221453);
    TERM(-0.6078966419718921), TERM(0.7552851304157515);
#endif
    return p * t;
}

MATH_FUNCTION REAL MATH(normal_tail)(REAL x) {
    const bool is_moderate = MATH_LANES > 1 && !MATH_ANY(x > MODERATE(TL_MODERATE_TAIL));
    if (!is_moderate) x = MATH(at_most)(x, EITHER(15.0, 39.0));
    const REAL square = x * K(-0.5) * x, error = MATH(product_error)(x * K(-0.5), x);
    return (is_moderate ? MATH(exp_of_moderate_sum)(square, error)
                        : MATH(exp_of_sum)(square, error)) *
           MATH(tail_ratio)(x);
}

/* `tail` is the normal tail of |x|. */
MATH_FUNCTION REAL MATH(gelu_of_tail)(REAL x, REAL tail) {
    return x * PICK(x < K(0.0), tail, K(1.0) - tail);
}

MATH_FUNCTION REAL MATH(gelu)(REAL x) {
    return MATH(gelu_of_tail)(x, MATH(normal_tail)(MATH(magnitude)(x)));
}

MATH_FUNCTION REAL MATH(erf_argument)(REAL x) { return MATH(magnitude)(x) * K(1.4142135623730951); }

/* `tail` is the normal tail of erf_argument(x). */
MATH_FUNCTION REAL MATH(erf_of_tail)(REAL x, REAL tail) {
    const REAL size = MATH(magnitude)(x), z = x * x;
#if MATH_BITS == 32
    REAL p = K(7.87587506e-05);
    TERM(-0.000801686429), TERM(0.00518908742), TERM(-0.026854212), TERM(0.112835947);
    TERM(-0.376126267), TERM(0.128379166);
#else
    REAL p = K(-7.795898827002142e-10);
    TERM(1.3720064546777686e-08), TERM(-1.6208483801871705e-07), TERM(1.6447424703317362e-06);
    TERM(-1.492473690741966e-05), TERM(0.00012055294904839707), TERM(-0.0008548325975389692);
    TERM(0.0052239776071164225), TERM(-0.02686617064323777), TERM(0.11283791670945006);
    TERM(-0.3761263890318354), TERM(0.12837916709551256);
#endif
    const REAL far = MATH(fma)(tail, K(-2.0), K(1.0));
    return MATH(times_sign)(PICK(size < K(1.0), MATH(fma)(p, size, size), far), x);
}

MATH_FUNCTION REAL MATH(erf)(REAL x) {
    return MATH(erf_of_tail)(x, MATH(normal_tail)(MATH(erf_argument)(x)));
}
