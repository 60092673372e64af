// Calls a loaded kernel on a problem, through the runtime, just as a host would.
#ifndef TENDRIL_CALL_H
#define TENDRIL_CALL_H

#include "run/device.h"
#include "run/fence.h"
#include "run/views.h"

// Writes the outputs into `results`, from initial_results. With padding, each array gets spare elements around its
// lines and planes, and it is an error if the kernel changes one of them, or an input.
bool call_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem, int padding,
                 struct array *results);

// Where a call's arrays lie. Only those in host memory can be fenced.
struct array_placement {
  int padding;
  enum fenced_end fenced;
};

// The same. With a fence, it is also an error if the kernel reads or writes beyond that end of an array, or of one of
// the grid's profiles.
bool call_placed(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct array_placement placement, struct array *results);

// Calls the kernel on dense host arrays, one for each argument but the scalars, which are the problem's. A kernel that
// runs on the CPU works on them directly, so they may also be parts of larger arrays.
//
// On a slab, a reduction over the domain writes a whole td_total at each index. A fault that debug finds there gives
// false but no error, since the slab's ends may have caused it.
bool call_on_fields(struct context *context, const struct loaded *loaded, const struct problem *problem,
                    const td_array *fields);

// Gives a problem that has only its scalars a copy of the other inputs, from such arrays.
void take_fields(struct arena *arena, const struct compiled *kernel, const td_array *fields, struct problem *problem);

// Reports the runtime's message unless the status is TD_OK.
bool check_status(struct context *context, td_status status);

// Waits for the device, if the memory is there.
td_status finish(td_memory memory);

#endif
