// libtendril-mpi: the transport of split grids, on a duplicate of the host's communicator.
#include "fortran/fortran.h"
#include "ranks/transport.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tendril/mpi.h>

#if defined(OPEN_MPI) && OPEN_MPI
#include <mpi-ext.h>
#endif

// MPI's counts are ints, so a long message goes in pieces.
enum { PIECE_BYTES = 1 << 30 };

struct channel {
  td_transport transport; // first, so that its address is the channel's
  MPI_Comm communicator;
  MPI_Request *requests;
  int request_count, request_room;
  atomic_bool is_in_use;
};

static const char *describe(int result) {
  static _Thread_local char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  if (result == MPI_SUCCESS)
    return NULL;
  return MPI_Error_string(result, text, &length) == MPI_SUCCESS ? text : "unknown error";
}

static bool add_room(struct channel *channel) {
  const int room = 2 * channel->request_room + 16;
  MPI_Request *requests = realloc(channel->requests, (size_t)room * sizeof *requests);
  if (requests) {
    channel->requests = requests;
    channel->request_room = room;
  }
  return requests != NULL;
}

static const char *post(td_transport *transport, bool sends, int peer, int tag, void *bytes, size_t size) {
  struct channel *channel = (struct channel *)transport;
  int result = MPI_SUCCESS;
  for (size_t done = 0; done < size && result == MPI_SUCCESS; done += PIECE_BYTES) {
    if (channel->request_count == channel->request_room && !add_room(channel))
      return "there is no memory for another message";
    const int count = size - done < PIECE_BYTES ? (int)(size - done) : PIECE_BYTES;
    MPI_Request *request = &channel->requests[channel->request_count];
    result = sends ? MPI_Isend((char *)bytes + done, count, MPI_BYTE, peer, tag, channel->communicator, request)
                   : MPI_Irecv((char *)bytes + done, count, MPI_BYTE, peer, tag, channel->communicator, request);
    channel->request_count += result == MPI_SUCCESS;
  }
  return describe(result);
}

static const char *wait_for_all(td_transport *transport) {
  struct channel *channel = (struct channel *)transport;
  int result = MPI_SUCCESS;
  for (int n = 0; n < channel->request_count; n++) {
    const int own = MPI_Wait(&channel->requests[n], MPI_STATUS_IGNORE);
    result = result != MPI_SUCCESS ? result : own;
  }
  channel->request_count = 0;
  return describe(result);
}

// Some MPI libraries compare unsigned numbers as signed ones. So for a maximum, the top bit is flipped, which gives
// signed numbers in the same order.
static const char *merge(td_transport *transport, unsigned long long *words, int count, bool sums) {
  const unsigned long long flipped = sums ? 0 : 1ULL << 63;
  for (int n = 0; n < count; n++)
    words[n] ^= flipped;
  const int result = MPI_Allreduce(MPI_IN_PLACE, words, count, sums ? MPI_UNSIGNED_LONG_LONG : MPI_LONG_LONG,
                                   sums ? MPI_SUM : MPI_MAX, ((struct channel *)transport)->communicator);
  for (int n = 0; n < count; n++)
    words[n] ^= flipped;
  return describe(result);
}

static const char *broadcast(td_transport *transport, int from, void *bytes, int size) {
  return describe(MPI_Bcast(bytes, size, MPI_BYTE, from, ((struct channel *)transport)->communicator));
}

static bool is_running(void) {
  int has_started = 0, has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started && !has_ended;
}

// Whether some thread is inside one of our calls. That matters at thread levels where MPI allows only one thread at a
// time.
static atomic_bool is_mpi_in_use;
static _Thread_local int depth; // this thread's nested calls: creating a grid may destroy a transport

// Returns NULL, or why this thread may not call MPI now. Any thread may ask MPI these questions.
static const char *enter_mpi(void) {
  if (!is_running())
    return "MPI is not running; call MPI_Init first, and MPI_Finalize last";
  int level = MPI_THREAD_SINGLE, is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (level < MPI_THREAD_SERIALIZED && !is_main)
    return "only the thread that started MPI may use a split grid; for others, ask MPI_Init_thread for "
           "MPI_THREAD_MULTIPLE";
  if (level < MPI_THREAD_MULTIPLE && depth == 0 && atomic_exchange(&is_mpi_in_use, true))
    return "another thread is using a split grid; for several at once, ask MPI_Init_thread for MPI_THREAD_MULTIPLE";
  depth++;
  return NULL;
}

