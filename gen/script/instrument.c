// Lua has no metamethod for `if x`, `x and y`, `not x` or `x == 0`, so a script that applies them to an expression
// would silently get one branch everywhere. Nor does it tell us the names of locals cheaply. So we add calls to the
// script's text. This needs only Lua's published grammar, and no error handling: Lua has already accepted the text.
#include "base/map.h"
#include "script/outline.h"
#include "script/state.h"

struct insertion {
  const char *text;
  struct insertion *next;
};

// What happens to one token.
struct change {
  struct insertion *before, *after; // each with the outermost first
  bool becomes_comma;
};

// Each name that a hook is given, and each hook around a call, takes one of Lua's 255 registers.
enum { MOST_IN_SCOPE = 12, MOST_KEYS = 3, DEEPEST_RESULT = 12 };

struct parser {
  struct arena *arena, *outline_arena;
  struct outline *outline;
  struct token *tokens;
  struct change *changes;
  int at;
  int statement, marked; // the one that is open, and how many tokens know theirs
  bool splits_tables;    // whether an entry that starts a line counts as a statement
  int function_depth;
  int function_start;   // the first token of the open function, or else of the top-level statement
  enum hooks hooks;     // those that the text is to call
  int call;             // the first token of the innermost call that is open
  LIST(int) locals;     // the tokens that declare those in scope
  LIST(int) cases;      // those among them that are parameters or loop variables
  const char *function; // the name of the one that is open, in quotes, or nil
  int returned;         // the first token after the latest `return`
  int open_calls;       // in the expression that is open
  struct map keys;      // of each table
};

static bool sees(const struct parser *parser, const char *list) { return token_is(&parser->tokens[parser->at], list); }

static bool takes(struct parser *parser, const char *list) {
  const bool seen = sees(parser, list);
  parser->at += seen;
  return seen;
}

static void skip_past(struct parser *parser, const char *list) {
  while (!takes(parser, list))
    parser->at++;
}

// Statements, for the outline

static void switch_statement(struct parser *parser, int statement) {
  for (; parser->marked < parser->at; parser->marked++)
    parser->tokens[parser->marked].statement = parser->statement;
  parser->statement = statement;
}

static void begin_statement(struct parser *parser) {
  PUSH(parser->outline_arena, &parser->outline->statements,
       (struct lua_statement){.parent = parser->statement, .tokens.first = parser->at});
  switch_statement(parser, parser->outline->statements.count - 1);
}

static void end_statement(struct parser *parser) {
  parser->outline->statements.items[parser->statement].tokens.last = parser->at - 1;
  switch_statement(parser, parser->outline->statements.items[parser->statement].parent);
}

static void note_effect(struct parser *parser) {
  struct lua_statement *statements = parser->outline->statements.items;
  int number = parser->statement;
  while (statements[number].is_entry)
    number = statements[number].parent;
  statements[number].has_effect = true;
}

// Lua's own functions that change a table or keep a state.
static bool names_effect(const struct token *name) {
  return is_global(name, "table rawset setmetatable load pcall xpcall _G") ||
         (is_global(name, "math") && token_is(name + 1, ".") && token_is(name + 2, "random randomseed"));
}

// Whether the target or the call just taken changes only a local of the open function, or a table that it made. A
// local that held such a table must keep it.
static bool stays_local(const struct parser *parser, int first) {
  const struct token *name = &parser->tokens[first];
  if (!sees(parser, "= ,"))
    return is_global(name, "kernel differentiable_kernel defaults print assert");
  const struct term *initial = &parser->outline->terms.items[parser->tokens[name->declaration].initial];
  int suffixes = 0;
  for (int at = first + 1, depth = 0; at < parser->at; at++) {
    suffixes += depth == 0 && token_is(&parser->tokens[at], ". [ (");
    depth += bracket_step(&parser->tokens[at]);
  }
  return name->declaration > parser->function_start &&
         suffixes == token_is(&parser->tokens[initial->tokens.first], "{");
}

// Terms and locals, for the outline

