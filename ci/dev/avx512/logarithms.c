/* Preloaded by ci/dev/avx512/init. Bochs's x87 logarithms are off by several units in the last
 * place of a double, and the reference back end judges by them. The C library's wider ones need no
 * x87. */
__float128 logf128(__float128 x);
__float128 log1pf128(__float128 x);

long double logl(long double x) { return (long double)logf128(x); }
long double log1pl(long double x) { return (long double)log1pf128(x); }
