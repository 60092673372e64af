// A kernel as statements: what the lowering makes of a plan, and all that a printer sees.
//
// A program is a list of steps, with barriers between some. A step is a loop over a thread's slots, in which each
// statement binds a value to a name, puts one in a buffer, or stores one. Other values are written out where used.
#ifndef TENDRIL_PROGRAM_H
#define TENDRIL_PROGRAM_H

#include "plan/plan.h"

enum value_kind {
  VALUE_CONSTANT,
  VALUE_SCALAR,
  VALUE_INDEX,     // the slot's index along an axis, plus an offset, as a real
  VALUE_PLACE,     // a test of the slot's index along an axis
  VALUE_LOAD,      // from an array, at an offset
  VALUE_OPERATION, // pointwise
  VALUE_PUT,       // its operand, into a buffer
  VALUE_GET,       // from the buffer that its operand filled, at an offset
  VALUE_STORE,     // its first operand into an output, where its second holds if it has one
};

// An index that counts from 0, or from the number of cells along its axis.
struct bound {
  bool from_cells;
  int offset;
};

struct value {
  int id; // operands come first
  enum value_kind kind;
  bool is_test;
  int arg_count;
  struct value *args[3];

  enum op op;               // VALUE_OPERATION, and the comparison of VALUE_PLACE
  bool joins_places;        // VALUE_OPERATION: an && or || of nothing but tests of the slot's place
  double constant;          // VALUE_CONSTANT
  const char *field;        // VALUE_SCALAR, VALUE_LOAD, VALUE_STORE
  struct location location; // VALUE_LOAD, VALUE_STORE
  bool may_be_overwritten;  // VALUE_LOAD: the array may also be an output
  enum axis axis;           // VALUE_INDEX, VALUE_PLACE
  struct bound bound;       // VALUE_PLACE
  int offset;               // in slots along z

  struct label label;
  int label_offset; // the value is the labelled one, this many slots up
  const char *role; // of an operation that a piecewise chooses: "bottom", "top" or "inner"

  // From schedule_steps.
  int step, last_step; // where it is computed, and where it is last used
  int uses;
  bool is_uniform; // the same for every slot
  int storage;     // VALUE_PUT: which array in shared memory

  const char *name; // from name_values; NULL if it is written out where it is used
};

// Cheap enough to write out at every use.
static inline bool is_trivial(const struct value *value) { return value->kind <= VALUE_PLACE || value->joins_places; }

// The choice between a piece and what it replaces.
static inline bool is_wall_choice(const struct value *value) {
  return value->kind == VALUE_OPERATION && value->op == OP_WHERE &&
         (value->args[0]->kind == VALUE_PLACE || value->args[0]->joins_places);
}

// Kept in a register for each slot, from one step to a later one.
static inline bool is_carried(const struct value *value) {
  return !is_trivial(value) && !value->is_uniform && value->kind != VALUE_PUT && value->last_step > value->step;
}

struct values {
  struct value **items;
  int count, capacity;
};

struct step {
  bool barrier_before;
  struct values statements;
};

struct program {
  struct values values;    // after schedule_steps, just those that a store needs, in the order of their statements
  LIST(struct step) steps; // the first holds the uniform values, and is no loop
  int below, above;        // how many slots the stores depend on, through buffers, on each side
  struct demands demands;
};

// Everything known about one kernel.
struct compiled {
  const char *name;
  const struct site *site;
  struct options options;
  struct graph written; // as the script wrote it, for the reference interpreter
  struct graph graph;   // simplified
  struct walls walls;
  struct interface interface;
  struct plan plan;
  struct program program;
};

enum { MAX_VALUES = 2000000 };

// lower.c: the value of each output, by way of read(node, offset). Fails only on a kernel that is too large.
bool lower_values(struct context *context, const struct compiled *kernel, struct values *values);

// steps.c: orders the values, and finds the steps, the barriers and the storage of each buffer. No run of steps has
// more than `most_buffers` buffers.
struct program schedule_steps(struct arena *arena, const struct compiled *kernel, struct values values,
                              int most_buffers);

// naming.c: decides which values get a statement, names them, and fills in the steps.
void name_values(struct arena *arena, const struct plan *plan, struct program *program);

#endif
