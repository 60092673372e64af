// examples/weno.lua, with x fastest. A thread computes all six fluxes of its cell. Like the other peers, it divides
// approximately in f32.
#include "plain.cuh"

__device__ inline float quotient(float a, float b) { return __fdividef(a, b); }
__device__ inline double quotient(double a, double b) { return a / b; }
__device__ static real square(real a) { return a * a; }

__device__ static real weight(real ideal, real tau, real roughness) {
  return ideal * (1 + square(quotient(tau, roughness + real(9.99999993922529e-9))));
}

// The face is between c[-1] and c[0].
__device__ static real flux3(real velocity, const real *c) {
  const auto upwind = [&](int m) { return velocity > 0 ? c[m - 1] : c[-m]; };
  const real behind = upwind(0) - upwind(-1), ahead = upwind(1) - upwind(0), tau = fabs(square(ahead) - square(behind));
  const real w0 = weight(real(2.0 / 3), tau, square(ahead)), w1 = weight(real(1.0 / 3), tau, square(behind));
  return velocity * (upwind(0) + quotient(w0 * ahead + w1 * behind, 2 * (w0 + w1)));
}

__device__ static real flux5(real velocity, const real *c) {
  const auto upwind = [&](int m) { return velocity > 0 ? c[m - 1] : c[-m]; };
  const real r0 = upwind(-1) - upwind(-2), r1 = upwind(0) - upwind(-1), r2 = upwind(1) - upwind(0),
             r3 = upwind(2) - upwind(1);
  const real beta0 = real(3.25) * square(r3 - r2) + real(0.75) * square(r3 - 3 * r2);
  const real beta1 = real(3.25) * square(r2 - r1) + real(0.75) * square(r2 + r1);
  const real beta2 = real(3.25) * square(r1 - r0) + real(0.75) * square(3 * r1 - r0);
  const real tau = fabs(beta0 - beta2);
  const real w0 = weight(real(0.3), tau, beta0), w1 = weight(real(0.6), tau, beta1), w2 = weight(real(0.1), tau, beta2);
  const real rise = w0 * (4 * r2 - r3) + w1 * (r1 + 2 * r2) + w2 * (5 * r1 - 2 * r0);
  return velocity * (upwind(0) + quotient(rise, 6 * (w0 + w1 + w2)));
}

__device__ static real vertical_flux(int from_wall, real velocity, const real *c) {
  if (from_wall >= 3)
    return flux5(velocity, c);
  return from_wall == 2 ? flux3(velocity, c) : from_wall == 1 ? velocity * real(0.5) * (c[-1] + c[0]) : 0;
}

__device__ static int wrapped(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }

__global__ void weno(int nx, int ny, int nz, input c, input u, input v, input w, input inv_dz_c, output G, real inv_dx,
                     real inv_dy) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.z;
  if (i >= nx || j >= ny)
    return;
  const auto at = [&](int di, int dj, int dk) {
    return (di ? wrapped(i + di, nx) : i) + nx * ((dj ? wrapped(j + dj, ny) : j) + ny * (k + dk));
  };
  real x[7], y[7], z[7];
#pragma unroll
  for (int m = -3; m <= 3; m++) {
    x[3 + m] = c[at(m, 0, 0)];
    y[3 + m] = c[at(0, m, 0)];
    z[3 + m] = k + m >= 0 && k + m < nz ? c[at(0, 0, m)] : 0;
  }
  const int n = at(0, 0, 0);
  const real along_x = flux5(u[at(1, 0, 0)], x + 4) - flux5(u[n], x + 3);
  const real along_y = flux5(v[at(0, 1, 0)], y + 4) - flux5(v[n], y + 3);
  const real along_z =
      vertical_flux(min(k + 1, nz - k - 1), w[at(0, 0, 1)], z + 4) - vertical_flux(min(k, nz - k), w[n], z + 3);
  G[n] = -along_x * inv_dx - along_y * inv_dy - along_z * inv_dz_c[k];
}

extern "C" int launch(int nx, int ny, int nz, input c, input u, input v, input w, input inv_dz_c, output G, double dx,
                      double dy) {
  weno<<<boxes_for(nx, ny, nz), box>>>(nx, ny, nz, c, u, v, w, inv_dz_c, G, 1 / dx, 1 / dy);
  return cudaGetLastError();
}
