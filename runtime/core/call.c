// Checks the arguments of a call, and fills in its td_call. The checks read only the descriptions of arrays, never
// their data, and do not wait for the GPU.
#include "core/internal.h"

#include <inttypes.h>
#include <string.h>

td_status td_call_fail(const td_kernel *kernel, td_status status, const char *reason) {
  return td_fail(status, "%s: %s", kernel->name, reason);
}

static int column_axis(const td_kernel *kernel) { return kernel->layout[kernel->layout[0] == 'z'] - 'x'; }

// Whether a kernel can step from column to column by this stride.
static bool suits_columns(const td_kernel *kernel, const td_argument *argument, int64_t stride) {
  if (argument->is_strided)
    return true;
  return kernel->layout[0] == 'z' ? (uint64_t)stride <= UINT32_MAX / td_element_size(argument->type) : stride == 1;
}

static td_status check_grid(const td_kernel *kernel, const td_grid *grid) {
  static const char letters[] = "bph", *const names[] = {"bounded", "periodic", "halo"};
  for (int axis = 0; axis < 3; axis++) {
    const char *wanted = strchr(letters, kernel->topology[axis]);
    if (wanted && *wanted != letters[grid->topology[axis]])
      return td_fail(TD_ERROR_GRID, "%s: the kernel was generated for a %s %c, but the grid's is %s", kernel->name,
                     names[wanted - letters], "xyz"[axis], names[grid->topology[axis]]);
    const int64_t cells = axis < 2 ? grid->window.whole[axis] : grid->cells[axis];
    if (cells < kernel->least_cells[axis])
      return td_fail(
          TD_ERROR_GRID, "%s: the grid has n%c = %" PRId64 ", but the kernel needs at least %d %s for '%s'",
          kernel->name, "xyz"[axis], cells, kernel -> least_cells[axis], axis == 2 ? "levels" : "cells along that axis",
          kernel->least_for[axis] ? kernel->least_for[axis] : kernel->arguments[kernel->argument_count - 1].name);
  }
  if ((kernel->uses & TD_USES_HEIGHTS) && !grid->profiles[TD_HOST])
    return td_call_fail(kernel, TD_ERROR_GRID, "the kernel needs heights, but the grid was made without z_f");
  if ((kernel->uses & TD_USES_HEIGHTS) && !grid->profiles[kernel->memory])
    return td_call_fail(kernel, TD_ERROR_MEMORY_SPACE, "the kernel runs on the GPU, but the grid's memory is TD_HOST");
  if (grid->profiles[TD_HOST] && (kernel->uses & (grid->is_top_down ? TD_USES_BOTTOM_UP : TD_USES_TOP_DOWN)))
    return td_call_fail(kernel, TD_ERROR_GRID,
                        grid->is_top_down
                            ? "the grid's z_f decreases, but the kernel lacks the option levels = \"top_down\""
                            : "the grid's z_f increases, but the kernel has the option levels = \"top_down\"");
  if ((kernel->uses & TD_USES_DX) && grid->dx == 0)
    return td_call_fail(kernel, TD_ERROR_GRID, "the kernel needs dx, but the grid was made without it");
  if ((kernel->uses & TD_USES_DY) && grid->dy == 0)
    return td_call_fail(kernel, TD_ERROR_GRID, "the kernel needs dy, but the grid was made without it");
  return TD_OK;
}

// A view of all the points of an argument that the kernel may touch, including the halo that it reads.
static td_array reach_of(const td_argument *argument, const void *args) {
  td_array array = td_view_of(argument, args);
  array.field = td_grown(&array.field, argument->halo);
  return array;
}

static int64_t points_reached(const td_argument *argument, const td_field *field, int axis) {
  return field->extent[axis] + argument->halo[axis][0] + argument->halo[axis][1];
}

static bool overlaps_itself(const td_argument *argument, const void *args) {
  td_array array = td_view_of(argument, args);
  for (int axis = 0; axis < 3; axis++)
    array.field.extent[axis] = points_reached(argument, &array.field, axis);
  return td_overlaps_itself(&array);
}

static bool same_location(const char *a, const char *b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; }

// The offset, in elements, from the first indices of an array's dimensions to the last.
static int64_t last_offset(const td_array *array) {
  int64_t offset = 0;
  for (int n = 0; n < array->rank; n++)
    offset += (array->extent[n] - 1) * array->stride[n];
  return offset;
}

td_status td_check_given(const td_kernel *kernel, const td_argument *argument, const td_field *field) {
  if (!field->data && td_field_is_empty(field))
    return td_fail(TD_ERROR_ARGUMENT, "%s: the argument '%s' was not given", kernel->name, argument->name);
  return field->extent[0] < 0 ? td_explain_mistake(field, kernel->name, argument->name) : TD_OK;
}

