// A launch as values: what the first passes of the lowering make of a plan. statements.h has what the last make of
// them.
//
// Each stage of the plan is a list of steps, with barriers between some. A step has a few loops over a thread's slots,
// in which each value is bound to a name, put in a buffer, or stored. Other values are written out where they are used.
#ifndef TENDRIL_PROGRAM_H
#define TENDRIL_PROGRAM_H

#include "lower/footprint.h"
#include "plan/plan.h"

enum value_kind {
  VALUE_CONSTANT,
  VALUE_SCALAR,
  VALUE_SIZE,       // of a dimension
  VALUE_ORDINAL,    // the index of the outputs along a dimension
  VALUE_INDEX,      // the index along an axis, at an offset, as a real
  VALUE_PLACE,      // a test of the slot's index along an axis, or of the number of cells
  VALUE_NEIGHBOUR,  // its operand at an offset, from a patch or a window
  VALUE_LOAD,       // from an array, at an offset
  VALUE_GATHER,     // likewise, and at the indices that are its operands
  VALUE_OPERATION,  // pointwise
  VALUE_COPY,       // its operand, in a variable of its own
  VALUE_PUT,        // its operand, into a buffer
  VALUE_FETCH,      // an array's columns, into a buffer
  VALUE_GET,        // from the buffer that its operand filled, at an offset
  VALUE_PICK,       // likewise, at the level that is its second operand
  VALUE_EXCHANGE,   // its operand, with the nearby points of other threads
  VALUE_COLUMN,     // a column in scratch
  VALUE_KEEP,       // its first operand, into the column that is its second
  VALUE_RECALL,     // from the column that is its operand, at an offset
  VALUE_FILL,       // an array's column, into the column that is its operand
  VALUE_STORE,      // its first operand, or that buffer or column, into an output, where its second holds if it has one
  VALUE_COLLECTIVE, // an OP_REDUCE, OP_PREFIX or OP_SOLVE
  VALUE_STATE,      // of a block
  VALUE_BLOCK,      // a scan or a loop; its operands are all that it takes from outside
  VALUE_CARRY,      // gives the states of a block in a sweep their next values, which are its operands
  VALUE_RESULT,     // of one state of its operand, a block
};

// How many different values there are. Only a block that owns whole columns has any of RANK_COLUMN.
enum rank { RANK_UNIFORM, RANK_COLUMN, RANK_SLOT };

// A level is counted from the slot's own, from 0, or from the number of cells.
enum anchor { ANCHOR_SLOT, ANCHOR_BOTTOM, ANCHOR_TOP };

struct offset {
  int by[AXIS_COUNT];
  enum anchor anchor;
};

// An index that counts from 0, or from the number of cells along its axis.
struct bound {
  bool from_cells;
  int offset;
};

struct values {
  struct value **items;
  int count, capacity;
};

// Work that only one arm of some choices needs. Those all have one test.
struct branch {
  struct value *test;
  struct values choices;
  bool has_arm[2];       // by whether the test holds
  struct values arms[2]; // likewise
  struct values exports; // computed in an arm, and used after the branch
};

struct value {
  int id; // operands come first
  enum value_kind kind;
  enum rank rank;
  bool is_test;
  bool is_trivial; // cheap enough to write out at every use
  unsigned varies; // a bit for each axis along which it changes
  int stage;
  int lead; // the offset along the serial axis at which it is computed
  int arg_count;
  struct value **args;
  struct block *within; // the innermost block on whose states it depends, or NULL

  enum op op;                      // VALUE_OPERATION, VALUE_COLLECTIVE, and the comparison of VALUE_PLACE
  enum op fold;                    // VALUE_COLLECTIVE
  enum side start;                 // VALUE_COLLECTIVE
  double constant;                 // VALUE_CONSTANT
  const struct spelling *spelling; // VALUE_CONSTANT; may be NULL
  const char *field;               // VALUE_SCALAR, VALUE_LOAD, VALUE_FETCH, VALUE_STORE
  struct location location;        // of the array or the buffer; of a collective's operands
  td_role access;                  // VALUE_LOAD, VALUE_FETCH, VALUE_STORE: the role of the array
  enum total total;                // VALUE_STORE
  enum axis axis;                  // VALUE_INDEX, VALUE_PLACE
  struct bound bound;              // VALUE_PLACE
  bool tests_cells;                // VALUE_PLACE
  bool tests_window;               // VALUE_PLACE: the bound is the first point to store, or the end of those
  bool is_gate;                    // OP_WHERE: away from the walls its second operand equals its third
  struct offset offset;            // of an index, a neighbour, and whatever reads memory
  struct block *block;             // VALUE_STATE, VALUE_BLOCK, VALUE_CARRY, VALUE_RESULT
  int member;                      // VALUE_STATE, VALUE_RESULT; the number of a column, or of a fill's

