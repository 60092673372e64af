// Calls a kernel on a rank's part of a split grid, as windows (see td_window): the interior while the borders travel,
// and then the strips around it.
#include "ranks/ranks.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// Cells of the part, along x and y.
struct box {
  int begin[2], end[2];
};

struct job {
  struct td_exchange call;
  char *own_args, *window_args; // a copy of the caller's, and room for a window's
  int margin[2];
  int reach[2]; // how far from a neighbour a result may depend on it
  bool exchanges, reduces;
};

static struct box whole_part(const td_grid *grid) {
  return (struct box){{0, 0}, {(int)grid->cells[0], (int)grid->cells[1]}};
}

static td_status measure(struct job *job) {
  const td_kernel *kernel = job->call.kernel;
  const td_distribution *distribution = kernel->distribution;
  if (!distribution && (kernel->uses & (TD_USES_COLUMN_INDEX | TD_USES_TOTALS)))
    return td_call_fail(kernel, TD_ERROR_GRID,
                        "the grid is split over ranks, so the kernel needs the option distributed = true");
  job->reduces = distribution && distribution->reduction_count;
  for (int axis = 0; distribution && axis < 2 && !td_domain_is_empty(kernel, job->call.grid); axis++) {
    if (job->call.grid->ranks->count[axis] == 1)
      continue;
    const int widest = td_widest_border(distribution, axis);
    job->margin[axis] = distribution->margin[axis];
    job->reach[axis] = widest > job->margin[axis] ? widest : job->margin[axis];
    job->exchanges |= widest > 0;
  }
  return TD_OK;
}

// Every field must cover the largest window.
td_argument td_needs_on_rank(const td_kernel *kernel, const td_grid *grid, const td_argument *argument) {
  td_argument needs = *argument;
  for (int axis = 0; axis < 2 && grid->ranks; axis++) {
    for (int side = 0; side < 2 && needs.location[axis] != '-' && kernel->distribution; side++)
      needs.halo[axis][side] += td_has_neighbour(grid, axis, side) ? kernel->distribution->margin[axis] : 0;
    needs.halo[axis][1] += needs.location[axis] == 'f' && grid->lacks_last_face[axis];
  }
  return needs;
}

static td_status check_halos(const struct job *job) {
  const td_kernel *kernel = job->call.kernel;
  const td_grid *grid = job->call.grid;
  td_status status = TD_OK;
  for (int n = 0; n < kernel->argument_count && status == TD_OK && !td_domain_is_empty(kernel, grid); n++) {
    const td_argument needs = td_needs_on_rank(kernel, grid, &kernel->arguments[n]);
    if (needs.role != TD_SCALAR)
      status = td_check_argument(kernel, grid, &needs, job->call.args);
  }
  return status;
}

// Gives the grid of the window around a box, and fills in its arguments.
static td_grid open_window(const struct job *job, struct box box) {
  const td_kernel *kernel = job->call.kernel;
  const td_grid *grid = job->call.grid;
  td_grid view = *grid;
  view.ranks = NULL;
  view.is_window = true;
  assert(job->window_args);
  memcpy(job->window_args, job->own_args, kernel->args_size);
  for (int axis = 0; axis < 2 && !td_domain_is_empty(kernel, grid); axis++) {
    const int cells = (int)grid->cells[axis];
    int first = box.begin[axis] - job->margin[axis], end = box.end[axis] + job->margin[axis];
    if (grid->topology[axis] != TD_PERIODIC) { // it stops at a true wall, which may be beyond a narrow neighbour
      const int low_wall = -grid->window.first[axis], high_wall = grid->window.whole[axis] + low_wall;
      first = first < low_wall ? low_wall : first;
      end = end > high_wall ? high_wall : end;
    }
    const int64_t own_end = box.end[axis] == cells ? td_grid_points(grid, axis, 'f') : box.end[axis];
    view.cells[axis] = end - first;
    view.lacks_last_face[axis] = false;
    view.window.begin[axis] = box.begin[axis] - first;
    view.window.end[axis] = (int)own_end - first;
    view.window.first[axis] += first;
    for (const td_argument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count;
         argument++)
      if (argument->location[axis] != '-')
        td_narrow(td_field_of(argument, job->window_args), axis, first,
                  td_grid_points(&view, axis, argument->location[axis]));
  }
  return view;
}

static td_status run_box(const struct job *job, struct box box) {
  const td_grid window = open_window(job, box);
  return job->call.kernel->launch(&window, job->window_args, job->call.stream);
}

