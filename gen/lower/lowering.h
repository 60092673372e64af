// What the files that turn nodes into values share.
#ifndef TENDRIL_LOWERING_H
#define TENDRIL_LOWERING_H

#include "lower/passes.h"

// Where a node is wanted.
struct point {
  struct offset offset;
  int stage;  // the pass, if the node varies along the serial axis; else 0
  int is_own; // as the thread itself computes it, before any exchange
};

struct request {
  int node;
  struct point at;
};

struct lowering {
  struct arena *arena, *scratch;
  const struct compiled *kernel;
  const struct plan *plan;
  struct values values;
  struct map built, buffers, blocks; // by request
  const struct node **groups;        // by node: the scan or the loop of a state
  LIST(struct request) pending;      // our own stack, since graphs can be deep
  int stage;                         // of the tests of places that are being built
  int columns;                       // in scratch, so far
};

// values.c

// Finds the value's block, and raises its rank, its stage and its variation to its operands'. It copies their list.
struct value *add_value(struct lowering *lowering, struct value value);
struct value *add_operation(struct lowering *lowering, enum op op, struct value *a, struct value *b, struct value *c);
struct value *add_own_copy(struct lowering *lowering, struct value *value, enum rank rank);

// The rank of what differs between columns, but not between levels.
enum rank column_rank(const struct lowering *lowering);

// The value if it has been built. Otherwise NULL, and it is built before the caller is tried again.
struct value *read_node(struct lowering *lowering, const struct node *node, struct point at);

// The place in one of the lowering's maps for a node at a point.
void **entry_for(struct map *map, const struct node *node, struct point at);

// One end of a node, in the column that `from` is in.
struct point end_point(const struct lowering *lowering, const struct node *node, enum side side, struct point from);

// In the files below, a builder gives NULL if an operand has to be built first.

// walls.c

struct value *build_piecewise(struct lowering *lowering, const struct node *node, struct point at);

// The test that the point is the first or the last level of the node.
struct value *test_end(struct lowering *lowering, const struct node *node, enum side side, struct point at);

// The test that a slot holds a point of the output which is to be written, or NULL if every slot does.
struct value *store_guard(struct lowering *lowering, int copy_of_output);

// columns.c: collectives, and scans and loops as blocks

struct block *block_of(struct lowering *lowering, const struct node *group, struct point at);

// States are updated one after another, so this copies those that another is about to be given.
void separate_states(struct lowering *lowering, struct block *block);

struct value *build_collective(struct lowering *lowering, const struct node *node, struct point at);
struct value *build_state(struct lowering *lowering, const struct node *node, struct point at);
struct value *build_block(struct lowering *lowering, const struct node *node, struct point at);
struct value *build_result(struct lowering *lowering, const struct node *node, struct point at);

// streams.c: what passes from level to level, and from pass to pass, in a thread that has a whole column

bool is_streamed(const struct lowering *lowering, const struct node *node, struct point at);
struct value *build_streamed(struct lowering *lowering, const struct node *node, struct point at);

// A new column in scratch, which a pass fills with the value.
struct value *add_kept(struct lowering *lowering, struct value *value, int stage);

#endif
