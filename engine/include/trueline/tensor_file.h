/* Tensor files: .npy, .npz, .safetensors, .pt2 and Matrix Market.
 *
 * An MX tensor X is the u8 tensors "X.blocks" and "X.scales", with the list's metadata "X.format"
 * ("mxfp4") and "X.shape" ("[64,33]"). It is read as it was written. A .pt2 that is written here is
 * a program that returns the tensors by name, with MX tensors decoded. */
#ifndef TRUELINE_TENSOR_FILE_H
#define TRUELINE_TENSOR_FILE_H

#include <trueline/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads a file, whose format is found from its content, into host tensors in native byte order.
 * They are dense but may be column-major. A format with one unnamed tensor names it "". */
bool tl_tensor_file_read(const char *path, tl_tensor_list **tensors, tl_error *err);

/* Describes a file's tensor `name`, or its only tensor, from the header alone. */
bool tl_tensor_file_describe(const char *path, const char *name, tl_tensor *tensor, tl_error *err);

/* The tensor `name` of a list that was read from `path`, or its only tensor. NULL on failure. */
tl_tensor *tl_tensor_file_pick(const tl_tensor_list *tensors, const char *path, const char *name,
                               tl_error *err);

/* Fails as tl_tensor_file_write would for a name whose format cannot hold `count` tensors. */
bool tl_tensor_file_check_name(const char *path, size_t count, tl_error *err);

/* Writes host tensors with any strides, in the format that the name's ending gives. The file
 * appears whole or not at all. */
bool tl_tensor_file_write(const char *path, const tl_tensor_list *tensors, tl_error *err);

#ifdef __cplusplus
}
#endif
#endif
