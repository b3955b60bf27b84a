/* Part of elementary.h: sine and cosine. */

/* Takes whole quarter turns from x >= 0, and counts them in the low bits of `*turns`. Pieces of
 * pi/2 have exact products with a small count; larger angles need integers. */
MATH_FUNCTION REAL MATH(reduce_angle)(REAL x, WORD *turns) {
    const REAL shifted = MATH(fma)(x, K(0.6366197723675814), ROUNDER), n = ROUNDER - shifted;
    REAL r = MATH(fma)(n, EITHER(0x1.922p+0, 0x1.921fb544p+0), x);
    r = MATH(fma)(n, EITHER(-0x1.2aep-18, 0x1.0b4611a6p-34), r);
    r = MATH(fma)(n, EITHER(-0x1.deap-31, 0x1.3198a2ep-69), r);
    r = MATH(fma)(n, EITHER(0x1.184698p-44, 0x1.b839a252049c1p-104), r);
    *turns = MATH_BITS_OF(shifted);
    const REAL limit = EITHER(6000.0, 1.6e6), far = PICK((x > limit) & (x < INFINITE), x, K(0.0));
    if (!MATH_ANY(far != K(0.0))) return r;
    const WORD bits = MATH_BITS_OF(far);
    REAL high = K(0.0), low = K(0.0);
    for (i32 i = 0; i < MATH_LANES; i++) {
        if (MATH_LANE(bits, i) == 0) continue;
        const tl_quarter_turns q = tl_quarter_turns_of_bits(MATH_LANE(bits, i), FRACTION, BIAS);
        MATH_LANE(*turns, i) = q.whole;
        MATH_LANE(high, i) = (MATH_LANE_REAL)q.high;
        MATH_LANE(low, i) = (MATH_LANE_REAL)q.low;
    }
    /* The last factor is pi/2 over 2^64. */
    return PICK(far != K(0.0), MATH(fma)(low, K(0x1p-62), high) * K(8.515303950216386e-20), r);
}

/* sin(x), or cos(x). */
MATH_FUNCTION REAL MATH(sine)(REAL x, bool is_cosine) {
    WORD turns;
    const REAL r = MATH(reduce_angle)(MATH(magnitude)(x), &turns), z = r * r;
#if MATH_BITS == 32
    REAL p = K(2.72483648e-06);
    TERM(-0.000198400747), TERM(0.00833333185), TERM(-0.166666667);
    const REAL odd = MATH(fma)(p * z, r, r);
    p = K(2.45466538e-05);
    TERM(-0.00138882971), TERM(0.0416666646);
#else
    REAL p = K(-7.586389554705118e-13);
    TERM(1.6058526388142101e-10), TERM(-2.505210619936182e-08), TERM(2.7557319219243677e-06);
    TERM(-0.0001984126984126494), TERM(0.008333333333333331), TERM(-0.16666666666666666);
    const REAL odd = MATH(fma)(p * z, r, r);
    p = K(-1.1382184214335086e-11);
    TERM(2.0876140031388543e-09), TERM(-2.7557317241727743e-07), TERM(2.48015872987077e-05);
    TERM(-0.0013888888888887359), TERM(0.041666666666666664);
#endif
    TERM(-0.5), TERM(1.0);
    if (is_cosine) turns += 1;
    const REAL y =
        MATH(times_sign)(PICK((turns & 1) == 0, odd, p), MATH_OF_BITS(turns << (MATH_BITS - 2)));
    return is_cosine ? y : MATH(times_sign)(y, x);
}