// It ends at the last token taken.
static int add_term(struct parser *parser, int first, struct term term) {
  term.tokens = (struct run){first, parser->at - 1};
  term.call = parser->call;
  PUSH(parser->outline_arena, &parser->outline->terms, term);
  struct term *terms = parser->outline->terms.items;
  return terms[term.left].parent = terms[term.right].parent = parser->outline->terms.count - 1;
}

static void declare(struct parser *parser, int first, int end) {
  for (int n = first; n < end; n++) {
    if (parser->tokens[n].kind == TOKEN_WORD && !token_is(&parser->tokens[n - 1], "<")) {
      parser->tokens[n].declaration = n;
      PUSH(parser->arena, &parser->locals, n);
    }
  }
}

static void find_declaration(const struct parser *parser, struct token *name) {
  for (int n = parser->locals.count - 1; n >= 0 && !name->declaration; n--) {
    const struct token *local = &parser->tokens[parser->locals.items[n]];
    if (local->length == name->length && memcmp(local->start, name->start, (size_t)name->length) == 0)
      name->declaration = local->declaration;
  }
}

static void note_key(struct parser *parser, int table, const struct token *key) {
  void **seen = map_at_name(&parser->keys, arena_printf(parser->arena, "%d %.*s", table, key->length, key->start));
  if (*seen && !parser->outline->repeated_key)
    parser->outline->repeated_key = key;
  *seen = parser;
}

// Insertions

static void insert(struct parser *parser, struct insertion **list, const char *text) {
  const struct insertion insertion = {text, *list};
  *list = arena_copy(parser->arena, &insertion, sizeof insertion);
}

static void append(struct parser *parser, const char *text) {
  insert(parser, &parser->changes[parser->at - 1].after, text);
}

// Makes a call of everything from the first token to the last one taken.
static void wrap(struct parser *parser, int first, const char *opening) {
  insert(parser, &parser->changes[first].before, opening);
  append(parser, ")");
}

static void wrap_in_truth(struct parser *parser, int first) { wrap(parser, first, " __tendril_truth("); }

static bool skips_statement(const struct parser *parser) {
  return parser->hooks == HOOKS_TOP_LEVEL && parser->outline->statements.items[parser->statement].parent >= 0;
}

// The calls that give labels

static const char *if_followed(const struct parser *parser, const char *call) {
  return arena_printf(parser->arena, " if __tendril_follows then __tendril_%s end ", call);
}

static const char *text_of(const struct parser *parser, int token) {
  return arena_string(parser->arena, parser->tokens[token].start, (size_t)parser->tokens[token].length);
}

// Declares parameters or loop variables, and gives their names.
static const char *declare_cases(struct parser *parser, int first, int end) {
  struct text names = {.arena = parser->arena};
  const int before = parser->locals.count;
  declare(parser, first, end);
  for (int n = before; n < parser->locals.count && n < before + MOST_IN_SCOPE; n++) {
    PUSH(parser->arena, &parser->cases, parser->locals.items[n]);
    text_add_item(&names, ",", text_of(parser, parser->locals.items[n]));
  }
  return text_string(&names);
}

// A local is made anew for each value of the parameters and loop variables that are declared before it.
static const char *scope_of(const struct parser *parser, int declaration) {
  struct text scope = {.arena = parser->arena};
  text_add(&scope, parser->function);
  for (int n = max_int(parser->cases.count - MOST_IN_SCOPE, 0); n < parser->cases.count && parser->hooks == HOOKS_ALL;
       n++)
    if (parser->cases.items[n] < declaration)
      text_add_item(&scope, ",", text_of(parser, parser->cases.items[n]));
  return text_string(&scope);
}

