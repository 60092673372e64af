#include "check/reference.h"

#include "check/interpreter.h"

#include <assert.h>
#include <float.h>
#include <math.h>

// The offset of the array's slice at the present indices.
static long long slice_start(const struct interpreter *run, const struct array *array) {
  long long slice = 0;
  for (int n = array->format.rank - 1; n >= 0; n--)
    slice = slice * array->size[n] + run->index[array->format.dimensions[n]->number];
  return slice ? slice * slice_size(array) : 0;
}

static inline long long place_in_slab(const struct interpreter *run, const struct slab *slab,
                                      const long long point[AXIS_COUNT]) {
  const long long *stride = slab->stride;
  const long long at = point[AXIS_X] * stride[AXIS_X] + point[AXIS_Y] * stride[AXIS_Y] + point[AXIS_Z] * stride[AXIS_Z];
  return slab->array.format.rank ? at + slice_start(run, &slab->array) : at;
}

struct sample sample(const struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]) {
  const struct slab *slab = &run->slabs[node->id];
  const long long at = place_in_slab(run, slab, point);
  return (struct sample){slab->array.values[at], slab->undefined[at]};
}

// The magnitude of the largest term that went into the node's values. Where terms cancel, the rounding error is in
// proportion to this, and not to the result.
static double largest_term(const struct interpreter *run, const struct node *node) {
  const bool passes_on = node->op == OP_ADD || node->op == OP_SUB || node->op == OP_NEG || node->op == OP_MIN ||
                         node->op == OP_MAX || node->op == OP_WHERE || node->op == OP_SHIFT ||
                         node->op == OP_PIECEWISE || node->op == OP_SOUND || node->op == OP_DEFINED_OR;
  double term = run->slabs[node->id].largest;
  for (int n = 0; n < node->arg_count && (passes_on || node->op == OP_MUL || node->op == OP_CHAIN); n++)
    term =
        fmax(term, run->slabs[node->args[n]->id].terms * (passes_on ? 1 : run->slabs[node->args[1 - n]->id].largest));
  return term;
}

void put_sample(const struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT],
                struct sample sample) {
  struct slab *slab = &run->slabs[node->id];
  const long long at = place_in_slab(run, slab, point);
  slab->array.values[at] = rounded(run->kernel->options.arithmetic, sample.value);
  slab->undefined[at] = (unsigned char)sample.undefined;
  if (sample.undefined)
    slab->undefined_in_column[column_of(slab, point)] |= (unsigned char)sample.undefined;
  if (!run->jitter)
    return;
  slab->largest = fabs(sample.value) > slab->largest ? fabs(sample.value) : slab->largest;
  slab->terms = largest_term(run, node);
  slab->has_fraction |= fabs(sample.value) > 0x1p16 || fabs(sample.value - floor(sample.value)) > 0;
}

static double center_height(const struct problem *problem, long long k) {
  return problem->z_c ? problem->z_c[k] : (problem->z_f[k] + problem->z_f[k + 1]) / 2;
}

static double spacing(const struct interpreter *run, bool at_face, long long k) {
  const double *z_f = run->problem->z_f;
  const long long nz = run->problem->cells[AXIS_Z];
  if (!at_face)
    return z_f[k + 1] - z_f[k];
  if (k > 0 && k < nz)
    return center_height(run->problem, k) - center_height(run->problem, k - 1);
  const double lowest = z_f[1] - z_f[0], highest = z_f[nz] - z_f[nz - 1];
  return run->kernel->written.periodic[AXIS_Z] ? (lowest + highest) / 2 : k == 0 ? lowest : highest;
}

