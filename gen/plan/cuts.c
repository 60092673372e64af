// Decides where to cut a kernel into several launches.
#include "plan/parameters.h"
#include "plan/planner.h"
#include "plan/price.h"

static bool can_launch(const struct compiled *launch) { return launch->plan.fits && spare_parameters(launch) >= 0; }

// A CPU has no registers to run out of, but computes a value again for each column that reads it. Where nested stencils
// multiply that, four of the surplus values count as a register.
static int registers_of(const struct compiled *kernel) {
  if (!can_launch(kernel))
    return ENDLESS;
  if (kernel->plan.least_registers)
    return kernel->plan.least_registers;
  return kernel->options.target->has_blocks
             ? price_of(kernel).registers
             : max_int(kernel->program.values.count - 3 * kernel->graph.nodes.count, 0) / 4;
}

// A kernel that would spill is split until its parts leave room for enough threads. The parts of one that streams would
// each repeat its scans, so that is split only if it would spill more than it holds.
static int spilling_registers(const struct compiled *kernel) {
  return streams(&kernel->plan) ? 2 * kernel->options.target->registers : kernel->options.target->registers - 25;
}

static int enough_registers(const struct compiled *kernel) {
  return streams(&kernel->plan) ? spilling_registers(kernel) : comfortable_registers(kernel->options.target);
}

static bool add_halves(struct splitter *splitter, struct compiled *whole, const struct compiled *launch);

// Where halving a graph has halved its registers, it goes on without planning each half, until they should be near to
// enough. Planning them all would cost more than in proportion to the kernel.
static bool add_pieces(struct splitter *splitter, struct compiled *whole, int way, struct graph graph, int registers,
                       int arguments) {
  const struct graphs halves = registers > 2 * enough_registers(whole)
                                   ? (way == 0 ? split_outputs : split_nodes)(splitter, &graph)
                                   : (struct graphs){0};
  arguments += halves.count && way == 1 ? halves.items[0].output_count : 0;
  struct compiled piece;
  if (halves.count == 2 && arguments <= MAX_ARGUMENTS)
    return add_pieces(splitter, whole, way, halves.items[0], registers / 2, arguments) &&
           add_pieces(splitter, whole, way, halves.items[1], registers / 2, arguments);
  return plan_part(splitter->context, whole, graph, &piece) && add_halves(splitter, whole, &piece);
}

static bool add_half(struct splitter *splitter, struct compiled *whole, int way, const struct compiled *launch,
                     const struct compiled *half) {
  const int registers = registers_of(half);
  if (can_launch(launch) && registers > 4 * enough_registers(half) && registers < registers_of(launch) * 0.6)
    return add_pieces(splitter, whole, way, half->graph, registers, half->interface.arguments.count);
  return add_halves(splitter, whole, half);
}

// Adds the launch to the whole kernel's parts, or else halves of it that need fewer registers.
static bool add_halves(struct splitter *splitter, struct compiled *whole, const struct compiled *launch) {
  struct context *context = splitter->context;
  for (int way = 0; way < 2 && registers_of(launch) > enough_registers(launch); way++) {
    const struct graphs graphs = (way == 0 ? split_outputs : split_nodes)(splitter, &launch->graph);
    struct compiled halves[2];
    bool helps = graphs.count == 2;
    for (int n = 0; n < 2 && helps; n++) {
      if (graphs.items[n].output_count + launch->interface.arguments.count > MAX_ARGUMENTS && way == 1)
        helps = false;
      else if (!plan_part(context, whole, graphs.items[n], &halves[n]))
        return false;
      else
        helps = can_launch(launch) ? registers_of(&halves[n]) < registers_of(launch) * 0.9
                                   : halves[n].graph.nodes.count < launch->graph.nodes.count * 0.9;
    }
    if (helps)
      return add_half(splitter, whole, way, launch, &halves[0]) && add_half(splitter, whole, way, launch, &halves[1]);
  }
  PUSH(&context->arena, &whole->parts, *launch);
  return true;
}

// Outputs that have little in common may run faster in two launches, each with more threads on a multiprocessor.
static bool is_faster_in_halves(struct splitter *splitter, const struct compiled *kernel, bool *is_faster) {

  const bool is_crowded = has_patches(&kernel->plan) && registers_of(kernel) > enough_registers(kernel);
  const struct graphs graphs = is_crowded ? split_outputs(splitter, &kernel->graph) : (struct graphs){0};
  double time = 0;
  for (int n = 0; n < graphs.count; n++) {
    struct compiled half;
    if (!plan_part(splitter->context, kernel, graphs.items[n], &half))
      return false;
    time += can_launch(&half) ? price_of(&half).time : ENDLESS;
  }
  *is_faster = graphs.count == 2 && time < price_of(kernel).time;
  return true;
}

bool choose_cuts(struct splitter *splitter, struct compiled *kernel) {
  struct arena *arena = &splitter->context->arena;
  bool splits = registers_of(kernel) > spilling_registers(kernel);
  if (!splits && !is_faster_in_halves(splitter, kernel, &splits))
    return false;
  if (!splits)
    return true;
  kernel->split_reason = !kernel->options.target->has_blocks ? "one would compute the same values for many columns"
                         : spare_parameters(kernel) < 0      ? "one would have more parameters than CUDA allows"
                         : kernel->plan.fits
                             ? arena_printf(arena, "one would need about %d registers a thread", registers_of(kernel))
                             : "the buffers of one would not fit in shared memory";
  const struct compiled unsplit = *kernel;
  if (!add_halves(splitter, kernel, &unsplit))
    return false;
  kernel->parts.count = kernel->parts.count == 1 ? 0 : kernel->parts.count;
  return true;
}
