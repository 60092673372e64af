// Opens the CUDA driver at run time, so that the library builds and loads without CUDA. Work goes to the thread's
// current context, or else to the first GPU's primary context, which is the one that the CUDA runtime would choose.
#include "device/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const char LIBRARY[] = "libcuda.so.1";

struct td_driver td_driver;
static char failure[256]; // why there is no GPU; empty if there is one

static const char *describe(int result) {
  const char *text = NULL;
  return td_driver.cuGetErrorString(result, &text) == 0 && text ? text : "unknown error";
}

static void open_driver(void) {
  void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(failure, sizeof failure, "no NVIDIA driver was found (%s)", dlerror());
    return;
  }
#define X(name, ...) {#name, &td_driver.name},
  const struct {
    const char *name;
    void *slot;
  } functions[] = {DRIVER_FUNCTIONS(X)};
#undef X
  for (size_t n = 0; n < sizeof functions / sizeof *functions; n++) {
    void *address = dlsym(library, functions[n].name);
    if (!address) {
      snprintf(failure, sizeof failure, "the NVIDIA driver is too old: it lacks %s", functions[n].name);
      return;
    }
    memcpy(functions[n].slot, &address, sizeof address);
  }
  int result = td_driver.cuInit(0);
  if (result)
    snprintf(failure, sizeof failure, "the NVIDIA driver found no GPU to use (%s)", describe(result));
}

td_status td_driver_check(int result, const char *action) {
  if (!result)
    return TD_OK;
  return td_fail(result == CU_OUT_OF_MEMORY ? TD_ERROR_OUT_OF_MEMORY : TD_ERROR_DEVICE, "CUDA failed to %s: %s", action,
                 describe(result));
}

const char *td_driver_open(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_driver);
  return failure[0] ? failure : NULL;
}

static int count_loads(struct dl_phdr_info *first, size_t size, void *count) {
  (void)size;
  *(unsigned long long *)count = first->dlpi_adds;
  return 1;
}

// Whether the host or libtendril has loaded the driver. Asking searches the library path, so this asks again only after
// some other library has been loaded.
static bool is_loaded(void) {
  static atomic_bool was_seen;
  static atomic_ullong loads_when_asked;
  if (was_seen)
    return true;
  unsigned long long loads = 0;
  dl_iterate_phdr(count_loads, &loads);
  if (loads == loads_when_asked)
    return was_seen;
  if (dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD)) // this also keeps the driver loaded
    was_seen = true;
  else
    dlerror(); // clears the error, which the host would take for its own
  loads_when_asked = loads;
  return was_seen;
}

static bool has_current_context(void) {
  void *context = NULL;
  return !td_driver_open() && td_driver.cuCtxGetCurrent(&context) == 0 && context;
}

td_status td_driver_enter(void) { return has_current_context() ? TD_OK : td_device_select(0); }

td_status td_driver_device(int *device) {
  if (td_driver_open())
    return td_fail(TD_ERROR_NO_DEVICE, "%s", failure);
  return td_driver_check(has_current_context() ? td_driver.cuCtxGetDevice(device) : td_driver.cuDeviceGet(device, 0),
                         "find the GPU");
}

bool td_driver_has_context(void) {
  if (!is_loaded() || td_driver_open())
    return false;
  int device = 0, is_active = 0;
  unsigned flags = 0;
  return has_current_context() || (td_driver.cuDeviceGet(&device, 0) == 0 &&
                                   td_driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active) == 0 && is_active);
}

bool td_device_has(int attribute) {
  int device = 0, value = 0;
  return !td_driver_open() && td_driver_device(&device) == TD_OK &&
         td_driver.cuDeviceGetAttribute(&value, attribute, device) == 0 && value;
}