static void leave_mpi(void) {
  if (--depth == 0)
    is_mpi_in_use = false;
}

static const char *enter(td_transport *transport) {
  struct channel *channel = (struct channel *)transport;
  const char *refusal = enter_mpi();
  if (refusal || !atomic_exchange(&channel->is_in_use, true))
    return refusal;
  leave_mpi();
  return "another thread is using this split grid; give each thread its own";
}

static void leave(td_transport *transport) {
  ((struct channel *)transport)->is_in_use = false;
  leave_mpi();
}

// A thread that may not call MPI leaves the communicator to MPI_Finalize.
static void destroy(td_transport *transport) {
  struct channel *channel = (struct channel *)transport;
  if (!enter_mpi()) {
    MPI_Comm_free(&channel->communicator);
    leave_mpi();
  }
  free(channel->requests);
  free(channel);
}

static bool reports_cuda_support(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

static td_status ask_if_cuda_aware(bool *is_aware) {
  static const char *const words[] = {"0",     "1",    "off", "on", "no",       "yes",
                                      "false", "true", "n",   "y",  "disabled", "enabled"};
  const char *setting = getenv("TENDRIL_CUDA_AWARE_MPI");
  char word[16], more;
  const int count = setting ? sscanf(setting, "%15s %c", word, &more) : 0;
  if (count < 1) {
    *is_aware = reports_cuda_support();
    return TD_OK;
  }
  for (size_t n = 0; n < sizeof words / sizeof *words && count == 1; n++) {
    if (strcasecmp(word, words[n]) == 0) {
      *is_aware = n % 2;
      return TD_OK;
    }
  }
  char reason[160];
  snprintf(reason, sizeof reason,
           "TENDRIL_CUDA_AWARE_MPI is \"%.32s\", but must be 1, on, yes or true, or else 0, off, no or false", setting);
  return td_transport_fail(TD_ERROR_ARGUMENT, reason);
}

static td_status refuse(td_grid **grid, td_status status, const char *reason) {
  if (grid)
    *grid = NULL;
  return td_transport_fail(status, reason);
}

static td_status create(td_grid **grid, const td_grid_spec *whole, MPI_Comm communicator, const td_split *split,
                        td_status status) {
  if (communicator == MPI_COMM_NULL)
    return refuse(grid, TD_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(communicator, &joins_two_groups);
  if (joins_two_groups)
    return refuse(grid, TD_ERROR_ARGUMENT, "the communicator is an intercommunicator; use that of one group");
  struct channel *channel = calloc(1, sizeof *channel);
  if (!channel)
    return refuse(grid, TD_ERROR_OUT_OF_MEMORY, "cannot allocate a grid");
  const char *failure = describe(MPI_Comm_dup(communicator, &channel->communicator));
  if (failure) {
    free(channel);
    return refuse(grid, TD_ERROR_RANKS, failure);
  }
  channel->transport = (td_transport){.enter = enter,
                                      .leave = leave,
                                      .post = post,
                                      .wait = wait_for_all,
                                      .merge = merge,
                                      .broadcast = broadcast,
                                      .destroy = destroy};
  if (status == TD_OK)
    status = ask_if_cuda_aware(&channel->transport.takes_device_memory);
  MPI_Comm_rank(channel->communicator, &channel->transport.rank);
  MPI_Comm_size(channel->communicator, &channel->transport.size);
  const td_split chosen = split ? *split : (td_split){0};
  return td_grid_create_split(grid, whole, &channel->transport, chosen.ranks, chosen.cells, status);
}

td_status td_grid_create_mpi(td_grid **grid, const td_grid_spec *whole, MPI_Comm communicator, const td_split *split) {
  const char *refusal = enter_mpi();
  if (refusal)
    return refuse(grid, TD_ERROR_RANKS, refusal);
  const td_status status = create(grid, whole, communicator, split, TD_OK);
  leave_mpi();
  return status;
}

td_status td_fortran_create_mpi(td_grid **grid, const td_grid_spec *whole, int communicator, const td_split *split,
                                td_status status) {
  const char *refusal = enter_mpi();
  if (refusal)
    return refuse(grid, TD_ERROR_RANKS, refusal);
  status = create(grid, whole, MPI_Comm_f2c(communicator), split, status);
  leave_mpi();
  return status;
}

td_status td_grid_create_mpi_f(td_grid **grid, const td_grid_spec *whole, int communicator, const td_split *split) {
  return td_fortran_create_mpi(grid, whole, communicator, split, TD_OK);
}
