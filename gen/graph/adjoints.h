// What the files of the adjoint share, by the file that defines it.
//
// A sweep visits nodes from the last to the first, and each hands its cotangent on to its operands as *terms*. A term
// has all the axes and dimensions of its node. If it has more, it is still to be summed along those. It is 0 wherever
// its node is undefined, and stays so through chain, although it may count as undefined there itself.
#ifndef TENDRIL_ADJOINTS_H
#define TENDRIL_ADJOINTS_H

#include "graph/derivation.h"

// How many levels at each end of a column can be other than 0.
struct support {
  int depth[2];
};

// How many points beyond each end of the domain can be other than 0, if the axis has a halo.
struct overhang {
  int beyond[AXIS_COUNT][2];
};

struct adjoint {
  struct derivation *derivation;
  int first_id;                    // the id of the first node that the adjoint makes
  LIST(struct support) supports;   // one for each node from first_id on, filled as needed
  LIST(struct overhang) overhangs; // one for each node from first_id on, filled as needed
  unsigned folded_axes;            // a bit for each along which a sum has taken in an overhang
};

// The terms that a sweep of a body has for a node outside it.
struct export {
  struct node *node;
  struct node_list terms;
};

// That of the whole graph, or of the body of a scan or a loop.
struct sweep {
  struct adjoint *adjoint;
  struct derivation *derivation;
  struct builder *builder;
  const struct scope *scope; // in which it makes nodes
  dimension_set carried;     // the dimensions of the cotangents that this scope and those around it carry
  bool is_body;
  LIST(struct export *) exports;
  struct map exported; // those, by node
};

struct cotangent {
  const struct sweep *sweep; // of a node of a body: the one that visits it
  struct node_list terms;
  struct node_list *of_members; // of a group: the cotangents of its results
  struct node *alias;           // an equal and earlier node, which takes its terms
};

// adjoints.c

struct cotangent *cotangent_of(struct derivation *derivation, const struct node *node);

// Gives the node a term, if it is active and the term is not NULL.
void hand_to(struct sweep *sweep, struct node *node, struct node *term);

// Hands one term of a node on to its operands. The node is no state, scan or loop.
void transpose(struct sweep *sweep, struct node *node, struct node *term);
void run_sweep(struct sweep *sweep, struct node_list nodes);

// cotangents.c

// One term for each location and set of dimensions that the terms have.
struct node_list merge_terms(struct sweep *sweep, struct node_list terms);

// Merges the terms of a node, and sums them along the dimensions and the levels that it lacks. It leaves the sums along
// x and y, and those along the sweep's carried dimensions. It also leaves the levels if it is told to.
struct node_list settle_terms(struct sweep *sweep, const struct node *node, struct node_list terms, bool keeps_levels);

// The least location to which values at both can be moved.
struct location common_location(struct location a, struct location b);

// A value at that location and with those dimensions, whose sum along the ones that change is that of the term.
struct node *move_summand(struct builder *builder, struct node *term, struct location location,
                          dimension_set dimensions);

// overhang.c

// The value at that staggering, but 0 in a halo along the axis.
struct node *keep_to_domain(struct builder *builder, struct node *value, enum axis axis, char staggering);

// A term with the same sum along the axis, which is 0 in a halo.
struct node *fold_overhang(struct adjoint *adjoint, struct node *term, enum axis axis);

// reversal.c

void reverse_group(struct sweep *sweep, struct node *group);

// scatter.c

// The term of what an OP_PICK or an OP_AT reads.
struct node *scatter(struct sweep *sweep, const struct node *node, struct node *term);

#endif
