// examples/tracer.lua, with z fastest.
#include "plain.cuh"

// At an inner face f. The arrays are those of one column.
__device__ static real flux(int f, int nz, input rho, input q, input w, input K, input inv_dz_f) {
  const real below = q[f - 1], above = q[f];
  const real from_below = f == 1 ? below : (5 * below - q[f - 2] + 2 * above) * real(1.0 / 6);
  const real from_above = f == nz - 1 ? above : (2 * below + 5 * above - q[f + 1]) * real(1.0 / 6);
  const real advective = real(0.5) * (rho[f - 1] + rho[f]) * w[f] * (w[f] > 0 ? from_below : from_above);
  return advective - K[f] * (above - below) * inv_dz_f[f];
}

__global__ void tracer(int columns, int nz, input rho, input q, input w, input K, input evap, input inv_dz_c,
                       input inv_dz_f, output dq) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, column = n / nz, k = n % nz;
  if (column >= columns)
    return;
  rho += column * nz, q += column * nz, w += column * (nz + 1), K += column * (nz + 1);
  const real lower = k == 0 ? evap[column] : flux(k, nz, rho, q, w, K, inv_dz_f);
  const real upper = k == nz - 1 ? 0 : flux(k + 1, nz, rho, q, w, K, inv_dz_f);
  dq[n] = (lower - upper) * inv_dz_c[k] / rho[k];
}

extern "C" int launch(int nx, int ny, int nz, input rho, input q, input w, input K, input evap, input inv_dz_c,
                      input inv_dz_f, output dq) {
  tracer<<<blocks_for(nx * ny * nz), threads>>>(nx * ny, nz, rho, q, w, K, evap, inv_dz_c, inv_dz_f, dq);
  return cudaGetLastError();
}
