// The state and the functions that are shared by the files which turn the graph's nodes into a program's values.
#ifndef TENDRIL_LOWERING_H
#define TENDRIL_LOWERING_H

#include "lower/passes.h"

// The point at which a node's value is wanted.
struct point {
  struct offset offset;
  int stage;  // the pass, if the node varies along the serial axis; otherwise 0
  int is_own; // whether it is the thread's own result, before any exchange with other threads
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
  struct map built, buffers, blocks; // each is keyed by a request
  const struct node **groups;        // by node: the scan or the loop that a state belongs to
  LIST(struct request) pending;      // an explicit stack, since graphs can be too deep for recursion
  int stage;                         // the stage of the tests of position that are being built
  int columns;                       // the number of columns kept in scratch so far
};

// values.c

// Adds a value to the program, with a copy of its list of operands. The value goes in the innermost block of any
// operand, and its rank, its stage and the axes along which it varies are raised to those of its operands.
struct value *add_value(struct lowering *lowering, struct value value);
struct value *add_operation(struct lowering *lowering, enum op op, struct value *a, struct value *b, struct value *c);
struct value *add_own_copy(struct lowering *lowering, struct value *value, enum rank rank);

// The rank of a value that differs between columns, but not between levels.
enum rank column_rank(const struct lowering *lowering);

// Returns the node's value at the point if it has been built. Otherwise it returns NULL and queues the node, so that it
// is built before the caller is tried again.
struct value *read_node(struct lowering *lowering, const struct node *node, struct point at);

// The entry for a node at a point, in one of the lowering's maps.
void **entry_for(struct map *map, const struct node *node, struct point at);

// The point at one end of a node along z, in the same column as `from`.
struct point end_point(const struct lowering *lowering, const struct node *node, enum side side, struct point from);

// In the files below, a build_ function returns NULL if an operand has to be built first.

// walls.c

struct value *build_piecewise(struct lowering *lowering, const struct node *node, struct point at);

// The test that the point is the first or the last level of the node.
struct value *test_end(struct lowering *lowering, const struct node *node, enum side side, struct point at);

// The test that a slot holds a point of the output which is to be written, or NULL if every slot does.
struct value *store_guard(struct lowering *lowering, int copy_of_output);

// columns.c: operations on whole columns, and the blocks of scans and loops

struct block *block_of(struct lowering *lowering, const struct node *group, struct point at);

// A block updates its states one after another. Where one state's next value is another state, as in a swap, this
// inserts a copy, so that the old value is read.
void separate_states(struct lowering *lowering, struct block *block);

struct value *build_collective(struct lowering *lowering, const struct node *node, struct point at);
struct value *build_state(struct lowering *lowering, const struct node *node, struct point at);
struct value *build_block(struct lowering *lowering, const struct node *node, struct point at);
struct value *build_result(struct lowering *lowering, const struct node *node, struct point at);

// streams.c: values that a thread with a whole column carries from level to level, and from pass to pass

bool is_streamed(const struct lowering *lowering, const struct node *node, struct point at);
struct value *build_streamed(struct lowering *lowering, const struct node *node, struct point at);

// A new column in scratch, which a pass fills with the value.
struct value *add_kept(struct lowering *lowering, struct value *value, int stage);

#endif
