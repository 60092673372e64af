// Moves an array between a file and a field in portions, so that no second copy of the array is ever in memory. In this
// folder such a portion is called a tile.
//
// The axes here are x, y and z, and then the field's dimensions. An axis that the field lacks has a single point.
#ifndef TENDRIL_TILES_H
#define TENDRIL_TILES_H

#include "core/internal.h"
#include "kernel/kernel.h"

// Which of a field's points a file stores along one axis.
struct stored_axis {
  long long length;
  long long first;  // the field's index of the lowest stored point; negative in a halo
  long long period; // unless it is 0, indices wrap around at this, and repeated points are not read
  long long chunk;  // how many points are compressed together, or 0
  bool is_reversed;
};

struct stored_array {
  int order[TD_MAX_AXES]; // the file's axes, the slowest first
  struct stored_axis along[TD_MAX_AXES];
};

// A box of stored points, by axis. Without chunks, its points are consecutive in the file.
struct tile {
  long long start[TD_MAX_AXES], count[TD_MAX_AXES];
};

static inline long long tile_points(const struct tile *tile) {
  long long points = 1;
  for (int axis = 0; axis < TD_MAX_AXES; axis++)
    points *= tile->count[axis];
  return points;
}

// Reads or writes a tile's values, which are in the file's order. Returns false after an error.
typedef bool tile_mover(void *file, const struct tile *tile, void *values);

// The storage of a single point, with x as the slowest axis and the last dimension as the fastest.
struct stored_array plain_storage(void);

// A number in a file that a field of integers cannot hold.
struct misfit {
  bool is_found;
  double value;
  long long index[TD_MAX_AXES]; // the number's indices in the file
};

// Sets those points of a host field, and of its halo, that the file has. If the field is part of a larger one, `origin`
// is the index of its first point. `read` must give doubles. Loading stops at the first misfit, which the caller must
// report.
bool load_field(const td_array *field, const long long origin[AXIS_COUNT], const struct stored_array *storage,
                tile_mover *read, void *file, struct misfit *misfit);

// Writes a field to a file. `write` gets numbers of the field's own type.
bool store_field(const td_array *field, const struct stored_array *storage, tile_mover *write, void *file);

#endif
