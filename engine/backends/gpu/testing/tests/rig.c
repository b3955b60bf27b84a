#include "engine/backends/gpu/testing/tests/rig.h"
#include <stdalign.h>
#include <stdio.h>

struct criterion_test_params vendors_built(void) {
    static vendor vendors[] = {
#ifdef TL_HAVE_CUDA
        {"cuda", "CUDA_ERROR_LAUNCH_FAILED, unspecified", "CUDA_ERROR_NO_DEVICE"},
#endif
#ifdef TL_HAVE_HIP
        {"hip", "hipErrorLaunchFailure", "hipErrorNoDevice"},
#endif
        {"level-zero", "ZE_RESULT_ERROR_DEVICE_LOST", "ZE_RESULT_ERROR_UNINITIALIZED"}};
    return cr_make_param_array(vendor, vendors, TL_COUNT(vendors));
}

bool rig_open(rig *r, const char *backend, int index, int64_t length, tl_error *err) {
    *r = (rig){0};
    char name[32];
    snprintf(name, sizeof name, "%s:%d", backend, index);
    cr_assert(tl_tensor_init(&r->on_host, TL_F32, 1, &length, err));
    r->on_device = r->on_host;
    cr_assert(tl_tensor_allocate(&r->on_host, NULL, err));
    for (int64_t i = 0; i < length; i++) ((float *)r->on_host.data)[i] = (float)(i % 8);
    const tl_op negate = {sizeof negate, "probe_update",
                          .in_place = {(tl_tensor *[]){&r->on_device}, 1}};
    return tl_device_open_named(name, &r->device, err) &&
           tl_stream_create(r->device, &r->stream, err) &&
           tl_tensor_allocate(&r->on_device, r->device, err) &&
           tl_stream_copy(r->stream, &r->on_device, &r->on_host, err) &&
           tl_plan_create(r->device, &negate, &r->negate, err);
}

void rig_close(rig *r) {
    tl_plan_destroy(r->negate);
    tl_tensor_free(&r->on_device);
    tl_tensor_free(&r->on_host);
    tl_stream_destroy(r->stream);
    tl_device_close(r->device);
}

bool rig_expect(rig *r, float sign, tl_error *err) {
    float *values = r->on_host.data;
    const int64_t length = r->on_host.shape[0];
    memset(values, 0xff, (size_t)length * sizeof *values);
    if (!tl_stream_copy(r->stream, &r->on_host, &r->on_device, err)) return false;
    int64_t i = 0;
    while (i < length && values[i] == sign * (float)(i % 8)) i++;
    cr_assert(i == length, "element %lld is wrong", (long long)i);
    return true;
}

const char *rig_property(const rig *r, const char *name) {
    return tl_attrs_text(tl_device_describe(r->device)->properties, name);
}

void *read_image(const char *name, size_t *size) {
    static alignas(64) char content[1 << 20];
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", TL_IMAGE_DIR, name);
    FILE *file = fopen(path, "rb");
    cr_assert(file, "cannot open %s", path);
    const size_t count = fread(content, 1, sizeof content - 1, file);
    fclose(file);
    content[count] = '\0';
    if (size) *size = count;
    return content;
}
