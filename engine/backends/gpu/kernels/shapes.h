/* Sizes on which kernels and their host code must agree. */
#ifndef TL_SHAPES_H
#define TL_SHAPES_H

#define TL_STREAM_GROUP 256 /* Threads in a group of the probes and of `flush`. */
#define TL_STREAM_ITEMS 16  /* Floats that each of them moves in one pass. */
#define TL_FMA_CHAINS 8     /* Elements that a thread of probe_fma holds at once. */

#endif
