#include "engine/formats/folder/layers.h"

#include <fnmatch.h>
#include <string.h>

static const char *const tried_types[] = {
#include "engine/formats/folder/model_types.h"
};

/* The first pattern that matches a name gives its reason. */
static const struct {
    const char *pattern, *reason;
} kinds[] = {{"?(*.)@(lm_head|embed_out|proj_out|output).weight", "it is the output layer"},
             {"*@(emb|wte|wpe|_bias)*([!.]).weight", "it is an embedding"},
             {"?(*.)shared.weight", "it is an embedding"},
             {"*norm*([!.]).weight", "it is a norm"},
             {"*.@(gate|*router*|shared_expert_gate|wg).weight", "it is a router"},
             {"?(*.)@(vision_tower|vision_model|visual|audio_tower).*",
              "it encodes images or sound, and transformers cannot load all such layers as MX"}};

bool tl_model_type_was_tried(const char *type) {
    for (size_t i = 0; i < TL_COUNT(tried_types); i++)
        if (strcmp(type, tried_types[i]) == 0) return true;
    return false;
}

const char *tl_layer_tail(const char *name) {
    const char *list = name;
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        const size_t digits = strspn(dot + 1, "0123456789");
        if (digits > 0 && dot[1 + digits] == '.') return list;
        list = dot + 1;
    }
    return NULL;
}

bool tl_layer_is_expert(const char *name) { return fnmatch("*.experts.[0-9]*", name, 0) == 0; }

const char *tl_layer_why_kept(const tl_item *item) {
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        if (fnmatch(kinds[i].pattern, item->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return kinds[i].reason;
    const tl_tensor layout = tl_item_layout(item);
    if (layout.rank != 2 || fnmatch("*.weight", item->name, 0) != 0)
        return "transformers decodes only the weights of linear layers";
    if (!tl_layer_tail(item->name)) return "it lies outside the model's numbered layers";
    if (layout.shape[1] % TL_MX_BLOCK != 0) return "transformers needs rows of whole blocks";
    return NULL;
}
