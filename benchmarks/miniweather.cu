// Times a step of examples/miniweather beside a plain port, which has the original's structure: for each stage, a
// kernel for the halo, one for the fluxes, one for the tendencies and one for the update. Prints JSON.
//
// Usage: miniweather [NX,NZ] LIBRARY...
// Each library is the script's generated code, with any settings, as a shared object. The program must export the
// runtime to them, as in harness/model_tables.py. The exit status is 1 if one of them is more than 1e-9 from the port:
// after 10 steps at that size from a state with waves in every cell, or after the 600 steps of the tests' thermal.
//
// A difference is the largest in any component of the state, over that component's largest value.
#include "miniweather.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <string>
#include <vector>

enum { RHO, RHO_U, RHO_W, RHO_THETA, COMPONENTS };
enum axis { X, Z };

constexpr double gravity = 9.8, cp = 1004, cv = 717, R = 287, p0 = 1e5, theta0 = 300, C0 = 27.5629410929725921;
constexpr double width = 20000, height = 10000, nu = 0.05, pi = 3.14159265358979323846, tolerance = 1e-9;
constexpr int halo = 2, threads = 256;

struct mesh {
  int nx, nz;
  double dx, dz, dt;

  mesh(int columns, int levels)
      : nx(columns), nz(levels), dx(width / nx), dz(height / nz), dt(std::min(dx, dz) / 450 * 1.5) {}
  size_t cells() const { return size_t(nx) * nz; }
};

using state = std::vector<double>; // [component][k][i], on the host

static void require(bool ok, const char *what) {
  if (!ok) {
    std::fprintf(stderr, "miniweather: %s\n", what);
    std::exit(1);
  }
}

static void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }
static void check(td_status status) { require(status == TD_OK, td_last_error()); }

// The port

struct port_arrays {
  int nx, nz;
  const double *D, *Theta;           // at centers, from level -halo
  const double *D_f, *Theta_f, *P_f; // at faces
  double *flux, *tendency;

  __host__ __device__ size_t cell(int c, int k, int i) const {
    return (size_t(c) * (nz + 2 * halo) + (k + halo)) * (nx + 2 * halo) + (i + halo);
  }
  __device__ size_t face(int c, int k, int i) const { return (size_t(c) * (nz + 1) + k) * (nx + 1) + i; }
  __device__ size_t inner(int c, int k, int i) const { return (size_t(c) * nz + k) * nx + i; }
};

// A thread for each level and component.
__global__ void fill_x_halo(const port_arrays a, double *q) {
  const int k = blockIdx.x * threads + threadIdx.x, c = blockIdx.y;
  if (k >= a.nz)
    return;
  for (int n = 0; n < halo; n++) {
    q[a.cell(c, k, -1 - n)] = q[a.cell(c, k, a.nx - 1 - n)];
    q[a.cell(c, k, a.nx + n)] = q[a.cell(c, k, n)];
  }
}

// A thread for each column and component.
__global__ void fill_z_halo(const port_arrays a, double *q) {
  const int i = blockIdx.x * threads + threadIdx.x, c = blockIdx.y;
  if (i >= a.nx)
    return;
  for (int n = 0; n < 2 * halo; n++) {
    const int k = n < halo ? n - halo : a.nz + n - halo, edge = n < halo ? 0 : a.nz - 1;
    const double inside = q[a.cell(c, edge, i)];
    q[a.cell(c, k, i)] = c == RHO_W ? 0 : c == RHO_U ? inside * a.D[k + halo] / a.D[edge + halo] : inside;
  }
}

