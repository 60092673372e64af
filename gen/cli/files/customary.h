// The customary names of dimensions, for NetCDF files and for the Python package. A name matches a word of these lists
// if, in lower case, it is that word, or if its part before the first underscore or digit is.
#ifndef TENDRIL_CUSTOMARY_H
#define TENDRIL_CUSTOMARY_H

#define X_NAMES                                                                                                        \
  "x xc xf xh xq xt xu xm xg xi xp nx lon lonh lonq slon rlon longitude nlon west_east west_east_stag grid_xt "        \
  "ncol ncols col column columns cell cells ncells"
#define Y_NAMES                                                                                                        \
  "y yc yf yh yq yt yv ym yg yp ny lat lath latq slat rlat latitude nlat south_north south_north_stag grid_yt "        \
  "eta_rho eta_u eta_v eta_psi"
#define UPWARD_NAMES                                                                                                   \
  "z zc zf zh zt zu zw zm zl zi zp nz height heights altitude alt bottom_top bottom_top_stag s_rho s_w"
#define DOWNWARD_NAMES                                                                                                 \
  "depth depths deptht depthu depthv depthw plev pres pressure pfull phalf isobaric isobaricinhpa st_ocean "           \
  "sw_ocean nav_lev"
#define LEVEL_NAMES                                                                                                    \
  "lev levs ilev mlev nlev level levels layer layers model_level model_level_number hybrid sigma nvertlevels "         \
  "nvertlevelsp1"
#define TIME_NAMES "time times t valid_time ocean_time"

#endif
