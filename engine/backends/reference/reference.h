/* What the kernels of the reference back end share. */
#ifndef TL_REFERENCE_H
#define TL_REFERENCE_H

#include <trueline/backend.h>

extern const tl_kernel *const tl_reference_kernels[]; /* See CMakeLists.txt. */
extern const tl_team_ops tl_reference_teams;

#endif