// For the target of an assignment. One whose keys are more than names or strings cannot be read again, and gets none.
static const char *naming_call(struct parser *parser, struct run target) {
  const char *name = text_of(parser, target.first);
  const int declaration = parser->tokens[target.first].declaration;
  if (target.first == target.last)
    return arena_printf(parser->arena, ";__tendril_name(\"%s\",%s,%d,%s)", name, name, declaration,
                        scope_of(parser, declaration));
  struct text keys = {.arena = parser->arena};
  int count = 0;
  for (int at = target.first + 1; at <= target.last; at += token_is(&parser->tokens[at], ".") ? 2 : 3, count++) {
    const struct token *token = &parser->tokens[at];
    const bool is_member = token_is(token, "."), is_index = token_is(token, "[") && token_is(token + 2, "]");
    if (parser->hooks != HOOKS_ALL || count == MOST_KEYS || !(is_member || is_index) ||
        strpbrk(text_of(parser, at + 1), "\r\n"))
      return "";
    text_printf(&keys, is_member ? ",\"%s\"" : ",%s", text_of(parser, at + 1));
  }
  parser->tokens[target.first].is_stored_in = true;
  return if_followed(parser, arena_printf(parser->arena, "entry(\"%s\",%s,%d,%d%s,%s)", name, name, declaration, count,
                                          text_string(&keys), scope_of(parser, declaration)));
}

// The grammar. Lua limits nesting to 200 levels, which bounds this recursion.

static void body(struct parser *parser, const char *opening); // a block that starts by calling that hook
static void block(struct parser *parser) { body(parser, NULL); }
static int expression(struct parser *parser); // gives its term, or 0 if it is more than arithmetic

static void expression_list(struct parser *parser) {
  do
    expression(parser);
  while (takes(parser, ","));
}

// Its name is the word before its parameters, or that in `name = function`.
static void function_body(struct parser *parser) {
  const int outer_locals = parser->locals.count, outer_start = parser->function_start;
  parser->function_start = parser->at;
  parser->function_depth++;
  const int outer_cases = parser->cases.count, keyword = parser->at - 1;
  const char *outer_function = parser->function;
  skip_past(parser, "(");
  const int first = parser->at;
  const bool is_assigned = first == keyword + 2 && keyword >= 2 && token_is(&parser->tokens[keyword - 1], "=");
  const int name = is_assigned ? keyword - 2 : first - 2;
  if (name != keyword && parser->tokens[name].kind == TOKEN_WORD)
    parser->function = arena_printf(parser->arena, "\"%s\"", text_of(parser, name));
  skip_past(parser, ")");
  const char *names = declare_cases(parser, first, parser->at);
  body(parser, parser->hooks == HOOKS_ALL ? arena_printf(parser->arena, "enter(\"%s\",%d,%s%s%s)", names, first,
                                                         parser->function, *names ? "," : "", names)
                                          : NULL);
  parser->at++;
  parser->locals.count = outer_locals;
  parser->cases.count = outer_cases;
  parser->function = outer_function;
  parser->function_start = outer_start;
  parser->function_depth--;
}

// `name = value` in a table. An output may be nil by choice, if it is a local or has an `and` or an `or`.
static void named_entry(struct parser *parser, int table, bool is_output) {
  const struct token *key = &parser->tokens[parser->at];
  const bool is_statement = parser->splits_tables && key->line > key[-1].line;
  note_key(parser, table, key);
  if (is_statement) {
    begin_statement(parser);
    parser->outline->statements.items[parser->statement].is_entry = true;
  }
  const int first = parser->at += 2;
  if (expression(parser) && is_output && parser->at > first + 1 &&
      parser->outline->terms.items[parser->outline->terms.count - 1].kind != TERM_OPERATION)
    wrap(parser, first, arena_printf(parser->arena, " __tendril_output(\"%.*s\",", key->length, key->start));
  takes(parser, ", ;");
  if (is_statement)
    end_statement(parser);
}

// What follows an opening bracket of any kind. In a table, `[key] =` parses as an expression and a sign.
static void bracketed(struct parser *parser, bool are_outputs) {
  const int opening = parser->at - 1;
  const bool splits_tables = parser->splits_tables;
  parser->splits_tables &= token_is(&parser->tokens[opening], "{");
  while (!takes(parser, ") ] }")) {
    const struct token *token = &parser->tokens[parser->at];
    if (takes(parser, "["))
      bracketed(parser, false);
    else if (token->kind == TOKEN_WORD && token_is(token + 1, "="))
      named_entry(parser, opening, are_outputs);
    else if (!takes(parser, ", ; ="))
      expression(parser);
  }
  parser->splits_tables = splits_tables;
}

