/* A model as its file has it. Nothing in the JSON is trusted: like those of json/access.h, these
 * readers take any value, NULL included. */
#ifndef TL_PROGRAM_LOWERING_DOCUMENT_H
#define TL_PROGRAM_LOWERING_DOCUMENT_H

#include "engine/base/map.h"
#include "engine/formats/json/access.h"
#include "engine/formats/pt2/mx_weights.h"
#include <trueline/model.h>

#define TL_EXPORT_AGAIN "export it again with torch.export.save"
#define TL_RUN_ON_TORCH "it can still run, unverified, with --backend torch"

static inline const char *tl_doc_text(json_object *text) {
    return json_object_is_type(text, json_type_string) ? json_object_get_string(text) : "";
}

/* The one key of a union, such as "as_tensor", and its value. */
static inline const char *tl_doc_kind(const json_object *choice, json_object **value) {
    *value = NULL;
    if (!json_object_is_type(choice, json_type_object) || json_object_object_length(choice) != 1)
        return "";
    const struct lh_entry *entry = json_object_get_object(choice)->head;
    *value = lh_entry_v(entry);
    return lh_entry_k(entry);
}

/* The name in an argument that stands for one value; "" for a constant. */
static inline const char *tl_doc_name(const json_object *argument) {
    json_object *value;
    tl_doc_kind(argument, &value);
    return tl_json_string(value, tl_json_member(value, "name") ? "name" : "as_name");
}

typedef struct tl_port {
    size_t place;          /* Among the graph's inputs or outputs. */
    json_object *argument; /* What stands there. */
    char output_name[32];
} tl_port;

struct tl_model {
    char *path;
    tl_pt2 *archive;
    tl_pt2_model *stored;
    json_object *root, *graph, *input_specs, *output_specs;
    tl_port *inputs, *outputs;
    size_t input_count, output_count;
    tl_map unsupported;
    bool has_state;
    bool is_widened; /* For this and the next two, see model/truth.h. */
    double dither;
    bool exposes_weights;
    bool
        shows_layout; /* It has an operator, such as as_strided, whose result depends on strides. */
    tl_pt2_mx_weight *mx_weights;
    size_t mx_count;
};

#endif
