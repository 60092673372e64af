// Lays out the temporary fields of a call, so that its parts can load and store whole vectors.
#include "core/internal.h"

#include <string.h>

enum { VECTOR_BYTES = 16, ARRAY_ALIGNMENT = 256 };

static int64_t rounded_up(int64_t count, int64_t step) { return (count + step - 1) / step * step; }

// How many points after the start of a vector the rows of the host's fields begin. A launch can be wide only if all
// its fields agree on that.
static int find_phase(const td_kernel *kernel, const void *args) {
  for (const td_argument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count;
       argument++)
    if (argument->location[kernel->layout[0] - 'x'] == 'c')
      return (int)((uintptr_t)td_field_of(argument, args)->data % VECTOR_BYTES / td_element_size(kernel->precision));
  return 0;
}

// Widens the halo along the unit-stride axis until rows are whole vectors, with the first point at that phase.
static void pad_rows(td_field *field, int unit, int phase) {
  const int64_t width = VECTOR_BYTES / (int64_t)td_element_size(field->precision);
  int *const halo = field->halo[unit];
  halo[0] = (int)(rounded_up(halo[0] - phase + width, width) - width + phase);
  halo[1] = (int)(rounded_up(halo[0] + field->extent[unit] + halo[1], width) - halo[0] - field->extent[unit]);
}

static td_field describe(const td_kernel *kernel, const td_grid *grid, const char *location, const int halo[3][2],
                         int phase) {
  td_field field = {.precision = kernel->precision, .memory = kernel->memory};
  const int unit = kernel->layout[0] - 'x';
  for (int axis = 0; axis < 3; axis++) {
    field.extent[axis] = td_grid_points(grid, axis, location[axis]);
    if (location[axis] != '-')
      memcpy(field.halo[axis], halo[axis], sizeof field.halo[axis]);
  }
  if (location[unit] != '-' && grid->topology[unit] == TD_HALO)
    pad_rows(&field, unit, phase);
  td_make_dense(&field, kernel->layout);
  return field;
}

// An odd number of steps, so that equal points of several arrays do not meet in one set of a cache.
static size_t array_bytes(const td_field *field) {
  return ((td_dense_bytes(field) + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT | 1) * ARRAY_ALIGNMENT;
}

td_status td_take_temporaries(const td_kernel *whole, const td_grid *grid, const void *args, const int halo[3][2],
                              const td_temporary *temporaries, int count, td_field *fields, void **block,
                              td_stream stream) {
  const int phase = find_phase(whole, args);
  size_t bytes = 0;
  for (int n = 0; n < count; n++) {
    fields[n] = describe(whole, grid, temporaries[n].location, halo, phase);
    bytes += temporaries[n].array == n ? array_bytes(&fields[n]) : 0;
  }
  const td_status status = td_scratch_take(whole, block, bytes, false, stream);
  char *next = *block;
  for (int n = 0; n < count && status == TD_OK; n++) {
    const bool is_new = temporaries[n].array == n;
    fields[n].data = is_new ? td_first_point(&fields[n], next) : fields[temporaries[n].array].data;
    next += is_new ? array_bytes(&fields[n]) : 0;
  }
  return status;
}