// The height or the spacing at level k, which may be in a halo. A halo's levels are as thick as the nearest real one.
static double vertical_geometry(const struct interpreter *run, const struct input *part, long long k) {
  const double *z_f = run->problem->z_f;
  const long long nz = run->problem->cells[AXIS_Z];
  if (!z_f)
    return NAN;
  const bool at_face = part->location.on[AXIS_Z] == 'f';
  const long long last = nz - !at_face, nearest = k < 0 ? 0 : k > last ? last : k;
  if (part->measure != MEASURE_POSITION)
    return spacing(run, at_face, nearest);
  const double height = at_face ? z_f[nearest] : center_height(run->problem, nearest);
  return k == nearest ? height : height + (double)(k - nearest) * spacing(run, false, k < 0 ? 0 : nz - 1);
}

static double geometry(const struct interpreter *run, const struct input *part, long long k) {
  const struct problem *problem = run->problem;
  if (part->measure == MEASURE_SIZE)
    return (double)problem->cells[part->axis];
  if (part->measure == MEASURE_ORIGIN)
    return part->axis == AXIS_X ? problem->x0 : problem->y0;
  const double length = part->axis == AXIS_Z   ? vertical_geometry(run, part, k)
                        : part->axis == AXIS_X ? problem->dx
                                               : problem->dy;
  return part->measure == MEASURE_INVERSE_SPACING ? 1 / length : length;
}

// A random relative error of up to twice the precision's epsilon.
static double noise(struct interpreter *run) {
  return random_between(&run->jitter, -2, 2) * (run->kernel->options.arithmetic.single ? FLT_EPSILON : DBL_EPSILON);
}

// Positions count half cells from the low wall: faces are even, and centers odd.
static struct sample shifted(struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]) {
  const long long length = 2 * run->cells[node->axis];
  long long position = 2 * point[node->axis] + (node->location.on[node->axis] == 'c') + node->half_cells;
  if (run->kernel->written.periodic[node->axis])
    position = (position % length + length) % length;
  const bool is_beyond = position < 0 || position > length;
  long long source[AXIS_COUNT] = {point[AXIS_X], point[AXIS_Y], point[AXIS_Z]};
  source[node->axis] = is_beyond ? 0 : position / 2;
  struct sample result = sample(run, node->args[0], source);
  if (is_beyond) // a plane that another axis leaves undefined continues beyond this wall
    return (struct sample){NAN, result.undefined | 1U << node->axis};
  // On a short periodic axis, two shifts can reach the same point. A kernel computes it twice, and may round the two
  // results differently.
  if (run->jitter && run->kernel->written.periodic[node->axis] &&
      length <= 4LL * run->kernel->walls.reach[node->axis] && node->args[0]->arg_count > 0)
    result.value += noise(run) * run->slabs[node->args[0]->id].terms;
  return result;
}

static struct sample pieced(const struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]) {
  const long long from_low = point[node->axis],
                  from_high = run->slabs[node->id].array.extent[node->axis] - 1 - from_low;
  const bool near_low = from_low < piece_count(node, SIDE_LOW), near_high = from_high < piece_count(node, SIDE_HIGH);
  const bool is_high =
      near_high && (!near_low || from_high < from_low || (from_high == from_low && node->side == SIDE_HIGH));
  struct sample result = sample(run,
                                is_high    ? piece(node, SIDE_HIGH, (int)from_high)
                                : near_low ? piece(node, SIDE_LOW, (int)from_low)
                                           : node->args[0],
                                point);
  for (int n = 0; n < node->arg_count; n++) // another axis leaves whole planes undefined, whichever piece is chosen
    result.undefined |= sample(run, node->args[n], point).undefined & ~(1U << node->axis);
  return result;
}

// Adds a random error, unless the node depends only on indices and constants, as k + 1 does.
static double jittered(struct interpreter *run, const struct node *node, double number) {
  return run->slabs[node->id].has_input ? number * (1 + noise(run)) : number;
}

