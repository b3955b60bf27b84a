#include "engine/backends/gpu/ops/optimizer_table.h"
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(tl_optimizer_extent) == sizeof(tl_optimizer_dim),
               "one is copied to the other");

/* The table while it is made on the host. */
typedef struct draft {
    tl_optimizer_table *table;
    bool of_f64;
    size_t entries;
    int64_t chunks, dims, elements;
    tl_optimizer_head *head; /* NULL while it is only measured. */
} draft;

static const tl_tensor *tensor_at(const tl_optimizer *o, int place, size_t index) {
    tl_tensor *const *list = place == TL_PLACE_STEP ? o->steps : o->slots[place];
    return list && tl_tensor_elements(list[index]) ? list[index] : NULL;
}

static void add_run(tl_optimizer_table *table, size_t index, int64_t first, int64_t end) {
    tl_optimizer_run *run = &table->runs[table->run_count++];
    *run = (tl_optimizer_run){index, first, end, {0}};
    for (int place = 0; place < TL_PLACES; place++)
        if (tensor_at(table->o, place, index))
            run->buffers[place] = tensor_at(table->o, place, index)->data;
}

static void add_parameter(draft *d, size_t index, int64_t first_dim_at) {
    const tl_optimizer *o = d->table->o;
    const tl_tensor *param = o->slots[TL_SLOT_PARAM][index];
    const int64_t count = tl_tensor_elements(param);
    /* Even an empty parameter has a count of steps to advance. */
    const int64_t chunks = count ? tl_gpu_divide_up(count, TL_OPTIMIZER_CHUNK) : o->steps != NULL;
    if ((param->dtype == TL_F64) != d->of_f64 || chunks == 0) return;
    tl_optimizer_dim dims[TL_MAX_RANK];
    const int rank = tl_optimizer_dims(o, index, dims);
    if (!o->fused && tl_dtype_size(param->dtype) == 2) d->table->temporaries = (1 << TL_SLOTS) - 1;
    if (d->head) {
        tl_optimizer_entry *entry = (tl_optimizer_entry *)(d->head + 1) + d->entries;
        *entry = (tl_optimizer_entry){.count = count,
                                      .first_chunk = d->chunks,
                                      .first_temporary = d->elements,
                                      .dims_at = first_dim_at + d->dims * (int64_t)sizeof *dims,
                                      .rank = rank,
                                      .stored = param->dtype == TL_BF16  ? TL_STORED_BF16
                                                : param->dtype == TL_F16 ? TL_STORED_F16
                                                                         : TL_STORED_REAL};
        for (int place = 0; place < TL_PLACES; place++)
            if (tensor_at(o, place, index)) entry->at[place] = tensor_at(o, place, index)->offset;
        memcpy((char *)d->head + entry->dims_at, dims, (size_t)rank * sizeof *dims);
        int *owners = (int *)((char *)d->head + d->head->owners_at) + d->chunks;
        for (int64_t i = 0; i < chunks; i++) owners[i] = (int)d->entries;
        add_run(d->table, index, d->chunks, d->chunks + chunks);
    }
    d->entries++;
    d->chunks += chunks;
    d->dims += rank;
    d->elements += count;
}

static void fill_head(const draft *d, tl_optimizer_head *head) {
    tl_optimizer_table *table = d->table;
    const tl_optimizer *o = table->o;
    double hyper[TL_HYPERS];
    float narrow[TL_HYPERS];
    head->stages = tl_optimizer_stages(o, hyper);
    for (int i = 0; i < TL_HYPERS; i++) narrow[i] = (float)hyper[i];
    memcpy(head->hyper, d->of_f64 ? (void *)hyper : narrow,
           d->of_f64 ? sizeof hyper : sizeof narrow);
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++) {
        head->scalar_at[i] = o->scalars[i] ? o->scalars[i]->offset : 0;
        head->scalar_is_real[i] = o->scalars[i] && o->scalars[i]->dtype == TL_F64;
    }
    if (!o->fused) table->temporaries |= ~TL_STORED_SET;
    table->temporaries &= TL_STAGES_READ(head->stages);
    int64_t used = 0;
    for (int slot = 0; slot < TL_SLOTS; slot++) {
        head->temporary_at[slot] = used;
        if (table->temporaries >> slot & 1) used += d->elements;
    }
    table->scratch_bytes = used * (d->of_f64 ? 8 : 4);
}

/* Tensors that are views of the same buffers need no addresses. */
static size_t join_runs(tl_optimizer_run *runs, size_t count, bool only_count) {
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        const bool joins = memcmp(runs[i].buffers, runs[i - 1].buffers, sizeof runs->buffers) == 0;
        last += !joins;
        if (only_count) continue;
        if (joins)
            runs[last].end_chunk = runs[i].end_chunk;
        else
            runs[last] = runs[i];
    }
    return last + 1;
}

static int compare_buffers(const void *a, const void *b) {
    const uintptr_t x = (uintptr_t) * (void *const *)a, y = (uintptr_t) * (void *const *)b;
    return (x > y) - (x < y);
}

