#include "graph/views.h"

enum { MOST_GATHERED_COST = 40 }; // in instructions: one function such as exp, and a little more

struct view with_index(struct view view, int dimension, struct node *index) {
  const int place = place_among(view.dimensions, dimension);
  if (!(view.dimensions >> dimension & 1))
    memmove(&view.indices[place + 1], &view.indices[place],
            (size_t)(count_of(view.dimensions) - place) * sizeof(struct node *));
  view.dimensions |= UINT64_C(1) << dimension;
  view.indices[place] = index;
  return view;
}

struct view view_for(const struct node *node, struct view view) {
  struct view own = {.level = node->location.on[AXIS_Z] == '-' ? NULL : view.level, .instance = view.instance};
  FOR_EACH_DIMENSION (number, view.dimensions & node->dimensions) {
    own = with_index(own, number, index_in(&view, number));
  }
  FOR_EACH_AXIS (axis) {
    own.half_cells[axis] = node->location.on[axis] == '-' ? 0 : view.half_cells[axis];
  }
  while (own.instance && own.instance->original != node->scope)
    own.instance = own.instance->view.instance;
  return own;
}

struct location place_in_view(const struct node *node, const struct view *view) {
  struct location place = node->location;
  FOR_EACH_AXIS (axis) {
    place = shifted_location(place, axis, view->half_cells[axis]);
  }
  if (view->level)
    place = join_locations(moved_to(place, AXIS_Z, '-'), view->level->location);
  for (int n = 0; n < count_of(view->dimensions); n++)
    place = join_locations(place, view->indices[n]->location);
  return place;
}

static const struct scope *inner_of(const struct scope *a, const struct scope *b) {
  return !a || (b && b->depth > a->depth) ? b : a;
}

const struct scope *scope_of_view(const struct view *view) {
  const struct scope *scope =
      inner_of(view->instance ? view->instance->scope : NULL, view->level ? view->level->scope : NULL);
  for (int n = 0; n < count_of(view->dimensions); n++)
    scope = inner_of(scope, view->indices[n]->scope);
  return scope;
}

// Whether an input is updated in place. Such a field may be read at other levels only through a buffer.
static bool is_stored_too(const struct graph *graph, const struct node *input) {
  for (int n = 0; n < graph->output_count; n++)
    if (equal(graph->outputs[n].name, input->input->name))
      return true;
  return false;
}

const bool *find_gatherable(struct arena *arena, const struct graph *graph) {
  bool *is_gatherable = NEW(arena, bool, graph->nodes.count);
  int *cost = NEW(arena, int, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    const bool is_local =
        node->op == OP_INPUT ? !is_stored_too(graph, node)
        : node->op == OP_SHIFT || node->op == OP_PIECEWISE
            ? node->axis != AXIS_Z
            : is_pointwise(node->op) || node->op == OP_BROADCAST || node->op == OP_PICK || node->op == OP_INDEX;
    cost[id] = !is_local ? MOST_GATHERED_COST + 1 : is_pointwise(node->op) ? op_cost(node->op) : 1;
    for (int n = 0; n < node->arg_count; n++)
      if (node->args[n]->location.on[AXIS_Z] != '-')
        cost[id] = min_int(cost[id] + cost[node->args[n]->id], MOST_GATHERED_COST + 1);
    is_gatherable[id] = cost[id] <= MOST_GATHERED_COST;
  }
  return is_gatherable;
}

// Whether an index of the view varies over the grid. Such an index is known only at its reader's point, so the value
// that it selects cannot be computed elsewhere and shifted there.
static bool has_varying_index(const struct view *view) {
  for (int n = 0; n < COUNT_OF(view->indices) && view->indices[n]; n++)
    if (!same_location(view->indices[n]->location, NOWHERE))
      return true;
  return false;
}

// Whether an index from a loop forbids a shift along the axis. A value in a loop exists only in its own column, and
// only at its own level unless the loop takes whole columns. Even then it does not exist in a halo.
static bool confines(const struct graph *graph, const struct view *view, enum axis axis) {
  for (int n = 0; n < COUNT_OF(view->indices) && view->indices[n]; n++) {
    const struct scope *scope = view->indices[n]->scope;
    if (scope && (axis != AXIS_Z || !scope->takes_columns || graph->has_halo[AXIS_Z]))
      return true;
  }
  return false;
}

// Whether all the levels of the node are computed together.
static bool is_whole_column(const struct node *node) {
  const struct node *source = node->op == OP_RESULT ? node->args[0] : node;
  return node->op == OP_STATE ||
         (source->op == OP_LOOP ? source->own->takes_columns || (!source->own->folded && source->needs_column)
                                : source->op != OP_AT && source->needs_column);
}

struct division_of_view divide_view(const struct graph *graph, const bool *is_gatherable, const struct node *node,
                                    struct view view) {
  struct division_of_view division = {view_for(node, view), {0}, NULL};
  struct view *inner = &division.inner;
  const bool varies = has_varying_index(inner);
  if (inner->level && !varies && !is_gatherable[node->id]) {
    division.level = inner->level;
    inner->level = NULL;
  }
  const struct view base = inner->instance ? view_for(node, inner->instance->view) : (struct view){0};
  FOR_EACH_AXIS (axis) {
    const bool goes_on = confines(graph, inner, axis) && !(axis == AXIS_Z && is_whole_column(node));
    if (!goes_on && !varies && !inner->level) {
      division.half_cells[axis] = inner->half_cells[axis] - base.half_cells[axis];
      inner->half_cells[axis] = base.half_cells[axis];
    }
  }
  return division;
}
