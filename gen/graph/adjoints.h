// The types and functions that the adjoint's files share, grouped by the file that defines them.
//
// The reverse sweep visits nodes from the last to the first. Each node hands its cotangent on to its operands, as
// *terms* of their cotangents. A term has all the axes and dimensions of its node. If it has more, it is still to be
// summed along those. A term is 0 wherever its node is undefined, and chain keeps it 0, although the analysis of walls
// may count the term as undefined there too.
#ifndef TENDRIL_ADJOINTS_H
#define TENDRIL_ADJOINTS_H

#include "graph/derivation.h"

// How many levels at each end of a column a term can be nonzero at.
struct support {
  int depth[2];
};

// How many points beyond each end of the domain a term can be nonzero at, if the axis has a halo.
struct overhang {
  int beyond[AXIS_COUNT][2];
};

struct adjoint {
  struct derivation *derivation;
  int first_id;                    // the id of the first node that the adjoint makes
  LIST(struct support) supports;   // one for each node from first_id on, filled as needed
  LIST(struct overhang) overhangs; // one for each node from first_id on, filled as needed
  unsigned folded_axes;            // a bit for each axis along which a sum has taken in an overhang
};

// The terms that a sweep of a body has for a node outside it.
struct export {
  struct node *node;
  struct node_list terms;
};

// The reverse sweep of the whole graph, or of the body of a scan or a loop.
struct sweep {
  struct adjoint *adjoint;
  struct derivation *derivation;
  struct builder *builder;
  const struct scope *scope; // the scope in which the sweep makes its nodes
  dimension_set carried;     // the dimensions of the cotangents that this scope and those around it carry
  bool is_body;
  LIST(struct export *) exports;
  struct map exported; // the same exports, by node
};

struct cotangent {
  const struct sweep *sweep; // for a node in a body: the sweep that visits the node
  struct node_list terms;
  struct node_list *of_members; // for a scan or a loop: the terms of each of its results
  struct node *alias;           // an equal and earlier node, which takes this node's terms
};

// adjoints.c

struct cotangent *cotangent_of(struct derivation *derivation, const struct node *node);

// Gives the node a term, if it is active and the term is not NULL.
void hand_to(struct sweep *sweep, struct node *node, struct node *term);

// Hands one term of a node on to its operands. The node must not be a state, a scan or a loop.
void transpose(struct sweep *sweep, struct node *node, struct node *term);
void run_sweep(struct sweep *sweep, struct node_list nodes);

// cotangents.c

// Adds up the terms that have the same location and the same dimensions.
struct node_list merge_terms(struct sweep *sweep, struct node_list terms);

// Merges the terms of a node, and sums them along the dimensions that the node lacks, and along z if it lacks z. It
// does not sum along x or y, or along the sweep's carried dimensions; nor along z if `keeps_levels` is set.
struct node_list settle_terms(struct sweep *sweep, const struct node *node, struct node_list terms, bool keeps_levels);

// The location with the fewest points to which move_summand can move values from both a and b.
struct location common_location(struct location a, struct location b);

// Moves a term to that location and those dimensions. Its sum along the axes and dimensions that change stays the same.
struct node *move_summand(struct builder *builder, struct node *term, struct location location,
                          dimension_set dimensions);

// overhang.c

// The value inside the domain, and 0 in a halo along the axis. `staggering` is the value's letter for that axis.
struct node *keep_to_domain(struct builder *builder, struct node *value, enum axis axis, char staggering);

// Adds the part of a term that lies in the halo to its end points, and zeroes the halo. So the sum along the axis stays
// the same.
struct node *fold_overhang(struct adjoint *adjoint, struct node *term, enum axis axis);

// reversal.c

void reverse_group(struct sweep *sweep, struct node *group);

// scatter.c

// The term for the array that an OP_PICK or an OP_AT reads.
struct node *scatter(struct sweep *sweep, const struct node *node, struct node *term);

#endif
