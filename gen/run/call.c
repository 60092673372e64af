// Calls a kernel on a problem's arrays. It first lays them out with padding or fences, which catch stray accesses.
#include "run/call.h"

#include "check/reference.h"
#include "core/internal.h"

#include <errno.h>
#include <math.h>

bool check_status(struct context *context, td_status status) {
  return status == TD_OK || report_failure(context, "%s", td_last_error());
}

td_status finish(td_memory memory) { return memory == TD_DEVICE ? td_stream_synchronize(NULL) : TD_OK; }

// One argument's memory, including its padding.
struct transfer {
  td_field before, after; // copies on the host, from before and after the call
  td_field whole;         // the memory where the kernel runs
  td_array view;          // the argument's points within `whole`
  long long origin;
};

// One call, and the memory that lasts as long as it does.
struct host_call {
  struct context *context;
  const struct compiled *kernel;
  const td_kernel *info;
  struct array_placement placement;
  int row_halo; // the least halo that a field gets along the unit-stride axis
  struct arena scratch;
  struct enclosures enclosures;
  struct transfer *transfers; // by argument
};

static void *fenced_array(struct host_call *call, const char *name, long long count, td_precision type) {
  const size_t bytes = (size_t)count * td_element_size(type);
  void *array = enclose(&call->scratch, &call->enclosures, name, bytes, call->placement.fenced);
  if (!array)
    report_failure(call->context, "cannot map %zu bytes for %s: %s", bytes, name, strerror(errno));
  return array;
}

static bool allocate_whole(struct host_call *call, int argument, long long count) {
  const td_argument *info = &call->info->arguments[argument];
  td_field *whole = &call->transfers[argument].whole;
  if (!call->placement.fenced)
    return check_status(call->context, create_flat(whole, count, info->type, call->info->memory));
  const char *name = arena_printf(&call->scratch, "'%s'", info->name);
  *whole = flat_view(fenced_array(call, name, count, info->type), count, info->type, TD_HOST);
  return whole->data;
}

static int most_growth(const struct compiled *kernel, enum side side) {
  int most = kernel->checker ? most_growth(kernel->checker, side) : 0;
  for (int n = 0; n < kernel->parts.count; n++)
    most = max_int(most, kernel->parts.items[n].growth[AXIS_Z][side]);
  return most;
}

// Copies each of the grid's profiles between fences. A copy has all that a kernel may read: the halo and the slack,
// counted from the largest grid of the kernel's launches.
static bool fence_profiles(struct host_call *call, td_grid *grid) {
  static const char *const names[TD_PROFILE_COUNT] = {
      [TD_Z_C] = "z_c",   [TD_Z_F] = "z_f",           [TD_DZ_C] = "dz_c",
      [TD_DZ_F] = "dz_f", [TD_INV_DZ_C] = "inv_dz_c", [TD_INV_DZ_F] = "inv_dz_f"};
  const int below = TD_PROFILE_HALO + most_growth(call->kernel, SIDE_LOW);
  const long long count = below + grid->cells[AXIS_Z] + 1 + most_growth(call->kernel, SIDE_HIGH) + TD_PROFILE_SLACK;
  const size_t size = td_element_size(call->info->precision), halo_bytes = (size_t)below * size;
  const void **profiles = grid->profile[TD_HOST][call->info->precision];
  for (int n = 0; n < TD_PROFILE_COUNT && profiles[n]; n++) {
    char *copy =
        fenced_array(call, arena_printf(&call->scratch, "the grid's %s", names[n]), count, call->info->precision);
    if (!copy)
      return false;
    memcpy(copy, (const char *)profiles[n] - halo_bytes, (size_t)count * size);
    profiles[n] = copy + halo_bytes;
  }
  return true;
}

