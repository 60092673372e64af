// Times calls. On the GPU it records two events, which are read later so that no call waits. On the CPU it reads the
// clock.
#include "device/driver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// There is a tally for each kernel name that has ever been timed. Tallies are never freed, so the names in a td_timer
// stay valid.
struct tally {
  struct tally *next;
  td_timer timer;
  char name[];
};

// A call that the GPU may not have finished.
struct pending {
  struct pending *next;
  struct tally *tally;
  double bytes;
  void *events[2];
};

static atomic_bool is_on;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the tallies and the queue
static struct tally *tallies;
static struct pending *oldest, **queue_end = &oldest;

bool td_is_timing(void) { return atomic_load_explicit(&is_on, memory_order_relaxed); }

static struct tally *tally_of(const char *name) {
  struct tally *tally = tallies;
  while (tally && strcmp(tally->name, name) != 0)
    tally = tally->next;
  if (tally || !(tally = calloc(1, sizeof *tally + strlen(name) + 1)))
    return tally;
  tally->timer.kernel = memcpy(tally->name, name, strlen(name) + 1);
  tally->next = tallies;
  return tallies = tally;
}

static void add_call(struct tally *tally, double seconds, double bytes) {
  if (!tally)
    return;
  tally->timer.calls++;
  tally->timer.seconds += seconds;
  tally->timer.bytes += bytes;
}

static void release(struct pending *call) {
  td_event_destroy(call->events[0]);
  td_event_destroy(call->events[1]);
  free(call);
}

// Adds the GPU's finished calls to their tallies, or with `waits` waits for all calls. The relaxed capture mode makes
// that safe while another thread captures a graph.
static int collect(bool waits) {
  if (!oldest)
    return 0;
  int mode = CU_CAPTURE_RELAXED, failure = 0;
  td_driver.cuThreadExchangeStreamCaptureMode(&mode);
  for (struct pending *call; (call = oldest);) {
    float milliseconds = 0;
    int result = (waits ? td_driver.cuEventSynchronize : td_driver.cuEventQuery)(call->events[1]);
    if (result == CU_NOT_READY)
      break;
    if (result || (result = td_driver.cuEventElapsedTime(&milliseconds, call->events[0], call->events[1])))
      failure = result;
    else
      add_call(call->tally, milliseconds / 1e3, call->bytes);
    oldest = call->next;
    release(call);
  }
  queue_end = oldest ? queue_end : &oldest;
  td_driver.cuThreadExchangeStreamCaptureMode(&mode);
  return failure;
}

static double compulsory_bytes(const td_kernel *kernel, const td_grid *grid, const void *args) {
  double bytes = 0;
  for (int n = 0; n < kernel->argument_count && !td_domain_is_empty(kernel, grid); n++) {
    const td_argument *argument = &kernel->arguments[n];
    if (argument->role == TD_SCALAR)
      continue;
    const td_array array = td_view_of(argument, args);
    double count = argument->role == TD_IN_PLACE ? 2 : 1;
    for (int axis = 0; axis < 3 + array.rank; axis++)
      count *= (double)(axis < 3 ? td_grid_points(grid, axis, argument->location[axis]) + argument->halo[axis][0] +
                                       argument->halo[axis][1]
                                 : td_extent(&array, axis));
    bytes += count * (double)td_element_size(argument->type);
  }
  return bytes;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static td_status time_on_cpu(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  const double start = now();
  const td_status status = td_dispatch(kernel, grid, args, stream);
  const double seconds = now() - start;
  pthread_mutex_lock(&lock);
  if (status == TD_OK)
    add_call(tally_of(kernel->name), seconds, compulsory_bytes(kernel, grid, args));
  pthread_mutex_unlock(&lock);
  return status;
}

// Returns NULL if the call cannot be timed, as when the host is capturing the stream in a CUDA graph.
static struct pending *start_on_gpu(td_stream stream) {
  int is_capturing = 0;
  if (td_driver_enter() != TD_OK || td_driver.cuStreamIsCapturing(stream, &is_capturing) || is_capturing)
    return NULL;
  struct pending *call = calloc(1, sizeof *call);
  if (!call || !(td_driver.cuEventCreate(&call->events[0], 0) || td_driver.cuEventCreate(&call->events[1], 0) ||
                 td_driver.cuEventRecord(call->events[0], stream)))
    return call;
  release(call);
  return NULL;
}

td_status td_dispatch_timed(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream) {
  if (kernel->memory == TD_HOST)
    return time_on_cpu(kernel, grid, args, stream);
  struct pending *call = start_on_gpu(stream);
  const td_status status = td_dispatch(kernel, grid, args, stream);
  if (!call)
    return status;
  if (status != TD_OK || td_driver.cuEventRecord(call->events[1], stream)) {
    release(call);
    return status;
  }
  call->bytes = compulsory_bytes(kernel, grid, args);
  pthread_mutex_lock(&lock);
  collect(false);
  call->tally = tally_of(kernel->name);
  *queue_end = call;
  queue_end = &call->next;
  pthread_mutex_unlock(&lock);
  return status;
}

void td_timers_start(void) {
  pthread_mutex_lock(&lock);
  for (struct pending *call = oldest; call; call = call->next)
    call->tally = NULL;
  for (struct tally *tally = tallies; tally; tally = tally->next)
    tally->timer = (td_timer){.kernel = tally->name};
  atomic_store(&is_on, true);
  pthread_mutex_unlock(&lock);
}

void td_timers_stop(void) { atomic_store(&is_on, false); }

td_status td_timers_read(td_timer *timers, int room, int *count) {
  if (!count || room < 0 || (!timers && room))
    return td_fail(TD_ERROR_ARGUMENT, "td_timers_read: %s",
                   !count     ? "count is NULL"
                   : room < 0 ? "room is negative"
                              : "timers is NULL");
  *count = 0;
  const bool was_default = td_use_default_arithmetic(true);
  pthread_mutex_lock(&lock);
  const int result = collect(true);
  for (const struct tally *tally = tallies; tally; tally = tally->next) {
    if (!tally->timer.calls)
      continue;
    int place = *count < room ? *count : room;
    for (; place > 0 && timers[place - 1].seconds < tally->timer.seconds; place--)
      if (place < room)
        timers[place] = timers[place - 1];
    if (place < room)
      timers[place] = tally->timer;
    ++*count;
  }
  pthread_mutex_unlock(&lock);
  td_use_default_arithmetic(was_default);
  return td_driver_check(result, "time a call");
}