static bool list_reached(tl_optimizer_table *table, tl_error *err) {
    const size_t count = table->run_count * TL_PLACES;
    void **all = table->reached = calloc(count, sizeof *all);
    if (!all) return tl_fail_memory(err);
    for (size_t i = 0; i < count; i++) all[i] = table->runs[i / TL_PLACES].buffers[i % TL_PLACES];
    qsort(all, count, sizeof *all, compare_buffers);
    const void *last = NULL;
    for (size_t i = 0; i < count; i++)
        if (all[i] != last) last = all[table->reached_count++] = all[i];
    return true;
}

/* A kernel writes the addresses, since a handle need not be one. */
static bool locate(tl_gpu *gpu, tl_optimizer_table *table, tl_error *err) {
    tl_gpu_arg args[2 + TL_PLACES] = {tl_gpu_buffer(table->buffer)};
    tl_gpu_launch launch = {
        .groups = 1, .group_size = 1, .args = args, .arg_count = TL_COUNT(args)};
    void *stream = NULL;
    if (!tl_gpu_function(gpu, table->unit, "optimizer_locate", &launch.function, err) ||
        !gpu->driver->stream_create(gpu->device, &stream, err))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < table->run_count; i++) {
        args[1] = tl_gpu_i64((int64_t)i);
        for (int place = 0; place < TL_PLACES; place++) {
            args[2 + place] = tl_gpu_buffer(table->runs[i].buffers[place]);
            table->runs[i].buffers[place] = NULL;
        }
        ok = tl_gpu_submit(gpu, stream, NULL, &launch, err);
    }
    ok = ok && gpu->driver->stream_synchronize(gpu->device, stream, err);
    gpu->driver->stream_destroy(gpu->device, stream);
    return ok;
}

bool tl_optimizer_table_make(tl_gpu *gpu, const tl_optimizer *o, bool of_f64,
                             tl_optimizer_table *table, tl_error *err) {
    *table = (tl_optimizer_table){o, .unit = of_f64 ? "optimizer_f64" : "optimizer_f32"};
    draft measured = {table, .of_f64 = of_f64}, d = measured;
    for (size_t i = 0; i < o->count; i++) add_parameter(&measured, i, 0);
    if (measured.entries == 0) return true;
    const size_t dims_at = sizeof *d.head + measured.entries * sizeof(tl_optimizer_entry);
    const size_t owners_at = dims_at + (size_t)measured.dims * sizeof(tl_optimizer_extent);
    const size_t bytes = owners_at + (size_t)measured.chunks * sizeof(int);
    table->runs = calloc(measured.entries, sizeof *table->runs);
    if (!table->runs || !(d.head = calloc(1, bytes))) return tl_fail_memory(err);
    d.head->owners_at = (long)owners_at;
    for (size_t i = 0; i < o->count; i++) add_parameter(&d, i, (int64_t)dims_at);
    fill_head(&d, d.head);
    const bool uploaded = tl_gpu_buffer_from(gpu, d.head, (int64_t)bytes, &table->buffer, err);
    free(d.head);
    if (!uploaded) return false;
    if (o->algorithm == TL_MUON) return true;
    if (!gpu->limits.buffers_move) {
        if (!list_reached(table, err)) return false;
        if (join_runs(table->runs, table->run_count, true) > 1 && !locate(gpu, table, err))
            return false;
    }
    table->run_count = join_runs(table->runs, table->run_count, false);
    return true;
}

void tl_optimizer_table_release(tl_gpu *gpu, tl_optimizer_table *table) {
    tl_gpu_release(gpu, table->buffer);
    free(table->runs);
    free(table->reached);
}

bool tl_optimizer_table_launch(const tl_call *call, const tl_optimizer_table *table,
                               const tl_optimizer_run *run, void *function, void *scratch,
                               int64_t pass, tl_error *err) {
    enum { FIRST_CHUNK = 2, SCALARS = 4, BUFFERS = SCALARS + TL_OPTIMIZER_SCALARS };
    tl_gpu *gpu = call->context;
    tl_gpu_arg args[BUFFERS + TL_PLACES] = {tl_gpu_buffer(table->buffer), tl_gpu_buffer(scratch),
                                            tl_gpu_i64(0), tl_gpu_i64(pass)};
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++)
        args[SCALARS + i] = tl_gpu_buffer(table->o->scalars[i] ? table->o->scalars[i]->data : NULL);
    for (int place = 0; place < TL_PLACES; place++)
        args[BUFFERS + place] = tl_gpu_buffer(run->buffers[place]);
    tl_gpu_launch launch = {function,
                            .group_size = TL_OPTIMIZER_GROUP,
                            .args = args,
                            .arg_count = TL_COUNT(args),
                            .reached = table->reached,
                            .reached_count = table->reached_count};
    for (int64_t first = run->first_chunk; first < run->end_chunk; first += launch.groups) {
        args[FIRST_CHUNK] = tl_gpu_i64(first);
        launch.groups = tl_gpu_min(run->end_chunk - first, gpu->limits.groups);
        if (!tl_gpu_submit(gpu, call->stream, call->predicate, &launch, err)) return false;
    }
    return true;
}
