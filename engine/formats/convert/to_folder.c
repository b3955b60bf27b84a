#include "engine/formats/convert/to_folder.h"
#include "engine/formats/folder/config.h"
#include "engine/formats/folder/layers.h"
#include "engine/formats/folder/layout.h"
#include "engine/formats/io/string_buffer.h"
#include "engine/formats/json/access.h"

#include <stdlib.h>
#include <string.h>

#define FROM_PLAIN "convert the model's unquantized folder, or --dequantize all of this one first"

static const int64_t MOST_SHARD_BYTES = INT64_C(4) << 30;

static tl_convert_job *first_job(const tl_converter *c) { return c->batches->jobs; }
static tl_convert_job *end_of_jobs(const tl_converter *c) {
    return c->batches->jobs + c->batches->items.count;
}

static bool changes_weights(const tl_converter *c) {
    return c->conversion->quantize || c->conversion->dequantize;
}

static bool check_model_type(const tl_converter *c) {
    const char *type = tl_model_folder_type(c->folder);
    if (strcmp(type, "gpt2") == 0)
        return tl_fail(c->err, TL_E_INPUT, "export it as a .pt2, and convert that",
                       "GPT-2's layers are of the class Conv1D, which transformers cannot decode");
    return c->conversion->takes_any_model || tl_model_type_was_tried(type) ||
           tl_fail(c->err, TL_E_INPUT,
                   "give --any-model, and make sure that loading reports no missing weights",
                   "a model of type '%.60s' is not known to load with MX weights", type);
}

static bool check_format(const tl_converter *c, tl_mx_format format) {
    return tl_layout_of(format) ||
           tl_fail(c->err, TL_E_INPUT, "a folder takes " TL_LAYOUT_FORMATS,
                   "transformers cannot decode %s", tl_mx_format_info(format)->name);
}

bool tl_convert_check_folder(tl_converter *c) {
    const tl_conversion *conversion = c->conversion;
    if (!c->folder->config)
        return tl_fail(c->err, TL_E_INPUT, "add it, or write a .safetensors file",
                       "it has no " TL_FOLDER_CONFIG);
    if (changes_weights(c) && !tl_config_remove_quantization(c->folder->config, c->err))
        return false;
    if (!conversion->quantize) return true;
    if (!conversion->recipe) return check_format(c, conversion->format) && check_model_type(c);
    for (size_t i = 0; i < conversion->recipe->count; i++)
        if (!check_format(c, *(const tl_mx_format *)tl_map_at(conversion->recipe, i))) return false;
    return check_model_type(c);
}

void tl_convert_keep_for_loader(const tl_converter *c) {
    if (!c->conversion->quantize) return;
    for (tl_convert_job *job = first_job(c); job < end_of_jobs(c); job++)
        if (!job->note && tl_convert_concerns(c->conversion, job))
            job->note = tl_layer_why_kept(&job->from);
}

/* transformers decodes all routed experts by one scheme, and takes the scale byte of an FP8 expert
 * for its factor. */
void tl_convert_keep_experts_alike(const tl_converter *c) {
    const char *reason = NULL;
    const tl_convert_job *first = NULL;
    for (const tl_convert_job *job = first_job(c); job < end_of_jobs(c); job++) {
        if (!tl_layer_is_expert(job->from.name) || tl_item_layout(&job->from).rank < 2 ||
            job->scaled)
            continue;
        if (!first) first = job;
        if (job->note || job->format != first->format)
            reason = "transformers needs all experts in one format";
        else if (job->format == TL_MXFP8_E4M3)
            reason = "transformers cannot decode experts in this format";
    }
    for (tl_convert_job *job = first_job(c); c->conversion->quantize && job < end_of_jobs(c); job++)
        if (tl_layer_is_expert(job->from.name) && !job->note) job->note = reason;
}

/* The new configuration describes only our own weights. */
static bool check_described(const tl_converter *c, const tl_convert_job *job) {
    const tl_item *to = &job->to;
    if (!changes_weights(c) || (!to->scales && !tl_is_tiny_float(to->data->dtype))) return true;
    if (tl_layout_holds(to) && !tl_layer_why_kept(to)) return true;
    return tl_fail(c->err, TL_E_INPUT, FROM_PLAIN,
                   "'%.200s' would stay quantized in a way that the new folder cannot describe",
                   to->name);
}

static tl_entry *add_as_it_is(tl_converter *c, const tl_entry *entry, tl_tensor_set *shard) {
    const tl_tensor layout = tl_entry_layout(entry);
    return tl_set_add(shard, entry->name, &layout, c->err);
}

static bool add_job(tl_converter *c, tl_convert_job *job, tl_tensor_set *shard) {
    if (!check_described(c, job)) return false;
    if (tl_layout_holds(&job->to)) return tl_layout_add(&job->to, shard, job->stored, c->err);
    job->stored[0] = add_as_it_is(c, job->to.data, shard);
    if (!job->stored[0] || !job->to.scales) return job->stored[0] != NULL;
    job->stored[1] = add_as_it_is(c, job->to.scales, shard);
    return job->stored[1] != NULL;
}

