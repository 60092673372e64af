// Calls a kernel on arrays that the caller has laid out, as `tendril run` does with the data of its files.
#include "run/call.h"

#include "core/internal.h"

static void copy_array(const td_array *view, struct array *array, bool to_view) {
  long long point[AXIS_COUNT] = {0}, origin = 0;
  FOR_EACH_AXIS (axis) {
    origin -= array->halo[axis][SIDE_LOW] * view->field.stride[axis];
  }
  for (long long at = 0; at < array_size(array); at++, array_advance(array, point)) {
    const long long place = origin + place_of(view, array, at, point);
    if (to_view)
      put_element(&view->field, place, array->values[at]);
    else
      array->values[at] = get_element(&view->field, place);
  }
}

void take_fields(struct arena *arena, const struct compiled *kernel, const td_array *fields, struct problem *problem) {
  const struct interface *interface = &kernel->interface;
  problem->arguments = arena_copy(arena, problem->arguments, (size_t)interface->arguments.count * sizeof(struct array));
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    if (argument->role == TD_SCALAR || !is_read(argument))
      continue;
    problem->arguments[n] = argument_shape(kernel, problem, argument);
    problem->arguments[n].values = NEW(arena, double, array_size(&problem->arguments[n]));
    copy_array(&fields[n], &problem->arguments[n], false);
  }
}

static bool interpret_fields(struct context *context, const struct loaded *loaded, struct problem problem,
                             const td_array *fields) {
  const struct interface *interface = &loaded->kernel->interface;
  struct arena scratch = {0};
  take_fields(&scratch, loaded->kernel, fields, &problem);
  struct array *results = initial_results(&scratch, loaded->kernel, &problem);
  const bool ok = call_kernel(context, loaded, &problem, 0, results);
  for (int n = 0; ok && n < interface->arguments.count; n++)
    copy_array(&fields[n], &results[n], true);
  arena_release(&scratch);
  return ok;
}

// Copies an array to the GPU's memory, with the same points and strides.
static td_status send_array(const td_array *host, td_array *copy) {
  *copy = *host;
  copy->field.memory = TD_DEVICE;
  const td_status status = allocate_dense(copy);
  return status != TD_OK ? status : td_array_copy(copy, host, NULL);
}

static td_status invoke_on_fields(const td_kernel *info, const td_grid *grid, const struct problem *problem,
                                  const td_array *fields) {
  struct arena scratch = {0};
  char *args = NEW(&scratch, char, info->args_size);
  td_array *copies = NEW(&scratch, td_array, info->argument_count);
  const bool is_remote = info->memory == TD_DEVICE;
  td_status status = TD_OK;
  for (int n = 0; n < info->argument_count && status == TD_OK; n++) {
    if (info->arguments[n].role == TD_SCALAR) {
      memcpy(args + info->arguments[n].offset, problem->arguments[n].values, sizeof(double));
      continue;
    }
    status = is_remote ? send_array(&fields[n], &copies[n]) : TD_OK;
    td_set_view(&info->arguments[n], args, is_remote ? &copies[n] : &fields[n]);
  }
  status = status != TD_OK ? status : td_invoke(info, grid, args, NULL);
  for (int n = 0; is_remote && n < info->argument_count && status == TD_OK; n++)
    if (info->arguments[n].role != TD_SCALAR && info->arguments[n].role != TD_INPUT)
      status = td_array_copy(&fields[n], &copies[n], NULL);
  status = status != TD_OK ? status : finish(info->memory);
  for (int n = 0; n < info->argument_count; n++)
    td_array_destroy(&copies[n]);
  arena_release(&scratch);
  return status;
}

bool call_on_fields(struct context *context, const struct loaded *loaded, const struct problem *problem,
                    const td_array *fields) {
  if (is_interpreted(loaded, problem))
    return interpret_fields(context, loaded, *problem, fields);
  td_grid *grid = grid_for_call(context, loaded, problem);
  if (!grid)
    return false;
  grid->is_window = grid->is_partial = problem->is_slab && loaded->kernel->interface.totals;
  const td_status status = invoke_on_fields(loaded->info, grid, problem, fields);
  td_grid_destroy(grid);
  return !(problem->is_slab && status == TD_ERROR_CHECK) && check_status(context, status);
}
