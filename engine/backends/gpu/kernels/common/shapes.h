/* Sizes on which kernels and their host code must agree. */
#ifndef TL_SHAPES_H
#define TL_SHAPES_H

#define TL_STREAM_GROUP 256 /* Threads in a group of the probes and of `flush`. */
#define TL_STREAM_ITEMS 16  /* Floats that each of them moves in one pass. */
#define TL_FMA_CHAINS 8     /* Elements that a thread of probe_fma holds at once. */

/* Threads in a group of eigh's kernels for small matrices. Wider elements get fewer, which keeps
 * a group within the 32 KiB of local memory that every device has. */
#define TL_EIGH_SMALL_GROUP(element_bytes) (1024 / (int)(element_bytes))
#define TL_EIGH_THREAD_N 4 /* The largest matrix that one thread solves. */

/* The kernels that give a group to each matrix: their largest group, the local memory that they
 * declare, and their working memory for one matrix. */
#define TL_EIGH_BLOCK_GROUP 256
#define TL_EIGH_BLOCK_STATIC_BYTES 2560
#define TL_EIGH_ARENA_BYTES(n, element_bytes, real_bytes)                                          \
    ((((((n) | 1) + 2) * (element_bytes) + 4 * (real_bytes) + 4) * (n) + 15) / 16 * 16)

/* Something for each of eigh's operands, in elements. */
typedef struct tl_eigh_places {
    long a, w, info, v;
} tl_eigh_places;

typedef struct tl_eigh_batch_dim {
    long size;
    tl_eigh_places strides;
} tl_eigh_batch_dim;

/* Where eigh's operands lie in their buffers. Of the input's two dimensions, the inner is that of
 * the smaller stride: neighbouring threads read along it. */
typedef struct tl_eigh_layout {
    tl_eigh_places first;
    long a_inner, a_outer, w_stride, v_row, v_column;
    int inner_is_row;
    int reads_low; /* The triangle to read is that with inner index <= outer index. */
    long batch_rank;
    tl_eigh_batch_dim batch[32]; /* The fastest first; one at least. */
} tl_eigh_layout;

#endif