// Lays out an argument, and copies it to where the kernel runs. Neighbouring arguments get different padding, so that
// their strides differ. No padding lies between an array and its fence.
static bool send(struct host_call *call, int argument, const struct array *array) {
  const td_kernel *info = call->info;
  const td_precision type = info->arguments[argument].type;
  const double canary = type == TD_U8 ? 177 : -7777.25;
  struct transfer *transfer = &call->transfers[argument];
  const int padding = call->placement.padding ? call->placement.padding + argument % 2 : 0;
  const int unit = layout_axis(&call->kernel->options, 0),
            row_halo = info->arguments[argument].location[unit] == '-' ? 0 : call->row_halo;
  const int before = max_int(row_halo - array->halo[unit][SIDE_LOW], 0),
            after = max_int(row_halo - array->halo[unit][SIDE_HIGH], 0);
  transfer->view = view_of_shape(array, type, info->memory);
  const struct gaps gaps = {padding, before + after, .interleaves = padding && argument % 2};
  const struct span span = lay_out(call->kernel, array, gaps, &transfer->view);
  int64_t count = call->placement.fenced == FENCED_END && array_size(array) > 0 ? span.used : span.all;
  transfer->origin = call->placement.fenced == FENCED_START ? 0 : padding;
  count += transfer->origin + (count == 0);
  const size_t size = td_element_size(type);
  transfer->before = flat_view(arena_alloc(&call->scratch, (size_t)count, size), count, type, TD_HOST);
  if (!allocate_whole(call, argument, count))
    return false;
  td_field *field = &transfer->view.field;
  transfer->origin += array_size(array) > 0 ? before : 0;
  field->data = (char *)transfer->whole.data + (size_t)transfer->origin * size;
  field->data = array_size(array) > 0 ? td_first_point(field, field->data) : field->data;
  field->halo[unit][SIDE_LOW] += before;
  field->halo[unit][SIDE_HIGH] += after;
  for (long long at = 0; (padding || row_halo) && at < count; at++)
    put_element(&transfer->before, at, canary);
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(array); at++, array_advance(array, point))
    put_element(&transfer->before, transfer->origin + place_of(&transfer->view, array, at, point), array->values[at]);
  return check_status(call->context, td_field_copy(&transfer->whole, &transfer->before, NULL));
}

static td_status fetch(struct arena *scratch, struct transfer *transfer) {
  transfer->after = transfer->before;
  transfer->after.data =
      arena_alloc(scratch, (size_t)transfer->before.extent[AXIS_Z], td_element_size(transfer->before.precision));
  const td_status status = td_field_copy(&transfer->after, &transfer->whole, NULL);
  return status != TD_OK ? status : finish(transfer->whole.memory);
}

// Takes the result's points from the fetched memory, and returns whether every other element is as it was sent.
static bool unpack(const struct transfer *transfer, struct array *result) {
  const size_t size = td_element_size(transfer->after.precision);
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; result && at < array_size(result); at++, array_advance(result, point)) {
    const long long place = transfer->origin + place_of(&transfer->view, result, at, point);
    const void *data = transfer->after.data;
    result->values[at] = get_element(&transfer->after, place);
    memcpy((char *)transfer->before.data + (size_t)place * size, (const char *)data + (size_t)place * size, size);
  }
  return memcmp(transfer->before.data, transfer->after.data, (size_t)transfer->before.extent[AXIS_Z] * size) == 0;
}

static bool invoke_watched(struct host_call *call, const td_grid *grid, const struct problem *problem,
                           const void *args) {
  start_watch(&call->enclosures);
  const td_status status = td_invoke(call->info, grid, args, NULL);
  const struct stray stray = end_watch();
  if (!stray.enclosure)
    return check_status(call->context, status);
  td_precision type = call->info->precision;
  for (int n = 0; n < call->info->argument_count; n++)
    type = call->transfers[n].whole.data == stray.enclosure->array ? call->info->arguments[n].type : type;
  const ptrdiff_t size = (ptrdiff_t)td_element_size(type);
  const ptrdiff_t gap = stray.offset < 0 ? -stray.offset - 1 : stray.offset - (ptrdiff_t)stray.enclosure->array_bytes;
  const long long elements = gap / size + 1;
  return report_failure(call->context, "%s reads or writes outside %s at size %s: %lld element%s %s", call->info->name,
                        stray.enclosure->name, describe_size(&call->scratch, call->kernel, problem), elements,
                        plural(elements), stray.offset < 0 ? "before its first" : "after its last");
}

