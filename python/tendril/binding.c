#include "binding.h"

#include "device/driver.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SPACINGS = 4, KEPT_GRIDS = 8 };

// Making a grid on a GPU allocates and waits, so a binding keeps the latest ones, with what they were made from.
struct kept_grid {
  td_grid *grid;
  int gpu;
  double spacings[SPACINGS];
  double *heights;
};

struct td_binding {
  const td_kernel *kernel;
  td_grid_spec spec; // without geometry
  td_grid *shape;    // made from that
  int left_out, scalar_count;
  bool has_centers;
  void *pinned;           // with room for the heights, once a call has read a GPU
  atomic_bool is_reading; // into that
  pthread_mutex_t lock;   // of what follows
  struct kept_grid kept[KEPT_GRIDS];
  int oldest;
};

static td_status lack_of_memory(const td_kernel *kernel) {
  return td_call_fail(kernel, TD_ERROR_OUT_OF_MEMORY, "there is no memory for the call");
}

static td_topology topology_of(char letter) {
  return letter == 'p' ? TD_PERIODIC : letter == 'h' ? TD_HALO : TD_BOUNDED;
}

td_status td_bind(td_binding **binding, const td_kernel *kernel, const int64_t cells[3], const char *topology,
                  int left_out, bool has_centers) {
  td_binding *made = *binding = calloc(1, sizeof *made);
  if (!made)
    return lack_of_memory(kernel);
  *made = (td_binding){.kernel = kernel, .left_out = left_out, .has_centers = has_centers};
  made->spec = (td_grid_spec){cells[0],
                              cells[1],
                              cells[2],
                              topology_of(topology[0]),
                              topology_of(topology[1]),
                              topology_of(topology[2]),
                              .layout = kernel->layout,
                              .memory = kernel->memory};
  pthread_mutex_init(&made->lock, NULL);
  for (int n = 0; n < kernel->argument_count; n++)
    made->scalar_count += kernel->arguments[n].role == TD_SCALAR;
  return td_grid_create(&made->shape, &made->spec);
}

static void forget_grid(struct kept_grid *kept) {
  td_grid_destroy(kept->grid);
  free(kept->heights);
  *kept = (struct kept_grid){0};
}

void td_unbind(td_binding *binding) {
  if (!binding)
    return;
  for (int n = 0; n < KEPT_GRIDS; n++)
    forget_grid(&binding->kept[n]);
  td_grid_destroy(binding->shape);
  td_release_pinned(binding->pinned);
  pthread_mutex_destroy(&binding->lock);
  free(binding);
}

// Grids

static td_status place_faces(double *z_f, const double *z_c, int64_t nz) {
  if (nz < 2)
    return td_fail(TD_ERROR_ARGUMENT, "'z_c' has too few levels to give a thickness; give the face heights as z_f");
  for (int64_t k = 1; k < nz; k++)
    if (!(z_c[1] > z_c[0] ? z_c[k] > z_c[k - 1] : z_c[k] < z_c[k - 1]))
      return td_fail(TD_ERROR_ARGUMENT, "'z_c' must increase or decrease throughout, but %g follows %g", z_c[k],
                     z_c[k - 1]);
  td_place_faces(z_f, z_c, nz, true, true, true);
  return TD_OK;
}

static td_status create_grid(td_grid **grid, const td_binding *binding, const double spacings[SPACINGS],
                             const double *heights) {
  td_grid_spec spec = binding->spec;
  spec.dx = spacings[0], spec.dy = spacings[1], spec.x0 = spacings[2], spec.y0 = spacings[3];
  spec.z_f = heights;
  if (!heights || !binding->has_centers)
    return td_grid_create(grid, &spec);
  double *z_f = malloc((size_t)(spec.nz + 1) * sizeof *z_f);
  spec.z_f = z_f;
  td_status status = z_f ? place_faces(z_f, heights, spec.nz) : lack_of_memory(binding->kernel);
  if (status == TD_OK)
    status = td_grid_with_centers(grid, &spec, heights);
  free(z_f);
  return status;
}

