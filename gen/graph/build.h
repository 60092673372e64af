// Makes the nodes of a new graph. Each function works out its node's location and type from the operands, which must
// already be in that graph.
#ifndef TENDRIL_BUILD_H
#define TENDRIL_BUILD_H

#include "graph/graph.h"

struct builder {
  struct arena *arena;
  struct graph graph;
  bool merges;       // a node that equals an earlier one is that one
  struct map merged; // by what makes nodes equal

  // Given to the nodes that are made.
  const struct site *site;
  int birth;
  bool derives;
};

// A builder with no nodes yet, for the same kernel as `like`.
struct builder start_graph(struct arena *arena, const struct graph *like);

// Adds a copy of the node as it stands, with its own site and birth. Of merged nodes, the eldest gives those.
struct node *add_copy(struct builder *builder, const struct node *node);

// Adds a node of any kind, with the builder's site and birth.
struct node *make_node(struct builder *builder, struct node node);

// The same, but it lies where its first `count` operands do together.
struct node *make_joined(struct builder *builder, struct node node, int count);

// Equal numbers are always one node, which has no site. The number is not rounded.
struct node *make_number(struct builder *builder, double number);
struct node *make_truth(struct builder *builder, bool holds);
struct node *make_cell_count(struct builder *builder, enum axis axis); // of the whole grid

// A field, or a scalar if it lies nowhere and has no dimensions.
struct node *make_input(struct builder *builder, const char *name, struct location location, struct format format);
struct node *make_index(struct builder *builder, enum axis axis, char staggering);

// The operands that the operation does not take are NULL.
struct node *make_pointwise(struct builder *builder, enum op op, struct node *a, struct node *b, struct node *c);
struct node *make_binary(struct builder *builder, enum op op, struct node *a, struct node *b);

// As OP_WHERE, but the values may be tests.
struct node *make_choice(struct builder *builder, struct node *test, struct node *chosen, struct node *otherwise);

struct node *make_size(struct builder *builder, const struct dimension *dimension);
struct node *make_ordinal(struct builder *builder, const struct dimension *dimension);
struct node *make_at(struct builder *builder, struct node *value, struct node *level); // which is trusted

// Gives the value itself if it already lies there.
struct node *make_broadcast(struct builder *builder, struct node *value, struct location location);

// Likewise if it already has those dimensions.
struct node *make_spread(struct builder *builder, struct node *value, dimension_set dimensions);

// The value, repeated along the axes and dimensions that only the model has.
struct node *make_like(struct builder *builder, struct node *value, const struct node *model);
struct node *make_fold(struct builder *builder, struct node *value, const struct dimension *dimension, enum op fold);
struct node *make_shift(struct builder *builder, struct node *value, enum axis axis, int half_cells);

// `inner`, but for the one point nearest each wall. A wall whose piece is NULL has none.
struct node *make_piecewise(struct builder *builder, struct node *inner, enum axis axis, struct node *low,
                            struct node *high);

struct node *make_end(struct builder *builder, struct node *value, enum side side);
struct node *make_reduction(struct builder *builder, struct node *value, enum op fold);

// A scan or a loop is made in this order: its scope, its states, what they become, the group itself, and its results.

// `parent` is the innermost scope that the step's other operands belong to, or NULL.
struct scope *make_scope(struct builder *builder, const struct scope *parent, bool is_scan);

// The state lies where its initial value does.
struct node *make_state(struct builder *builder, const struct scope *scope, int member, struct node *initial,
                        struct label label);
struct node *make_scan(struct builder *builder, enum side start, int count, struct node *const *states,
                       struct node *const *nexts);
struct node *make_loop(struct builder *builder, int count, struct node *const *states, struct node *const *nexts,
                       struct node *turns);
struct node *make_result(struct builder *builder, struct node *group, int member);

// Gives the node the label, unless it has a better one. Returns the node.
struct node *offer_label(struct node *node, struct label label);

// Marks the node to be materialized, if the site is not NULL. A shift or a broadcast hands the mark to its operand.
// What is a field already, or is the same everywhere, takes none. Returns the node.
struct node *offer_mark(struct node *node, const struct site *site);

#endif
