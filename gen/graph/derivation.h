// Tangents and adjoints. Both add nodes to the script's graph, so they serve any kernel, and may be nested.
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
  bool is_interior;    // of a y: an adjoint ignores its undefined points
  bool is_reached;     // found, of an x: some y is made from it, if only through a test
};

struct operands {
  struct operand *items;
  int count, capacity;
};

struct node_list {
  struct node **items;
  int count, capacity;
};

// What is known of a node.
struct activity {
  bool is_varied;           // it changes with an x
  bool is_wanted;           // a y changes with it
  struct operand *variable; // the first x that it is or stands for, or NULL
  void *own;                // for the tangent or the adjoint
};

struct derivation {
  struct builder *builder; // which merges and derives
  struct context *context; // for warnings
  struct arena *scratch;
  const struct scope *scope; // the innermost that is open, or NULL
  struct operands ys, xs;
  bool is_adjoint;

  const char *refusal, *fix; // the first reason why there is no derivative, or NULL

  // From find_activity.
  struct node_list nodes; // that the ys are made from and that may depend on an x, each after its operands
  struct map activities;  // by node
  struct map groups;      // by scope
};

// Gives each y its tangent, which lies where it does, and has its undefined points.
void derive_tangents(struct derivation *derivation);

// Gives each x its cotangent. If that has an axis that x lacks, it is still to be summed along those.
void derive_cotangents(struct derivation *derivation);

// The sum of two values that are to be summed over the domain, and so may lie apart.
struct node *add_summands(struct builder *builder, struct node *a, struct node *b);

// The value where it is defined, and else 0. It demands of the walls what an interior() would.
struct node *make_interior_summand(struct builder *builder, struct node *value);

// The rest is for those functions' files.

// The xs that vary and the ys that are wanted are those with a change, or all of them.
void find_activity(struct derivation *derivation, bool varies_all, bool wants_all);
struct activity *activity_of(struct derivation *derivation, const struct node *node);
bool is_active(struct derivation *derivation, const struct node *node);

// The scan or the loop of a scope that is closed; else NULL.
struct node *group_of(const struct derivation *derivation, const struct scope *scope);

// Records the first refusal. Gives NULL, for the caller to return.
struct node *refuse(struct derivation *derivation, const char *fix, const char *format, ...) PRINTF_LIKE(3);

// Such as "gamma on line 3 of warm.lua".
const char *describe_place(struct derivation *derivation, const char *what, const struct node *node);

// chain(change, the slope of a pointwise node by its nth operand), or a refusal.
struct node *through_slope(struct derivation *derivation, struct node *node, int n, struct node *change);

// For a minimum or a maximum along z or a dimension: the test that an operand's point is the extreme, and the share of
// each such point.
struct node *test_tie(struct builder *builder, struct node *extreme, struct node **share);

// The same operation, of other operands and at their location. It has no label or mark.
struct node *make_same(struct builder *builder, const struct node *node, struct node **args);

// Names a change after its node, as in flux_tl, and has it materialized if that is.
struct node *name_change(struct derivation *derivation, struct node *change, const struct node *node,
                         const char *suffix);

struct scope *open_scope(struct derivation *derivation, const struct scope *parent, bool is_scan);
struct node *add_state(struct builder *builder, struct scope *scope, struct node_list *states, struct node *initial,
                       struct label label);

// Adds a copy of a state, a scan or a loop, or of any other node, that is never merged. A state or a group gets the
// image of its scope, from a map by the old scope. A new image is nested in that of the group's own scope, or else in
// `outer`.
struct node *add_twin(struct derivation *derivation, struct map *scopes, const struct scope *outer, struct node *copy);

// Walks the graph from these nodes.
void rewrite_from(struct derivation *derivation, struct node **nodes, int count, struct rewrite rewrite);

// solutions.c

// The solution of an OP_SOLVED's system, or of its transpose, for a change of the right side.
struct node *solve_change(struct derivation *derivation, const struct scope *scope, const struct node *solved,
                          struct node *change, bool is_transposed);

// The slope of its residual by its nth operand: that by d is 1.
struct node *residual_slope(struct builder *builder, struct node *solved, int n);

#endif