template <axis Axis> __global__ void find_fluxes(const port_arrays a, const double *__restrict__ q, double mu) {
  constexpr int di = Axis == X, dk = Axis == Z;
  const int i = blockIdx.x * threads + threadIdx.x, k = blockIdx.y;
  if (i >= a.nx + di)
    return;
  double value[COMPONENTS], delta[COMPONENTS];
  for (int c = 0; c < COMPONENTS; c++) {
    const double far_back = q[a.cell(c, k - 2 * dk, i - 2 * di)], back = q[a.cell(c, k - dk, i - di)];
    const double ahead = q[a.cell(c, k, i)], far_ahead = q[a.cell(c, k + dk, i + di)];
    value[c] = (7 * (back + ahead) - far_back - far_ahead) * (1.0 / 12);
    delta[c] = far_ahead - 3 * ahead + 3 * back - far_back;
  }
  const bool on_wall = Axis == Z && (k == 0 || k == a.nz);
  const double rho = value[RHO] + (Axis == X ? a.D[k + halo] : a.D_f[k]), inverse = 1 / rho;
  const double u = value[RHO_U] * inverse, w = on_wall ? 0 : value[RHO_W] * inverse;
  const double theta = (value[RHO_THETA] + (Axis == X ? a.Theta[k + halo] : a.Theta_f[k])) * inverse;
  const double p = C0 * pow(rho * theta, cp / cv) - (Axis == X ? 0 : a.P_f[k]), mass = rho * (Axis == X ? u : w);
  a.flux[a.face(RHO, k, i)] = mass + (on_wall ? 0 : mu * delta[RHO]);
  a.flux[a.face(RHO_U, k, i)] = mass * u + (Axis == X ? p : 0) + mu * delta[RHO_U];
  a.flux[a.face(RHO_W, k, i)] = mass * w + (Axis == Z ? p : 0) + mu * delta[RHO_W];
  a.flux[a.face(RHO_THETA, k, i)] = mass * theta + mu * delta[RHO_THETA];
}

// Here and in the update all the loads come first, so that no store holds one up.
template <axis Axis> __global__ void find_tendencies(const port_arrays a, const double *q, double inverse_spacing) {
  const int i = blockIdx.x * threads + threadIdx.x, k = blockIdx.y;
  if (i >= a.nx)
    return;
  double tendency[COMPONENTS];
  for (int c = 0; c < COMPONENTS; c++)
    tendency[c] = (a.flux[a.face(c, k, i)] - a.flux[a.face(c, k + (Axis == Z), i + (Axis == X))]) * inverse_spacing;
  if (Axis == Z)
    tendency[RHO_W] -= gravity * q[a.cell(RHO, k, i)];
  for (int c = 0; c < COMPONENTS; c++)
    a.tendency[a.inner(c, k, i)] = tendency[c];
}

__global__ void update(const port_arrays a, const double *start, double *result, double h) {
  const int i = blockIdx.x * threads + threadIdx.x, k = blockIdx.y;
  if (i >= a.nx)
    return;
  double value[COMPONENTS];
  for (int c = 0; c < COMPONENTS; c++)
    value[c] = start[a.cell(c, k, i)] + h * a.tendency[a.inner(c, k, i)];
  for (int c = 0; c < COMPONENTS; c++)
    result[a.cell(c, k, i)] = value[c];
}

template <class Kernel, class... Args> static void launch(Kernel kernel, int across, int rows, Args... args) {
  kernel<<<dim3((across - 1) / threads + 1, rows), threads>>>(args...);
  check(cudaGetLastError());
}

class port {
public:
  const mesh m;

  port(const mesh &on, const state &initial) : m(on) {
    const auto rho_theta = [](double z) {
      return pow(p0 * pow(1 - gravity * z / (cp * theta0), cp / R) / C0, cv / cp);
    };
    const auto density = [&](double z) { return rho_theta(z) / theta0; };
    const auto pressure = [&](double z) { return C0 * pow(rho_theta(z), cp / cv); };
    a.nx = m.nx, a.nz = m.nz;
    a.D = profile(density, 0.5 - halo, m.nz + 2 * halo);
    a.Theta = profile(rho_theta, 0.5 - halo, m.nz + 2 * halo);
    a.D_f = profile(density, 0, m.nz + 1);
    a.Theta_f = profile(rho_theta, 0, m.nz + 1);
    a.P_f = profile(pressure, 0, m.nz + 1);
    a.flux = allocate(size_t(COMPONENTS) * (m.nz + 1) * (m.nx + 1));
    a.tendency = allocate(COMPONENTS * m.cells());
    q = allocate(size_t(COMPONENTS) * (m.nz + 2 * halo) * (m.nx + 2 * halo));
    inner_stage = allocate(size_t(COMPONENTS) * (m.nz + 2 * halo) * (m.nx + 2 * halo));
    for (int c = 0; c < COMPONENTS; c++)
      check(cudaMemcpy2D(q + a.cell(c, 0, 0), pitch(), &initial[c * m.cells()], row(), row(), m.nz,
                         cudaMemcpyHostToDevice));
  }

