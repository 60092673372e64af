// Gathers the arguments of a Fortran call into a kernel's struct.
#include "fortran/fortran.h"

#include "core/internal.h"
#include "device/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

td_status td_fortran_fail(td_status status, const char *message) { return td_fail(status, "%s", message); }

td_memory td_fortran_memory(const td_kernel *kernel) { return kernel->memory; }

struct td_fortran_call {
  const td_kernel *kernel;
  const td_grid *grid;
  int added;
  td_status status;
  bool waits; // wait for the GPU, which reads a host array that may be Fortran's temporary copy
  struct inspection {
    bool is_made;
    size_t element_bytes;
    int64_t bytes[TD_MAX_AXES]; // the distance between neighbouring elements along each dimension
  } inspection;                 // what td_fortran_inspect found of the next array
  max_align_t args[];
};

// Checks that the GPU can read an array. Fortran's types do not say where an array is, and most GPUs fault on host
// memory.
static td_status check_place(td_fortran_call *call, const char *name, const td_field *field, bool is_plain_array) {
  const td_kernel *kernel = call->kernel;
  if (kernel->memory != TD_DEVICE || field->memory != TD_DEVICE || !field->data || td_field_is_empty(field))
    return TD_OK;
  td_memory memory = TD_HOST;
  td_status status = td_driver_open() ? TD_OK : td_driver_enter(); // enters the context that the kernel will run in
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
  td_fortran_call *call = calloc(1, sizeof *call + (kernel->interface == TD_INTERFACE ? kernel->args_size : 0));
  if (!call) {
    td_fail(TD_ERROR_OUT_OF_MEMORY, "%s: cannot allocate the arguments", kernel->name);
    return NULL;
  }
  call->kernel = kernel;
  call->grid = grid;
  call->status = kernel->interface != TD_INTERFACE ? td_invoke(kernel, grid, NULL, NULL) // td_invoke refuses it
                 : grid                            ? TD_OK
                        : td_fail(TD_ERROR_ARGUMENT, "%s: the grid has not been created", kernel->name);
  return call;
}

static td_status fail_stale(const td_kernel *kernel) {
  return td_fail(TD_ERROR_VERSION, "%s: its Fortran module has other arguments; generate both again, with --fortran",
                 kernel->name);
}

// The kernel's next argument, which must have this name. Returns NULL once the call has failed.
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

void td_fortran_add_view(td_fortran_call *call, const char *name, const td_array *view) {
  const td_argument *argument = next_argument(call, name, false);
  if (!argument)
    return;
  td_set_view(argument, call->args, view);
  call->status = !argument->rank && view->rank
                     ? td_fail(TD_ERROR_SHAPE, "%s: '%s' has a rank of %d, but the kernel gives it no dimensions",
                               call->kernel->name, name, view->rank)
                     : check_place(call, name, &view->field, false);
}

// gfortran's CFI_cdesc_t. libtendril is built without any Fortran compiler's headers.
struct descriptor {
  void *base_addr;
  size_t elem_len;
  int version;
  int8_t rank, attribute;
  int16_t type;
  struct {
    ptrdiff_t lower_bound, extent, sm;
  } dim[];
};

void td_fortran_inspect(td_fortran_call *call, const void *descriptor) {
  const struct descriptor *array = descriptor;
  if (!call)
    return;
  call->inspection = (struct inspection){.is_made = true, .element_bytes = array->elem_len};
  for (int n = 0; n < array->rank && n < TD_MAX_AXES; n++)
    call->inspection.bytes[n] = array->dim[n].sm;
}

static bool is_misplaced(const struct inspection *inspection, const td_fortran_array *array) {
  if (!inspection->is_made || !array->first)
    return false;
  bool differs = inspection->element_bytes != td_element_size(array->precision);
  for (int n = 0; n < array->rank; n++)
    differs |= array->next[n] && array->next[n] - array->first != inspection->bytes[n];
  return differs;
}

// Finds the axis or dimension that each index of a Fortran array runs along. The array may leave out y, or may hold the
// digits of a sum along its first index.
static td_status choose_axes(const td_fortran_call *call, const td_argument *argument, const char *all, int rank,
                             char axes[TD_MAX_AXES + 1]) {
  const td_kernel *kernel = call->kernel;
  const int wanted = (int)strlen(all);
  const bool has_digits = rank == wanted + 1 && call->grid->is_box && td_may_be_total(kernel, argument);
  int count = 0;
  if (has_digits)
    axes[count++] = 'z';
  for (const char *letter = all; *letter && count < TD_MAX_AXES; letter++)
    if (*letter != 'y' || rank != wanted - 1)
      axes[count++] = *letter;
  if (count == rank)
    return TD_OK;
  char names[TD_MESSAGE_SIZE] = "";
  for (int n = 0; n < wanted; n++) {
    const char axis[] = {all[n], '\0'};
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", n ? ", " : "",
             all[n] >= 'x' ? axis : kernel->dimensions[argument->dimensions[all[n] - '1']].name);
  }
  return td_fail(TD_ERROR_SHAPE, "%s: '%s' has a rank of %d, but the kernel needs %d, for (%s)", kernel->name,
                 argument->name, rank, wanted, names);
}

static td_status add_array(td_fortran_call *call, const td_argument *argument, const char *all,
                           td_fortran_array array) {
  const td_kernel *kernel = call->kernel;
  size_t dimensions = 0;
  for (const char *letter = all; *letter; letter++)
    dimensions += *letter < 'x';
  if (array.state == TD_FORTRAN_IN_PLACE && dimensions != (size_t)argument->rank)
    return fail_stale(kernel);
  array.precision = array.first ? array.precision : argument->type;
  array.state = is_misplaced(&call->inspection, &array) ? TD_FORTRAN_MISPLACED : array.state;
  char axes[TD_MAX_AXES + 1] = {0};
  td_status status = array.state == TD_FORTRAN_IN_PLACE ? choose_axes(call, argument, all, array.rank, axes) : TD_OK;
  if (status != TD_OK)
    return status;
  td_array view = td_fortran_view(&array, axes, kernel->memory);
  status = td_explain_mistake(&view.field, kernel->name, argument->name);
  if (status == TD_OK)
    status = td_fortran_fit(&view, kernel, call->grid, argument, axes);
  td_set_view(argument, call->args, &view);
  return status != TD_OK ? status : check_place(call, argument->name, &view.field, true);
}

void td_fortran_add_array(td_fortran_call *call, const char *name, const char *axes, const td_fortran_array *array) {
  const td_argument *argument = next_argument(call, name, false);
  if (!argument)
    return;
  call->status = add_array(call, argument, axes, *array);
  call->inspection.is_made = false;
}

td_status td_fortran_finish(td_fortran_call *call, td_fortran_function function, td_stream stream) {
  if (!call)
    return TD_ERROR_OUT_OF_MEMORY;
  td_status status = call->status;
  if (status == TD_OK && call->added < call->kernel->argument_count)
    status = fail_stale(call->kernel);
  if (status == TD_OK)
    status = function(call->grid, call->args, stream);
  else if (call->grid) // tell the other ranks and the recording, as the kernel's function would have
    status = td_is_recording() ? td_record_call(td_grid_agree(call->grid, status), NULL, NULL, NULL)
                               : td_grid_agree(call->grid, status);
  if (status == TD_OK && call->waits)
    status = td_stream_synchronize(stream);
  free(call);
  return status;
}
