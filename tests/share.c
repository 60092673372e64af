#include "share.h"

#include <math.h>
#include <stdlib.h>

struct problem make_problem(const struct compiled *kernel, long long nx, long long ny, long long nz) {
  uint64_t seed = 1;
  return random_problem(ARENA, kernel, (long long[]){nx, ny, nz}, FIELDS_SIGNED_WITH_ZEROS, &seed);
}

const struct array *run_unsplit(const struct loaded *loaded, const struct problem *problem) {
  struct array *results = initial_results(ARENA, loaded->kernel, problem);
  if (!call_kernel(&context, loaded, problem, 0, results))
    fail_with("%s failed on one grid", loaded->kernel->name);
  return results;
}

const struct compilation *compile_random_boxes(const char *first_seed, const char *count) {
  struct script_request request = {.path = format("%s/random_boxes.lua", getenv("TENDRIL_TEST_DATA")),
                                   .for_cpu = compiles_for_cpu};
  const struct setting settings[] = {
      {"first", first_seed}, {"count", count}, {"all_reproducible", "true"}, {"distributed", "true"}};
  for (int n = 0; n < COUNT_OF(settings); n++)
    PUSH(ARENA, &request.settings, settings[n]);
  struct compilation *compilation = NEW(ARENA, struct compilation, 1);
  if (!compile_script(&context, &request, NULL, compilation))
    fail_with("the random kernels did not compile");
  return compilation;
}

td_grid_spec whole_spec(const struct loaded *loaded, const struct problem *problem) {
  td_grid_spec spec = grid_spec_of(ARENA, loaded->kernel, problem, loaded->info->memory);
  spec.layout = loaded->info->layout;
  FOR_EACH_AXIS (axis) {
    spec.halo[axis] = max_int(needed_halo(loaded->kernel, axis), 0);
  }
  return spec;
}

static td_array view_of(const struct share *share, int n) {
  const td_argument *argument = &share->loaded->info->arguments[n];
  td_array array = {.rank = 0};
  memcpy(&array, share->args + argument->offset, argument->rank ? sizeof(td_array) : sizeof(td_field));
  return array;
}

// An argument with its halos, as a host array in the order of a struct array.
struct mirror {
  struct array shape;
  td_array view;
  td_field all; // from the corner of the halo
};

static struct mirror mirror_of(const td_array *array) {
  const td_field *field = &array->field;
  struct mirror mirror = {.shape.format.rank = array->rank, .view = *array};
  FOR_EACH_AXIS (axis) {
    mirror.shape.extent[axis] = field->extent[axis] + field->halo[axis][0] + field->halo[axis][1];
  }
  const long long *extent = mirror.shape.extent, corner[] = {field->halo[0][0], field->halo[1][0], field->halo[2][0]};
  memcpy(mirror.view.field.stride, (int64_t[]){extent[AXIS_Z], extent[AXIS_Z] * extent[AXIS_X], 1},
         sizeof field->stride);
  for (int n = 0; n < array->rank; n++) {
    mirror.shape.size[n] = array->extent[n];
    mirror.view.stride[n] = n ? mirror.view.stride[n - 1] * array->extent[n - 1] : slice_size(&mirror.shape);
  }
  const long long count = array_size(&mirror.shape) + slice_size(&mirror.shape);
  mirror.all = flat_view(NEW(ARENA, double, count), count, field->precision, TD_HOST);
  mirror.view.field.memory = TD_HOST;
  mirror.view.field.data =
      (char *)mirror.all.data + (size_t)array_index(&mirror.shape, corner) * td_element_size(field->precision);
  return mirror;
}

struct array fetch_argument(const struct share *share, int argument) {
  const td_array array = view_of(share, argument);
  struct mirror mirror = mirror_of(&array);
  succeed(td_array_copy(&mirror.view, &array, NULL));
  succeed(finish(array.field.memory));
  mirror.shape.values = NEW(ARENA, double, array_size(&mirror.shape));
  for (long long at = 0; at < array_size(&mirror.shape); at++)
    mirror.shape.values[at] = get_element(&mirror.all, at);
  return mirror.shape;
}

// Where a point of a mirror is in a slice of the whole array; -1 if it is nobody's, or another part's and not wanted.
static long long place_in_whole(const struct share *share, int n, const struct array *whole,
                                const long long point[AXIS_COUNT], bool wants_others) {
  const td_argument *argument = &share->loaded->info->arguments[n];
  const td_field *field = (const td_field *)(share->args + argument->offset);
  long long there[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    const long long first = share->part.first[axis], cells = share->problem->cells[axis];
    const long long own = point[axis] - field->halo[axis][0];
    there[axis] = own + whole->halo[axis][0] + (argument->location[axis] == '-' ? 0 : first);
    if (wants_others && axis != AXIS_Z && share->loaded->kernel->graph.periodic[axis])
      there[axis] = (there[axis] % whole->extent[axis] + whole->extent[axis]) % whole->extent[axis];
    const bool is_others =
        (own < 0 && first > 0) || (own >= field->extent[axis] && first + share->part.cells[axis] < cells);
    if ((is_others && !wants_others) || there[axis] < 0 || there[axis] >= whole->extent[axis])
      return -1;
  }
  return array_index(whole, there);
}

