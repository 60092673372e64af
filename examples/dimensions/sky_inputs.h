// The arguments of longwave.lua, filled by the kernels of sky.lua.
#ifndef SKY_INPUTS_H
#define SKY_INPUTS_H

#include "../host.h"
#include "longwave.h"
#include "sky.h"

static inline longwave_args make_sky(struct model *model, int64_t points) {
  const int64_t gas[] = {14, 59, points}, emission[] = {196, points}; // as in spectrum.lua
  const tables_args spectral = {.k_air = new_array(model, "---", 3, gas, NULL),
                                .k_vapour = new_array(model, "---", 3, gas, NULL),
                                .k_cloud = new_array(model, "---", 1, &points, NULL),
                                .k_backscatter = new_array(model, "---", 1, &points, NULL),
                                .planck = new_array(model, "---", 2, emission, NULL)};
  const atmosphere_args air = {.T = new_field(model, "ccc", NULL),
                               .p = new_field(model, "ccc", NULL),
                               .mass = new_field(model, "ccc", NULL),
                               .vapour = new_field(model, "ccc", NULL),
                               .cloud = new_field(model, "ccc", NULL),
                               .T_ground = new_field(model, "cc-", NULL),
                               .emissivity = new_field(model, "cc-", NULL)};
  check(tables(model->grid, &spectral, NULL));
  check(atmosphere(model->grid, &air, NULL));
  return (longwave_args){.k_air = spectral.k_air,
                         .k_vapour = spectral.k_vapour,
                         .k_cloud = spectral.k_cloud,
                         .k_backscatter = spectral.k_backscatter,
                         .planck = spectral.planck,
                         .T = air.T,
                         .p = air.p,
                         .mass = air.mass,
                         .vapour = air.vapour,
                         .cloud = air.cloud,
                         .T_ground = air.T_ground,
                         .emissivity = air.emissivity,
                         .up = new_field(model, "ccf", NULL),
                         .down = new_field(model, "ccf", NULL),
                         .heating = new_field(model, "ccc", NULL)};
}

#endif
