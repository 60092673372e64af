// A program is a launch in the form of values. A value is a node at one offset from a thread's own point, so diff(flux)
// needs two values of the node flux. The first passes of the lowering make a program from a plan, and the last passes
// turn the program into the statements of statements.h.
//
// Each stage of the plan becomes a list of steps, some of which have a barrier between them. A step has a few loops
// over a thread's slots. In those loops a value is bound to a name, put in a buffer, or stored. A value that gets no
// statement is written out inside the expression that uses it.
#ifndef TENDRIL_PROGRAM_H
#define TENDRIL_PROGRAM_H

#include "lower/footprint.h"
#include "lower/forms.h"
#include "plan/plan.h"

enum value_kind {
  VALUE_CONSTANT,
  VALUE_SCALAR,
  VALUE_SIZE,       // the size of a dimension
  VALUE_ORDINAL,    // the index of the outputs along a dimension
  VALUE_INDEX,      // the index along an axis, at an offset, as a real
  VALUE_PLACE,      // a test of the slot's index along an axis, or of the number of cells, such as k == nz - 1
  VALUE_NEIGHBOUR,  // its operand at an offset, read from a patch or a window
  VALUE_LOAD,       // an element of an array, at an offset
  VALUE_GATHER,     // an element of an array, at an offset and at the indices that are its operands
  VALUE_OPERATION,  // a pointwise operation
  VALUE_COPY,       // its operand, in a variable of its own
  VALUE_PUT,        // writes its operand into a buffer
  VALUE_FETCH,      // copies an array's columns into a buffer
  VALUE_GET,        // reads the buffer that its operand filled, at an offset
  VALUE_PICK,       // reads the buffer that its first operand filled, at the level that its second gives
  VALUE_EXCHANGE,   // its operand, completed with the nearby points that other threads computed
  VALUE_COLUMN,     // a column in scratch
  VALUE_KEEP,       // writes its first operand into the VALUE_COLUMN that is its second
  VALUE_RECALL,     // reads the VALUE_COLUMN that is its operand, at an offset
  VALUE_FILL,       // copies an array's column into the VALUE_COLUMN that is its operand
  VALUE_STORE,      // writes a value, a buffer or a column to an output; a second operand is the store's guard
  VALUE_COLLECTIVE, // an OP_REDUCE, OP_PREFIX or OP_SOLVE
  VALUE_STATE,      // a state of a scan or a loop
  VALUE_BLOCK,      // a scan or a loop; its operands are all the values that it takes from outside
  VALUE_CARRY,      // in a sweep, gives the states of a scan or a loop their next values, which are its operands
  VALUE_RESULT,     // the result of one state of the VALUE_BLOCK that is its operand
  VALUE_CALL,       // the first result of a function, whose arguments are its operands
  VALUE_RETURNED,   // a further result of the VALUE_CALL that is its operand
  VALUE_PARAMETER,  // in a function, what the caller passes
};

// Whether a value is the same for the whole launch, differs between columns, or differs between slots. RANK_COLUMN
// occurs only where a thread block has whole columns.
enum rank { RANK_UNIFORM, RANK_COLUMN, RANK_SLOT };

// What an offset along z is counted from: the slot's own level, level 0, or level nz.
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

// An if statement around the work that only one arm of a choice needs. Several choices with the same test share one.
struct branch {
  struct value *test;
  struct values choices;
  bool has_arm[2];       // [1] is the arm for a true test, and [0] the arm for a false one
  struct values arms[2]; // the values that each arm computes
  struct values exports; // the values that are computed in an arm and used after the branch
};

// A formula that the script calls several times. Its values are copies, which are not among the program's.
struct function {
  const char *name;
  struct values parameters, body, results;
  struct values pointers; // if it has several results, the parameters that it stores them through
  int id_count;           // its values are numbered from 0
};

struct value {
  int id; // greater than the ids of the operands, until find_functions runs
  enum value_kind kind;
  enum rank rank;
  bool is_test;
  bool is_trivial; // cheap enough to write out at every use
  unsigned varies; // a bit for each axis along which it changes
  int stage;
  int lead; // the offset along the serial axis at which it is computed
  int arg_count;
  struct value **args;
  struct block *within; // the innermost scan or loop on whose states it depends, or NULL