  port(const port &) = delete;

  ~port() {
    for (double *array : allocations)
      cudaFree(array);
  }

  void sweep(axis along) {
    stage(along, q, inner_stage, m.dt / 3);
    stage(along, inner_stage, inner_stage, m.dt / 2);
    stage(along, inner_stage, q, m.dt);
  }

  state download() const {
    state values(COMPONENTS * m.cells());
    for (int c = 0; c < COMPONENTS; c++)
      check(cudaMemcpy2D(&values[c * m.cells()], row(), q + a.cell(c, 0, 0), pitch(), row(), m.nz,
                         cudaMemcpyDeviceToHost));
    return values;
  }

private:
  port_arrays a = {};
  double *q = nullptr, *inner_stage = nullptr;
  std::vector<double *> allocations;

  size_t row() const { return m.nx * sizeof(double); }
  size_t pitch() const { return (m.nx + 2 * halo) * sizeof(double); }

  double *allocate(size_t count) {
    void *array = nullptr;
    check(cudaMalloc(&array, count * sizeof(double)));
    allocations.push_back(static_cast<double *>(array));
    return allocations.back();
  }

  template <class Function> const double *profile(Function of_height, double first_level, int count) {
    std::vector<double> values(count);
    for (int n = 0; n < count; n++)
      values[n] = of_height((first_level + n) * m.dz);
    double *array = allocate(count);
    check(cudaMemcpy(array, values.data(), count * sizeof(double), cudaMemcpyHostToDevice));
    return array;
  }

  void stage(axis along, double *from, double *to, double h) {
    if (along == X) {
      launch(fill_x_halo, m.nz, COMPONENTS, a, from);
      launch(find_fluxes<X>, m.nx + 1, m.nz, a, from, nu * m.dx / (16 * h));
      launch(find_tendencies<X>, m.nx, m.nz, a, from, 1 / m.dx);
    } else {
      launch(fill_z_halo, m.nx, COMPONENTS, a, from);
      launch(find_fluxes<Z>, m.nx, m.nz + 1, a, from, nu * m.dz / (16 * h));
      launch(find_tendencies<Z>, m.nx, m.nz, a, from, 1 / m.dz);
    }
    launch(update, m.nx, m.nz, a, q, to, h);
  }
};

// The generated kernels

struct library {
  std::string name;
  const td_kernel *background, *add_bubble, *stage_x, *stage_z;

  explicit library(const std::string &path) : name(path.substr(path.rfind('/') + 1)) {
    name = name.substr(0, name.rfind(".so"));
    void *module = dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!module)
      require(false, dlerror());
    const auto find = [&](const char *symbol) {
      const void *address = dlsym(module, symbol);
      require(address, (path + " has no " + symbol).c_str());
      return static_cast<const td_kernel *>(address);
    };
    background = find("background_info"), add_bubble = find("add_bubble_info");
    stage_x = find("stage_x_info"), stage_z = find("stage_z_info");
  }
};

class fused {
public:
  const mesh m;

  // It starts as the thermal.
  fused(const mesh &on, const library &of) : m(on), kernels(of) {
    std::vector<double> z_f(m.nz + 1);
    for (int f = 0; f <= m.nz; f++)
      z_f[f] = f * m.dz;
    td_grid_spec spec = {};
    spec.nx = m.nx, spec.ny = 1, spec.nz = m.nz, spec.x = TD_PERIODIC, spec.z_f = z_f.data(), spec.dx = m.dx;
    spec.layout = kernels.stage_x->layout, spec.memory = kernels.stage_x->memory;
    check(td_grid_create(&grid, &spec));
    for (auto &fields : states)
      for (td_field &field : fields)
        field = create("c-c");
    rest.D_c = create("--c"), rest.beyond1 = create("--c"), rest.beyond2 = create("--c");
    rest.D_f = create("--f"), rest.P_f = create("--f");
    check(td_invoke(kernels.background, grid, &rest, nullptr));
    add_bubble_args bubble = {};
    bubble.amplitude = 3, bubble.x = width / 2, bubble.z = bubble.x_radius = bubble.z_radius = 2000;
    bubble.rho_theta = states[0][RHO_THETA];
    check(td_invoke(kernels.add_bubble, grid, &bubble, nullptr));
  }

