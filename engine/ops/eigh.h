/* What eigh shares with its workload. */
#ifndef TL_OPS_EIGH_H
#define TL_OPS_EIGH_H

#include <trueline/op.h>

/* clang-format off */
#define TL_EIGH_ATTRS \
    {"vectors", TL_ATTR_BOOL, "true", .help = "compute eigenvectors as well as eigenvalues"}, \
    {"uplo", TL_ATTR_TEXT, "L", "the triangle that is read: lower or upper", .choices = "L U"}
/* clang-format on */

#endif
