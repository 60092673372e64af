// Reductions over a part of a grid. Each part's partial results are exact, so the total does not depend on how the grid
// is split. Ranks merge their partial results. A host with boxes may instead take the digits of each sum, and add them
// up itself.
#include "ranks/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TD_ANYWHERE static inline
#include <tendril/math/exact.h>

_Static_assert(TD_SUM_DIGITS == TD_NANS + 1, "the digits of a sum are the words of a td_total that it uses");

enum { MOST_MERGED = 1 << 12 }; // the most totals in one message

static const td_argument *argument_of(const td_kernel *kernel, int n) {
  return &kernel->arguments[kernel->distribution->reductions[n].argument];
}

static int reduction_count(const td_kernel *kernel) {
  return kernel->distribution ? kernel->distribution->reduction_count : 0;
}

// Whether this part must add nothing to a sum. A value that does not vary along an axis is the same in all the parts
// along that axis, so only the first part counts it.
static bool is_repeat(const td_grid *grid, const td_reduction *reduction) {
  bool repeats = false;
  for (int axis = 0; axis < 2; axis++)
    repeats |=
        reduction->over[axis] == '-' && (grid->window.first[axis] || (!grid->cells[axis] && grid->window.whole[axis]));
  return repeats && reduction->fold == TD_SUM;
}

static bool takes_digits(const td_kernel *kernel, const td_grid *grid, const void *args, int n) {
  return grid->is_box && kernel->distribution->reductions[n].fold == TD_SUM &&
         argument_of(kernel, n)->location[2] == '-' &&
         td_field_of(argument_of(kernel, n), args)->extent[2] == TD_SUM_DIGITS;
}

bool td_needs_partials(const td_kernel *kernel, const td_grid *grid, const void *args) {
  for (int n = 0; n < reduction_count(kernel); n++)
    if (grid->ranks || takes_digits(kernel, grid, args, n) || is_repeat(grid, &kernel->distribution->reductions[n]))
      return true;
  return false;
}

// Outputs that take the digits of a sum

static td_status check_digits(const td_kernel *kernel, const td_argument *output, const void *args) {
  const td_array digits = td_view_of(output, args);
  const td_status status = td_array_validate(&digits, kernel->name, output->name);
  if (status != TD_OK || td_has_empty_dimension(&digits))
    return status;
  if (digits.field.precision != TD_F64)
    return td_fail(TD_ERROR_PRECISION, "%s: '%s' is %s, but the digits of a sum are f64", kernel->name, output->name,
                   td_precision_name(digits.field.precision));
  if (td_overlaps_itself(&digits))
    return td_fail(TD_ERROR_OVERLAP, "%s: the strides of the output '%s' make its points overlap", kernel->name,
                   output->name);
  for (const td_argument *other = kernel->arguments; other < kernel->arguments + kernel->argument_count; other++) {
    td_array array = other == output || other->role == TD_SCALAR ? (td_array){.rank = 0} : td_view_of(other, args);
    if (td_array_validate(&array, kernel->name, other->name) != TD_OK || td_array_is_empty(&array))
      continue; // the call's own checks refuse such an array, if the kernel uses it
    array.field = td_grown(&array.field, other->halo);
    if (td_may_overlap(&digits, &array))
      return td_fail(TD_ERROR_OVERLAP, "%s: the output '%s' overlaps '%s'", kernel->name, output->name, other->name);
  }
  return TD_OK;
}

td_status td_check_digits(const td_kernel *kernel, const td_grid *grid, const void *args, void *own_args) {
  td_status status = TD_OK;
  for (int n = 0; n < reduction_count(kernel) && status == TD_OK; n++) {
    if (!takes_digits(kernel, grid, args, n))
      continue;
    const td_argument *output = argument_of(kernel, n);
    status = check_digits(kernel, output, args);
    td_field *first = td_field_of(output, own_args);
    first->extent[2] = 1;
    first->precision = output->type;
    first->memory = kernel->memory;
    td_array *array = status == TD_OK ? td_array_of(output, own_args) : NULL;
    for (int d = 0; array && d < array->rank && !td_has_empty_dimension(array); d++)
      array->stride[d] *= array->extent[d] > 1 ? (int64_t)(sizeof(double) / td_element_size(output->type)) : 0;
  }
  return status;
}

static void write_digits(td_total *total, double *digits) {
  td_carry(total, 1);
  for (int n = 0; n < TD_SUM_DIGITS; n++)
    digits[n] = (double)(long long)total->words[n];
}

struct rounding {
  const double *digits;
  bool is_single;
  double sum;
};

static void round_digits(void *data) {
  struct rounding *rounding = data;
  td_total total = {{0}};
  for (int n = 0; n < TD_SUM_DIGITS; n++) {
    const double digit = rounding->digits[n];
    const bool is_valid = fabs(digit) <= 0x1p53 && digit == floor(digit);
    total.words[is_valid ? n : TD_NANS] |= is_valid ? (unsigned long long)(long long)digit : 1;
  }
  const double sum = td_rounded_sum(&total, rounding->is_single);
  rounding->sum = rounding->is_single ? (float)sum : sum;
}

double td_sum_of_digits(const double *digits, td_precision precision) {
  struct rounding rounding = {digits, precision == TD_F32, NAN};
  if (digits)
    td_with_default_arithmetic(round_digits, &rounding);
  return rounding.sum;
}

// The partial results: a td_total for each level and index of each reduction