// Whether the node cannot round, as a sum or a product of small whole numbers cannot. Such a node gets no jitter, since
// jitter in a computed index would let a wrong index pass as rounding.
static bool is_exact(const struct interpreter *run, const struct node *node) {
  bool is_whole = node->op == OP_ADD || node->op == OP_SUB || node->op == OP_NEG || node->op == OP_MUL;
  for (int n = 0; n < node->arg_count; n++)
    is_whole &= !run->slabs[node->args[n]->id].has_fraction;
  return is_whole || node->op == OP_MIN || node->op == OP_MAX || node->op == OP_FLOOR || node->op == OP_CEIL;
}

double without_jitter(const struct interpreter *run, double number) {
  const double noise = 16 * (run->kernel->options.arithmetic.single ? FLT_EPSILON : DBL_EPSILON) * number;
  return run->jitter && fabs(number - round(number)) <= noise ? round(number) : number;
}

double operate(struct interpreter *run, const struct node *node, enum op op, double a, double b) {
  const double result = op_evaluate(op, run->kernel->options.arithmetic.single, a, b, 0);
  return run->jitter && op != OP_MIN && op != OP_MAX ? jittered(run, node, result) : result;
}

// The GPU's result for a fast division. Apart from rounding, it differs only if the divisor is subnormal or huge.
static double divide_fast(bool is_single, double a, double b, double quotient) {
  const double least = is_single ? FLT_MIN : DBL_MIN;
  if (fabs(b) < least)
    return is_single ? a * copysign(INFINITY, b) : NAN;
  return fabs(b) < 1 / least ? quotient : isinf(b) && !is_single ? NAN : a * copysign(0, b);
}

static bool is_fast_division(struct arithmetic arithmetic, const struct node *node) {
  return node->op == OP_FAST_DIV ? !arithmetic.reproducible : node->op == OP_DIV && divides_fast(arithmetic);
}

static struct sample pointwise(struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]) {
  struct sample args[3] = {0}, result = {0};
  const bool jitters = run->jitter && !is_exact(run, node);
  for (int n = 0; n < node->arg_count; n++) {
    args[n] = sample(run, node->args[n], point);
    result.undefined |= args[n].undefined;
    // A sum may fuse with one use of a product and not with another, so that even p - p need not be 0.
    if (jitters && (node->op == OP_ADD || node->op == OP_SUB) && node->args[n]->arg_count > 0)
      args[n].value = jittered(run, node->args[n], args[n].value);
  }
  const struct arithmetic arithmetic = run->kernel->options.arithmetic;
  result.value = arithmetic.reproducible && op_portability(node->op) == PORTABLE_BY_FUNCTION
                     ? op_evaluate_portably(node->op, arithmetic.single, args[0].value, args[1].value)
                     : op_evaluate(node->op, arithmetic.single, args[0].value, args[1].value, args[2].value);
  if (run->jitter && is_fast_division(arithmetic, node) && !isnan(args[1].value))
    result.value = divide_fast(arithmetic.single, args[0].value, args[1].value, result.value);
  if (jitters && op_table[node->op].flops)
    result.value = jittered(run, node, result.value);
  return result;
}

// Counts the node's level from the other end of the domain.
static long long mirrored_level(const struct interpreter *run, const struct node *node, long long k) {
  return graph_points(&run->kernel->written, node->location, AXIS_Z, run->problem->cells[AXIS_Z]) - 1 - k;
}

// The index of a node's point in one of the problem's arrays, or -1 if the array has no such point. The reference works
// from the ground up, so this reverses the levels of a top-down kernel, unless its graph is already mirrored.
static long long place_in(const struct interpreter *run, const struct node *node, const struct array *array,
                          const long long point[AXIS_COUNT]) {
  long long own[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    const bool turns = axis == AXIS_Z && run->kernel->options.is_top_down && !run->kernel->written.is_mirrored;
    const long long n = point[axis] - run->margin[axis];
    own[axis] =
        node->location.on[axis] == '-' ? 0 : (turns ? mirrored_level(run, node, n) : n) + array->halo[axis][SIDE_LOW];
    if (own[axis] < 0 || own[axis] >= array->extent[axis])
      return -1;
  }
  return slice_start(run, array) + array_index(array, own);
}

