/* What the kernels of collectives and their host side agree on. */
#ifndef TL_TEAM_LAYOUT_H
#define TL_TEAM_LAYOUT_H

enum { TL_TEAM_GROUP = 256, TL_TEAM_GPU_RANKS = 8 };
enum { TL_TEAM_REAL, TL_TEAM_BF16, TL_TEAM_F16 };

#endif
