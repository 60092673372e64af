// Times examples/kessler.lua beside a direct port, in either layout.
// Usage: kessler FOLDER [COLUMNS]. The folder is tests/data/kessler, whose 64 columns are repeated. Prints JSON.
#include "kessler.h"
#include "plain/kessler_port.cuh"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

constexpr int levels = 30, sample_columns = 64, repeats = 7;
constexpr double time_step = 60;

static void require(bool ok, const char *what) {
  if (!ok) {
    std::fprintf(stderr, "kessler: %s\n", what);
    std::exit(1);
  }
}

// The last `count` doubles of a .npy file.
static std::vector<double> read_numbers(const std::string &path, size_t count) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes{std::istreambuf_iterator<char>(file), {}};
  require(bytes.size() >= count * sizeof(double), ("cannot read " + path).c_str());
  std::vector<double> numbers(count);
  std::memcpy(numbers.data(), bytes.data() + bytes.size() - count * sizeof(double), count * sizeof(double));
  return numbers;
}

template <class Real> class benchmark {
public:
  benchmark(const std::string &folder, int count) : columns(count) {
    td_grid_spec spec = {};
    spec.nx = columns, spec.ny = 1, spec.nz = levels, spec.layout = kessler_info.layout;
    require(td_grid_create(&grid, &spec) == TD_OK, td_last_error());
    const std::vector<double> samples = read_numbers(folder + "/state_in.npy", STATES * levels * sample_columns);
    for (int n = 0; n < STATES; n++) {
      initial[n] = repeated(samples.data() + n * levels * sample_columns);
      state[n] = create("ccc");
    }
    args.rho = repeated(read_numbers(folder + "/rho.npy", levels * sample_columns).data());
    args.exner = repeated(read_numbers(folder + "/exner.npy", levels * sample_columns).data());
    const std::vector<double> z = read_numbers(folder + "/z.npy", levels);
    args.z = uploaded("--c", std::vector<Real>(z.begin(), z.end()));
    args.theta = state[THETA], args.qv = state[QV], args.qc = state[QC], args.qr = state[QR];
    args.precip = create("cc-");
    args.dt = time_step;
  }

  void run() {
    const auto data = [](const td_field &field) { return static_cast<Real *>(field.data); };
    const auto scratch = [&] { return data(create("ccc")); };
    const port_args<Real> port = {{data(state[THETA]), data(state[QV]), data(state[QC]), data(state[QR])},
                                  data(args.precip),
                                  data(args.rho),
                                  data(args.exner),
                                  data(args.z),
                                  scratch(),
                                  scratch(),
                                  scratch(),
                                  scratch(),
                                  scratch(),
                                  Real(time_step),
                                  columns,
                                  levels,
                                  size_t(args.rho.stride[0]),
                                  size_t(args.rho.stride[2])};
    const float port_ms = time([&] { direct_port<<<(columns - 1) / 128 + 1, 128>>>(port); });
    const std::vector<Real> expected = downloaded(state[QR]);
    const float ms = time([&] { require(kessler(grid, &args, nullptr) == TD_OK, td_last_error()); });
    const std::vector<Real> found = downloaded(state[QR]);
    const Real tolerance = (sizeof(Real) == 4 ? 1e-3 : 1e-12) * *std::max_element(expected.begin(), expected.end());
    for (size_t n = 0; n < found.size(); n++)
      require(std::abs(found[n] - expected[n]) <= tolerance, "the two disagree");
    std::printf("{\"ms\": %.4f, \"port_ms\": %.4f}\n", ms, port_ms);
  }

private:
  int columns;
  td_grid *grid = nullptr;
  td_field initial[STATES], state[STATES];
  kessler_args args = {};

  td_field create(const char *location) const {
    td_field field;
    require(td_field_create(&field, grid, location, kessler_info.precision, TD_DEVICE) == TD_OK, td_last_error());
    return field;
  }

  td_field uploaded(const char *location, const std::vector<Real> &values) const {
    const td_field field = create(location);
    cudaMemcpy(field.data, values.data(), values.size() * sizeof(Real), cudaMemcpyHostToDevice);
    return field;
  }

  std::vector<Real> downloaded(const td_field &field) const {
    std::vector<Real> values(size_t(columns) * levels);
    cudaMemcpy(values.data(), field.data, values.size() * sizeof(Real), cudaMemcpyDeviceToHost);
    return values;
  }

  td_field repeated(const double *samples) const {
    const bool z_first = kessler_info.layout[0] == 'z';
    std::vector<Real> values(size_t(columns) * levels);
    for (size_t column = 0; column < size_t(columns); column++)
      for (size_t k = 0; k < levels; k++)
        values[z_first ? column * levels + k : k * columns + column] =
            Real(samples[k * sample_columns + column % sample_columns]);
    return uploaded("ccc", values);
  }

  // The median, each time from the initial state.
  template <class Launch> float time(Launch launch) const {
    std::vector<float> times(repeats);
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    for (float &ms : times) {
      for (int n = 0; n < STATES; n++)
        td_field_copy(&state[n], &initial[n], nullptr);
      cudaEventRecord(start);
      launch();
      cudaEventRecord(end);
      require(cudaEventSynchronize(end) == cudaSuccess && cudaGetLastError() == cudaSuccess, "a launch failed");
      cudaEventElapsedTime(&ms, start, end);
    }
    std::sort(times.begin(), times.end());
    return times[repeats / 2];
  }
};

int main(int argc, char **argv) {
  const int columns = argc > 2 ? std::atoi(argv[2]) : 1382400;
  require(argc > 1 && columns > 0, "usage: kessler FOLDER [COLUMNS]");
  if (kessler_info.precision == TD_F32)
    benchmark<float>(argv[1], columns).run();
  else
    benchmark<double>(argv[1], columns).run();
}
