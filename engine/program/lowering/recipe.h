/* A recipe is a program for one set of input shapes, as the engine's own operations.
 *
 * 1. It has no memory on a device. A tensor's `data` points to its tl_ir_storage, and `offset` is
 * within that.
 * 2. Every operand lies within its storage, and every operation has passed its definition.
 * 3. A temporary is written before it is read, and belongs to the block in which it was made.
 * 4. All that it points to is freed with it, or belongs to the model. */
#ifndef TL_PROGRAM_LOWERING_RECIPE_H
#define TL_PROGRAM_LOWERING_RECIPE_H

#include "engine/program/lowering/document.h"

enum { TL_RECIPE_DEEPEST = 64, TL_STORAGE_BITS = 40 };

typedef enum tl_storage_kind {
    TL_STORAGE_TEMPORARY,
    TL_STORAGE_INPUT,
    TL_STORAGE_WEIGHT,
    TL_STORAGE_FAULTS /* An i32 for each check, which stays set until it is read. */
} tl_storage_kind;

/* The MX tensor of which a storage holds the row-major values. */
typedef struct tl_packed {
    const char *format;
    const tl_tensor *blocks, *scales; /* [rows, blocks, bytes] and [rows, blocks] */
    int64_t columns;
    tl_dtype dtype; /* Of the values. */
} tl_packed;

typedef struct tl_step tl_step;

typedef struct tl_ir_storage {
    struct tl_ir_storage *next;
    size_t number;
    tl_storage_kind kind;
    const char *name; /* A weight's. */
    int64_t bytes;
    int depth; /* Of its block. */
    const tl_packed *packed;
    const tl_tensor *widens; /* If set, it holds this tensor's values in f32. */

    bool is_sealed;  /* Its first value is complete, so another write would change it. */
    bool is_changed; /* It has more than one value in the course of a call. */
    bool varies;     /* From call to call. */
    bool is_needed;
    bool is_kept; /* Its memory is never reused. */
    bool has_free_signs;
    bool is_private; /* See operators/privacy.c. */
    bool is_counted; /* Among a binding's weights. */

    size_t readers;  /* These two hold during a pass. */
    tl_step *writer; /* The latest. */

    tl_step *last_use; /* In its own block. */
    struct tl_ir_storage *next_released;

    void *data; /* Once it has memory. */
    int64_t offset;
} tl_ir_storage;

typedef struct tl_views {
    const tl_tensor **at;
    size_t count;
} tl_views;

typedef struct tl_steps {
    tl_step *first, *last;
    tl_views results;
} tl_steps;

typedef enum tl_step_kind {
    TL_STEP_OPERATION,
    TL_STEP_COND, /* The input is the predicate; the blocks are if true and if false. */
    TL_STEP_LOOP  /* The outputs are carried; the blocks are the test and the body. */
} tl_step_kind;

struct tl_step {
    tl_step *next, *previous;
    tl_step_kind kind;
    const char *op;
    const char *node; /* The file's, for messages. */
    tl_attrs *attrs;
    tl_views inputs, outputs;
    tl_steps blocks[2];
    double flops;
    bool is_packing; /* It only puts its one input, which may be a weight, into another order. */
    size_t order;    /* A cond or a loop comes after the steps of its blocks. */
    tl_ir_storage *released; /* The temporaries that it is the last to use. */
};

typedef struct tl_check {
    struct tl_check *next;
    size_t slot;
    const char *node, *cause;
} tl_check;

typedef struct tl_recipe {
    struct tl_owned *owned;
    tl_ir_storage *storages, *faults;
    size_t storage_count;
    tl_views inputs;
    tl_steps once; /* What depends on no input. */
    tl_steps each; /* The rest. Its results are the outputs. */
    tl_check *checks;
    tl_dtype narrowest;
    bool is_for_cpu; /* The device has our cpu kernels, which do more than others need to. */
} tl_recipe;

static inline tl_ir_storage *tl_storage_of(const tl_tensor *tensor) { return tensor->data; }

void tl_recipe_free(tl_recipe *recipe); /* Takes NULL. */

/* These give NULL when out of memory. The memory is zeroed. */
void *tl_recipe_allocate(tl_recipe *recipe, size_t count, size_t size);
tl_attrs *tl_recipe_keep_attrs(tl_recipe *recipe, tl_attrs *attrs);

void tl_steps_append(tl_steps *steps, tl_step *step);
void tl_steps_remove(tl_steps *steps, tl_step *step);

void tl_recipe_drop_unneeded(tl_recipe *recipe);
void tl_recipe_simplify(tl_recipe *recipe);
void tl_recipe_find_last_uses(tl_recipe *recipe);
bool tl_recipe_fuse(tl_recipe *recipe, tl_error *err);

#endif
