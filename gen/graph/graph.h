// The expression graph.
//
// A script makes a node for every operation that it runs, so each of those nodes is one use, and knows its own line.
// The checks and the reference interpreter work on them. simplify() then makes a second graph, in which equal nodes
// are one. Nodes never change once made, but for their label and their mark.
#ifndef TENDRIL_GRAPH_H
#define TENDRIL_GRAPH_H

#include "graph/dimensions.h"
#include "graph/ops.h"

enum axis { AXIS_X, AXIS_Y, AXIS_Z, AXIS_COUNT };
enum side { SIDE_LOW, SIDE_HIGH };

#define FOR_EACH_AXIS(axis) for (enum axis axis = AXIS_X; (axis) < AXIS_COUNT; (axis)++)

static inline char axis_letter(enum axis axis) { return "xyz"[axis]; }
static inline enum side other_side(enum side side) { return side == SIDE_LOW ? SIDE_HIGH : SIDE_LOW; }
const char *side_name(enum axis axis, enum side side);

// For each axis: 'c' centers, 'f' faces, or '-' where the value does not vary. Also a string.
struct location {
  char on[AXIS_COUNT + 1];
};

#define NOWHERE ((struct location){"---"})

static inline bool same_location(struct location a, struct location b) { return equal(a.on, b.on); }
bool parse_location(const char *string, struct location *location);

// Where a pointwise result of a and b lies. They must not be a center and a face on one axis.
struct location join_locations(struct location a, struct location b);

static inline struct location moved_to(struct location location, enum axis axis, char letter) {
  location.on[axis] = letter;
  return location;
}

// An odd number of half cells turns centers into faces, and faces into centers.
struct location shifted_location(struct location location, enum axis axis, int half_cells);

// The first axis on which one is at centers and the other at faces, or AXIS_COUNT.
enum axis clashing_axis(struct location a, struct location b);

enum input_kind { INPUT_FIELD, INPUT_SCALAR, INPUT_GEOMETRY };

// What a part of the grid's geometry gives along its axis. An origin is the position of the first face, and a size
// is the number of cells in the whole grid.
enum measure { MEASURE_POSITION, MEASURE_ORIGIN, MEASURE_SPACING, MEASURE_INVERSE_SPACING, MEASURE_SIZE };

struct input {
  const char *name;
  enum input_kind kind;
  struct location location;
  const struct site *site;
  enum measure measure; // INPUT_GEOMETRY
  enum axis axis;       // INPUT_GEOMETRY
  struct format format; // INPUT_FIELD
  const double *range;  // the least and the greatest value that verify and bench make up, or NULL
};

// The part of the grid's geometry that has that name, or NULL.
const struct input *find_geometry(const char *name);

// A name for a value in generated code. The lower rank wins. A local of the user's has the depth of its call as rank;
// then come names such as grad_q, the library's locals, and last names such as grad_arg.
enum { OPERATOR_RANK = 20, LIBRARY_RANK = 40, LAST_RANK = 60 };

struct label {
  const char *text;
  int rank;
};

static inline bool label_beats(struct label a, struct label b) { return a.text && (!b.text || a.rank < b.rank); }

// How the author wrote a number.
struct spelling {
  const char *name;   // of the local that holds it, or NULL
  const char *digits; // such as "8.0@ / 315.0@", with an @ for the suffix of each number; or NULL
  float single;       // what those come to in f32
  const char *origin; // a formula that Lua worked out, such as "Rv/Rd-1"; or NULL
};

// A script may nest scans and loops so deep. The other depths are for the loops that folds become, and one is for the
// scans that collectives_as_scans makes.
enum { MAX_NESTING = 8, MAX_SCOPE_DEPTH = 16 };
enum { MAX_STATES = 256, MAX_TURNS = 100000 };

// The step of a scan, or the body of a loop. A node that depends on its states belongs to it, and any other is hoisted.
struct scope {
  int number; // no other in its graph has it
  int depth;  // from 0
  const struct scope *parent;
  bool is_scan;
  bool is_open;                   // the script is running it
  const struct dimension *folded; // of the loop of a fold, whose first state counts the indices; else NULL
  int copies;                     // of that loop: the indices that a turn takes
  bool takes_columns;             // of a loop that resolve_indices makes: it is meant to work on whole columns
  dimension_set dimensions;       // of the script's states
  dimension_set coupled;          // those along which the script has read them at other indices
  const char *extra_work;         // of a loop that an adjoint adds: what explain says of its cost
};

// What makes an OP_BY_OPTION its first operand. Walls and halos are those of its axis.
enum deciding_option { IF_SINGLE, IF_REPRODUCIBLE, IF_FAST_DIVISION, IF_HEIGHTS_VARY, IF_WALLS, IF_HALO };

struct node {
  int id; // its index in its graph
  enum op op;
  struct location location;
  enum type type;
  int arg_count;
  struct node **args;

