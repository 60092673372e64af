// Memory, copies and streams, through the CUDA driver. The driver is opened at run time, so that the library builds
// and loads without CUDA. Work goes to the thread's current context, or else to the first GPU's primary context,
// which is the one that the CUDA runtime would choose.
#include "internal.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The driver's binary interface, as far as we use it.
enum { CU_OUT_OF_MEMORY = 2, CU_HOST = 1, CU_DEVICE = 2, CU_CAPABILITY_MAJOR = 75, CU_CAPABILITY_MINOR = 76 };

struct copy_end {
  size_t x, y;
  int memory_type;
  void *host, *device, *array;
  size_t pitch;
};

struct copy_2d {
  struct copy_end from, to;
  size_t row_bytes, rows;
};

enum { CU_PINNED = 1, CU_AT_DEVICE = 1, CU_RELEASE_THRESHOLD = 4, CU_CAPTURE_RELAXED = 2 };

struct pool_properties {
  int allocation_type, handle_types, location_type, device;
  char reserved[72];
};

#define DRIVER_FUNCTIONS(X)                                                                                            \
  X(cuInit, unsigned)                                                                                                  \
  X(cuGetErrorString, int, const char **)                                                                              \
  X(cuDeviceGet, int *, int)                                                                                           \
  X(cuDeviceGetName, char *, int, int)                                                                                 \
  X(cuDeviceGetAttribute, int *, int, int)                                                                             \
  X(cuDevicePrimaryCtxRetain, void **, int)                                                                            \
  X(cuCtxGetCurrent, void **)                                                                                          \
  X(cuCtxSetCurrent, void *)                                                                                           \
  X(cuCtxGetDevice, int *)                                                                                             \
  X(cuMemAlloc_v2, void **, size_t)                                                                                    \
  X(cuMemFree_v2, void *)                                                                                              \
  X(cuMemsetD8_v2, void *, unsigned char, size_t)                                                                      \
  X(cuMemsetD8Async, void *, unsigned char, size_t, td_stream)                                                         \
  X(cuMemPoolCreate, void **, const struct pool_properties *)                                                          \
  X(cuMemPoolSetAttribute, void *, int, void *)                                                                        \
  X(cuMemAllocFromPoolAsync, void **, size_t, void *, td_stream)                                                       \
  X(cuMemFreeAsync, void *, td_stream)                                                                                 \
  X(cuThreadExchangeStreamCaptureMode, int *)                                                                          \
  X(cuMemcpyAsync, void *, const void *, size_t, td_stream)                                                            \
  X(cuMemcpy2DAsync_v2, const struct copy_2d *, td_stream)                                                             \
  X(cuPointerGetAttribute, void *, int, const void *)                                                                  \
  X(cuStreamCreate, td_stream *, unsigned)                                                                             \
  X(cuStreamSynchronize, td_stream)                                                                                    \
  X(cuStreamDestroy_v2, td_stream)

static struct {
#define X(name, ...) int (*(name))(__VA_ARGS__);
  DRIVER_FUNCTIONS(X)
#undef X
  char failure[256]; // why there is no GPU; empty if there is one
} driver;

static const char *describe(int result) {
  const char *text = NULL;
  return driver.cuGetErrorString(result, &text) == 0 && text ? text : "unknown error";
}

static void open_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(driver.failure, sizeof driver.failure, "no NVIDIA driver was found (%s)", dlerror());
    return;
  }
#define X(name, ...) {#name, &driver.name},
  const struct {
    const char *name;
    void *slot;
  } functions[] = {DRIVER_FUNCTIONS(X)};
#undef X
  for (size_t n = 0; n < sizeof functions / sizeof *functions; n++) {
    void *address = dlsym(library, functions[n].name);
    if (!address) {
      snprintf(driver.failure, sizeof driver.failure, "the NVIDIA driver is too old: it lacks %s", functions[n].name);
      return;
    }
    memcpy(functions[n].slot, &address, sizeof address);
  }
  int result = driver.cuInit(0);
  if (result)
    snprintf(driver.failure, sizeof driver.failure, "the NVIDIA driver found no GPU to use (%s)", describe(result));
}

static td_status check(int result, const char *action) {
  if (!result)
    return TD_OK;
  return td_fail(result == CU_OUT_OF_MEMORY ? TD_ERROR_OUT_OF_MEMORY : TD_ERROR_DEVICE, "CUDA failed to %s: %s", action,
                 describe(result));
}

// Makes sure that the driver is open and that this thread has a context.
static pthread_once_t once = PTHREAD_ONCE_INIT;
static td_status enter(void) {
  pthread_once(&once, open_driver);
  if (driver.failure[0])
    return td_fail(TD_ERROR_NO_DEVICE, "%s", driver.failure);
  void *context = NULL;
  if (driver.cuCtxGetCurrent(&context) == 0 && context)
    return TD_OK;
  int device = 0;
  int result = driver.cuDeviceGet(&device, 0);
  if (!result)
    result = driver.cuDevicePrimaryCtxRetain(&context, device);
  if (!result)
    result = driver.cuCtxSetCurrent(context);
  return check(result, "open the GPU");
}

td_status td_device_query(td_device_info *info) {
  if (!info)
    return td_fail(TD_ERROR_ARGUMENT, "td_device_query: info is NULL");
  td_status status = enter();
  if (status != TD_OK)
    return status;
  int device = 0;
  int result = driver.cuCtxGetDevice(&device);
  if (!result)
    result = driver.cuDeviceGetName(info->name, sizeof info->name, device);
  if (!result)
    result = driver.cuDeviceGetAttribute(&info->major, CU_CAPABILITY_MAJOR, device);
  if (!result)
    result = driver.cuDeviceGetAttribute(&info->minor, CU_CAPABILITY_MINOR, device);
  return check(result, "describe the GPU");
}

