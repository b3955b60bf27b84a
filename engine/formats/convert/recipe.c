/* Giving each tensor the format that a recipe has for it. A .pt2 puts the names of the modules that
 * wrap a model before those of its folder, so a name may have more or fewer first parts. */
#include "engine/formats/convert/steps.h"

#include <string.h>

static bool ends_in_parts(const char *name, const char *ending) {
    const size_t length = strlen(name), wanted = strlen(ending);
    return length > wanted && name[length - wanted - 1] == '.' &&
           strcmp(name + length - wanted, ending) == 0;
}

/* Gives the format to the tensors that the name stands for, and counts them. */
static size_t give_format(const tl_converter *c, const char *name, tl_mx_format format,
                          bool exactly) {
    size_t count = 0;
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++) {
        size_t in_batch = 0;
        for (tl_convert_job *job = batch->jobs; job < batch->jobs + batch->items.count; job++) {
            const char *own = job->from.name;
            if (exactly ? strcmp(own, name) != 0
                        : !ends_in_parts(own, name) && !ends_in_parts(name, own))
                continue;
            job->format = format;
            job->is_in_recipe = true;
            in_batch++;
        }
        if (in_batch > count) count = in_batch;
    }
    return count;
}

bool tl_convert_apply_recipe(tl_converter *c) {
    const tl_map *recipe = c->conversion->recipe;
    for (size_t i = 0; i < recipe->count; i++) {
        const char *name = tl_map_key(recipe, i);
        const tl_mx_format format = *(const tl_mx_format *)tl_map_at(recipe, i);
        size_t count = give_format(c, name, format, true);
        if (count == 0) count = give_format(c, name, format, false);
        if (count != 1)
            return tl_fail(c->err, TL_E_INPUT,
                           "use the recipe of this model; 'trueline inspect' lists its names",
                           "the recipe's '%.200s' stands for %s", name,
                           count ? "several of its tensors" : "none of its tensors");
    }
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++)
        for (tl_convert_job *job = batch->jobs; job < batch->jobs + batch->items.count; job++)
            if (!job->is_in_recipe && !job->note) job->note = "the recipe does not name it";
    return true;
}