  double constant;                 // OP_CONSTANT
  const struct spelling *spelling; // OP_CONSTANT; may be NULL
  const struct input *input;       // OP_INPUT
  enum axis axis;                  // OP_INDEX, OP_PIECEWISE, and any that reads other points than its own
  int half_cells;                  // OP_SHIFT: how far toward the high side its operand is read
  int low_pieces;                  // OP_PIECEWISE: how many operands after the first are for the low wall
  bool is_quiet;                   // OP_PIECEWISE: no warning says that it is ignored on an axis without walls
  uint64_t idle_pieces[2];         // OP_PIECEWISE: by side, a bit for each piece whose point no output needs

  // OP_END: which end. OP_SCAN, OP_PREFIX, OP_REDUCE: where it starts. OP_PIECEWISE: whose piece wins a tie.
  enum side side;
  enum op fold;            // OP_REDUCE, OP_FOLD: OP_ADD, OP_MIN or OP_MAX
  const struct scope *own; // OP_STATE, OP_SCAN, OP_LOOP
  int member;              // OP_STATE, OP_RESULT: which of the states; OP_LOOP: see last_turn_of; see indices.h too
  enum deciding_option by; // OP_BY_OPTION
  bool is_dominant;        // OP_SOLVED
  bool is_interior;        // OP_DEMAND

  const struct dimension *dimension; // OP_ORDINAL, OP_SIZE, OP_FOLD
  dimension_set
      over;        // those that OP_INPUT, OP_ORDINAL and OP_BROADCAST add, and that OP_FOLD, OP_PICK and OP_AT remove
  bool is_trusted; // OP_PICK, OP_AT: where the result matters, the indices are whole numbers and in range

  const struct input *table; // OP_GATHER
  int moved[AXIS_COUNT];     // OP_GATHER: point n of it is point n + this of the table

  // From graph_add.
  dimension_set dimensions;    // that it has
  dimension_set entangled;     // those that have passed through a stencil, a scan or a loop
  dimension_set carried_along; // those that come from a state

  // Likewise. The masks have a bit for each depth of scope.
  const struct scope *scope; // the innermost that it belongs to, or NULL
  uint16_t carried;          // the scopes on whose states it depends
  uint16_t mixed;            // those on whose states it depends at other levels than its own
  bool has_heights;          // it depends on the vertical geometry
  bool needs_column;         // it cannot be computed one point at a time

  const struct site *site;
  const struct site *mark; // where the script gave it to materialize, or NULL
  struct label label;
  int birth; // less for one that the script made earlier

  bool is_approximate;           // in a script: a result of an implicit step whose Jacobian is not exact
  bool shares_heights;           // in a script: a cotangent that is right only if all columns have the same heights
  bool is_derived;               // a derivative made it, so the script cannot hold it
  const struct node *stands_for; // in a script: the node of which a tangent made this copy, or NULL
};

static inline bool is_test(const struct node *node) { return node->type == TYPE_TEST; }

static inline bool equals_number(const struct node *node, double number) {
  return node->op == OP_CONSTANT && node->constant == number;
}

// Whether a value at one location can be read at the other, if need be by repeating it.
static inline bool fits_location(struct location value, struct location place) {
  return same_location(join_locations(value, place), place);
}

static inline bool has_axis(const struct node *node, enum axis axis) { return node->location.on[axis] != '-'; }

static inline bool is_geometry(const struct node *node) { return node->input && node->input->kind == INPUT_GEOMETRY; }

static inline bool is_grid_size(const struct node *node) {
  return is_geometry(node) && node->input->measure == MEASURE_SIZE;
}

// Whether it follows from the heights of the faces.
static inline bool is_vertical_geometry(const struct node *node) {
  return is_geometry(node) && node->input->axis == AXIS_Z && !is_grid_size(node);
}

// Whether it depends on a state of a scan, and so exists at one level at a time.
bool is_scanned(const struct node *node);

static inline bool is_group(const struct node *node) { return node->op == OP_SCAN || node->op == OP_LOOP; }
static inline int state_count(const struct node *group) { return group->arg_count / 2; }
static inline struct node *next_state(const struct node *group, int member) {
  return group->args[state_count(group) + member];
}
static inline struct node *loop_count(const struct node *loop) { return loop->args[loop->arg_count - 1]; }

// The operands of an OP_PICK or an OP_AT are an index for each dimension that it is over, in the order of their
// numbers; for an OP_AT, a level; and last what is indexed.
static inline bool is_indexing(const struct node *node) { return node->op == OP_PICK || node->op == OP_AT; }
static inline struct node *indexed_by(const struct node *node) { return node->args[node->arg_count - 1]; }
static inline struct node *level_index(const struct node *at) { return at->args[at->arg_count - 2]; }

// The dimensions along which a node reads its nth operand at other indices than its own.
static inline dimension_set crossed_dimensions(const struct node *node, int n) {
  return node->op == OP_FOLD || (is_indexing(node) && n == node->arg_count - 1) ? node->over : 0;
}

