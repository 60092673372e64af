// Times examples/cloud in f64 on some columns, repeated, and compares every column with its expected results.
//
// Usage: cloud FOLDER SAMPLES LEVELS COLUMNS BLOCK DT. Prints JSON.
//
// The folder has in/NAME and expected/NAME for each field: the bare doubles of the samples, a column at a time. Along x
// are the columns of a block, and along y the blocks. The fields are filled and compared where they lie, since they are
// 10 GB at the usual size. Compiled as plain C++, this is a host for the CPU back end.
#include <tendril/kernel.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

// The kernel may be the scheme's tangent or its adjoint instead.
#ifndef INFO
#define INFO cloud_scheme_info
#endif
extern "C" const td_kernel INFO;

constexpr int timed_calls = 9;

static void require(bool ok, const std::string &what) {
  if (!ok) {
    std::fprintf(stderr, "cloud: %s\n", what.c_str());
    std::exit(1);
  }
}

static void check(td_status status) { require(status == TD_OK, td_last_error()); }

#ifdef __CUDACC__
#define ON_DEVICE __device__

// Numbers that are not negative are in the order of their bits.
static __device__ void raise_to(double *greatest, double number) {
  if (number > *greatest)
    atomicMax(reinterpret_cast<long long *>(greatest), __double_as_longlong(number));
}

template <class Work> static __global__ void each_kernel(int64_t count, Work work) {
  const int64_t n = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (n < count)
    work(n);
}

template <class Work> static void for_each(int64_t count, Work work) {
  each_kernel<<<unsigned((count + 255) / 256), 256>>>(count, work);
  const cudaError_t error = cudaGetLastError();
  require(error == cudaSuccess, cudaGetErrorString(error));
}
#else
#define ON_DEVICE

static void raise_to(double *greatest, double number) { *greatest = std::max(*greatest, number); }

template <class Work> static void for_each(int64_t count, Work work) {
  for (int64_t n = 0; n < count; n++)
    work(n);
}
#endif

// A dense field whose column c is sample c modulo their count.
struct repetition {
  td_field field;
  const double *samples;
  int64_t sample_count;

  int64_t size() const { return field.extent[0] * field.extent[1] * field.extent[2]; }
  ON_DEVICE double &element(int64_t n) const { return static_cast<double *>(field.data)[n]; }
  ON_DEVICE int64_t index(int64_t n, int axis) const {
    return field.extent[axis] > 1 ? n / field.stride[axis] % field.extent[axis] : 0;
  }
  ON_DEVICE double sample(int64_t n) const {
    return samples[(index(n, 0) + index(n, 1) * field.extent[0]) % sample_count * field.extent[2] + index(n, 2)];
  }
};

struct filling {
  repetition of;
  ON_DEVICE void operator()(int64_t n) const { of.element(n) = of.sample(n); }
};

struct comparing {
  repetition of;
  double *worst;
  ON_DEVICE void operator()(int64_t n) const {
    const double error = fabs(of.element(n) - of.sample(n));
    raise_to(worst, error == error ? error : HUGE_VAL);
  }
};

// Numbers in the kernel's memory.
class buffer {
public:
  explicit buffer(std::vector<double> numbers) : host(std::move(numbers)) {
    td_grid_spec spec = {};
    spec.nx = int64_t(host.size()), spec.ny = spec.nz = 1, spec.memory = TD_HOST;
    check(td_grid_create(&grid, &spec));
    check(td_field_view(&view, grid, "c--", TD_F64, TD_HOST, host.data()));
    check(td_field_create(&field, grid, "c--", TD_F64, INFO.memory));
    check(td_field_copy(&field, &view, nullptr));
  }
  buffer(const buffer &) = delete;
  ~buffer() {
    check(td_stream_synchronize(nullptr));
    td_field_destroy(&field);
    td_grid_destroy(grid);
  }

  double *data() const { return static_cast<double *>(field.data); }
  double first() {
    check(td_field_copy(&view, &field, nullptr));
    check(td_stream_synchronize(nullptr));
    return host[0];
  }

private:
  std::vector<double> host;
  td_grid *grid = nullptr;
  td_field view, field;
};

