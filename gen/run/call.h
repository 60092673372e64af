// Calls a loaded kernel on a problem, through the runtime, just as a host would.
#ifndef TENDRIL_CALL_H
#define TENDRIL_CALL_H

#include "run/device.h"
#include "run/fence.h"
#include "run/views.h"

// Writes the outputs into `results`, which must come from initial_results. With padding, each array gets spare elements
// after its rows and planes, and it is an error if the kernel changes one of those or changes an input.
bool call_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem, int padding,
                 struct array *results);

// How a call's arrays are placed in memory. Only arrays in host memory can be fenced.
struct array_placement {
  int padding;
  enum fenced_end fenced;
};

// Works as call_kernel does. With a fence, it is also an error if the kernel reads or writes beyond that end of an
// array, or of one of the grid's profiles.
bool call_placed(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct array_placement placement, struct array *results);

// Calls the kernel on dense host arrays, one for each argument except the scalars, which come from the problem. A
// kernel on the CPU works on the arrays directly, so there they may also be parts of larger arrays.
//
// If the problem is a slab of a larger grid, a reduction over the domain writes a whole td_total at each index. A fault
// that `debug` finds on a slab returns false without an error, since the slab's ends may have caused it.
bool call_on_fields(struct context *context, const struct loaded *loaded, const struct problem *problem,
                    const td_array *fields);

// Copies the input fields from such arrays into a problem that so far has only its scalars.
void take_fields(struct arena *arena, const struct compiled *kernel, const td_array *fields, struct problem *problem);

// Whether the reference interpreter takes the call: either no code is loaded, or the call has nothing to write.
bool is_interpreted(const struct loaded *loaded, const struct problem *problem);

// Creates the runtime's grid for the problem. Returns NULL after an error.
td_grid *grid_for_call(struct context *context, const struct loaded *loaded, const struct problem *problem);

// Reports the runtime's message unless the status is TD_OK.
bool check_status(struct context *context, td_status status);

// Waits for the GPU if the memory is TD_DEVICE.
td_status finish(td_memory memory);

#endif
