// Passes the borders of a call's fields between ranks, as one message to each neighbour that needs any. Where a
// neighbour's part is narrower than a border, the rest comes from the ranks beyond that neighbour.
//
// The borders are packed into a buffer called the mailbox, on the GPU by a kernel. A GPU's mailbox is in device memory
// if MPI can send from there, and otherwise in pinned host memory.
#include "ranks/ranks.h"

#include <stdlib.h>

enum { TAG = 0 }; // one tag is enough, since two ranks go through their messages in the same order

enum way { SENT, RECEIVED };
enum action { COUNT, COPY, POST };

static int sign_of(int number) { return (number > 0) - (number < 0); }

// A range of the whole grid's points along an axis. On a periodic axis it may go past either end.
struct range {
  int64_t first, end;
};

static int64_t start_of(const struct td_ranks *ranks, int axis, int place) {
  const int count = ranks->count[axis], wrapped = (place % count + count) % count;
  return ranks->starts[axis][wrapped] + (place - wrapped) / count * ranks->starts[axis][count];
}

// The points that a rank has of a field. At an end of the whole grid, they include the last face and the host's halo.
static struct range owned_by(const td_grid *grid, const td_argument *argument, int axis, int place) {
  struct range owned = {start_of(grid->ranks, axis, place), start_of(grid->ranks, axis, place + 1)};
  if (grid->topology[axis] != TD_PERIODIC && place == 0)
    owned.first -= argument->halo[axis][0];
  if (grid->topology[axis] != TD_PERIODIC && place == grid->ranks->count[axis] - 1)
    owned.end += (argument->location[axis] == 'f') + argument->halo[axis][1];
  return owned;
}

// The points of a border that the rank at `reader` takes from the rank so many steps away. The range may be empty.
static struct range piece_of(const td_grid *grid, const td_argument *argument, int axis, int width, int reader,
                             int steps) {
  const int64_t first =
      width < 0 ? start_of(grid->ranks, axis, reader) + width : start_of(grid->ranks, axis, reader + 1);
  const int64_t end = first + abs(width);
  const struct range owned = owned_by(grid, argument, axis, reader + steps);
  return (struct range){first > owned.first ? first : owned.first, end < owned.end ? end : owned.end};
}

// Makes a view of the piece of a border that passes between two ranks: the owner's points if `way` is SENT, or the
// reader's halo if it is RECEIVED. `step` goes from the reader to the owner. At the edge of the whole grid, the piece
// goes on into the host's own halo. Returns false if the piece is empty.
static bool view_border(const struct td_exchange *exchange, const td_border *border, const int step[2], enum way way,
                        td_array *array) {
  const td_grid *grid = exchange->grid;
  const td_argument *argument = &exchange->kernel->arguments[border->argument];
  *array = td_view_of(argument, exchange->args);
  td_field *view = &array->field;
  int outer[3][2] = {{0}, {0}, {argument->halo[2][0], argument->halo[2][1]}};
  for (int axis = 0; axis < 2; axis++) {
    const int width = border->width[axis], reader = grid->ranks->place[axis] - (way == SENT ? step[axis] : 0);
    if (sign_of(width) != sign_of(step[axis]))
      return false;
    for (int side = 0; side < 2 && !width; side++)
      outer[axis][side] = td_has_neighbour(grid, axis, side) ? 0 : argument->halo[axis][side];
    if (!width)
      continue;
    const struct range piece = piece_of(grid, argument, axis, width, reader, step[axis]);
    if (piece.first >= piece.end)
      return false;
    td_narrow(view, axis, piece.first - grid->window.first[axis], piece.end - piece.first);
  }
  *view = td_grown(view, (const int(*)[2])outer);
  for (int axis = 0; axis < 3; axis++)
    view->halo[axis][0] = view->halo[axis][1] = 0;
  return !td_array_is_empty(array);
}

// No border reaches more ranks along the axis than this.
static int most_steps(const struct td_exchange *exchange, int axis) {
  const int64_t narrowest = exchange->grid->ranks->narrowest[axis];
  const int reach = td_widest_border(exchange->kernel->distribution, axis);
  return exchange->grid->ranks->count[axis] == 1 ? 0 : (int)((reach + narrowest - 1) / narrowest);
}

int td_widest_border(const td_distribution *distribution, int axis) {
  int widest = 0;
  for (int n = 0; n < distribution->border_count; n++) {
    const int width = abs(distribution->borders[n].width[axis]);
    widest = width > widest ? width : widest;
  }
  return widest;
}

static td_status copy_border(const struct td_exchange *exchange, const td_array *to, const td_array *from) {
  const td_kernel *kernel = exchange->kernel;
  return kernel->distribution->copy ? kernel->distribution->copy(kernel, to, from, exchange->stream)
                                    : td_copy_now(*to, *from, exchange->stream);
}

