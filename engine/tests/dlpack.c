/* The parts of DLPack that NumPy and PyTorch on a host do not reach; see also test_dlpack.py. */
#include "engine/core/dlpack_abi.h"
#include "engine/core/handles.h"
#include <criterion/criterion.h>
#include <string.h>

static float memory[64];
static int64_t shape[] = {2, 3};
static tl_tensor view;
static tl_error err;

static tl_dl_versioned matrix(void) {
    return (tl_dl_versioned){.version = {1, 9},
                             .dl_tensor = {memory, {TL_DL_CPU, 0}, 2, {TL_DL_FLOAT, 32, 1}, shape}};
}

static bool viewed(const tl_dl_versioned *from, tl_device *device) {
    return tl_dlpack_view_versioned((const void *)from, TL_DLPACK_WRITABLE, device, &view, &err);
}

Test(dlpack, offsets_missing_strides_and_lanes) {
    tl_dl_versioned from = matrix();
    from.dl_tensor.byte_offset = 8;
    cr_assert(viewed(&from, NULL));
    cr_expect(tl_tensor_address(&view) == memory + 2 && view.strides[0] == 3 && !view.device);
    from.dl_tensor.dtype.lanes = 4;
    from.dl_tensor.strides = (int64_t[]){1, 2};
    cr_assert(viewed(&from, NULL));
    cr_expect(view.rank == 3 && view.shape[2] == 4 && view.dtype == TL_F32);
    cr_expect_arr_eq(view.strides, ((int64_t[]){4, 8, 1}), 3 * sizeof(int64_t));
}

Test(dlpack, impossible_tensors_are_refused) {
    tl_dl_versioned bad[9];
    for (size_t i = 0; i < TL_COUNT(bad); i++) bad[i] = matrix();
    bad[0].dl_tensor.ndim = 33;
    bad[1].dl_tensor.shape = (int64_t[]){2, -3};
    bad[2].dl_tensor.strides = (int64_t[]){INT64_MIN, 1};
    bad[3].dl_tensor.byte_offset = 2;
    bad[4].dl_tensor.byte_offset = UINT64_MAX - 3;
    bad[5].dl_tensor.data = NULL;
    bad[6].dl_tensor.dtype.bits = 8;
    bad[7].dl_tensor.dtype.lanes = 0;
    bad[8].dl_tensor.device.device_type = 7;
    for (size_t i = 0; i < TL_COUNT(bad); i++) cr_expect_not(viewed(&bad[i], NULL), "%zu", i);
    cr_expect_not(viewed(NULL, NULL));
}

static void count_deletion(struct DLManagedTensorVersioned *self) {
    ++*(int *)((tl_dl_versioned *)self)->manager_ctx;
}

Test(dlpack, another_major_version_is_refused_and_can_be_released) {
    int deletions = 0;
    tl_dl_versioned from = {
        .version = {2, 0}, .manager_ctx = &deletions, .deleter = count_deletion};
    cr_expect(!viewed(&from, NULL) && err.code == TL_E_VERSION && deletions == 0);
    tl_dlpack_release_versioned((void *)&from);
    from.deleter = NULL;
    tl_dlpack_release_versioned((void *)&from);
    cr_expect_eq(deletions, 1);
}

static bool allocate_nothing(void *context, int64_t bytes, void **data, tl_error *error) {
    (void)context, (void)bytes, (void)data;
    return tl_fail_memory(error);
}

Test(dlpack, gpu_memory_needs_its_own_device) {
    tl_backend backend = {.name = "hip", .allocate = allocate_nothing};
    tl_device device = {.backend = &backend, .index = 1};
    tl_dl_versioned from = matrix();
    from.dl_tensor.device.device_type = TL_DL_ROCM;
    cr_expect(!viewed(&from, NULL) && !viewed(&from, &device) && strstr(err.cause, "hip:0"));
    from.dl_tensor.device.device_id = 1;
    cr_assert(viewed(&from, &device) && view.device == &device);

    tl_dl_versioned askew = from;
    askew.dl_tensor.dtype.code = TL_DL_COMPLEX;
    askew.dl_tensor.dtype.bits = 64;
    askew.dl_tensor.byte_offset = 4;
    cr_expect(!viewed(&askew, &device) && strstr(err.cause, "aligned to 8"));

    backend.name = "cuda";
    cr_expect_not(viewed(&from, &device));
    view.offset = 4;
    tl_dl_managed *lent = (void *)tl_dlpack_export(&view, NULL, NULL, &err);
    cr_expect(lent->dl_tensor.device.device_type == TL_DL_CUDA &&
              lent->dl_tensor.device.device_id == 1 && lent->dl_tensor.data == memory + 1);
    tl_dlpack_release((void *)lent);

    backend.name = "opencl";
    cr_expect(!tl_dlpack_export(&view, NULL, NULL, &err) && err.code == TL_E_UNSUPPORTED);
    from.dl_tensor.device.device_type = TL_DL_CUDA_HOST;
    cr_expect(viewed(&from, &device) && !view.device);
}