  fused(const fused &) = delete;

  ~fused() {
    cudaDeviceSynchronize();
    for (td_field &field : owned)
      td_field_destroy(&field);
    td_grid_destroy(grid);
  }

  void sweep(axis along) {
    for (int stage = 0; stage < 3; stage++) {
      if (along == X) {
        stage_x_args args = arguments<stage_x_args>(stage);
        args.D_c = rest.D_c;
        check(td_invoke(kernels.stage_x, grid, &args, nullptr));
      } else {
        stage_z_args args = arguments<stage_z_args>(stage);
        args.D_f = rest.D_f, args.P_f = rest.P_f, args.beyond1 = rest.beyond1, args.beyond2 = rest.beyond2;
        check(td_invoke(kernels.stage_z, grid, &args, nullptr));
      }
    }
  }

  void upload(const state &values) {
    for (int c = 0; c < COMPONENTS; c++) {
      const td_field from = view(values, c);
      check(td_field_copy(&states[0][c], &from, nullptr));
    }
    check(cudaDeviceSynchronize());
  }

  state download() const {
    state values(COMPONENTS * m.cells());
    for (int c = 0; c < COMPONENTS; c++) {
      const td_field to = view(values, c);
      check(td_field_copy(&to, &states[0][c], nullptr));
    }
    check(cudaDeviceSynchronize());
    return values;
  }

private:
  const library &kernels;
  td_grid *grid = nullptr;
  td_field states[3][COMPONENTS] = {};
  background_args rest = {};
  std::vector<td_field> owned;

  td_field create(const char *location) {
    td_field field;
    check(td_field_create(&field, grid, location, TD_F64, kernels.stage_x->memory));
    owned.push_back(field);
    return field;
  }

  td_field view(const state &values, int c) const {
    return {
        const_cast<double *>(&values[c * m.cells()]), {m.nx, 1, m.nz}, {1, m.nx, m.nx}, TD_F64, TD_HOST, nullptr, {}};
  }

  template <class Args> Args arguments(int stage) const {
    const td_field *start = states[0], *from = states[stage], *to = states[(stage + 1) % 3];
    Args args = {};
    args.h = m.dt / (3 - stage);
    args.rho = from[RHO], args.rho_start = start[RHO], args.rho_new = to[RHO];
    args.rho_u = from[RHO_U], args.rho_u_start = start[RHO_U], args.rho_u_new = to[RHO_U];
    args.rho_w = from[RHO_W], args.rho_w_start = start[RHO_W], args.rho_w_new = to[RHO_W];
    args.rho_theta = from[RHO_THETA], args.rho_theta_start = start[RHO_THETA], args.rho_theta_new = to[RHO_THETA];
    return args;
  }
};

// The measurements

template <class Model> static void take_steps(Model &model, int steps) {
  for (int step = 0; step < steps; step++) {
    model.sweep(step % 2 ? Z : X);
    model.sweep(step % 2 ? X : Z);
  }
}

template <class Model> static state after_steps(Model &model, int steps) {
  take_steps(model, steps);
  return model.download();
}

// Waves in every component, so that no cell has the easy arithmetic of air at rest, and every wall matters.
static state waves(const mesh &m) {
  const double amplitudes[COMPONENTS] = {0.002, 5, 2, 1};
  state values(COMPONENTS * m.cells());
  std::vector<double> across(m.nx);
  for (int c = 0; c < COMPONENTS; c++) {
    for (int i = 0; i < m.nx; i++)
      across[i] = amplitudes[c] * std::sin(2 * pi * (c + 1) * (i + 0.5) / m.nx + c);
    for (int k = 0; k < m.nz; k++) {
      const double angle = pi * (k + 0.5) / m.nz, up = c == RHO_W ? std::sin(angle) : std::cos(angle);
      for (int i = 0; i < m.nx; i++)
        values[c * m.cells() + size_t(k) * m.nx + i] = up * across[i];
    }
  }
  return values;
}