  const struct dimension *dimension; // VALUE_SIZE, VALUE_ORDINAL
  int copy;                          // VALUE_ORDINAL, and what loads or stores: which of the thread's indices it is for

  const struct site *site; // NULL if no line of the user's made it
  int birth;               // of its node
  struct label label;
  struct offset label_offset; // the value is the labelled one, this far off
  const char *role;           // of an operation that a piecewise chooses: "bottom", "top", "inner" and so on

  // From find_regions. A value that nothing needs has no footprint.
  const struct footprint *reads; // the offsets, from a thread's own slots, at which it is read
  int depth;                     // how many planes before its stretch a thread needs it

  // From schedule_steps. Steps are those of the block that it is within, or else of its stage.
  int step, last_step; // where it is computed, and where it is last used
  int uses;
  int storage; // of a buffer: which array in shared memory; in a CPU's lines, its first plane
  int lag;     // of a fetch: it reads the buffer of its field so many columns back, and adds just one column to that

  // From find_loops, and the passes after it.
  int loop;              // no two loops have the same number
  bool is_array;         // it has an element for each slot, which outlasts its loop
  bool is_vector;        // in a CPU's lines: it is not a scalar, which is the same all along one
  bool is_statement;     // it is not written out where it is used
  bool in_launcher;      // it depends on scalars alone, and the host computes it
  bool is_exported;      // it is declared before the branch that computes it
  struct branch *branch; // that decides a choice, or NULL
  const char *name;
};

static inline int value_cost(const struct value *value) {
  if (value->kind == VALUE_GATHER || value->kind == VALUE_PICK)
    return gather_cost(value->kind == VALUE_PICK ? 1 : value->arg_count);
  return value->kind == VALUE_OPERATION && !value->is_gate
             ? planned_cost(value->op, value->args[value->arg_count - 1]->kind == VALUE_CONSTANT)
             : 0;
}

// The name of a field at one of a thread's indices: q, q_1, q_2 and so on.
static inline const char *name_at_index(struct arena *arena, const char *field, int copy) {
  return copy ? arena_printf(arena, "%s_%d", field, copy) : field;
}

// How long an array must be to have an element for each of their ids.
static inline int count_ids(struct values values) {
  int count = 0;
  for (int n = 0; n < values.count; n++)
    count = max_int(count, values.items[n]->id + 1);
  return count;
}

// The parts of a step, in the order in which they run.
enum section { SECTION_FETCHES, SECTION_COLUMN, SECTION_SLOTS, SECTION_STAGED_STORES, SECTION_WHOLE };

struct loop {
  enum section section;
  struct values values;
  struct box box; // in a CPU's lines: how far it runs beyond the tile
};

struct step {
  bool barrier_before;
  struct values values;
  LIST(struct loop) loops; // the same values, from find_loops
};

// The first holds what needs no computing, and at the top level the uniform values.
struct steps {
  struct step *items;
  int count, capacity;
};

enum block_kind {
  BLOCK_SCAN,        // one step, taken level by level
  BLOCK_POINT_LOOP,  // one step, repeated at each point
  BLOCK_COLUMN_LOOP, // any steps, repeated for whole columns
  BLOCK_SWEPT_SCAN,  // in a sweep, whose values lie among the others of their pass
  BLOCK_SWEPT_LOOP,  // likewise, in the stages between its own two; its operands are its initial values, and its count
};

struct member {
  struct value *state, *initial, *next;
  struct value *result; // NULL if nothing reads it
  struct value *donor;  // of a scan: an operand that nothing else needs, which the result may overwrite
};

