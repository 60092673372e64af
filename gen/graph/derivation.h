// Derives tangents and adjoints. Both add nodes to the script's graph, so a derivative can be used in any kernel, and
// can be differentiated again. An x is a value that is varied, and a y is a result that is differentiated. A *change*
// is a tangent or a cotangent.
//
// The states of the scans and loops that the script is still running count as independent variables.
#ifndef TENDRIL_DERIVATION_H
#define TENDRIL_DERIVATION_H

#include "graph/rewrite.h"
#include "graph/slopes.h"

// One y or one x.
struct operand {
  struct node *node;
  struct node *change; // its tangent or cotangent, which is given or found; NULL for 0
  bool is_interior;    // for a y: an adjoint ignores its undefined points
  bool is_reached;     // for an x: some y depends on it, if only through a test. find_activity sets this
};

struct operands {
  struct operand *items;
  int count, capacity;
};

struct node_list {
  struct node **items;
  int count, capacity;
};

// A node is active if it is both varied and wanted. Only active nodes need a derivative.
struct activity {
  bool is_varied;           // it changes with an x
  bool is_wanted;           // a y changes with it
  struct operand *variable; // the first x that the node is, or is a twin of; or NULL
  void *own;                // the node's struct tangent or struct cotangent
};

struct derivation {
  struct builder *builder; // it must have `merges` and `derives` set
  struct context *context; // for warnings
  struct arena *scratch;
  const struct scope *scope; // the innermost scope that is open, or NULL
  struct operands ys, xs;
  bool is_adjoint;

  const char *refusal, *fix; // the first reason why there is no derivative, or NULL

  // From find_activity.
  struct node_list nodes; // the ys and their ancestors that may depend on an x, each after its operands
  struct map activities;  // by node
  struct map groups;      // the scan or the loop of each scope
};

// Gives each y its tangent, which has the same location and the same undefined points as the y.
void derive_tangents(struct derivation *derivation);

// Gives each x its cotangent. If the cotangent has axes that the x lacks, the caller must still sum it along those.
void derive_cotangents(struct derivation *derivation);

// Adds two values that will be summed over the domain. Their locations may therefore differ.
struct node *add_summands(struct builder *builder, struct node *a, struct node *b);

// The value where it is defined, and 0 elsewhere. The analysis of walls checks it as it would an interior() output.
struct node *make_interior_summand(struct builder *builder, struct node *value);

// The rest is for the files that implement those functions.

// Finds the active nodes. It starts from the xs and the ys that have a change; or from all the xs if `varies_all` is
// set, and all the ys if `wants_all` is.
void find_activity(struct derivation *derivation, bool varies_all, bool wants_all);
struct activity *activity_of(struct derivation *derivation, const struct node *node);
bool is_active(struct derivation *derivation, const struct node *node);

// The scan or the loop that owns a closed scope. NULL for an open scope, or for none.
struct node *group_of(const struct derivation *derivation, const struct scope *scope);

// Records why there is no derivative, unless a reason is already known. Returns NULL, for the caller to return.
struct node *refuse(struct derivation *derivation, const char *fix, const char *format, ...) PRINTF_LIKE(3);

// Such as "gamma on line 3 of warm.lua".
const char *describe_place(struct derivation *derivation, const char *what, const struct node *node);

// chain(change, the slope of a pointwise node by its nth operand), or a refusal.
struct node *through_slope(struct derivation *derivation, struct node *node, int n, struct node *change);

// For a minimum or a maximum along z or a dimension: returns the test that a point of the operand equals the extreme.
// Sets `share` to 1 over the number of such points.
struct node *test_tie(struct builder *builder, struct node *extreme, struct node **share);

// The node's operation, applied to other operands. It gains the axes that only the new operands have, and has no label
// or mark.
struct node *make_same(struct builder *builder, const struct node *node, struct node **args);

// Names a change after its node, as in flux_tl. If the node is marked to be materialized, so is the change.
struct node *name_change(struct derivation *derivation, struct node *change, const struct node *node,
                         const char *suffix);

struct scope *open_scope(struct derivation *derivation, const struct scope *parent, bool is_scan);
struct node *add_state(struct builder *builder, struct scope *scope, struct node_list *states, struct node *initial,
                       struct label label);

// Adds a copy of a node, which is never merged with an equal one. If the node is a state, a scan or a loop, the copy
// gets a new scope, which `scopes` records under the old one. That scope is nested in the copy of the enclosing scope
// if there is one, and otherwise in `outer`.
struct node *add_twin(struct derivation *derivation, struct map *scopes, const struct scope *outer, struct node *copy);

// Rewrites the part of the graph that these nodes depend on, and replaces each of them with its image.
void rewrite_from(struct derivation *derivation, struct node **nodes, int count, struct rewrite rewrite);

// solutions.c

// Solves the system of an OP_SOLVED, or its transpose, with a change as the right side.
struct node *solve_change(struct derivation *derivation, const struct scope *scope, const struct node *solved,
                          struct node *change, bool is_transposed);

// The slope of the residual d - A x of an OP_SOLVED by its nth operand.
struct node *residual_slope(struct builder *builder, struct node *solved, int n);

#endif
