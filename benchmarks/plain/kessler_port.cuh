// A direct port of Kessler's scheme: a thread for each column, and its scratch in global memory.
#pragma once

#include <cuda_runtime.h>

enum { THETA, QV, QC, QR, STATES };

template <class Real> struct port_args {
  Real *state[STATES], *precip;
  const Real *rho, *exner, *z;
  Real *r, *thinness, *scale, *speed, *sedimentation; // scratch
  Real dt;
  int columns, nz;
  size_t column_stride, level_stride;
};

template <class Real> __global__ void direct_port(const port_args<Real> a) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= a.columns)
    return;
  const size_t ground = column * a.column_stride, up = a.level_stride;
  Real *const theta = a.state[THETA], *const qv = a.state[QV], *const qc = a.state[QC], *const qr = a.state[QR];
  const auto fall_speed = [&](size_t at) { return Real(36.34) * pow(a.r[at] * qr[at], Real(0.1364)) * a.thinness[at]; };

  Real longest = a.dt;
  for (int k = 0; k < a.nz; k++) {
    const size_t at = ground + k * up;
    a.r[at] = a.rho[at] / 1000;
    a.thinness[at] = sqrt(a.rho[ground] / a.rho[at]);
    a.scale[at] = Real(3.8) / (1000 * pow(a.exner[at], Real(1 / 0.2875)));
    a.speed[at] = fall_speed(at);
    if (k < a.nz - 1 && a.speed[at] != 0)
      longest = fmin(longest, Real(0.8) * (a.z[k + 1] - a.z[k]) / a.speed[at]);
  }
  const Real substeps = ceil(a.dt / longest), h = a.dt / substeps;
  Real precip = 0;
  for (int substep = 1; substep <= substeps; substep++) {
    precip += a.rho[ground] * qr[ground] * a.speed[ground] / (1000 * substeps);
    for (int k = 0; k < a.nz - 1; k++) {
      const size_t at = ground + k * up;
      a.sedimentation[at] = h * (a.r[at + up] * qr[at + up] * a.speed[at + up] - a.r[at] * qr[at] * a.speed[at]) /
                            (a.r[at] * (a.z[k + 1] - a.z[k]));
    }
    const size_t top = ground + (a.nz - 1) * up;
    a.sedimentation[top] = -2 * h * qr[top] * a.speed[top] / (a.z[a.nz - 1] - a.z[a.nz - 2]);
    for (int k = 0; k < a.nz; k++) {
      const size_t at = ground + k * up;
      const Real converted = qc[at] - (qc[at] - h * fmax(Real(0.001) * (qc[at] - Real(0.001)), Real(0))) /
                                          (1 + Real(2.2) * h * pow(qr[at], Real(0.875)));
      const Real cloud = fmax(qc[at] - converted, Real(0)),
                 rain = fmax(qr[at] + converted + a.sedimentation[at], Real(0));
      const Real T = a.exner[at] * theta[at], saturation = a.scale[at] * exp(Real(17.27) * (T - 273) / (T - 36));
      const Real excess =
          (qv[at] - saturation) / (1 + saturation * Real(237.3 * 17.27 * 2.5e6 / 1003) / ((T - 36) * (T - 36)));
      const Real water = a.r[at] * rain;
      const Real possible = h * (Real(1.6) + Real(124.9) * pow(water, Real(0.2046))) * pow(water, Real(0.525)) /
                            (Real(2.55e6) * a.scale[at] / (Real(3.8) * saturation) + Real(5.4e5)) *
                            fmax(saturation - qv[at], Real(0)) / (a.r[at] * saturation);
      const Real evaporated = fmin(fmin(possible, fmax(-excess - cloud, Real(0))), rain),
                 condensed = fmax(excess, -cloud);
      theta[at] += Real(2.5e6) * (condensed - evaporated) / (1003 * a.exner[at]);
      qv[at] = fmax(qv[at] - condensed + evaporated, Real(0));
      qc[at] = cloud + condensed;
      qr[at] = rain - evaporated;
    }
    for (int k = 0; k < a.nz && substep < substeps; k++)
      a.speed[ground + k * up] = fall_speed(ground + k * up);
  }
  a.precip[column] = precip;
}