// Goes through the messages in the order in which they lie in the mailbox, and applies the action to the sent ones or
// the received ones. Returns the first failure, and sets `size` to the bytes of all the messages.
static td_status walk(const struct td_exchange *exchange, enum action action, enum way acted_on, size_t *size) {
  const td_distribution *distribution = exchange->kernel->distribution;
  td_transport *transport = exchange->grid->ranks->transport;
  char *const mailbox = exchange->grid->ranks->mailboxes[exchange->kernel->memory].bytes;
  td_status status = TD_OK;
  const int most[] = {most_steps(exchange, 0), most_steps(exchange, 1)};
  const int across = 2 * most[0] + 1, steps = across * (2 * most[1] + 1);
  *size = 0;
  for (int message = 0; message < 2 * steps; message++) {
    const enum way way = message < steps ? SENT : RECEIVED;
    const int step[] = {message % steps % across - most[0], message % steps / across - most[1]};
    const int peer = td_neighbour(exchange->grid, way == SENT ? (int[]){-step[0], -step[1]} : step);
    const size_t start = *size;
    for (int n = 0; n < distribution->border_count && peer >= 0; n++) {
      td_array view;
      if (!view_border(exchange, &distribution->borders[n], step, way, &view))
        continue;
      td_array packed = td_packed(&view, exchange->kernel->layout);
      if (action == COPY && way == acted_on && status == TD_OK) {
        packed.field.data = mailbox + *size;
        status = way == SENT ? copy_border(exchange, &packed, &view) : copy_border(exchange, &view, &packed);
      }
      // Rounding up keeps the next border aligned.
      *size += (td_array_bytes(&packed) + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    }
    if (action == POST && way == acted_on && *size > start && status == TD_OK)
      status = td_transport_check(transport->post(transport, way == SENT, peer, TAG, mailbox + start, *size - start));
  }
  return status;
}

static td_status act(const struct td_exchange *exchange, enum action action, enum way way) {
  size_t size;
  return walk(exchange, action, way, &size);
}

static bool is_on_gpu(const struct td_exchange *exchange) { return exchange->kernel->memory == TD_DEVICE; }

static void release_mailbox(struct td_ranks *ranks, td_memory memory) {
  if (memory == TD_DEVICE && !ranks->transport->takes_device_memory)
    td_release_pinned(ranks->mailboxes[memory].bytes);
  else
    td_release(ranks->mailboxes[memory].bytes, memory);
  ranks->mailboxes[memory] = (struct td_mailbox){0};
}

void td_mailboxes_release(struct td_ranks *ranks) {
  td_event_wait(ranks->event);
  td_event_destroy(ranks->event);
  release_mailbox(ranks, TD_DEVICE);
  release_mailbox(ranks, TD_HOST);
}

td_status td_exchange_reserve(const struct td_exchange *exchange) {
  struct td_ranks *ranks = exchange->grid->ranks;
  const td_memory memory = exchange->kernel->memory;
  size_t size;
  walk(exchange, COUNT, SENT, &size);
  td_status status = is_on_gpu(exchange) ? td_event_wait(ranks->event) : TD_OK;
  if (status != TD_OK || size <= ranks->mailboxes[memory].size)
    return status;
  release_mailbox(ranks, memory);
  void *bytes = NULL;
  status = is_on_gpu(exchange) && !ranks->transport->takes_device_memory ? td_allocate_pinned(&bytes, size)
                                                                         : td_allocate(&bytes, size, memory);
  ranks->mailboxes[memory] = (struct td_mailbox){bytes, bytes ? size : 0};
  return status;
}

static td_status copy_all(const struct td_exchange *exchange, enum way way) {
  const td_status status = act(exchange, COPY, way);
  return status == TD_OK && is_on_gpu(exchange) ? td_event_record(&exchange->grid->ranks->event, exchange->stream)
                                                : status;
}

td_status td_exchange_pack(const struct td_exchange *exchange) { return copy_all(exchange, SENT); }

td_status td_exchange_start(const struct td_exchange *exchange, td_status status) {
  td_status posted = act(exchange, POST, RECEIVED);
  if (status == TD_OK && is_on_gpu(exchange))
    status = td_event_wait(exchange->grid->ranks->event);
  if (posted == TD_OK)
    posted = act(exchange, POST, SENT);
  return posted != TD_OK ? posted : status;
}

td_status td_exchange_finish(const struct td_exchange *exchange, td_status status) {
  td_transport *transport = exchange->grid->ranks->transport;
  const char *failure = transport->wait(transport);
  return failure ? td_transport_check(failure) : status != TD_OK ? status : copy_all(exchange, RECEIVED);
}
