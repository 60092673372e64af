// Calls a kernel that has the option `debug`.
//
// Such a kernel comes with a checker, which computes the same values but does not store them. Wherever an output is not
// finite, the checker traces that back to the operations that caused it, and returns the least of their keys. A
// td_question chooses what the key is. The first run asks for the number of the cause, and each later run asks for one
// index of the point.
#include "core/internal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TD_ANYWHERE static inline
#include <tendril/math/stored.h>

td_status td_find_cause(const char *kernel, const td_cause *causes, td_probe probe, void *context) {
  td_question question = {INFINITY, INFINITY, INFINITY};
  double answer = INFINITY;
  td_status status = probe(context, &question, &answer);
  if (status != TD_OK || isinf(answer))
    return status;
  const td_cause *cause = &causes[(int)answer];
  char names[16] = "", indices[64] = "";
  question.cause = answer;
  for (int axis = 0; axis < 3 && status == TD_OK; axis++) {
    if (cause->location[axis] == '-')
      continue;
    status = probe(context, &question, &answer);
    question.i = axis == 0 ? answer : question.i;
    question.j = axis == 1 ? answer : question.j;
    snprintf(names + strlen(names), sizeof names - strlen(names), ", %c", "ijk"[axis]);
    snprintf(indices + strlen(indices), sizeof indices - strlen(indices), ", %.0f", answer);
  }
  if (status != TD_OK)
    return status;
  return *names ? td_fail(TD_ERROR_CHECK, "%s:%d: %s: %s, at (%s) = (%s)", cause->file, cause->line, kernel,
                          cause->what, names + 2, indices + 2)
                : td_fail(TD_ERROR_CHECK, "%s:%d: %s: %s", cause->file, cause->line, kernel, cause->what);
}

double td_question_part(const td_question *question, const char *name) {
  static const char *const names[] = {"_cause", "_i", "_j"};
  const double parts[] = {question->cause, question->i, question->j};
  for (size_t n = 0; n < sizeof names / sizeof *names; n++)
    if (strcmp(name, names[n]) == 0)
      return parts[n];
  return NAN;
}

double td_answer_of(const td_question *question, const char *name, double output) {
  int type = 0, cause = 0;
  if (sscanf(name, TD_TOTAL_NAME, &type, &cause) != 2) // NOLINT(cert-err34-c): the generator wrote it
    return output;
  const bool fits = (output >= td_range_from((td_precision)type) && output < td_range_below((td_precision)type)) ||
                    (type == TD_F32 && isinf(output));
  return fits || !isinf(question->cause) ? INFINITY : (double)cause;
}

struct check {
  const td_kernel *checker;
  const td_grid *grid;
  td_stream stream;
  char *args;
  td_field answers, fetched; // an answer for each index of each output: where the kernel runs, and on the host
};

static td_status ask(void *context, const td_question *question, double *answer) {
  const struct check *check = context;
  const td_kernel *checker = check->checker;
  for (const td_argument *argument = checker->arguments; argument < checker->arguments + checker->argument_count;
       argument++)
    if (argument->role == TD_SCALAR && argument->name[0] == '_')
      *(double *)(check->args + argument->offset) = td_question_part(question, argument->name);
  td_status status = td_dispatch(checker, check->grid, check->args, check->stream);
  if (status == TD_OK)
    status = td_copy_now((td_array){.field = check->fetched}, (td_array){.field = check->answers}, check->stream);
  if (status == TD_OK && checker->memory == TD_DEVICE)
    status = td_stream_synchronize(check->stream);
  *answer = INFINITY;
  const char *fetched = check->fetched.data;
  for (int n = 0; n < checker->argument_count && status == TD_OK; n++) {
    const td_argument *argument = &checker->arguments[n];
    if (!td_is_written(argument))
      continue;
    const td_array output = td_view_of(argument, check->args);
    for (const char *end = fetched + td_array_bytes(&output); fetched < end; fetched += td_element_size(argument->type))
      *answer = fmin(*answer, td_answer_of(question, argument->name, td_read_number(argument->type, fetched)));
  }
  return status;
}

