#include "graph/slopes.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

// The formulas of the table

// Where the nth formula of an operation starts.
static const char *formula_of(enum op op, int n) {
  const char *formula = op_table[op].slopes;
  for (; n > 0; n--)
    formula = strchr(formula, ';') + 2;
  return formula;
}

bool has_slope(const struct node *node, int n) {
  if (is_test(node) || is_test(node->args[n]) || node->op == OP_DEMAND)
    return false;
  if (node->op == OP_WHERE && node->args[0]->op == OP_CONSTANT)
    return n == (node->args[0]->constant != 0 ? 1 : 2);
  if (is_pointwise(node->op) && op_table[node->op].slopes)
    return !equal(formula_of(node->op, n), "0") && !starts_with(formula_of(node->op, n), "0;");
  if (node->op == OP_LINEARIZED || node->op == OP_SOLVED)
    return n > 0;
  return !is_indexing(node) || n == node->arg_count - 1;
}

struct reader {
  struct builder *builder;
  struct node *node;
  const char *at;
};

static bool skips(struct reader *reader, char mark) {
  reader->at += strspn(reader->at, " ");
  return *reader->at == mark && reader->at++;
}

// An operation on numbers gives a number.
static struct node *operate(struct builder *builder, enum op op, struct node *a, struct node *b, struct node *c) {
  if (op == OP_WHERE && a->op == OP_CONSTANT)
    return a->constant != 0 ? b : c;
  if (a->op != OP_CONSTANT || (b && b->op != OP_CONSTANT))
    return make_pointwise(builder, op, a, b, c);
  const double value = op_evaluate(op, false, a->constant, b ? b->constant : 0, 0);
  return op_gives_test(op) ? make_truth(builder, value != 0) : make_number(builder, value);
}

static struct node *read_sum(struct reader *reader);

static struct node *read_call(struct reader *reader, const char *name, size_t length) {
  int op = 0;
  while (strlen(op_table[op].name) != length || strncmp(op_table[op].name, name, length) != 0)
    op++;
  struct node *args[3] = {0};
  for (int n = 0; n < COUNT_OF(args) && skips(reader, n ? ',' : '('); n++)
    args[n] = read_sum(reader);
  assert(args[0]);
  skips(reader, ')');
  return operate(reader->builder, (enum op)op, args[0], args[1], args[2]);
}

static struct node *read_factor(struct reader *reader) {
  if (skips(reader, '-'))
    return operate(reader->builder, OP_NEG, read_factor(reader), NULL, NULL);
  if (skips(reader, '(')) {
    struct node *inner = read_sum(reader);
    skips(reader, ')');
    return inner;
  }
  const char *start = reader->at;
  if (isdigit((unsigned char)*start))
    return make_number(reader->builder, strtod(start, (char **)&reader->at));
  const size_t length = strcspn(start, "(), ;");
  reader->at += length;
  return length > 1      ? read_call(reader, start, length)
         : *start == 'y' ? reader->node
                         : reader->node->args[*start - 'a'];
}

static struct node *read_product(struct reader *reader) {
  struct node *product = read_factor(reader);
  for (bool multiplies; (multiplies = skips(reader, '*')) || skips(reader, '/');)
    product = operate(reader->builder, multiplies ? OP_MUL : OP_DIV, product, read_factor(reader), NULL);
  return product;
}

static struct node *read_sum(struct reader *reader) {
  struct node *sum = read_product(reader);
  for (bool adds; (adds = skips(reader, '+')) || skips(reader, '-');)
    sum = operate(reader->builder, adds ? OP_ADD : OP_SUB, sum, read_product(reader), NULL);
  return sum;
}

struct node *make_slope(struct builder *builder, struct node *node, int n) {
  return op_table[node->op].slopes ? read_sum(&(struct reader){builder, node, formula_of(node->op, n)}) : NULL;
}

// Changes

static bool is_own(const struct node *node, enum op op) { return node->is_derived && node->op == op; }

// The change without the broadcasts that a derivative put around it; NULL if it is 0.
static struct node *bare(struct node *change) {
  while (change && is_own(change, OP_BROADCAST) && !change->mark)
    change = change->args[0];
  return change && equals_number(change, 0) ? NULL : change;
}

struct node *negate_change(struct builder *builder, struct node *change) {
  change = bare(change);
  return !change ? NULL : is_own(change, OP_NEG) ? change->args[0] : operate(builder, OP_NEG, change, NULL, NULL);
}

struct node *choose_change(struct builder *builder, struct node *test, struct node *chosen, struct node *otherwise) {
  chosen = bare(chosen), otherwise = bare(otherwise);
  return chosen == otherwise ? chosen
                             : operate(builder, OP_WHERE, test, or_zero(builder, chosen), or_zero(builder, otherwise));
}

// The slopes in ops.h nest `where` this deeply, so these functions look no deeper.
enum { DEEPEST_CHOICE = 2 };

