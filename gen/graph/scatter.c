// The transpose of a read at computed indices. Each entry of the array gathers the terms of the points that read it, so
// no atomic operations are needed.
#include "graph/adjoints.h"

// The indices of a read, followed by its term.
struct reading_points {
  struct node *items[TD_MAX_RANK + 2];
};

// For each entry of the array: the term if the indices select that entry, and otherwise 0.
static struct node *where_read(struct builder *builder, const struct node *node, const struct reading_points *points) {
  struct node *is_read = NULL;
  dimension_set rest = node->over;
  for (int n = 0; n < node->arg_count - 1; n++, rest &= rest - 1) {
    struct node *own = rest ? make_ordinal(builder, builder->graph.dimensions[first_of(rest)])
                            : make_index(builder, AXIS_Z, indexed_by(node)->location.on[AXIS_Z]);
    struct node *index =
        node->is_trusted ? points->items[n] : make_pointwise(builder, OP_FLOOR, points->items[n], NULL, NULL);
    struct node *matches = make_binary(builder, OP_EQ, own, index);
    is_read = is_read ? make_binary(builder, OP_AND, is_read, matches) : matches;
  }
  return make_choice(builder, is_read, points->items[node->arg_count - 1], make_number(builder, 0));
}

// The value at one index of a dimension, or at one level if `dimension` is NULL.
static struct node *entry_of(struct builder *builder, struct node *value, const struct dimension *dimension,
                             struct node *index) {
  if (!dimension)
    return has_axis(value, AXIS_Z) ? make_at(builder, value, index) : value;
  const struct node pick = {.op = OP_PICK,
                            .over = set_of(dimension),
                            .is_trusted = true,
                            .arg_count = 2,
                            .args = (struct node *[]){index, value}};
  return value->dimensions & pick.over ? make_joined(builder, pick, 2) : value;
}

// If the reading points vary along the same dimension or levels that they index, each entry loops over those points.
static struct node *gather_readers(struct sweep *sweep, const struct scope *outer, const struct node *node,
                                   struct reading_points points) {
  struct builder *builder = sweep->builder;
  const struct node *term = points.items[node->arg_count - 1];
  const dimension_set shared = term->dimensions & node->over;
  if (!shared && !(node->op == OP_AT && has_axis(term, AXIS_Z)))
    return where_read(builder, node, &points);
  const struct dimension *dimension = shared ? builder->graph.dimensions[first_of(shared)] : NULL;
  struct node *zero = make_number(builder, 0), *one = make_number(builder, 1);
  struct node *count =
      dimension
          ? make_size(builder, dimension)
          : make_binary(builder, OP_ADD,
                        make_end(builder, make_index(builder, AXIS_Z, term->location.on[AXIS_Z]), SIDE_HIGH), one);
  struct scope *scope = open_scope(sweep->derivation, outer, false);
  scope->extra_work = arena_printf(builder->arena, "for %s, each entry looks at every point along %s",
                                   describe_place(sweep->derivation, "at", node), dimension ? dimension->name : "z");
  struct node_list states = {0};
  struct node *reader = add_state(builder, scope, &states, zero, (struct label){"reader", .rank = OPERATOR_RANK});
  for (int n = 0; n < node->arg_count; n++)
    points.items[n] = entry_of(builder, points.items[n], dimension, reader);
  struct node *part = gather_readers(sweep, scope, node, points);
  struct node *sum = add_state(builder, scope, &states, make_like(builder, zero, part),
                               (struct label){"gathered", .rank = OPERATOR_RANK});
  struct node *nexts[] = {make_binary(builder, OP_ADD, reader, one), make_binary(builder, OP_ADD, sum, part)};
  return make_result(builder, make_loop(builder, 2, states.items, nexts, count), 1);
}

struct node *scatter(struct sweep *sweep, const struct node *node, struct node *term) {
  if (same_location(indexed_by(node)->location, NOWHERE) && !same_location(node->location, NOWHERE))
    return refuse(sweep->derivation, "use jvp for each direction that matters, or wrap the array in frozen()",
                  "vjp cannot go into the array of %s, whose index varies over the grid",
                  describe_place(sweep->derivation, "at", node));
  struct reading_points points = {0};
  for (int n = 0; n < node->arg_count; n++)
    points.items[n] = n < node->arg_count - 1 ? node->args[n] : term;
  return gather_readers(sweep, sweep->scope, node, points);
}
