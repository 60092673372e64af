#include "graph/bands.h"

#include "graph/rewrite.h"
#include "graph/slopes.h"
#include "graph/terms.h"

#include <math.h>

// The level of the seed that a band is for. `near` counts it from the node's own point. Inside a wall piece, `fixed`
// also counts it from the wall.
struct wanted {
  struct level near, fixed;
};

struct splitter {
  struct builder *builder;
  const struct terms *terms;
  LIST(struct wanted) variants; // variant 0 is for the roots that roots_of makes
  struct map numbers;           // from a struct wanted to the number of its variant
  struct map scopes;            // the copy of a loop's scope for a variant
};

static int variant_for(struct splitter *splitter, struct wanted wanted) {
  struct arena *arena = splitter->terms->arena;
  int **number = (int **)map_at(&splitter->numbers, &wanted, sizeof wanted);
  if (!*number) {
    *number = arena_copy(arena, &splitter->variants.count, sizeof(int));
    PUSH(arena, &splitter->variants, wanted);
  }
  return **number;
}

static bool reads_from_wall(const struct dependence *dependence) {
  for (int t = 0; t < dependence->terms.count; t++)
    if (dependence->terms.items[t]->level.origin != FROM_OWN_POINT)
      return true;
  return false;
}

static struct wanted wanted_of_operand(const struct terms *terms, const struct node *node, int n,
                                       struct wanted wanted) {
  const struct level point = fixed_point_of(terms, node, n);
  if (node->op == OP_END)
    wanted.near.half_cells = wanted.fixed.half_cells - point.half_cells;
  else if (point.origin != FROM_OWN_POINT)
    wanted.fixed = (struct level){point.origin, point.half_cells + wanted.near.half_cells};
  else if (node->op == OP_SHIFT && node->axis == AXIS_Z)
    wanted.near.half_cells -= node->half_cells;
  const struct node *operand = node->args[n];
  if (!reads_from_wall(dependence_of(terms, operand)) && !is_affected_scope(terms, operand->scope))
    wanted.fixed = (struct level){FROM_OWN_POINT, 0}; // so the pieces share their work with the other points
  return wanted;
}

// Whether the node's band for that level is 0. A loop is copied whole, so its states are never dropped, and its nodes
// that read no level of the seed keep their ordinary values.
static bool is_zero_for(const struct terms *terms, const struct node *node, struct wanted wanted) {
  return dependence_of(terms, node)->terms.count && node->op != OP_STATE && !is_group(node) &&
         !reads_level(terms, node, wanted.near) &&
         !(wanted.fixed.origin != FROM_OWN_POINT && reads_level(terms, node, wanted.fixed));
}

static int operand_variant(void *pass, struct original reader, int n) {
  struct splitter *splitter = pass;
  const struct node *operand = reader.node->args[n];
  if (!dependence_of(splitter->terms, operand)->is_affected)
    return LEFT_OUT;
  const struct wanted wanted =
      reader.variant ? wanted_of_operand(splitter->terms, reader.node, n, splitter->variants.items[reader.variant])
                     : (struct wanted){{FROM_OWN_POINT, reader.node->half_cells}, {FROM_OWN_POINT, 0}};
  return is_zero_for(splitter->terms, operand, wanted) ? LEFT_OUT : variant_for(splitter, wanted);
}

static const struct scope *copy_of_scope(struct splitter *splitter, const struct scope *scope, int variant) {
  if (!is_affected_scope(splitter->terms, scope))
    return scope;
  const uintptr_t key[] = {(uintptr_t)scope, (uintptr_t)variant};
  void **known = map_at(&splitter->scopes, key, sizeof key);
  if (!*known) {
    struct scope *copy = make_scope(splitter->builder, copy_of_scope(splitter, scope->parent, variant), scope->is_scan);
    copy->dimensions = scope->dimensions, copy->extra_work = scope->extra_work;
    *known = copy;
  }
  return *known;
}

