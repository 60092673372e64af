// Memory that is taken and returned in the order of a stream: the scratch of kernels, and a host's short-lived fields.
//
// The memory comes from a CUDA memory pool. Memory that is taken while a graph is being captured comes from CUDA's
// reserve for graphs instead, and counts as part of the pool. A GPU without memory pools gives plain allocations, and
// returning one of those waits for the stream.
#include "device/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64 };

struct plain_block {
  struct plain_block *next;
  void *memory;
  size_t bytes;
  int device;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards `pools` and `plain_blocks`
static void *pools[MOST_DEVICES];
static struct plain_block *plain_blocks; // the plain allocations that are taken

// Finds or creates the current GPU's pool, or gives NULL if the GPU has no pools. Our pool keeps the memory that is
// returned to it, so only a first call asks the system for memory. Creating it puts no work on a stream, and is safe
// while a stream is being captured.
static td_status find_pool(int *device, void **pool) {
  *pool = NULL;
  td_status status = td_driver_enter();
  if (status != TD_OK || (status = td_driver_device(device)) != TD_OK || !td_device_has(CU_HAS_POOLS))
    return status;
  if (*device >= MOST_DEVICES)
    return td_driver_check(CU_INVALID_DEVICE, "find the GPU's pool");
  int result = 0, mode = CU_CAPTURE_RELAXED;
  pthread_mutex_lock(&lock);
  if (!pools[*device]) {
    const struct cu_pool_properties properties = {
        .allocation_type = CU_PINNED, .location_type = CU_AT_DEVICE, .device = *device};
    td_driver.cuThreadExchangeStreamCaptureMode(&mode);
    result = td_driver.cuMemPoolCreate(&pools[*device], &properties);
    if (!result)
      result = td_driver.cuMemPoolSetAttribute(pools[*device], CU_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX});
    td_driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  *pool = pools[*device];
  pthread_mutex_unlock(&lock);
  return td_driver_check(result, "make a pool");
}

// Returns the driver's result.
static int take_plain(void **memory, size_t bytes, int device) {
  struct plain_block *block = malloc(sizeof *block);
  const int result = block ? td_driver.cuMemAlloc_v2(memory, bytes) : CU_OUT_OF_MEMORY;
  if (result) {
    free(block);
    return result;
  }
  pthread_mutex_lock(&lock);
  *block = (struct plain_block){plain_blocks, *memory, bytes, device};
  plain_blocks = block;
  pthread_mutex_unlock(&lock);
  return 0;
}

// Removes the memory from the list of plain blocks, and returns whether it was there.
static bool forget_plain(const void *memory) {
  pthread_mutex_lock(&lock);
  struct plain_block **link = &plain_blocks;
  while (*link && (*link)->memory != memory)
    link = &(*link)->next;
  struct plain_block *const block = *link;
  const bool was_plain = block != NULL;
  *link = block ? block->next : NULL;
  pthread_mutex_unlock(&lock);
  free(block);
  return was_plain;
}

static int64_t plain_bytes(int device) {
  int64_t bytes = 0;
  pthread_mutex_lock(&lock);
  for (const struct plain_block *block = plain_blocks; block; block = block->next)
    bytes += block->device == device ? (int64_t)block->bytes : 0;
  pthread_mutex_unlock(&lock);
  return bytes;
}

static void give_back(void *memory, td_memory space, td_stream stream) {
  if (space == TD_HOST)
    free(memory);
  if (space == TD_HOST || !memory || td_driver_enter() != TD_OK)
    return;
  if (forget_plain(memory)) {
    td_driver.cuStreamSynchronize(stream);
    td_driver.cuMemFree_v2(memory);
  } else {
    td_driver.cuMemFreeAsync(memory, stream);
  }
}

static void give_back_unused(void *memory, td_memory space) { give_back(memory, space, NULL); }

static td_status lack_of_memory(const char *caller, size_t bytes, td_memory space) {
  return td_fail(TD_ERROR_OUT_OF_MEMORY, "%s: cannot allocate %zu bytes of %s memory for scratch", caller, bytes,
                 td_memory_name(space));
}

// `zeroed` applies only to a GPU's memory.
static td_status take(const char *caller, void **memory, size_t bytes, td_memory space, bool zeroed, td_stream stream) {
  *memory = NULL;
  bytes += bytes == 0;
  int result = CU_OUT_OF_MEMORY;
  if (space == TD_HOST) {
    *memory = malloc(bytes);
    result = *memory ? 0 : result;
  } else {
    void *pool = NULL;
    int device = 0, is_capturing = 0;
    const td_status status = find_pool(&device, &pool);
    if (status != TD_OK)
      return status;
    if (!pool && td_driver.cuStreamIsCapturing(stream, &is_capturing) == 0 && is_capturing)
      return td_fail(TD_ERROR_DEVICE,
                     "%s: this GPU has no memory pools, so scratch cannot be captured in a CUDA graph; use a td_graph",
                     caller);
    result = pool ? td_driver.cuMemAllocFromPoolAsync(memory, bytes, pool, stream) : take_plain(memory, bytes, device);
    if (!result && zeroed && (result = td_driver.cuMemsetD8Async(*memory, 0, bytes, stream))) {
      give_back(*memory, space, stream);
      *memory = NULL;
    }
  }
  return result == CU_OUT_OF_MEMORY ? lack_of_memory(caller, bytes, space)
                                    : td_driver_check(result, "allocate scratch");
}

td_status td_scratch_take(const td_kernel *kernel, void **memory, size_t bytes, bool zeroed, td_stream stream) {
  if (kernel->memory == TD_DEVICE)
    return take(kernel->name, memory, bytes, TD_DEVICE, zeroed, stream);
  if (!(*memory = td_spare_take(bytes)))
    return lack_of_memory(kernel->name, bytes, TD_HOST);
  if (zeroed)
    memset(*memory, 0, bytes);
  return TD_OK;
}

void td_scratch_return(const td_kernel *kernel, void *memory, td_stream stream) {
  if (kernel->memory == TD_DEVICE)
    give_back(memory, TD_DEVICE, stream);
  else
    td_spare_return(memory);
}

td_status td_pool_take(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                       td_memory memory, td_stream stream) {
  td_status status = td_field_describe(field, "td_pool_take", grid, location, precision, memory);
  if (status != TD_OK || td_field_is_empty(field))
    return status;
  status = take("td_pool_take", &field->allocation, td_dense_bytes(field), memory, false, stream);
  field->data = td_first_point(field, field->allocation);
  return status;
}

void td_pool_return(td_field *field, td_stream stream) {
  if (!field)
    return;
  if (!td_record_keeps(field, give_back_unused))
    give_back(field->allocation, field->memory, stream);
  else if (field->memory == TD_DEVICE) // the graph may use and free the memory outside this stream's order
    td_stream_synchronize(stream);
  *field = (td_field){0};
}

td_status td_pool_take_array(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                             td_memory memory, int rank, const int64_t *extent, td_stream stream) {
  td_status status = td_array_describe(array, "td_pool_take_array", grid, location, precision, memory, rank, extent);
  if (status != TD_OK || td_array_is_empty(array))
    return status;
  status = take("td_pool_take_array", &array->field.allocation, td_array_bytes(array), memory, false, stream);
  array->field.data = td_first_point(&array->field, array->field.allocation);
  return status;
}

void td_pool_return_array(td_array *array, td_stream stream) {
  if (!array)
    return;
  td_pool_return(&array->field, stream);
  *array = (td_array){0};
}

// Works as find_pool does, but does not open a GPU that is still closed. Such a GPU has no pool yet.
static td_status find_open_pool(int *device, void **pool) {
  return td_driver_has_context() ? find_pool(device, pool) : td_driver_device(device);
}

td_status td_pool_query(int64_t *taken, int64_t *held) {
  if (!taken || !held)
    return td_fail(TD_ERROR_ARGUMENT, "td_pool_query: %s is NULL", taken ? "held" : "taken");
  *taken = *held = 0;
  int device = 0;
  void *pool = NULL;
  const td_status status = find_open_pool(&device, &pool);
  if (status != TD_OK || !pool) {
    *taken = *held = plain_bytes(device);
    return status;
  }
  int64_t for_graphs = 0;
  int result = td_driver.cuMemPoolGetAttribute(pool, CU_USED_BYTES, taken);
  if (!result)
    result = td_driver.cuMemPoolGetAttribute(pool, CU_RESERVED_BYTES, held);
  if (!result)
    result = td_driver.cuDeviceGetGraphMemAttribute(device, CU_RESERVED_FOR_GRAPHS, &for_graphs);
  *held += for_graphs;
  return td_driver_check(result, "describe the pool");
}

td_status td_pool_trim(void) {
  td_spares_free();
  int device = 0;
  void *pool = NULL;
  const td_status status = find_open_pool(&device, &pool);
  if (status != TD_OK || !td_driver_has_context())
    return status;
  int result = td_driver.cuCtxSynchronize(); // CUDA frees only the memory whose return it has seen finish
  if (!result && pool)
    result = td_driver.cuMemPoolTrimTo(pool, 0);
  if (!result && pool)
    result = td_driver.cuDeviceGraphMemTrim(device);
  return td_driver_check(result, "trim the pool");
}
