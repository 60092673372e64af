// Makes the nodes of a new graph. Each function works out its node's location and type from the operands, which must
// already be in that graph.
#ifndef TENDRIL_BUILD_H
#define TENDRIL_BUILD_H

#include "graph/graph.h"

struct builder {
  struct arena *arena;
  struct graph graph;
  bool merges;       // making a node that equals an earlier one returns the earlier one
  struct map merged; // the nodes, keyed by all that makes two nodes equal

  // Each new node gets these as its site, birth and is_derived.
  const struct site *site;
  int birth;
  const struct origins *origins;
  bool derives;
};

// A builder with no nodes yet, for the same kernel as `like`.
struct builder start_graph(struct arena *arena, const struct graph *like);

// Adds a copy of the node as it stands, with its own site and birth. When nodes merge, the one that the script made
// first gives the site and the birth.
struct node *add_copy(struct builder *builder, const struct node *node);

// Adds a node of any kind, with the builder's site and birth.
struct node *make_node(struct builder *builder, struct node node);

// Works as make_node does, and sets the location to the joined locations of the first `count` operands.
struct node *make_joined(struct builder *builder, struct node node, int count);

// Equal numbers are always one node, which has no site. The number is not rounded to the kernel's precision.
struct node *make_number(struct builder *builder, double number);
struct node *make_truth(struct builder *builder, bool holds);
struct node *make_cell_count(struct builder *builder, enum axis axis); // the cells of the whole grid along the axis

// The input is a scalar if its location is NOWHERE and it has no dimensions, and otherwise a field.
struct node *make_input(struct builder *builder, const char *name, struct location location, struct format format);
struct node *make_index(struct builder *builder, enum axis axis, char staggering);

// Pass NULL for the operands that the operation does not take.
struct node *make_pointwise(struct builder *builder, enum op op, struct node *a, struct node *b, struct node *c);
struct node *make_binary(struct builder *builder, enum op op, struct node *a, struct node *b);

// Works as an OP_WHERE does, but the two values may also be tests.
struct node *make_choice(struct builder *builder, struct node *test, struct node *chosen, struct node *otherwise);

struct node *make_size(struct builder *builder, const struct dimension *dimension);
struct node *make_ordinal(struct builder *builder, const struct dimension *dimension);
// The level must be a whole number in range.
struct node *make_at(struct builder *builder, struct node *value, struct node *level);

// Repeats a value along more axes. Returns the value itself if it is already at that location.
struct node *make_broadcast(struct builder *builder, struct node *value, struct location location);

// Repeats a value along more dimensions. Returns the value itself if it already has them.
struct node *make_spread(struct builder *builder, struct node *value, dimension_set dimensions);

// Repeats a value along the axes and dimensions that `model` has and the value lacks.
struct node *make_like(struct builder *builder, struct node *value, const struct node *model);
struct node *make_fold(struct builder *builder, struct node *value, const struct dimension *dimension, enum op fold);
struct node *make_shift(struct builder *builder, struct node *value, enum axis axis, int half_cells);

// A node that equals `inner`, except at the one point nearest each wall. `low` or `high` may be NULL for no piece.
struct node *make_piecewise(struct builder *builder, struct node *inner, enum axis axis, struct node *low,
                            struct node *high);

struct node *make_end(struct builder *builder, struct node *value, enum side side);
struct node *make_reduction(struct builder *builder, struct node *value, enum op fold);

// Make a scan or a loop in this order: its scope, its states, their next values, the scan or loop itself, and its
// results.

// `parent` is the innermost scope that the other operands of the step or the body belong to, or NULL.
struct scope *make_scope(struct builder *builder, const struct scope *parent, bool is_scan);

// The state has the location of its initial value.
struct node *make_state(struct builder *builder, const struct scope *scope, int member, struct node *initial,
                        struct label label);
struct node *make_scan(struct builder *builder, enum side start, int count, struct node *const *states,
                       struct node *const *nexts);
struct node *make_loop(struct builder *builder, int count, struct node *const *states, struct node *const *nexts,
                       struct node *turns);
struct node *make_result(struct builder *builder, struct node *group, int member);

// Gives the node the label, unless it has a better one. Returns the node.
struct node *offer_label(struct node *node, struct label label);

// If the site is not NULL, marks the node to be materialized. A shift or a broadcast hands the mark on to its operand.
// An input, or a value that is the same everywhere, takes no mark. Returns the node.
struct node *offer_mark(struct node *node, const struct site *site);

#endif
