// Chooses how many threads a block has, and how many slots a thread.
#include "plan/architecture.h"
#include "plan/plan.h"

enum { REGISTER_BUDGET = 48 }; // for carried values; the rest hold indices and temporaries

static bool fits_shared_memory(int size, struct demands demands) {
  return demands.storages * (size + 2 * demands.margin) * demands.element_size <= STATIC_SHARED_BYTES;
}

// Sixteen bytes of each array to a thread keep enough loads in flight on an H100, even for a kernel that reads one
// array, and half that does for one with dozens. More gains nothing, and a kernel that carries many values does better
// with fewer, as more blocks then fit. Each thread pays once to hand in a total, so then it takes more.
static int preferred_slots(struct demands demands) {
  const int registers_per_slot = demands.carried * demands.element_size / 4;
  int slots = (demands.totals ? 64 : demands.arguments > 16 ? 8 : 16) / demands.element_size;
  while (slots > 1 && slots * registers_per_slot > REGISTER_BUDGET)
    slots--;
  return slots;
}

// On the CPU, threads times slots is the length of a line.
static bool plan_lines(struct plan *plan, const struct options *options, struct demands demands) {
  const int overlap = plan->marches ? 0 : demands.overlap;
  plan->threads = options->threads ? options->threads : 128;
  plan->slots = options->threads ? options->slots : max_int(64 / demands.element_size, overlap / 32 + 1);
  plan->shape_reason = "a line of 8 KB is a long enough run for memory";
  return plan->threads * plan->slots > overlap;
}

// Here `threads` is the most that a block may have; the launch picks the number from nz. Long pieces leave little to
// pass between threads, but a costly kernel gains nothing from them.
static void plan_columns(struct plan *plan, const struct options *options, struct demands demands) {
  enum { PIECE_BYTES = 64, COSTLY = 150 };
  const bool is_pinned = options->schedule == SCHEDULE_COLUMNS && options->threads;
  int slots = demands.cost > COSTLY ? 1 : PIECE_BYTES / demands.element_size;
  // Each collective takes time for every piece, so with several, long pieces are worth more than threads.
  const bool has_several = demands.collectives > 2;
  const int budget = (has_several ? 4 : 2) * REGISTER_BUDGET;
  while (slots > 1 && slots * demands.carried * demands.element_size / 4 > budget)
    slots /= 2;
  // One slot fewer lets a third block of a solve in f64 fit on a multiprocessor, at up to 140 levels.
  slots -= demands.solves && !plan->stages && slots * demands.element_size == PIECE_BYTES && demands.element_size == 8;
  plan->slots = is_pinned ? options->slots : slots;
  plan->threads = is_pinned ? options->threads : slots > 2 && !has_several ? 512 : 256;
  plan->shape_reason = demands.cost > COSTLY
                           ? "a costly kernel needs many threads, not long pieces"
                           : "long pieces leave little to pass between threads, as far as registers allow";
  // All the columns of a block wait for the one with the most turns, so a costly kernel takes few. Where levels are
  // adjacent, the width does not matter to memory. A scan keeps one warp of a block busy, so it wants many blocks.
  const int bytes = slots == 1 ? (plan->stages ? 0 : 16) : plan->stages || demands.scans ? LINE_BYTES / 2 : LINE_BYTES;
  plan->width = options->width ? options->width : max_int(bytes / demands.element_size, 1);
}

// Several points along the rows make loads wide, and more along the axes that are shifted share loads and fluxes. A
// costly kernel has registers for only four points, and with all of them at one level it tests for the walls there
// once. One that is mostly loads has registers for one or two, and gains most from their being in different rows.
static void choose_box(struct plan *plan, const struct interface *interface, struct demands demands) {
  enum { COSTLY = 100, MANY_LOADS = 25 };
  const bool is_costly = demands.cost > COSTLY, shifts_second = interface->is_shifted[plan->order[1]];
  const bool takes_third = interface->is_shifted[plan->order[2]] && !(is_costly && shifts_second);
  plan->spread = takes_third || !interface->has_axis[plan->order[1]] ? 2 : 1;
  plan->box[0] = plan->box[plan->spread] = 2;
  plan->box[3 - plan->spread] = 1;
  plan->shape_reason = is_costly ? "a costly kernel has registers for four points"
                                 : "neighbouring points share their loads, and make them wide";
  const bool has_many_values = demands.carried * demands.element_size > 200;
  if (demands.carried > MANY_LOADS && demands.cost < 6 * demands.carried) {
    plan->box[0] = 1;
    plan->box[plan->spread] = has_many_values ? 1 : 2;
    plan->shape_reason =
        has_many_values ? "its many loads leave registers for one point"
                        : "its many loads leave registers for two points, which share most if they are in two rows";
  } else if (has_many_values) {
    plan->box[plan->spread] = 1;
    plan->shape_reason = "its many values leave registers for two points";
  } else if (!is_costly && shifts_second) {
    const bool is_light = takes_third && demands.carried <= MANY_LOADS / 2;
    plan->box[1] *= 2;
    plan->box[0] = is_light ? WIDEST_LOAD_BYTES / demands.element_size : 2;
    plan->spread = takes_third ? 0 : 1;
    // A light stencil in f64 waits for memory alone, and gains more from twice the threads than from a second plane.
    if (is_light && demands.element_size == 8)
      plan->box[2] = 1;
  }
  plan->threads =
      plan->box[0] * plan->box[1] * plan->box[2] > 4 || demands.carried > MANY_LOADS || is_costly ? 128 : 256;
}

