#include "plan/parameters.h"

#include "kernel/kernel.h"

#include <limits.h>

static int count_kinds(const struct compiled *launch) {
  const struct interface *interface = &launch->interface;
  struct arena scratch = {0};
  struct map halos = {.arena = &scratch};
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    int key[AXIS_COUNT][3];
    FOR_EACH_AXIS (axis) {
      key[axis][0] = (unsigned char)argument->location.on[axis] << 1 | is_temporary(launch, argument->name);
      memcpy(&key[axis][1], argument->halo[axis], sizeof argument->halo[axis]);
    }
    map_at(&halos, key, sizeof key);
  }
  arena_release(&scratch);
  return (int)halos.count + interface->geometry.count;
}

// An upper bound, which allows for an array that is both loaded and gathered from.
static int bytes_for_dimensions(const struct compiled *launch, int array) {
  const struct values values = launch->program.values;
  const int rank = count_of(launch->interface.dimensions);
  struct arena scratch = {0};
  struct map tables = {.arena = &scratch};
  int bytes = count_of(launch->graph.used_dimensions) * NUMBER_BYTES + (rank ? INDICES_BYTES : 0);
  for (int n = 0; n < values.count; n++) {
    void **seen = values.items[n]->kind == VALUE_GATHER ? map_at_name(&tables, values.items[n]->field) : NULL;
    bytes += seen && !*seen ? TABLE_BYTES + values.items[n]->arg_count * TABLE_INDEX_BYTES : 0;
    if (seen)
      *seen = &tables;
  }
  for (int n = 0; n < launch->interface.arguments.count && deals_indices(launch); n++)
    bytes += launch->interface.arguments.items[n].format.rank ? (launch->copies - 1) * array + rank * NUMBER_BYTES : 0;
  arena_release(&scratch);
  return bytes;
}

int spare_parameters(const struct compiled *launch) {
  const struct interface *interface = &launch->interface;
  if (!launch->options.target->parameter_bytes)
    return INT_MAX;
  const bool is_swept = has_patches(&launch->plan);
  const int array = is_swept ? SWEPT_FIELD_BYTES : ARRAY_BYTES;
  int bytes = DOMAIN_BYTES + (is_swept ? KIND_BYTES * count_kinds(launch) : 0) + array * interface->geometry.count;
  for (int n = 0; n < interface->arguments.count; n++)
    bytes += same_location(interface->arguments.items[n].location, NOWHERE)
                 ? NUMBER_BYTES
                 : array + launch->options.debug * GUARD_BYTES;
  bytes += bytes_for_dimensions(launch, array);
  const int spare = launch->options.target->parameter_bytes - bytes;
  return spare < 0 ? -1 : spare / NUMBER_BYTES;
}