  enum op op;                      // VALUE_OPERATION, VALUE_COLLECTIVE, and the comparison of VALUE_PLACE
  enum op fold;                    // VALUE_COLLECTIVE
  enum side start;                 // VALUE_COLLECTIVE
  double constant;                 // VALUE_CONSTANT
  const struct spelling *spelling; // VALUE_CONSTANT; may be NULL
  const struct value *formula;     // VALUE_CONSTANT: what is printed in its place, or NULL
  const char *field;               // VALUE_SCALAR, VALUE_LOAD, VALUE_FETCH, VALUE_STORE
  struct location location;        // the location of the array, of the buffer, or of a collective's operands
  td_role access;                  // VALUE_LOAD, VALUE_FETCH, VALUE_STORE: the role of the array
  enum total total;                // VALUE_STORE
  enum axis axis;                  // VALUE_INDEX, VALUE_PLACE
  struct bound bound;              // VALUE_PLACE
  bool tests_cells;                // VALUE_PLACE: it tests the number of cells, and not the index
  bool tests_window;               // VALUE_PLACE: the bound is the begin or end of what a td_window stores
  bool is_gate;                    // OP_WHERE: it only skips wall pieces; away from walls its arms are equal
  struct offset offset;            // for an index, a neighbour, and any value that reads memory
  struct block *block;             // VALUE_STATE, VALUE_BLOCK, VALUE_CARRY, VALUE_RESULT
  enum form form;                  // VALUE_OPERATION in a function: how its instances are printed
  int member;                      // VALUE_STATE, VALUE_RESULT: which state. Columns and fills: which column

  int copy;                          // VALUE_ORDINAL, loads and stores: which of the thread's indices it is for
  const struct dimension *dimension; // VALUE_SIZE, VALUE_ORDINAL

  const struct site *site;       // the line of the script that made it, or NULL
  int birth;                     // as in its node
  int view;                      // as in its node
  const struct origins *origins; // as in its node
  struct offset point;           // where its node is computed, from the thread's own point
  struct label label;
  struct offset label_offset; // how far the value is from the point that its label names
  const char *role;           // for an operation that a piecewise chooses: "bottom", "top", "inner" and so on

  // find_regions sets these members. A value that nothing needs has no `reads`.
  const struct footprint *reads; // the offsets, from a thread's own slots, at which it is read
  int depth;                     // how many planes before its stretch a thread needs it

  // schedule_steps and find_resources set these members. Steps are counted in `within`, or else in the value's stage.
  int step, last_step; // the steps in which it is computed and last used
  int uses;
  int storage; // for a buffer, its array in shared memory; in a CPU's lines, its first plane
  int lag;     // for a fetch that shares the buffer of a fetch from a later column: how many columns later

  // find_loops and the later passes set these members.
  int loop;                  // the loop that computes it, by a number that is unique in the program
  bool is_array;             // it outlasts its loop, so it has an element for each slot
  bool is_vector;            // in a CPU's lines: it varies along the line
  bool is_statement;         // it has a statement of its own, and is not written out where it is used
  bool in_launcher;          // it depends on scalars alone, and the host computes it
  bool is_exported;          // it is declared before the branch that computes it
  struct branch *branch;     // for a choice, the branch that decides it; or NULL
  struct function *function; // VALUE_CALL
  struct values results;     // VALUE_CALL and VALUE_RETURNED: all the results of the call, in order
  struct strings wishes;     // the names of other values that it would rather have, best first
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

// The length of an array that can be indexed by the id of any of these values.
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
  struct box box; // in a CPU's lines: how far the loop runs beyond the tile
};

struct step {
  bool barrier_before;
  struct values values;
  LIST(struct loop) loops; // the same values, as find_loops divides them among loops
};

// Step 0 holds the values that need no computing. Outside any scan or loop, it also holds the uniform values.
struct steps {
  struct step *items;
  int count, capacity;
};

// A `struct block` is a scan or a loop, and has nothing to do with a thread block.
enum block_kind {
  BLOCK_SCAN,        // a scan: one step, taken level by level
  BLOCK_POINT_LOOP,  // a loop of one step, repeated at each point
  BLOCK_COLUMN_LOOP, // a loop of any number of steps, repeated for whole columns
  BLOCK_SWEPT_SCAN,  // a scan in a sweep; its values stand among the other values of their pass
  // A loop in a sweep, whose body is the stages between a STAGE_OPEN and a STAGE_CLOSE. Its operands are the initial
  // values of its states, and its count.
  BLOCK_SWEPT_LOOP,
};

// One state of a scan or a loop.
struct member {
  struct value *state, *initial, *next;
  struct value *result; // NULL if nothing reads it
  struct value *donor;  // in a scan: an operand that nothing else needs, whose storage the result may overwrite
};