static void plan_box(struct plan *plan, const struct options *options, const struct interface *interface,
                     struct demands demands) {
  choose_box(plan, interface, demands);
  if (options->schedule == SCHEDULE_BOX && options->threads) {
    memcpy(plan->box, options->box, sizeof plan->box);
    plan->threads = options->threads;
  }
  const bool can_be_wide = !options->debug && plan->order[0] == layout_axis(options, 0) && plan->order[0] != AXIS_Z;
  for (; plan->box[0] > (can_be_wide ? WIDEST_LOAD_BYTES / demands.element_size : 1); plan->box[0] /= 2)
    plan->box[plan->spread ? plan->spread : 1 + (plan->box[1] > plan->box[2])] *= 2;
  plan->slots = plan->box[0] * plan->box[1] * plan->box[2];
  plan->least_blocks =
      plan->spread == 0 && plan->box[0] * demands.element_size == WIDEST_LOAD_BYTES; // as in a march, below
  plan->planes = demands.planes ? demands.planes + demands.arguments * (plan->box[2] - 1) : 0;
}

// The columns at both edges of a sheet or a ribbon, which it computes but does not own.
static int lost_along(struct demands demands, enum axis axis) {
  return demands.beside[axis][SIDE_LOW] + demands.beside[axis][SIDE_HIGH];
}

static int comfortable_blocks(const struct plan *plan) {
  return max_int(MULTIPROCESSOR_REGISTERS / COMFORTABLE_REGISTERS / plan->threads, 1);
}

// A warp across, so that loads are whole lines; and enough rows that the edges are a small part.
static bool plan_sheet(struct plan *plan, const struct options *options, const struct interface *interface,
                       struct demands demands) {
  const bool is_pinned = options->schedule == SCHEDULE_SHEET && options->threads;
  const int lost_columns = lost_along(demands, column_axis(options)),
            lost_rows = lost_along(demands, row_axis(options));
  const bool has_rows = interface->has_axis[row_axis(options)];
  plan->threads = is_pinned ? options->threads : has_rows ? 256 : 128;
  plan->prefetches = true;
  plan->slots = is_pinned ? options->slots : has_rows ? WIDEST_LOAD_BYTES / demands.element_size : 1;
  while (!is_pinned && plan->slots > 1 && estimate_registers(plan, demands) > COMFORTABLE_REGISTERS)
    plan->slots /= 2;
  plan->least_blocks = estimate_registers(plan, demands) > COMFORTABLE_REGISTERS ? 1 : comfortable_blocks(plan);
  plan->shape_reason = has_rows ? "the more rows that registers allow, the smaller a part the overlap is"
                                : "its fields have only one row";
  plan->width = options->width ? options->width : lost_rows ? WARP_THREADS : plan->threads;
  const int rows = plan->threads / plan->width * plan->slots, margin = lost_rows * plan->width + lost_columns;
  return lost_columns * (is_pinned ? 1 : 4) < plan->width && lost_rows * (is_pinned ? 1 : 2) < rows &&
         2 * demands.storages * (plan->slots * plan->threads + 2 * margin) * demands.element_size <=
             STATIC_SHARED_BYTES;
}

