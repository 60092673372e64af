// Copies between the ranks' parts of a field and the whole of it on rank 0, one part at a time, through host memory.
#include "ranks/ranks.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TAG = 100 }; // differs from the tag of borders

struct transfer {
  const char *caller;
  bool gathers;
  const td_array *whole, *part;
  const td_grid *grid;
  const char *location;
  td_stream stream;
};

static td_array without_halo(const td_array *array) {
  assert(array);
  td_array bare = *array;
  memset(bare.field.halo, 0, sizeof bare.field.halo);
  return bare;
}

static td_status check_array(const struct transfer *transfer, const char *name, const td_array *array, bool is_whole) {
  if (!array)
    return td_fail(TD_ERROR_ARGUMENT, "%s: '%s' is NULL", transfer->caller, name);
  const td_field *field = &array->field;
  td_grid grid = *transfer->grid;
  for (int axis = 0; axis < 2; axis++) {
    grid.outer[axis].array_points = 0;
    if (is_whole)
      td_keep_cells(&grid, axis, 0, grid.window.whole[axis]);
  }
  td_field wanted = {0};
  td_status status = td_array_validate(array, transfer->caller, name);
  if (status == TD_OK)
    status = td_field_describe(&wanted, transfer->caller, &grid, transfer->location, field->precision, field->memory);
  for (int axis = 0; axis < 3 && status == TD_OK; axis++)
    if (field->extent[axis] != wanted.extent[axis])
      return td_fail(TD_ERROR_SHAPE, "%s: '%s' has %" PRId64 " points along %c, but a \"%s\" field on %s has %" PRId64,
                     transfer->caller, name, field->extent[axis], "xyz"[axis], transfer -> location,
                     is_whole      ? "the whole grid"
                     : grid.is_box ? "this box"
                                   : "this rank",
                     wanted.extent[axis]);
  return status;
}

static td_status check(const struct transfer *transfer, bool is_root) {
  if (td_is_recording())
    return td_fail(TD_ERROR_ARGUMENT, "%s cannot be recorded in a graph", transfer->caller);
  td_status status = check_array(transfer, "part", transfer->part, false);
  if (status != TD_OK || !is_root || (status = check_array(transfer, "whole", transfer->whole, true)) != TD_OK)
    return status;
  return td_check_alike(transfer->caller, "whole", transfer->whole, "part", transfer->part);
}

static td_status copy_and_wait(const td_array *to, const td_array *from, td_stream stream) {
  const td_status status = td_copy_now(*to, *from, stream);
  return status == TD_OK && (to->field.memory == TD_DEVICE || from->field.memory == TD_DEVICE)
             ? td_stream_synchronize(stream)
             : status;
}

static td_array piece_of_whole(const struct transfer *transfer, int rank) {
  assert(transfer->whole);
  td_grid grid = *transfer->grid;
  td_array piece = *transfer->whole;
  for (int axis = 0; axis < 2; axis++) {
    const int64_t *start = grid.ranks ? &grid.ranks->starts[axis][td_place_of_rank(grid.ranks, rank, axis)] : NULL;
    if (start)
      td_keep_cells(&grid, axis, start[0], start[1] - start[0]);
    if (transfer->location[axis] != '-')
      td_narrow(&piece.field, axis, grid.window.first[axis], td_grid_points(&grid, axis, transfer->location[axis]));
  }
  return without_halo(&piece);
}

// Whether a rank has anything to pass. If a field does not vary along an axis, only the first rank along that axis is
// gathered from.
static bool takes_part(const struct transfer *transfer, int rank) {
  for (int axis = 0; axis < 2; axis++)
    if (transfer->gathers && transfer->location[axis] == '-' && td_place_of_rank(transfer->grid->ranks, rank, axis))
      return false;
  return !td_array_is_empty(transfer->part);
}

