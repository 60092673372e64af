// The expression graph: the formulas of a script, as nodes that point to their operands.
//
// A script makes a new node for every operation that it runs, so each node knows the line that made it. The checks and
// the reference interpreter work on those nodes. simplify() then makes a second graph, in which equal nodes are merged.
// A node never changes once it is made, except for its `label` and its `mark`.
//
// A comment that begins "By node" describes an array that is indexed by the nodes' ids.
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

// A staggering such as "ccf". Each axis has 'c' for centers, 'f' for faces, or '-' if the value does not vary along it.
// `on` ends in a 0, so it is also a string.
struct location {
  char on[AXIS_COUNT + 1];
};

#define NOWHERE ((struct location){"---"})

static inline bool same_location(struct location a, struct location b) { return equal(a.on, b.on); }
static inline bool varies_horizontally(struct location location) {
  return location.on[AXIS_X] != '-' || location.on[AXIS_Y] != '-';
}
bool parse_location(const char *string, struct location *location);

// The location of a pointwise result of a and b: "cc-" and "--f" give "ccf". The two must not clash on any axis.
struct location join_locations(struct location a, struct location b);

static inline struct location moved_to(struct location location, enum axis axis, char letter) {
  location.on[axis] = letter;
  return location;
}

// The location after a shift. An odd number of half cells turns centers into faces, and faces into centers.
struct location shifted_location(struct location location, enum axis axis, int half_cells);

// The first axis on which one location is at centers and the other is at faces, or AXIS_COUNT if there is none.
enum axis clashing_axis(struct location a, struct location b);

enum input_kind { INPUT_FIELD, INPUT_SCALAR, INPUT_GEOMETRY };

// What a geometry input measures along its axis. An origin is the position of the first face, and a size is the number
// of cells in the whole grid.
enum measure { MEASURE_POSITION, MEASURE_ORIGIN, MEASURE_SPACING, MEASURE_INVERSE_SPACING, MEASURE_SIZE };

struct input {
  const char *name;
  enum input_kind kind;
  struct location location;
  const struct site *site;
  enum measure measure; // INPUT_GEOMETRY
  enum axis axis;       // INPUT_GEOMETRY
  struct format format; // INPUT_FIELD
  const double *range;  // the least and the greatest random value that verify and bench may give it, or NULL
};

// The geometry input of that name, such as "dx" or "z_f", or NULL.
const struct input *find_geometry(const char *name);

// A label proposes a name for a node's variable in generated code. Of two labels, the one of lower `rank` wins.
enum {
  LOAD_RANK = 0,      // the name of a field
  DEEPEST_LOCAL = 25, // a local or a table's key has the depth of its call, up to this; a state has 1
  FUNCTION_RANK,      // the result of a function of the script's, or an item of a list
  PARAMETER_RANK,     // of such a function
  POINTWISE_RANK,     // the result of an operator that reads no other point, such as clamp_T
  OPERATOR_RANK,      // that of any other operator, such as grad_q
  LIBRARY_RANK = 40,  // a local of the library's adds the depth of its call to this
  LAST_RANK = 70,     // such as grad_arg
};

// Where and when the script gave a name. It tells apart the values that have the same one.
struct label_origin {
  const char *text;         // the name, to which a later pass may add a suffix
  const char *function;     // that gave it, or NULL
  int declaration;          // the token of the local, or of the table
  int order;                // less for a name that was given earlier
  int list_depth;           // for an item of a list: the depth of the call that stored it; otherwise 0
  bool is_key;              // it is the path to an entry of a table
  bool is_firm;             // it has replaced an operator's name; see is_firm
  struct strings keys;      // the strings and axes among the parameters and loop variables in scope
  struct strings arguments; // the names of the values and tables among those; NULL for one that has none
};

struct label {
  const char *text;
  int rank;
  const struct label_origin *origin; // may be NULL
  const struct counter *counters;    // where the script gave it; see origins.h
};

// Whether the label is that of an item of a list, and the rank that of a local further in, such as a helper's.
static inline bool is_item_over(struct label item, int rank) {
  return item.origin && item.origin->list_depth && item.origin->list_depth < rank && rank <= DEEPEST_LOCAL;
}

static inline bool label_beats(struct label a, struct label b) {
  if (a.text && b.text && (is_item_over(a, b.rank) || is_item_over(b, a.rank)))
    return is_item_over(a, b.rank);
  const bool is_earlier = a.origin && b.origin && a.origin->order < b.origin->order;
  return a.text && (!b.text || a.rank < b.rank || (a.rank == b.rank && is_earlier));
}