// A NaN counts as a huge difference, which JSON can hold.
static double difference(const state &found, const state &expected) {
  const size_t cells = expected.size() / COMPONENTS;
  const double worst = 1e308;
  double largest = 0;
  for (int c = 0; c < COMPONENTS; c++) {
    double error = 0, scale = 0;
    for (size_t n = c * cells; n < (c + 1) * cells; n++) {
      if (!std::isfinite(found[n] - expected[n]))
        return worst;
      error = std::max(error, std::abs(found[n] - expected[n]));
      scale = std::max(scale, std::abs(expected[n]));
    }
    largest = std::max(largest, error / scale);
  }
  return std::min(largest, worst);
}

// The median of several batches, in ms, for one of the `count` things that a batch does.
template <class Work> static double median_ms(int count, Work batch) {
  std::vector<float> times(7);
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  batch();
  for (float &ms : times) {
    check(cudaEventRecord(start));
    batch();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&ms, start, end));
  }
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] / count;
}

// Prints the times of a step and of each sweep, and returns the first.
template <class Model> static double print_times(Model &model) {
  constexpr int count = 6;
  const auto sweep_ms = [&](axis along) {
    return median_ms(count, [&] {
      for (int n = 0; n < count; n++)
        model.sweep(along);
    });
  };
  const double ms = median_ms(count, [&] { take_steps(model, count); }), x_ms = sweep_ms(X), z_ms = sweep_ms(Z);
  std::printf("\"ms\": %.4f, \"x_sweep_ms\": %.4f, \"z_sweep_ms\": %.4f", ms, x_ms, z_ms);
  return ms;
}

int main(int argc, char **argv) {
  constexpr int checked_steps = 10, thermal_steps = 600;
  int nx = 4096, nz = 2048;
  const int first = argc > 1 && std::sscanf(argv[1], "%d,%d", &nx, &nz) == 2 ? 2 : 1;
  require(argc > first && nx >= 8 && nz >= 8 && nz < 65535, "usage: miniweather [NX,NZ] LIBRARY...");
  const std::vector<library> libraries(argv + first, argv + argc);
  const mesh large(nx, nz), small(100, 50);
  cudaDeviceProp device;
  check(cudaSetDevice(0));
  check(cudaGetDeviceProperties(&device, 0));

  port small_port(small, fused(small, libraries[0]).download());
  const state port_thermal = after_steps(small_port, thermal_steps), initial = waves(large);
  port large_port(large, initial);
  const state expected = after_steps(large_port, checked_steps);
  std::printf("{\"hardware\": \"%s\", \"size\": [%d, %d],\n \"port\": {", device.name, nx, nz);
  const double port_ms = print_times(large_port);
  std::printf("},\n \"tendril\": [");

  bool all_agree = true;
  state first_thermal;
  for (const library &kernels : libraries) {
    fused small_model(small, kernels), model(large, kernels);
    const state thermal = after_steps(small_model, thermal_steps);
    model.upload(initial);
    const double off = difference(after_steps(model, checked_steps), expected);
    const double thermal_off = difference(thermal, port_thermal);
    const bool agrees = off <= tolerance && thermal_off <= tolerance, is_first = first_thermal.empty();
    all_agree &= agrees;
    first_thermal = is_first ? thermal : first_thermal;
    std::printf("%s\n  {\"name\": \"%s\", \"agrees\": %s, \"from_port\": %.2g, \"thermal_from_port\": %.2g, "
                "\"thermal_from_first\": %.2g, ",
                is_first ? "" : ",", kernels.name.c_str(), agrees ? "true" : "false", off, thermal_off,
                difference(thermal, first_thermal));
    // The three stages of a sweep must move 8, 12 and 12 numbers a cell.
    const double ms = print_times(model), bytes = 2.0 * (8 + 12 + 12) * sizeof(double) * double(large.cells());
    std::printf(", \"gbs\": %.0f, \"times_as_fast\": %.2f}", bytes / ms / 1e6, port_ms / ms);
    std::fflush(stdout);
  }
  std::printf("]}\n");
  return all_agree ? 0 : 1;
}
