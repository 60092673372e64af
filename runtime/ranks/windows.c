// Calls a kernel on a part of a grid, by running it on rectangles of columns, each a td_window. A box is one such
// rectangle. A rank first runs its interior, while the borders travel, and then runs the strips around the interior.
#include "ranks/ranks.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A rectangle of the part's cells, along x and y.
struct box {
  int begin[2], end[2];
};

struct job {
  struct td_exchange call;
  char *own_args, *window_args; // a copy of the caller's arguments, and room for those of one rectangle
  int margin[2];
  int reach[2]; // how far into this part a result may depend on a neighbour's data
  bool exchanges, has_partials;
  int size[TD_MAX_DIMENSIONS];
};

static struct box whole_part(const td_grid *grid) {
  return (struct box){{0, 0}, {(int)grid->cells[0], (int)grid->cells[1]}};
}

static bool is_cut(const td_grid *grid, int axis) { return grid->cells[axis] < grid->window.whole[axis]; }

// Without the option `distributed`, a kernel takes the part for the whole domain, and writes the face at each end of
// it. This refuses the kernels for which that would be wrong.
static td_status check_option(const td_kernel *kernel, const td_grid *grid) {
  if (kernel->distribution || !(grid->ranks || is_cut(grid, 0) || is_cut(grid, 1)))
    return TD_OK;
  const bool has_faces = (kernel->domain[0] == 'f' && is_cut(grid, 0) && grid->topology[0] != TD_PERIODIC) ||
                         (kernel->domain[1] == 'f' && is_cut(grid, 1) && grid->topology[1] != TD_PERIODIC);
  if ((kernel->uses & (TD_USES_COLUMN_INDEX | TD_USES_TOTALS | TD_USES_CHECKS)) || (grid->is_box && has_faces))
    return td_fail(TD_ERROR_GRID, "%s: the grid is %s, so the kernel needs the option distributed = true", kernel->name,
                   grid->is_box ? "a box of a larger one" : "split over ranks");
  return TD_OK;
}

static void measure(struct job *job) {
  const td_kernel *kernel = job->call.kernel;
  const td_grid *grid = job->call.grid;
  const td_distribution *distribution = kernel->distribution;
  job->has_partials = td_needs_partials(kernel, grid, job->call.args);
  for (int axis = 0; distribution && axis < 2 && !td_domain_is_empty(kernel, grid); axis++) {
    if (!is_cut(grid, axis))
      continue;
    const int widest = td_widest_border(distribution, axis);
    job->margin[axis] = distribution->margin[axis];
    job->reach[axis] = widest > job->margin[axis] ? widest : job->margin[axis];
    job->exchanges |= grid->ranks && widest > 0;
  }
}

// Every field must cover the largest rectangle with its margin. The margin stops at a wall.
td_argument td_needs_on_part(const td_kernel *kernel, const td_grid *grid, const td_argument *argument) {
  td_argument needs = *argument;
  for (int axis = 0; axis < 2; axis++) {
    for (int side = 0; side < 2 && needs.location[axis] != '-' && kernel->distribution; side++) {
      const int margin = kernel->distribution->margin[axis], beyond = td_cells_beyond(grid, axis, side);
      needs.halo[axis][side] += margin < beyond ? margin : beyond;
    }
    needs.halo[axis][1] += needs.location[axis] == 'f' && grid->lacks_last_face[axis];
  }
  return needs;
}

static td_status check_halos(const struct job *job) {
  const td_kernel *kernel = job->call.kernel;
  const td_grid *grid = job->call.grid;
  td_status status = TD_OK;
  for (int n = 0; n < kernel->argument_count && status == TD_OK && !td_domain_is_empty(kernel, grid); n++) {
    const td_argument needs = td_needs_on_part(kernel, grid, &kernel->arguments[n]);
    if (needs.role != TD_SCALAR)
      status = td_check_argument(kernel, grid, &needs, job->own_args);
  }
  return status;
}

