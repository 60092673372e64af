// Stands in for a GPU, through the linker's --wrap: one array of the test counts as device memory.
#include <tendril/kernel.h>

static uintptr_t device_start, device_bytes;

void set_device_memory(const void *start, size_t bytes) {
  device_start = (uintptr_t)start;
  device_bytes = bytes;
}

td_status __wrap_td_locate(const void *address, td_memory *memory) { // NOLINT(bugprone-reserved-identifier)
  *memory = (uintptr_t)address - device_start < device_bytes ? TD_DEVICE : TD_HOST;
  return TD_OK;
}
