// Reductions over the domain, which can only be outputs. Domain sums may also be added to one another, and scaled.
#include "graph/derivation.h"
#include "script/state.h"

// total(f, fold [, location]), where f may be an interior()
static int total(lua_State *L) {
  const struct handle *given = to_handle(L, 1);
  const bool interior = given && given->interior && !given->total && !given->format;
  const enum op fold = check_fold(L, 2);
  const char *name = arena_printf(state_of(L)->arena, "domain_%s", lua_tostring(L, 2));
  struct node *value =
      interior ? given->node : check_node(L, 1, arena_printf(state_of(L)->arena, "argument 1 of %s", name));
  const struct location kept = lua_isnoneornil(L, 3) ? NOWHERE : check_location(L, 3, name);
  if (!fits_location(kept, value->location))
    fail(L, "name the axes to keep with the letters that the value has, and write - for those to sum along",
         "%s cannot give a sum at \"%s\" of a value at \"%s\"", name, kept.on, value->location.on);
  push_node(L, value);
  *to_handle(L, -1) = (struct handle){.node = value,
                                      .interior = interior,
                                      .total = fold == OP_ADD   ? TOTAL_SUM
                                               : fold == OP_MIN ? TOTAL_MIN
                                                                : TOTAL_MAX,
                                      .kept = kept};
  return 1;
}

static void add_totals(lua_State *L, enum op op) {
  const struct handle a = *to_handle(L, 1), b = *to_handle(L, 2);
  if (!same_location(a.kept, b.kept) || a.node->dimensions != b.node->dimensions)
    fail(L, "make each an output of its own",
         "a domain sum at \"%s\", whose dimensions are %s, cannot be added to one at \"%s\", whose dimensions are %s",
         a.kept.on, describe_dimensions(L, a.node->dimensions), b.kept.on, describe_dimensions(L, b.node->dimensions));
  struct builder builder = open_builder(L);
  struct node *first = a.interior ? make_interior_summand(&builder, a.node) : a.node;
  struct node *second = b.interior ? make_interior_summand(&builder, b.node) : b.node;
  struct node *sum =
      add_summands(&builder, first, op == OP_SUB ? make_pointwise(&builder, OP_NEG, second, NULL, NULL) : second);
  close_builder(L, &builder, "the sum");
  struct handle *result = push_derived(L, sum);
  result->total = TOTAL_SUM, result->kept = a.kept;
}

// Scales a domain sum, by multiplying or dividing each of its terms.
static void scale_total(lua_State *L, enum op op, int index) {
  const struct handle sum = *to_handle(L, index);
  struct node *args[] = {sum.node, op == OP_NEG ? NULL : check_node(L, 3 - index, "a factor")};
  push_node(
      L, add_node(L, (struct node){.op = op, .location = sum.node->location, .arg_count = op_arity(op), .args = args}));
  struct handle *result = to_handle(L, -1);
  result->interior = sum.interior, result->total = TOTAL_SUM, result->kept = sum.kept;
}

static bool is_sum(lua_State *L, int index) {
  const struct handle *handle = to_handle(L, index);
  return handle && handle->total == TOTAL_SUM && !handle->format;
}

static bool is_factor(lua_State *L, int index) {
  const struct handle *handle = to_handle(L, index);
  const struct node *node = handle && !handle->total ? handle->node : NULL;
  return node ? same_location(node->location, NOWHERE) && !node->dimensions && !node->has_heights && !is_test(node)
              : lua_type(L, index) == LUA_TNUMBER;
}

bool combine_totals(lua_State *L, enum op op) {
  if ((op == OP_ADD || op == OP_SUB) && is_sum(L, 1) && is_sum(L, 2))
    add_totals(L, op);
  else if (is_sum(L, 1) && (op == OP_NEG || ((op == OP_MUL || op == OP_DIV) && is_factor(L, 2))))
    scale_total(L, op, 1);
  else if (op == OP_MUL && is_sum(L, 2) && is_factor(L, 1))
    scale_total(L, op, 2);
  else
    return false;
  return true;
}

// If the heights are a field, a value that depends on them has x and y too, although its location may not say so yet.
void keep_axes(lua_State *L, struct output *output, struct location kept) {
  FOR_EACH_AXIS (axis) {
    output->kept |= (unsigned)(kept.on[axis] != '-') << axis;
  }
  struct node *value = output->node;
  if (!output->kept || (value->has_heights && !(has_axis(value, AXIS_X) && has_axis(value, AXIS_Y))) ||
      !same_location(moved_to(value->location, AXIS_Z, kept.on[AXIS_Z]), kept))
    return;
  struct builder builder = open_builder(L);
  value = output->interior ? make_interior_summand(&builder, value) : value;
  output->node = same_location(value->location, kept) ? value : make_reduction(&builder, value, OP_ADD);
  output->total = TOTAL_NONE, output->kept = 0, output->interior = false;
  close_builder(L, &builder, "domain_sum");
}

void open_totals(lua_State *L) {
  lua_pushcfunction(L, total);
  lua_setfield(L, -2, "total");
}