// A dense array in host memory that has the output's dimensions, and that many elements for each index.
static td_array stacked(const td_kernel *kernel, const td_argument *output, const void *args, td_precision type,
                        int64_t elements) {
  td_array array = td_view_of(output, args);
  array.field = (td_field){.extent = {1, 1, elements}, .stride = {1, 1, 1}, .precision = type, .memory = TD_HOST};
  td_stack_slices(&array, kernel->name); // cannot fail, since td_partials_open has checked the size
  return array;
}

// On a part of a grid, z is the only axis that a sum may keep.
static int64_t count_levels(const td_argument *output, const void *args) {
  return output->location[2] == '-' ? 1 : td_field_of(output, args)->extent[2];
}

static double count_totals(const td_argument *output, const void *args) {
  double count = (double)count_levels(output, args);
  for (int n = 0; n < output->rank; n++)
    count *= (double)td_array_of(output, args)->extent[n];
  return count;
}

td_status td_partials_open(struct td_partials *partials, const td_kernel *kernel, void *own_args, td_stream stream) {
  double count = 0;
  for (int n = 0; n < reduction_count(kernel); n++)
    count += count_totals(argument_of(kernel, n), own_args);
  if (count * sizeof(td_total) > TD_MAX_SPAN)
    return td_call_fail(kernel, TD_ERROR_OUT_OF_MEMORY, "its reductions have too many indices");
  partials->bytes = (size_t)count * sizeof(td_total);
  td_status status = td_allocate(&partials->fetched, 2 * partials->bytes + 1, TD_HOST);
  if (status == TD_OK)
    status = td_scratch_take(kernel, &partials->memory, partials->bytes + 1, false, stream);
  td_total *next = partials->memory;
  for (int n = 0; n < reduction_count(kernel) && status == TD_OK; n++) {
    const td_argument *output = argument_of(kernel, n);
    const int64_t levels = count_levels(output, own_args);
    td_array totals = stacked(kernel, output, own_args, output->type,
                              levels * (int64_t)(sizeof *next / td_element_size(output->type)));
    totals.field.extent[2] = levels;
    totals.field.memory = kernel->memory;
    totals.field.data = next;
    td_set_view(output, own_args, &totals);
    next += (size_t)count_totals(output, own_args);
  }
  return status;
}

void td_partials_release(struct td_partials *partials, const td_kernel *kernel, td_stream stream) {
  td_scratch_return(kernel, partials->memory, stream);
  td_release(partials->fetched, TD_HOST);
}

td_status td_partials_fetch(const struct td_partials *partials, const td_kernel *kernel, td_stream stream) {
  if (!partials->bytes)
    return TD_OK;
  const td_status status = td_copy_rows((td_rows){partials->fetched, 0, TD_HOST},
                                        (td_rows){partials->memory, 0, kernel->memory}, partials->bytes, 1, stream);
  return status == TD_OK && kernel->memory == TD_DEVICE ? td_stream_synchronize(stream) : status;
}

static td_status merge(td_transport *transport, td_total *totals, size_t count, td_fold fold) {
  const char *failure = NULL;
  for (size_t first = 0; first < count && !failure; first += MOST_MERGED) {
    const int length = count - first < MOST_MERGED ? (int)(count - first) : MOST_MERGED;
    failure = transport->merge(transport, (unsigned long long *)(totals + first), length * TD_WORDS, fold == TD_SUM);
  }
  return td_transport_check(failure);
}

// Writes reduction n to the caller's output. The rounded results pass through the second half of `fetched`.
static td_status write_results(const struct td_partials *partials, const struct td_exchange *call, int n,
                               td_total *totals) {
  const td_kernel *kernel = call->kernel;
  const td_argument *output = argument_of(kernel, n);
  const bool as_digits = takes_digits(kernel, call->grid, call->args, n);
  td_array results = stacked(kernel, output, call->args, as_digits ? TD_F64 : output->type,
                             as_digits ? TD_SUM_DIGITS : count_levels(output, call->args));
  char *const numbers = results.field.data = (char *)partials->fetched + partials->bytes;
  const size_t count = (size_t)count_totals(output, call->args),
               size = as_digits ? td_dense_bytes(&results.field) : td_element_size(output->type);
  for (size_t index = 0; index < count; index++)
    if (as_digits)
      write_digits(&totals[index], (double *)(numbers + index * size));
    else
      td_write_total(&totals[index], kernel->distribution->reductions[n].fold, kernel->precision, output->type,
                     numbers + index * size);
  const td_array to = td_view_of(output, call->args);
  const td_status status = td_copy_now(to, results, call->stream);
  return status == TD_OK && to.field.memory == TD_DEVICE ? td_stream_synchronize(call->stream) : status;
}

td_status td_partials_finish(const struct td_partials *partials, const struct td_exchange *call) {
  const td_kernel *kernel = call->kernel;
  td_total *totals = partials->fetched;
  td_status status = TD_OK;
  for (int n = 0; n < reduction_count(kernel); n++) {
    const td_reduction *reduction = &kernel->distribution->reductions[n];
    const size_t count = (size_t)count_totals(argument_of(kernel, n), call->args);
    if (is_repeat(call->grid, reduction))
      memset(totals, 0, count * sizeof *totals);
    const td_status merged = // the other ranks are waiting, even after a failure
        call->grid->ranks ? merge(call->grid->ranks->transport, totals, count, reduction->fold) : TD_OK;
    status = merged != TD_OK ? merged : status != TD_OK ? status : write_results(partials, call, n, totals);
    totals += count;
  }
  return status;
}
