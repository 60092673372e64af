// Turns Fortran's arrays into fields, and gathers them into a kernel's struct of arguments.
#include "fortran/fortran.h"

#include "device/driver.h"
#include "ranks/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Views

// A view that could not be made has INT64_MIN plus one of these for its first extent, and no data.
enum mistake { NO_MISTAKE, BAD_AXES, BAD_MARGINS, OUTSIDE, RAGGED, ABSENT, COMPONENT, MISTAKE_COUNT };

static bool are_axes(const char *axes, int rank) {
  bool has[3] = {false};
  for (int n = 0; n < rank; n++) {
    if (axes[n] < 'x' || axes[n] > 'z' || has[axes[n] - 'x'])
      return false;
    has[axes[n] - 'x'] = true;
  }
  return !axes[rank];
}

static enum mistake find_strides(td_field *field, const td_fortran_array *array, const char *axes) {
  if (array->state != TD_FORTRAN_IN_PLACE)
    return array->state == TD_FORTRAN_ABSENT ? ABSENT : COMPONENT;
  const int64_t element = (int64_t)td_element_size(array->precision);
  int64_t dense = 1; // for a dimension with no second element; only an axis that is left out has a stride of 0
  for (int n = 0; n < array->rank; n++) {
    const int64_t bytes = array->next[n] ? array->next[n] - array->first : dense * element;
    if (bytes % element)
      return RAGGED;
    field->extent[axes[n] - 'x'] = array->size[n];
    field->stride[axes[n] - 'x'] = bytes / element;
    dense = array->first ? llabs(bytes / element) * array->size[n] : 1;
  }
  return NO_MISTAKE;
}

// Makes the ends of an axis its halo.
static void set_halo(td_field *field, int axis, int before, int after) {
  field->extent[axis] -= (int64_t)before + after;
  field->halo[axis][0] = before;
  field->halo[axis][1] = after;
  if (field->data)
    field->data = (char *)field->data + before * field->stride[axis] * (int64_t)td_element_size(field->precision);
}

static enum mistake set_margins(td_field *field, const char *axes, const int64_t *margins) {
  for (; *axes; axes++, margins += 2) {
    const int64_t before = margins[0], after = margins[1];
    if (before < 0 || after < 0 || before > INT32_MAX || after > INT32_MAX ||
        before + after > field->extent[*axes - 'x'])
      return OUTSIDE;
    set_halo(field, *axes - 'x', (int)before, (int)after);
  }
  return NO_MISTAKE;
}

void td_fortran_describe(td_field *field, const td_fortran_array *array, const char *axes, td_memory memory,
                         const int64_t *margins, int pairs) {
  *field = (td_field){.data = array->first, .extent = {1, 1, 1}, .precision = array->precision, .memory = memory};
  enum mistake mistake = are_axes(axes, array->rank) ? find_strides(field, array, axes) : BAD_AXES;
  if (!mistake)
    mistake = pairs == array->rank ? set_margins(field, axes, margins) : BAD_MARGINS;
  if (mistake)
    *field = (td_field){.extent = {INT64_MIN + mistake, 1, 1}, .precision = array->precision, .memory = memory};
}

td_status td_explain_mistake(const td_field *field, const char *caller, const char *name) {
  static const struct {
    td_status status;
    const char *reason;
  } mistakes[MISTAKE_COUNT] = {
      [BAD_AXES] = {TD_ERROR_ARGUMENT, "axes that are not a different one of x, y and z for each dimension"},
      [BAD_MARGINS] = {TD_ERROR_ARGUMENT, "incomplete bounds: give either halo, or all of lower, first and last, with "
                                          "a number for each dimension"},
      [OUTSIDE] = {TD_ERROR_SHAPE, "a domain that does not lie within the array"},
      [RAGGED] = {TD_ERROR_LAYOUT, "an array whose elements are not a whole number of elements apart"},
      [ABSENT] = {TD_ERROR_ARGUMENT, "an array that is not allocated, or a pointer that is not associated"},
      [COMPONENT] = {TD_ERROR_LAYOUT, "a component of an array, as in cells%q or z%re, of which this compiler gives no "
                                      "view; copy it to an array of its own"},
  };
  if (field->data || field->extent[0] == INT64_MIN || field->extent[0] >= INT64_MIN + MISTAKE_COUNT)
    return TD_OK;
  const int64_t mistake = field->extent[0] - INT64_MIN;
  return td_fail(mistakes[mistake].status, "%s: '%s' was made from %s", caller, name, mistakes[mistake].reason);
}

td_status td_fortran_fail(td_status status, const char *message) { return td_fail(status, "%s", message); }

td_memory td_fortran_memory(const td_kernel *kernel) { return kernel->memory; }

// Fitting an array to the grid

