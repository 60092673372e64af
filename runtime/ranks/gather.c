// Copies between the ranks' parts of a field and the whole of it on rank 0, one part at a time, through host memory.
#include "ranks/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TAG = 100 }; // apart from those of borders

struct transfer {
  const char *caller;
  bool gathers;
  const td_field *whole, *part;
  const td_grid *grid;
  const char *location;
  td_stream stream;
};

static td_field without_halo(const td_field *field) {
  td_field bare = *field;
  memset(bare.halo, 0, sizeof bare.halo);
  return bare;
}

static td_status check_field(const struct transfer *transfer, const char *name, const td_field *field, bool is_whole) {
  if (!field)
    return td_fail(TD_ERROR_ARGUMENT, "%s: '%s' is NULL", transfer->caller, name);
  td_grid grid = *transfer->grid;
  for (int axis = 0; axis < 2 && is_whole; axis++) {
    grid.cells[axis] = grid.window.whole[axis];
    grid.lacks_last_face[axis] = false;
  }
  td_field wanted = {0};
  td_status status = td_field_validate(field, transfer->caller, name);
  if (status == TD_OK)
    status = td_field_describe(&wanted, transfer->caller, &grid, transfer->location, field->precision, field->memory);
  for (int axis = 0; axis < 3 && status == TD_OK; axis++)
    if (field->extent[axis] != wanted.extent[axis])
      return td_fail(TD_ERROR_SHAPE, "%s: '%s' has %" PRId64 " points along %c, but a \"%s\" field on %s has %" PRId64,
                     transfer->caller, name, field->extent[axis], "xyz"[axis], transfer -> location,
                     is_whole ? "the whole grid" : "this rank", wanted.extent[axis]);
  return status;
}

static td_status check(const struct transfer *transfer, bool is_root) {
  if (td_is_recording())
    return td_fail(TD_ERROR_ARGUMENT, "%s cannot be recorded in a graph", transfer->caller);
  td_status status = check_field(transfer, "part", transfer->part, false);
  if (status != TD_OK || !is_root || (status = check_field(transfer, "whole", transfer->whole, true)) != TD_OK)
    return status;
  if (transfer->whole->precision != transfer->part->precision)
    return td_fail(TD_ERROR_PRECISION, "%s: 'whole' is %s, but 'part' is %s", transfer->caller,
                   td_precision_name(transfer->whole->precision), td_precision_name(transfer->part->precision));
  return TD_OK;
}

static td_status copy_and_wait(const td_field *to, const td_field *from, td_stream stream) {
  const td_status status = td_copy_now((td_array){.field = *to}, (td_array){.field = *from}, stream);
  return status == TD_OK && (to->memory == TD_DEVICE || from->memory == TD_DEVICE) ? td_stream_synchronize(stream)
                                                                                   : status;
}

// The last rank along an axis has its last face.
static td_field piece_of_whole(const struct transfer *transfer, int rank) {
  const struct td_ranks *ranks = transfer->grid->ranks;
  td_field piece = *transfer->whole;
  for (int axis = 0; ranks && axis < 2 && !td_field_is_empty(&piece); axis++) {
    const int place = td_place_of_rank(ranks, rank, axis);
    const int64_t *start = &ranks->starts[axis][place];
    if (transfer->location[axis] != '-')
      td_narrow(&piece, axis, start[0], (place + 1 < ranks->count[axis] ? start[1] : piece.extent[axis]) - start[0]);
  }
  return without_halo(&piece);
}

// Where a field does not vary along an axis, the first rank along it has all that there is to gather.
static bool takes_part(const struct transfer *transfer, int rank) {
  for (int axis = 0; axis < 2; axis++)
    if (transfer->gathers && transfer->location[axis] == '-' && td_place_of_rank(transfer->grid->ranks, rank, axis))
      return false;
  return !td_field_is_empty(transfer->part);
}

