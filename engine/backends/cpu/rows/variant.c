/* Rows of floats, for one instruction set and precision. */
#include "engine/backends/cpu/pointwise/patch.h"
#include "engine/backends/cpu/simd/elementary.h"
#include "engine/backends/cpu/simd/stored.h"
#include "problem.h"

#include "fold.h"

#include "along.h"
#include "panel.h"

#include "across.h"
#include "groups.h"

const row_loops TL_VARIANT = {along, across, part};
