// Says the same in fewer words: it drops variables that only pass a value on, and the braces around one statement. No
// load moves past a store or into a branch.
//
// While this pass runs, a variable's mark counts the places that mention it.
#include "lower/nest/nest.h"

static void count_in(const struct expression *expression, int step) {
  if (expression && expression->variable)
    expression->variable->mark = step ? expression->variable->mark + step : 0;
  for (int n = 0; expression && n < expression->count; n++)
    count_in(expression->operands[n], step);
}

// A step of 0 clears the counts.
static void count_mentions(struct statements statements, int step) {
  for (int n = 0; n < statements.count; n++) {
    count_in(statements.items[n].to, step);
    count_in(statements.items[n].from, step);
    count_mentions(statements.items[n].body, step);
    count_mentions(statements.items[n].otherwise, step);
  }
}

// The expression with the let's value in place of its variable. It is unchanged unless it always evaluates that.
static const struct expression *substituted(struct nest *nest, const struct expression *expression,
                                            const struct statement *let) {
  if (expression->form == FORM_VARIABLE && expression->variable == let->to->variable)
    return let->from;
  const bool may_skip =
      is_operation(expression, OP_WHERE) || is_operation(expression, OP_AND) || is_operation(expression, OP_OR);
  for (int n = 0; n < (may_skip ? 1 : expression->count); n++)
    expression = with_operand(nest->arena, expression, n, substituted(nest, expression->operands[n], let));
  return expression;
}

// Whether the script has a name for it that no field has.
static bool is_authors(const struct nest *nest, const struct value *value) {
  const struct offset offset = value->label_offset;
  return is_variable(value->label) && !offset.by[AXIS_Z] && !offset.anchor &&
         !find_argument(&nest->kernel->interface, value->label.text);
}

static bool is_read_once(const struct statement *statement) {
  return statement->kind == STATEMENT_LET && statement->from && statement->type->form == FORM_REAL &&
         statement->to->variable && statement->to->variable->value && statement->to->variable->mark == 2;
}

static bool is_shared(const struct statement *statement) {
  const struct value *to = statement->kind == STATEMENT_ASSIGN ? declared_by(statement->to)->value : NULL;
  return to && to->kind == VALUE_PUT;
}

static bool is_store(const struct statement *statement) {
  return statement->kind == STATEMENT_CALL && statement->from->form == FORM_STORE_AT;
}

static int count_operations(const struct expression *expression) {
  int count = expression->form == FORM_OPERATION;
  for (int n = 0; n < expression->count; n++)
    count += count_operations(expression->operands[n]);
  return count;
}

// A sweep's store is long. It takes only a short formula whose one name is that made up for a temporary field.
static bool fits_in_store(const struct nest *nest, const struct statement *let, const struct statement *store) {
  enum { LONGEST = 2 };
  const struct value *value = let->to->variable->value;
  if (store->kind == STATEMENT_CALL && (store->from->form == FORM_STORE_POINT || store->from->form == FORM_WRITE))
    return !value->label.text && find_argument(&nest->kernel->interface, value->name) &&
           is_temporary(nest->kernel, value->name) && count_operations(let->from) <= LONGEST;
  return is_store(store) && !is_authors(nest, value);
}

// Moves the let's value into its only reader, which is among the next few statements. Returns whether it did. A read
// of a buffer may go into any statement. Another value may only go into the store that follows it.
static bool hand_on(struct nest *nest, const struct statement *let, struct statement *next,
                    const struct statement *end) {
  enum { FARTHEST = 4 };
  const struct value *value = let->to->variable->value;
  const bool is_read = value->kind == VALUE_GET && !value->offset.anchor && !is_authors(nest, value);
  for (struct statement *reader = next; reader < end && reader < next + FARTHEST; reader++) {
    const bool is_simple =
        reader->kind == STATEMENT_LET || reader->kind == STATEMENT_ASSIGN || reader->kind == STATEMENT_CALL;
    const bool may_take = is_read ? is_simple : is_shared(reader) || fits_in_store(nest, let, reader);
    const struct expression *from = may_take && reader->from ? substituted(nest, reader->from, let) : reader->from;
    if (from != reader->from) {
      reader->from = from;
      return true;
    }
    if (!is_read || reader->kind != STATEMENT_LET)
      break;
  }
  return false;
}

// `q[s] = ...; q_tile[s] = q[s];` becomes one statement.
static bool share_at_once(struct nest *nest, const struct statement *first, struct statement *next) {
  if (first->kind != STATEMENT_ASSIGN || !is_shared(next) || !same_expression(first->to, next->from))
    return false;
  next->from = FORM(ASSIGNMENT, first->to, first->from);
  return true;
}

// A loop over one short assignment or store takes one line.
static void drop_braces(struct nest *nest, struct statement *loop) {
  const enum form heading = loop->from->form;
  const struct statement *only = loop->body.items;
  if (loop->body.count != 1 || (only->kind != STATEMENT_ASSIGN && !is_store(only)) ||
      count_operations(only->from) > 1 ||
      (heading != FORM_EACH_SLOT && heading != FORM_EACH_POINT && heading != FORM_EACH_POINT_IN))
    return;
  const enum form form = heading == FORM_EACH_SLOT    ? FORM_AT_EACH_SLOT
                         : heading == FORM_EACH_POINT ? FORM_AT_EACH_POINT
                                                      : FORM_AT_EACH_POINT_IN;
  *loop = (struct statement){STATEMENT_CALL,
                             .from = make_form(nest->arena, form, loop->from->operands[0],
                                               only->to ? FORM(ASSIGNMENT, only->to, only->from) : only->from)};
}

static void shorten_list(struct nest *nest, struct statements *statements) {
  struct statement *end = statements->items + statements->count;
  int kept = 0;
  for (struct statement *statement = statements->items; statement < end; statement++) {
    if (statement->body.count)
      shorten_list(nest, &statement->body);
    if (statement->otherwise.count)
      shorten_list(nest, &statement->otherwise);
    if (statement->kind == STATEMENT_LOOP)
      drop_braces(nest, statement);
    const bool is_merged =
        statement + 1 < end && (is_read_once(statement) ? hand_on(nest, statement, statement + 1, end)
                                                        : share_at_once(nest, statement, statement + 1));
    if (!is_merged)
      statements->items[kept++] = *statement;
  }
  statements->count = kept;
}

void shorten(struct nest *nest, struct statements *statements) {
  // Each statement of a kernel that is traced keeps its own line of the script.
  if (!nest->kernel->options.target->has_blocks || is_traced(&nest->kernel->options))
    return;
  count_mentions(*statements, 1);
  shorten_list(nest, statements);
  count_mentions(*statements, 0);
}