static size_t count_heights(const td_binding *binding) { return (size_t)binding->spec.nz + !binding->has_centers; }

static bool same_bytes(const void *a, const void *b, size_t bytes) { return !bytes || memcmp(a, b, bytes) == 0; }

static td_status find_grid(td_binding *binding, const double spacings[SPACINGS], const double *heights, int gpu,
                           const td_grid **grid) {
  const size_t bytes = heights ? count_heights(binding) * sizeof *heights : 0;
  for (const struct kept_grid *kept = binding->kept; kept < binding->kept + KEPT_GRIDS; kept++)
    if ((*grid = kept->grid) && kept->gpu == gpu && same_bytes(kept->spacings, spacings, sizeof kept->spacings) &&
        same_bytes(kept->heights, heights, bytes))
      return TD_OK;
  struct kept_grid fresh = {.gpu = gpu, .heights = malloc(bytes + 1)};
  const td_status status =
      fresh.heights ? create_grid(&fresh.grid, binding, spacings, heights) : lack_of_memory(binding->kernel);
  if (status != TD_OK) {
    forget_grid(&fresh);
    return status;
  }
  memcpy(fresh.spacings, spacings, sizeof fresh.spacings);
  if (bytes)
    memcpy(fresh.heights, heights, bytes);
  forget_grid(&binding->kept[binding->oldest]);
  binding->kept[binding->oldest] = fresh;
  binding->oldest = (binding->oldest + 1) % KEPT_GRIDS;
  *grid = fresh.grid;
  return TD_OK;
}

// The caller destroys its share, which outlasts the grid that is kept.
static td_status share_grid(td_binding *binding, const double spacings[SPACINGS], const double *heights, int gpu,
                            td_grid **share) {
  const td_grid *grid = NULL;
  pthread_mutex_lock(&binding->lock);
  const td_status status = find_grid(binding, spacings, heights, gpu, &grid);
  *share = status == TD_OK ? td_grid_share(grid) : NULL;
  pthread_mutex_unlock(&binding->lock);
  return status != TD_OK || *share ? status : lack_of_memory(binding->kernel);
}

// Arguments

// One that no kernel has is given as a precision that the runtime refuses.
static td_precision precision_of(const td_tensor *tensor) {
  const int kind = tensor->kind, bits = tensor->lanes == 1 ? tensor->bits : 0;
  if (kind == DL_FLOAT && (bits == 32 || bits == 64))
    return bits == 32 ? TD_F32 : TD_F64;
  if (kind == DL_SIGNED && bits == 32)
    return TD_I32;
  return (kind == DL_UNSIGNED || kind == DL_BOOL) && bits == 8 ? TD_U8 : TD_U8 + 1;
}

static td_memory memory_of(const td_tensor *tensor) {
  return tensor->device_type == DL_CUDA || tensor->device_type == DL_MANAGED ? TD_DEVICE : TD_HOST;
}

static bool has_axis(const td_binding *binding, const td_argument *argument, int axis) {
  return argument->location[axis] != '-' && (axis == 2 || binding->left_out < 2 - axis);
}

static int64_t stride_of(const td_tensor *tensor, int axis) {
  if (tensor->strides)
    return tensor->shape[axis] < 2 && tensor->strides[axis] < 0 ? 0 : tensor->strides[axis];
  int64_t stride = 1;
  for (int later = axis + 1; later < tensor->rank; later++)
    stride *= tensor->shape[later];
  return stride;
}