// Gives the checker those arguments of the kernel that have the same names.
static void pass_inputs(const struct check *check, const td_kernel *kernel, const char *args) {
  const td_kernel *checker = check->checker;
  for (const td_argument *to = checker->arguments; to < checker->arguments + checker->argument_count; to++)
    for (const td_argument *from = kernel->arguments; from < kernel->arguments + kernel->argument_count; from++)
      if (strcmp(from->name, to->name) == 0)
        memcpy(check->args + to->offset, args + from->offset, td_member_size(to));
}

// Gives the checker's dimensions the sizes that they have in the kernel's call, which must have passed its checks.
static td_call size_checker(const td_kernel *checker, const td_kernel *kernel, const void *args) {
  td_call checked = {.kernel = kernel, .args = args}, call = {.kernel = checker};
  td_find_sizes(&checked, false);
  for (int to = 0; to < checker->dimension_count; to++)
    for (int from = 0; from < kernel->dimension_count; from++)
      if (strcmp(kernel->dimensions[from].name, checker->dimensions[to].name) == 0)
        call.size[to] = checked.size[from];
  return call;
}

// Lays the checker's outputs end to end in `answers`, and sets the extent of `answers` to their total.
static td_status place_outputs(struct check *check, const td_call *call) {
  const td_kernel *checker = check->checker;
  const size_t size = td_element_size(checker->precision);
  size_t bytes = 0;
  td_status status = TD_OK;
  for (int n = 0; n < checker->argument_count && status == TD_OK; n++) {
    if (!td_is_written(&checker->arguments[n]))
      continue;
    td_array output = {.field = check->answers};
    output.field.data = check->answers.data ? (char *)check->answers.data + bytes : NULL;
    output.field.extent[2] = 1;
    td_give_dimensions(&output, call, &checker->arguments[n]);
    status = td_stack_slices(&output, checker->name);
    bytes += status == TD_OK ? td_array_bytes(&output) : 0;
    td_set_view(&checker->arguments[n], check->args, &output);
  }
  check->fetched.extent[2] = check->answers.extent[2] = (int64_t)(bytes / size);
  return status;
}

static td_status prepare(struct check *check, const td_kernel *kernel, const void *args) {
  const td_kernel *checker = check->checker;
  if (!(check->args = calloc(1, checker->args_size)))
    return td_call_fail(kernel, TD_ERROR_OUT_OF_MEMORY, "cannot allocate the arguments of its checks");
  pass_inputs(check, kernel, args);
  const td_call call = size_checker(checker, kernel, args);
  td_status status = place_outputs(check, &call);
  const size_t bytes = td_dense_bytes(&check->answers) + 1;
  if (status == TD_OK)
    status = td_allocate(&check->fetched.data, bytes, TD_HOST);
  if (status == TD_OK)
    status = td_scratch_take(checker, &check->answers.data, bytes, false, check->stream);
  return status != TD_OK ? status : place_outputs(check, &call);
}

td_status td_call_checked(const td_kernel *checker, const td_kernel *runner, const td_cause *causes,
                          const td_grid *grid, const void *args, td_stream stream) {
  td_status status = td_check_call(runner, grid, args);
  if (status != TD_OK || td_domain_is_empty(runner, grid))
    return status != TD_OK ? status : td_dispatch(runner, grid, args, stream);
  const td_field row = {
      .extent = {1, 1, 0}, .stride = {1, 1, 1}, .precision = checker->precision, .memory = checker->memory};
  struct check check = {checker, grid, stream, NULL, row, row};
  check.fetched.memory = TD_HOST;
  status = td_grid_agree(grid, prepare(&check, runner, args));
  if (status == TD_OK)
    status = td_find_cause(runner->name, causes, ask, &check);
  td_release(check.fetched.data, TD_HOST);
  td_scratch_return(checker, check.answers.data, stream);
  free(check.args);
  if (status == TD_OK)
    status = td_dispatch(runner, grid, args, stream);
  return status == TD_OK && runner->memory == TD_DEVICE ? td_stream_synchronize(stream) : status;
}