typedef struct shape_text {
  char text[80];
} shape_text;

// Such as "(12, 10, 5)", in the order of the array's dimensions.
static shape_text spell_shape(const int64_t points[3], const char *axes) {
  shape_text shape = {"()"};
  for (int n = 0, length = 0; axes[n]; n++)
    length += snprintf(shape.text + length, sizeof shape.text - (size_t)length, "%s%" PRId64 "%s", n ? ", " : "(",
                       points[axes[n] - 'x'], axes[n + 1] ? "" : ")");
  return shape;
}

// The face on a rank's far cut is halo in a dense field, and yet every array has it. So a host declares n + 1 faces on
// all ranks alike.
static int borrowed_faces(const td_field *dense, int axis) { return dense->halo[axis][1] - dense->halo[axis][0]; }

static bool needs_halo(const td_argument *argument, const td_field *dense, int axis) {
  return argument->halo[axis][0] || argument->halo[axis][1] > borrowed_faces(dense, axis);
}

static td_status fail_shape(const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                            const td_field *whole, const td_field *dense, const char *axes) {
  int64_t full[3], least[3];
  for (int axis = 0; axis < 3; axis++) {
    full[axis] = dense->extent[axis] + dense->halo[axis][0] + dense->halo[axis][1];
    least[axis] = needs_halo(argument, dense, axis) ? full[axis] : dense->extent[axis] + borrowed_faces(dense, axis);
  }
  const shape_text with = spell_shape(full, axes), without = spell_shape(least, axes);
  const bool has_choice = strcmp(with.text, without.text) != 0;
  return td_fail(TD_ERROR_SHAPE, "%s: '%s' has the shape %s, but a \"%s\" array on this %s, indexed \"%s\", has %s%s%s",
                 kernel->name, argument->name, spell_shape(whole->extent, axes).text, argument->location,
                 grid->ranks ? "rank" : "grid", axes, with.text, has_choice ? ", or without halos " : "",
                 has_choice ? without.text : "");
}

static td_status check_axis(const td_kernel *kernel, const td_argument *argument, const td_field *dense,
                            const char *axes, int axis) {
  const int *has = dense->halo[axis], *needs = argument->halo[axis];
  if (!strchr(axes, "xyz"[axis]) && dense->extent[axis] != 1)
    return td_fail(TD_ERROR_SHAPE,
                   "%s: '%s' has no dimension for %c, but a \"%s\" array on this grid has %" PRId64 " points along it",
                   kernel->name, argument->name, "xyz"[axis], argument -> location, dense -> extent[axis]);
  if (has[0] < needs[0] || has[1] < needs[1])
    return td_fail(TD_ERROR_GRID, "%s: '%s' needs a halo of %d before and %d after along %c, but the grid's halo is %d",
                   kernel->name, argument->name, needs[0], needs[1] - borrowed_faces(dense, axis), "xyz"[axis], has[0]);
  return TD_OK;
}

// The axes of the array's dimensions.
static void list_axes(char *axes, const td_kernel *kernel, const td_argument *argument, const td_field *whole) {
  for (const char *letter = kernel->layout; *letter; letter++) {
    const int axis = *letter - 'x';
    const bool is_left_out = whole->extent[axis] == 1 && whole->stride[axis] == 0;
    if (argument->location[axis] != '-' && !is_left_out)
      *axes++ = *letter;
  }
}

// Along each axis, an array has the grid's halo or, if the kernel needs none of it, may have none.
static td_status fit_array(td_field *field, const td_kernel *kernel, const td_grid *grid, const td_argument *declared,
                           const td_field *whole) {
  const td_argument needs = td_needs_on_part(kernel, grid, declared), *argument = &needs;
  char axes[4] = {0};
  list_axes(axes, kernel, argument, whole);
  td_field dense = {0};
  td_give_shape(&dense, grid, argument->location);
  td_status status = TD_OK;
  for (int axis = 0; axis < 3 && status == TD_OK; axis++)
    status = check_axis(kernel, argument, &dense, axes, axis);
  if (status != TD_OK)
    return status;
  *field = *whole;
  field->memory = kernel->memory;
  for (const char *letter = axes; *letter; letter++) {
    const int axis = *letter - 'x', *halo = dense.halo[axis];
    if (whole->extent[axis] == dense.extent[axis] + halo[0] + halo[1])
      set_halo(field, axis, halo[0], halo[1]);
    else if (whole->extent[axis] == dense.extent[axis] + borrowed_faces(&dense, axis) &&
             !needs_halo(argument, &dense, axis))
      set_halo(field, axis, 0, borrowed_faces(&dense, axis));
    else
      return fail_shape(kernel, grid, argument, whole, &dense, axes);
  }
  return TD_OK;
}

// Calls

