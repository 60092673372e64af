#include "graph/simplify.h"

#include "graph/defined.h"
#include "graph/masks.h"
#include "graph/origins.h"
#include "graph/rewrite.h"

#include <math.h>

struct simplifier {
  struct builder builder;
  struct arena *arena; // which outlasts the builder's
  struct arithmetic arithmetic;
  bool **needed;      // from needed_pieces, or NULL to keep every piece
  struct map origins; // by id: the list of a node that others were merged into
};

// The value, broadcast to the location of the node that it replaces.
static struct node *in_place_of(struct builder *builder, const struct node *node, struct node *value) {
  const bool is_broadcast_elsewhere = value->op == OP_BROADCAST && !same_location(value->location, node->location);
  return make_broadcast(builder, is_broadcast_elsewhere ? value->args[0] : value, node->location);
}

static bool is_constant(const struct node *node, double value) {
  return node->op == OP_CONSTANT && node->constant == value && !signbit(node->constant) == !signbit(value);
}

// Dividing by a power of two rounds just as multiplying by its reciprocal does.
static bool has_exact_reciprocal(struct arithmetic arithmetic, const struct node *node) {
  int exponent;
  return node->op == OP_CONSTANT && fabs(frexp(node->constant, &exponent)) == 0.5 &&
         isfinite(rounded(arithmetic, 1 / node->constant));
}

// Chooses the operation for a division. A compiler would turn a division by a power of two into a product, and might
// then fuse that with a sum. So a reproducible kernel writes the product itself.
static void choose_division(struct builder *builder, struct arithmetic arithmetic, struct node *node) {
  if (!has_exact_reciprocal(arithmetic, node->args[1])) {
    node->op = arithmetic.reproducible ? OP_DIV : arithmetic.fast_division ? OP_FAST_DIV : node->op;
  } else if (arithmetic.reproducible) {
    node->op = OP_MUL;
    node->args[1] = make_number(builder, 1 / node->args[1]->constant);
  } else {
    node->op = OP_SCALE;
  }
}

// Writes chain(a, b) as a plain product, which a reproducible kernel needs for the reason given at choose_division.
static void expand_chain(struct builder *builder, struct node *node) {
  struct node *zero = make_number(builder, 0);
  node->op = OP_MUL;
  node->args[1] = make_choice(builder, make_binary(builder, OP_EQ, node->args[0], zero), zero, node->args[1]);
}

// The operand that equals the operation's result, as x does in x * 1; or NULL.
static struct node *identity(const struct node *node) {
  struct node *const *args = node->args;
  switch (node->op) {
  case OP_ADD:
  case OP_MUL: {
    const double neutral = node->op == OP_ADD ? -0.0 : 1;
    return is_constant(args[1], neutral) ? args[0] : is_constant(args[0], neutral) ? args[1] : NULL;
  }
  case OP_SUB:
  case OP_SCALE:
    return is_constant(args[1], node->op == OP_SCALE) ? args[0] : NULL;
  case OP_NEG:
  case OP_NOT:
    return args[0]->op == node->op ? args[0]->args[0] : NULL;
  case OP_MIN:
  case OP_MAX:
  case OP_AND:
  case OP_OR:
    return args[0] == args[1] ? args[0] : NULL;
  case OP_WHERE:
    return args[1] == args[2] || is_constant(args[0], 1) ? args[1] : is_constant(args[0], 0) ? args[2] : NULL;
  case OP_BROADCAST:
    return args[0];
  default:
    return NULL;
  }
}

static struct node *simplify_shift(struct builder *builder, struct node *node) {
  const struct node *inner = node->args[0];
  if (inner->op == OP_SHIFT && inner->axis == node->axis) {
    node->half_cells += inner->half_cells;
    node->args[0] = inner->args[0];
  } else if (inner->op == OP_BROADCAST && inner->args[0]->location.on[node->axis] == '-') {
    return in_place_of(builder, node, inner->args[0]);
  }
  return node->half_cells ? add_copy(builder, node) : node->args[0];
}

static struct node *simplify_piecewise(struct builder *builder, struct node *node, const bool *needed) {
  bool changes_anything = false;
  for (int n = 1; n < node->arg_count; n++) {
    const bool is_high = n > node->low_pieces;
    if (needed && !needed[n]) {
      node->args[n] = node->args[0];
      node->idle_pieces[is_high] |= UINT64_C(1) << (n - 1 - (is_high ? node->low_pieces : 0));
    }
    changes_anything |= node->args[n] != node->args[0];
  }
  return changes_anything ? add_copy(builder, node) : in_place_of(builder, node, node->args[0]);
}

