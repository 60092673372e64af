// examples/vadv.lua by Thomas's algorithm, with x fastest.
#include "plain.cuh"

__global__ void vadv(int nx, int ny, int nz, input v, input u, input g, output s, input w, output uppers) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= nx || j >= ny)
    return;
  const real r = real(3.0 / 20);
  const int plane = nx * ny, column = i + j * nx;
  real below = 0, rise_below = 0, c = 0, d = 0;
  for (int k = 0, n = column; k < nz; k++, n += plane) {
    const int face = i + (nx + 1) * (j + ny * (k + 1));
    const real above = k == nz - 1 ? 0 : (w[face] + w[face + 1]) * real(0.125);
    const real rise_above = k == nz - 1 ? 0 : v[n + plane] - v[n];
    const real right = r * u[n] + g[n] + s[n] - below * rise_below - above * rise_above;
    const real pivot = 1 / (r + below - above + below * c);
    uppers[n] = c = pivot * above;
    s[n] = d = pivot * (right + below * d);
    below = above, rise_below = rise_above;
  }
  real solution = 0;
  for (int n = column + (nz - 1) * plane; n >= 0; n -= plane) {
    solution = s[n] - uppers[n] * solution;
    s[n] = r * (solution - u[n]);
  }
}

extern "C" int launch(int nx, int ny, int nz, input v, input u, input g, output s, input w, output scratch) {
  vadv<<<boxes_for(nx, ny, 1), box>>>(nx, ny, nz, v, u, g, s, w, scratch);
  return cudaGetLastError();
}