struct td_fortran_call {
  const td_kernel *kernel;
  const td_grid *grid;
  int added;
  td_status status;
  bool waits; // the GPU reads a plain array in host memory, which may be a copy that lasts only as long as the call
  max_align_t args[];
};

// Fortran's types do not say where an array is, and most GPUs fault if they are given host memory.
static td_status check_place(td_fortran_call *call, const char *name, const td_field *field, bool is_plain_array) {
  const td_kernel *kernel = call->kernel;
  if (kernel->memory != TD_DEVICE || field->memory != TD_DEVICE || !field->data || td_field_is_empty(field))
    return TD_OK;
  td_memory memory = TD_HOST;
  td_status status = td_driver_open() ? TD_OK : td_driver_enter(); // the context that the kernel will run in
  if (status != TD_OK || (status = td_locate(field->data, &memory)) != TD_OK) {
    char reason[256];
    snprintf(reason, sizeof reason, "%s", td_last_error());
    return td_fail(status, "%s: cannot tell where '%s' is: %s", kernel->name, name, reason);
  }
  if (memory == TD_DEVICE)
    return TD_OK;
  if (!td_device_has(CU_READS_HOST_MEMORY))
    return td_fail(TD_ERROR_MEMORY_SPACE,
                   "%s: '%s' is in host memory, but the kernel needs device memory; name it in use_device or "
                   "use_device_addr around the call",
                   kernel->name, name);
  if (is_plain_array && td_is_recording())
    return td_fail(TD_ERROR_MEMORY_SPACE,
                   "%s: '%s' is in host memory, and may be a temporary copy; record it as a td_field with "
                   "memory=TD_DEVICE",
                   kernel->name, name);
  call->waits |= is_plain_array;
  return TD_OK;
}

td_fortran_call *td_fortran_start(const td_kernel *kernel, const td_grid *grid) {
  td_fortran_call *call = calloc(1, sizeof *call + (size_t)kernel->argument_count * sizeof(td_field));
  if (!call) {
    td_fail(TD_ERROR_OUT_OF_MEMORY, "%s: cannot allocate the arguments", kernel->name);
    return NULL;
  }
  call->kernel = kernel;
  call->grid = grid;
  call->status = grid ? TD_OK : td_fail(TD_ERROR_ARGUMENT, "%s: the grid has not been created", kernel->name);
  return call;
}

static td_status fail_stale(const td_kernel *kernel) {
  return td_fail(TD_ERROR_VERSION, "%s: its Fortran module has other arguments; generate both again, with --fortran",
                 kernel->name);
}

// NULL once the call has failed.
static const td_argument *next_argument(td_fortran_call *call, const char *name, bool is_scalar) {
  if (!call || call->status != TD_OK)
    return NULL;
  const td_argument *argument = &call->kernel->arguments[call->added];
  if (call->added++ < call->kernel->argument_count && !strcmp(argument->name, name) &&
      (argument->role == TD_SCALAR) == is_scalar)
    return argument;
  call->status = fail_stale(call->kernel);
  return NULL;
}

static void *member(td_fortran_call *call, const td_argument *argument) {
  return (char *)call->args + argument->offset;
}

void td_fortran_add_scalar(td_fortran_call *call, const char *name, double value) {
  const td_argument *argument = next_argument(call, name, true);
  if (argument)
    *(double *)member(call, argument) = value;
}

void td_fortran_add_field(td_fortran_call *call, const char *name, const td_field *field) {
  const td_argument *argument = next_argument(call, name, false);
  if (!argument)
    return;
  *(td_field *)member(call, argument) = *field;
  call->status = check_place(call, name, field, false);
}

void td_fortran_add_array(td_fortran_call *call, const char *name, const td_field *whole) {
  const td_argument *argument = next_argument(call, name, false);
  if (!argument)
    return;
  td_field *field = member(call, argument);
  call->status = td_explain_mistake(whole, call->kernel->name, name);
  if (call->status == TD_OK)
    call->status = fit_array(field, call->kernel, call->grid, argument, whole);
  if (call->status == TD_OK)
    call->status = check_place(call, name, field, true);
}

td_status td_fortran_finish(td_fortran_call *call, td_fortran_function function, td_stream stream) {
  if (!call)
    return TD_ERROR_OUT_OF_MEMORY;
  td_status status = call->status;
  if (status == TD_OK && call->added < call->kernel->argument_count)
    status = fail_stale(call->kernel);
  if (status == TD_OK)
    status = function(call->grid, call->args, stream);
  else if (call->grid) // as the call would have
    status = td_is_recording() ? td_record_call(td_grid_agree(call->grid, status), NULL, NULL, NULL)
                               : td_grid_agree(call->grid, status);
  if (status == TD_OK && call->waits)
    status = td_stream_synchronize(stream);
  free(call);
  return status;
}
