// Finds how the author wrote a number. Lua works out 8 / 315 or 2 * g before we see it, so we work out the arithmetic
// of the running line again, and look for the term that has that value.
#include "script/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_TOKENS = 24, MOST_ON_A_LINE = 64, LONGEST_TEXT = 80, FRAMES_SEARCHED = 8 };

struct uses {
  int *items; // the terms that a line may turn into nodes
  int count, capacity;
};

// Reading one file's terms.
struct reader {
  lua_State *L;
  const struct source *source;
  const struct term *terms;
  const struct token *tokens;
};

static void note_use(struct state *state, const struct source *source, int line, int term) {
  const uintptr_t key[] = {(uintptr_t)source, (uintptr_t)line};
  struct uses **uses = (struct uses **)map_at(&state->numbers, key, sizeof key);
  *uses = *uses ? *uses : NEW(state->arena, struct uses, 1);
  if ((*uses)->count < MOST_ON_A_LINE)
    PUSH(state->arena, *uses, term);
}

// Lua gives an operation the line of its operator, and a call the line that it starts on.
void note_numbers(struct state *state, const struct source *source) {
  const struct term *terms = source->outline->terms.items;
  const struct token *tokens = source->outline->tokens.items;
  bool *is_plain = NEW(state->arena, bool, source->outline->terms.count);
  bool *is_stored = NEW(state->arena, bool, source->outline->terms.count); // in a local, and so not yet used
  for (int n = 0; n < source->outline->tokens.count; n++)
    is_stored[tokens[n].initial] = true;
  for (int n = 1; n < source->outline->terms.count; n++) {
    const struct term *term = &terms[n], *parent = &terms[term->parent];
    is_plain[n] = term->kind == TERM_NUMBER || (term->kind == TERM_PATH && !source->is_library) ||
                  (term->kind != TERM_OTHER && is_plain[term->right] && (!term->left || is_plain[term->left]));
    is_plain[n] &= !is_stored[n] && term->tokens.last - term->tokens.first < MOST_TOKENS;
    const int line = tokens[parent->kind == TERM_OPERATION ? parent->sign : term->tokens.first].line;
    if (is_plain[n])
      note_use(state, source, line, n);
    if (is_plain[n] && !term->parent && term->call && tokens[term->call].line != line)
      note_use(state, source, tokens[term->call].line, n);
  }
}

// NaN unless it is arithmetic on numbers.
static double evaluate(const struct reader *reader, int index) {
  const struct term *term = &reader->terms[index];
  if (term->kind == TERM_OTHER || term->tokens.last - term->tokens.first >= MOST_TOKENS)
    return NAN;
  if (term->kind == TERM_NUMBER)
    return strtod(reader->tokens[term->tokens.first].start, NULL);
  if (term->kind == TERM_PATH) {
    const double value =
        push_path(reader->L, reader->source, term->tokens) == LUA_TNUMBER ? lua_tonumber(reader->L, -1) : NAN;
    lua_pop(reader->L, 1);
    return value;
  }
  const double right = evaluate(reader, term->right);
  const struct token *sign = &reader->tokens[term->sign];
  if (term->kind == TERM_BRACKETS || isnan(right))
    return right;
  if (!term->left)
    return *sign->start == '-' ? -right : NAN;
  const double left = evaluate(reader, term->left);
  if (isnan(left) || sign->length != 1)
    return NAN;
  switch (*sign->start) {
  case '+':
    return left + right;
  case '-':
    return left - right;
  case '*':
    return left * right;
  case '/':
    return left / right;
  case '^':
    return pow(left, right);
  default:
    return NAN;
  }
}

// Without spaces. NULL if it is too long to help.
static const char *text_of(const struct reader *reader, struct run tokens) {
  char text[LONGEST_TEXT + 1] = "";
  for (const struct token *token = reader->tokens + tokens.first; token <= reader->tokens + tokens.last; token++) {
    if (strlen(text) + (size_t)token->length > LONGEST_TEXT)
      return NULL;
    strncat(text, token->start, (size_t)token->length);
  }
  return keep_string(state_of(reader->L), text);
}

static int without_brackets(const struct reader *reader, int index) {
  while (reader->terms[index].kind == TERM_BRACKETS)
    index = reader->terms[index].right;
  return index;
}

