/* What stands behind models, sessions and bindings. */
#ifndef TL_PROGRAM_MODEL_SESSION_H
#define TL_PROGRAM_MODEL_SESSION_H

#include "engine/formats/pt2/archive.h"
#include "engine/program/lowering/recipe.h"
#include <trueline/pool.h>

/* Fails with TL_E_UNSUPPORTED and the names of the operators that the engine lacks, if any. */
bool tl_model_check_operators(const tl_model *model, tl_error *err);

/* Checks the inputs, lowers the graph, drops what is not needed and sets constant work apart.
 * Without a device, the recipe serves to describe the program. */
bool tl_recipe_make(tl_model *model, const tl_device *device, tl_operands inputs,
                    tl_recipe **recipe, tl_error *err);

struct tl_session {
    tl_model *model;
    tl_device *device;
    tl_mode mode;
    tl_stance stance;
    tl_map bindings;  /* By the inputs' shapes. */
    tl_map weights;   /* On the device, by where they lie in the archive. */
    tl_map users;     /* While binding: the first weight in each of the archive's storages. */
    tl_map packed;    /* Weights in the orders that kernels read best, by name, view and order. */
    tl_pool *pool;    /* Holds those. */
    tl_pt2_room room; /* While binding: the stored values of the one that is being packed. */
};

/* Gives a weight's storage its place on the device, which all bindings share. */
bool tl_session_place_weight(tl_session *session, tl_stream *stream, tl_ir_storage *storage,
                             tl_error *err);

/* Does a step that packs a weight which never changes, unless an earlier binding has. The step's
 * output becomes a weight, with its place. */
bool tl_session_pack_weight(tl_session *session, tl_stream *stream, const tl_step *step,
                            tl_error *err);

tl_binding *tl_binding_create(tl_session *session, tl_stream *stream, tl_operands inputs,
                              bool captures, tl_error *err);
void tl_binding_destroy(tl_binding *binding);

#endif