static bool call_on_grid(struct host_call *call, const struct argument *arguments, td_grid *grid,
                         const struct problem *problem, struct array *results) {
  const td_kernel *info = call->info;
  char *args = NEW(&call->scratch, char, info->args_size);
  for (int n = 0; n < info->argument_count; n++) {
    const struct array *array = is_written(&arguments[n]) ? &results[n] : &problem->arguments[n];
    if (arguments[n].role == TD_SCALAR)
      memcpy(args + info->arguments[n].offset, array->values, sizeof(double));
    else if (send(call, n, array))
      td_set_view(&info->arguments[n], args, &call->transfers[n].view);
    else
      return false;
  }
  const bool ran = call->placement.fenced ? fence_profiles(call, grid) && invoke_watched(call, grid, problem, args)
                                          : check_status(call->context, td_invoke(info, grid, args, NULL));
  for (int n = 0; ran && n < info->argument_count; n++) {
    const bool written = is_written(&arguments[n]);
    if (arguments[n].role == TD_SCALAR || (!written && !call->placement.padding))
      continue;
    if (!check_status(call->context, fetch(&call->scratch, &call->transfers[n])))
      return false;
    if (!unpack(&call->transfers[n], written ? &results[n] : NULL))
      return report_failure(call->context, "%s wrote %s '%s'", info->name,
                            written ? "outside the points of" : "to its input", arguments[n].name);
  }
  return ran;
}

td_grid *grid_for_call(struct context *context, const struct loaded *loaded, const struct problem *problem) {
  td_grid *grid;
  struct arena scratch = {0};
  const td_grid_spec spec = grid_spec_of(&scratch, loaded->kernel, problem, loaded->info->memory);
  const double *z_c = levels_as_stored(&scratch, loaded->kernel, problem->z_c, spec.nz);
  const td_status status = td_grid_with_centers(&grid, &spec, z_c);
  arena_release(&scratch);
  return check_status(context, status) ? grid : NULL;
}

bool is_interpreted(const struct loaded *loaded, const struct problem *problem) {
  return !loaded->info || (problem_is_empty(loaded->kernel, problem->cells) && !loaded->kernel->interface.totals);
}

bool call_placed(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct array_placement placement, struct array *results) {
  if (is_interpreted(loaded, problem)) {
    reference_run(loaded->kernel, problem, 0, results);
    return check_status(context, reference_check(loaded->kernel, problem));
  }
  td_grid *grid = grid_for_call(context, loaded, problem);
  if (!grid)
    return false;
  struct host_call call = {.context = context, .kernel = loaded->kernel, .info = loaded->info, .placement = placement};
  // Dense fields all get the widest halo, as a host's fields do, so that their rows line up for vector loads.
  call.row_halo = placement.padding || placement.fenced ? 0 : grid->halo[layout_axis(&loaded->kernel->options, 0)];
  call.transfers = NEW(&call.scratch, struct transfer, call.info->argument_count);
  const bool ok = call_on_grid(&call, loaded->kernel->interface.arguments.items, grid, problem, results);
  for (int n = 0; n < call.info->argument_count; n++)
    td_field_destroy(&call.transfers[n].whole);
  release_enclosures(&call.enclosures);
  arena_release(&call.scratch);
  td_grid_destroy(grid);
  return ok;
}

bool call_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem, int padding,
                 struct array *results) {
  return call_placed(context, loaded, problem, (struct array_placement){.padding = padding}, results);
}