// The peer is waiting, so the message passes even after a failure.
static td_status pass(const struct transfer *transfer, const td_field *field, bool sends, int peer, void *buffer,
                      td_status status) {
  td_transport *transport = transfer->grid->ranks->transport;
  td_field packed = *field;
  packed.data = buffer;
  packed.memory = TD_HOST;
  td_make_dense(&packed, "xyz");
  if (status == TD_OK && sends)
    status = copy_and_wait(&packed, field, transfer->stream);
  const char *failure = transport->post(transport, sends, peer, TAG, buffer, td_dense_bytes(&packed));
  if (failure || (failure = transport->wait(transport)))
    return td_transport_check(failure);
  return status == TD_OK && !sends ? copy_and_wait(field, &packed, transfer->stream) : status;
}

static td_status copy_own_part(const struct transfer *transfer) {
  const td_field piece = piece_of_whole(transfer, 0), part = without_halo(transfer->part);
  return transfer->gathers ? copy_and_wait(&piece, &part, transfer->stream)
                           : copy_and_wait(&part, &piece, transfer->stream);
}

static td_status take_buffer(const struct transfer *transfer, const td_transport *transport, void **buffer) {
  size_t most = 1;
  for (int rank = 0; rank < (transport->rank ? 1 : transport->size); rank++) {
    const td_field piece = transport->rank ? without_halo(transfer->part) : piece_of_whole(transfer, rank);
    most = td_dense_bytes(&piece) > most ? td_dense_bytes(&piece) : most;
  }
  return td_allocate(buffer, most, TD_HOST);
}

// Ranks that differ in the location or the precision would pass messages of the wrong size.
static td_status agree_to_start(const struct transfer *transfer, td_status status) {
  char task[64] = "";
  if (status == TD_OK)
    snprintf(task, sizeof task, "%s of a \"%s\" field in %s", transfer->caller, transfer->location,
             td_precision_name(transfer->part->precision));
  return td_agree(transfer->grid->ranks->transport, status, task);
}

static td_status run_on_ranks(const struct transfer *transfer, td_transport *transport) {
  td_status status = check(transfer, transport->rank == 0);
  void *buffer = NULL;
  const bool is_ready = status == TD_OK && (status = take_buffer(transfer, transport, &buffer)) == TD_OK;
  status = agree_to_start(transfer, status);
  if (is_ready && status == TD_OK) {
    const td_field part = without_halo(transfer->part);
    if (transport->rank == 0)
      status = copy_own_part(transfer);
    else if (takes_part(transfer, transport->rank))
      status = pass(transfer, &part, transfer->gathers, 0, buffer, status);
    for (int rank = 1; rank < transport->size && transport->rank == 0; rank++) {
      const td_field piece = piece_of_whole(transfer, rank);
      status = takes_part(transfer, rank) ? pass(transfer, &piece, !transfer->gathers, rank, buffer, status) : status;
    }
    status = td_agree(transport, status, transfer->caller);
  }
  td_release(buffer, TD_HOST);
  return status;
}

static td_status run(const struct transfer *transfer) {
  if (!transfer->grid)
    return td_fail(TD_ERROR_ARGUMENT, "%s: grid is NULL", transfer->caller);
  td_transport *transport = transfer->grid->ranks ? transfer->grid->ranks->transport : NULL;
  td_status status = transport ? td_transport_enter(transport, transfer->caller) : check(transfer, true);
  if (status != TD_OK || !transport)
    return status != TD_OK ? status : copy_own_part(transfer);
  status = run_on_ranks(transfer, transport);
  transport->leave(transport);
  return status;
}

td_status td_field_gather(const td_field *whole, const td_field *part, const td_grid *grid, const char *location,
                          td_stream stream) {
  return run(&(struct transfer){"td_field_gather", true, whole, part, grid, location, stream});
}

td_status td_field_scatter(const td_field *part, const td_field *whole, const td_grid *grid, const char *location,
                           td_stream stream) {
  return run(&(struct transfer){"td_field_scatter", false, whole, part, grid, location, stream});
}
