/* The loops of convolution, for one instruction set. */
#include "pack.h"
#include "winograd.h"

_Static_assert(TL_CONV_FILTER_UNIT % TILE_COLUMNS == 0, "packed filters are whole panels");

const convolution_variant TL_VARIANT = {.tile_rows = TILE_ROWS,
                                        .tile_columns = TILE_COLUMNS,
                                        .pack_panel = pack_panel,
                                        .direct = run_direct,
                                        .winograd = run_winograd};