// A thread computes the rows at the edges too, and needs four of its own for them to be a small part. Unless it is
// asked for, a ribbon must leave room for as many threads as a sheet would.
static bool plan_ribbon(struct plan *plan, const struct options *options, struct demands demands) {
  enum { OWN_ROWS = 4 };
  const bool is_asked = options->schedule == SCHEDULE_RIBBON, is_pinned = is_asked && options->threads;
  const int lost_columns = lost_along(demands, column_axis(options)),
            lost_rows = lost_along(demands, row_axis(options));
  plan->threads = is_pinned ? options->threads : 256;
  plan->slots = is_pinned ? options->slots : OWN_ROWS + lost_rows;
  plan->prefetches = true;
  plan->shape_reason = "with four rows to a thread, a warp needs no barrier and computes little twice";
  const bool is_comfortable = lost_rows < plan->slots && estimate_registers(plan, demands) <= COMFORTABLE_REGISTERS;
  plan->least_blocks = is_comfortable ? comfortable_blocks(plan) : 1;
  return !demands.nests && lost_rows < plan->slots &&
         (is_asked || (is_comfortable && lost_rows == 1 && lost_columns <= 1));
}

static bool choose_shape(struct plan *plan, const struct options *options, const struct interface *interface,
                         struct demands demands) {
  if (plan->schedule == SCHEDULE_SHEET)
    return plan_sheet(plan, options, interface, demands);
  if (plan->schedule == SCHEDULE_RIBBON)
    return plan_ribbon(plan, options, demands);
  if (plan->schedule == SCHEDULE_BOX) {
    plan_box(plan, options, interface, demands);
    return true;
  }
  if (plan->owns_columns) {
    plan_columns(plan, options, demands);
    return true;
  }
  if (options->for_cpu)
    return plan_lines(plan, options, demands);
  plan->threads = options->threads ? options->threads : plan->marches ? 64 : 128;
  plan->slots = options->threads ? options->slots : preferred_slots(demands);
  plan->shape_reason = plan->slots * demands.element_size == WIDEST_LOAD_BYTES
                           ? "16 bytes of each array to a thread keep enough loads in flight"
                       : demands.totals ? "each thread pays once to hand in its total"
                                        : "its many values or arrays leave room for no more slots";
  // A march has no barrier to hold its loads together. Unless it is told that one block to a multiprocessor will do,
  // the assembler saves registers by issuing them one by one.
  plan->least_blocks = plan->marches;
  // One level's loads are too few to hide the wait for memory. So it asks for the next level's, and keeps to its
  // registers, which leaves room for more threads.
  plan->prefetches = plan->marches && plan->slots == 1 && estimate_registers(plan, demands) <= COMFORTABLE_REGISTERS;
  if (plan->prefetches)
    plan->least_blocks = comfortable_blocks(plan);
  if (plan->marches)
    return true;
  if (!options->threads) {
    while (plan->slots > 1 && !fits_shared_memory(plan->threads * plan->slots, demands))
      plan->slots--;
    // A wide stencil needs a long tile, or most of it would be overlap.
    while (plan->threads * plan->slots < 8 * demands.overlap && plan->threads < MOST_THREADS &&
           fits_shared_memory((plan->threads + WARP_THREADS) * plan->slots, demands))
      plan->threads += WARP_THREADS;
    while (plan->threads * plan->slots < 2 * demands.overlap &&
           fits_shared_memory(plan->threads * (plan->slots + 1), demands))
      plan->slots++;
  }
  const int size = plan->threads * plan->slots;
  return fits_shared_memory(size, demands) && size - demands.overlap >= size / 8;
}

bool plan_shape(struct plan *plan, const struct options *options, const struct interface *interface,
                struct demands demands) {
  const bool fits = choose_shape(plan, options, interface, demands);
  if (options->threads == plan->threads && options->schedule == plan->schedule)
    plan->shape_reason = "the schedule option pins it";
  return fits;
}

int estimate_registers(const struct plan *plan, struct demands demands) {
  const int indices_and_temporaries = 32, addresses = plan->schedule == SCHEDULE_MARCH ? demands.arguments * 3 / 2 : 0;
  const int slots = plan->schedule == SCHEDULE_BOX      ? (plan->slots + 1) / 2       // which share their loads
                    : plan->schedule == SCHEDULE_RIBBON ? max_int(plan->slots - 1, 1) // an edge needs few values
                                                        : plan->slots;
  const int windowed = demands.windowed * (is_sheet_or_ribbon(plan) ? slots : 1);
  return indices_and_temporaries + addresses + (demands.carried * slots + windowed) * demands.element_size / 4;
}

const char *pinning_option(struct arena *arena, const struct plan *plan) {
  if (plan->schedule == SCHEDULE_BOX)
    return arena_printf(arena, "box:%dx%dx%dx%d", plan->threads, plan->box[0], plan->box[1], plan->box[2]);
  return arena_printf(arena, plan->owns_columns || plan->schedule == SCHEDULE_SHEET ? "%s:%dx%dx%d" : "%s:%dx%d",
                      schedule_name(plan->schedule), plan->threads, plan->slots, plan->width);
}