class benchmark {
public:
  benchmark(const char *data_folder, int samples, const td_grid_spec &spec, double dt)
      : folder(data_folder), sample_count(samples), args(info.args_size) {
    check(td_grid_create(&grid, &spec));
    for (const td_argument &argument : arguments) {
      if (argument.role == TD_SCALAR) {
        std::memcpy(&args[argument.offset], &dt, sizeof dt);
        continue;
      }
      td_field *field = field_of(argument);
      check(td_field_create(field, grid, argument.location, TD_F64, info.memory));
      // Outputs start as NaN, so that a point which is never written shows.
      const buffer values(argument.role == TD_OUTPUT ? std::vector<double>(sample_size(argument), NAN)
                                                     : read_samples("in", argument));
      const repetition whole = {*field, values.data(), sample_count};
      for_each(whole.size(), filling{whole});
      bytes += double(whole.size()) * sizeof(double);
    }
  }

  void run() {
    std::vector<double> times(timed_calls);
    time_call();
    std::generate(times.begin(), times.end(), [this] { return time_call(); });
    std::sort(times.begin(), times.end());
    double worst = -1;
    const char *worst_name = "";
    for (const td_argument &argument : arguments) {
      const double error = argument.role == TD_OUTPUT ? error_of(argument) : -1;
      if (error > worst)
        worst = error, worst_name = argument.name;
    }
    require(worst >= 0, "the kernel has no output to compare");
    td_device_info hardware = {"CPU", 0, 0};
    if (info.memory == TD_DEVICE)
      check(td_device_query(&hardware));
    // JSON has no infinity, but 1e999 is read as one.
    char error[32] = "1e999";
    if (std::isfinite(worst))
      std::snprintf(error, sizeof error, "%.3g", worst);
    std::printf("{\"hardware\": \"%s\", \"ms\": %.6g, \"bytes\": %.0f, \"error\": %s, \"worst\": \"%s\"}\n",
                hardware.name, times[timed_calls / 2], bytes, error, worst_name);
  }

private:
  const td_kernel &info = INFO;
  const std::vector<td_argument> arguments{info.arguments, info.arguments + info.argument_count};
  std::string folder;
  int64_t sample_count;
  std::vector<char> args;
  td_grid *grid = nullptr;
  double bytes = 0;

  td_field *field_of(const td_argument &argument) { return reinterpret_cast<td_field *>(&args[argument.offset]); }
  size_t sample_size(const td_argument &argument) { return size_t(sample_count * field_of(argument)->extent[2]); }

  std::vector<double> read_samples(const char *part, const td_argument &argument) {
    const std::string name = std::string(part) + "/" + argument.name;
    std::ifstream file(folder + "/" + name, std::ios::binary);
    require(file.is_open(), "the data has no " + name);
    std::vector<double> numbers(sample_size(argument));
    file.read(reinterpret_cast<char *>(numbers.data()), std::streamsize(numbers.size() * sizeof(double)));
    require(file.good() && file.peek() == EOF, name + " must have " + std::to_string(numbers.size()) + " numbers");
    return numbers;
  }

  double time_call() {
    const auto start = std::chrono::steady_clock::now();
    check(td_invoke(&info, grid, args.data(), nullptr));
    check(td_stream_synchronize(nullptr));
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

  // As a part of the largest expected value, unless all are zero.
  double error_of(const td_argument &argument) {
    const std::vector<double> numbers = read_samples("expected", argument);
    double largest = 0;
    for (const double number : numbers) {
      require(std::isfinite(number), std::string("expected/") + argument.name + " is not finite");
      largest = std::max(largest, std::abs(number));
    }
    buffer expected(numbers), worst(std::vector<double>(1, 0.0));
    const repetition whole = {*field_of(argument), expected.data(), sample_count};
    for_each(whole.size(), comparing{whole, worst.data()});
    return worst.first() / (largest > 0 ? largest : 1);
  }
};

int main(int argc, char **argv) {
  const char *usage = "usage: cloud FOLDER SAMPLES LEVELS COLUMNS BLOCK DT, where BLOCK divides COLUMNS";
  require(argc == 7, usage);
  const int samples = std::atoi(argv[2]), levels = std::atoi(argv[3]);
  const int columns = std::atoi(argv[4]), block = std::atoi(argv[5]);
  require(samples > 0 && levels > 0 && columns > 0 && block > 0 && columns % block == 0, usage);
  require(INFO.precision == TD_F64, "the kernel must be f64");
  td_grid_spec spec = {};
  spec.nx = block, spec.ny = columns / block, spec.nz = levels;
  spec.layout = INFO.layout, spec.memory = INFO.memory;
  benchmark(argv[1], samples, spec, std::atof(argv[6])).run();
}
