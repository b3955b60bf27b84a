/* The text of a .npy header: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include "engine/formats/tensors/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static const char *const type_codes[TL_DTYPE_COUNT] = {
    [TL_F16] = "f2", [TL_F32] = "f4", [TL_F64] = "f8", [TL_C64] = "c8", [TL_C128] = "c16",
    [TL_I8] = "i1",  [TL_I16] = "i2", [TL_I32] = "i4", [TL_I64] = "i8", [TL_U8] = "u1",
    [TL_U16] = "u2", [TL_U32] = "u4", [TL_U64] = "u8", [TL_BOOL] = "b1"};

typedef struct header {
    const char *cursor;
    char descr[32];
    bool has_descr, has_order, has_shape, fortran_order;
    int rank;
    int64_t shape[TL_MAX_RANK];
} header;

static bool take(header *h, const char *token) {
    h->cursor += strspn(h->cursor, " \t\r\n");
    if (strncmp(h->cursor, token, strlen(token)) != 0) return false;
    h->cursor += strlen(token);
    return true;
}

static bool take_string(header *h, char *text, size_t capacity) {
    if (!take(h, "'") && !take(h, "\"")) return false;
    size_t length = 0;
    for (const char quote = h->cursor[-1]; *h->cursor != quote; h->cursor++) {
        if (*h->cursor < ' ' || *h->cursor > '~' || length + 1 == capacity) return false;
        text[length++] = *h->cursor;
    }
    text[length] = '\0';
    h->cursor++;
    return true;
}

static bool take_shape(header *h) {
    if (!take(h, "(")) return false;
    for (bool more = true; !take(h, ")"); h->rank++) {
        char *end;
        const int64_t size = strtoll(h->cursor, &end, 10); /* Overflow is refused with the shape. */
        if (!more || end == h->cursor) return false;
        if (h->rank < TL_MAX_RANK) h->shape[h->rank] = size;
        h->cursor = end + (*end == 'L'); /* Python 2 */
        more = take(h, ",");
    }
    return true;
}

static bool take_entry(header *h) {
    char key[16];
    if (!take_string(h, key, sizeof key) || !take(h, ":")) return false;
    if (strcmp(key, "descr") == 0 && !h->has_descr) {
        h->has_descr = take_string(h, h->descr, sizeof h->descr);
        return h->has_descr;
    }
    if (strcmp(key, "shape") == 0 && !h->has_shape) {
        h->has_shape = take_shape(h);
        return h->has_shape;
    }
    if (strcmp(key, "fortran_order") != 0 || h->has_order) return false;
    h->fortran_order = take(h, "True");
    h->has_order = h->fortran_order || take(h, "False");
    return h->has_order;
}

static bool take_dictionary(header *h) {
    if (!take(h, "{")) return false;
    for (bool more = true; !take(h, "}"); more = take(h, ","))
        if (!more || !take_entry(h)) return false;
    return take(h, "") && !*h->cursor && h->has_descr && h->has_order && h->has_shape;
}

static bool find_dtype(const char *descr, tl_dtype *dtype, bool *swapped, tl_error *err) {
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    *swapped = (descr[0] == '<' || descr[0] == '>') && descr[0] != native_order;
    for (*dtype = 0; *dtype < TL_DTYPE_COUNT; (*dtype)++)
        if (type_codes[*dtype] && strcmp(code, type_codes[*dtype]) == 0) return true;
    if (code[0] == 'O')
        return tl_fail(err, TL_E_INPUT, "save a numeric array, such as a.astype('float64')",
                       "it holds pickled Python objects, which are never loaded");
    return tl_fail(err, TL_E_INPUT,
                   "save only numeric arrays of up to 64-bit precision; for a sparse matrix, save "
                   "toarray() or use scipy.io.mmwrite",
                   "its dtype '%s' is not supported", descr);
}

bool tl_npy_parse_header(const char *text, tl_tensor *layout, bool *swapped, tl_error *err) {
    header h = {.cursor = text};
    if (!take_dictionary(&h)) {
        if (!h.has_descr && take(&h, "["))
            return tl_fail(err, TL_E_INPUT, "save each field as an array of its own",
                           "it holds a structured array");
        return tl_fail_damaged(err, "its header is damaged at byte %td", h.cursor - text);
    }
    tl_dtype dtype;
    if (!find_dtype(h.descr, &dtype, swapped, err) ||
        !tl_tensor_init(layout, dtype, h.rank, h.shape, err))
        return false;
    int64_t stride = 1;
    for (int dim = 0; h.fortran_order && dim < h.rank; dim++) {
        layout->strides[dim] = stride;
        stride *= h.shape[dim] ? h.shape[dim] : 1;
    }
    return true;
}

bool tl_npy_print_header(const tl_tensor *tensor, char *text, size_t capacity, tl_error *err) {
    if (!type_codes[tensor->dtype])
        return tl_fail(err, TL_E_UNSUPPORTED, "convert the tensor to f32 first",
                       "NumPy's formats cannot hold %s", tl_dtype_name(tensor->dtype));
    int used =
        snprintf(text, capacity, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                 tl_dtype_size(tensor->dtype) == 1 ? '|' : native_order, type_codes[tensor->dtype]);
    for (int dim = 0; dim < tensor->rank; dim++)
        used += snprintf(text + used, capacity - used, "%s%" PRId64, dim ? ", " : "",
                         tensor->shape[dim]);
    snprintf(text + used, capacity - used, "%s), }", tensor->rank == 1 ? "," : "");
    return true;
}