// Of a literal, or a product of literals, which every compiler works out as Lua does. Otherwise it has no digits.
static struct spelling digits_of(const struct reader *reader, int index) {
  struct arena *arena = state_of(reader->L)->arena;
  const struct term *term = &reader->terms[index];
  const char *literal = term->kind == TERM_NUMBER ? text_of(reader, term->tokens) : NULL;
  if (literal && isnormal(evaluate(reader, index))) {
    const float single = strtof(literal, NULL);
    return (struct spelling){.digits = arena_printf(arena, "%s%s@", literal, strpbrk(literal, ".eE") ? "" : ".0"),
                             .single = isnormal(single) ? single : NAN};
  }
  const char sign = *reader->tokens[term->sign].start;
  if (term->kind != TERM_OPERATION || reader->terms[term->right].kind != TERM_NUMBER ||
      !strchr(term->left ? "*/" : "-", sign) || !isnormal(evaluate(reader, index)))
    return (struct spelling){0};
  const struct spelling left = digits_of(reader, term->left), right = digits_of(reader, term->right);
  if (!right.digits || (term->left && !left.digits))
    return (struct spelling){0};
  if (!term->left)
    return (struct spelling){.digits = arena_printf(arena, "-%s", right.digits), .single = -right.single};
  return (struct spelling){.digits = arena_printf(arena, "%s %c %s", left.digits, sign, right.digits),
                           .single = sign == '*' ? left.single * right.single : left.single / right.single};
}

static struct spelling spell_formula(const struct reader *reader, int index) {
  const struct term *term = &reader->terms[without_brackets(reader, index)];
  struct spelling spelling = digits_of(reader, without_brackets(reader, index));
  const bool is_literal = reader->terms[term->right].kind == TERM_NUMBER && !term->left;
  if (!spelling.digits && term->kind == TERM_OPERATION && !is_literal && !reader->source->is_library)
    spelling.origin = text_of(reader, term->tokens);
  return spelling;
}

// An entry of a table has one name, by whatever local or parameter the line reaches it.
static const char *name_of_path(const struct reader *reader, struct run path) {
  if (path.first == path.last)
    return text_of(reader, path);
  const bool has_table = push_path(reader->L, reader->source, (struct run){path.first, path.last - 2}) == LUA_TTABLE;
  const char *table = has_table ? path_of_table(reader->L, -1) : NULL;
  lua_pop(reader->L, 1);
  char name[2 * LONGEST_TEXT];
  const struct token *key = &reader->tokens[path.last];
  snprintf(name, sizeof name, "%s.%.*s", table ? table : "", key->length, key->start);
  return table ? keep_string(state_of(reader->L), name) : text_of(reader, path);
}

static struct spelling spell(const struct reader *reader, int index, double value);

// NULL if a compiler might get another number: from a power, or by fusing a product with a sum.
static const struct arithmetic_term *formula_of(const struct reader *reader, int index, bool is_in_sum) {
  const struct term *term = &reader->terms[index = without_brackets(reader, index)];
  struct arithmetic_term formula = {.value = evaluate(reader, index)};
  const int sign = term->kind == TERM_OPERATION ? *reader->tokens[term->sign].start : '\0';
  if (!isnormal(formula.value) || sign == '^' || (sign == '*' && is_in_sum))
    return NULL;
  if (!sign) {
    formula.spelling = spell(reader, index, formula.value);
  } else {
    formula.op = !term->left ? OP_NEG : sign == '+' ? OP_ADD : sign == '-' ? OP_SUB : sign == '*' ? OP_MUL : OP_DIV;
    is_in_sum = term->left ? sign == '+' || sign == '-' : is_in_sum;
    formula.operands[0] = formula_of(reader, term->left ? term->left : term->right, is_in_sum);
    formula.operands[1] = term->left ? formula_of(reader, term->right, is_in_sum) : NULL;
    if (!formula.operands[0] || (term->left && !formula.operands[1]))
      return NULL;
  }
  return arena_copy(state_of(reader->L)->arena, &formula, sizeof formula);
}

static struct spelling spell(const struct reader *reader, int index, double value) {
  const struct term *term = &reader->terms[without_brackets(reader, index)];
  if (term->kind != TERM_PATH) {
    struct spelling spelling = spell_formula(reader, index);
    spelling.formula = spelling.origin ? formula_of(reader, index, false) : NULL;
    return spelling;
  }
  const int declaration = reader->tokens[term->tokens.first].declaration;
  const int initial = declaration && term->tokens.first == term->tokens.last ? reader->tokens[declaration].initial : 0;
  struct spelling spelling = evaluate(reader, initial) == value ? spell_formula(reader, initial) : (struct spelling){0};
  spelling.name = name_of_path(reader, term->tokens);
  return spelling;
}

// Whether the other operand of its operation may be one of the running function's arguments.
static bool has_right_partner(const struct reader *reader, int index) {
  const struct term *parent = &reader->terms[reader->terms[index].parent];
  const struct term *partner = &reader->terms[parent->left == index ? parent->right : parent->left];
  if (partner->kind != TERM_PATH)
    return true;
  push_path(reader->L, reader->source, partner->tokens);
  const bool fits = !to_handle(reader->L, -1) || lua_rawequal(reader->L, -1, parent->left == index ? 2 : 1);
  lua_pop(reader->L, 1);
  return fits;
}