// Weights may add up to 0, as those of a cell's own value do in a centered difference.
static bool has_cancelled(const struct terms *terms, const struct node *node, const struct node *copy) {
  for (int n = 0; n < node->arg_count; n++)
    if (dependence_of(terms, node->args[n])->terms.count && !equals_number(copy->args[n], 0))
      return false;
  return node->op != OP_STATE;
}

// Removes the constant factor from a band, and returns it. The factors of a run of operations can then be applied once,
// at its end.
static double take_factor(struct builder *builder, struct node **band) {
  struct node *node = *band;
  if (node->op == OP_CONSTANT && node->constant != 0) {
    *band = make_number(builder, 1);
    return node->constant;
  }
  if (!node->is_derived || (node->op != OP_NEG && (node->op != OP_CHAIN || node->args[1]->op != OP_CONSTANT)))
    return 1;
  *band = node->args[0];
  return (node->op == OP_NEG ? -1 : node->args[1]->constant) * take_factor(builder, band);
}

static struct node *times(struct builder *builder, struct node *band, double factor) {
  band = apply_slope(builder, band, make_number(builder, fabs(factor)));
  return factor < 0 ? negate_change(builder, band) : band;
}

static struct node *sum_of_bands(struct builder *builder, struct node *a, struct node *b) {
  struct node *first = a, *second = b;
  const double factor = take_factor(builder, &first), other = take_factor(builder, &second);
  if (fabs(factor) != fabs(other))
    return add_changes(builder, a, b);
  return times(builder, add_changes(builder, first, factor == other ? second : negate_change(builder, second)), factor);
}

// The bands start from ones and zeros, so most operations near the seed fall away. NULL is 0.
static struct node *band_of_pointwise(struct builder *builder, const struct node *copy) {
  struct node *const *args = copy->args;
  switch (copy->op) {
  case OP_ADD:
    return sum_of_bands(builder, args[0], args[1]);
  case OP_SUB:
    return sum_of_bands(builder, args[0], or_zero(builder, negate_change(builder, args[1])));
  case OP_NEG:
    return negate_change(builder, args[0]);
  case OP_CHAIN: {
    struct node *change = args[0];
    const double factor = take_factor(builder, &change);
    return times(builder, apply_slope(builder, change, args[1]), factor);
  }
  case OP_WHERE:
    return choose_change(builder, args[0], args[1], args[2]);
  default:
    return make_joined(builder, *copy, copy->arg_count);
  }
}

// Makes one band of a node. The band may lack some of the node's axes, dimensions and undefined points.
static struct node *band_of_node(void *pass, struct original original, struct node *copy) {
  struct splitter *splitter = pass;
  struct builder *builder = splitter->builder;
  const struct terms *terms = splitter->terms;
  const struct node *node = original.node;
  if (node == terms->seed)
    return make_number(builder, 1);
  for (int n = 0; n < node->arg_count; n++)
    if (!copy->args[n])
      copy->args[n] = dependence_of(terms, node->args[n])->is_affected ? make_number(builder, 0) : node->args[n];
  if (!original.variant)
    return copy->args[0];
  copy->own = copy_of_scope(splitter, node->own, original.variant);
  if (!dependence_of(terms, node)->terms.count)
    return graph_add(builder->arena, &builder->graph, copy);
  if (has_cancelled(terms, node, copy))
    return make_number(builder, 0);
  if (is_pointwise(node->op)) {
    struct node *band = or_zero(builder, band_of_pointwise(builder, copy));
    return band->id >= terms->node_count && band->arg_count ? offer_label(band, node->label) : band;
  }
  if (node->op == OP_BROADCAST || (node->op == OP_SHIFT && copy->args[0]->op == OP_CONSTANT))
    return copy->args[0];
  const double factor = node->op == OP_SHIFT ? take_factor(builder, &copy->args[0]) : 1;
  for (int n = 0; n < node->arg_count && node->op != OP_RESULT; n++)
    copy->args[n] = make_like(builder, copy->args[n], node->args[n]);
  if (node->op == OP_DEFINED_OR)
    copy->args[0] = make_probed(builder, copy->args[0], node->args[0]);
  return factor == 1 ? add_copy(builder, copy) : or_zero(builder, times(builder, add_copy(builder, copy), factor));
}

