// The dimensions of a call: their sizes, and the indices that a launcher takes in turn.
#include "core/internal.h"

void td_find_sizes(td_call *call) {
  const td_kernel *kernel = call->kernel;
  for (int n = 0; n < kernel->dimension_count; n++)
    call->size[n] = kernel->dimensions[n].size;
  for (const td_argument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count;
       argument++)
    for (int n = 0; n < argument->rank; n++)
      call->size[argument->dimensions[n]] = (int)td_array_of(argument, call->args)->extent[n];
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

td_field td_slice(const td_call *call, const td_array *array) {
  const td_argument *argument = call->kernel->arguments;
  while (td_array_of(argument, call->args) != array)
    argument++;
  int64_t offset = 0;
  for (int n = 0; n < argument->rank; n++)
    offset += call->index[argument->dimensions[n]] * array->stride[n];
  td_field field = array->field;
  field.data = offset ? (char *)field.data + offset * (int64_t)td_element_size(field.precision) : field.data;
  return field;
}