// Whether the value has a statement for the sake of its name. The names of parameters, of functions and of operators'
// arguments are only there in case they are needed.
static inline bool is_firm(struct label label) {
  return label.text && (label.rank <= DEEPEST_LOCAL || (label.rank >= OPERATOR_RANK && label.rank < LAST_RANK) ||
                        (label.origin && label.origin->is_firm));
}

// Whether the script keeps the value in a local, a table or a state.
static inline bool is_variable(struct label label) { return label.text && label.rank <= DEEPEST_LOCAL; }

// How the author wrote a number.
struct spelling {
  const char *name;                      // the local that holds the number, or NULL
  const char *digits;                    // such as "8.0@ / 315.0@", with an @ for the suffix of each number; or NULL
  float single;                          // the value of `digits` when they are evaluated in f32
  const char *origin;                    // the formula that Lua evaluated to get the number, such as "Rv/Rd-1"; or NULL
  const struct arithmetic_term *formula; // that formula, if any compiler works it out to the same f64; or NULL
};

// A number, or else an operation on one or two others.
struct arithmetic_term {
  double value;
  struct spelling spelling;
  enum op op;
  const struct arithmetic_term *operands[2]; // NULL for a number
};

// A script may nest scans and loops MAX_NESTING deep. The remaining depths are for the loops that folds become, and one
// is for the scans that collectives_as_scans makes.
enum { MAX_NESTING = 8, MAX_SCOPE_DEPTH = 16 };
enum { MAX_STATES = 256, MAX_TURNS = 100000 };

// A scope is the step of a scan, or the body of a loop. A node belongs to a scope if it depends on the scope's states.
// Any other node is computed outside the scan or the loop.
struct scope {
  int number; // unique within the graph
  int depth;  // 0 for an outermost scope
  const struct scope *parent;
  bool is_scan;
  bool is_open;                   // the script is still running the step or the body
  const struct dimension *folded; // the dimension that a fold's loop runs over, or NULL; state 0 counts its indices
  int copies;                     // how many indices a fold's loop takes in each turn
  bool takes_columns;             // this loop, made by resolve_indices, is meant to work on whole columns
  dimension_set dimensions;       // the dimensions that the script's states have
  dimension_set coupled;          // the dimensions along which the script reads a state at other indices
  const char *extra_work;         // for a loop that an adjoint adds, what `tendril explain` says of its cost
};

// The condition under which an OP_BY_OPTION stands for its first operand. IF_WALLS and IF_HALO test the node's axis.
enum deciding_option { IF_SINGLE, IF_REPRODUCIBLE, IF_FAST_DIVISION, IF_HEIGHTS_VARY, IF_WALLS, IF_HALO };

struct node {
  int id; // the node's index in graph.nodes
  enum op op;
  struct location location;
  enum type type;
  int arg_count;
  struct node **args;

  double constant;                 // OP_CONSTANT
  const struct spelling *spelling; // OP_CONSTANT; may be NULL
  const struct input *input;       // OP_INPUT
  enum axis axis;                  // OP_INDEX, OP_PIECEWISE, and operations that read other points than their own
  int half_cells;                  // OP_SHIFT: how far toward the high side its operand is read
  int low_pieces;                  // OP_PIECEWISE: how many operands after the first are for the low wall
  bool is_quiet;                   // OP_PIECEWISE: do not warn that it is ignored on an axis without walls
  uint64_t idle_pieces[2];         // OP_PIECEWISE: by side, a bit for each wall piece that no output needs

  // OP_END: which end is taken. OP_SCAN, OP_PREFIX, OP_REDUCE: the end at which the work starts. OP_PIECEWISE: the wall
  // whose piece applies at a point that is equally far from both walls.
  enum side side;
  enum op fold;            // OP_REDUCE, OP_FOLD: OP_ADD, OP_MIN or OP_MAX
  const struct scope *own; // OP_STATE, OP_SCAN, OP_LOOP: the scope of the scan or the loop
  int member;              // OP_STATE, OP_RESULT: which state. See also last_turn_of and indices.h
  enum deciding_option by; // OP_BY_OPTION
  bool is_dominant;        // OP_SOLVED: the matrix is diagonally dominant
  bool checks_count;       // OP_WHERE: it gives a NaN where the count of an iterate is a NaN or too large
  bool is_interior;        // OP_DEMAND: the operand need only be defined as an interior() output is

  const struct dimension *dimension; // OP_ORDINAL, OP_SIZE, OP_FOLD
  // The dimensions that OP_INPUT, OP_ORDINAL and OP_BROADCAST add, and that OP_FOLD, OP_PICK and OP_AT remove.
  dimension_set over;
  bool is_trusted; // OP_PICK, OP_AT: where the result matters, the indices are whole numbers and in range

