// examples/kessler.lua, with x fastest.
#include "kessler_port.cuh"
#include "plain.cuh"

extern "C" int launch(int nx, int ny, int nz, output theta, output qv, output qc, output qr, input rho, input exner,
                      input z, output precip, output r, output thinness, output scale, output speed,
                      output sedimentation, double dt) {
  const int columns = nx * ny;
  const port_args<real> args = {
      {theta, qv, qc, qr}, precip, rho, exner, z, r, thinness, scale, speed, sedimentation, real(dt), columns, nz, 1,
      size_t(columns)};
  direct_port<<<(columns - 1) / 128 + 1, 128>>>(args);
  return cudaGetLastError();
}