static void fill(const struct share *share, int n, bool fills_halos) {
  const struct array *whole = &share->problem->arguments[n];
  const td_array array = view_of(share, n);
  const struct mirror mirror = mirror_of(&array);
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(&mirror.shape); at++, array_advance(&mirror.shape, point)) {
    const long long place = whole->values ? place_in_whole(share, n, whole, point, fills_halos) : -1;
    put_element(&mirror.all, at,
                place < 0 ? NAN : whole->values[at / slice_size(&mirror.shape) * slice_size(whole) + place]);
  }
  succeed(td_array_copy(&array, &mirror.view, NULL));
  succeed(finish(array.field.memory));
}

struct share open_share(const struct loaded *loaded, const struct problem *problem, td_grid *grid, bool fills_halos) {
  const td_kernel *info = loaded->info;
  struct share share = {.loaded = loaded, .problem = problem, .grid = grid, .args = NEW(ARENA, char, info->args_size)};
  succeed(td_grid_part(grid, &share.part));
  for (int n = 0; n < info->argument_count; n++) {
    const td_argument *argument = &info->arguments[n];
    if (argument->role == TD_SCALAR) {
      memcpy(share.args + argument->offset, problem->arguments[n].values, sizeof(double));
      continue;
    }
    td_array array;
    int64_t extent[TD_MAX_RANK];
    for (int d = 0; d < argument->rank; d++)
      extent[d] = size_of(problem, loaded->kernel->interface.arguments.items[n].format.dimensions[d]);
    succeed(td_array_create(&array, grid, argument->location, argument->type, info->memory, argument->rank, extent));
    memcpy(share.args + argument->offset, &array, argument->rank ? sizeof(td_array) : sizeof(td_field));
    fill(&share, n, fills_halos);
  }
  return share;
}

void close_share(struct share *share) {
  const td_kernel *info = share->loaded->info;
  for (int n = 0; n < info->argument_count; n++)
    if (info->arguments[n].role != TD_SCALAR)
      td_field_destroy((td_field *)(share->args + info->arguments[n].offset));
  td_grid_destroy(share->grid);
}

static int argument_named(const struct share *share, const char *name) {
  const struct interface *interface = &share->loaded->kernel->interface;
  return (int)(find_argument(interface, name) - interface->arguments.items);
}

td_field *field_named(const struct share *share, const char *name) {
  return (td_field *)(share->args + share->loaded->info->arguments[argument_named(share, name)].offset);
}

bool same_number(double a, double b) { return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b); }

void assert_results(const struct share *share, const struct array *expected) {
  const td_kernel *info = share->loaded->info;
  for (int n = 0; n < info->argument_count; n++) {
    const td_argument *argument = &info->arguments[n];
    if (!expected[n].values)
      continue;
    const struct array found = fetch_argument(share, n);
    long long point[AXIS_COUNT] = {0};
    for (long long at = 0; at < array_size(&found); at++, array_advance(&found, point)) {
      const long long place = place_in_whole(share, n, &expected[n], point, false), slice = at / slice_size(&found);
      const double wanted =
          place < 0 ? stored_value(argument->type, NAN) : expected[n].values[slice * slice_size(&expected[n]) + place];
      if (!same_number(found.values[at], wanted) && (place >= 0 || argument->role == TD_OUTPUT))
        fail_with("%s: in the part at (%d, %d), slice %lld of '%s' is %.17g at (%lld, %lld, %lld) from its halo's "
                  "corner, not %.17g",
                  info->name, (int)share->part.first[AXIS_X], (int)share->part.first[AXIS_Y], slice, argument->name,
                  found.values[at], point[AXIS_X], point[AXIS_Y], point[AXIS_Z], wanted);
    }
  }
}

int count_filled_halo(const struct share *share, const char *name) {
  const td_field *field = field_named(share, name);
  const struct array found = fetch_argument(share, argument_named(share, name));
  long long count = -field->extent[AXIS_X] * field->extent[AXIS_Y] * field->extent[AXIS_Z] * slice_count(&found);
  for (long long at = 0; at < array_size(&found); at++)
    count += !isnan(found.values[at]);
  return (int)count;
}
