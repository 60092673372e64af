#include "plan/cost.h"

static void add_launch(const struct compiled *launch, struct cost *cost) {
  const struct values values = launch->program.values;
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    const bool is_window = launch->plan.marches && !value->in_sheet;
    cost->windows += is_buffer(value) && is_window;
    cost->buffers += is_buffer(value) && !is_window;
    cost->divisions += !is_uniform(value) && (value->op == OP_DIV || value->op == OP_FAST_DIV || value->op == OP_SOLVE);
  }
  cost->flops += launch->program.demands.flops;
}

static int rank_of(struct location location) {
  return (location.on[AXIS_X] != '-') + (location.on[AXIS_Y] != '-') + (location.on[AXIS_Z] != '-');
}

struct cost cost_of(const struct compiled *kernel) {
  struct cost cost = {.temporaries = kernel->temporaries.count, .launches = launch_count(kernel)};
  const struct argument *first = kernel->interface.arguments.items, *end = first + kernel->interface.arguments.count;
  int full_rank = 1;
  for (const struct argument *argument = first; argument < end; argument++)
    full_rank = max_int(full_rank, rank_of(argument->location));
  for (const struct argument *argument = first; argument < end; argument++) {
    cost.loads += rank_of(argument->location) == full_rank && is_read(argument);
    cost.stores += rank_of(argument->location) == full_rank && is_written(argument);
  }
  cost.bytes = (cost.loads + cost.stores) * number_size(kernel->options.arithmetic);
  for (int n = 0; n < launch_count(kernel); n++)
    add_launch(first_launch(kernel) + n, &cost);
  return cost;
}

const char *schedule_word(const struct compiled *launch) {
  return !launch->options.for_cpu    ? schedule_name(launch->plan.schedule)
         : launch->plan.owns_columns ? "chunks"
                                     : "lines";
}
