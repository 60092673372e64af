// Gives a sweep or a box its shape: the pinned one, or else the best that search.c finds.
#include "plan/patches.h"

#include "plan/price.h"

// The most numbers that one vector load can take. A host gives all its fields the widest halo, so that halo should be
// whole vectors. Vectors of two may start in an odd halo, since a row then has an even number of halo points. Wider
// vectors that start in a halo gain nothing.
int widest_load(const struct compiled *kernel) {
  const struct options *options = &kernel->options;
  const enum axis first = kernel->plan.order[0];
  if (options->debug || first != layout_axis(options, 0))
    return 1;
  const int halo = max_int(needed_halo(kernel, first), 0), step = halo % 2 && kernel->graph.has_halo[first] ? 2 : halo;
  const int bits = options->target->widest_load / kernel->program.demands.item_size | step;
  return bits & -bits;
}

// Sets the shape of the variant with scalar loads. Loading neighbouring points one by one wastes the first-level cache,
// so in that variant a thread takes its points along another axis.
static void narrow(const struct compiled *kernel, struct plan *plan) {
  struct axis_plan *first = &plan->along[plan->order[0]], *second = &plan->along[plan->order[1]],
                   *third = &plan->along[plan->order[2]];
  FOR_EACH_AXIS (axis) {
    plan->along[axis].narrow_unroll = plan->along[axis].unroll;
  }
  if (first->is_spread || plan->width == 1 || overlap_at(kernel, 0) || overlap_at(kernel, 1))
    return;
  const bool is_box = third->mapping != MAP_SERIAL;
  for (first->narrow_unroll = 1; first->narrow_unroll * second->narrow_unroll * third->narrow_unroll <
                                 min_int(slot_count(plan), is_box ? 32 / kernel->program.demands.item_size : 4);) {
    const bool takes_second =
        is_shifted(kernel, 1) && !(is_box && is_shifted(kernel, 2) && third->narrow_unroll < second->narrow_unroll);
    if (!takes_second && third->is_whole)
      break;
    (takes_second ? second : third)->narrow_unroll *= 2;
  }
}

// The usual length of a stretch. A stretch starts by loading the planes that the previous stretch ends with. Planes
// that hold whole columns are small, so they are still in the cache, and short stretches keep the blocks close together
// in memory. Horizontal planes are too large for that, so their stretches are longer, unless prefetches crowd the cache
// anyway. Barriers and totals make the start of a stretch dearer.
static int usual_stretch(const struct compiled *kernel) {
  enum { LONG = 32, LONGEST = 64 };
  const struct plan *plan = &kernel->plan;
  const struct demands *demands = &kernel->program.demands;
  const int depth = max_int(pass_depth(kernel), 2);
  const int stretch = depth * (demands->barriers ? 8 : serial_axis(plan) != AXIS_Z ? 4 : plan->ahead ? 8 : 16);
  const int least = serial_axis(plan) == AXIS_Z && !is_shifted(kernel, 0) && !is_shifted(kernel, 1) ? LONGEST
                    : demands->barriers || demands->totals                                          ? LONG
                                                                                                    : 0;
  return max_int(min_int(stretch, max_int(LONGEST, 4 * depth)), least);
}