  const struct input *table; // OP_GATHER: the input that is read
  int moved[AXIS_COUNT];     // OP_GATHER: point n of the node reads point n + moved[axis] of that input

  // graph_add derives the members of this group and the next from the operands.
  dimension_set dimensions;    // the dimensions that the node has
  dimension_set entangled;     // its dimensions that have passed through a stencil, a scan or a loop
  dimension_set carried_along; // its dimensions that come from a state of an enclosing scan or loop

  // In `carried` and `mixed`, bit n stands for the enclosing scope of depth n.
  const struct scope *scope; // the innermost scope that the node belongs to, or NULL
  uint16_t carried;          // the scopes on whose states the node depends
  uint16_t mixed;            // the scopes whose states it reads at other levels than its own
  bool has_heights;          // it depends on the vertical geometry
  bool needs_column;         // it cannot be computed one point at a time

  const struct site *site;
  const struct site *mark; // where the script gave it to materialize, or NULL
  struct label label;
  int birth;                     // the order in which the script made its nodes; passes hand it on
  const struct origins *origins; // the operations of the script that it stands for; NULL for a leaf or a derivative
  int view; // in a launch with dimensions: which of a thread's indices it is for, from 1; or 0 if it serves all

  bool is_approximate;           // in a script: the result of an implicit step whose Jacobian is not exact
  bool shares_heights;           // in a script: a cotangent that is right only if all columns have the same heights
  bool is_derived;               // jvp or vjp made the node, so no variable of the script holds it
  const struct node *stands_for; // in a script: the original, if a tangent made this node as a copy; else NULL
};

static inline const struct node *without_shifts(const struct node *node) {
  while (node->op == OP_SHIFT)
    node = node->args[0];
  return node;
}

// The name of the node's input, or else of the script's variable that holds it, or else NULL.
static inline const char *declared_name(const struct node *node) {
  return node->input ? node->input->name : is_variable(node->label) ? node->label.text : NULL;
}

static inline bool is_test(const struct node *node) { return node->type == TYPE_TEST; }

static inline bool equals_number(const struct node *node, double number) {
  return node->op == OP_CONSTANT && node->constant == number;
}

// Whether a value can be read at `place`, if need be by repeating it along the axes that it lacks.
static inline bool fits_location(struct location value, struct location place) {
  return same_location(join_locations(value, place), place);
}

static inline bool has_axis(const struct node *node, enum axis axis) { return node->location.on[axis] != '-'; }

static inline bool is_geometry(const struct node *node) { return node->input && node->input->kind == INPUT_GEOMETRY; }

static inline bool is_grid_size(const struct node *node) {
  return is_geometry(node) && node->input->measure == MEASURE_SIZE;
}

// Whether the node is a geometry input that follows from the heights of the faces, such as dz_c.
static inline bool is_vertical_geometry(const struct node *node) {
  return is_geometry(node) && node->input->axis == AXIS_Z && !is_grid_size(node);
}

// Whether the node depends on a state of a scan, and so exists at only one level at a time.
bool is_scanned(const struct node *node);

// A group is a scan or a loop. Its operands are its states, then the next value of each state, and for a loop the
// count.
static inline bool is_group(const struct node *node) { return node->op == OP_SCAN || node->op == OP_LOOP; }
static inline int state_count(const struct node *group) { return group->arg_count / 2; }
static inline struct node *next_state(const struct node *group, int member) {
  return group->args[state_count(group) + member];
}
static inline struct node *loop_count(const struct node *loop) { return loop->args[loop->arg_count - 1]; }

// OP_PICK and OP_AT have one index for each dimension in `over`, in the order of the dimensions' numbers. OP_AT then
// has a level. The last operand of both is the value that is indexed.
static inline bool is_indexing(const struct node *node) { return node->op == OP_PICK || node->op == OP_AT; }
static inline struct node *indexed_by(const struct node *node) { return node->args[node->arg_count - 1]; }
static inline struct node *level_index(const struct node *at) { return at->args[at->arg_count - 2]; }

// The dimensions along which a node reads its nth operand at other indices than its own.
static inline dimension_set crossed_dimensions(const struct node *node, int n) {
  return node->op == OP_FOLD || (is_indexing(node) && n == node->arg_count - 1) ? node->over : 0;
}

// A loop with a `stop` test has an extra state: the turn after which no state can change at a point, which is at most
// the loop's count. Returns that state, or NULL for any other node.
static inline struct node *last_turn_of(const struct node *loop) {
  return loop->op == OP_LOOP && loop->member ? loop->args[loop->member] : NULL;
}