// Returns the grid of a rectangle with its margin, and fills in `window_args` for it.
static td_grid open_window(const struct job *job, struct box box) {
  const td_kernel *kernel = job->call.kernel;
  const td_grid *grid = job->call.grid;
  td_grid view = *grid;
  view.ranks = NULL;
  view.is_box = false;
  view.is_window = kernel->distribution != NULL;
  view.is_partial = job->has_partials;
  assert(job->window_args);
  memcpy(job->window_args, job->own_args, kernel->args_size);
  for (int axis = 0; axis < 2 && !td_domain_is_empty(kernel, grid); axis++) {
    const int cells = (int)grid->cells[axis];
    int first = box.begin[axis] - job->margin[axis], end = box.end[axis] + job->margin[axis];
    if (grid->topology[axis] != TD_PERIODIC) { // the margin stops at a real wall, even one beyond a narrow neighbour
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
  const td_grid *grid = job->call.grid;
  if (!job->call.args)
    return td_call_fail(kernel, TD_ERROR_ARGUMENT, "args is NULL");
  td_status status = check_option(kernel, grid);
  if (status != TD_OK)
    return status;
  measure(job);
  if (!(job->own_args = malloc(2 * kernel->args_size)))
    return td_call_fail(kernel, TD_ERROR_OUT_OF_MEMORY, "cannot allocate the arguments of its windows");
  job->window_args = (char *)memcpy(job->own_args, job->call.args, kernel->args_size) + kernel->args_size;
  if (grid->is_box && (status = td_check_digits(kernel, grid, job->call.args, job->own_args)) == TD_OK)
    status = td_narrow_to_box(kernel, grid, job->own_args);
  if (status != TD_OK || (status = check_halos(job)) != TD_OK)
    return status;
  const td_grid window = open_window(job, whole_part(grid));
  td_call call;
  status = td_call_prepare(&call, kernel, &window, job->window_args);
  memcpy(job->size, call.size, sizeof job->size);
  return status == TD_OK && job->exchanges ? td_exchange_reserve(&job->call) : status;
}

// Finds the rectangle whose results depend on no neighbour. Returns false if the kernel must run in one go, or if that
// rectangle would be too small.
static bool find_interior(const struct job *job, struct box *interior) {
  const td_kernel *kernel = job->call.kernel;
  bool has_one = !job->has_partials;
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
  // A launch on the GPU returns at once, so the interior is launched before the host waits for the packing.
  if (status == TD_OK && has_interior && is_on_gpu)
    status = run_box(job, interior);
  status = td_exchange_start(&job->call, status);
  if (status == TD_OK && has_interior && !is_on_gpu)
    status = run_box(job, interior);
  status = td_exchange_finish(&job->call, status);
  return status != TD_OK ? status : has_interior ? run_strips(job, interior) : run_box(job, whole_part(job->call.grid));
}

// Ranks that differ in the size of a dimension would pass messages of the wrong size.
static td_status agree(const struct job *job, td_status status) {
  enum { NAME_ROOM = 24, ENTRY_ROOM = 2 * NAME_ROOM };
  const td_kernel *kernel = job->call.kernel;
  if (!job->call.grid->ranks)
    return status;
  char task[TD_MESSAGE_SIZE + TD_MAX_DIMENSIONS * ENTRY_ROOM];
  snprintf(task, TD_MESSAGE_SIZE, "%s", kernel->name);
  for (int n = 0; n < kernel->dimension_count; n++)
    snprintf(task + strlen(task), ENTRY_ROOM, "%s %.*s = %d", n ? "," : " with", NAME_ROOM, kernel->dimensions[n].name,
             job->size[n]);
  return td_agree(job->call.grid->ranks->transport, status, task);
}

static td_status check(struct job *job) { return agree(job, prepare(job)); }

static td_status run(struct job *job) {
  const td_kernel *kernel = job->call.kernel;
  struct td_partials partials = {0};
  td_status status = prepare(job);
  if (status == TD_OK && job->has_partials)
    status = td_partials_open(&partials, kernel, job->own_args, job->call.stream);
  const bool is_ready = status == TD_OK;
  status = agree(job, status);
  if (is_ready && status == TD_OK) {
    status = job->exchanges ? run_with_exchange(job) : run_box(job, whole_part(job->call.grid));
    status = agree(job, status != TD_OK ? status : td_partials_fetch(&partials, kernel, job->call.stream));
    if (status == TD_OK && job->has_partials)
      status = agree(job, td_partials_finish(&partials, &job->call));
  }
  td_partials_release(&partials, kernel, job->call.stream);
  return status;
}

static td_status do_job(td_status (*work)(struct job *), struct td_exchange call) {
  td_transport *transport = call.grid->ranks ? call.grid->ranks->transport : NULL;
  td_status status = transport ? td_transport_enter(transport, call.kernel->name) : TD_OK;
  if (status != TD_OK)
    return status;
  struct job job = {.call = call};
  status = work(&job);
  free(job.own_args);
  if (transport)
    transport->leave(transport);
  return status;
}

td_status td_check_on_part(const td_kernel *kernel, const td_grid *grid, const void *args) {
  return do_job(check, (struct td_exchange){kernel, grid, args, NULL});
}

td_status td_call_on_part(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  return do_job(run, (struct td_exchange){kernel, grid, args, stream});
}
