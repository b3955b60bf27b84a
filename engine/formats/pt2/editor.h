/* Giving a model new weights, and the nodes that decode them, on its way to an archive. Its lists
 * of inputs and nodes are made anew, from what is added and what is kept, in that order of calls.
 * The result must load in the PyTorch that wrote the model. */
#ifndef TL_FORMATS_PT2_EDITOR_H
#define TL_FORMATS_PT2_EDITOR_H

#include "engine/formats/pt2/archive.h"
#include "engine/formats/pt2/decoding.h"

/* The archive that is being written. */
typedef struct tl_pt2_target {
    tl_output *output;
    const char *top;
    const tl_pt2 *source; /* Whose members' names are taken; or NULL. */
    size_t payloads;
    tl_spill_file spill; /* Of what is added to its graphs. */
} tl_pt2_target;

/* PyTorch expects a graph's inputs in this order. */
typedef enum tl_pt2_group {
    TL_PT2_GROUP_LEADING, /* What came before any stored tensor. */
    TL_PT2_GROUP_PARAMETERS,
    TL_PT2_GROUP_BUFFERS,
    TL_PT2_GROUP_TABLES,
    TL_PT2_GROUP_REST,
    TL_PT2_GROUPS
} tl_pt2_group;

typedef struct tl_pt2_editor {
    tl_pt2_pen pen;
    tl_pt2_target *target;
    tl_pt2_model *model;
    json_object *inputs[TL_PT2_GROUPS], *specs[TL_PT2_GROUPS], *nodes;
    bool has_stored_input;
    tl_map fresh_names;
    const char *tables[TL_PT2_TABLES];
    json_object *device; /* Of what is added next; NULL for the CPU. */
    const char *result;
    tl_error *err;
} tl_pt2_editor;

/* tl_pt2_editor_clear follows, whatever happens. Every later failure fills `err`. */
bool tl_pt2_editor_begin(tl_pt2_editor *editor, tl_pt2_target *target, tl_pt2_model *model,
                         tl_error *err);
void tl_pt2_editor_clear(tl_pt2_editor *editor);

/* Stores `item` as `name`, giving its entries parts unless they have them, so that
 * the graph has it as `value`. If it is MX, it is decoded to the layout `wanted`. */
bool tl_pt2_add_weight(tl_pt2_editor *editor, const tl_item *item, tl_pt2_role role,
                       const char *name, const char *value, const tl_tensor *wanted);

/* Gives the role of the weight that an input holds, or holds the blocks of. */
tl_pt2_role tl_pt2_weight_role(const tl_pt2_binding *binding);

bool tl_pt2_keep_input(tl_pt2_editor *editor, json_object *input, json_object *spec,
                       const tl_pt2_binding *binding);
bool tl_pt2_keep_node(tl_pt2_editor *editor, json_object *node);

/* Writes the model's graph and configurations, with this metadata and the model's own names and
 * dtypes. */
bool tl_pt2_editor_write(tl_pt2_editor *editor, const tl_map *metadata);

/* Writes the member top/FOLDER NAME ENDING. */
bool tl_pt2_put_member(tl_pt2_target *target, const char *folder, const char *name,
                       const char *ending, const char *text, tl_error *err);

#endif
