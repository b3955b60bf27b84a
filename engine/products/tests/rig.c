#include "rig.h"

#include "engine/base/element.h"
#include <trueline/mx.h>

tl_tensor new_tensor(tl_dtype dtype, int rank, const int64_t *shape, storage how) {
    tl_tensor tensor;
    MUST(tl_tensor_init(&tensor, dtype, rank, shape, &err));
    const bool turned = rank > 1 && (how == BY_COLUMNS || how == PADDED_COLUMNS);
    const int64_t size = (int64_t)tl_dtype_size(dtype);
    int64_t stride = how == SCATTERED ? 2 : 1;
    for (int i = rank - 1; i >= 0; i--) {
        const int dim = turned && i >= rank - 2 ? 2 * rank - 3 - i : i;
        const bool backward = how == SCATTERED && dim % 2 == 0;
        tensor.strides[dim] = backward ? -stride : stride;
        if (backward && tl_tensor_elements(&tensor))
            tensor.offset += (shape[dim] - 1) * stride * size;
        stride = stride * (shape[dim] ? shape[dim] : 1) + (how >= PADDED_ROWS ? 3 : 0);
    }
    const size_t span = (size_t)tl_tensor_span(&tensor);
    if (!(tensor.data = malloc(span ? span : 1))) abort();
    memset(tensor.data, 0xFF, span);
    return tensor;
}

void fill_whole(const tl_tensor *tensor, tl_random *random) {
    static const uint8_t e4m3[] = {0, 0x38, 0x40, 0x44}, e5m2[] = {0, 0x3C, 0x40, 0x42};
    for (int64_t i = 0, count = tl_tensor_elements(tensor); i < count; i++) {
        const int drawn = (int)tl_random_below(random, 8), size = drawn / 2, minus = drawn % 2;
        uint8_t *at = tl_element_address(tensor, i);
        if (tl_dtype_size(tensor->dtype) == 1)
            *at = (uint8_t)(minus << 7 | (tensor->dtype == TL_F8_E4M3 ? e4m3 : e5m2)[size]);
        else
            tl_element_write(tensor->dtype, at, minus ? -size : size);
    }
}

void fill_fractions(const tl_tensor *tensor, tl_random *random) {
    for (int64_t i = 0, count = tl_tensor_elements(tensor); i < count; i++)
        tl_element_write(tensor->dtype, tl_element_address(tensor, i),
                         2 * tl_random_unit(random) - 1);
}

/* Any codes of 4 or 6 bits sum exactly. Wider ones are kept to a few exponents. */
static void fill_blocks(tl_mx_format format, const tl_tensor *blocks, const tl_tensor *scales,
                        tl_random *random) {
    for (int64_t i = 0, count = tl_tensor_elements(blocks); i < count; i++) {
        const uint8_t drawn = (uint8_t)tl_random_next(random);
        *(uint8_t *)tl_element_address(blocks, i) =
            format == TL_MXFP8_E4M3 || format == TL_MXFP8_E5M2 ? (drawn & 0x8F) | 0x30 : drawn;
    }
    for (int64_t i = 0, count = tl_tensor_elements(scales); i < count; i++)
        *(uint8_t *)tl_element_address(scales, i) = (uint8_t)(126 + tl_random_below(random, 3));
}

operands new_linear(const char *weight, int64_t m, int64_t n, int64_t k, bool has_bias,
                    const storage x_w_y[3], tl_random *random) {
    operands o = {.op = "linear",
                  .format = "none",
                  .inputs = {new_tensor(TL_F32, 2, (int64_t[]){m, k}, x_w_y[0])},
                  .output = new_tensor(TL_F32, 2, (int64_t[]){m, n}, x_w_y[2]),
                  .count = 2};
    fill_whole(&o.inputs[0], random);
    tl_dtype dtype;
    tl_mx_format format;
    if (tl_mx_format_from_name(weight, &format)) {
        const int64_t shape[] = {n, tl_mx_block_count(k), tl_mx_format_info(format)->block_bytes};
        o.format = weight;
        o.inputs[1] = new_tensor(TL_U8, 3, shape, x_w_y[1]);
        o.inputs[o.count++] = new_tensor(m % 2 ? TL_U8 : TL_F8_E8M0, 2, shape, x_w_y[1]);
        fill_blocks(format, &o.inputs[1], &o.inputs[2], random);
    } else {
        if (!tl_dtype_from_name(weight, &dtype)) abort();
        o.inputs[1] = new_tensor(dtype, 2, (int64_t[]){n, k}, x_w_y[1]);
        fill_whole(&o.inputs[1], random);
    }
    if (!has_bias) return o;
    o.inputs[o.count] = new_tensor(TL_F32, 1, &n, x_w_y[0]);
    fill_whole(&o.inputs[o.count++], random);
    return o;
}

