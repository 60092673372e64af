// The hyperdiffusion of examples/nested.lua, with z fastest.
#include "plain.cuh"

__global__ void hyper(int columns, int nz, input q, input K, input inv_dz_c, input inv_dz_f, output dq) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, column = n / nz, k = n % nz;
  if (column >= columns)
    return;
  q += column * nz, K += column * (nz + 1);
  const auto gradient = [&](int f) { return f <= 0 || f >= nz ? 0 : (q[f] - q[f - 1]) * inv_dz_f[f]; };
  const real g0 = gradient(k - 1), g1 = gradient(k), g2 = gradient(k + 1), g3 = gradient(k + 2);
  const real laplacian = (g2 - g1) * inv_dz_c[k];
  const real lower = k == 0 ? 0 : K[k] * (laplacian - (g1 - g0) * inv_dz_c[k - 1]) * inv_dz_f[k];
  const real upper = k == nz - 1 ? 0 : K[k + 1] * ((g3 - g2) * inv_dz_c[k + 1] - laplacian) * inv_dz_f[k + 1];
  dq[n] = (lower - upper) * inv_dz_c[k];
}

extern "C" int launch(int nx, int ny, int nz, input q, input K, input inv_dz_c, input inv_dz_f, output dq) {
  hyper<<<blocks_for(nx * ny * nz), threads>>>(nx * ny, nz, q, K, inv_dz_c, inv_dz_f, dq);
  return cudaGetLastError();
}