const char *take_shape(struct compiled *kernel, const struct pin *shape) {
  struct plan *plan = &kernel->plan;
  const struct target *target = kernel->options.target;
  const struct demands *demands = &kernel->program.demands;
  struct axis_plan *first = &plan->along[plan->order[0]], *third = &plan->along[plan->order[2]];
  for (int place = 0; place < AXIS_COUNT; place++)
    plan->along[plan->order[place]].unroll = shape->points[place];
  plan->threads = shape->threads;
  plan->width = min_int(first->unroll, widest_load(kernel));
  plan->ahead = third->mapping == MAP_SERIAL ? shape->details[DETAIL_AHEAD] : 0;
  plan->least_blocks = shape->details[DETAIL_BLOCKS];
  first->is_spread = !is_shifted(kernel, 0) && first->mapping != MAP_LANES;
  first->extent = first->mapping == MAP_LANES ? target->lanes : shape->details[DETAIL_ACROSS];
  if (!first->extent)
    first->extent = is_shifted(kernel, 1) ? target->lanes : demands->storages ? plan->threads : 0;
  // Folding is for a grid with one row, where a plane is a single column and cannot fill a block.
  plan->along[plan->order[1]].is_folded = plan->order[0] == AXIS_Z && third->mapping == MAP_SERIAL &&
                                          !is_shifted(kernel, 1) && plan->order[1] == row_axis(&kernel->options) &&
                                          shape->points[1] == 1 && !demands->barriers && first->mapping != MAP_LANES;

  third->extent = third->mapping != MAP_SERIAL || third->is_whole ? 0
                  : shape->details[DETAIL_STRETCH]                ? shape->details[DETAIL_STRETCH]
                                                                  : usual_stretch(kernel);
  plan->unrolls_start = !third->is_whole && pass_depth(kernel) * kernel->program.values.count <= 4000 * third->unroll;
  narrow(kernel, plan);
  if ((demands->columns && slot_count(plan) > 1) || (third->is_whole && third->unroll > 1))
    return "a thread that takes whole columns has fewer points";
  if (plan->is_staged && plan->threads * (target->lanes + 3) * demands->element_size > target->shared_bytes)
    return "its fields would not pass through shared memory with so many threads";
  if (2 * demands->storages * slot_count(plan) * plan->threads * demands->element_size > target->shared_bytes)
    return "what its threads share does not fit in shared memory";
  if (first->extent && (lost_points(demands, plan) >= first->extent * first->unroll ||
                        overlap_at(kernel, 1) >= plan->threads / first->extent * shape->points[1]))
    return "its blocks would be all overlap";
  return NULL;
}

// Translates a pin of `march`, `sheet`, `ribbon` or `inline` into a sweep's shape. A ribbon's slots include one row at
// its edge.
static struct pin shape_of_pin(const struct compiled *kernel, const struct pin *pin) {
  if (pin->schedule == SCHEDULE_SWEEP || pin->schedule == SCHEDULE_BOX)
    return *pin;
  struct pin shape = {.threads = pin->threads, .points = {1, 1, 1}};
  const bool has_rows = pin->schedule == SCHEDULE_SHEET || pin->schedule == SCHEDULE_RIBBON;
  shape.points[has_rows ? 1 : 2] = max_int(pin->slots - (pin->schedule == SCHEDULE_RIBBON && is_shifted(kernel, 1)), 1);
  shape.details[DETAIL_ACROSS] = pin->width;
  shape.details[DETAIL_AHEAD] = has_rows || pin->slots == 1;
  shape.details[DETAIL_BLOCKS] = has_rows ? max_int(kernel->options.target->busy_threads / pin->threads, 1) : 1;
  return shape;
}

static void name_shape(struct plan *plan, struct pin shape) {
  plan->pin = shape;
  plan->pin.schedule = serial_axis(plan) == AXIS_COUNT ? SCHEDULE_BOX : SCHEDULE_SWEEP;
  plan->pin.along = (char)(serial_axis(plan) == AXIS_COUNT ? 0 : axis_letter(serial_axis(plan)));
  plan->pin.details[DETAIL_SHARE] = plan->least_exchanged;
  plan->pin.details[DETAIL_LANES] = plan->along[plan->order[0]].mapping == MAP_LANES;
  plan->pin.details[DETAIL_RELOAD] = plan->reloads;
}

bool shape_patches(struct compiled *kernel, const struct pin *pin) {
  struct plan *plan = &kernel->plan;
  const struct search search =
      pin->threads ? (struct search){.best = shape_of_pin(kernel, pin)} : search_shapes(kernel);
  const char *refusal = take_shape(kernel, &search.best);
  plan->shape_reason = refusal ? refusal : "it has the lowest estimated time";
  name_shape(plan, search.best);
  return !refusal;
}
