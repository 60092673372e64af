// Chooses the shape of a plan: the threads in a block, and the slots of a thread. This file does so for `tile` and
// `columns`, and calls patches.c or cpu.c for the other plans.
#include "plan/planner.h"
#include "plan/price.h"

enum { REGISTER_BUDGET = 48 }; // for carried values; the rest hold indices and temporaries

static bool fits_shared_memory(const struct target *target, int size, const struct demands *demands) {
  return demands->storages * (size + 2 * demands->margin) * demands->element_size <= target->shared_bytes;
}

// Sixteen bytes of each array for each thread keep enough loads in flight on an H100, even if the kernel reads only one
// array. Eight are enough if it reads dozens. More bytes gain nothing, and a kernel that carries many values does
// better with fewer, because more blocks then fit. A kernel with totals takes more, because each thread pays once to
// hand in its total.
static int preferred_slots(const struct demands *demands) {
  const int registers_per_slot = demands->carried * demands->element_size / 4;
  int slots = (demands->totals ? 64 : demands->arguments > 16 ? 8 : 16) / demands->item_size;
  while (slots > 1 && slots * registers_per_slot > REGISTER_BUDGET)
    slots--;
  return slots;
}

// Sets the shape of `columns`. Here `threads` is the most that a block may have, and the launch picks the real number
// from nz. That maximum also limits the registers: with 384, three blocks of the usual 128 threads fit on a
// multiprocessor.
//
// The width is the number of columns in a block. It does not matter to memory if levels are adjacent. A scan keeps only
// one warp of a block busy, so it needs many narrow blocks.
static void take_pieces(struct compiled *kernel, int slots) {
  struct plan *plan = &kernel->plan;
  const struct demands *demands = &kernel->program.demands;
  const int line_bytes = kernel->options.target->line_bytes;
  const int bytes = slots == 1                          ? (plan->is_staged ? 0 : 16)
                    : plan->is_staged || demands->scans ? line_bytes / 2
                                                        : line_bytes;
  plan->along[AXIS_Z].unroll = slots;
  plan->threads = slots <= 2 ? 256 : demands->collectives > 2 ? 384 : 512;
  plan->along[plan->order[0]].extent = max_int(bytes / demands->element_size, 1);
}

// One thread joins the pieces of a solve. So in a column that is taller than the usual one, the longest pieces gain
// about this factor.
static const double TALL_GAIN = 1.05;

// A piece of very few slots spends most of its time at barriers, so it is chosen only for a kernel that would otherwise
// spill.
static int best_slots(struct compiled *kernel) {
  enum { PIECE_BYTES = 64, FEW_SLOTS = 4 };
  const struct demands *demands = &kernel->program.demands;
  const int most = PIECE_BYTES / demands->element_size;
  int best = 0;
  double least = 0;
  for (int slots = most; slots > 0; slots /= 2) {
    take_pieces(kernel, slots);
    const struct price price = price_of(kernel);
    if (!best || price.time * (demands->solves && best == most ? TALL_GAIN : 1) < least)
      best = slots, least = price.time;
    if (slots <= FEW_SLOTS &&
        price.registers * kernel->plan.threads <= kernel->options.target->multiprocessor_registers)
      break;
  }
  // One slot fewer lets a third block of a solve in f64 fit on a multiprocessor, at up to 140 levels.
  return best - (best == most && demands->solves && !kernel->plan.is_staged && demands->element_size == 8);
}

// Whether the graph has a loop over whole columns. A fold's loop does not count, since it has the same turns in every
// column.
static bool has_column_loop(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->op == OP_LOOP && graph->nodes.items[id]->needs_column &&
        !graph->nodes.items[id]->own->folded)
      return true;
  return false;
}

// All the columns of a block wait for the column whose loop has the most turns, and the price cannot know how those
// differ. So a costly kernel with such a loop gets one slot for each thread, and so few columns in a block.
static void shape_pieces(struct compiled *kernel, const struct pin *pin) {
  enum { COSTLY = 150 };
  struct plan *plan = &kernel->plan;
  const bool is_pinned = pin->schedule == SCHEDULE_COLUMNS && pin->threads;
  const bool waits = kernel->program.demands.cost > COSTLY && has_column_loop(&plan->graph);
  take_pieces(kernel, is_pinned ? pin->slots : waits ? 1 : best_slots(kernel));
  plan->shape_reason = waits ? "the columns of a block wait for the one with the most turns, so it has few"
                             : "it has the lowest estimated time";
  plan->threads = is_pinned ? pin->threads : plan->threads;
  plan->pin.slots = plan->along[AXIS_Z].unroll;
  plan->pin.width = is_pinned && pin->width ? pin->width : plan->along[plan->order[0]].extent;
  plan->along[plan->order[0]].extent = plan->pin.width;
}

static bool shape_flat(struct plan *plan, const struct target *target, const struct pin *pin,
                       const struct demands *demands) {
  const int overlap = overlap_along(demands, AXIS_Z);
  int threads = pin->threads ? pin->threads : 128, slots = pin->threads ? pin->slots : preferred_slots(demands);
  plan->shape_reason = slots * demands->item_size == target->widest_load
                           ? "16 bytes of each array to a thread keep enough loads in flight"
                       : demands->totals ? "each thread pays once to hand in its total"
                                         : "its many values or arrays leave room for no more slots";
  if (!pin->threads) {
    while (slots > 1 && !fits_shared_memory(target, threads * slots, demands))
      slots--;
    // A wide stencil needs a long tile, or most of it would be overlap.
    while (threads * slots < 8 * overlap && threads < target->most_threads &&
           fits_shared_memory(target, (threads + target->lanes) * slots, demands))
      threads += target->lanes;
    while (threads * slots < 2 * overlap && fits_shared_memory(target, threads * (slots + 1), demands))
      slots++;
  }
  plan->threads = threads;
  plan->along[AXIS_Z].unroll = plan->pin.slots = slots;
  return fits_shared_memory(target, threads * slots, demands) && threads * slots - overlap >= threads * slots / 8;
}

void plan_shape(struct compiled *kernel, const struct pin *pin) {
  struct plan *plan = &kernel->plan;
  const struct target *target = kernel->options.target;
  const struct demands *demands = &kernel->program.demands;
  plan->fits = true;
  if (!target->has_blocks)
    plan->fits = shape_for_cpu(kernel, pin);
  else if (has_patches(plan))
    plan->fits = shape_patches(kernel, pin);
  else if (shares_columns(plan))
    shape_pieces(kernel, pin);
  else
    plan->fits = shape_flat(plan, target, pin, demands);
  plan->pin.threads = plan->threads;
  if (!plan->fits && !has_patches(plan))
    plan->shape_reason = "its slots are too few for the stencils, or too many for shared memory";
  if (plan->fits && pin->threads && pin->schedule == (has_patches(plan) ? plan->preset : plan->pin.schedule)) {
    plan->shape_reason = "the schedule option pins it";
    plan->pin = has_patches(plan) ? *pin : plan->pin;
  }
}