static td_status prepare(struct job *job) {
  const td_kernel *kernel = job->call.kernel;
  if (!job->call.args)
    return td_call_fail(kernel, TD_ERROR_ARGUMENT, "args is NULL");
  td_status status = measure(job);
  if (status != TD_OK || (status = check_halos(job)) != TD_OK)
    return status;
  if (!(job->own_args = malloc(2 * kernel->args_size)))
    return td_call_fail(kernel, TD_ERROR_OUT_OF_MEMORY, "cannot allocate the arguments of its windows");
  job->window_args = (char *)memcpy(job->own_args, job->call.args, kernel->args_size) + kernel->args_size;
  const td_grid window = open_window(job, whole_part(job->call.grid));
  td_call call;
  status = td_call_prepare(&call, kernel, &window, job->window_args);
  return status == TD_OK && job->exchanges ? td_exchange_reserve(&job->call) : status;
}

// The box whose results depend on no neighbour. A kernel has none if it must run once, or if too little would be in it.
static bool find_interior(const struct job *job, struct box *interior) {
  const td_kernel *kernel = job->call.kernel;
  bool has_one = !job->reduces;
  *interior = whole_part(job->call.grid);
  for (int axis = 0; axis < 2; axis++) {
    interior->begin[axis] += td_has_neighbour(job->call.grid, axis, 0) ? job->reach[axis] : 0;
    interior->end[axis] -= td_has_neighbour(job->call.grid, axis, 1) ? job->reach[axis] : 0;
    has_one &= interior->end[axis] - interior->begin[axis] >= 2 * job->reach[axis];
    for (int n = 0; n < kernel->argument_count; n++)
      has_one &=
          !(job->reach[axis] && td_is_written(&kernel->arguments[n]) && kernel->arguments[n].location[axis] == '-');
  }
  return has_one;
}

static td_status run_strips(const struct job *job, struct box interior) {
  struct box rest = whole_part(job->call.grid);
  td_status status = TD_OK;
  for (int axis = 1; axis >= 0; axis--) {
    struct box low = rest, high = rest;
    low.end[axis] = rest.begin[axis] = interior.begin[axis];
    high.begin[axis] = rest.end[axis] = interior.end[axis];
    if (status == TD_OK && low.begin[axis] < low.end[axis])
      status = run_box(job, low);
    if (status == TD_OK && high.begin[axis] < high.end[axis])
      status = run_box(job, high);
  }
  return status;
}

static td_status run_with_exchange(const struct job *job) {
  struct box interior;
  const bool has_interior = find_interior(job, &interior), is_on_gpu = job->call.kernel->memory == TD_DEVICE;
  td_status status = td_exchange_pack(&job->call);
  // A launch on the GPU returns at once, so it goes before the wait for the packing.
  if (status == TD_OK && has_interior && is_on_gpu)
    status = run_box(job, interior);
  status = td_exchange_start(&job->call, status);
  if (status == TD_OK && has_interior && !is_on_gpu)
    status = run_box(job, interior);
  status = td_exchange_finish(&job->call, status);
  return status != TD_OK ? status : has_interior ? run_strips(job, interior) : run_box(job, whole_part(job->call.grid));
}

td_status td_check_on_ranks(const td_kernel *kernel, const td_grid *grid, const void *args) {
  td_transport *transport = grid->ranks->transport;
  td_status status = td_transport_enter(transport, kernel->name);
  if (status != TD_OK)
    return status;
  struct job job = {.call = {kernel, grid, args, NULL}};
  status = td_agree(transport, prepare(&job), kernel->name);
  free(job.own_args);
  transport->leave(transport);
  return status;
}

td_status td_call_on_ranks(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  td_transport *transport = grid->ranks->transport;
  td_status status = td_transport_enter(transport, kernel->name);
  if (status != TD_OK)
    return status;
  struct job job = {.call = {kernel, grid, args, stream}};
  void *partials = NULL;
  status = prepare(&job);
  if (status == TD_OK && job.reduces)
    status = td_partials_open(kernel, job.own_args, &partials, stream);
  const bool is_ready = status == TD_OK;
  status = td_agree(transport, status, kernel->name);
  if (is_ready && status == TD_OK) {
    status = job.exchanges ? run_with_exchange(&job) : run_box(&job, whole_part(grid));
    status = job.reduces ? td_partials_close(kernel, grid, args, partials, stream, status)
                         : td_agree(transport, status, kernel->name);
  } else {
    td_scratch_return(kernel, partials, stream);
  }
  free(job.own_args);
  transport->leave(transport);
  return status;
}
