// What explain says of a kernel's estimated time, and of the plans that lost.
#include "cli/facts.h"
#include "plan/price.h"

static const char *bound_of(struct price price) {
  return price.memory >= price.instructions && price.memory >= price.waiting ? "memory"
         : price.instructions >= price.waiting                               ? "instructions"
                                                                             : "waiting";
}

static const char *list_bounds(struct arena *arena, const struct compiled *kernel) {
  struct text all = {.arena = arena};
  for (int n = 0; n < launch_count(kernel); n++) {
    const struct price price = price_of(first_launch(kernel) + n);
    text_add_item(&all, "; ", bound_of(price));
  }
  return all.bytes;
}

double estimate_for(const struct compiled *kernel, const struct problem *problem) {
  struct dimension sized[TD_MAX_DIMENSIONS];
  const struct dimension *by_number[TD_MAX_DIMENSIONS] = {0};
  FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
    sized[number] = *kernel->graph.dimensions[number];
    sized[number].size = (int)size_of(problem, &sized[number]);
    by_number[number] = &sized[number];
  }
  double ms = 0;
  for (int n = 0; n < launch_count(kernel); n++) {
    struct compiled launch = first_launch(kernel)[n];
    launch.graph.dimensions = by_number;
    ms += estimated_ms(&launch, problem->cells);
  }
  return ms;
}

// The sizes of the outputs' dimensions that the estimate assumes, such as ", with g = 16".
static const char *list_assumed(struct arena *arena, const struct compiled *kernel, const struct problem *problem) {
  struct text all = {.arena = arena};
  const dimension_set set = free_dimensions(kernel) & kernel->interface.dimensions;
  FOR_EACH_DIMENSION (number, set) {
    text_printf(&all, ", %s%s = %lld", all.length ? "" : "with ", kernel->graph.dimensions[number]->name,
                problem->sizes[number] == TD_ANY_SIZE ? USUAL_INDICES : problem->sizes[number]);
  }
  return text_string(&all);
}

static const char *list_times(struct arena *arena, const struct compiled *kernel, const struct problem *problem) {
  struct text all = {.arena = arena};
  for (int n = 0; n < launch_count(kernel); n++)
    text_add_item(&all, " + ", arena_printf(arena, "%.3g", estimate_for(first_launch(kernel) + n, problem)));
  return all.bytes;
}

struct facts list_estimate_facts(struct arena *arena, const struct compiled *kernel, const struct problem *problem) {
  const long long *cells = problem->cells;
  const bool is_gpu = kernel->options.target->has_blocks;
  struct facts facts = {0};
  PUSH(arena, &facts,
       (struct fact){"estimated_for", "for",
                     arena_printf(arena, "%lld x %lld x %lld cells%s, on %s", cells[AXIS_X], cells[AXIS_Y],
                                  cells[AXIS_Z], list_assumed(arena, kernel, problem),
                                  is_gpu ? "an H100" : "one thread of a CPU"),
                     false});
  PUSH(arena, &facts,
       (struct fact){"estimated_ms", "milliseconds", arena_printf(arena, "%.3g", estimate_for(kernel, problem)), true});
  if (kernel->parts.count)
    PUSH(arena, &facts, (struct fact){"launch_ms", "  by launch", list_times(arena, kernel, problem), false});
  if (is_gpu)
    PUSH(arena, &facts, (struct fact){"bound", "bound by", list_bounds(arena, kernel), false});
  return facts;
}

struct losers list_losers(struct arena *arena, const struct compiled *kernel) {
  struct losers losers = {0};
  if (kernel->rival_ratio > 0)
    PUSH(arena, &losers,
         (struct loser){kernel->parts.count ? "one launch" : "several launches", 0, kernel->rival_ratio});
  for (int n = 0; n < launch_count(kernel); n++) {
    const struct compiled *launch = first_launch(kernel) + n;
    const double time = launch->rivals.count ? price_of(launch).time : 0;
    for (const struct rival *rival = launch->rivals.items; rival < launch->rivals.items + launch->rivals.count; rival++)
      PUSH(arena, &losers,
           (struct loser){pin_text(arena, &rival->pin), kernel->parts.count ? n + 1 : 0, rival->time / time});
  }
  return losers;
}