static struct bands find_obstacle(const struct terms *terms, struct node *const *values, int count) {
  for (int row = 0; row < count; row++) {
    const struct dependence *dependence = dependence_of(terms, values[row]);
    if (dependence->obstacle)
      return (struct bands){.obstructed_row = row, dependence->obstacle, dependence->obstacle_kind};
    for (int t = 0; t < dependence->terms.count; t++)
      if (dependence->terms.items[t]->level.origin != FROM_OWN_POINT)
        return (struct bands){.obstructed_row = row, dependence->terms.items[t]->end, END_OBSTACLE};
  }
  return (struct bands){0};
}

// The one operand that reads the seed, or NULL.
static const struct node *sole_source(const struct terms *terms, const struct node *node) {
  const struct node *source = NULL;
  int count = 0;
  for (int n = 0; n < node->arg_count; n++)
    if (dependence_of(terms, node->args[n])->terms.count)
      source = node->args[n], count++;
  return count == 1 ? source : NULL;
}

// Whether a condition sets the value on that wall, whatever the seed is. In a column of one point the other wall's
// piece may apply, so that must not read the seed either.
static bool is_held(const struct terms *terms, const struct node *value, enum side side) {
  while (value && (is_pointwise(value->op) || value->op == OP_BROADCAST))
    value = sole_source(terms, value);
  if (!value || value->op != OP_PIECEWISE || value->axis != AXIS_Z || !piece_count(value, side))
    return false;
  const struct node *opposite = piece(value, piece_count(value, other_side(side)) ? other_side(side) : side, 0);
  return !dependence_of(terms, piece(value, side, 0))->terms.count && !dependence_of(terms, opposite)->terms.count;
}

// Makes a root for each band, from which the rewriter starts. A root's `member` is its row, and its `half_cells` is its
// distance.
static struct graph roots_of(const struct terms *terms, struct node *const *values, int count) {
  LIST(struct output) roots = {0};
  for (int row = 0; row < count; row++) {
    const struct dependence *dependence = dependence_of(terms, values[row]);
    for (int t = 0; t < dependence->terms.count; t++) {
      const struct term *term = dependence->terms.items[t];
      const struct node root = {.op = OP_BROADCAST,
                                .member = row,
                                .half_cells = term->level.half_cells,
                                .arg_count = 1,
                                .args = (struct node **)&values[row]};
      if (term->is_served)
        PUSH(terms->arena, &roots, (struct output){.node = arena_copy(terms->arena, &root, sizeof root)});
    }
  }
  return with_outputs(terms->graph, roots.items, roots.count);
}

struct bands split_bands(struct builder *builder, const struct node *seed, struct node *const *values, int count) {
  struct arena scratch = {0};
  const struct terms terms = find_terms(&scratch, &builder->graph, seed);
  struct bands bands = find_obstacle(&terms, values, count);
  const struct graph roots = roots_of(&terms, values, bands.obstacle ? 0 : count);
  struct splitter splitter = {builder, &terms, .numbers.arena = &scratch, .scopes.arena = &scratch};
  PUSH(&scratch, &splitter.variants, (struct wanted){0});
  rewrite_graph(builder, &roots, (struct rewrite){&splitter, band_of_node, operand_variant});
  for (int n = 0; n < roots.output_count; n++) {
    const struct node *root = roots.outputs[n].node;
    struct node *value = root->args[0], *entry = builder->graph.outputs[n].node;
    builder->site = value->site, builder->birth = value->birth;
    if (!equals_number(entry, 0))
      PUSH(builder->arena, &bands.list,
           (struct band){root->member, root->half_cells, make_probed(builder, entry, value)});
  }
  bands.is_held = arena_alloc(builder->arena, (size_t)count, sizeof *bands.is_held);
  for (int row = 0; row < count; row++)
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
      bands.is_held[row][side] = !dependence_of(&terms, values[row])->terms.count || is_held(&terms, values[row], side);
  arena_release(&scratch);
  return bands;
}
