#include "plan/cost.h"

#include "kernel/formats.h"
#include "lower/passes.h"

bool is_window(const struct compiled *launch, const struct value *value) {
  return !value->is_trivial && has_window(&launch->plan, value);
}

static void add_launch(const struct compiled *launch, struct cost *cost) {
  const struct values values = launch->program.values;
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    cost->windows += is_window(launch, value);
    cost->buffers += is_buffer(value) || (value->kind == VALUE_EXCHANGE && launch->program.demands.storages);
  }
  cost->divisions += (launch->program.demands.divisions + output_copies(launch) / 2) / output_copies(launch);
  cost->flops += (launch->program.demands.flops + output_copies(launch) / 2) / output_copies(launch);
}

int rank_of(struct location location) {
  return (location.on[AXIS_X] != '-') + (location.on[AXIS_Y] != '-') + (location.on[AXIS_Z] != '-');
}

int full_rank(const struct compiled *kernel) {
  int rank = 1;
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    rank = max_int(rank, rank_of(kernel->interface.arguments.items[n].location));
  return rank;
}

struct cost traffic_of(const struct compiled *kernel) {
  struct cost cost = {0};
  const struct argument *first = kernel->interface.arguments.items, *end = first + kernel->interface.arguments.count;
  const int full = full_rank(kernel);
  for (const struct argument *argument = first; argument < end; argument++) {
    const int size = rank_of(argument->location) == full ? argument_size(kernel, argument) : 0;
    cost.loads += size && is_read(argument);
    cost.stores += size && is_written(argument);
    cost.bytes += size * (is_read(argument) + is_written(argument));
    cost.stored_bytes += size * is_written(argument);
  }
  return cost;
}

int usual_item_size(const struct compiled *kernel) {
  const struct cost cost = traffic_of(kernel);
  const int numbers = cost.loads + cost.stores;
  return !numbers ? number_size(kernel->options.arithmetic) : cost.bytes < 6 * numbers ? 4 : 8;
}

struct cost cost_of(const struct compiled *kernel) {
  struct cost cost = traffic_of(kernel);
  cost.temporaries = kernel->temporaries.count;
  cost.launches = launch_count(kernel);
  for (int n = 0; n < launch_count(kernel); n++)
    add_launch(first_launch(kernel) + n, &cost);
  return cost;
}

const char *schedule_word(const struct compiled *launch) {
  return launch->options.target->has_blocks ? schedule_name(launch->plan.preset)
         : shares_columns(&launch->plan)    ? "chunks"
                                            : "lines";
}
