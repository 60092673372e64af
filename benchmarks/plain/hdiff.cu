// examples/hdiff.lua, with x fastest. phi has a halo of 2.
#include "plain.cuh"

__global__ void hdiff(int nx, int ny, input phi, input kappa, output out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.z;
  if (i >= nx || j >= ny)
    return;
  const int row = nx + 4, n = i + nx * (j + ny * k);
  phi += i + 2 + row * (j + 2 + (ny + 4) * k);
  const auto laplacian = [&](int at) {
    return 4 * phi[at] - (phi[at + 1] + phi[at - 1] + phi[at + row] + phi[at - row]);
  };
  const auto outflow = [&](int to) {
    const real flux = laplacian(to) - laplacian(0);
    return flux * (phi[to] - phi[0]) > 0 ? 0 : flux;
  };
  out[n] = phi[0] - kappa[n] * (outflow(1) + outflow(-1) + outflow(row) + outflow(-row));
}

extern "C" int launch(int nx, int ny, int nz, input phi, input kappa, output out) {
  hdiff<<<boxes_for(nx, ny, nz), box>>>(nx, ny, phi, kappa, out);
  return cudaGetLastError();
}
