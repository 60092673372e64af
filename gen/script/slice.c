// A slice takes whole top-level statements, so it never needs to know what a function or a loop does. It takes each one
// that changed a variable or a table from outside itself, and each definition that the slice mentions. Of a table that
// it reads only by names, as in `walls.top`, it takes only those members.
#include "script/slice.h"

struct numbers {
  int *items;
  int count, capacity;
};

struct sliced_file {
  const struct source *source;
  const struct token *tokens;
  const struct lua_statement *statements;
  bool *is_taken, *is_table, *is_member; // by statement; a member is an entry of a table, which is taken on demand
  struct map members;                    // by variable and key: the numbers of the statements that set them
  struct map imports;                    // by statement: the numbers of the files that it required
  struct map seen_demands;
  int result; // the statement that returns a module's value, or -1
};

// A variable is the token that declares it, or MODULE_VALUE. Without a key, all of it is wanted.
struct demand {
  struct sliced_file *file;
  int variable;
  const struct token *key;
};

enum { MODULE_VALUE = 0 };

struct slice {
  struct arena *arena;
  struct sliced_file *files;
  struct map file_of; // by the address of a source
  LIST(struct demand) demands;
};

static struct sliced_file *file_of(const struct slice *slice, const struct source *source) {
  return map_find_pointer(&slice->file_of, source);
}

static struct numbers *list_at(struct map *map, const void *key, size_t size) {
  void **slot = map_at(map, key, size);
  return *slot = *slot ? *slot : NEW(map->arena, struct numbers, 1);
}

static const char *member_name(struct arena *arena, int variable, const struct token *key) {
  return arena_printf(arena, "%d %.*s", variable, key ? key->length : 0, key ? key->start : "");
}

static struct numbers *setters_of(struct sliced_file *file, int variable, const struct token *key) {
  const char *name = member_name(file->members.arena, variable, key);
  return list_at(&file->members, name, strlen(name));
}

// The forms of statements

// What the statement binds if it is `local name = ...` or `return ...`, and otherwise -1. `value` gets the rest.
static int bound_variable(const struct sliced_file *file, int statement, struct run *value) {
  const struct run all = file->statements[statement].tokens;
  const struct token *first = &file->tokens[all.first];
  const bool returns = token_is(first, "return");
  *value = (struct run){all.first + (returns ? 1 : 3), all.last - token_is(&file->tokens[all.last], ";")};
  return returns ? MODULE_VALUE : token_is(first, "local") && token_is(first + 2, "=") ? all.first + 1 : -1;
}

static bool is_one_bracket(const struct sliced_file *file, struct run run, const char *opening) {
  int depth = run.first < run.last && token_is(&file->tokens[run.first], opening), at = run.first;
  while (depth > 0)
    depth += bracket_step(&file->tokens[++at]);
  return at > run.first && at == run.last;
}

static bool is_require(const struct sliced_file *file, struct run value) {
  return value.first < value.last && is_global(&file->tokens[value.first], "require") &&
         (value.last == value.first + 1 || is_one_bracket(file, (struct run){value.first + 1, value.last}, "("));
}

// Taking statements

static void take(struct slice *slice, struct sliced_file *file, int statement) {
  if (file->is_taken[statement])
    return;
  file->is_taken[statement] = true;
  const struct run all = file->statements[statement].tokens;
  struct run value;
  const bool binds = file->statements[statement].parent < 0 && bound_variable(file, statement, &value) >= 0;
  if (binds && value.first == value.last && token_is(&file->tokens[all.first], "return"))
    return; // meet_demand passes each key on
  for (int at = all.first; at <= all.last; at++) {
    const struct token *token = &file->tokens[at];
    if (token->statement != statement && file->is_member[token->statement]) {
      at = file->statements[token->statement].tokens.last;
      continue;
    }
    file->is_taken[token->statement] = true;
    if (file->statements[token->statement].is_unrun)
      at = file->statements[token->statement].tokens.last;
    else if (token->declaration && token->declaration != at)
      PUSH(slice->arena, &slice->demands,
           (struct demand){file, token->declaration, token_is(token + 1, ".") ? token + 2 : NULL});
  }
  const struct numbers *imports = list_at(&file->imports, &statement, sizeof statement);
  for (int n = 0; n < imports->count && !(binds && is_require(file, value)); n++)
    PUSH(slice->arena, &slice->demands, (struct demand){&slice->files[imports->items[n]], MODULE_VALUE, NULL});
}

static void meet_demand(struct slice *slice, struct demand demand) {
  struct sliced_file *file = demand.file;
  const int statement = demand.variable == MODULE_VALUE ? file->result : file->tokens[demand.variable].statement;
  void **seen = map_at_name(&file->seen_demands, member_name(slice->arena, demand.variable, demand.key));
  if (statement < 0 || file->statements[statement].parent >= 0 || *seen)
    return;
  *seen = file;
  take(slice, file, statement);
  const struct numbers *setters = setters_of(file, demand.variable, demand.key);
  for (int n = 0; n < setters->count; n++)
    take(slice, file, setters->items[n]);
  struct run value;
  if (bound_variable(file, statement, &value) != demand.variable)
    return;
  if (value.first == value.last && file->tokens[value.first].declaration)
    PUSH(slice->arena, &slice->demands, (struct demand){file, file->tokens[value.first].declaration, demand.key});
  const struct numbers *imports = list_at(&file->imports, &statement, sizeof statement);
  for (int n = 0; n < imports->count && is_require(file, value); n++)
    PUSH(slice->arena, &slice->demands, (struct demand){&slice->files[imports->items[n]], MODULE_VALUE, demand.key});
}

