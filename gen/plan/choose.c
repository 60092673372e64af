// Lowers each mapping that is worth trying as far as its price needs, and keeps the cheapest.
#include "graph/check.h"
#include "graph/indices.h"
#include "kernel/halos.h"
#include "lower/passes.h"
#include "plan/parameters.h"
#include "plan/planner.h"
#include "plan/price.h"

// A graph with more nodes gets only its first plans, and is split if those are poor.
enum { MOST_COMPARED_NODES = 4000 };

enum { MOST_STORAGES = 8, MOST_CARRIED = 24 };

static double time_in_groups(struct arena *arena, struct compiled trial, const struct pin *pin, struct values values,
                             int most_buffers) {
  schedule_steps(arena, &trial, values, most_buffers, &trial.program);
  plan_shape(&trial, pin);
  return price_of(&trial).time;
}

// Shared memory also shrinks the first-level cache, which no price knows.
static const double CLEAR_GAIN = 1.1;

// A group leaves in registers what the next one needs. So where a GPU's threads have pieces of columns, whose price
// knows both the registers and the shared memory, one group may pay even if it has many buffers. It is priced last,
// so the values are left with its steps.
static bool pays_as_one_group(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                              struct values values, int buffers) {
  if (!kernel->options.target->has_blocks || !shares_columns(&kernel->plan))
    return false;
  const double in_groups = time_in_groups(arena, *kernel, pin, values, MOST_STORAGES);
  return CLEAR_GAIN * time_in_groups(arena, *kernel, pin, values, buffers) < in_groups;
}

// Taking all the buffers as one group needs the fewest barriers, and suits a kernel that has few of them live at once.
// Others go in groups, which must be smaller where a very wide stencil needs a long tile.
static void find_steps(struct arena *arena, struct compiled *kernel, const struct pin *pin, struct values values) {
  int buffers = 1;
  for (int n = 0; n < values.count; n++)
    buffers += is_buffer(values.items[n]);
  for (int most_buffers = buffers; most_buffers > 0 && !kernel->plan.fits;
       most_buffers = most_buffers > MOST_STORAGES ? MOST_STORAGES : most_buffers / 2) {
    schedule_steps(arena, kernel, values, most_buffers, &kernel->program);
    const struct demands demands = kernel->program.demands;
    if (most_buffers <= MOST_STORAGES ||
        (demands.carried <= MOST_CARRIED &&
         (demands.storages <= MOST_STORAGES || pays_as_one_group(arena, kernel, pin, values, buffers))))
      plan_shape(kernel, pin);
  }
}

// Whether a plan that may exchange values has none to, or just those of the plan before it.
static bool exchanges_nothing_new(const struct plan *plan, const struct plan *earlier) {
  const int count = plan->graph.nodes.count;
  bool has_any = false;
  for (int id = 0; id < count; id++)
    has_any |= plan->storage[id] == STORAGE_EXCHANGED;
  return !has_any || (earlier->storage && earlier->reloads == plan->reloads &&
                      earlier->along[plan->order[0]].mapping == plan->along[plan->order[0]].mapping &&
                      earlier->graph.nodes.count == count &&
                      !memcmp(earlier->storage, plan->storage, (size_t)count * sizeof *plan->storage));
}

// Unless it has, reloading the inputs would change nothing.
static bool has_input_window(const struct plan *plan) {
  for (int stage = 0; stage < plan->stages.count; stage++)
    for (int id = 0; plan->stages.items[stage].has_window && id < plan->graph.nodes.count; id++)
      if (plan->stages.items[stage].has_window[id] && plan->graph.nodes.items[id]->input)
        return true;
  return false;
}

// Keeps the rivals in the order of their times, with the earlier first in a near tie. Gives whether this one leads.
static bool add_rival(struct arena *arena, struct rivals *rivals, struct rival rival) {
  PUSH(arena, rivals, rival);
  int n = rivals->count - 1;
  for (; n > 0 && is_faster(rival.time, rivals->items[n - 1].time); n--)
    rivals->items[n] = rivals->items[n - 1], rivals->items[n - 1] = rival;
  return n == 0;
}

// The dimension of which a GPU's thread may take several indices together, or NULL.
static const struct dimension *copied_dimension(const struct compiled *kernel) {
  if (kernel->interface.dimensions || !kernel->options.target->has_blocks)
    return deals_indices(kernel) ? kernel->graph.dimensions[first_of(kernel->interface.dimensions)] : NULL;
  for (int id = 0; id < kernel->resolved.nodes.count; id++) {
    const struct scope *own = kernel->resolved.nodes.items[id]->own;
    if (own && own->folded && own->takes_columns)
      return own->folded;
  }
  return NULL;
}