td_status td_locate(const void *address, td_memory *memory) {
  int type = CU_HOST;
  pthread_once(&once, open_driver);
  *memory =
      !driver.failure[0] && !driver.cuPointerGetAttribute(&type, 2, address) && type != CU_HOST ? TD_DEVICE : TD_HOST;
  return TD_OK;
}

td_status td_stream_create(td_stream *stream) {
  if (!stream)
    return td_fail(TD_ERROR_ARGUMENT, "td_stream_create: stream is NULL");
  *stream = NULL;
  td_status status = enter();
  return status != TD_OK ? status : check(driver.cuStreamCreate(stream, 0), "create a stream");
}

td_status td_stream_synchronize(td_stream stream) {
  td_status status = enter();
  return status != TD_OK ? status : check(driver.cuStreamSynchronize(stream), "finish the stream's work");
}

void td_stream_destroy(td_stream stream) {
  if (stream && enter() == TD_OK)
    driver.cuStreamDestroy_v2(stream);
}

td_status td_allocate(void **memory, size_t bytes, td_memory space) {
  if (space == TD_HOST) {
    *memory = calloc(bytes, 1);
    return *memory ? TD_OK : td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
  }
  *memory = NULL;
  td_status status = enter();
  if (status != TD_OK)
    return status;
  int result = driver.cuMemAlloc_v2(memory, bytes);
  if (result == CU_OUT_OF_MEMORY)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes of device memory", bytes);
  if (!result)
    result = driver.cuMemsetD8_v2(*memory, 0, bytes);
  if (!result)
    result = driver.cuStreamSynchronize(NULL);
  if (result) {
    td_release(*memory, space);
    *memory = NULL;
  }
  return check(result, "allocate memory");
}

void td_release(void *memory, td_memory space) {
  if (space == TD_HOST)
    free(memory);
  else if (memory && enter() == TD_OK)
    driver.cuMemFree_v2(memory);
}

// Our own pool keeps what it is given back, so only a first call asks the system for memory. Making it is no work on a
// stream, and is safe while one is being captured.
static int find_pool(void **pool) {
  enum { MOST_DEVICES = 64, CU_INVALID_DEVICE = 101 };
  static void *pools[MOST_DEVICES];
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  struct pool_properties properties = {.allocation_type = CU_PINNED, .location_type = CU_AT_DEVICE};
  int result = driver.cuCtxGetDevice(&properties.device), mode = CU_CAPTURE_RELAXED;
  if (result || properties.device >= MOST_DEVICES)
    return result ? result : CU_INVALID_DEVICE;
  pthread_mutex_lock(&lock);
  if (!pools[properties.device]) {
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    result = driver.cuMemPoolCreate(&pools[properties.device], &properties);
    if (!result)
      result = driver.cuMemPoolSetAttribute(pools[properties.device], CU_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX});
    driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  *pool = pools[properties.device];
  pthread_mutex_unlock(&lock);
  return result;
}

td_status td_scratch_take(const td_kernel *kernel, void **memory, size_t bytes, bool zeroed, td_stream stream) {
  *memory = NULL;
  bytes += bytes == 0;
  int result = CU_OUT_OF_MEMORY;
  if (kernel->memory == TD_HOST) {
    *memory = zeroed ? calloc(bytes, 1) : malloc(bytes);
    result = *memory ? 0 : result;
  } else {
    void *pool = NULL;
    const td_status status = enter();
    if (status != TD_OK)
      return status;
    result = find_pool(&pool);
    if (!result)
      result = driver.cuMemAllocFromPoolAsync(memory, bytes, pool, stream);
    if (!result && zeroed && (result = driver.cuMemsetD8Async(*memory, 0, bytes, stream))) {
      td_scratch_return(kernel, *memory, stream);
      *memory = NULL;
    }
  }
  if (result == CU_OUT_OF_MEMORY)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "%s: cannot allocate %zu bytes of %s memory for scratch", kernel->name,
                   bytes, td_memory_name(kernel->memory));
  return check(result, "allocate scratch");
}

void td_scratch_return(const td_kernel *kernel, void *memory, td_stream stream) {
  if (kernel->memory == TD_HOST)
    free(memory);
  else if (memory)
    driver.cuMemFreeAsync(memory, stream);
}

static struct copy_end copy_end(td_rows rows) {
  if (rows.memory == TD_HOST)
    return (struct copy_end){.memory_type = CU_HOST, .host = rows.start, .pitch = rows.pitch};
  return (struct copy_end){.memory_type = CU_DEVICE, .device = rows.start, .pitch = rows.pitch};
}

static bool driver_takes_pitch(size_t pitch, size_t row_bytes) { return pitch >= row_bytes && pitch <= INT32_MAX; }

td_status td_copy_rows(td_rows to, td_rows from, size_t row_bytes, size_t rows, td_stream stream) {
  if (to.memory == TD_HOST && from.memory == TD_HOST) {
    for (size_t row = 0; row < rows; row++)
      memcpy(to.start + row * to.pitch, from.start + row * from.pitch, row_bytes);
    return TD_OK;
  }
  td_status status = enter();
  if (status != TD_OK)
    return status;
  if (rows > 1 && driver_takes_pitch(to.pitch, row_bytes) && driver_takes_pitch(from.pitch, row_bytes)) {
    const struct copy_2d copy = {copy_end(from), copy_end(to), row_bytes, rows};
    return check(driver.cuMemcpy2DAsync_v2(&copy, stream), "copy");
  }
  int result = 0;
  for (size_t row = 0; row < rows && !result; row++)
    result = driver.cuMemcpyAsync(to.start + row * to.pitch, from.start + row * from.pitch, row_bytes, stream);
  return check(result, "copy");
}
