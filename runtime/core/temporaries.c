// Lays out the temporary fields of a call, so that its parts can load and store whole vectors.
#include "core/internal.h"

#include <string.h>

enum { VECTOR_BYTES = 16, ARRAY_ALIGNMENT = 256 };

static int64_t rounded_up(int64_t count, int64_t step) { return (count + step - 1) / step * step; }

// How many points the widest vector load of a launch may take. Any field of four bytes or less allows four.
static int vector_points(const td_kernel *kernel) {
  bool has_only_doubles = kernel->precision == TD_F64;
  for (int n = 0; n < kernel->argument_count; n++)
    has_only_doubles &= kernel->arguments[n].type == TD_F64;
  return VECTOR_BYTES / (int)(has_only_doubles ? sizeof(double) : sizeof(float));
}

// The phase of the host's fields: how many points after the start of an aligned vector their rows begin. A launch can
// use vector loads only if all its fields have the same phase.
static int find_phase(const td_kernel *kernel, const void *args) {
  for (const td_argument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count;
       argument++)
    if (argument->location[kernel->layout[0] - 'x'] == 'c' && !argument->is_strided)
      return (int)((uintptr_t)td_field_of(argument, args)->data / td_element_size(argument->type) %
                   (size_t)vector_points(kernel));
  return 0;
}

// Widens the halo along the unit-stride axis until rows are whole vectors, with the first point at that phase.
static void pad_rows(td_field *field, int unit, int64_t width, int phase) {
  int *const halo = field->halo[unit];
  halo[0] = (int)(rounded_up(halo[0] - phase + width, width) - width + phase);
  halo[1] = (int)(rounded_up(halo[0] + field->extent[unit] + halo[1], width) - halo[0] - field->extent[unit]);
}

// Every temporary field gets the widest halo that any part fills, so that fields at one location have equal strides.
static void find_halo(const struct td_temporaries *temporaries, int halo[3][2]) {
  for (const td_launch *part = temporaries->parts; part < temporaries->parts + temporaries->part_count; part++)
    for (int axis = 0; axis < 3; axis++)
      for (int side = 0; side < 2; side++)
        halo[axis][side] = part->growth[axis][side] > halo[axis][side] ? part->growth[axis][side] : halo[axis][side];
}

static td_array describe(const struct td_temporaries *temporaries, const td_argument *argument, int halo[3][2],
                         int phase) {
  const td_kernel *kernel = temporaries->call->kernel;
  td_array array = {.field = {.precision = argument->type, .memory = kernel->memory}};
  const int unit = kernel->layout[0] - 'x';
  for (int axis = 0; axis < 3; axis++) {
    array.field.extent[axis] = td_grid_points(temporaries->grid, axis, argument->location[axis]);
    if (argument->location[axis] != '-')
      memcpy(array.field.halo[axis], halo[axis], sizeof array.field.halo[axis]);
  }
  if (argument->location[unit] != '-' && temporaries->grid->topology[unit] == TD_HALO)
    pad_rows(&array.field, unit, vector_points(kernel), phase);
  td_make_dense(&array.field, kernel->layout);
  td_give_dimensions(&array, temporaries->call, argument);
  return array;
}

// An array's size, rounded up to an odd multiple of the alignment. Equal points of several arrays then fall in
// different sets of a cache.
static size_t padded_bytes(const td_array *array) {
  return ((td_array_bytes(array) + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT | 1) * ARRAY_ALIGNMENT;
}

static const td_argument *argument_of(const struct td_temporaries *temporaries, int n) {
  return &temporaries->parts[temporaries->list[n].part].kernel->arguments[temporaries->list[n].argument];
}

td_status td_take_temporaries(const struct td_temporaries *temporaries, void *fields, void **block, td_stream stream) {
  const td_kernel *whole = temporaries->call->kernel;
  const int phase = find_phase(whole, fields);
  int halo[3][2] = {{0}};
  find_halo(temporaries, halo);
  size_t bytes = 0;
  for (int n = 0; n < temporaries->count; n++) {
    td_array array = describe(temporaries, argument_of(temporaries, n), halo, phase);
    const td_status status = td_stack_slices(&array, whole->name);
    if (status != TD_OK)
      return status;
    td_set_view(argument_of(temporaries, n), fields, &array);
    bytes += temporaries->list[n].array == n ? padded_bytes(&array) : 0;
  }
  const td_status status = bytes ? td_scratch_take(whole, block, bytes, false, stream) : TD_OK;
  char *next = *block;
  for (int n = 0; n < temporaries->count && status == TD_OK; n++) {
    const int first = temporaries->list[n].array;
    const td_array array = td_view_of(argument_of(temporaries, n), fields);
    td_field_of(argument_of(temporaries, n), fields)->data =
        first == n ? td_first_point(&array.field, next) : td_field_of(argument_of(temporaries, first), fields)->data;
    next += first == n ? padded_bytes(&array) : 0;
  }
  return status;
}