enum outcome { REFUSED, TOO_LARGE, PLANNED };

static enum outcome try_pin(struct arena *arena, struct compiled *kernel, const struct pin *pin, const char **refusal) {
  const struct plans plans = list_plans(arena, kernel, pin, refusal);
  struct compiled trial = *kernel;
  enum outcome outcome = REFUSED;
  struct rivals rivals = {0};
  bool has_windows = false;
  for (int n = 0; n < plans.count; n++) {
    struct plan *plan = &plans.items[n];
    const bool is_extra = outcome == PLANNED && kernel->plan.fits;
    if (is_extra && kernel->resolved.nodes.count > MOST_COMPARED_NODES && !streams(plan))
      break;
    if (!plan_storage(arena, kernel, plan)) {
      *refusal = "a thread cannot take its scans and loops in a few passes";
      continue;
    }
    has_windows |= has_input_window(plan);
    if (is_extra && has_patches(plan) && plan->reloads && !has_windows)
      continue;
    if (n > 0 && plan->least_exchanged && exchanges_nothing_new(plan, plan - 1))
      continue;
    struct values values;
    trial.plan = *plan;
    if (!lower_values(arena, &trial, &values)) {
      outcome = outcome == REFUSED ? TOO_LARGE : outcome;
      continue;
    }
    find_regions(arena, &trial.plan, values, &trial.program);
    find_steps(arena, &trial, pin, values);
    trial.plan.pin.indices = copied_dimension(kernel) ? kernel->copies : 0;
    const double time = trial.plan.fits && plans.count > 1 ? price_of(&trial).time : 0;
    if ((trial.plan.fits && add_rival(arena, &rivals, (struct rival){trial.plan.pin, time})) || outcome != PLANNED)
      *kernel = trial;
    outcome = PLANNED;
  }
  kernel->rivals = rivals.count ? (struct rivals){rivals.items + 1, rivals.count - 1, 0} : rivals;
  return outcome;
}

static bool choose_with_copies(struct context *context, struct compiled *kernel, int copies) {
  kernel->copies = copies;
  if (!resolve_indices(context, &kernel->graph, copies, &kernel->resolved))
    return false;
  const bool is_new = kernel->resolved.nodes.items != kernel->graph.nodes.items;
  if (is_new && (!check_graph(context, &kernel->resolved, kernel->name, "resolving indices") ||
                 !check_halos(context, &kernel->resolved)))
    return false;
  const struct pin *pin = &kernel->options.pin;
  const char *refusal = NULL;
  enum outcome outcome = try_pin(&context->arena, kernel, pin, &refusal);
  if (pin->schedule != SCHEDULE_AUTO && (outcome == REFUSED || (outcome == PLANNED && !kernel->plan.fits))) {
    const char *reason = outcome == REFUSED ? refusal : kernel->plan.shape_reason;
    outcome = try_pin(&context->arena, kernel, &(struct pin){0}, &refusal);
    kernel->plan.refusal = reason;
  }
  return outcome == PLANNED ||
         report_error(context, kernel->site, "use the tile schedule, or split the work between several kernels",
                      "the kernel '%s' would need more than the limit of %d values", kernel->name, MAX_VALUES);
}

// Several indices to a thread pay only where they have a field in common.
static int most_copies(const struct compiled *kernel) {
  const int most = deals_indices(kernel) ? 4 : 8; // only a fold's are certain to load their fields from memory again
  const struct dimension *copied = copied_dimension(kernel);
  for (int n = 0; n < kernel->interface.arguments.count && copied && !kernel->options.debug; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (!same_location(argument->location, NOWHERE) && !(dimensions_in(argument->format) & set_of(copied)))
      return copied->size == TD_ANY_SIZE ? most : min_int(copied->size, most);
  }
  return 1;
}

bool choose_plan(struct context *context, struct compiled *kernel) {
  const int pinned = kernel->options.target->has_blocks && (deals_indices(kernel) || !kernel->interface.dimensions)
                         ? kernel->options.pin.indices
                         : 0;
  if (!choose_with_copies(context, kernel, max_int(pinned, 1)))
    return false;
  for (const int most = pinned ? 0 : most_copies(kernel); kernel->copies < most;) {
    const int copies = min_int(kernel->copies < 4 ? kernel->copies + 1 : 2 * kernel->copies, most);
    struct compiled more = *kernel;
    if (copies * kernel->graph.nodes.count > MOST_COMPARED_NODES)
      break;
    if (!choose_with_copies(context, &more, copies))
      return false;
    if (!more.plan.fits || (more.plan.refusal && !kernel->plan.refusal) || spare_parameters(&more) < 0 ||
        price_of(&more).time >= price_of(kernel).time)
      break;
    *kernel = more;
  }
  return true;
}
