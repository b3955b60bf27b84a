/* scatter, which exported programs use on the host: y is x, with each element of `values` put at
 * the place along `dim` that its element of `index` names. Of several for one place the last stays.
 *
 * Inputs: x, of any dtype; index, an i64 of x's rank that is no larger outside `dim`; and values,
 * with the shape of index and the dtype of x. Any strides do. y may be the very view that x is.
 * With `add`, values are added in order, and are f64 or i64.
 *
 * The second output is as gather's `info`. An index that is out of range is passed over. */
#ifndef TL_OPS_SCATTER_H
#define TL_OPS_SCATTER_H

enum { TL_SCATTER_X, TL_SCATTER_INDEX, TL_SCATTER_VALUES };

#endif