struct block {
  enum block_kind kind;
  int depth;
  bool is_scanned;           // it is a scan, or lies in one
  enum side start;           // of a scan
  struct location location;  // of a scan
  struct value *count;       // of a loop
  int last_turn;             // of a loop that stops: which member that is; else 0
  bool joins_previous;       // of a scan: it shares its turns with the scan before it in its step
  bool gathers_levels;       // of a loop at a point: it reads a field at the level of its slot
  const struct scope *scope; // that it comes from, or NULL
  struct member *members;
  int member_count;

  struct steps steps;
};

static inline bool is_uniform(const struct value *value) { return value->rank == RANK_UNIFORM; }
static inline bool is_buffer(const struct value *value) {
  return value->kind == VALUE_PUT || value->kind == VALUE_FETCH;
}
static inline bool is_staged_store(const struct value *value) {
  return value->kind == VALUE_STORE && (value->args[0]->kind == VALUE_PUT || value->args[0]->kind == VALUE_COLUMN);
}
static inline bool is_load(const struct value *value) {
  return (value->kind == VALUE_LOAD || value->kind == VALUE_FETCH || value->kind == VALUE_RECALL) && !value->is_trivial;
}

// It is there for what it does, not for any value that uses it.
static inline bool is_effect(const struct value *value) {
  return value->kind == VALUE_STORE || value->kind == VALUE_KEEP || value->kind == VALUE_FILL ||
         ((value->kind == VALUE_BLOCK || value->kind == VALUE_CARRY) && value->block->kind == BLOCK_SWEPT_LOOP);
}

// It takes or gives whole columns, between the loops over slots.
static inline bool is_whole(const struct value *value) {
  return value->kind == VALUE_COLLECTIVE ||
         ((value->kind == VALUE_BLOCK || value->kind == VALUE_RESULT) &&
          (value->block->kind == BLOCK_SCAN || value->block->kind == BLOCK_COLUMN_LOOP));
}

static inline bool is_place_test(const struct value *value) {
  return value->kind == VALUE_PLACE || (value->kind == VALUE_OPERATION && value->is_trivial);
}

// A loop over columns leaves its results in its states.
static inline bool is_alias(const struct value *value) {
  return value->kind == VALUE_RESULT && value->block->kind == BLOCK_COLUMN_LOOP;
}

static inline const struct value *resolved(const struct value *value) {
  return is_alias(value) ? value->block->members[value->member].state : value;
}

// Kept for each slot, from one step to a later one.
static inline bool is_carried(const struct value *value) {
  if (value->rank != RANK_SLOT || value->is_trivial || is_buffer(value) || value->kind == VALUE_BLOCK ||
      is_alias(value))
    return false;
  return value->kind == VALUE_STATE ? value->block->kind == BLOCK_COLUMN_LOOP : value->last_step > value->step;
}

// What the shape of a launch depends on.
struct demands {
  int arguments; // of the kernel
  int totals, solves, scans;
  int collectives;          // solves, and sums or extremes of a column
  int carried;              // the most values that a slot keeps in registers from one step to the next
  int arrays;               // all such values, live together or not: a tall column keeps each in an array of scratch
  int flops, cost;          // for a slot; the cost is in instructions
  int branches;             // the operations among those that are a division, a root or a function
  int serial_cost;          // the part of the cost in scans whose levels take turns between threads
  int cells;                // of shared memory that each thread needs, to work on whole columns
  int storages;             // arrays in shared memory; in a sweep, the most that pass one barrier
  int barriers;             // of a sweep's exchanges
  int columns;              // in scratch, for each thread of a sweep
  int reach[AXIS_COUNT][2]; // by side: the slots at a block's edge that only compute for their neighbours
  int margin;               // spare elements at each end of a buffer
  int lag;                  // the most of any fetch
  int element_size;         // bytes
  int item_size;            // the same, of most fields in memory
};

static inline int overlap_along(const struct demands *demands, enum axis axis) {
  return demands->reach[axis][SIDE_LOW] + demands->reach[axis][SIDE_HIGH];
}

// A load or a store whose field passes through a column of scratch, and the points around the tile that do.
struct fill {
  const struct value *value;
  struct box box;
};

struct program {
  struct values values; // all that an effect needs, in blocks too, each after its operands
  struct steps *stages; // as in the plan
  int *depths;          // by stage: how many planes before its stretch a pass begins
  LIST(struct fill *) fills;
  struct demands demands;
};

#endif
