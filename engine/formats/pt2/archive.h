/* The inside of an open .pt2 archive.
 *
 * What a plain tensor file has and a program lacks is kept in the graph's custom metadata, which
 * PyTorch carries along, as three maps of text under "trueline": "metadata"; "names", from the
 * stand-in for a name that a module cannot have to that name; and "dtypes", for tensors that are
 * stored as u8 because the schema has no number for theirs. */
#ifndef TL_FORMATS_PT2_ARCHIVE_H
#define TL_FORMATS_PT2_ARCHIVE_H

#include "engine/formats/json/parse.h"
#include "engine/formats/tensors/catalog.h"

#define TL_PT2_TABLE_PREFIX "mx_table_" /* Of the constants with which a graph decodes MX. */
#define TL_PT2_ATEN "torch.ops.aten."

enum { TL_PT2_SCHEMA_MAJOR = 8, TL_PT2_STRIDED = 7 };
enum { TL_PT2_MINOR_WITH_E8M0 = 20 }; /* PyTorch 2.11's is 17, and lacks that dtype. */
enum { TL_PT2_MAX_TEXT = 512 << 20 };
enum { TL_PT2_WEIGHTS, TL_PT2_CONSTANTS, TL_PT2_KINDS };

/* A kind's folder, the ending of its configuration's name, and the start of its payloads'. */
extern const struct tl_pt2_kind {
    const char *folder, *config_ending, *payload_prefix;
} tl_pt2_kinds[TL_PT2_KINDS];

/* How a graph takes a stored tensor. A transient buffer is one outside the state dict. */
typedef enum tl_pt2_role {
    TL_PT2_PARAMETER,
    TL_PT2_BUFFER,
    TL_PT2_TRANSIENT_BUFFER,
    TL_PT2_CONSTANT,
    TL_PT2_ROLES
} tl_pt2_role;

/* A role's key in an input spec, the key of its tensor's name there, and where it is stored. */
extern const struct tl_pt2_role_info {
    const char *key, *name_key;
    int kind;
} tl_pt2_roles[TL_PT2_ROLES];

/* An input of a graph. Both names are NULL unless it is a stored tensor. */
typedef struct tl_pt2_binding {
    char *tensor, *value; /* The second is the graph's name for it. */
    tl_pt2_role role;
} tl_pt2_binding;

struct tl_pt2_model {
    tl_pt2 *archive;
    char *name;
    json_object *program, *configs[TL_PT2_KINDS]; /* Folded, unless tl_pt2_open read them. */
    tl_storage *program_member, *config_members[TL_PT2_KINDS];
    tl_tensor_set set;
    tl_pt2_binding *bindings; /* One for each input spec. */
    size_t binding_count;
    tl_map names, dtypes;
    tl_map values; /* Names that must outlast the nodes that they were read from. */
};

struct tl_pt2 {
    tl_catalog *catalog;
    char *path; /* If tl_pt2_open made it. */
    char *top;  /* The folder that holds everything, with its slash. */
    tl_map models;
    tl_spill_file spill; /* Of what is folded. */
};

void tl_pt2_free(tl_pt2 *archive);
void tl_pt2_model_free(tl_pt2_model *model);

/* Gives the member top/FOLDER NAME ENDING, or NULL. */
tl_storage *tl_pt2_member(const tl_pt2 *archive, const char *folder, const char *name,
                          const char *ending);

/* The storage of which a tensor is a view, or NULL if there is no such tensor. */
const tl_storage *tl_pt2_tensor_storage(const tl_pt2_model *model, const char *name);

/* Memory into which one tensor after another is read. It starts as zeros. Its owner frees it. */
typedef struct tl_pt2_room {
    void *memory;
    int64_t bytes;
} tl_pt2_room;

/* As tl_pt2_tensor_load, but the tensor may lie in `room`, and lasts only until that is used again.
 */
bool tl_pt2_tensor_borrow(tl_pt2_model *model, const char *name, tl_tensor *tensor,
                          tl_pt2_room *room, tl_error *err);

bool tl_pt2_check_text_size(int64_t bytes, tl_error *err);

/* Reads a small member whole, with a NUL after it, for the caller to free. NULL on failure. */
char *tl_pt2_read_text(tl_storage *member, tl_error *err);

/* Gives the graph's custom metadata, which the caller releases. It is empty if there is none, and
 * NULL if it is not strict JSON. */
json_object *tl_pt2_custom(json_object *program);

bool tl_pt2_read_bindings(tl_pt2_model *model, tl_error *err);

/* Calls `visit` with the name of each value that `json` refers to, and `visit_graph` with each
 * subgraph, whose names are its own. Either may be NULL. A false result stops the walk. */
typedef struct tl_pt2_walker {
    bool (*visit)(void *context, const char *value);
    bool (*visit_graph)(void *context, json_object *graph);
    void *context;
    tl_error *err;
} tl_pt2_walker;
bool tl_pt2_walk(json_object *json, const tl_pt2_walker *walker);

/* Counts, in a map to be cleared with `free`, the references to each value. */
bool tl_pt2_count_uses(json_object *json, tl_map *uses, tl_error *err);
size_t tl_pt2_uses(const tl_map *uses, const char *value);

/* Maps the name of each tensor that cannot be stored in another form to the reason. */
bool tl_pt2_find_fixed(tl_pt2_model *model, tl_map *reasons, tl_error *err);

/* This is the format's `lay_out`: it writes a program that returns the set's tensors. */
bool tl_pt2_lay_out(tl_output *output, tl_tensor_set *set, tl_error *err);

#endif
