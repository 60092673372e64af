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

static const char *list_times(struct arena *arena, const struct compiled *kernel, const long long *cells) {
  struct text all = {.arena = arena};
  for (int n = 0; n < launch_count(kernel); n++)
    text_add_item(&all, " + ", arena_printf(arena, "%.3g", estimated_ms(first_launch(kernel) + n, cells)));
  return all.bytes;
}

struct facts list_estimate_facts(struct arena *arena, const struct compiled *kernel, const long long *size) {
  const long long *cells = size ? size : USUAL_GRID;
  const bool is_gpu = kernel->options.target->has_blocks;
  struct facts facts = {0};
  PUSH(arena, &facts,
       (struct fact){"estimated_for", "for",
                     arena_printf(arena, "%lld x %lld x %lld cells, on %s", cells[AXIS_X], cells[AXIS_Y], cells[AXIS_Z],
                                  is_gpu ? "an H100" : "one thread of a CPU"),
                     false});
  PUSH(arena, &facts,
       (struct fact){"estimated_ms", "milliseconds", arena_printf(arena, "%.3g", estimated_ms(kernel, cells)), true});
  if (kernel->parts.count)
    PUSH(arena, &facts, (struct fact){"launch_ms", "  by launch", list_times(arena, kernel, cells), false});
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
