// Uses the reference interpreter to run the checker that the debug option adds to a kernel.
#include "check/reference.h"

#include <math.h>

struct checking {
  struct arena scratch;
  const struct compiled *kernel;
  const struct problem *problem;
};

static td_status ask(void *context, const td_question *question, double *answer) {
  struct checking *checking = context;
  struct arena *scratch = &checking->scratch;
  const struct interface *given = &checking->kernel->interface, *own = &checking->kernel->checker->interface;
  struct problem problem = *checking->problem;
  problem.arguments = NEW(scratch, struct array, own->arguments.count);
  for (int n = 0; n < own->arguments.count; n++) {
    const struct argument *argument = &own->arguments.items[n], *same = find_argument(given, argument->name);
    const double part = td_question_part(question, argument->name);
    if (is_read(argument))
      problem.arguments[n] =
          same ? checking->problem->arguments[same - given->arguments.items]
               : (struct array){.extent = {1, 1, 1}, .values = arena_copy(scratch, &part, sizeof part)};
  }
  struct array *results = initial_results(scratch, checking->kernel->checker, &problem);
  reference_run(checking->kernel->checker, &problem, 0, results);
  *answer = INFINITY;
  for (int n = 0; n < own->arguments.count; n++)
    for (long long at = 0; results[n].values && at < array_size(&results[n]); at++)
      *answer = fmin(*answer, td_answer_of(question, own->arguments.items[n].name, results[n].values[at]));
  arena_release(scratch);
  return TD_OK;
}

td_status reference_check(const struct compiled *kernel, const struct problem *problem) {
  struct checking checking = {.kernel = kernel, .problem = problem};
  return kernel->checker && !problem_is_empty(kernel, problem->cells)
             ? td_find_cause(kernel->name, kernel->causes.items, ask, &checking)
             : TD_OK;
}