// Where terms that read differently have the value, we cannot tell which it was, and give it no name.
static const struct spelling *find_on_line(lua_State *L, const struct source *source, int line, double value,
                                           bool is_operand) {
  const uintptr_t key[] = {(uintptr_t)source, (uintptr_t)line};
  const struct uses *uses = map_find(&state_of(L)->numbers, key, sizeof key);
  const struct reader reader = {L, source, source->outline->terms.items, source->outline->tokens.items};
  struct spelling *found = NULL;
  for (int n = 0; uses && n < uses->count; n++) {
    const int index = uses->items[n], parent = reader.terms[index].parent;
    if (is_operand != (parent != 0) || evaluate(&reader, index) != value || !isnan(evaluate(&reader, parent)) ||
        !has_right_partner(&reader, index) || (!is_operand && !reader.terms[index].call))
      continue;
    const struct spelling spelling = spell(&reader, index, value);
    if (found && (found->name != spelling.name || found->origin != spelling.origin))
      found->name = found->origin = NULL;
    found = found ? found : arena_copy(state_of(L)->arena, &spelling, sizeof spelling);
  }
  return found;
}

// A number that is a small fraction but has no finite decimal, by its continued fraction.
static const struct spelling *as_fraction(struct arena *arena, double value, double most_parts) {
  double rest = fabs(value), numerators[] = {0, 1}, denominators[] = {1, 0};
  while (rest < 1e6 && denominators[1] <= most_parts && numerators[1] / denominators[1] != fabs(value)) {
    const double whole = floor(rest + 1e-9);
    const double numerator = whole * numerators[1] + numerators[0],
                 denominator = whole * denominators[1] + denominators[0];
    numerators[0] = numerators[1], numerators[1] = numerator;
    denominators[0] = denominators[1], denominators[1] = denominator;
    rest = 1 / fabs(rest - whole);
  }
  if (!(denominators[1] >= 1 && denominators[1] <= most_parts) || numerators[1] / denominators[1] != fabs(value) ||
      fmod(1e9, denominators[1]) == 0)
    return NULL;
  const double numerator = copysign(numerators[1], value);
  const struct spelling spelling = {.digits = arena_printf(arena, "%.1f@ / %.1f@", numerator, denominators[1]),
                                    .single = (float)numerator / (float)denominators[1]};
  return arena_copy(arena, &spelling, sizeof spelling);
}

// Two numbers that agree in so many digits, or are so large, seldom do so by chance.
static bool is_distinctive(double value) {
  char digits[32];
  if (!isfinite(value) || fabs(value) > 1000 || value == floor(value))
    return isfinite(value) && fabs(value) > 1000;
  snprintf(digits, sizeof digits, "%.3g", value);
  return strtod(digits, NULL) != value;
}

bool is_worth_naming(const struct state *state, double value) {
  enum { MOST_NAMED = 10000 };
  return state->named_number_count < MOST_NAMED && is_distinctive(value);
}

void note_named_number(struct state *state, const char *path, double value) {
  if (!is_worth_naming(state, value))
    return;
  state->named_number_count++;
  void **known = map_at(&state->numbers, &value, sizeof value);
  if (!*known)
    *known = arena_copy(state->arena, &(struct spelling){.name = keep_string(state, path)}, sizeof(struct spelling));
}

static bool has_parameter(lua_State *L, lua_Debug *frame, double value) {
  bool has = frame->isvararg; // as a function in C is
  for (int n = 1; n <= frame->nparams && lua_getlocal(L, frame, n); n++, lua_pop(L, 1))
    has |= lua_type(L, -1) == LUA_TNUMBER && lua_tonumber(L, -1) == value;
  return has;
}

// It may also have come down from a caller, as an argument, or by way of tables. The library's tables are fractions; a
// user's number that equals one of many parts does so by chance.
const struct spelling *find_spelling(lua_State *L, double value) {
  struct state *state = state_of(L);
  lua_Debug frame;
  const bool is_operand =
      lua_getstack(L, 0, &frame) && lua_getinfo(L, "n", &frame) && equal(frame.namewhat, "metamethod");
  // A caller's line often has such a number by chance, as the order of a scheme may equal one of its weights.
  const bool is_common = fabs(value) <= 16 && (value == floor(value) || fabs(value) == 0.5);
  bool in_library = false;
  for (int level = 1; level <= FRAMES_SEARCHED && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Slu", &frame);
    const struct source *source = map_find_name(&state->sources, frame.source);
    const struct spelling *found =
        source && source->outline ? find_on_line(L, source, frame.currentline, value, is_operand && level == 1) : NULL;
    if (found)
      return found;
    in_library |= level == 1 && source && source->is_library;
    if (is_common && !has_parameter(L, &frame, value))
      break;
  }
  const struct spelling *named = in_library ? NULL : map_find(&state->numbers, &value, sizeof value);
  return named ? named : as_fraction(state->arena, value, in_library ? 1000 : 60);
}
