// The dimensions of a call: their sizes, and the indices that a launcher takes in turn.
#include "core/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static td_status check_rank(const td_kernel *kernel, const td_argument *argument, const td_array *array) {
  const td_status status = td_check_given(kernel, argument, &array->field);
  if (status != TD_OK || array->rank == argument->rank)
    return status;
  char names[TD_MESSAGE_SIZE] = "";
  for (int n = 0; n < argument->rank; n++)
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", n ? ", " : "",
             kernel->dimensions[argument->dimensions[n]].name);
  return td_fail(TD_ERROR_SHAPE, "%s: '%s' has a rank of %d, but the kernel needs %d, for (%s)", kernel->name,
                 argument->name, array->rank, argument->rank, names);
}

// Checks an argument's extent along one dimension. `giver` names the first argument that had this dimension, or is
// NULL.
static td_status check_size(const td_call *call, const char *name, int place, int64_t extent, const char *giver) {
  const td_kernel *kernel = call->kernel;
  const td_dimension *dimension = &kernel->dimensions[place];
  const int most = kernel->precision == TD_F32 ? TD_MAX_SINGLE_EXTENT : TD_MAX_EXTENT;
  if (extent < 0 || extent > most)
    return td_fail(TD_ERROR_SHAPE, "%s: '%s' has %" PRId64 " points along '%s', but an %s kernel takes from 0 to %d",
                   kernel->name, name, extent, dimension->name, td_precision_name(kernel->precision), most);
  if (dimension->size != TD_ANY_SIZE && extent != dimension->size)
    return td_fail(TD_ERROR_SHAPE, "%s: '%s' has %" PRId64 " points along '%s', but the script gives it %d",
                   kernel->name, name, extent, dimension->name, dimension->size);
  if (giver && extent != call->size[place])
    return td_fail(TD_ERROR_SHAPE, "%s: '%s' has %" PRId64 " points along '%s', but '%s' has %d", kernel->name, name,
                   extent, dimension->name, giver, call->size[place]);
  return TD_OK;
}

td_status td_find_sizes(td_call *call, bool of_totals_only) {
  const td_kernel *kernel = call->kernel;
  const char *givers[TD_MAX_DIMENSIONS];
  td_status status = TD_OK;
  for (int n = 0; n < kernel->dimension_count; n++) {
    call->size[n] = kernel->dimensions[n].size == TD_ANY_SIZE ? 0 : kernel->dimensions[n].size;
    givers[n] = NULL;
  }
  for (int at = 0; at < kernel->argument_count && status == TD_OK; at++) {
    const td_argument *argument = &kernel->arguments[at];
    if (!argument->rank || (of_totals_only && !td_may_be_total(kernel, argument)))
      continue;
    const td_array *array = td_array_of(argument, call->args);
    status = check_rank(kernel, argument, array);
    for (int n = 0; n < argument->rank && status == TD_OK; n++) {
      const int place = argument->dimensions[n];
      status = check_size(call, argument->name, place, array->extent[n], givers[place]);
      call->size[place] = (int)array->extent[n];
      givers[place] = givers[place] ? givers[place] : argument->name;
    }
  }
  return status;
}

void td_give_dimensions(td_array *array, const td_call *call, const td_argument *argument) {
  array->rank = argument->rank;
  for (int n = 0; n < argument->rank; n++)
    array->extent[n] = call->size[argument->dimensions[n]];
}

bool td_writes_no_index(const td_call *call) {
  const td_kernel *kernel = call->kernel;
  for (int at = kernel->argument_count - 1; at >= 0 && td_is_written(&kernel->arguments[at]); at--) {
    bool is_empty = false;
    for (int n = 0; n < kernel->arguments[at].rank; n++)
      is_empty |= call->size[kernel->arguments[at].dimensions[n]] == 0;
    if (!is_empty)
      return false;
  }
  return true;
}

bool td_next_index(td_call *call) {
  const td_argument *output = &call->kernel->arguments[call->kernel->argument_count - 1];
  for (int n = 0; n < output->rank; n++) {
    const int dimension = output->dimensions[n];
    if (++call->index[dimension] < call->size[dimension])
      return true;
    call->index[dimension] = 0;
  }
  return false;
}

const td_argument *td_argument_at(const td_call *call, const void *address) {
  const td_argument *argument = call->kernel->arguments;
  while ((const char *)call->args + argument->offset != address)
    argument++;
  return argument;
}

td_field td_slice(const td_call *call, const td_array *array) {
  const td_argument *argument = td_argument_at(call, array);
  int64_t offset = 0;
  for (int n = 0; n < argument->rank; n++)
    offset += call->index[argument->dimensions[n]] * array->stride[n];
  td_field field = array->field;
  field.data =
      offset && field.data ? (char *)field.data + offset * (int64_t)td_element_size(field.precision) : field.data;
  return field;
}
