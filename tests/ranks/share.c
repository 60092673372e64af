#include "share.h"

#include <math.h>

// A field with its halos, as a host array in the order of a struct array.
struct mirror {
  struct array shape;
  td_field view;
};

static struct mirror mirror_of(const td_field *field) {
  struct mirror mirror = {.view = *field};
  FOR_EACH_AXIS (axis) {
    mirror.shape.extent[axis] = field->extent[axis] + field->halo[axis][0] + field->halo[axis][1];
  }
  const long long *extent = mirror.shape.extent, corner[] = {field->halo[0][0], field->halo[1][0], field->halo[2][0]};
  memcpy(mirror.view.stride, (int64_t[]){extent[AXIS_Z], extent[AXIS_Z] * extent[AXIS_X], 1}, sizeof field->stride);
  mirror.view.memory = TD_HOST;
  mirror.view.allocation = NEW(ARENA, double, array_size(&mirror.shape));
  mirror.view.data =
      (char *)mirror.view.allocation + (size_t)array_index(&mirror.shape, corner) * element_size(field->precision);
  return mirror;
}

static struct mirror fetch(const td_field *field) {
  const struct mirror mirror = mirror_of(field);
  succeed(td_field_copy(&mirror.view, field, NULL));
  succeed(finish(field->memory));
  return mirror;
}

static double number_at(const struct mirror *mirror, long long at) {
  const void *numbers = mirror->view.allocation;
  return mirror->view.precision == TD_F32 ? ((const float *)numbers)[at] : ((const double *)numbers)[at];
}

// Where a point of a mirror is in the whole array; -1 if it is another rank's, or nobody's.
static long long place_in_whole(const struct share *share, const td_argument *argument, const td_field *field,
                                const struct array *whole, const long long point[AXIS_COUNT]) {
  long long there[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    const td_part *part = &share->part;
    const int count = axis == AXIS_Z ? 1 : part->ranks[axis];
    const int place = axis == AXIS_X ? part->rank % count : axis == AXIS_Y ? part->rank / part->ranks[AXIS_X] : 0;
    const long long own = point[axis] - field->halo[axis][0];
    there[axis] = own + whole->halo[axis][0] + (argument->location[axis] == '-' ? 0 : part->first[axis]);
    if ((own < 0 && place > 0) || (own >= field->extent[axis] && place < count - 1) || there[axis] < 0 ||
        there[axis] >= whole->extent[axis])
      return -1;
  }
  return array_index(whole, there);
}

static void fill(const struct share *share, const td_argument *argument, const td_field *field,
                 const struct array *whole) {
  const struct mirror mirror = mirror_of(field);
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(&mirror.shape); at++, array_advance(&mirror.shape, point)) {
    const long long place = whole->values ? place_in_whole(share, argument, field, whole, point) : -1;
    const double number = place < 0 ? NAN : whole->values[place];
    if (field->precision == TD_F32)
      ((float *)mirror.view.allocation)[at] = (float)number;
    else
      ((double *)mirror.view.allocation)[at] = number;
  }
  succeed(td_field_copy(field, &mirror.view, NULL));
  succeed(finish(field->memory));
}

struct share open_share(const struct loaded *loaded, const struct problem *problem, MPI_Comm communicator,
                        const td_split *split) {
  const td_kernel *info = loaded->info;
  struct share share = {.loaded = loaded, .args = NEW(ARENA, char, info->args_size)};
  td_grid_spec spec = grid_spec_of(ARENA, loaded->kernel, problem, info->memory);
  spec.layout = info->layout;
  FOR_EACH_AXIS (axis) {
    spec.halo[axis] = max_int(needed_halo(loaded->kernel, axis), 0);
  }
  succeed(td_grid_create_mpi(&share.grid, &spec, communicator, split));
  succeed(td_grid_part(share.grid, &share.part));
  for (int n = 0; n < info->argument_count; n++) {
    const td_argument *argument = &info->arguments[n];
    td_field *field = (td_field *)(share.args + argument->offset);
    if (argument->role == TD_SCALAR) {
      memcpy(field, problem->arguments[n].values, sizeof(double));
      continue;
    }
    succeed(td_field_create(field, share.grid, argument->location, info->precision, info->memory));
    fill(&share, argument, field, &problem->arguments[n]);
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

td_field *field_named(const struct share *share, const char *name) {
  const struct interface *interface = &share->loaded->kernel->interface;
  return (
      td_field *)(share->args +
                  share->loaded->info->arguments[find_argument(interface, name) - interface->arguments.items].offset);
}

void assert_results(const struct share *share, const struct array *expected) {
  const td_kernel *info = share->loaded->info;
  for (int n = 0; n < info->argument_count; n++) {
    const td_argument *argument = &info->arguments[n];
    if (!expected[n].values)
      continue;
    const td_field *field = field_named(share, argument->name);
    const struct mirror mirror = fetch(field);
    long long point[AXIS_COUNT] = {0};
    for (long long at = 0; at < array_size(&mirror.shape); at++, array_advance(&mirror.shape, point)) {
      const long long place = place_in_whole(share, argument, field, &expected[n], point);
      const double found = number_at(&mirror, at), wanted = place < 0 ? NAN : expected[n].values[place];
      const bool is_same = isnan(wanted) ? isnan(found) : found == wanted && signbit(found) == signbit(wanted);
      if (!is_same && (place >= 0 || argument->role == TD_OUTPUT))
        fail_with("%s: on rank %d of %d by %d, '%s' is %.17g at (%lld, %lld, %lld) from its halo's corner, not %.17g",
                  info->name, share->part.rank, share->part.ranks[0], share->part.ranks[1], argument->name, found,
                  point[AXIS_X], point[AXIS_Y], point[AXIS_Z], wanted);
    }
  }
}

int count_filled_halo(const struct share *share, const char *name) {
  const td_field *field = field_named(share, name);
  const struct mirror mirror = fetch(field);
  long long count = -field->extent[AXIS_X] * field->extent[AXIS_Y] * field->extent[AXIS_Z];
  for (long long at = 0; at < array_size(&mirror.shape); at++)
    count += !isnan(number_at(&mirror, at));
  return (int)count;
}
