// Values and statements as text, and the checks that they are sound.
#include "lower/passes.h"

static const char *kind_name(const struct value *value) {
  static const char *const names[] = {"constant",  "scalar", "size",   "ordinal",    "index",    "place",
                                      "neighbour", "load",   "gather", "operation",  "copy",     "put",
                                      "fetch",     "get",    "pick",   "exchange",   "column",   "keep",
                                      "recall",    "fill",   "store",  "collective", "state",    "block",
                                      "carry",     "result", "call",   "returned",   "parameter"};
  _Static_assert(COUNT_OF(names) == VALUE_PARAMETER + 1, "a name for each kind");
  return value->kind == VALUE_OPERATION || value->kind == VALUE_COLLECTIVE ? op_name(value->op) : names[value->kind];
}

static void dump_value(struct text *out, const struct value *value) {
  const struct box box = value->reads->box;
  const int *by = value->offset.by;
  text_printf(out, "  v%d = %s", value->id, kind_name(value));
  if (value->kind == VALUE_CONSTANT)
    text_printf(out, " %.17g", value->constant);
  if (value->field)
    text_printf(out, " %s", value->field);
  for (int n = 0; n < value->arg_count; n++)
    text_printf(out, " v%d", value->args[n]->id);
  if (by[AXIS_X] || by[AXIS_Y] || by[AXIS_Z] || value->offset.anchor)
    text_printf(out, " at (%d, %d, %s%d)", by[AXIS_X], by[AXIS_Y],
                (const char *[]){"", "0 + ", "nz + "}[value->offset.anchor], by[AXIS_Z]);
  text_printf(out, "  ; stage %d, step %d", value->stage, value->step);
  FOR_EACH_AXIS (axis) {
    if (box.low[axis] || box.high[axis])
      text_printf(out, ", read at %c %d to %d", axis_letter(axis), box.low[axis], box.high[axis]);
  }
  text_printf(out, "%s%s%s\n", value->within ? ", in a block" : "", value->name ? ", named " : "",
              value->name ? value->name : "");
}

const char *dump_values(struct arena *arena, const struct program *program) {
  struct text out = {.arena = arena};
  for (int n = 0; n < program->values.count; n++)
    dump_value(&out, program->values.items[n]);
  return text_string(&out);
}

static const char *value_fault(const struct value *value, const bool *is_known) {
  if (!value->reads || is_known[value->id])
    return "is unread, or stands twice";
  for (int n = 0; n < value->arg_count; n++) {
    const struct value *arg = value->args[n];
    const bool is_beside = arg->within == value->within && (value->within || arg->stage == value->stage);
    if (!is_known[arg->id] || (!value->within && arg->stage > value->stage))
      return "comes before its operand";
    const struct value *source = arg->kind == VALUE_NEIGHBOUR ? arg->args[0] : arg;
    const bool waits = is_buffer(source) || source->kind == VALUE_EXCHANGE;
    if (is_beside && !value->is_trivial && source->step + waits > value->step)
      return "is in too early a step";
  }
  return NULL;
}

const char *values_fault(struct arena *arena, const struct program *program) {
  bool *is_known = NEW(arena, bool, count_ids(program->values));
  for (int n = 0; n < program->values.count; n++) {
    const struct value *value = program->values.items[n];
    const char *fault = value_fault(value, is_known);
    if (fault)
      return arena_printf(arena, "the value v%d %s", value->id, fault);
    is_known[value->id] = true;
  }
  return NULL;
}

static void dump_expression(struct text *out, const struct expression *expression) {
  if (expression->variable)
    text_printf(out, " %s", expression->variable->name);
  else if (expression->form == FORM_INTEGER)
    text_printf(out, " %d", expression->number);
  else if (expression->word)
    text_printf(out, " \"%s\"", expression->word);
  else if (expression->form == FORM_CONSTANT)
    text_printf(out, " %.17g", expression->value->constant);
  else
    text_printf(out, " (%s",
                expression->form == FORM_OPERATION ? op_name(expression->op) : form_table[expression->form].name);
  for (int n = 0; n < expression->count; n++)
    dump_expression(out, expression->operands[n]);
  if (expression->form == FORM_PLUS)
    text_printf(out, " %d", expression->number);
  const bool is_leaf =
      expression->variable || expression->form == FORM_INTEGER || expression->word || expression->form == FORM_CONSTANT;
  text_add(out, is_leaf ? "" : ")");
}

