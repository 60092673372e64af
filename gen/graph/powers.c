#include "graph/powers.h"

#include "graph/rewrite.h"

#include <math.h>

// The greatest exponent that becomes products. Their rounding error grows with the exponent, whatever the base.
enum { GREATEST_PRODUCT = 32 };

struct expander {
  struct builder builder;
  double *numbers; // by old node: its value in the kernel's precision if it is a constant, and otherwise NaN
};

static struct node *unary(struct builder *builder, enum op op, struct node *a) {
  return make_pointwise(builder, op, a, NULL, NULL);
}

static struct node *exp_of_product(struct builder *builder, struct node *exponent, struct node *logarithm) {
  return unary(builder, OP_EXP, make_binary(builder, OP_MUL, exponent, logarithm));
}

// base ^ exponent by repeated squaring. The exponent must be at least 1.
static struct node *whole_power(struct builder *builder, struct node *base, int exponent) {
  if (exponent == 1)
    return base;
  if (exponent % 2)
    return make_binary(builder, OP_MUL, whole_power(builder, base, exponent - 1), base);
  struct node *root = whole_power(builder, base, exponent / 2);
  return make_binary(builder, OP_MUL, root, root);
}

// base ^ (whole + 1/2). The square root of -0 is -0, and only an odd number of further factors turns that into +0, so
// otherwise the result takes an abs.
static struct node *half_power(struct builder *builder, struct node *base, int whole) {
  struct node *root = unary(builder, OP_SQRT, base);
  struct node *power = whole ? make_binary(builder, OP_MUL, whole_power(builder, base, whole), root) : root;
  return whole % 2 ? power : unary(builder, OP_ABS, power);
}

// A power with a constant exponent. Returns NULL, which keeps pow, for an exponent of 0, an infinite one, or a large
// whole one, since a negative base then has a power but no logarithm.
static struct node *to_constant(struct builder *builder, struct node *base, struct node *exponent, double number) {
  const double size = fabs(number);
  const bool is_whole = size == floor(size);
  if (size == 0 || size > GREATEST_PRODUCT || 2 * size != floor(2 * size))
    return is_whole ? NULL : exp_of_product(builder, exponent, unary(builder, OP_LOG, base));
  struct node *power = (is_whole ? whole_power : half_power)(builder, base, (int)size);
  return number > 0 ? power : make_binary(builder, OP_DIV, make_number(builder, 1), power);
}

// A power of a constant base. Returns NULL if the base's logarithm is not finite, or if it is 0, which an infinite
// exponent would turn into a NaN.
static struct node *of_constant(struct builder *builder, double number, struct node *exponent) {
  const double logarithm = log(number);
  return isfinite(logarithm) && logarithm != 0 ? exp_of_product(builder, exponent, make_number(builder, logarithm))
                                               : NULL;
}

static struct node *has_fraction(struct builder *builder, struct node *value) {
  return make_binary(builder, OP_NE, unary(builder, OP_FLOOR, value), value);
}

// (-1) ^ exponent. Most exponents that are not constants are scalars, so this is seldom work for each point.
static struct node *sign_of_power(struct builder *builder, struct node *exponent) {
  struct node *is_odd = has_fraction(builder, make_binary(builder, OP_MUL, exponent, make_number(builder, 0.5)));
  struct node *sign = make_pointwise(builder, OP_WHERE, is_odd, make_number(builder, -1), make_number(builder, 1));
  return make_pointwise(builder, OP_WHERE, has_fraction(builder, exponent), make_number(builder, NAN), sign);
}

// A power where neither operand is constant. The exponent may turn out to be whole with a negative base, or to be 0
// with a base whose logarithm is infinite.
static struct node *any_power(struct builder *builder, struct node *base, struct node *exponent) {
  struct node *zero = make_number(builder, 0), *one = make_number(builder, 1);
  struct node *size = exp_of_product(builder, exponent, unary(builder, OP_LOG, unary(builder, OP_ABS, base)));
  struct node *sign =
      make_pointwise(builder, OP_WHERE, make_binary(builder, OP_LT, base, zero), sign_of_power(builder, exponent), one);
  return make_pointwise(builder, OP_WHERE, make_binary(builder, OP_EQ, exponent, zero), one,
                        make_binary(builder, OP_MUL, sign, size));
}

// The option `debug` should name the ^ that the user wrote, and not the exp and log that replace it.
static const struct site *site_inside_power(struct arena *arena, const struct site *site) {
  static const struct operator_info power = {.name = "'^'"};
  if (!site || (site->in_library && site->op))
    return site;
  struct site *inside = arena_copy(arena, site, sizeof *site);
  inside->op = &power;
  inside->op_place = 0;
  inside->in_library = true;
  return inside;
}

// The formula that replaces a power, or NULL if the power is to stay as it is.
static struct node *expand_power(struct expander *expander, const struct node *power, struct node *const *operands) {
  struct builder *builder = &expander->builder;
  const double base = expander->numbers[power->args[0]->id], exponent = expander->numbers[power->args[1]->id];
  builder->site = site_inside_power(builder->arena, power->site);
  if (!isnan(exponent))
    return to_constant(builder, operands[0], operands[1], exponent);
  return isnan(base) ? any_power(builder, operands[0], operands[1]) : of_constant(builder, base, operands[1]);
}

static struct node *expand_node(void *pass, struct original original, struct node *copy) {
  struct expander *expander = pass;
  struct builder *builder = &expander->builder;
  const struct node *node = original.node;
  const double constant = builder->graph.is_single ? (float)node->constant : node->constant;
  // A constant from by_precision is a broadcast.
  expander->numbers[node->id] = node->op == OP_CONSTANT    ? constant
                                : node->op == OP_BROADCAST ? expander->numbers[node->args[0]->id]
                                                           : NAN;
  struct node *formula = node->op == OP_POW ? expand_power(expander, node, copy->args) : NULL;
  return formula ? offer_label(make_broadcast(builder, formula, node->location), node->label) : add_copy(builder, copy);
}

struct graph expand_powers(struct arena *arena, const struct graph *graph) {
  struct arena scratch = {0};
  struct expander expander = {start_graph(arena, graph), NEW(&scratch, double, graph->nodes.count)};
  rewrite_graph(&expander.builder, graph, (struct rewrite){.pass = &expander, .rule = expand_node});
  arena_release(&scratch);
  return prune_graph(arena, &expander.builder.graph);
}
