// Finds how the author wrote a number. Lua folds 8 / 315 before we see it, so this goes by value: it is a literal, or a
// product of literals, on the running line, or else a local on that line which has only ever held that value.
#include "script/state.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_FACTORS = 6, MOST_NAMESAKES = 8, LONGEST_LITERAL = 40, FRAMES_SEARCHED = 8 };

// The keys of state->numbers.
enum fact { LITERAL_ON_LINE, WORD_ON_LINE, VALUE_OF_NAME, NAMES_OF_VALUE };

struct key {
  uint64_t words[4];
};

static struct key key_of(enum fact fact, const struct source *source, int line, double value, const char *kept_name) {
  struct key key = {{(uint64_t)line << 8 | fact, (uintptr_t)source, (uintptr_t)kept_name}};
  memcpy(&key.words[3], &value, sizeof value);
  return key;
}

static void **fact_at(struct state *state, struct key key) { return map_at(&state->numbers, &key, sizeof key); }
static void *find_fact(const struct state *state, struct key key) {
  return map_find(&state->numbers, &key, sizeof key);
}

static bool is_decimal(const struct token *token) {
  return token->kind == TOKEN_LITERAL && token->length <= LONGEST_LITERAL &&
         (int)strspn(token->start, "0123456789.eE+-") >= token->length;
}

// Lua gives an operation the line of its operator, which may be beside either end.
static void note_literal(struct state *state, const struct source *source, const int lines[3], double value,
                         struct spelling spelling) {
  void *kept = arena_copy(state->arena, &spelling, sizeof spelling);
  for (int n = 0; n < 3; n++) {
    void **slot = fact_at(state, key_of(LITERAL_ON_LINE, source, lines[n], value, NULL));
    *slot = *slot && strchr(spelling.digits, ' ') ? *slot : kept; // a plain literal beats a product
  }
}

static void note_product(struct state *state, const struct source *source, const struct token *first) {
  const struct token *before = first - (first > source->outline->tokens.items);
  const int factors = token_is(before, "* / // % ^") ? 1 : MOST_FACTORS;
  struct spelling spelling = {.digits = "", .single = 1};
  double value = 1;
  for (const struct token *token = first;; token += 2) {
    const char *literal = arena_string(state->arena, token->start, (size_t)token->length);
    const bool divides = token > first && token_is(token - 1, "/");
    const float single = strtof(literal, NULL);
    value = divides ? value / strtod(literal, NULL) : value * strtod(literal, NULL);
    spelling.single = !isnormal(single) ? NAN : divides ? spelling.single / single : spelling.single * single;
    spelling.digits = arena_printf(state->arena, "%s%s%s%s@", spelling.digits,
                                   token == first ? ""
                                   : divides      ? " / "
                                                  : " * ",
                                   literal, strpbrk(literal, ".eE") ? "" : ".0");
    const int lines[] = {token->line, before->line, token[1].line};
    if (!isnormal(value))
      return;
    note_literal(state, source, lines, value, spelling);
    if (token_is(before, "-"))
      note_literal(state, source, lines, -value,
                   (struct spelling){NULL, arena_printf(state->arena, "-%s", spelling.digits), -spelling.single});
    if ((token - first) / 2 + 1 == factors || !token_is(token + 1, "* /") || !is_decimal(token + 2) ||
        token_is(token + 3, "^"))
      return;
  }
}

void note_numbers(struct state *state, const struct source *source) {
  for (const struct token *token = source->outline->tokens.items; token->kind != TOKEN_END; token++) {
    char word[MAX_NAME_LENGTH + 1] = {0};
    if (is_decimal(token)) {
      note_product(state, source, token);
    } else if (token->kind == TOKEN_WORD && token->length <= MAX_NAME_LENGTH && !source->is_library) {
      memcpy(word, token->start, (size_t)token->length);
      *fact_at(state, key_of(WORD_ON_LINE, source, token->line, 0, keep_string(state, word))) = state;
    }
  }
}

// A number that is a small fraction but has no finite decimal, by its continued fraction.
static const struct spelling *as_fraction(struct arena *arena, double value) {
  double rest = fabs(value), numerators[] = {0, 1}, denominators[] = {1, 0};
  while (rest < 1e6 && denominators[1] <= 1000 && numerators[1] / denominators[1] != fabs(value)) {
    const double whole = floor(rest + 1e-9);
    const double numerator = whole * numerators[1] + numerators[0],
                 denominator = whole * denominators[1] + denominators[0];
    numerators[0] = numerators[1], numerators[1] = numerator;
    denominators[0] = denominators[1], denominators[1] = denominator;
    rest = 1 / fabs(rest - whole);
  }
  if (!(denominators[1] >= 1 && denominators[1] <= 1000) || numerators[1] / denominators[1] != fabs(value) ||
      fmod(1e9, denominators[1]) == 0)
    return NULL;
  const double numerator = copysign(numerators[1], value);
  const struct spelling spelling = {NULL, arena_printf(arena, "%.1f@ / %.1f@", numerator, denominators[1]),
                                    (float)numerator / (float)denominators[1]};
  return arena_copy(arena, &spelling, sizeof spelling);
}

struct named {
  struct spelling spelling;
  double value;
  bool varies;
  struct named *next; // with the same value, and declared earlier
};

void note_named_number(lua_State *L, const struct source *source, const char *name, double value) {
  struct state *state = state_of(L);
  name = keep_string(state, name);
  struct named **named = (struct named **)fact_at(state, key_of(VALUE_OF_NAME, source, 0, 0, name));
  if (*named) {
    (*named)->varies |= (*named)->value != value;
    return;
  }
  const struct spelling *digits = find_spelling(L, value);
  struct named **latest = (struct named **)fact_at(state, key_of(NAMES_OF_VALUE, source, 0, value, NULL));
  *named = NEW(state->arena, struct named, 1);
  **named = (struct named){{name, digits ? digits->digits : NULL, digits ? digits->single : 0}, value, false, *latest};
  *latest = *named;
}

static const struct spelling *find_name(struct state *state, const struct source *source, int line, double value) {
  const struct named *named = find_fact(state, key_of(NAMES_OF_VALUE, source, 0, value, NULL));
  for (int n = 0; named && n < MOST_NAMESAKES; n++, named = named->next)
    if (!named->varies && find_fact(state, key_of(WORD_ON_LINE, source, line, 0, named->spelling.name)))
      return &named->spelling;
  return NULL;
}

// A literal may also have come down from a caller, as the argument of an operator.
const struct spelling *find_spelling(lua_State *L, double value) {
  struct state *state = state_of(L);
  lua_Debug frame;
  for (int level = 1; level <= FRAMES_SEARCHED && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    const struct source *source = map_find_name(&state->sources, frame.source);
    const struct spelling *found =
        source ? find_fact(state, key_of(LITERAL_ON_LINE, source, frame.currentline, value, NULL)) : NULL;
    found = found || !source || level > 1 ? found : find_name(state, source, frame.currentline, value);
    if (found)
      return found;
  }
  return as_fraction(state->arena, value);
}
