#include "cli/files/tiles.h"

#include "run/call.h"

#include <limits.h>

enum { TILE_POINTS = 1 << 17 };
static const long long OUTSIDE = LLONG_MIN;

struct transfer {
  const td_array *array;
  const long long *origin;
  const struct stored_array *storage;
  bool loads;
  tile_mover *move;
  void *file;
  double *values;
  struct misfit *misfit;
  long long *offsets[TD_MAX_AXES]; // by axis: the offset in the field of each of the tile's planes, or OUTSIDE
};

struct stored_array plain_storage(void) {
  struct stored_array storage;
  for (int axis = 0; axis < TD_MAX_AXES; axis++) {
    storage.order[axis] = axis;
    storage.along[axis] = (struct stored_axis){.length = 1};
  }
  return storage;
}

static long long least(long long a, long long b) { return a < b ? a : b; }

// Fills in `offsets` along an axis. Returns false if the field has none of the tile's planes.
static bool find_offsets(const struct transfer *transfer, const struct tile *tile, enum axis axis) {
  const struct stored_axis *stored = &transfer->storage->along[axis];
  const td_field *field = &transfer->array->field;
  bool found = false;
  for (long long n = 0; n < tile->count[axis]; n++) {
    const long long at = tile->start[axis] + n;
    const long long place = stored->is_reversed ? stored->length - 1 - at : at;
    const bool is_repeat = transfer->loads && stored->period && place >= stored->period;
    long long index = stored->first + place;
    index = (stored->period ? index % stored->period : index) - transfer->origin[axis];
    const bool is_inside = !is_repeat && index >= -field->halo[axis][SIDE_LOW] &&
                           index < field->extent[axis] + field->halo[axis][SIDE_HIGH];
    transfer->offsets[axis][n] = is_inside ? index * field->stride[axis] : OUTSIDE;
    found |= is_inside;
  }
  return found;
}

static bool fits(td_precision type, double value) { return !is_integer(type) || stored_value(type, value) == value; }

static bool note_misfit(const struct transfer *transfer, const struct tile *tile, long long at) {
  *transfer->misfit = (struct misfit){.is_found = true, .value = transfer->values[at]};
  for (int n = TD_MAX_AXES - 1; n >= 0; n--) {
    const int axis = transfer->storage->order[n];
    transfer->misfit->index[axis] = tile->start[axis] + at % tile->count[axis];
    at /= tile->count[axis];
  }
  return false;
}

// Copies the tile's points along the file's nth axis and all faster axes. There are `points` of them, and they start at
// `at` in the tile and at `place` in the field.
static bool copy_points(const struct transfer *transfer, const struct tile *tile, int n, long long at, long long place,
                        long long points) {
  const int axis = transfer->storage->order[n];
  const td_field field = transfer->array->field, packed = flat_view(transfer->values, 0, field.precision, TD_HOST);
  const long long *offsets = transfer->offsets[axis], count = tile->count[axis], each = points / count;
  const bool is_last = each == 1;
  for (int later = n + 1; is_last && later < TD_MAX_AXES; later++)
    place += transfer->offsets[transfer->storage->order[later]][0];
  for (long long k = 0; k < count; k++) {
    if (offsets[k] == OUTSIDE)
      continue;
    if (!is_last) {
      if (!copy_points(transfer, tile, n + 1, at + k * each, place + offsets[k], each))
        return false;
    } else if (!transfer->loads) {
      put_element(&packed, at + k, get_element(&field, place + offsets[k]));
    } else if (fits(field.precision, transfer->values[at + k])) {
      put_element(&field, place + offsets[k], transfer->values[at + k]);
    } else {
      return note_misfit(transfer, tile, at + k);
    }
  }
  return true;
}

static bool move_tile(const struct transfer *transfer, const struct tile *tile) {
  FOR_EACH_AXIS (axis) {
    if (!find_offsets(transfer, tile, axis))
      return true;
  }
  for (int n = 0; n < transfer->array->rank; n++)
    for (long long k = 0; k < tile->count[AXIS_COUNT + n]; k++)
      transfer->offsets[AXIS_COUNT + n][k] = (tile->start[AXIS_COUNT + n] + k) * transfer->array->stride[n];
  return (!transfer->loads || transfer->move(transfer->file, tile, transfer->values)) &&
         copy_points(transfer, tile, 0, 0, 0, tile_points(tile)) &&
         (transfer->loads || transfer->move(transfer->file, tile, transfer->values));
}

// Visits a box in parts. Each part has as many whole units as fit in TILE_POINTS, and at least one. A part grows along
// the fastest axis first.
static bool visit_parts(const struct transfer *transfer, const struct tile *box, const long long unit[TD_MAX_AXES],
                        bool (*visit)(const struct transfer *, const struct tile *)) {
  const int *order = transfer->storage->order;
  long long step[TD_MAX_AXES], steps[TD_MAX_AXES], parts = 1, points = 1;
  for (int axis = 0; axis < TD_MAX_AXES; axis++)
    points *= unit[axis];
  for (int n = TD_MAX_AXES - 1; n >= 0; n--) {
    const int axis = order[n];
    step[axis] = least(unit[axis] * (points < TILE_POINTS ? TILE_POINTS / points : 1), box->count[axis]);
    points = points / unit[axis] * step[axis];
    steps[axis] = (box->count[axis] - 1) / step[axis] + 1;
    parts *= steps[axis];
  }
  for (long long number = 0; number < parts; number++) {
    struct tile part;
    for (long long n = TD_MAX_AXES - 1, rest = number; n >= 0; rest /= steps[order[n--]]) {
      const int axis = order[n];
      const long long before = rest % steps[axis] * step[axis];
      part.start[axis] = box->start[axis] + before;
      part.count[axis] = least(step[axis], box->count[axis] - before);
    }
    if (!visit(transfer, &part))
      return false;
  }
  return true;
}

static bool move_chunks(const struct transfer *transfer, const struct tile *chunks) {
  long long point[TD_MAX_AXES];
  for (int axis = 0; axis < TD_MAX_AXES; axis++)
    point[axis] = 1;
  return visit_parts(transfer, chunks, point, move_tile);
}

// A chunk is finished before the next is begun, so that each is decompressed once.
static bool move_all(struct transfer transfer) {
  struct tile whole = {0};
  long long chunk[TD_MAX_AXES];
  for (int axis = 0; axis < TD_MAX_AXES; axis++) {
    const struct stored_axis *stored = &transfer.storage->along[axis];
    if (stored->length == 0)
      return true;
    whole.count[axis] = stored->length;
    chunk[axis] = stored->chunk ? least(stored->chunk, stored->length) : 1;
  }
  struct arena scratch = {0};
  transfer.values = NEW(&scratch, double, least(tile_points(&whole), TILE_POINTS));
  for (int axis = 0; axis < TD_MAX_AXES; axis++)
    transfer.offsets[axis] = NEW(&scratch, long long, least(whole.count[axis], TILE_POINTS));
  const bool ok = visit_parts(&transfer, &whole, chunk, move_chunks);
  arena_release(&scratch);
  return ok;
}

bool load_field(const td_array *field, const long long origin[AXIS_COUNT], const struct stored_array *storage,
                tile_mover *read, void *file, struct misfit *misfit) {
  return move_all(
      (struct transfer){field, origin, storage, .loads = true, .move = read, .file = file, .misfit = misfit});
}

bool store_field(const td_array *field, const struct stored_array *storage, tile_mover *write, void *file) {
  return move_all((struct transfer){field, (const long long[AXIS_COUNT]){0}, storage, .move = write, .file = file});
}