// A loop that stops has a state that says after which turn none of its states can change at a point. That is at most
// the count. NULL for any other node.
static inline struct node *last_turn_of(const struct node *loop) {
  return loop->op == OP_LOOP && loop->member ? loop->args[loop->member] : NULL;
}

// Point n of a shift is point n + shift_offset of its operand. Face n is the low face of center n.
int shift_offset(const struct node *shift);
int points_shifted(char result, int half_cells); // the same, by the letter of the result's location

// The same for any node: 0 unless it is a shift along that axis.
static inline int offset_along(const struct node *node, enum axis axis) {
  return node->op == OP_SHIFT && node->axis == axis ? shift_offset(node) : 0;
}

// How a node reads its operands along an axis. A loop that couples levels reads all of a column.
static inline enum reading reading_along(const struct node *node, enum axis axis) {
  if (node->op == OP_LOOP)
    return axis == AXIS_Z && node->needs_column ? READS_ALL : READS_OWN_POINT;
  return node->axis == axis ? op_reading(node->op) : READS_OWN_POINT;
}

// The same for one operand. An OP_AT reads its indices at its own point.
static inline enum reading reading_of(const struct node *node, int n, enum axis axis) {
  return node->op == OP_AT && n < node->arg_count - 1 ? READS_OWN_POINT : reading_along(node, axis);
}

// Whether what it reads is counted from an end of the axis, and not from its own point.
static inline bool reads_from_end(const struct node *node, enum axis axis) {
  return reading_along(node, axis) != READS_OWN_POINT && reading_along(node, axis) != READS_NEIGHBOUR;
}

// Whether it would mean something else if the axis were reversed.
static inline bool has_direction(const struct node *node, enum axis axis) {
  return node->op == OP_INDEX || node->op == OP_PIECEWISE
             ? node->axis == axis
             : reading_along(node, axis) != READS_OWN_POINT && node->op != OP_REDUCE && node->op != OP_LOOP;
}

enum { MAX_PIECES = 64 }; // at one wall

// The pieces of one wall, counted from it. One that keeps the first operand is that operand.
int piece_count(const struct node *piecewise, enum side side);
struct node *piece(const struct node *piecewise, enum side side, int distance);

// Which operand of a piecewise gives point n of `count`.
int piece_at(const struct node *piecewise, long long n, long long count);

// An output is a field, or a reduction over the domain.
enum total { TOTAL_NONE, TOTAL_SUM, TOTAL_MIN, TOTAL_MAX };

struct output {
  const char *name;
  struct node *node;
  bool interior; // its undefined points are left out
  enum total total;
  const struct site *site;
  struct format format; // as `stored` gave it; without dimensions, the node's are in the order of their numbers
  unsigned kept;        // of a sum: a bit for each axis that it is not along
};

static inline struct location output_location(const struct output *output) {
  struct location location = output->node->location;
  for (enum axis axis = AXIS_X; axis < AXIS_COUNT && output->total; axis++)
    location = output->kept >> axis & 1 ? location : moved_to(location, axis, '-');
  return location;
}

// One kernel's nodes, each after its operands, and its outputs in the order of their names.
struct graph {
  LIST(struct node *) nodes;
  struct output *outputs;
  int output_count;
  bool periodic[AXIS_COUNT], has_halo[AXIS_COUNT];
  bool is_single, is_reproducible, heights_vary;
  bool is_mirrored;                          // index 0 along z is the highest level; see mirror.h
  bool divides_fast;                         // a division that a pass adds after the simplifier is an OP_FAST_DIV
  const struct dimension *const *dimensions; // the script's, by number
  dimension_set used_dimensions;             // those of the whole kernel
  int last_scope;                            // no scope of its nodes has a greater number
};

static inline bool has_walls(const struct graph *graph, enum axis axis) {
  return !graph->periodic[axis] && !graph->has_halo[axis];
}

// What a script calls the wall on that side of the arrays.
static inline const char *wall_name(const struct graph *graph, enum axis axis, enum side side) {
  return side_name(axis, graph->is_mirrored && axis == AXIS_Z ? other_side(side) : side);
}

// One with no nodes, for the same kernel.
static inline struct graph graph_like(const struct graph *other) {
  struct graph graph = *other;
  memset(&graph.nodes, 0, sizeof graph.nodes);
  return graph;
}

// The same graph with other outputs, to be pruned or rewritten.
static inline struct graph with_outputs(const struct graph *other, const struct output *outputs, int count) {
  struct graph graph = *other;
  graph.outputs = (struct output *)outputs;
  graph.output_count = count;
  return graph;
}

// Sets the members that graph_add does, from the operands.
void derive_dependence(struct node *node);

// Appends a copy of the node and of its list of operands.
struct node *graph_add(struct arena *arena, struct graph *graph, const struct node *node);

// By node: the scan or the loop that a state belongs to.
const struct node **groups_of_states(struct arena *arena, const struct graph *graph);

// The points along an axis of n cells.
long long graph_points(const struct graph *graph, struct location location, enum axis axis, long long cells);

#endif