static bool sees_string(const struct parser *parser) {
  const struct token *token = &parser->tokens[parser->at];
  return token->kind == TOKEN_LITERAL && strchr("\"'[", *token->start);
}

static bool sees_block_end(const struct parser *parser) {
  return parser->tokens[parser->at].kind == TOKEN_END || sees(parser, "end else elseif until");
}

// Only a local or a member can be a function of the script's. A tail call has to stay one.
static void wrap_result(struct parser *parser, int first, int callee, bool is_returned) {
  const bool is_tail = is_returned && (sees_block_end(parser) || sees(parser, ";"));
  if (parser->hooks == HOOKS_ALL && !is_tail && parser->open_calls < DEEPEST_RESULT &&
      parser->tokens[callee].kind == TOKEN_WORD && (callee > first || parser->tokens[first].declaration))
    wrap(parser, first, arena_printf(parser->arena, " __tendril_result(\"%s\",", text_of(parser, callee)));
}

static int suffixed(struct parser *parser, bool is_value) {
  const int first = parser->at++, outer_call = parser->call;
  const bool is_returned = first == parser->returned;
  int callee = -1; // the token before its last brackets, if those are a call's
  struct term term = {.kind = TERM_PATH};
  if (token_is(&parser->tokens[first], "(")) {
    term = (struct term){.kind = TERM_BRACKETS, .right = expression(parser)};
    parser->at++;
  } else {
    find_declaration(parser, &parser->tokens[first]);
    if (names_effect(&parser->tokens[first]))
      note_effect(parser);
  }
  parser->open_calls++;
  for (parser->call = first; sees(parser, "( [ { . :") || sees_string(parser);) {
    const bool are_outputs = sees(parser, "{") && token_is(&parser->tokens[first], "kernel");
    term.kind = term.kind == TERM_PATH && sees(parser, ".") ? TERM_PATH : TERM_OTHER;
    callee = sees(parser, "( {") ? parser->at - 1 : -1;
    if (takes(parser, "( [ {"))
      bracketed(parser, are_outputs);
    else
      parser->at += sees_string(parser) ? 1 : 2;
  }
  parser->call = outer_call;
  parser->open_calls--;
  if (is_value && callee >= 0)
    wrap_result(parser, first, callee, is_returned);
  return add_term(parser, first, term);
}

static int primary(struct parser *parser) {
  const int first = parser->at;
  if (takes(parser, "function"))
    function_body(parser);
  else if (takes(parser, "{"))
    bracketed(parser, false);
  else if (parser->tokens[first].kind == TOKEN_LITERAL || sees(parser, "nil true false ..."))
    parser->at++;
  else
    return suffixed(parser, true);
  const struct token *token = &parser->tokens[first];
  const bool is_decimal = token->kind == TOKEN_LITERAL && (int)strspn(token->start, "0123456789.eE+-") >= token->length;
  return add_term(parser, first, (struct term){.kind = is_decimal ? TERM_NUMBER : TERM_OTHER});
}

static int operand(struct parser *parser) {
  const int first = parser->at, left = sees(parser, "not - # ~") ? 0 : primary(parser), sign = parser->at;
  if (!takes(parser, left ? "^" : "not - # ~"))
    return left;
  const int right = operand(parser);
  if (token_is(&parser->tokens[sign], "not"))
    wrap_in_truth(parser, sign + 1);
  return add_term(parser, first, (struct term){.kind = TERM_OPERATION, .sign = sign, .left = left, .right = right});
}

// The operators of the first level do not bind alike, but we evaluate none of them.
static int arithmetic(struct parser *parser, int level) {
  static const char *const levels[] = {".. << >> & | ~", "+ -", "* / // %"};
  if (level == COUNT_OF(levels))
    return operand(parser);
  const int first = parser->at;
  int left = arithmetic(parser, level + 1);
  for (int sign = parser->at; takes(parser, levels[level]); sign = parser->at) {
    const int right = arithmetic(parser, level + 1);
    left = add_term(parser, first, (struct term){.kind = TERM_OPERATION, .sign = sign, .left = left, .right = right});
  }
  return left;
}