td_status td_check_argument(const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                            const void *args) {
  const char *name = argument->name;
  const td_field *field = td_field_of(argument, args);
  td_status status = td_check_given(kernel, argument, field);
  if (status != TD_OK)
    return status;
  if (field->precision != argument->type && (unsigned)field->precision <= TD_U8)
    return td_fail(
        TD_ERROR_PRECISION, "%s: '%s' is %s, but the %s %s", kernel->name, name, td_precision_name(field->precision),
        argument->type == kernel->precision ? "kernel is" : "script stores it as", td_precision_name(argument->type));
  status = argument->rank ? td_array_validate(td_array_of(argument, args), kernel->name, name)
                          : td_field_validate(field, kernel->name, name);
  if (status != TD_OK)
    return status;
  if (field->memory != kernel->memory)
    return td_fail(TD_ERROR_MEMORY_SPACE, "%s: '%s' is in %s memory, but the kernel needs %s memory", kernel->name,
                   name, td_memory_name(field->memory), td_memory_name(kernel->memory));
  for (int axis = 0; axis < 3; axis++) {
    const int64_t wanted = td_grid_points(grid, axis, argument->location[axis]);
    const bool lacks_face = argument->location[axis] == 'f' && field->extent[axis] == grid->cells[axis];
    if (field->extent[axis] != wanted)
      return td_fail(TD_ERROR_SHAPE,
                     "%s: '%s' has %" PRId64 " points along %c, but a \"%s\" field on this grid has %" PRId64 "%s",
                     kernel->name, name, field->extent[axis], "xyz"[axis], argument -> location, wanted,
                     lacks_face ? "; it needs one face more than there are cells" : "");
    const int *has = field->halo[axis], *needs = argument->halo[axis];
    if (has[0] < needs[0] || has[1] < needs[1])
      return td_fail(TD_ERROR_SHAPE,
                     "%s: '%s' has a halo of %d before and %d after along %c, but the kernel needs %d and %d",
                     kernel->name, name, has[0], has[1], "xyz"[axis], needs[0], needs[1]);
  }
  if (td_lacks_indices(argument, args))
    return TD_OK;
  const int unit = kernel->layout[0] - 'x', across = column_axis(kernel);
  if (!argument->is_strided && points_reached(argument, field, unit) > 1 && field->stride[unit] != 1)
    return td_fail(TD_ERROR_LAYOUT, "%s: '%s' has a stride of %" PRId64 " along %c, but the layout \"%s\" needs 1",
                   kernel->name, name, field->stride[unit], kernel->layout[0], kernel->layout);
  if (points_reached(argument, field, across) > 1 && !suits_columns(kernel, argument, field->stride[across]))
    return td_fail(TD_ERROR_LAYOUT, "%s: neighbouring columns of '%s' are 4 GiB or more apart", kernel->name, name);
  if (argument->rank && same_location(argument->location, "---") && last_offset(td_array_of(argument, args)) >> 32)
    return td_fail(TD_ERROR_LAYOUT, "%s: the table '%s' spans more than the limit of 2^32 numbers", kernel->name, name);
  if (td_is_written(argument) && overlaps_itself(argument, args))
    return td_fail(TD_ERROR_OVERLAP, "%s: the strides of the output '%s' make its points overlap", kernel->name, name);
  return TD_OK;
}

// The addresses of the first byte that the kernel may touch, and of the byte after the last.
struct addresses {
  uintptr_t first, end;
};

static inline struct addresses addresses_of(const td_argument *argument, const void *args) {
  const td_field *field = td_field_of(argument, args);
  const int64_t size = (int64_t)td_element_size(field->precision);
  int64_t before = 0, after = 1 + (argument->rank ? last_offset(td_array_of(argument, args)) : 0);
  for (int axis = 0; axis < 3; axis++) {
    before += argument->halo[axis][0] * field->stride[axis];
    after += (field->extent[axis] - 1 + argument->halo[axis][1]) * field->stride[axis];
  }
  return (struct addresses){(uintptr_t)field->data - (uintptr_t)(before * size),
                            (uintptr_t)field->data + (uintptr_t)(after * size)};
}

static bool same_dimensions(const td_argument *a, const td_argument *b) {
  return a->rank == b->rank && memcmp(a->dimensions, b->dimensions, (size_t)a->rank * sizeof *a->dimensions) == 0;
}

static td_status check_overlap(const td_kernel *kernel, const td_argument *output, const void *args) {
  const struct addresses own = addresses_of(output, args);
  for (const td_argument *other = kernel->arguments; other < kernel->arguments + kernel->argument_count; other++) {
    if (other->role == TD_SCALAR || other == output || td_lacks_indices(other, args))
      continue;
    const struct addresses others = addresses_of(other, args);
    if (others.first >= own.end || own.first >= others.end)
      continue;
    const td_array written = td_view_of(output, args), given = td_view_of(other, args), read = reach_of(other, args);
    if (!td_may_overlap(&written, &read))
      continue;
    if (!td_same_points(&written, &given) || td_is_written(other))
      return td_fail(TD_ERROR_OVERLAP, "%s: the output '%s' overlaps '%s'", kernel->name, output->name, other->name);
    if (other->role != TD_POINT_INPUT || !same_location(other->location, output->location) ||
        !same_dimensions(other, output))
      return td_fail(
          TD_ERROR_OVERLAP,
          "%s: the output '%s' is the same array as '%s', which is read at other points than the one written",
          kernel->name, output->name, other->name);
  }
  return TD_OK;
}

