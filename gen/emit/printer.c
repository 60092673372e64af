// Prints statements and expressions: a walk, and the spellings of lower/forms.h and graph/ops.h. An expression keeps
// the author's grouping, and has no more brackets than that needs.
#include "emit/emit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Where the languages differ. The holes are those of lower/forms.h.
static const struct dialect {
  const char *to_real, *not_a_number, *infinity;
  bool overloads; // its functions take floats under their own names
} dialects[] = {
    [LANGUAGE_CUDA] = {"@($)", "td::not_a_number<@>", "td::infinity<@>", true},
    [LANGUAGE_C] = {"(@)($)", "(@)NAN", "(@)INFINITY", false},
};

struct printer {
  struct text text;
  const char *name; // of the kernel
  const struct options *options;
  const struct dialect *dialect;
};

const char *real_type(const struct options *options) { return options->arithmetic.single ? "float" : "double"; }

static void print(struct printer *printer, const struct expression *expression, enum precedence least);

// Whether the rest of a spelling starts with a member that is a template, such as ".fetch<OnChip>(".
static bool starts_with_template(const char *rest) { return *rest == '.' && rest[strcspn(rest, "<(")] == '<'; }

// In a lambda, a parameter may fill the hole of a member. Its type is auto, so C++ must be told of its templates.
static void fill(struct printer *printer, const char *spelling, const struct expression *const *operands) {
  for (const char *c = spelling; *c; c++) {
    if (*c == '%' && (*operands)->variable && starts_with_template(c + 1))
      text_printf(&printer->text, "%s.template ", (*operands++)->variable->name), c++;
    else if (is_hole(*c))
      print(printer, *operands++, BINDS_CHOICE); // NOLINT(clang-analyzer-core.*): each hole has an operand
    else if (*c == '@' || *c == '`')
      text_add(&printer->text, *c == '@' ? real_type(printer->options) : printer->name);
    else if (*c != '^' || printer->options->arithmetic.single)
      text_add_bytes(&printer->text, *c == '^' ? "f" : c, 1);
  }
}