static int comparison(struct parser *parser) {
  const int first = parser->at;
  int term = arithmetic(parser, 0);
  for (int sign = parser->at; takes(parser, "< > <= >= == ~="); sign = parser->at, term = 0) {
    arithmetic(parser, 0);
    if (token_is(&parser->tokens[sign], "== ~=")) {
      parser->changes[sign].becomes_comma = true;
      wrap(parser, first, token_is(&parser->tokens[sign], "==") ? " __tendril_equal(" : " not __tendril_equal(");
    }
  }
  return term;
}

static int expression(struct parser *parser) {
  for (const int start = parser->at;; parser->at++) {
    const int first = parser->at, term = comparison(parser);
    if (!sees(parser, "and or"))
      return first == start ? term : 0;
    wrap_in_truth(parser, first);
  }
}

static void condition(struct parser *parser) {
  const int first = parser->at;
  expression(parser);
  wrap_in_truth(parser, first);
}

// An assignment, a declaration of locals, or a call.
static void assignment(struct parser *parser, bool is_local) {
  LIST(struct run) targets = {0};
  const int start = parser->at;
  do {
    const int first = parser->at;
    if (is_local)
      parser->at++;
    else
      suffixed(parser, false);
    if (!is_local && !stays_local(parser, first))
      note_effect(parser);
    PUSH(parser->arena, &targets, (struct run){first, parser->at - 1});
    if (is_local && takes(parser, "<"))
      parser->at += 2;
  } while (takes(parser, ","));
  const int end = parser->at;
  for (int n = 0; takes(parser, n ? "," : "="); n++) {
    const int term = expression(parser);
    if (is_local && n < targets.count)
      parser->tokens[targets.items[n].first].initial = term;
  }
  if (is_local)
    declare(parser, start, end);
  for (int n = 0; n < targets.count && parser->at > end && !skips_statement(parser); n++)
    if (parser->tokens[targets.items[n].first].kind == TOKEN_WORD)
      append(parser, naming_call(parser, targets.items[n]));
}

static void named_function(struct parser *parser, bool is_local) {
  if (is_local) {
    declare(parser, parser->at, parser->at + 1);
  } else {
    find_declaration(parser, &parser->tokens[parser->at]);
    note_effect(parser);
  }
  function_body(parser);
}

static void rest_of_block(struct parser *parser) {
  skip_past(parser, "do then");
  block(parser);
}

static void statement(struct parser *parser) {
  if (takes(parser, "if")) {
    do {
      condition(parser);
      rest_of_block(parser);
    } while (takes(parser, "elseif"));
    if (takes(parser, "else"))
      block(parser);
    parser->at++;
  } else if (sees(parser, "while for do")) {
    const int outer_locals = parser->locals.count, outer_cases = parser->cases.count, first = parser->at + 1;
    const char *names = "";
    if (takes(parser, "while")) {
      condition(parser);
    } else if (takes(parser, "for")) {
      skip_past(parser, "= in");
      const int end = parser->at - 1;
      expression_list(parser);
      names = declare_cases(parser, first, end);
    }
    const bool is_loop = parser->hooks == HOOKS_ALL && parser->at >= first;
    skip_past(parser, "do");
    body(parser,
         is_loop ? arena_printf(parser->arena, "turn(%d,\"%s\"%s%s)", first, names, *names ? "," : "", names) : NULL);
    parser->at++;
    if (is_loop)
      append(parser, if_followed(parser, arena_printf(parser->arena, "turn(%d)", first)));
    parser->locals.count = outer_locals;
    parser->cases.count = outer_cases;
  } else if (takes(parser, "repeat")) {
    block(parser);
    parser->at++;
    condition(parser);
  } else if (takes(parser, "::")) {
    parser->at += 2;
  } else if (takes(parser, "goto")) {
    parser->at++;
  } else if (!takes(parser, "; break")) {
    const bool is_local = takes(parser, "local");
    if (takes(parser, "function"))
      named_function(parser, is_local);
    else
      assignment(parser, is_local);
  }
  append(parser, ";"); // or a call that we added could take the next statement as its arguments
}

