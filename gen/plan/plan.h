// A plan says where each node's values live, and how slots are laid over threads. A schedule only fills one in; it
// knows no operator and prints no text. A plan depends on the script and its options alone.
//
// A slot is a column and a level k, and holds face k and center k. In a tile, a block takes a run of consecutive
// slots. In a march, a thread climbs a column a few slots at a time.
#ifndef TENDRIL_PLAN_H
#define TENDRIL_PLAN_H

#include "plan/interface.h"
#include "script/options.h"

enum storage {
  STORAGE_INLINE, // computed again for every offset at which it is read
  STORAGE_SHARED, // computed once for each slot, and read by its neighbours from a buffer in shared memory
  STORAGE_WINDOW, // computed once for each slot, and kept in registers for the slots above
};

// As td::column_kind.
enum column_kind { COLUMN_CENTERS, COLUMN_FACES, COLUMN_PERIODIC, COLUMN_FLAT };

struct plan {
  enum schedule schedule; // never SCHEDULE_AUTO
  bool marches;
  enum storage *storage; // by node
  int *lead;             // by node: the offset at which a buffered one is computed
  bool *varies_in_z;     // by node; a broadcast does not, whatever its location says
  int buffer_count;      // the nodes that are not inline
  enum column_kind columns;
  int threads, slots; // of a block, and of a thread
};

// Everything but the shape.
struct plan plan_storage(struct arena *arena, const struct graph *graph, const struct interface *interface,
                         const struct options *options);

// What the shape depends on, from the lowered program.
struct demands {
  int arguments;    // of the kernel
  int carried;      // the most values that a slot keeps in registers from one step to the next
  int flops;        // for a slot
  int storages;     // arrays in shared memory
  int overlap;      // slots at the ends of a tile that it cannot own
  int margin;       // spare elements at each end of a buffer
  int element_size; // bytes
};

// Chooses threads and slots, unless the options pin them. False if the tile cannot fit in shared memory.
bool plan_shape(struct plan *plan, const struct options *options, struct demands demands);

#endif
