// Takes a call from a generated function to its launch, by way of the graph that is being recorded, the timers, and the
// exchange between ranks. All of that runs in the default floating-point environment, whatever the host has set.
#include "ranks/ranks.h"

#include <fenv.h>

bool td_use_default_arithmetic(bool wanted) {
  static _Thread_local bool is_default;
  static _Thread_local fenv_t hosts;
  if (wanted == is_default)
    return wanted;
  if (wanted)
    fegetenv(&hosts);
  fesetenv(wanted ? FE_DFL_ENV : &hosts);
  is_default = wanted;
  return !wanted;
}

void td_with_default_arithmetic(void (*work)(void *), void *data) {
  const bool was_default = td_use_default_arithmetic(true);
  work(data);
  td_use_default_arithmetic(was_default);
}

static bool is_part(const td_grid *grid) { return grid && td_is_part(grid); }

td_status td_check_call(const td_kernel *kernel, const td_grid *grid, const void *args) {
  td_call call;
  return is_part(grid) ? td_check_on_part(kernel, grid, args) : td_call_prepare(&call, kernel, grid, args);
}

static td_status dispatch(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  if (!is_part(grid) || (grid->is_box && (kernel->uses & TD_USES_CHECKS)))
    return kernel->launch(grid, args, stream);
  if (!(kernel->uses & TD_USES_CHECKS))
    return td_call_on_part(kernel, grid, args, stream);
  // A debug kernel dispatches its own checker and runner. Every rank knows of a failure in those, but only one rank
  // knows of a stray access, so the ranks must still agree.
  td_transport *transport = grid->ranks->transport;
  transport->all_have_failed = false;
  const td_status status = kernel->launch(grid, args, stream);
  return transport->all_have_failed ? status : td_grid_agree(grid, status);
}

// A graph launches its calls through this function and not through td_invoke, so it too sets the default environment.
td_status td_dispatch(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  const bool was_default = td_use_default_arithmetic(true);
  const td_status status = dispatch(kernel, grid, args, stream);
  td_use_default_arithmetic(was_default);
  return status;
}

td_status td_invoke(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  if (!kernel)
    return td_fail(TD_ERROR_ARGUMENT, "td_invoke: kernel is NULL");
  if (kernel->interface != TD_INTERFACE)
    return td_fail(TD_ERROR_VERSION,
                   "%s: it was generated for interface %d, but libtendril %s has interface %d; run tendril gen again",
                   kernel->name, kernel->interface, td_version(), TD_INTERFACE);
  const bool was_default = td_use_default_arithmetic(true);
  const td_status status = td_is_recording() ? td_record_call(td_check_call(kernel, grid, args), kernel, grid, args)
                           : td_is_timing()  ? td_dispatch_timed(kernel, grid, args, stream)
                                             : dispatch(kernel, grid, args, stream);
  td_use_default_arithmetic(was_default);
  return status;
}