// Nothing may stand between a label and the end of its block, if a goto jumps past a local to reach it.
static void note_run(struct parser *parser, int first, const char *opening) {
  if (parser->hooks == HOOKS_NAME || skips_statement(parser) || token_is(&parser->tokens[first], ":: ;"))
    return;
  const int number = parser->statement;
  struct lua_statement *statement = &parser->outline->statements.items[number];
  const bool is_top = statement->parent < 0;
  statement->is_unrun = true;
  statement->had_effects = parser->hooks == HOOKS_TOP_LEVEL; // no hook would tell us
  struct text text = {.arena = parser->arena};
  text_printf(&text,
              statement->has_effect && !is_top ? " if __tendril_ran[%d] ~= __tendril_top" : " if not __tendril_ran[%d]",
              number);
  text_printf(&text, " then %s%s __tendril_run(%d) end ", opening ? "__tendril_" : "", opening ? opening : "", number);
  if (is_top)
    text_printf(&text, "__tendril_top = __tendril_ran[%d];", number);
  insert(parser, &parser->changes[first].before, text_string(&text));
}

// The first statement's test also serves the opening call, which saves a test.
static void body(struct parser *parser, const char *opening) {
  if (opening && (sees_block_end(parser) || sees(parser, ":: ;"))) {
    append(parser, if_followed(parser, opening));
    opening = NULL;
  }
  const bool splits_tables = parser->splits_tables;
  const int outer_locals = parser->locals.count;
  for (; !sees_block_end(parser); opening = NULL) {
    parser->function_start = parser->statement < 0 ? parser->at : parser->function_start;
    const bool jumps = !parser->function_depth && sees(parser, parser->statement < 0 ? "goto ::" : "goto return");
    begin_statement(parser);
    if (jumps) // it decides which top-level statements run, or what a module gives
      note_effect(parser);
    parser->splits_tables = !sees(parser, "kernel"); // all of whose outputs belong together
    parser->returned = sees(parser, "return") ? parser->at + 1 : -1;
    if (!takes(parser, "return"))
      statement(parser);
    else if (!sees_block_end(parser) && !sees(parser, ";"))
      expression_list(parser);
    takes(parser, ";");
    note_run(parser, parser->outline->statements.items[parser->statement].tokens.first, opening);
    end_statement(parser);
  }
  parser->splits_tables = splits_tables;
  parser->locals.count = outer_locals;
}

static void add_reversed(struct text *out, const struct insertion *insertion) {
  if (!insertion)
    return;
  add_reversed(out, insertion->next);
  text_add(out, insertion->text);
}

const char *instrument(struct arena *arena, const char *text, enum hooks hooks, struct outline *outline) {
  struct arena scratch = {0};
  *outline = (struct outline){.tokens = read_tokens(arena, text)};
  const struct tokens tokens = outline->tokens;
  struct parser parser = {.arena = &scratch,
                          .outline_arena = arena,
                          .outline = outline,
                          .tokens = tokens.items,
                          .changes = NEW(&scratch, struct change, tokens.count),
                          .statement = -1,
                          .function = "nil",
                          .hooks = hooks,
                          .keys.arena = &scratch};
  PUSH(arena, &outline->terms, (struct term){0});
  block(&parser);

  struct text out = {.arena = arena};
  text_add(&out,
           "local __tendril_follows, __tendril_top; local __tendril_ran, __tendril_truth, __tendril_equal, "
           "__tendril_output, "
           "__tendril_name, __tendril_entry, __tendril_enter, __tendril_result, __tendril_turn, __tendril_run = ...; "
           "return function(...) ");
  for (int n = 0; n < tokens.count; n++) {
    const struct token *token = &tokens.items[n];
    text_add_bytes(&out, text, (size_t)(token->start - text));
    for (const struct insertion *before = parser.changes[n].before; before; before = before->next)
      text_add(&out, before->text);
    text_add_bytes(&out, parser.changes[n].becomes_comma ? ", " : token->start, (size_t)token->length);
    add_reversed(&out, parser.changes[n].after);
    text = token->start + token->length;
  }
  text_add(&out, "\nend");
  arena_release(&scratch);
  return text_string(&out);
}
