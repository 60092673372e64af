// Chooses how many threads a block has, and how many slots a thread, where those are a list.
#include "plan/planner.h"

enum { REGISTER_BUDGET = 48 }; // for carried values; the rest hold indices and temporaries

static bool fits_shared_memory(const struct target *target, int size, const struct demands *demands) {
  return demands->storages * (size + 2 * demands->margin) * demands->element_size <= target->shared_bytes;
}

// Sixteen bytes of each array to a thread keep enough loads in flight on an H100, even for a kernel that reads one
// array, and half that does for one with dozens. More gains nothing, and a kernel that carries many values does better
// with fewer, as more blocks then fit. Each thread pays once to hand in a total, so then it takes more.
static int preferred_slots(const struct demands *demands) {
  const int registers_per_slot = demands->carried * demands->element_size / 4;
  int slots = (demands->totals ? 64 : demands->arguments > 16 ? 8 : 16) / demands->element_size;
  while (slots > 1 && slots * registers_per_slot > REGISTER_BUDGET)
    slots--;
  return slots;
}

// Here `threads` is the most that a block may have; the launch picks the number from nz. Long pieces leave little to
// pass between threads, but a costly kernel gains nothing from them.
static void shape_pieces(struct plan *plan, const struct target *target, const struct pin *pin,
                         const struct demands *demands) {
  enum { PIECE_BYTES = 64, COSTLY = 150 };
  const bool is_pinned = pin->schedule == SCHEDULE_COLUMNS && pin->threads;
  int slots = demands->cost > COSTLY ? 1 : PIECE_BYTES / demands->element_size;
  // Each collective takes time for every piece, so with several, long pieces are worth more than threads.
  const bool has_several = demands->collectives > 2;
  const int budget = (has_several ? 4 : 2) * REGISTER_BUDGET;
  while (slots > 1 && slots * demands->carried * demands->element_size / 4 > budget)
    slots /= 2;
  // Each staged field takes a buffer, and many long ones leave room for few blocks.
  slots = plan->is_staged && demands->storages > 3 ? min_int(slots, 8) : slots;
  // One slot fewer lets a third block of a solve in f64 fit on a multiprocessor, at up to 140 levels.
  slots -=
      demands->solves && !plan->is_staged && slots * demands->element_size == PIECE_BYTES && demands->element_size == 8;
  plan->along[AXIS_Z].unroll = plan->pin.slots = is_pinned ? pin->slots : slots;
  // That most also limits the registers. With 384, three blocks of the usual 128 threads fit on a multiprocessor.
  plan->threads = is_pinned ? pin->threads : slots <= 2 ? 256 : has_several ? 384 : 512;
  plan->shape_reason = demands->cost > COSTLY
                           ? "a costly kernel needs many threads, not long pieces"
                           : "long pieces leave little to pass between threads, as far as registers allow";
  // All the columns of a block wait for the one with the most turns, so a costly kernel takes few. Where levels are
  // adjacent, the width does not matter to memory. A scan keeps one warp of a block busy, so it wants many blocks.
  const int bytes = slots == 1                          ? (plan->is_staged ? 0 : 16)
                    : plan->is_staged || demands->scans ? target->line_bytes / 2
                                                        : target->line_bytes;
  plan->along[plan->order[0]].extent = plan->pin.width =
      is_pinned && pin->width ? pin->width : max_int(bytes / demands->element_size, 1);
}

static bool shape_flat(struct plan *plan, const struct target *target, const struct pin *pin,
                       const struct demands *demands) {
  const int overlap = overlap_along(demands, AXIS_Z);
  int threads = pin->threads ? pin->threads : 128, slots = pin->threads ? pin->slots : preferred_slots(demands);
  plan->shape_reason = slots * demands->element_size == target->widest_load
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
    shape_pieces(plan, target, pin, demands);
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
