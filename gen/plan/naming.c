// Decides which values get a statement, and what they are called. The author's names come first. A temporary is named
// after the nearest named value that uses it, never by a number from the graph, so an edit renames little.
#include "plan/identifiers.h"
#include "plan/program.h"

#include <stdlib.h>

enum { LONGEST_EXPRESSION = 12 }; // operations in one statement

struct namer {
  struct arena *arena;
  struct map taken; // for each name, how many have asked for it
};

static const char *claim(struct namer *namer, const char *wish) {
  const char *stem = local_identifier(namer->arena, wish);
  for (const char *name = stem;;) {
    void **slot = map_at_name(&namer->taken, name);
    if (!*slot) {
      *slot = NEW(namer->arena, int, 1);
      return name;
    }
    int *requests = map_find_name(&namer->taken, stem);
    name = arena_printf(namer->arena, "%s%s%d", stem, ends_with(stem, "_") ? "" : "_", ++*requests + 1);
  }
}

static const char *at_offset(struct arena *arena, const char *name, int offset) {
  return offset ? arena_printf(arena, "%s_%c%d", name, offset < 0 ? 'm' : 'p', abs(offset)) : name;
}

// The answer is by id. `size` counts the operations that a value's expression would have.
static bool *find_statements(struct arena *arena, struct values values, int value_count) {
  bool *is_statement = NEW(arena, bool, value_count);
  int *size = NEW(arena, int, value_count);
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->kind == VALUE_PUT || values.items[n]->kind == VALUE_STORE)
      is_statement[values.items[n]->args[0]->id] = !is_trivial(values.items[n]->args[0]);
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    if (is_trivial(value))
      continue;
    size[value->id] = !value->is_test;
    for (int a = 0; a < value->arg_count; a++)
      size[value->id] += is_statement[value->args[a]->id] ? 0 : max_int(size[value->args[a]->id], value->is_test);
    is_statement[value->id] |= value->kind != VALUE_OPERATION || value->label.text || value->role || value->uses > 1 ||
                               is_carried(value) || size[value->id] > LONGEST_EXPRESSION;
  }
  return is_statement;
}

static void name_labelled(struct namer *namer, struct values values, const bool *is_statement, int least_rank,
                          int end_rank) {
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (is_statement[value->id] && !value->name && value->label.text && value->label.rank >= least_rank &&
        value->label.rank < end_rank)
      value->name = claim(namer, at_offset(namer->arena, value->label.text, value->label_offset));
  }
}

static void name_results(struct namer *namer, struct values values) {
  for (int n = 0; n < values.count; n++) {
    const struct value *store = values.items[n];
    if (store->kind != VALUE_STORE || is_trivial(store->args[0]) || store->args[0]->name)
      continue;
    const bool taken = map_find_name(&namer->taken, local_identifier(namer->arena, store->field));
    store->args[0]->name = claim(namer, taken ? arena_printf(namer->arena, "new_%s", store->field) : store->field);
  }
}

// Buffers and neighbours are named after the value that they hold, and all else after a user.
static void name_the_rest(struct namer *namer, struct values values, const bool *is_statement, int value_count,
                          const char *buffer_word) {
  const char **user = NEW(namer->arena, const char *, value_count);
  for (int n = values.count - 1; n >= 0; n--) {
    const struct value *value = values.items[n];
    const char *own = value->kind == VALUE_STORE ? value->field : value->kind == VALUE_GET ? NULL : value->name;
    for (int a = 0; a < value->arg_count; a++)
      user[value->args[a]->id] = own ? own : user[value->id];
  }
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (!is_statement[value->id] || value->name || value->kind == VALUE_STORE)
      continue;
    const bool is_get = value->kind == VALUE_GET;
    const struct value *held = value->kind == VALUE_OPERATION ? NULL
                               : is_get                       ? value->args[0]->args[0]
                                                              : value->args[0];
    const bool leads = held && held->label.text && held->label_offset != 0;
    const char *stem = leads ? held->label.text : held && held->name ? held->name : user[value->id];
    const char *role = value->kind == VALUE_PUT ? buffer_word
                       : value->role            ? value->role
                       : value->is_test         ? "test"
                       : value->uses > 1        ? "term"
                                                : "part";
    value->name = claim(namer, is_get ? at_offset(namer->arena, stem, value->offset + (leads ? held->label_offset : 0))
                                      : arena_printf(namer->arena, "%s_%s", stem, role));
  }
}

void name_values(struct arena *arena, const struct plan *plan, struct program *program) {
  const struct values values = program->values;
  struct namer namer = {.arena = arena, .taken.arena = arena};
  int value_count = 0;
  for (int n = 0; n < values.count; n++)
    value_count = max_int(value_count, values.items[n]->id + 1);
  const bool *is_statement = find_statements(arena, values, value_count);

  name_labelled(&namer, values, is_statement, 0, 1);
  name_labelled(&namer, values, is_statement, 1, OPERATOR_RANK);
  name_results(&namer, values);
  name_labelled(&namer, values, is_statement, OPERATOR_RANK, 2 * LIBRARY_RANK);
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->kind == VALUE_STORE)
      values.items[n]->name = claim(&namer, arena_printf(arena, "%s_line", values.items[n]->field));
  name_the_rest(&namer, values, is_statement, value_count, plan->marches ? "window" : "tile");

  for (int s = 0; s < program->steps.count; s++) {
    struct values *statements = &program->steps.items[s].statements;
    int kept = 0;
    for (int n = 0; n < statements->count; n++)
      if (is_statement[statements->items[n]->id])
        statements->items[kept++] = statements->items[n];
    statements->count = kept;
  }
}