// In where(t, where(t, a, b), c), the inner choice can only give a. Returns the arm, without such an inner choice.
static struct node *decided_arm(struct builder *builder, const struct node *choice, int arm) {
  struct node *inner = choice->args[arm];
  const bool is_decided = inner->op == OP_WHERE && inner->args[0] == choice->args[0] && !inner->mark &&
                          inner->args[arm]->dimensions == inner->dimensions;
  return is_decided ? in_place_of(builder, inner, inner->args[arm]) : inner;
}

static struct node *simplify_operation(struct builder *builder, struct arithmetic arithmetic, struct node *node) {
  if (node->op == OP_CONSTANT)
    node->constant = rounded(arithmetic, node->constant);
  if (node->op == OP_DIV || node->op == OP_FAST_DIV)
    choose_division(builder, arithmetic, node);
  if (node->op == OP_CHAIN && arithmetic.reproducible)
    expand_chain(builder, node);
  for (int arm = 1; arm <= 2 && node->op == OP_WHERE; arm++)
    node->args[arm] = decided_arm(builder, node, arm);
  struct node *same = identity(node);
  if (!same && node->op == OP_AND)
    same = joined_comparison(builder, node->args[0], node->args[1]);
  return same ? in_place_of(builder, node, same) : add_copy(builder, node);
}

// A node that an equal one was merged into takes on that one's origins.
static void add_origins(struct simplifier *simplifier, struct node *image, const struct node *node) {
  bool is_equal = image->op == node->op && node->origins && image->origins && image->origins != node->origins;
  for (int n = 0; n < node->arg_count; n++)
    is_equal &= image != node->args[n];
  if (!is_equal)
    return;
  struct origins **own = (struct origins **)map_at(&simplifier->origins, &image->id, sizeof image->id);
  if (!*own) {
    *own = arena_copy(simplifier->arena, &(struct origins){.origin = image->origins->origin}, sizeof **own);
    for (int n = 0; n < image->origins->count; n++)
      PUSH(simplifier->arena, *own, image->origins->items[n]);
  }
  for (int n = 0; n < node->origins->count; n++)
    PUSH(simplifier->arena, *own, node->origins->items[n]);
  image->origins = *own;
}

static struct node *simplify_node(void *pass, struct original original, struct node *node) {
  struct simplifier *simplifier = pass;
  struct builder *builder = &simplifier->builder;
  const bool *needed = simplifier->needed ? simplifier->needed[original.node->id] : NULL;
  node->mark = NULL;
  struct node *image = node->op == OP_SHIFT       ? simplify_shift(builder, node)
                       : node->op == OP_PIECEWISE ? simplify_piecewise(builder, node, needed)
                                                  : simplify_operation(builder, simplifier->arithmetic, node);
  if (node->op == OP_AND && image->op != OP_AND)
    label_extremes(simplifier->arena, image, node->label);
  // An operand that was dropped may have given the node some of its dimensions.
  add_origins(simplifier, image, node);
  image = make_spread(builder, image, original.node->dimensions);
  return offer_mark(offer_label(image, node->label), original.node->mark);
}

// A reproducible kernel stores every NaN as the same one.
static void store_one_nan(struct builder *builder) {
  for (int n = 0; n < builder->graph.output_count; n++) {
    struct output *output = &builder->graph.outputs[n];
    builder->site = output->site;
    builder->birth = output->node->birth;
    if (!output->total)
      output->node = make_pointwise(builder, OP_ONE_NAN, output->node, NULL, NULL);
  }
}

static struct graph rebuild(struct arena *arena, const struct graph *graph, struct arithmetic arithmetic,
                            bool **needed) {
  struct arena scratch = {0};
  struct simplifier simplifier = {start_graph(&scratch, graph), arena, arithmetic, needed, {.arena = &scratch}};
  simplifier.builder.merges = true;
  rewrite_graph(&simplifier.builder, graph, (struct rewrite){.pass = &simplifier, .rule = simplify_node});
  for (int id = 0; id < simplifier.builder.graph.nodes.count; id++)
    if (map_find(&simplifier.origins, &id, sizeof id))
      sort_origins(map_find(&simplifier.origins, &id, sizeof id));
  if (needed && arithmetic.reproducible)
    store_one_nan(&simplifier.builder);
  const struct graph result = prune_graph(arena, &simplifier.builder.graph);
  arena_release(&scratch);
  return result;
}

struct graph simplify(struct context *context, const struct graph *graph, const struct walls *walls,
                      struct arithmetic arithmetic) {
  const struct graph resolved = resolve_defined(&context->arena, graph, walls);
  // Equal nodes are merged first. Once two copies of a node had lost different wall pieces, they would no longer be
  // equal.
  const struct graph shared = rebuild(&context->arena, &resolved, arithmetic, NULL);
  return rebuild(&context->arena, &shared, arithmetic, needed_pieces(&context->arena, &shared, walls));
}