static double given_at(const struct interpreter *run, const struct node *node, const struct array *given,
                       const long long point[AXIS_COUNT]) {
  const long long at = given && slice_count(given) > 0 ? place_in(run, node, given, point) : -1;
  const td_precision type = element_type(node->input->format.type, run->kernel->options.arithmetic.single);
  return at >= 0 ? stored_value(type, given->values[at]) : NAN;
}

// `given` is the data of an input node. It is NULL if the kernel does not take that input, since no output needs it.
static struct sample evaluate(struct interpreter *run, const struct node *node, const struct array *given,
                              const long long point[AXIS_COUNT]) {
  switch (node->op) {
  case OP_CONSTANT:
    return (struct sample){.value = node->constant};
  case OP_INDEX:
    return (struct sample){.value = (double)(point[node->axis] - run->margin[node->axis])};
  case OP_ORDINAL:
    return (struct sample){.value = (double)run->index[node->dimension->number]};
  case OP_SIZE:
    return (struct sample){.value = (double)size_of(run->problem, node->dimension)};
  case OP_FOLD:
    return folded(run, node, point);
  case OP_PICK:
  case OP_AT:
    return indexed(run, node, point);
  case OP_INPUT:
    if (is_geometry(node)) {
      const long long k = point[AXIS_Z] - run->margin[AXIS_Z];
      return (struct sample){
          .value = geometry(run, node->input, run->kernel->written.is_mirrored ? mirrored_level(run, node, k) : k)};
    }
    return (struct sample){.value = given_at(run, node, given, point)};
  case OP_BROADCAST:
  case OP_STATE:
    return sample(run, node->args[0], point);
  case OP_DEMAND:
    return (struct sample){0};
  case OP_SOUND:
    return (struct sample){.value = sample(run, node->args[0], point).value};
  case OP_DEFINED_OR: {
    const struct sample first = sample(run, node->args[0], point), second = sample(run, node->args[1], point);
    return (struct sample){first.undefined ? second.value : first.value, second.undefined};
  }
  case OP_END: {
    const long long level = node->side == SIDE_LOW
                                ? run->margin[AXIS_Z]
                                : run->slabs[node->args[0]->id].array.extent[AXIS_Z] - 1 - run->margin[AXIS_Z];
    return sample(run, node->args[0], (long long[]){point[AXIS_X], point[AXIS_Y], level});
  }
  case OP_RESULT: {
    const struct node *group = node->args[0];
    return sample(run, group->op == OP_SCAN ? next_state(group, node->member) : group->args[node->member], point);
  }
  case OP_SHIFT:
    return shifted(run, node, point);
  case OP_PIECEWISE:
    return pieced(run, node, point);
  default:
    return pointwise(run, node, point);
  }
}

bool next_index(struct interpreter *run, const struct array *array) {
  for (int n = 0; n < array->format.rank; n++) {
    long long *index = &run->index[array->format.dimensions[n]->number];
    if (++*index < array->size[n])
      return true;
    *index = 0;
  }
  return false;
}

bool first_point(const struct interpreter *run, const struct node *node, long long point[AXIS_COUNT]) {
  point[AXIS_X] = point[AXIS_Y] = 0;
  point[AXIS_Z] = run->level == ALL_LEVELS || node->location.on[AXIS_Z] == '-' ? 0 : run->level;
  return slice_size(&run->slabs[node->id].array) > 0;
}

bool next_point(const struct interpreter *run, const struct node *node, long long point[AXIS_COUNT]) {
  const long long *extent = run->slabs[node->id].array.extent;
  if (run->level == ALL_LEVELS && ++point[AXIS_Z] < extent[AXIS_Z])
    return true;
  point[AXIS_Z] = run->level == ALL_LEVELS ? 0 : point[AXIS_Z];
  if (++point[AXIS_X] < extent[AXIS_X])
    return true;
  point[AXIS_X] = 0;
  return ++point[AXIS_Y] < extent[AXIS_Y];
}

