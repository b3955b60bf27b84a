/* One NumPy array, alone in a .npy file or as a member of a .npz. */
#ifndef TL_FORMATS_TENSORS_NPY_H
#define TL_FORMATS_TENSORS_NPY_H

#include "engine/formats/tensors/format.h"

bool tl_npy_scan(tl_catalog *catalog, const char *name, tl_storage *storage, tl_error *err);
bool tl_npy_lay_out(tl_output *output, const char *member, tl_entry *entry, tl_error *err);

/* The header's text, a Python dictionary. `*swapped`: the bytes are not in the host's order. */
bool tl_npy_parse_header(const char *text, tl_tensor *layout, bool *swapped, tl_error *err);
bool tl_npy_print_header(const tl_tensor *tensor, char *text, size_t capacity, tl_error *err);

#endif
