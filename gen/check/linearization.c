#include "check/linearization.h"

#include "check/reference.h"

#include <math.h>

static const struct compiled *kernel_of(const struct linearization *about, enum set_role role) {
  return about->loaded->kernels[role]->kernel;
}

// Adds a multiple of one array to another of the same field, at the points that both have.
static void add_overlap(struct array *to, const struct array *from, double factor) {
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(to); at++, array_advance(to, point)) {
    long long source[AXIS_COUNT];
    bool is_inside = true;
    FOR_EACH_AXIS (axis) {
      source[axis] = point[axis] - to->halo[axis][SIDE_LOW] + from->halo[axis][SIDE_LOW];
      is_inside &= source[axis] >= 0 && source[axis] < from->extent[axis];
    }
    if (is_inside)
      to->values[at] += factor * from->values[at / slice_size(to) * slice_size(from) + array_index(from, source)];
  }
}

static struct array zeros(const struct linearization *about, struct arena *arena, const struct compiled *kernel,
                          struct argument argument, bool has_halo) {
  if (!has_halo)
    memset(argument.halo, 0, sizeof argument.halo);
  struct array array = argument_shape(kernel, &about->state, &argument);
  array.values = NEW(arena, double, array_size(&array));
  return array;
}

static const struct array *state_of_input(const struct linearization *about, const char *name) {
  const struct interface *interface = &about->loaded->reader.interface;
  const struct argument *argument = find_argument(interface, name);
  return argument && is_read(argument) ? &about->state.arguments[argument - interface->arguments.items] : NULL;
}

// The problem for one of the three kernels: the state, with `factor` times each given array added to the argument that
// the array is for.
static struct problem problem_for(const struct linearization *about, struct arena *arena, enum set_role role,
                                  const struct array *given, double factor) {
  const struct compiled *kernel = kernel_of(about, role);
  const struct differentiated_list *list = role == ROLE_ADJOINT ? &about->set->outputs : &about->set->inputs;
  struct problem problem = about->state;
  problem.arguments = NEW(arena, struct array, kernel->interface.arguments.count);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (!is_read(argument))
      continue;
    problem.arguments[n] = zeros(about, arena, kernel, *argument, true);
    if (state_of_input(about, argument->name))
      add_overlap(&problem.arguments[n], state_of_input(about, argument->name), 1);
    for (int at = 0; given && at < list->count; at++)
      if (equal(list->items[at].names[role], argument->name))
        add_overlap(&problem.arguments[n], &given[at], factor);
  }
  return problem;
}

static struct array *call(struct linearization *about, enum set_role role, const struct array *given, double factor,
                          uint64_t jitter) {
  const struct compiled *kernel = kernel_of(about, role);
  const struct argument *arguments = kernel->interface.arguments.items;
  struct arena scratch = {0};
  const struct problem problem = problem_for(about, &scratch, role, given, factor);
  struct array *results = initial_results(&scratch, kernel, &problem);
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    if (!is_read(&arguments[n]))
      memset(results[n].values, 0, (size_t)array_size(&results[n]) * sizeof(double));
  about->was_refused |= reference_check(kernel, &problem) != TD_OK;
  const bool ran =
      !about->was_refused && (jitter ? reference_run(kernel, &problem, jitter, results)
                                     : call_kernel(about->context, about->loaded->kernels[role], &problem, 0, results));

  const struct differentiated_list *list = role == ROLE_ADJOINT ? &about->set->inputs : &about->set->outputs;
  struct array *found = ran ? NEW(about->arena, struct array, list->count) : NULL;
  for (int n = 0; found && n < list->count; n++) {
    const struct argument *argument = find_argument(&kernel->interface, list->items[n].names[role]);
    found[n] = zeros(about, about->arena, kernel, *argument, false);
    add_overlap(&found[n], &results[argument - arguments], 1);
  }
  arena_release(&scratch);
  return found;
}

struct array *call_value(struct linearization *about, const struct array *dx, double step, uint64_t jitter) {
  return call(about, ROLE_VALUE, dx, step, jitter);
}

struct array *call_tangent(struct linearization *about, const struct array *dx, uint64_t jitter) {
  return call(about, ROLE_TANGENT, dx, 1, jitter);
}

struct array *call_adjoint(struct linearization *about, const struct array *y_bar, uint64_t jitter) {
  return call(about, ROLE_ADJOINT, y_bar, 1, jitter);
}

bool has_short_loops(const struct linearization *about) {
  const struct compiled *kernel = kernel_of(about, ROLE_VALUE);
  struct arena scratch = {0};
  struct problem problem = problem_for(about, &scratch, ROLE_VALUE, NULL, 0);
  problem.loop_limit = (struct loop_limit){FEW_TURNS, 0};
  const bool ran = reference_compute(kernel, &problem, 0, initial_results(&scratch, kernel, &problem));
  arena_release(&scratch);
  return ran;
}

double mean_magnitude(const struct array *array) {
  double mean = 0;
  for (long long at = 0, count = 0; at < array_size(array); at++)
    if (isfinite(array->values[at]))
      mean += (fabs(array->values[at]) - mean) / (double)++count;
  return mean;
}

struct array *random_direction(struct linearization *about, uint64_t *seed, bool moves_zeros, bool *has_zeros) {
  const struct compiled *adjoint = kernel_of(about, ROLE_ADJOINT);
  struct array *dx = NEW(about->arena, struct array, about->set->inputs.count);
  for (int n = 0; n < about->set->inputs.count; n++) {
    const char *const *names = about->set->inputs.items[n].names;
    const struct argument *argument = find_argument(&adjoint->interface, names[ROLE_ADJOINT]);
    const struct array *state = state_of_input(about, names[ROLE_VALUE]);
    dx[n] = zeros(about, about->arena, adjoint, *argument, false);
    if (state)
      add_overlap(&dx[n], state, 1);
    const double mean = mean_magnitude(&dx[n]), for_zeros = !moves_zeros ? 0 : mean > 0 ? mean : 1;
    for (long long at = 0; at < array_size(&dx[n]); at++) {
      const double x = dx[n].values[at], size = x == 0 ? for_zeros : isfinite(x) ? x : 0;
      const double change = size * random_between(seed, 0.25, 1) * (random_bits(seed) % 2 ? 1 : -1);
      dx[n].values[at] = stored_value(about->is_single ? TD_F32 : TD_F64, change);
      *has_zeros |= state && x == 0;
    }
  }
  return dx;
}
