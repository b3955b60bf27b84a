/* The table through which one launch reaches a whole list of tensors. */
#ifndef TL_OPTIMIZER_LAYOUT_H
#define TL_OPTIMIZER_LAYOUT_H

#include "../../../../formulas/optimizer_stages.h"

#define TL_OPTIMIZER_GROUP 256
#define TL_OPTIMIZER_CHUNK 4096 /* Elements of one tensor that a group takes. */

enum { TL_PLACE_STEP = TL_STORED_SLOTS, TL_PLACES };
enum { TL_STORED_REAL, TL_STORED_BF16, TL_STORED_F16 };

/* A parameter. Each of `at` is an address, or bytes from a buffer that the launch is given. */
typedef struct tl_optimizer_entry {
    long at[TL_PLACES];
    long count, first_chunk;
    long first_temporary; /* Its place in each slot of an unfused step's scratch. */
    long dims_at;         /* Bytes from the head to `rank` of tl_optimizer_extent. */
    int rank, stored;
    unsigned int groups_done, unused; /* The last group to finish advances the count of steps. */
} tl_optimizer_entry;

typedef struct tl_optimizer_extent {
    long size, strides[TL_STORED_SLOTS];
} tl_optimizer_extent;

/* The entries follow it. */
typedef struct tl_optimizer_head {
    long hyper[TL_HYPERS];       /* Room for as many `real`. */
    long scalar_at[3];           /* Bytes into the buffers of grad_scale, found_inf and lr. */
    long owners_at;              /* Bytes from the head to each chunk's entry number, an int. */
    long temporary_at[TL_SLOTS]; /* Elements into the scratch. */
    int scalar_is_real[3];
    int stages;
} tl_optimizer_head;

/* A pass packs what it does into one number: four sets of slots, its stages, and a flag. */
enum {
    TL_PASS_LOADS = 0,
    TL_PASS_STORES = 8,
    TL_PASS_LOADS_TEMPORARY = 16,
    TL_PASS_STORES_TEMPORARY = 24,
    TL_PASS_STAGES = 32,
    TL_PASS_COUNTS_STEP = 48
};

#endif