struct array shape_of(const struct interpreter *run, const struct node *node) {
  struct array shape = array_shape(run->kernel, run->cells, node->location);
  shape.format = format_with(run->kernel->written.dimensions, is_group(node) ? 0 : node->dimensions);
  for (int n = 0; n < shape.format.rank; n++) {
    const long long size = size_of(run->problem, shape.format.dimensions[n]);
    shape.size[n] = size ? size : 1;
  }
  return shape;
}

struct slab *open_slab(struct interpreter *run, const struct node *node) {
  struct slab *slab = &run->slabs[node->id];
  if (slab->undefined)
    return slab;
  slab->has_input = node->op == OP_INPUT || node->op == OP_STATE || node->op == OP_RESULT || node->needs_column;
  for (int n = 0; n < node->arg_count; n++)
    slab->has_input |= run->slabs[node->args[n]->id].has_input;
  slab->array = shape_of(run, node);
  FOR_EACH_AXIS (axis) {
    long long step[AXIS_COUNT] = {0};
    step[axis] = node->location.on[axis] != '-';
    slab->stride[axis] = array_index(&slab->array, step);
  }
  slab->array.values = arena_alloc_alone(&slab->memory, (size_t)array_size(&slab->array), sizeof(double));
  const long long columns = slab->array.extent[AXIS_X] * slab->array.extent[AXIS_Y];
  slab->undefined = arena_alloc_alone(&slab->memory, (size_t)(array_size(&slab->array) + columns), 1);
  slab->undefined_in_column = slab->undefined + array_size(&slab->array);
  return slab;
}

// Nearly all of the time goes here, so its calls are inlined.
__attribute__((flatten)) static void run_points(struct interpreter *run, const struct node *node,
                                                const struct array *given) {
  FOR_EACH_POINT (run, node, point) {
    put_sample(run, node, point, evaluate(run, node, given, point));
  }
}

void run_node(struct interpreter *run, const struct node *node) {
  if (run->gave_up)
    return;
  if (is_group(node) || (node->needs_column && node->op != OP_AT)) {
    (node->op == OP_SCAN ? run_scan : node->op == OP_LOOP ? run_loop : run_collective)(run, node);
    return;
  }
  const struct interface *interface = &run->kernel->interface;
  const struct argument *argument = node->op == OP_INPUT ? find_argument(interface, node->input->name) : NULL;
  const struct array *given =
      argument && is_read(argument) ? &run->problem->arguments[argument - interface->arguments.items] : NULL;
  open_slab(run, node);
  run_points(run, node, given);
}

// A node belongs to the scan or the loop of the innermost state that it depends on.
static void find_bodies(struct arena *arena, const struct graph *graph, struct interpreter *run) {
  const struct node **groups = groups_of_states(arena, graph);
  const struct node *(*enclosing)[MAX_SCOPE_DEPTH] = NULL;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (!node->scope)
      continue;
    enclosing = enclosing ? enclosing : arena_alloc(arena, (size_t)graph->nodes.count, sizeof *enclosing);
    for (int n = 0; n < node->arg_count; n++)
      for (int depth = 0; depth < MAX_SCOPE_DEPTH; depth++)
        if (node->args[n]->carried >> depth & 1)
          enclosing[id][depth] = enclosing[node->args[n]->id][depth];
    if (node->op == OP_STATE)
      enclosing[id][node->own->depth] = groups[id];
    PUSH(arena, &run->bodies[enclosing[id][node->scope->depth]->id], node);
  }
}

