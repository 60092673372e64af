// Changes how a few operands are written, where another way reads better and a compiler makes the same code of both.
#include "graph/origins.h"
#include "lower/passes.h"

// Whether it reads the same wherever a value that uses it is in scope.
static bool is_plain_operand(const struct value *value) {
  return value->kind == VALUE_CONSTANT || value->kind == VALUE_SCALAR ||
         (value->is_statement && (value->kind == VALUE_OPERATION || value->kind == VALUE_CALL));
}

// A compiler replaces a repetition of such a value by its variable. A repeated product might be fused with a sum first.
static bool is_plain_sum(const struct value *value) {
  return value->kind == VALUE_OPERATION && (value->op == OP_ADD || value->op == OP_SUB) && !value->is_exported &&
         !value->in_launcher && is_plain_operand(value->args[0]) && is_plain_operand(value->args[1]);
}

// Whether the script, where it made the user, wrote the operand out and had no name for it.
static bool was_written_out(const struct value *operand, const struct value *user) {
  bool was = false;
  for (int o = 0; user->origins && o < user->origins->count; o++) {
    const struct node *node = user->origins->items[o]->node;
    for (int a = 0; a < node->arg_count; a++) {
      const struct activation only_operand = {.first = node->args[a]->id, .end = node->args[a]->id + 1};
      if (!origin_within(operand->origins, &only_operand))
        continue;
      if (is_firm(node->args[a]->label))
        return false;
      was = true;
    }
  }
  return was;
}

// The script may call 1 - share `ice` in one place, and just write 1 - share in another, where that name would mislead.
static void write_out_namesakes(struct arena *arena, struct value *user) {
  for (int a = 0; a < user->arg_count; a++) {
    struct value *operand = user->args[a];
    if (!is_variable(operand->label) || !is_plain_sum(operand) || operand->uses < 2 || operand->loop != user->loop ||
        operand->within != user->within || user->in_launcher || !was_written_out(operand, user))
      continue;
    operand->uses--;
    struct value *copy = user->args[a] = arena_copy(arena, operand, sizeof *operand);
    copy->is_statement = copy->is_array = false;
    copy->label = (struct label){0};
  }
}

// The library builds its sums in the order of their terms, and b - a is plainer than -a + b.
static void put_sign_last(struct value *sum) {
  const struct value *first = sum->args[0];
  if (first->kind != VALUE_OPERATION || first->op != OP_NEG || first->is_statement || !sum->origins ||
      !sum->origins->origin->activation->routine->is_library || !first->args[0]->is_statement)
    return;
  sum->op = OP_SUB;
  sum->args[0] = sum->args[1];
  sum->args[1] = first->args[0];
}

void rephrase(struct arena *arena, struct values values, struct arithmetic arithmetic) {
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (value->kind != VALUE_OPERATION)
      continue;
    write_out_namesakes(arena, value);
    if (value->op == OP_ADD && !arithmetic.reproducible)
      put_sign_last(value);
  }
}