// Along an axis with a halo, a tensor has just the halo that the kernel reads, or one that is the same on both sides.
static void take_halo(td_field *field, const td_binding *binding, const td_argument *argument, int axis) {
  const int64_t spare = field->extent[axis] - td_grid_points(binding->shape, axis, argument->location[axis]);
  const int *read = argument->halo[axis];
  if (binding->shape->topology[axis] != TD_HALO || spare <= 0 || spare > TD_MAX_COLUMNS)
    return;
  for (int side = 0; side < 2; side++) {
    field->halo[axis][side] = spare == read[0] + read[1] ? read[side] : (int)(spare / 2);
    field->extent[axis] -= field->halo[axis][side];
  }
}

static void view_tensor(td_array *view, const td_binding *binding, const td_argument *argument,
                        const td_tensor *tensor) {
  int at = 0;
  *view = (td_array){{.extent = {1, 1, 1}, .precision = precision_of(tensor), .memory = memory_of(tensor)},
                     .rank = argument->rank};
  for (int axis = 0; axis < 3; axis++) {
    if (!has_axis(binding, argument, axis))
      continue;
    view->field.extent[axis] = tensor->shape[at];
    view->field.stride[axis] = stride_of(tensor, at++);
    take_halo(&view->field, binding, argument, axis);
  }
  for (int n = 0; n < argument->rank; n++) {
    view->extent[n] = tensor->shape[at];
    view->stride[n] = stride_of(tensor, at++);
  }
  // The runtime would take an empty field without data for one that was left out.
  static double nothing;
  if ((unsigned)view->field.precision <= TD_U8 && tensor->data)
    view->field.data = td_first_point(&view->field, (char *)tensor->data + tensor->byte_offset);
  else if (td_field_is_empty(&view->field))
    view->field.data = &nothing;
}

// A call on an empty domain skips its checks. But here the domain is from the tensors, and one may be empty by mistake.
static td_status check_emptiness(const td_kernel *kernel, const td_grid *shape, const void *args) {
  if (!td_domain_is_empty(kernel, shape))
    return TD_OK;
  for (int n = 0; n < kernel->argument_count; n++)
    if (kernel->arguments[n].role != TD_SCALAR &&
        td_check_argument(kernel, shape, &kernel->arguments[n], args) == TD_ERROR_SHAPE)
      return TD_ERROR_SHAPE;
  return TD_OK;
}

// The caller frees the struct.
static td_status make_args(char **args, const td_binding *binding, const td_tensor *const *tensors,
                           const double *numbers) {
  const td_kernel *kernel = binding->kernel;
  if (!(*args = calloc(1, kernel->args_size)))
    return lack_of_memory(kernel);
  for (int n = 0; n < kernel->argument_count; n++) {
    const td_argument *argument = &kernel->arguments[n];
    if (argument->role == TD_SCALAR) {
      memcpy(*args + argument->offset, numbers++, sizeof *numbers);
      continue;
    }
    td_array view;
    view_tensor(&view, binding, argument, *tensors++);
    td_set_view(argument, *args, &view);
  }
  return check_emptiness(kernel, binding->shape, *args);
}

// The caller frees them. They are NULL if the tensors end with the fields.
static td_status read_heights(double **heights, td_binding *binding, const td_tensor *const *tensors, int count,
                              td_stream stream) {
  if (count == binding->kernel->argument_count - binding->scalar_count)
    return TD_OK;
  *heights = calloc(count_heights(binding) + 1, sizeof **heights);
  return *heights ? td_read_numbers(*heights, binding, tensors[count - 1], (int64_t)count_heights(binding), stream)
                  : lack_of_memory(binding->kernel);
}

// Calls

// Makes the GPU the thread's current one. If the thread had another, `earlier` gets its context.
static td_status enter_gpu(int gpu, void **earlier) {
  void *context = NULL;
  int current = -1;
  if (!td_driver_open() && td_driver.cuCtxGetCurrent(&context) == 0 && context)
    td_driver.cuCtxGetDevice(&current);
  *earlier = current == gpu ? NULL : context;
  return current == gpu ? TD_OK : td_device_select(gpu);
}