// The shortest decimal that reads back as the same number.
static void print_number(struct printer *printer, double number) {
  const bool single = printer->options->arithmetic.single;
  if (!isfinite(number)) {
    text_add(&printer->text, number < 0 ? "-" : "");
    fill(printer, isnan(number) ? printer->dialect->not_a_number : printer->dialect->infinity, NULL);
    return;
  }
  char digits[32];
  const bool is_plain_integer = number == floor(number) && fabs(number) < 1e6;
  for (int count = is_plain_integer ? 6 : 1; count <= 17; count++) {
    snprintf(digits, sizeof digits, "%.*g", count, number);
    if (single ? strtof(digits, NULL) == (float)number : strtod(digits, NULL) == number)
      break;
  }
  text_printf(&printer->text, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", single ? "f" : "");
}

// The author's own digits, if they give the number in the kernel's precision too.
static const char *digits_of(const struct printer *printer, const struct value *constant) {
  const struct spelling *spelling = constant->spelling;
  return spelling && (!printer->options->arithmetic.single || spelling->single == constant->constant) ? spelling->digits
                                                                                                      : NULL;
}

static void print_constant(struct printer *printer, const struct value *value) {
  const char *digits = digits_of(printer, value);
  if (value->is_test)
    text_add(&printer->text, truth(value->constant != 0));
  else if (!digits)
    print_number(printer, value->constant);
  for (const char *c = digits; c && *c && !value->is_test; c++)
    text_add_bytes(&printer->text, *c == '@' ? "f" : c, *c != '@' || printer->options->arithmetic.single);
  if (value->spelling && value->spelling->origin)
    text_printf(&printer->text, " /*%s*/", value->spelling->origin);
}

// What a reproducible kernel calls instead of the usual operator or function, or NULL.
static const char *portable_function(const struct printer *printer, enum op op) {
  if (op == OP_MUL)
    return "td_mul";
  if (op == OP_NEG && !printer->dialect->overloads)
    return "td_neg";
  if (op == OP_DIV && !printer->dialect->overloads)
    return "td_div";
  if ((op == OP_MIN || op == OP_MAX) &&
      printer->dialect->overloads) // the template, since the GPU's own orders 0 and -0
    return op == OP_MIN ? "td_min<>" : "td_max<>";
  return op_portability(op) == PORTABLE_BY_FUNCTION ? arena_printf(printer->text.arena, "td_%s", op_table[op].spelling)
                                                    : NULL;
}

// The function that an operation is printed as, or NULL for an operator.
static const char *function_of(const struct printer *printer, enum op op) {
  const char *portable = printer->options->arithmetic.reproducible ? portable_function(printer, op) : NULL;
  return portable ? portable : op_table[op].precedence == BINDS_CALL ? op_table[op].spelling : NULL;
}

static enum precedence precedence_of(const struct printer *printer, const struct expression *expression) {
  if (expression->form == FORM_OPERATION)
    return function_of(printer, expression->op) ? BINDS_CALL : op_table[expression->op].precedence;
  if (expression->form != FORM_CONSTANT)
    return expression->form == FORM_PLUS ? BINDS_SUM : BINDS_CALL;
  const char *digits = digits_of(printer, expression->value);
  return digits && strchr(digits, ' ')          ? BINDS_PRODUCT
         : signbit(expression->value->constant) ? BINDS_PREFIX
                                                : BINDS_CALL;
}

static void print_list(struct printer *printer, const struct expression *list) {
  for (int n = 0; n < list->count; n++) {
    text_add(&printer->text, n ? ", " : "");
    print(printer, list->operands[n], BINDS_CHOICE);
  }
}

static void print_operation(struct printer *printer, const struct expression *expression) {
  const enum op op = expression->op;
  const struct op_info *info = &op_table[op];
  const struct expression *const *operands = expression->operands;
  struct text *out = &printer->text;
  if (function_of(printer, op)) {
    const struct arithmetic arithmetic = printer->options->arithmetic;
    const bool is_plain_c = !printer->dialect->overloads || op == OP_ONE_NAN ||
                            (arithmetic.reproducible && op_portability(op) == PORTABLE_BY_FUNCTION);
    text_printf(out, "%s%s(", function_of(printer, op), is_plain_c && arithmetic.single ? "f" : "");
    print_list(printer, expression);
    text_add(out, ")");
  } else if (info->precedence == BINDS_PREFIX) {
    text_add(out, info->spelling);
    print(printer, operands[0], BINDS_CALL);
  } else if (info->precedence == BINDS_CHOICE) {
    print(printer, operands[0], BINDS_OR);
    text_add(out, " ? ");
    print(printer, operands[1], BINDS_OR);
    text_add(out, " : ");
    print(printer, operands[2], BINDS_CHOICE);
  } else {
    // Compilers warn of a bare && inside ||.
    const bool is_or = op == OP_OR;
    print(printer, operands[0],
          is_or && precedence_of(printer, operands[0]) == BINDS_AND ? BINDS_COMPARISON : info->precedence);
    text_printf(out, " %s ", info->spelling);
    print(printer, operands[1], is_or ? BINDS_COMPARISON : info->precedence + 1);
  }
}

static void print(struct printer *printer, const struct expression *expression, enum precedence least) {
  struct text *out = &printer->text;
  const bool brackets = precedence_of(printer, expression) < least;
  text_add(out, brackets ? "(" : "");
  switch (expression->form) {
  case FORM_VARIABLE:
  case FORM_BINDING:
  case FORM_PARAMETER:
    text_add(out, expression->form == FORM_PARAMETER ? " " : "");
    text_add(out, expression->variable->name);
    break;
  case FORM_INTEGER:
    text_printf(out, "%d", expression->number);
    break;
  case FORM_WORD:
    text_add(out, expression->word);
    break;
  case FORM_MEMBER:
    text_printf(out, "args.%s", expression->word);
    break;
  case FORM_CONSTANT:
    print_constant(printer, expression->value);
    break;
  case FORM_OPERATION:
    print_operation(printer, expression);
    break;
  case FORM_PLUS:
    print(printer, expression->operands[0], BINDS_SUM);
    text_printf(out, " %c %d", expression->number < 0 ? '-' : '+', abs(expression->number));
    break;
  case FORM_LIST:
    print_list(printer, expression);
    break;
  default:
    fill(printer, expression->form == FORM_TO_REAL ? printer->dialect->to_real : form_table[expression->form].spelling,
         expression->operands);
  }
  text_add(out, brackets ? ")" : "");
}

// Gives the text, which lasts until the next call.
static const char *spell(struct printer *printer, const char *spelling, const struct expression *a,
                         const struct expression *b) {
  printer->text.length = 0;
  fill(printer, spelling, (const struct expression *[]){a, b});
  return printer->text.length ? printer->text.bytes : "";
}

// Whether it only fetches a number, starts a state at 0, or names a piece of memory.
static bool is_plumbing(const struct statement *let) {
  const enum form type = let->type->form;
  return type == FORM_INDEX || type == FORM_BUFFER || let->to->form == FORM_ALIAS ||
         (let->from &&
          (let->from->form == FORM_IN_BUFFER || let->from->form == FORM_WORKED_OUT || let->from->form == FORM_INTEGER));
}

// Those, and plain declarations, of one type share a statement.
static bool joins(const struct statement *first, const struct statement *next) {
  const enum form type = first->type->form;
  if (next->kind != STATEMENT_LET || !same_expression(first->type, next->type) || first->note != next->note)
    return false;
  return first->from || next->from ? is_plumbing(first) && is_plumbing(next)
                                   : type == FORM_REAL || type == FORM_TEST || type == FORM_PER_SLOT ||
                                         type == FORM_SHARED || type == FORM_PATCH;
}

// Returns how many statements it took. nvcc looks through every const that an initialiser names, in a time that can
// double with each of a chain, so only constants and indices are const.
static int spell_lets(struct printer *printer, const struct statement *first, int most) {
  int count = 0;
  if (!ends_with(spell(printer, "$", first->type, NULL), "*"))
    text_add(&printer->text, " ");
  do {
    text_add(&printer->text, count ? ", " : "");
    fill(printer, first[count].from ? "$ = $" : "$", (const struct expression *[]){first[count].to, first[count].from});
  } while (++count < most && joins(first, &first[count]));
  return count;
}

static void print_statements(struct printer *printer, struct statements statements, bool may_join, struct text *out,
                             int indent);

static void print_nested(struct printer *printer, const struct statement *statement, struct text *out, int indent) {
  const bool is_loop = statement->kind == STATEMENT_LOOP;
  add_code(out, indent, spell(printer, is_loop ? "$" : "if ($) {", statement->from, NULL));
  print_statements(printer, statement->body, true, out, indent + INDENT);
  if (statement->otherwise.count)
    add_code(out, indent, "} else {");
  print_statements(printer, statement->otherwise, true, out, indent + INDENT);
  add_code(out, indent, spell(printer, is_loop ? "$" : "}", statement->to, NULL));
}

static void print_statements(struct printer *printer, struct statements statements, bool may_join, struct text *out,
                             int indent) {
  for (int n = 0, taken; n < statements.count; n += taken) {
    const struct statement *statement = &statements.items[n];
    const size_t start = out->length;
    taken = 1;
    if (statement->kind == STATEMENT_NOTE) {
      text_add(out, n ? "\n" : "");
      add_comment(out, indent, statement->note);
    } else if (statement->kind == STATEMENT_LOOP || statement->kind == STATEMENT_IF) {
      print_nested(printer, statement, out, indent);
    } else {
      if (statement->kind == STATEMENT_LET)
        taken = spell_lets(printer, statement, may_join ? statements.count - n : 1);
      else
        spell(printer, statement->to ? "$ = $" : "$", statement->to ? statement->to : statement->from, statement->from);
      text_add(&printer->text, ";");
      add_noted_code(out, indent, printer->text.bytes, statement->note);
      if (is_traced(printer->options))
        mark_lines(statement->site, out, start);
    }
  }
}

static struct printer printer_for(struct arena *arena, const struct compiled *kernel) {
  return (struct printer){
      {.arena = arena}, kernel->name, &kernel->options, &dialects[kernel->options.target->language]};
}

const char *emit_expression(struct arena *arena, const struct compiled *kernel, const struct expression *expression) {
  struct printer printer = printer_for(arena, kernel);
  return expression ? spell(&printer, "$", expression, NULL) : "";
}

const char *emit_statements(struct arena *arena, const struct compiled *kernel, struct statements statements,
                            bool may_join, int indent) {
  struct printer printer = printer_for(arena, kernel);
  struct text out = {.arena = arena};
  print_statements(&printer, statements, may_join, &out, indent);
  return text_string(&out);
}