// Whether the call can treat all rows of columns as one long row. That keeps every tile full, however short the rows
// are.
static bool rows_join(const td_kernel *kernel, const td_grid *grid, const void *args) {
  if (grid->is_window || kernel->domain[0] != 'c' || kernel->domain[1] != 'c' ||
      (kernel->uses & TD_USES_COLUMN_INDEX) || grid->cells[0] * grid->cells[1] > TD_MAX_COLUMNS)
    return false;
  for (int n = 0; n < kernel->argument_count; n++) {
    const td_argument *argument = &kernel->arguments[n];
    const td_field *field = td_field_of(argument, args);
    if (argument->location[0] == '-' && argument->location[1] == '-')
      continue;
    const int across = column_axis(kernel);
    if (argument->location[0] != 'c' || argument->location[1] != 'c' ||
        !suits_columns(kernel, argument, field->stride[across]) ||
        field->stride[1 - across] != field->stride[across] * field->extent[across])
      return false;
  }
  return true;
}

static td_status check_arguments(td_call *call, const td_grid *grid) {
  const td_kernel *kernel = call->kernel;
  const void *args = call->args;
  td_status status = check_grid(kernel, grid);
  if (status == TD_OK && kernel->dimension_count)
    status = td_find_sizes(call, false);
  for (int n = 0; n < kernel->argument_count && status == TD_OK; n++)
    if (kernel->arguments[n].role != TD_SCALAR)
      status = td_check_argument(kernel, grid, &kernel->arguments[n], args);
  for (int n = 0; n < kernel->argument_count && status == TD_OK; n++)
    if (td_is_written(&kernel->arguments[n]) && !td_lacks_indices(&kernel->arguments[n], args))
      status = check_overlap(kernel, &kernel->arguments[n], args);
  return status;
}

// Checks only the outputs that are reductions, since those are written even if the domain is empty.
static td_status check_totals(td_call *call, const td_grid *grid) {
  const td_kernel *kernel = call->kernel;
  const void *args = call->args;
  td_status status = td_find_sizes(call, true);
  for (int n = 0; n < kernel->argument_count && status == TD_OK; n++)
    if (td_may_be_total(kernel, &kernel->arguments[n]))
      status = td_check_argument(kernel, grid, &kernel->arguments[n], args);
  return status;
}

bool td_domain_is_empty(const td_kernel *kernel, const td_grid *grid) {
  for (int axis = 0; axis < 3; axis++)
    if (kernel->domain[axis] != '-' && grid->cells[axis] == 0)
      return true;
  return false;
}

td_status td_call_prepare(td_call *call, const td_kernel *kernel, const td_grid *grid, const void *args) {
  if (!grid || !args)
    return td_call_fail(kernel, TD_ERROR_ARGUMENT, grid ? "args is NULL" : "grid is NULL");
  *call = (td_call){.args = args, .dx = grid->dx, .dy = grid->dy, .x0 = grid->x0, .y0 = grid->y0, .kernel = kernel};
  call->window = grid->window;
  call->is_partial = grid->is_partial;
  for (int axis = 0; axis < 3; axis++)
    call->cells[axis] = (int)grid->cells[axis];
  const td_call *whole = grid->whole_call;
  call->empty = whole ? whole->empty : td_domain_is_empty(kernel, grid);
  if (whole)
    memcpy(call->size, whole->size, (size_t)kernel->dimension_count * sizeof *call->size);
  const td_status status = whole ? TD_OK : call->empty ? check_totals(call, grid) : check_arguments(call, grid);
  call->lacks_indices = kernel->dimension_count && td_writes_no_index(call);
  call->empty |= call->lacks_indices;
  if (status != TD_OK || call->empty)
    return status;
  const int across = call->column_axis = column_axis(kernel), along = call->row_axis = 1 - across;
  call->columns = (int)td_grid_points(grid, across, kernel->domain[across]);
  call->rows = (int)td_grid_points(grid, along, kernel->domain[along]);
  call->levels = (int)td_grid_points(grid, 2, kernel->domain[2]);
  call->has_joined_rows = rows_join(kernel, grid, args);
  if (call->has_joined_rows) {
    call->cells[across] = call->columns *= call->rows;
    call->cells[along] = call->rows = 1;
  }
  call->is_periodic_in_z = grid->topology[2] == TD_PERIODIC;
  call->inv_dx = grid->dx > 0 ? 1 / grid->dx : 0;
  call->inv_dy = grid->dy > 0 ? 1 / grid->dy : 0;
  if (kernel->uses & TD_USES_HEIGHTS)
    for (int profile = 0; profile < TD_PROFILE_COUNT; profile++)
      call->profile[profile] = grid->profile[kernel->memory][kernel->precision][profile];
  return TD_OK;
}
