// Reductions over all the ranks. Each rank's partial result is exact, so the whole does not depend on the split.
#include "ranks/ranks.h"

#include <math.h>
#include <string.h>

#define TD_ANYWHERE static inline
#include <tendril/math/exact.h>

td_status td_partials_open(const td_kernel *kernel, void *args, void **partials, td_stream stream) {
  const td_distribution *distribution = kernel->distribution;
  const td_status status =
      td_scratch_take(kernel, partials, (size_t)distribution->reduction_count * sizeof(td_total), false, stream);
  for (int n = 0; n < distribution->reduction_count && status == TD_OK; n++)
    td_field_of(&kernel->arguments[distribution->reductions[n].argument], args)->data = (td_total *)*partials + n;
  return status;
}

// What does not vary along an axis is the same on all the ranks along it, and counts once.
static bool is_repeat(const td_grid *grid, const td_reduction *reduction) {
  return (reduction->over[0] == '-' && grid->ranks->place[0]) || (reduction->over[1] == '-' && grid->ranks->place[1]);
}

static td_status move(td_rows to, td_rows from, size_t bytes, td_stream stream) {
  const td_status status = td_copy_rows(to, from, bytes, 1, stream);
  return status == TD_OK && to.memory != from.memory ? td_stream_synchronize(stream) : status;
}

static td_status merge(const td_kernel *kernel, const td_grid *grid, const td_reduction *reduction, td_total *partial,
                       const td_field *result, td_stream stream, td_status status) {
  td_transport *transport = grid->ranks->transport;
  td_total total = {{0}};
  if (status == TD_OK && !is_repeat(grid, reduction))
    status = move((td_rows){(char *)&total, 0, TD_HOST}, (td_rows){(char *)partial, 0, kernel->memory}, sizeof total,
                  stream);
  const char *failure = transport->merge(transport, total.words, TD_WORDS, reduction->fold == TD_SUM);
  if (failure || status != TD_OK)
    return failure ? td_transport_check(failure) : status;
  union {
    double f64;
    float f32;
    int32_t i32;
  } number;
  td_write_total(&total, reduction->fold, kernel->precision, result->precision, &number);
  return move((td_rows){result->data, 0, kernel->memory}, (td_rows){(char *)&number, 0, TD_HOST},
              td_element_size(result->precision), stream);
}

td_status td_partials_close(const td_kernel *kernel, const td_grid *grid, const void *args, void *partials,
                            td_stream stream, td_status status) {
  const td_distribution *distribution = kernel->distribution;
  status = td_agree(grid->ranks->transport, status, kernel->name);
  if (status == TD_OK) {
    for (int n = 0; n < distribution->reduction_count; n++) {
      const td_reduction *reduction = &distribution->reductions[n];
      status = merge(kernel, grid, reduction, (td_total *)partials + n,
                     td_field_of(&kernel->arguments[reduction->argument], args), stream, status);
    }
    status = td_agree(grid->ranks->transport, status, kernel->name);
  }
  td_scratch_return(kernel, partials, stream);
  return status;
}
