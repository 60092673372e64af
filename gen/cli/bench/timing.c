// tendril bench: times each kernel beside a copy.
#include "cli/bench/timing.h"

#include "run/bench.h"

static bool check_timeable(struct context *context, const struct invocation *invocation,
                           const struct compilation *compilation) {
  const struct problem problem = problem_of(invocation);
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct compiled *kernel = &compilation->kernels.items[n];
    const char *flag = missing_extents(&context->arena, invocation, kernel);
    context->is_bad_usage |= flag != NULL;
    if (flag)
      return report_error(context, NULL, arena_printf(&context->arena, "add %s", flag),
                          "bench needs a size for each dimension of the kernel '%s'", kernel->name);
    if (!check_problem(context, kernel, &problem))
      return false;
    if (problem_is_empty(kernel, invocation->size))
      return report_failure(context, "the domain is empty, so there is nothing to time");
    FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
      if (size_of(&problem, kernel->graph.dimensions[number]) == 0)
        return report_failure(context, "the dimension '%s' is empty, so there is nothing to time",
                              kernel->graph.dimensions[number]->name);
    }
  }
  return !invocation->tune || !invocation->generated_folder ||
         report_failure(context, "--tune generates its own code, so it cannot be used with --generated");
}

// Times the kernels without tuning. They are all in one module, as `tendril gen` would write them.
static bool time_as_they_stand(struct context *context, const struct compilation *compilation,
                               struct timings *timings) {
  const struct invocation *invocation = timings->invocation;
  const struct loaded *loaded = load_kernels(context, compilation, invocation->device, invocation->generated_folder);
  bool ok = loaded && time_copy(context, invocation->device, &timings->copy_gbs);
  struct bench_fields fields = {0};
  for (int n = 0; ok && n < timings->count; n++) {
    ok = time_kernel(context, &loaded[n], &timings->problem, &fields, &timings->items[n].ms);
    timings->items[n].stage = CANDIDATE_TIMED;
  }
  release_fields(&fields);
  if (ok)
    fputs(timing_report(&context->arena, timings, true), invocation->out);
  return ok;
}

bool command_bench(struct context *context, const struct invocation *invocation,
                   const struct compilation *compilation) {
  if (!check_timeable(context, invocation, compilation))
    return false;
  struct timings timings = {.invocation = invocation, .problem = problem_of(invocation), .hardware.name = "CPU"};
  if (invocation->device == DEVICE_CUDA)
    td_device_query(&timings.hardware);
  propose_candidates(&context->arena, compilation, &timings);
  return invocation->tune ? tune(context, &timings) : time_as_they_stand(context, compilation, &timings);
}