// Writes an output at the present indices. For a total, it first gathers a row of terms for each point of the result.
static void write_slice(const struct interpreter *run, const struct output *output, struct array *result) {
  struct arena scratch = {0};
  const struct arithmetic arithmetic = run->kernel->options.arithmetic;
  const struct array domain = array_shape(run->kernel, run->problem->cells, output->node->location);
  const struct node written = {.location = output_location(output)};
  const long long start = slice_start(run, result), rows = output->total ? slice_size(result) : 0;
  const long long length = rows ? array_size(&domain) / rows : 0;
  double *terms = NEW(&scratch, double, rows *length);
  long long *counts = NEW(&scratch, long long, rows);
  FOR_EACH_POINT_OF_SLICE (run, output->node, point) {
    const struct sample value = sample(run, output->node, point);
    if (place_in(run, output->node, &domain, point) < 0)
      continue;
    // check_walls has made sure that outputs are defined. A checker is the exception: its graph has been simplified,
    // and may discard undefined points with a `where`.
    assert(!value.undefined || output->interior || run->kernel->options.is_checker);
    const long long at = place_in(run, &written, result, point);
    if (!value.undefined || !output->interior)
      *(output->total ? &terms[(at - start) * length + counts[at - start]++] : &result->values[at]) =
          isnan(value.value) ? NAN : value.value;
  }
  for (long long row = 0; row < rows; row++)
    result->values[start + row] =
        rounded(arithmetic, total_of(terms + row * length, counts[row], output->total, arithmetic.single));
  arena_release(&scratch);
}

static void write_result(struct interpreter *run, const struct output *output, struct array *result) {
  FOR_EACH_INDEX (run, result) {
    write_slice(run, output, result);
  }
}

bool reference_compute(const struct compiled *kernel, const struct problem *problem, uint64_t jitter,
                       struct array *results) {
  const struct graph *graph = &kernel->written;
  struct arena scratch = {0};
  struct interpreter run = {.kernel = kernel,
                            .problem = problem,
                            .slabs = NEW(&scratch, struct slab, graph->nodes.count),
                            .bodies = NEW(&scratch, struct nodes, graph->nodes.count),
                            .jitter = jitter,
                            .level = ALL_LEVELS};
  FOR_EACH_AXIS (axis) {
    run.margin[axis] = graph->has_halo[axis] ? kernel->walls.reach[axis] + 1 : 0;
    run.cells[axis] = problem->cells[axis] + 2LL * run.margin[axis];
  }
  find_bodies(&scratch, graph, &run);
  for (int id = 0; id < graph->nodes.count; id++)
    for (int n = 0; n < graph->nodes.items[id]->arg_count; n++)
      run.slabs[graph->nodes.items[id]->args[n]->id].readers++;
  for (int n = 0; n < graph->output_count; n++)
    run.slabs[graph->outputs[n].node->id].readers++;

  for (int id = 0; id < graph->nodes.count && !problem_is_empty(kernel, problem->cells); id++) {
    const struct node *node = graph->nodes.items[id];
    if (node->scope)
      continue;
    run_node(&run, node);
    for (int n = 0; n < node->arg_count && !is_group(node); n++)
      if (--run.slabs[node->args[n]->id].readers == 0)
        arena_release(&run.slabs[node->args[n]->id].memory);
  }

  for (int n = 0; n < kernel->interface.arguments.count && !run.gave_up; n++)
    if (is_written(&kernel->interface.arguments.items[n]))
      write_result(&run, &graph->outputs[kernel->interface.arguments.items[n].output], &results[n]);
  for (int id = 0; id < graph->nodes.count; id++)
    arena_release(&run.slabs[id].memory);
  arena_release(&scratch);
  return !run.gave_up;
}

bool reference_run(const struct compiled *kernel, const struct problem *problem, uint64_t jitter,
                   struct array *results) {
  const bool ran = reference_compute(kernel, problem, jitter, results);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    for (long long at = 0; is_written(argument) && argument->format.type && at < array_size(&results[n]); at++)
      results[n].values[at] = stored_value(type_of(kernel, argument), results[n].values[at]);
  }
  return ran;
}