static struct node *apply(struct builder *builder, struct node *change, struct node *slope, int depth) {
  change = bare(change);
  if (!change || (slope->is_derived && equals_number(slope, 0)))
    return NULL;
  if (is_own(change, OP_NEG))
    return negate_change(builder, apply(builder, change->args[0], slope, depth));
  if (is_own(slope, OP_NEG))
    return negate_change(builder, apply(builder, change, slope->args[0], depth));
  if (equals_number(slope, 1) || equals_number(slope, -1))
    return slope->constant > 0 ? change : negate_change(builder, change);
  if (depth < DEEPEST_CHOICE && is_own(slope, OP_WHERE) && slope->args[1]->op == OP_CONSTANT) {
    struct node *chosen = apply(builder, change, slope->args[1], depth + 1);
    return choose_change(builder, slope->args[0], chosen, apply(builder, change, slope->args[2], depth + 1));
  }
  if (change->op == OP_CONSTANT)
    return change->constant == 1 ? slope : operate(builder, OP_MUL, change, slope, NULL);
  return make_binary(builder, OP_CHAIN, change, slope);
}

struct node *apply_slope(struct builder *builder, struct node *change, struct node *slope) {
  return apply(builder, change, slope, 0);
}

// Whether the change is 0 in one arm of a `where` whose test comes from the script.
static bool is_guarded(const struct node *change) {
  return is_own(change, OP_WHERE) && change->args[0]->op != OP_CONSTANT && !change->args[0]->is_derived &&
         (!bare(change->args[1]) || !bare(change->args[2]));
}

static struct node *apply_in_arm(struct builder *builder, struct node *change, struct node *slope, int depth) {
  change = bare(change);
  if (change && is_own(change, OP_NEG))
    return negate_change(builder, apply_in_arm(builder, change->args[0], slope, depth));
  if (!change || depth == DEEPEST_CHOICE || !is_guarded(change))
    return apply_slope(builder, change, slope);
  struct node *chosen = apply_in_arm(builder, change->args[1], slope, depth + 1);
  return choose_change(builder, change->args[0], chosen, apply_in_arm(builder, change->args[2], slope, depth + 1));
}

struct node *apply_slope_in_arm(struct builder *builder, struct node *change, struct node *slope) {
  return apply_in_arm(builder, change, slope, 0);
}

static struct node *add(struct builder *builder, struct node *a, struct node *b, int depth) {
  a = bare(a), b = bare(b);
  if (!a || !b)
    return a ? a : b;
  if (a == b)
    return apply(builder, a, make_number(builder, 2), depth);
  if (depth < DEEPEST_CHOICE && is_own(a, OP_WHERE) && is_own(b, OP_WHERE) && a->args[0] == b->args[0] &&
      a->args[0]->op != OP_CONSTANT) {
    struct node *chosen = add(builder, a->args[1], b->args[1], depth + 1);
    return choose_change(builder, a->args[0], chosen, add(builder, a->args[2], b->args[2], depth + 1));
  }
  if (is_own(a, OP_NEG) && is_own(b, OP_NEG))
    return negate_change(builder, add(builder, a->args[0], b->args[0], depth));
  if (is_own(a, OP_NEG) || is_own(b, OP_NEG))
    return is_own(b, OP_NEG) ? make_binary(builder, OP_SUB, a, b->args[0])
                             : make_binary(builder, OP_SUB, b, a->args[0]);
  return operate(builder, OP_ADD, a, b, NULL);
}

struct node *add_changes(struct builder *builder, struct node *a, struct node *b) {
  return add(builder, a, b, 0);
}

// Walls and options

struct node *make_probed(struct builder *builder, struct node *value, struct node *probe) {
  return make_pointwise(builder, OP_WHERE, make_truth(builder, true), value, probe);
}

struct node *make_defined_or(struct builder *builder, struct node *value, struct node *fallback) {
  return make_joined(builder,
                     (struct node){.op = OP_DEFINED_OR, .arg_count = 2, .args = (struct node *[]){value, fallback}}, 2);
}

struct node *make_sound(struct builder *builder, struct node *value) {
  return make_joined(builder, (struct node){.op = OP_SOUND, .arg_count = 1, .args = &value}, 1);
}

struct node *shift_or_zero(struct builder *builder, struct node *value, enum axis axis, int half_cells) {
  struct node *shifted = make_shift(builder, make_sound(builder, value), axis, half_cells);
  return make_defined_or(builder, shifted, make_number(builder, 0));
}

struct node *make_by_option(struct builder *builder, enum deciding_option by, enum axis axis, struct node *chosen,
                            struct node *otherwise) {
  struct node *args[] = {chosen, otherwise};
  return make_joined(builder, (struct node){.op = OP_BY_OPTION, .by = by, .axis = axis, .arg_count = 2, .args = args},
                     2);
}
