// The heat step of examples/diffusion.lua, with x fastest.
#include "plain.cuh"

__global__ void heat(int nx, int ny, int nz, input T, input C, output T_new, real dt_lambda, real inv_hx2, real inv_hy2,
                     real inv_hz2) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.z;
  if (i < 1 || i >= nx - 1 || j < 1 || j >= ny - 1 || k < 1 || k >= nz - 1)
    return;
  const int plane = nx * ny, n = i + j * nx + k * plane;
  const real laplacian = (T[n - 1] + T[n + 1]) * inv_hx2 + (T[n - nx] + T[n + nx]) * inv_hy2 +
                         (T[n - plane] + T[n + plane]) * inv_hz2 - T[n] * (2 * (inv_hx2 + inv_hy2 + inv_hz2));
  T_new[n] = T[n] + dt_lambda * C[n] * laplacian;
}

extern "C" int launch(int nx, int ny, int nz, input T, input C, output T_new, double dt, double lambda, double inv_hx2,
                      double inv_hy2, double inv_hz2) {
  heat<<<boxes_for(nx, ny, nz), box>>>(nx, ny, nz, T, C, T_new, dt * lambda, inv_hx2, inv_hy2, inv_hz2);
  return cudaGetLastError();
}
