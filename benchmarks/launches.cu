// What a call costs the host beyond a bare launch, and what a graph saves on a step of small kernels. Prints JSON.
#include "launches.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int columns = 256, levels = 63, kernels_a_step = 20, burst = 200, repeats = 301;

void require(td_status status) {
  if (status != TD_OK) {
    std::fprintf(stderr, "launches: %s\n", td_last_error());
    std::exit(1);
  }
}

// About as large as the parameters of the generated kernel.
struct parameters {
  double *out;
  double rest[31];
};

__global__ void bare(const parameters args) { args.out[blockIdx.x * blockDim.x + threadIdx.x] = args.rest[0]; }

double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// The median over bursts, which are too short to fill the stream's queue. The time is the host's alone, unless `waits`.
template <class Action> double median_microseconds(td_stream stream, int count, bool waits, Action action) {
  std::vector<double> times;
  for (int repeat = 0; repeat < repeats; repeat++) {
    const auto start = std::chrono::steady_clock::now();
    for (int n = 0; n < count; n++)
      action(n);
    const double issued = microseconds_since(start);
    require(td_stream_synchronize(stream));
    times.push_back((waits ? microseconds_since(start) : issued) / count);
  }
  std::sort(times.begin(), times.end());
  return times[repeats / 2];
}

} // namespace

int main() {
  std::vector<double> heights(levels + 1);
  for (int k = 0; k <= levels; k++)
    heights[k] = 100.0 * k;
  td_grid_spec spec = {columns, 1, levels};
  spec.z_f = heights.data();
  td_grid *grid;
  td_stream stream;
  require(td_grid_create(&grid, &spec));
  require(td_stream_create(&stream));
  carry_args there = {};
  for (const td_argument *argument = carry_info.arguments; argument < carry_info.arguments + carry_info.argument_count;
       argument++)
    if (argument->role != TD_SCALAR)
      require(td_field_create(reinterpret_cast<td_field *>(reinterpret_cast<char *>(&there) + argument->offset), grid,
                              argument->location, TD_F64, TD_DEVICE));
  const std::vector<double> ones(size_t(columns) * levels, 1.0);
  td_field density;
  require(td_field_view(&density, grid, "ccc", TD_F64, TD_HOST, const_cast<double *>(ones.data())));
  require(td_field_copy(&there.rho, &density, stream));
  there.dt = 1;
  carry_args back = there;
  std::swap(back.q, back.q_new);

  const parameters plain = {static_cast<double *>(there.q_new.data), {}};
  const auto call = [&](int n) { require(carry(grid, n % 2 ? &back : &there, stream)); };
  const double bare_us = median_microseconds(stream, burst, false, [&](int) { bare<<<64, 128, 0, stream>>>(plain); });
  const double call_us = median_microseconds(stream, burst, false, call);

  const auto step = [&](int) {
    for (int n = 0; n < kernels_a_step; n++)
      call(n);
  };
  td_graph *graph;
  require(td_graph_create(&graph));
  require(td_graph_begin(graph));
  step(0);
  require(td_graph_end(graph));
  const int steps = burst / kernels_a_step;
  const double step_us = median_microseconds(stream, steps, true, step);
  const double graph_us =
      median_microseconds(stream, steps, true, [&](int) { require(td_graph_launch(graph, stream)); });
  const double changed_us = median_microseconds(stream, steps, true, [&](int n) {
    require(td_graph_set_scalar(graph, "dt", 1 + n));
    require(td_graph_launch(graph, stream));
  });
  std::printf("{\"bare_us\": %.3f, \"call_us\": %.3f, \"step_us\": %.2f, \"graph_us\": %.2f, \"changed_us\": %.2f}\n",
              bare_us, call_us, step_us, graph_us, changed_us);
}
