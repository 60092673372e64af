#include "check/problem.h"

#include "graph/heights.h"

#include <math.h>

static const double MOST_POINTS = 0x1p36;

dimension_set free_dimensions(const struct compiled *kernel) {
  dimension_set set = 0;
  FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
    set |= kernel->graph.dimensions[number]->size == TD_ANY_SIZE ? set_of(kernel->graph.dimensions[number]) : 0;
  }
  return set;
}

const char *describe_size(struct arena *arena, const struct compiled *kernel, const struct problem *problem) {
  struct text sizes = {.arena = arena};
  const dimension_set set = free_dimensions(kernel);
  FOR_EACH_DIMENSION (number, set) {
    text_add_item(&sizes, ", ",
                  arena_printf(arena, "%s = %lld", kernel->graph.dimensions[number]->name, problem->sizes[number]));
  }
  return arena_printf(arena, "%lld,%lld,%lld%s%s", problem->cells[AXIS_X], problem->cells[AXIS_Y],
                      problem->cells[AXIS_Z], set ? " with " : "", text_string(&sizes));
}

double stored_value(td_precision type, double value) {
  if (!is_integer(type))
    return type == TD_F32 ? (float)value : value;
  const double whole = nearbyint(value) + 0.0; // an integer has no -0
  return whole >= least_of(type) && whole <= greatest_of(type) ? whole : type == TD_I32 ? INT32_MIN : UINT8_MAX;
}

struct array array_shape(const struct compiled *kernel, const long long cells[AXIS_COUNT], struct location location) {
  struct array array = {0};
  FOR_EACH_AXIS (axis) {
    array.extent[axis] = graph_points(&kernel->graph, location, axis, cells[axis]);
  }
  return array;
}

struct array argument_shape(const struct compiled *kernel, const struct problem *problem,
                            const struct argument *argument) {
  struct array array = array_shape(kernel, problem->cells, argument->location);
  array.format = argument->format;
  for (int n = 0; n < array.format.rank; n++)
    array.size[n] = size_of(problem, array.format.dimensions[n]);
  memcpy(array.halo, argument->halo, sizeof array.halo);
  FOR_EACH_AXIS (axis) {
    array.extent[axis] += array.halo[axis][SIDE_LOW] + array.halo[axis][SIDE_HIGH];
  }
  return array;
}

struct array *initial_results(struct arena *arena, const struct compiled *kernel, const struct problem *problem) {
  struct array *results = NEW(arena, struct array, kernel->interface.arguments.count);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (!is_written(argument))
      continue;
    results[n] = argument_shape(kernel, problem, argument);
    results[n].values = NEW(arena, double, array_size(&results[n]));
    for (long long at = 0; at < array_size(&results[n]); at++) {
      const double old = is_read(argument) ? problem->arguments[n].values[at] : NAN;
      results[n].values[at] = stored_value(type_of(kernel, argument), old);
    }
  }
  return results;
}

bool problem_is_empty(const struct compiled *kernel, const long long cells[AXIS_COUNT]) {
  FOR_EACH_AXIS (axis) {
    if (kernel->interface.domain.on[axis] != '-' && cells[axis] == 0)
      return true;
  }
  return false;
}

bool check_cells(struct context *context, const struct compiled *kernel, const long long cells[AXIS_COUNT]) {
  double points = 1;
  FOR_EACH_AXIS (axis) {
    const int most = axis == AXIS_Z ? TD_MAX_LEVELS : TD_MAX_COLUMNS, least = kernel->walls.least_cells[axis];
    if (cells[axis] > most)
      return report_failure(context, "n%c is %lld, which is more than the limit of %d", axis_letter(axis), cells[axis],
                            most);
    if (!kernel->interface.has_axis[axis])
      continue;
    if (cells[axis] < least && !problem_is_empty(kernel, cells))
      return report_failure(
          context, "the kernel '%s' needs n%c of at least %d, but n%c is %lld, which leaves '%s' undefined",
          kernel->name, axis_letter(axis), least, axis_letter(axis), cells[axis],
          kernel->walls.least_for[axis] ? kernel->walls.least_for[axis] : kernel->graph.outputs[0].name);
    points *= (double)cells[axis] + 1;
  }
  return points <= MOST_POINTS ||
         report_failure(context, "%.3g points are more than the limit of %.3g", points, MOST_POINTS);
}

bool check_extents(struct context *context, const struct compiled *kernel, const struct problem *problem) {
  const bool is_single = kernel->options.arithmetic.single;
  const int most = is_single ? TD_MAX_SINGLE_EXTENT : TD_MAX_EXTENT;
  FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
    const struct dimension *dimension = kernel->graph.dimensions[number];
    if (size_of(problem, dimension) > most)
      return report_failure(context, "the dimension '%s' has the size %lld, which is more than the limit of %d%s",
                            dimension->name, size_of(problem, dimension), most, is_single ? " for an f32 kernel" : "");
  }
  return true;
}

bool check_problem(struct context *context, const struct compiled *kernel, const struct problem *problem) {
  if (!check_cells(context, kernel, problem->cells) || !check_extents(context, kernel, problem))
    return false;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const struct array shape = argument_shape(kernel, problem, argument);
    double points = shape.format.rank ? fmax((double)slice_size(&shape), 1) : 0;
    for (int place = 0; place < shape.format.rank; place++)
      points *= fmax((double)shape.size[place], 1);
    if (points > MOST_POINTS)
      return report_failure(context, "'%s' would have %.3g points, which is more than the limit of %.3g",
                            argument->name, points, MOST_POINTS);
  }
  return true;
}

const double *levels_as_stored(struct arena *arena, const struct compiled *kernel, const double *rising,
                               long long count) {
  if (!rising || !kernel->options.is_top_down)
    return rising;
  double *falling = NEW(arena, double, count);
  for (long long k = 0; k < count; k++)
    falling[k] = rising[count - 1 - k];
  return falling;
}

td_grid_spec grid_spec_of(struct arena *arena, const struct compiled *kernel, const struct problem *problem,
                          td_memory memory) {
  td_topology topology[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    topology[axis] = kernel->graph.periodic[axis] ? TD_PERIODIC : kernel->graph.has_halo[axis] ? TD_HALO : TD_BOUNDED;
  }
  const struct interface *interface = &kernel->interface;
  return (td_grid_spec){
      .nx = problem->cells[AXIS_X],
      .ny = problem->cells[AXIS_Y],
      .nz = problem->cells[AXIS_Z],
      .x = topology[AXIS_X],
      .y = topology[AXIS_Y],
      .z = topology[AXIS_Z],
      .z_f = levels_as_stored(arena, kernel, problem->z_f, problem->cells[AXIS_Z] + 1),
      .dx = problem->dx,
      .dy = problem->dy,
      .x0 = problem->x0,
      .y0 = problem->y0,
      .layout = kernel->options.layout,
      .memory = memory,
      .halo = {widest_halo(interface, AXIS_X), widest_halo(interface, AXIS_Y), widest_halo(interface, AXIS_Z)}};
}

bool is_heights(const struct compiled *kernel, const struct argument *argument) {
  return kernel->options.heights_vary && equal(argument->name, HEIGHTS_NAME);
}

bool is_top_height(const struct compiled *kernel, const struct argument *argument) {
  return kernel->options.heights_vary && kernel->graph.periodic[AXIS_Z] && equal(argument->name, TOP_HEIGHT_NAME);
}