// Sends or receives one part. The other rank is waiting, so the message passes even after a failure.
static td_status pass(const struct transfer *transfer, const td_array *array, bool sends, int peer, void *buffer,
                      td_status status) {
  td_transport *transport = transfer->grid->ranks->transport;
  td_array packed = td_packed(array, "xyz");
  packed.field.data = buffer;
  packed.field.memory = TD_HOST;
  if (status == TD_OK && sends)
    status = copy_and_wait(&packed, array, transfer->stream);
  const char *failure = transport->post(transport, sends, peer, TAG, buffer, td_array_bytes(&packed));
  if (failure || (failure = transport->wait(transport)))
    return td_transport_check(failure);
  return status == TD_OK && !sends ? copy_and_wait(array, &packed, transfer->stream) : status;
}

static td_status copy_own_part(const struct transfer *transfer) {
  const td_array piece = piece_of_whole(transfer, 0), part = without_halo(transfer->part);
  return transfer->gathers ? copy_and_wait(&piece, &part, transfer->stream)
                           : copy_and_wait(&part, &piece, transfer->stream);
}

static td_status take_buffer(const struct transfer *transfer, const td_transport *transport, void **buffer) {
  size_t most = 1;
  for (int rank = 0; rank < (transport->rank ? 1 : transport->size); rank++) {
    const td_array piece = transport->rank ? without_halo(transfer->part) : piece_of_whole(transfer, rank);
    most = td_array_bytes(&piece) > most ? td_array_bytes(&piece) : most;
  }
  return td_allocate(buffer, most, TD_HOST);
}

// Ranks that differ in the location, the type or the dimensions would pass messages of the wrong size.
static td_status agree_to_start(const struct transfer *transfer, td_status status) {
  char task[TD_MESSAGE_SIZE] = "";
  assert(status != TD_OK || transfer->part);
  if (status == TD_OK)
    snprintf(task, sizeof task, "%s of a \"%s\" field in %s", transfer->caller, transfer->location,
             td_precision_name(transfer->part->field.precision));
  for (int n = 0; status == TD_OK && n < transfer->part->rank; n++)
    snprintf(task + strlen(task), sizeof task - strlen(task), "%s %" PRId64, n ? " by" : ", with dimensions of",
             transfer->part->extent[n]);
  return td_agree(transfer->grid->ranks->transport, status, task);
}

static td_status run_on_ranks(const struct transfer *transfer, td_transport *transport) {
  td_status status = check(transfer, transport->rank == 0);
  void *buffer = NULL;
  const bool is_ready = status == TD_OK && (status = take_buffer(transfer, transport, &buffer)) == TD_OK;
  status = agree_to_start(transfer, status);
  if (is_ready && status == TD_OK) {
    const td_array part = without_halo(transfer->part);
    if (transport->rank == 0)
      status = copy_own_part(transfer);
    else if (takes_part(transfer, transport->rank))
      status = pass(transfer, &part, transfer->gathers, 0, buffer, status);
    for (int rank = 1; rank < transport->size && transport->rank == 0; rank++) {
      const td_array piece = piece_of_whole(transfer, rank);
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

td_status td_array_gather(const td_array *whole, const td_array *part, const td_grid *grid, const char *location,
                          td_stream stream) {
  return run(&(struct transfer){"td_array_gather", true, whole, part, grid, location, stream});
}

td_status td_array_scatter(const td_array *part, const td_array *whole, const td_grid *grid, const char *location,
                           td_stream stream) {
  return run(&(struct transfer){"td_array_scatter", false, whole, part, grid, location, stream});
}

td_status td_field_gather(const td_field *whole, const td_field *part, const td_grid *grid, const char *location,
                          td_stream stream) {
  return run(
      &(struct transfer){"td_field_gather", true, TD_AS_ARRAY(whole), TD_AS_ARRAY(part), grid, location, stream});
}

td_status td_field_scatter(const td_field *part, const td_field *whole, const td_grid *grid, const char *location,
                           td_stream stream) {
  return run(
      &(struct transfer){"td_field_scatter", false, TD_AS_ARRAY(whole), TD_AS_ARRAY(part), grid, location, stream});
}