struct block {
  enum block_kind kind;
  int depth;
  bool is_scanned;           // it is a scan, or lies in one
  enum side start;           // the end at which a scan starts
  struct location location;  // the location of a scan's states
  struct value *count;       // a loop's number of turns
  int last_turn;             // for a loop with a `stop` test, the member that last_turn_of gives; else 0
  bool joins_previous;       // this scan and the one before it in its step go through the levels together
  bool gathers_levels;       // this BLOCK_POINT_LOOP reads a field at the level of its slot
  const struct scope *scope; // the scope of the graph that it comes from, or NULL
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
// The name that it most likely ends up with.
static inline const char *usual_name(const struct value *value) {
  return value->wishes.count && !value->is_array ? value->wishes.items[0] : value->name;
}

static inline bool is_square(const struct value *value) {
  return value->kind == VALUE_OPERATION && value->op == OP_MUL && value->args[0] == value->args[1];
}

// A square whose operand has no variable is printed as a call, so that the operand is written only once.
static inline bool is_called_square(const struct value *value) {
  return is_square(value) && !value->args[0]->is_trivial && !value->args[0]->is_statement;
}

static inline bool is_swept_state(const struct value *value) {
  return value->kind == VALUE_STATE && value->block->kind == BLOCK_SWEPT_SCAN;
}

// A copy of what the state `member` becomes. Its second operand is the carry.
static inline bool is_swept_result(const struct value *value) {
  return value->kind == VALUE_COPY && value->arg_count == 2;
}

// The value whose variable a store reads, perhaps by way of a buffer.
static inline struct value *stored_by(const struct value *store) {
  struct value *value = store->args[0]->kind == VALUE_PUT ? store->args[0]->args[0] : store->args[0];
  return value->kind == VALUE_COPY && value->is_trivial ? value->args[0] : value;
}

static inline bool is_load(const struct value *value) {
  return (value->kind == VALUE_LOAD || value->kind == VALUE_FETCH || value->kind == VALUE_RECALL) && !value->is_trivial;
}

// Whether a value writes memory or drives a sweep's loop, and so is needed even if no other value uses it.
static inline bool is_effect(const struct value *value) {
  return value->kind == VALUE_STORE || value->kind == VALUE_KEEP || value->kind == VALUE_FILL ||
         ((value->kind == VALUE_BLOCK || value->kind == VALUE_CARRY) && value->block->kind == BLOCK_SWEPT_LOOP);
}

// Whether a value takes or gives whole columns, and so is computed between the loops over slots.
static inline bool is_whole(const struct value *value) {
  return value->kind == VALUE_COLLECTIVE ||
         ((value->kind == VALUE_BLOCK || value->kind == VALUE_RESULT) &&
          (value->block->kind == BLOCK_SCAN || value->block->kind == BLOCK_COLUMN_LOOP));
}

static inline bool is_place_test(const struct value *value) {
  return value->kind == VALUE_PLACE || (value->kind == VALUE_OPERATION && value->is_trivial);
}

// A BLOCK_COLUMN_LOOP leaves its results in its states, so each result is another name for a state.
static inline bool is_alias(const struct value *value) {
  return value->kind == VALUE_RESULT && value->block->kind == BLOCK_COLUMN_LOOP;
}

static inline const struct value *resolved(const struct value *value) {
  return is_alias(value) ? value->block->members[value->member].state : value;
}

// Whether each slot keeps the value from one step to a later one.
static inline bool is_carried(const struct value *value) {
  if (value->rank != RANK_SLOT || value->is_trivial || is_buffer(value) || value->kind == VALUE_BLOCK ||
      is_alias(value))
    return false;
  return value->kind == VALUE_STATE ? value->block->kind == BLOCK_COLUMN_LOOP : value->last_step > value->step;
}

// What a program asks of the machine. The planner chooses a launch's shape from these counts.
struct demands {
  int arguments; // the kernel's arguments
  int totals, solves, scans;
  int collectives;          // solves, and sums or extremes of a column
  int carried;              // the most values that a slot keeps in registers from one step to the next
  int arrays;               // all values that outlast a step; a tall column keeps each in an array of scratch
  int flops, cost;          // the arithmetic of one slot, in flops and in instructions
  int divisions;            // those among the flops
  int branches;             // a slot's divisions, roots and other functions
  int serial_cost;          // the part of `cost` that is in scans where the threads of a column take turns
  int cells;                // the elements of shared memory that each thread needs to work on whole columns
  int storages;             // arrays in shared memory; in a sweep, the most that pass one barrier
  int barriers;             // the barriers of a sweep's exchanges
  int columns;              // the columns of scratch that each thread of a sweep has
  int reach[AXIS_COUNT][2]; // by side: the slots at a thread block's edge that only compute for their neighbours
  int margin;               // spare elements at each end of a buffer
  int lag;                  // the greatest `lag` of any fetch
  int element_size;         // the bytes of a number in the kernel's precision
  int item_size;            // the bytes of an element in memory, for most of the fields
};

static inline int overlap_along(const struct demands *demands, enum axis axis) {
  return demands->reach[axis][SIDE_LOW] + demands->reach[axis][SIDE_HIGH];
}

// A load or a store whose field passes through a column of scratch. `box` has the points around the tile that pass too.
struct fill {
  const struct value *value;
  struct box box;
};

struct program {
  struct values values; // every value that an effect needs, inside scans and loops too, each after its operands
  struct steps *stages; // the steps of each stage of the plan
  int *depths;          // by stage: how many planes before its stretch a pass begins
  LIST(struct fill *) fills;
  struct demands demands;
  LIST(struct function *) functions;
};

#endif