static void dump_statements(struct text *out, struct statements statements, int indent) {
  static const char *const kinds[] = {"note", "let", "assign", "call", "barrier", "loop", "if"};
  for (int n = 0; n < statements.count; n++) {
    const struct statement *statement = &statements.items[n];
    if (statement->kind == STATEMENT_NOTE)
      continue;
    text_printf(out, "%*s%s", indent, "", kinds[statement->kind]);
    if (statement->to && statement->kind != STATEMENT_LOOP)
      dump_expression(out, statement->to);
    if (statement->from && statement->kind != STATEMENT_BARRIER)
      dump_expression(out, statement->from);
    text_add(out, "\n");
    dump_statements(out, statement->body, indent + 2);
    if (statement->otherwise.count)
      text_printf(out, "%*selse\n", indent, "");
    dump_statements(out, statement->otherwise, indent + 2);
  }
}

const char *dump_code(struct arena *arena, const struct code *code) {
  struct text out = {.arena = arena};
  text_add(&out, code->launcher.count ? "  in the launcher\n" : "");
  dump_statements(&out, code->launcher, 4);
  dump_statements(&out, code->body, 2);
  return text_string(&out);
}

// A variable's mark counts its declarations that are in scope.
struct checker {
  struct arena *arena;
  LIST(struct symbol *) declared;
  const char *fault;
};

static void declare(struct checker *checker, struct symbol *variable) {
  variable->mark++;
  PUSH(checker->arena, &checker->declared, variable);
}

static void check_expression(struct checker *checker, const struct expression *expression) {
  if (!expression)
    return;
  if (expression->form == FORM_BINDING || expression->form == FORM_PARAMETER)
    declare(checker, expression->variable);
  else if (expression->variable && (!expression->variable->mark || !expression->variable->name))
    checker->fault = arena_printf(checker->arena, "%s is used where it is not declared",
                                  expression->variable->name ? expression->variable->name : "a value without a name");
  for (int n = 0; n < expression->count; n++)
    check_expression(checker, expression->operands[n]);
}

static void leave_scope(struct checker *checker, int count) {
  while (checker->declared.count > count)
    checker->declared.items[--checker->declared.count]->mark--;
}

static void check_statements(struct checker *checker, struct statements statements, bool may_diverge) {
  const int outer = checker->declared.count;
  for (int n = 0; n < statements.count; n++) {
    const struct statement *statement = &statements.items[n];
    const int before = checker->declared.count;
    if (statement->kind == STATEMENT_BARRIER && may_diverge)
      checker->fault = "a barrier stands where only some threads go";
    check_expression(checker, statement->from);
    if (statement->kind == STATEMENT_LET)
      declare(checker, declared_by(statement->to));
    check_expression(checker, statement->to);
    if (statement->kind != STATEMENT_LOOP && statement->kind != STATEMENT_IF)
      continue;
    const struct expression *heading = statement->from;
    const bool diverges = statement->kind == STATEMENT_IF || heading->form == FORM_SCAN ||
                          (heading->form == FORM_TURNS && heading->operands[1]->form != FORM_ANY_THREAD) ||
                          (heading->form == FORM_ONE_TURN && heading->operands[0]->form != FORM_ANY_THREAD);
    check_statements(checker, statement->body, may_diverge || diverges);
    check_statements(checker, statement->otherwise, true);
    leave_scope(checker, before);
  }
  leave_scope(checker, outer);
}

const char *code_fault(struct arena *arena, const struct code *code) {
  struct checker checker = {.arena = arena};
  check_statements(&checker, code->launcher, true);
  check_statements(&checker, code->body, false);
  return checker.fault;
}
