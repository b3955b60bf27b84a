/* Part of elementary.h: signs, rounding and remainders. */

MATH_FUNCTION REAL MATH(magnitude)(REAL x) { return MATH_OF_BITS(MATH_BITS_OF(x) & ~SIGN); }

MATH_FUNCTION REAL MATH(times_sign)(REAL x, REAL sign) {
    return MATH_OF_BITS(MATH_BITS_OF(x) ^ (MATH_BITS_OF(sign) & SIGN));
}

/* NaN if either is. */
MATH_FUNCTION REAL MATH(minimum)(REAL a, REAL b) { return PICK((b <= a) | (b != b), b, a); }
MATH_FUNCTION REAL MATH(maximum)(REAL a, REAL b) { return PICK((a <= b) | (b != b), b, a); }

MATH_FUNCTION REAL MATH(at_most)(REAL x, REAL limit) { return PICK(x > limit, limit, x); }
MATH_FUNCTION REAL MATH(at_least)(REAL x, REAL limit) { return PICK(x < limit, limit, x); }

/* What rounding took from the product of a and b. */
MATH_FUNCTION REAL MATH(product_error)(REAL a, REAL b) {
#if MATH_FUSED
    return MATH(fma)(a, b, -(a * b));
#else
    const i32 cut = FRACTION / 2 + 1;
    const REAL a_high = MATH_OF_BITS(MATH_BITS_OF(a) >> cut << cut), a_low = a - a_high;
    const REAL b_high = MATH_OF_BITS(MATH_BITS_OF(b) >> cut << cut), b_low = b - b_high;
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

MATH_FUNCTION REAL MATH(round)(REAL x) {
    const REAL size = MATH(magnitude)(x), whole = EITHER(0x1p23, 0x1p52);
    return MATH(times_sign)(PICK(size < whole, size + whole - whole, size), x);
}

MATH_FUNCTION REAL MATH(floor)(REAL x) {
    const REAL nearest = MATH(round)(x);
    return PICK(nearest > x, nearest - K(1.0), nearest);
}

MATH_FUNCTION REAL MATH(fmod)(REAL a, REAL b) {
    const WORD divisor = MATH_BITS_OF(b) & ~SIGN;
    WORD rest = MATH_BITS_OF(a) & ~SIGN;
    for (i32 i = 0; i < MATH_LANES; i++)
        MATH_LANE(rest, i) =
            tl_remainder_of_bits(MATH_LANE(rest, i), MATH_LANE(divisor, i), FRACTION);
    return PICK((MATH(magnitude)(a) < INFINITE) & (MATH(magnitude)(b) > K(0.0)),
                MATH(times_sign)(MATH_OF_BITS(rest), a), NO_NUMBER);
}

/* fmod, and Python's % and //. */
MATH_FUNCTION REAL MATH(divide_whole)(i32 code, REAL a, REAL b) {
    const REAL rest = MATH(fmod)(a, b), against = MATH(times_sign)(rest, b);
    if (code == TL_DO_FMOD) return rest;
    if (code == TL_DO_REMAINDER) return PICK(against < K(0.0), rest + b, rest);
    const REAL quotient = (a - rest) / b - PICK(against < K(0.0), K(1.0), K(0.0));
    const REAL below = MATH(floor)(quotient);
    const REAL whole = PICK(quotient - below > K(0.5), below + K(1.0), below);
    return PICK(b == K(0.0), a / b,
                PICK(quotient == K(0.0), MATH(times_sign)(K(0.0), a / b), whole));
}