/* A weight and its scales lie in one shard. */
static bool fill_shards(tl_converter *c) {
    int64_t bytes = 0;
    tl_convert_shard *shard = NULL;
    for (tl_convert_job *job = first_job(c); job < end_of_jobs(c); job++) {
        if (job->is_applied) continue;
        bytes += tl_item_bytes(&job->to);
        if (!shard || bytes > MOST_SHARD_BYTES) {
            char key[32];
            snprintf(key, sizeof key, "%zu", c->shards.count);
            void **slot = tl_map_slot(&c->shards, key, c->err);
            shard = slot ? calloc(1, sizeof *shard) : NULL;
            if (!shard) return tl_fail_memory(c->err);
            *slot = shard;
            shard->output.descriptor = -1;
            bytes = tl_item_bytes(&job->to);
        }
        job->output = &shard->output;
        if (!add_job(c, job, &shard->set)) return false;
    }
    return shard || tl_fail(c->err, TL_E_INPUT, "", "there are no tensors to write");
}

static bool open_shard(tl_converter *c, size_t index) {
    tl_convert_shard *shard = tl_map_at(&c->shards, index);
    char path[PATH_MAX];
    snprintf(shard->name, sizeof shard->name, "model-%05zu-of-%05zu.safetensors", index + 1,
             c->shards.count);
    if (c->shards.count == 1) strcpy(shard->name, TL_FOLDER_WEIGHTS);
    if (!tl_output_open(&shard->output, tl_path_in(c->new_folder.temporary, shard->name, path),
                        c->err) ||
        !tl_map_set_text(&shard->set.metadata, "format", "pt", c->err) ||
        !tl_format_safetensors.lay_out(&shard->output, &shard->set, c->err) ||
        !tl_output_check_room(&shard->output, (double)c->to_write, c->err))
        return false;
    c->to_write += shard->output.end;
    return true;
}

bool tl_convert_lay_out_folder(tl_converter *c) {
    if (!fill_shards(c)) return false;
    for (size_t i = 0; i < c->shards.count; i++) {
        c->output_failed = !open_shard(c, i);
        if (c->output_failed) return false;
    }
    for (tl_convert_job *job = first_job(c); job < end_of_jobs(c); job++) {
        if (job->stored[0]) job->to.data->part = job->stored[0]->part;
        if (job->stored[1]) job->to.scales->part = job->stored[1]->part;
    }
    return true;
}

static bool write_index(tl_converter *c) {
    json_object *index = json_tokener_parse("{\"metadata\": {}, \"weight_map\": {}}");
    int64_t bytes = 0;
    for (size_t i = 0; i < c->shards.count; i++) {
        const tl_convert_shard *shard = tl_map_at(&c->shards, i);
        for (size_t k = 0; k < shard->set.entries.count; k++) {
            const tl_entry *entry = tl_map_at(&shard->set.entries, k);
            json_object_object_add(tl_json_member(index, "weight_map"), entry->name,
                                   json_object_new_string(shard->name));
            bytes += tl_entry_bytes(entry);
        }
    }
    json_object_object_add(tl_json_member(index, "metadata"), "total_size",
                           json_object_new_int64(bytes));
    const bool ok = tl_new_folder_write_json(&c->new_folder, TL_FOLDER_INDEX, index, c->err);
    json_object_put(index);
    return ok;
}

static bool write_config(tl_converter *c) {
    tl_map results = {0};
    bool ok = true;
    for (tl_convert_job *job = first_job(c); ok && job < end_of_jobs(c); job++)
        ok = job->is_applied || tl_map_put(&results, job->to.name, &job->to, c->err);
    json_object *config = c->folder->config;
    ok = ok && (!changes_weights(c) || tl_config_add_quantization(config, &results, c->err)) &&
         tl_new_folder_write_json(&c->new_folder, TL_FOLDER_CONFIG, config, c->err);
    tl_map_clear(&results, NULL);
    return ok;
}

static bool copy_rest(tl_converter *c) {
    json_object *left_out = json_object_new_object();
    const bool ok = tl_new_folder_copy_rest(&c->new_folder, c->folder->path, left_out, c->err);
    tl_string_buffer text = {0};
    json_object_iter file;
    json_object_object_foreachC(left_out, file) {
        if (tl_map_find(&c->folder->shards, file.key) || strcmp(file.key, TL_FOLDER_INDEX) == 0)
            continue;
        tl_string_add(&text, "%s%s",
                      text.at ? ", " : "other weights and folders are left out: ", file.key);
    }
    if (ok && text.at) c->conversion->warn(c->conversion->context, text.at);
    tl_string_clear(&text);
    json_object_put(left_out);
    return ok;
}

bool tl_convert_finish_folder(tl_converter *c) {
    for (size_t i = 0; i < c->shards.count; i++) {
        tl_convert_shard *shard = tl_map_at(&c->shards, i);
        /* It may take the place of an earlier result, which is then lost. */
        shard->output.replaces = true;
        if (!tl_output_commit(&shard->output, c->err)) return false;
    }
    return (c->shards.count == 1 || write_index(c)) && write_config(c) && copy_rest(c) &&
           tl_new_folder_commit(&c->new_folder, c->err);
}