// Heights on a GPU are read last, so that the rest of the host's work overlaps with what the stream is still doing.
td_status td_call_bound(td_binding *binding, const td_tensor *const *tensors, int count, const double *numbers, int gpu,
                        td_stream stream) {
  char *args = NULL;
  double *heights = NULL;
  td_grid *grid = NULL;
  void *earlier = NULL;
  td_status status = make_args(&args, binding, tensors, numbers);
  if (status == TD_OK && binding->kernel->memory == TD_DEVICE)
    status = enter_gpu(gpu, &earlier);
  if (status == TD_OK)
    status = read_heights(&heights, binding, tensors, count, stream);
  if (status == TD_OK)
    status = share_grid(binding, numbers + binding->scalar_count, heights, gpu, &grid);
  if (status == TD_OK)
    status = td_invoke(binding->kernel, grid, args, stream);
  td_grid_destroy(grid);
  free(heights);
  free(args);
  if (earlier)
    td_driver.cuCtxSetCurrent(earlier);
  return status;
}

// Overlap is the last thing that a call checks.
td_status td_check_bound(const td_binding *binding, const td_tensor *const *tensors, int count, const double *numbers) {
  td_kernel kernel = *binding->kernel;
  td_binding on_host = {.kernel = &kernel,
                        .spec = binding->spec,
                        .shape = binding->shape,
                        .left_out = binding->left_out,
                        .scalar_count = binding->scalar_count,
                        .has_centers = binding->has_centers};
  kernel.memory = on_host.spec.memory = TD_HOST;
  char *args = NULL;
  double *heights = NULL;
  td_grid *grid = NULL;
  td_status status = make_args(&args, &on_host, tensors, numbers);
  if (status == TD_OK)
    status = read_heights(&heights, &on_host, tensors, count, NULL);
  if (status == TD_OK)
    status = create_grid(&grid, &on_host, numbers + binding->scalar_count, heights);
  if (status == TD_OK)
    status = td_check_call(&kernel, grid, args);
  td_grid_destroy(grid);
  free(heights);
  free(args);
  return status == TD_ERROR_OVERLAP ? TD_OK : status;
}

// Pinned memory is quicker to read into. While one thread has the binding's, others do without.
static td_status read_from_gpu(void *to, td_binding *binding, char *from, size_t bytes, td_stream stream) {
  const bool is_ours = !atomic_exchange(&binding->is_reading, true);
  if (is_ours && !binding->pinned)
    td_allocate_pinned(&binding->pinned, (count_heights(binding) + 1) * sizeof(double));
  char *const landing = is_ours && binding->pinned ? binding->pinned : to;
  td_status status = td_copy_rows((td_rows){landing, 0, TD_HOST}, (td_rows){from, 0, TD_DEVICE}, bytes, 1, stream);
  if (status == TD_OK)
    status = td_stream_synchronize(stream);
  memmove(to, landing, bytes);
  if (is_ours)
    binding->is_reading = false;
  return status;
}

td_status td_read_numbers(double *numbers, td_binding *binding, const td_tensor *tensor, int64_t count,
                          td_stream stream) {
  if (count == 0)
    return TD_OK;
  if (!tensor->data)
    return td_call_fail(binding->kernel, TD_ERROR_ARGUMENT, "the array of the heights has no data");
  char *const from = (char *)tensor->data + tensor->byte_offset;
  const size_t size = tensor->bits / 8;
  td_status status = TD_OK;
  if (memory_of(tensor) == TD_DEVICE)
    status = read_from_gpu(numbers, binding, from, (size_t)count * size, stream);
  else
    memcpy(numbers, from, (size_t)count * size);
  for (int64_t n = count - 1; n >= 0 && size == sizeof(float); n--) {
    float narrow;
    memcpy(&narrow, (char *)numbers + (size_t)n * size, size);
    numbers[n] = narrow;
  }
  return status;
}
