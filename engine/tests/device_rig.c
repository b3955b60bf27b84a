#include "engine/tests/device_rig.h"

#include <stdio.h>
#include <string.h>

struct criterion_test_params device_rig_list(const char *usual, bool is_fixed) {
    static device_rig rigs[16];
    const char *list = is_fixed ? NULL : getenv("TRUELINE_TEST_DEVICES");
    if (!list) list = usual;
    size_t count = 0;
    for (int used; count < TL_COUNT(rigs) && sscanf(list, "%255s%n", rigs[count].name, &used) == 1;
         list += used)
        count++;
    return cr_make_param_array(device_rig, rigs, count);
}

static bool host_has(const char *isa) {
#ifdef __x86_64__
    if (strcmp(isa, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(isa, "avx512") == 0)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
#endif
    return strcmp(isa, "baseline") == 0;
}

static bool open_device(device_rig *rig, tl_error *err) {
    char name[sizeof rig->name];
    memcpy(name, rig->name, sizeof name);
    char *isa = strrchr(name, '@');
    if (isa) {
        *isa++ = '\0';
        if (!host_has(isa)) return tl_fail(err, TL_E_ABSENT, "", "this host lacks %s", isa);
        setenv("TRUELINE_ISA", isa, 1);
    }
    return tl_device_open_named(name, &rig->device, err);
}

void device_rig_open(device_rig *rig) {
    tl_error why;
    setenv("TRUELINE_TUNING", "off", 1); /* The user's choices are not under test. */
    if (!open_device(rig, &why)) {
        cr_assert(why.code == TL_E_ABSENT && !getenv("TRUELINE_TEST_DEVICES"), "%s: %s", rig->name,
                  why.cause);
        fprintf(stderr, "[SKIP] %s skipped on %s: %s\n", criterion_current_test->name, rig->name,
                why.cause);
        cr_skip_test("%s", why.cause);
    }
    MUST(tl_stream_create(rig->device, &rig->stream, &err));
    rig->is_peer = strstr(rig->name, "blas") || strstr(rig->name, "cusolver");
}

void device_rig_close(device_rig *rig) {
    tl_stream_destroy(rig->stream);
    tl_device_close(rig->device);
}

/* All the memory that a view reaches, as bytes. `*lead` is how much lies before its first element.
 */
static tl_tensor bytes_under(const tl_tensor *view, int64_t *lead) {
    const int64_t span = tl_tensor_span(view);
    *lead = 0;
    for (int dim = 0; span && dim < view->rank; dim++)
        if (view->strides[dim] < 0)
            *lead -=
                view->strides[dim] * (view->shape[dim] - 1) * (int64_t)tl_dtype_size(view->dtype);
    tl_tensor bytes;
    MUST(tl_tensor_init(&bytes, TL_U8, 1, &span, &err));
    bytes.data = view->data;
    bytes.offset = view->offset - *lead;
    return bytes;
}

typedef struct mirror {
    tl_tensor host_bytes, device_bytes, view;
} mirror;

static void upload(const device_rig *rig, const tl_tensor *host, mirror *m) {
    int64_t lead;
    m->host_bytes = bytes_under(host, &lead);
    const int64_t misalignment = (int64_t)((uintptr_t)tl_tensor_address(&m->host_bytes) % 64);
    const int64_t room = m->host_bytes.shape[0] + misalignment;
    MUST(tl_tensor_init(&m->device_bytes, TL_U8, 1, &room, &err));
    MUST(tl_tensor_allocate(&m->device_bytes, rig->device, &err));
    m->device_bytes.offset = misalignment;
    m->device_bytes.shape[0] = m->host_bytes.shape[0];
    MUST(tl_stream_copy(rig->stream, &m->device_bytes, &m->host_bytes, &err));
    m->view = *host;
    m->view.device = rig->device;
    m->view.data = m->device_bytes.data;
    m->view.offset = misalignment + lead;
}

bool device_rig_run(const device_rig *rig, const tl_op *op, tl_error *why) {
    if (tl_device_is_host(rig->device)) return tl_stream_run(rig->stream, op, why);
    const size_t count = op->inputs.count + op->outputs.count + op->in_place.count;
    mirror *mirrors = calloc(count + 1, sizeof *mirrors);
    tl_tensor **views = calloc(count + 1, sizeof(tl_tensor *));
    if (!mirrors || !views) abort();
    tl_op moved = *op;
    tl_operands *lists[] = {&moved.inputs, &moved.outputs, &moved.in_place};
    for (size_t list = 0, n = 0; list < TL_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++, n++) {
            upload(rig, lists[list]->at[i], &mirrors[n]);
            views[n] = &mirrors[n].view;
        }
        lists[list]->at = views + n - lists[list]->count;
    }
    const bool ok = tl_stream_run(rig->stream, &moved, why);
    for (size_t n = 0; n < count; n++) {
        if (n >= op->inputs.count)
            MUST(tl_stream_copy(rig->stream, &mirrors[n].host_bytes, &mirrors[n].device_bytes,
                                &err));
        tl_tensor_free(&mirrors[n].device_bytes);
    }
    free(views);
    free(mirrors);
    return ok;
}
