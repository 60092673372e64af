// Moves an array between a file and a field one tile at a time, so that no second copy of it is ever in memory.
//
// Here the axes are x, y and z, and then the field's dimensions. One that the field lacks has a single point.
#ifndef TENDRIL_TILES_H
#define TENDRIL_TILES_H

#include "core/internal.h"
#include "kernel/kernel.h"

// Which of a field's points a file stores along one axis.
struct stored_axis {
  long long length;
  long long first;  // the field's index of the lowest stored point; negative in a halo
  long long period; // if it is not 0, indices wrap around at this, and points that repeat are not read
  long long chunk;  // the points that are compressed together, or 0
  bool is_reversed;
};

struct stored_array {
  int order[TD_MAX_AXES]; // from the slowest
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

// Reads or writes a tile's values, which are in the file's order. False after an error.
typedef bool tile_mover(void *file, const struct tile *tile, void *values);

// One point, with x as the slowest axis, and the last dimension as the fastest.
struct stored_array plain_storage(void);

// A number in a file that a field of integers cannot hold.
struct misfit {
  bool is_found;
  double value;
  long long index[TD_MAX_AXES]; // in the file
};

// Sets the points of a host field, and of its halo, that the file has. `origin` is the index of its first point, if it
// is part of a larger field. The mover gives doubles. It stops at a misfit, which is for the caller to report.
bool load_field(const td_array *field, const long long origin[AXIS_COUNT], const struct stored_array *storage,
                tile_mover *read, void *file, struct misfit *misfit);

// The mover gets numbers of the field's type.
bool store_field(const td_array *field, const struct stored_array *storage, tile_mover *write, void *file);

#endif