static void meet_demands(struct slice *slice) {
  while (slice->demands.count)
    meet_demand(slice, slice->demands.items[--slice->demands.count]);
}

void slice_statement(struct slice *slice, struct top_statement statement) {
  struct sliced_file *file = file_of(slice, statement.source);
  if (file)
    take(slice, file, statement.number);
  meet_demands(slice);
}

const bool *sliced_statements(const struct slice *slice, int file) { return slice->files[file].is_taken; }

// Sorting a file's statements

static void add_setter(struct sliced_file *file, int variable, const struct token *key, int statement) {
  struct numbers *own = setters_of(file, variable, key), *all = setters_of(file, variable, NULL);
  PUSH(file->members.arena, own, statement);
  PUSH(file->members.arena, all, statement);
}

static void find_members(struct sliced_file *file, int statement, int variable, struct run table) {
  for (int at = table.first, depth = 0; at <= table.last; depth += bracket_step(&file->tokens[at++])) {
    const int inner = file->tokens[at].statement;
    if (depth == 1 && file->statements[inner].is_entry && file->statements[inner].parent == statement &&
        !file->is_member[inner]) {
      file->is_member[inner] = true;
      add_setter(file, variable, &file->tokens[at], inner);
    }
  }
}

// By the token that declares a variable: whether a statement may give it another value.
static bool *find_assigned(struct arena *arena, const struct tokens *tokens) {
  bool *is_assigned = NEW(arena, bool, tokens->count);
  for (int at = 0; at < tokens->count - 1; at++)
    if (tokens->items[at].declaration != at)
      is_assigned[tokens->items[at].declaration] |= token_is(&tokens->items[at + 1], "= ,");
  return is_assigned;
}

// Whether the statement is `name.key = ...` or `function name.key`, and the name holds only the table that its
// declaration made. `table` is the name.
static bool sets_member(const struct sliced_file *file, const bool *is_assigned, const struct token *first,
                        const struct token *table) {
  struct run value;
  return table->declaration && !is_assigned[table->declaration] && token_is(table + 1, ". :") &&
         token_is(table + 3, table == first ? "=" : "(") &&
         bound_variable(file, file->tokens[table->declaration].statement, &value) == table->declaration &&
         file->is_table[file->tokens[table->declaration].statement];
}

// Notes what a top-level statement defines, and takes it if every slice needs it.
static void sort_statement(struct slice *slice, struct sliced_file *file, const bool *is_assigned, int number) {
  const struct lua_statement *statement = &file->statements[number];
  const struct token *first = &file->tokens[statement->tokens.first], *table = first + token_is(first, "function");
  struct run value;
  const int variable = bound_variable(file, number, &value);
  bool is_needed = statement->had_effects;
  if (sets_member(file, is_assigned, first, table))
    add_setter(file, table->declaration, table + 2, number);
  else
    is_needed |= statement->has_effect;
  file->is_table[number] = variable >= 0 && is_one_bracket(file, value, "{");
  if (file->is_table[number] && !is_needed)
    find_members(file, number, variable, value);
  if (variable == MODULE_VALUE)
    file->result = number;
  if (is_needed)
    take(slice, file, number);
}

struct slice *open_slice(struct arena *arena, const struct script *script) {
  struct slice *slice = NEW(arena, struct slice, 1);
  *slice = (struct slice){arena, NEW(arena, struct sliced_file, script->sources.count), .file_of.arena = arena};
  for (int n = 0; n < script->sources.count; n++) {
    const struct source *source = script->sources.items[n].source;
    const struct outline *outline = source->outline;
    slice->files[n] = (struct sliced_file){source,
                                           outline->tokens.items,
                                           outline->statements.items,
                                           NEW(arena, bool, outline->statements.count),
                                           NEW(arena, bool, outline->statements.count),
                                           NEW(arena, bool, outline->statements.count),
                                           .members.arena = arena,
                                           .imports.arena = arena,
                                           .seen_demands.arena = arena,
                                           .result = -1};
    *map_at_pointer(&slice->file_of, source) = &slice->files[n];
  }
  for (int n = 0; n < script->imports.count; n++) {
    const struct import *import = &script->imports.items[n];
    struct sliced_file *file = file_of(slice, import->by.source), *module = file_of(slice, import->module);
    if (file && module) {
      struct numbers *imports = list_at(&file->imports, &import->by.number, sizeof import->by.number);
      PUSH(arena, imports, (int)(module - slice->files));
    }
  }
  for (struct sliced_file *file = slice->files; file < slice->files + script->sources.count; file++) {
    const bool *is_assigned = find_assigned(arena, &file->source->outline->tokens);
    for (int n = 0; n < file->source->outline->statements.count; n++)
      if (file->statements[n].parent < 0 && !file->statements[n].is_unrun)
        sort_statement(slice, file, is_assigned, n);
  }
  meet_demands(slice);
  return slice;
}
