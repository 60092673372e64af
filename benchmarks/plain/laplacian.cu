// The Laplacian of examples/diffusion.lua, with x fastest.
#include "plain.cuh"

__global__ void laplacian(int nx, int ny, int nz, input u, output f, real inv_hx2, real inv_hy2, real inv_hz2) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.z;
  if (i < 1 || i >= nx - 1 || j < 1 || j >= ny - 1 || k < 1 || k >= nz - 1)
    return;
  const int plane = nx * ny, n = i + j * nx + k * plane;
  f[n] = (u[n - 1] + u[n + 1]) * inv_hx2 + (u[n - nx] + u[n + nx]) * inv_hy2 + (u[n - plane] + u[n + plane]) * inv_hz2 -
         u[n] * (2 * (inv_hx2 + inv_hy2 + inv_hz2));
}

extern "C" int launch(int nx, int ny, int nz, input u, output f, double inv_hx2, double inv_hy2, double inv_hz2) {
  laplacian<<<boxes_for(nx, ny, nz), box>>>(nx, ny, nz, u, f, inv_hx2, inv_hy2, inv_hz2);
  return cudaGetLastError();
}
