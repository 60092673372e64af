#include "graph/branches.h"

#include "graph/rewrite.h"

struct note {
  bool is_read;
  const struct node *owner; // the innermost branch that alone needs the node and may compute it; or NULL
  struct node *is_skipped;  // for a branch: the test, in the new graph, that a point skips it
};

struct filler {
  struct builder builder;
  const struct node **groups;
  struct note *notes; // by node
};

static bool is_branch(const struct node *node) { return last_turn_of(node) && equals_number(loop_count(node), 1); }

// Whether the node may be made to depend on the states of the branch. A scan or a loop may only if the script made it
// in the branch's body.
static bool can_move(const struct graph *graph, const struct node *node, const struct node *branch) {
  const struct scope *scope = node->own;
  while (scope && scope != branch->own)
    scope = scope->parent;
  const enum reading reading = reading_along(node, AXIS_Z);
  const bool crosses =
      node->arg_count && crossed_dimensions(node, node->arg_count - 1) & last_turn_of(branch)->dimensions;
  return !node->mark && !crosses && (scope || !node->own) && reading_along(node, AXIS_X) == READS_OWN_POINT &&
         reading_along(node, AXIS_Y) == READS_OWN_POINT &&
         (reading == READS_OWN_POINT ||
          (branch->needs_column && !(reading == READS_NEIGHBOUR && graph->has_halo[AXIS_Z])));
}

// Notes a reader with this owner. The node's owner becomes the innermost branch that encloses all its readers. A branch
// has a greater id than all the nodes that it owns.
static void add_reader(struct note *notes, const struct node *node, const struct node *owner) {
  struct note *note = &notes[node->id];
  const struct node *other = note->is_read ? note->owner : owner;
  while (owner && other && owner != other)
    owner->id < other->id ? (owner = notes[owner->id].owner) : (other = notes[other->id].owner);
  *note = (struct note){true, owner == other ? owner : NULL, NULL};
}

static void find_owners(struct filler *filler, const struct graph *graph) {
  struct note *notes = filler->notes;
  for (int n = 0; n < graph->output_count; n++)
    add_reader(notes, graph->outputs[n].node, NULL);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id], **owner = &notes[id].owner;
    while (*owner && !can_move(graph, node, *owner))
      *owner = notes[(*owner)->id].owner;
    for (int n = 0; n < node->arg_count; n++)
      add_reader(notes, node->args[n],
                 is_branch(node) && n >= state_count(node) && n < 2 * state_count(node) ? node : *owner);
  }
}

// Makes a node depend on the branch, unless an operand already does, by passing one operand through a choice. That
// operand must keep its location and its dimensions.
static void tie(struct builder *builder, struct node *node, const struct node *branch, struct node *is_skipped) {
  for (int n = 0; n < node->arg_count; n++)
    if (node->args[n]->carried >> branch->own->depth & 1)
      return;
  for (int n = 0; n < node->arg_count; n++) {
    struct node *operand = node->args[n];
    if (!is_test(operand) && !(is_skipped->dimensions & ~operand->dimensions) &&
        same_location(join_locations(is_skipped->location, operand->location), operand->location)) {
      node->args[n] = make_pointwise(builder, OP_WHERE, is_skipped, make_number(builder, 0), operand);
      return;
    }
  }
}

// The walk visits the states of a branch before its body, so `is_skipped` is made before it is needed.
static struct node *fill_node(void *pass, struct original original, struct node *copy) {
  struct filler *filler = pass;
  struct builder *builder = &filler->builder;
  const struct node *owner = filler->notes[original.node->id].owner, *group = filler->groups[original.node->id];
  if (owner && (is_pointwise(copy->op) || (copy->needs_column && !is_group(copy) && !is_indexing(copy))))
    tie(builder, copy, owner, filler->notes[owner->id].is_skipped);
  struct node *image = add_copy(builder, copy);
  if (group && last_turn_of(group) == original.node)
    filler->notes[group->id].is_skipped = make_pointwise(builder, OP_LE, image, make_number(builder, 0), NULL);
  return image;
}

struct graph fill_branches(struct arena *arena, const struct graph *graph) {
  bool has_any = false;
  for (int id = 0; id < graph->nodes.count; id++)
    has_any |= is_branch(graph->nodes.items[id]);
  if (!has_any)
    return *graph;
  struct arena scratch = {0};
  struct filler filler = {start_graph(&scratch, graph), groups_of_states(&scratch, graph),
                          NEW(&scratch, struct note, graph->nodes.count)};
  filler.builder.merges = true;
  find_owners(&filler, graph);
  rewrite_graph(&filler.builder, graph, (struct rewrite){.pass = &filler, .rule = fill_node});
  const struct graph result = prune_graph(arena, &filler.builder.graph);
  arena_release(&scratch);
  return result;
}
