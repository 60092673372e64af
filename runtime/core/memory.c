// Plain allocations, and copies of bytes, in either memory space.
#include "device/driver.h"

#include <stdlib.h>
#include <string.h>

td_status td_locate(const void *address, td_memory *memory) {
  *memory = TD_HOST;
  if (!td_driver_has_context())
    return TD_OK;
  unsigned type = CU_HOST, is_managed = 0; // these stand if the driver does not know the address
  const td_status status = td_driver_enter();
  if (status == TD_OK && td_driver.cuPointerGetAttribute(&type, CU_POINTER_MEMORY_TYPE, address) == 0 &&
      type == CU_HOST)
    td_driver.cuPointerGetAttribute(&is_managed, CU_POINTER_IS_MANAGED, address);
  *memory = type == CU_HOST && !is_managed ? TD_HOST : TD_DEVICE;
  return status;
}

td_status td_allocate(void **memory, size_t bytes, td_memory space) {
  if (space == TD_HOST) {
    *memory = calloc(bytes, 1);
    return *memory ? TD_OK : td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
  }
  *memory = NULL;
  td_status status = td_driver_enter();
  if (status != TD_OK)
    return status;
  int result = td_driver.cuMemAlloc_v2(memory, bytes);
  if (result == CU_OUT_OF_MEMORY)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes of device memory", bytes);
  if (!result)
    result = td_driver.cuMemsetD8_v2(*memory, 0, bytes);
  if (!result)
    result = td_driver.cuStreamSynchronize(NULL);
  if (result) {
    td_release(*memory, space);
    *memory = NULL;
  }
  return td_driver_check(result, "allocate memory");
}

void td_release(void *memory, td_memory space) {
  if (space == TD_HOST)
    free(memory);
  else if (memory && td_driver_enter() == TD_OK)
    td_driver.cuMemFree_v2(memory);
}

td_status td_allocate_pinned(void **memory, size_t bytes) {
  *memory = NULL;
  const td_status status = td_driver_enter();
  return status != TD_OK
             ? status
             : td_driver_check(td_driver.cuMemHostAlloc(memory, bytes, CU_PORTABLE_AND_MAPPED), "pin host memory");
}

void td_release_pinned(void *memory) {
  if (memory && td_driver_enter() == TD_OK)
    td_driver.cuMemFreeHost(memory);
}

static struct cu_copy_end copy_end(td_rows rows) {
  if (rows.memory == TD_HOST)
    return (struct cu_copy_end){.memory_type = CU_HOST, .host = rows.start, .pitch = rows.pitch};
  return (struct cu_copy_end){.memory_type = CU_DEVICE, .device = rows.start, .pitch = rows.pitch};
}

static bool is_valid_pitch(size_t pitch, size_t row_bytes) { return pitch >= row_bytes && pitch <= INT32_MAX; }

td_status td_copy_rows(td_rows to, td_rows from, size_t row_bytes, size_t rows, td_stream stream) {
  if (to.memory == TD_HOST && from.memory == TD_HOST) {
    for (size_t row = 0; row < rows; row++)
      memcpy(to.start + row * to.pitch, from.start + row * from.pitch, row_bytes);
    return TD_OK;
  }
  td_status status = td_driver_enter();
  if (status != TD_OK)
    return status;
  // The driver may refuse any pitch that it did not choose itself, and the rows are then copied one by one. A failure
  // of any other kind will happen again there, and be reported.
  const struct cu_copy_2d copy = {copy_end(from), copy_end(to), row_bytes, rows};
  if (rows > 1 && is_valid_pitch(to.pitch, row_bytes) && is_valid_pitch(from.pitch, row_bytes) &&
      td_driver.cuMemcpy2DAsync_v2(&copy, stream) == 0)
    return TD_OK;
  int result = 0;
  for (size_t row = 0; row < rows && !result; row++)
    result = td_driver.cuMemcpyAsync(to.start + row * to.pitch, from.start + row * from.pitch, row_bytes, stream);
  return td_driver_check(result, "copy");
}