void free_operands(operands *o) {
    for (size_t i = 0; i < o->count; i++) free(o->inputs[i].data);
    free(o->output.data);
}

static bool plan_or_run(tl_device *device, const device_rig *rig, operands *o, const char *kernel,
                        tl_plan **plan, tl_error *why) {
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "kernel", kernel, &err));
    if (o->format) MUST(tl_attrs_set_text(attrs, "format", o->format, &err));
    if (o->precision) MUST(tl_attrs_set_text(attrs, "precision", o->precision, &err));
    if (o->activations) MUST(tl_attrs_set_text(attrs, "activations", o->activations, &err));
    if (o->then) MUST(tl_attrs_set_text(attrs, "then", o->then, &err));
    if (o->combine) MUST(tl_attrs_set_text(attrs, "combine", o->combine, &err));
    tl_tensor *inputs[] = {o->inputs, o->inputs + 1, o->inputs + 2, o->inputs + 3, o->inputs + 4};
    tl_tensor *output = &o->output;
    const tl_op op = {sizeof op, o->op, attrs, {inputs, o->count}, .outputs = {&output, 1}};
    const bool ok = rig ? device_rig_run(rig, &op, why) : tl_plan_create(device, &op, plan, why);
    tl_attrs_free(attrs);
    return ok;
}

bool plan_product(tl_device *device, operands *o, const char *kernel, tl_plan **plan,
                  tl_error *err) {
    return plan_or_run(device, NULL, o, kernel, plan, err);
}

bool run_product(const device_rig *rig, operands *o, const char *kernel, tl_error *err) {
    return plan_or_run(NULL, rig, o, kernel, NULL, err);
}

static void fail_at(const device_rig *rig, const operands *o, const char *kernel, int64_t index,
                    double got, double want) {
    char a[128], b[128];
    cr_assert_fail("%s, %s: %s by %s (%s): element %ld is %a, not %a", rig->name, kernel,
                   tl_tensor_format(&o->inputs[0], a, sizeof a),
                   tl_tensor_format(&o->inputs[1], b, sizeof b), o->format ? o->format : "",
                   (long)index, got, want);
}

bool expect_reference(const device_rig *rig, operands *o, const char *kernel) {
    static device_rig reference = {.name = "reference"};
    if (!reference.device) device_rig_open(&reference);
    const tl_tensor *y = &o->output;
    const size_t span = (size_t)tl_tensor_span(y);
    memset(y->data, 0xFF, span);
    tl_error why;
    if (!run_product(rig, o, kernel, &why)) {
        cr_assert(why.code == TL_E_UNSUPPORTED && (rig->is_peer || strcmp(kernel, "default") != 0),
                  "%s: %s", rig->name, why.cause);
        return false;
    }
    operands wanted = *o;
    wanted.output = new_tensor(y->dtype, y->rank, y->shape, BY_ROWS);
    MUST(run_product(&reference, &wanted, "default", &err));
    for (int64_t i = 0, count = tl_tensor_elements(y); i < count; i++) {
        const double got = tl_element_read(y->dtype, tl_element_address(y, i));
        const double want = tl_element_read(y->dtype, tl_element_address(&wanted.output, i));
        if (got != want && !(isnan(got) && isnan(want))) fail_at(rig, o, kernel, i, got, want);
        memset(tl_element_address(y, i), 0xFF, tl_dtype_size(y->dtype));
    }
    for (size_t i = 0; i < span; i++)
        if (((uint8_t *)y->data)[i] != 0xFF) cr_assert_fail("%s wrote into a gap", rig->name);
    free(wanted.output.data);
    return true;
}

const char *const *kernels_of(const device_rig *rig) {
    static const char *const peer[] = {"default", NULL};
    static const char *const gpu[] = {"default", "vector", "tile64", "tile128", NULL};
    static const char *const cpu[] = {"default",  "vector",   "packx256", "packx512",
                                      "packw256", "packw512", NULL};
    if (rig->is_peer || strcmp(rig->name, "reference") == 0) return peer;
    return tl_device_is_host(rig->device) ? cpu : gpu;
}

int64_t draw_size(tl_random *random, int64_t most) {
    static const int64_t edges[] = {0, 1, 1, 2, 3, 4, 5, 8, 16, 32, 33, 64};
    return tl_random_below(random, 2) ? edges[tl_random_below(random, TL_COUNT(edges))]
                                      : 1 + (int64_t)tl_random_below(random, (uint64_t)most);
}

storage draw_layout(tl_random *random) {
    return tl_random_below(random, 3) ? (storage)tl_random_below(random, STORAGE_COUNT) : BY_ROWS;
}

const char *kernel_for_trial(const device_rig *rig, tl_random *random) {
    const char *const *kernels = kernels_of(rig);
    size_t count = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): each list ends with NULL.
    while (kernels[count]) count++;
    return kernels[tl_random_below(random, count)];
}