// Point n of a shift reads point n + shift_offset(shift) of its operand. Face n is the low face of center n.
int shift_offset(const struct node *shift);
int points_shifted(char result, int half_cells); // shift_offset, given the result's letter: 'c' or 'f'

// The shift_offset of a shift along that axis, and 0 for any other node.
static inline int offset_along(const struct node *node, enum axis axis) {
  return node->op == OP_SHIFT && node->axis == axis ? shift_offset(node) : 0;
}

// How a node reads its operands along an axis. A loop that couples levels reads all of a column.
static inline enum reading reading_along(const struct node *node, enum axis axis) {
  if (node->op == OP_LOOP)
    return axis == AXIS_Z && node->needs_column ? READS_ALL : READS_OWN_POINT;
  return node->axis == axis ? op_reading(node->op) : READS_OWN_POINT;
}

// How a node reads its nth operand along an axis. An OP_AT reads its indices at its own point.
static inline enum reading reading_of(const struct node *node, int n, enum axis axis) {
  return node->op == OP_AT && n < node->arg_count - 1 ? READS_OWN_POINT : reading_along(node, axis);
}

// Whether the points that a node reads are counted from an end of the axis, and not from the node's own point.
static inline bool reads_from_end(const struct node *node, enum axis axis) {
  return reading_along(node, axis) != READS_OWN_POINT && reading_along(node, axis) != READS_NEIGHBOUR;
}

// Whether the node would mean something else if the axis were reversed.
static inline bool has_direction(const struct node *node, enum axis axis) {
  return node->op == OP_INDEX || node->op == OP_PIECEWISE
             ? node->axis == axis
             : reading_along(node, axis) != READS_OWN_POINT && node->op != OP_REDUCE && node->op != OP_LOOP;
}

enum { MAX_PIECES = 64 }; // the most wall pieces at one wall

// The wall pieces at one wall, by their distance in points from that wall. Where the usual formula applies, the piece
// is the first operand itself.
int piece_count(const struct node *piecewise, enum side side);
struct node *piece(const struct node *piecewise, enum side side, int distance);

// The index of the operand that gives point n of a piecewise, on an axis of `count` points.
int piece_at(const struct node *piecewise, long long n, long long count);

// An output is a field, or a reduction over the domain.
enum total { TOTAL_NONE, TOTAL_SUM, TOTAL_MIN, TOTAL_MAX };

struct output {
  const char *name;
  struct node *node;
  bool interior; // the script used interior(), so undefined points are left unwritten
  enum total total;
  const struct site *site;
  struct format format; // from `stored`; if that names no dimensions, they are the node's, in declared order
  unsigned kept;        // for a sum over the domain, a bit for each axis that is not summed over
};

static inline struct location output_location(const struct output *output) {
  struct location location = output->node->location;
  for (enum axis axis = AXIS_X; axis < AXIS_COUNT && output->total; axis++)
    location = output->kept >> axis & 1 ? location : moved_to(location, axis, '-');
  return location;
}

// One kernel's nodes and outputs. Each node comes after its operands, and the outputs are sorted by name.
struct graph {
  LIST(struct node *) nodes;
  struct output *outputs;
  int output_count;
  bool periodic[AXIS_COUNT], has_halo[AXIS_COUNT];
  bool is_single, is_reproducible, heights_vary;
  bool is_mirrored;                          // index 0 along z is the highest level; see mirror.h
  bool divides_fast;                         // a division that a pass adds after the simplifier is an OP_FAST_DIV
  const struct dimension *const *dimensions; // the script's dimensions, by number
  dimension_set used_dimensions;             // the dimensions that the whole kernel uses
  int last_scope;                            // the greatest number of any scope
};

static inline bool has_walls(const struct graph *graph, enum axis axis) {
  return !graph->periodic[axis] && !graph->has_halo[axis];
}

// The script's name for the wall on that side of the arrays. In a mirrored graph, the low side of z is "top".
static inline const char *wall_name(const struct graph *graph, enum axis axis, enum side side) {
  return side_name(axis, graph->is_mirrored && axis == AXIS_Z ? other_side(side) : side);
}

// An empty graph with the same outputs and settings as another.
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

// Derives a node's scope, dimensions and other dependences from its operands. graph_add calls it.
void derive_dependence(struct node *node);

// Appends a copy of the node and of its list of operands.
struct node *graph_add(struct arena *arena, struct graph *graph, const struct node *node);

// By node: the scan or the loop that a state belongs to, and NULL for other nodes.
const struct node **groups_of_states(struct arena *arena, const struct graph *graph);

// The number of points that a field at this location has, along an axis of that many cells.
long long graph_points(const struct graph *graph, struct location location, enum axis axis, long long cells);

#endif
