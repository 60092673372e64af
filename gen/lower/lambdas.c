// Prints repeated runs of statements once, as a lambda, and calls that for each run.
//
// The runs are read side by side. Where they all have the same variable, field or constant, the lambda has it too.
// Where they differ it has a hole, which is a local if each run declares it, and otherwise a parameter. A local that is
// used after its run is declared before the call, and so is a parameter too.
#include "kernel/identifiers.h"
#include "lower/repeats.h"

#include <ctype.h>

enum {
  LEAST_SAVING = 12,      // lines
  ARGUMENTS_PER_LINE = 6, // roughly
};

enum hole_kind { HOLE_MEMBER, HOLE_VARIABLE, HOLE_CONSTANT, HOLE_INTEGER };

struct hole {
  enum hole_kind kind;
  const struct expression **originals; // by run
  struct symbol *variable;             // in the lambda
  bool is_parameter;
  const char *difference; // what sets its name in the first run apart from those in the others
};

struct reader {
  struct folder *folder;
  struct repeat repeat;
  struct map known;                      // the holes, by what each run has there
  struct map locals;                     // by a run's number and a symbol that it declares: the hole
  struct map taken;                      // the names that the lambda uses
  struct map changed;                    // the symbols that some run assigns to
  LIST(struct hole *) holes, parameters; // the latter in order: the fields, the variables and the constants
  LIST(int) hoisted;                     // the places, in a run, of the declarations that go before the call
  bool fails;
};

static void **entry_of(struct map *map, int run, const struct symbol *variable) {
  const uintptr_t key[] = {(uintptr_t)run, (uintptr_t)variable};
  return map_at(map, key, sizeof key);
}

static const struct statement *run_of(struct repeat repeat, int run) {
  return repeat.first + (ptrdiff_t)run * repeat.length;
}

// NULL if all the runs have the same. Sets `is_new` if no earlier place had this hole.
static struct hole *hole_for(struct reader *reader, enum hole_kind kind, const struct expression **originals,
                             bool *is_new) {
  struct arena *scratch = reader->folder->scratch;
  struct text key = {.arena = scratch};
  const char *first = NULL;
  bool differs = false;
  for (int run = 0; run < reader->repeat.count; run++) {
    const struct expression *original = originals[run];
    const char *own = kind == HOLE_VARIABLE  ? arena_printf(scratch, "%p", (void *)original->variable)
                      : kind == HOLE_MEMBER  ? original->word
                      : kind == HOLE_INTEGER ? arena_printf(scratch, "%d", original->number)
                                             : arena_printf(scratch, "#%a", original->value->constant);
    first = run ? first : own;
    differs |= !equal(own, first);
    text_add_item(&key, " ", own);
  }
  struct hole **hole = differs ? (struct hole **)map_at_name(&reader->known, key.bytes) : NULL;
  *is_new = hole && !*hole;
  if (*is_new) {
    *hole = NEW(scratch, struct hole, 1);
    **hole = (struct hole){kind, originals, NEW(reader->folder->arena, struct symbol, 1), .is_parameter = true};
    PUSH(scratch, &reader->holes, *hole);
  }
  return hole ? *hole : NULL;
}

static const struct expression **each(struct reader *reader) {
  return NEW(reader->folder->scratch, const struct expression *, reader->repeat.count);
}

// A local of one run must stand where the same local of each other run does.
static const struct expression *read_variable(struct reader *reader, const struct expression **originals,
                                              bool declares) {
  bool is_new;
  struct hole *hole = hole_for(reader, HOLE_VARIABLE, originals, &is_new);
  if (hole && declares && is_new)
    hole->is_parameter = false;
  for (int run = 0; run < reader->repeat.count; run++) {
    void **local = entry_of(&reader->locals, run, originals[run]->variable);
    *local = declares && is_new && !*local ? hole : *local;
    reader->fails |= *local && *local != hole;
  }
  if (!hole)
    *map_at_name(&reader->taken, originals[0]->variable->name) = reader;
  return hole ? make_variable(reader->folder->arena, originals[0]->form, hole->variable) : originals[0];
}

// `kind` is HOLE_MEMBER for a member, HOLE_INTEGER where integers may differ, and otherwise HOLE_VARIABLE.
// `declares` says that the variable at its start is being declared.
static const struct expression *read_expression(struct reader *reader, const struct expression **originals,
                                                enum hole_kind kind, bool declares) {
  const struct expression *first = originals[0];
  struct arena *arena = reader->folder->arena;
  if (first && first->variable)
    return read_variable(reader, originals, declares || first->form != FORM_VARIABLE);
  if (first &&
      (kind == HOLE_MEMBER || first->form == FORM_CONSTANT || (kind == HOLE_INTEGER && first->form == FORM_INTEGER))) {
    bool is_new;
    const struct hole *hole = hole_for(reader, first->form == FORM_CONSTANT ? HOLE_CONSTANT : kind, originals, &is_new);
    return hole ? make_variable(arena, FORM_VARIABLE, hole->variable) : first;
  }
  if (!first || !first->count)
    return first;
  struct expression *copy = arena_copy(arena, first, sizeof *first);
  copy->operands = NEW(arena, const struct expression *, copy->count);
  for (int n = 0; n < copy->count; n++) {
    const struct expression **operands = each(reader);
    for (int run = 0; run < reader->repeat.count; run++)
      operands[run] = originals[run]->operands[n];
    copy->operands[n] = read_expression(reader, operands, is_member(first, n) ? HOLE_MEMBER : kind, declares && !n);
  }
  return copy;
}

// Notes the plain variables that a statement sets: by an assignment, or through their address.
static void note_changes(struct reader *reader, const struct expression *expression, bool is_target) {
  if (expression && expression->variable && is_target)
    *entry_of(&reader->changed, 0, expression->variable) = reader;
  for (int n = 0; expression && n < expression->count; n++)
    note_changes(reader, expression->operands[n],
                 !n && (expression->form == FORM_ADDRESS || expression->form == FORM_ASSIGNMENT));
}

static struct statements read_list(struct reader *reader, const struct statements *lists);

static struct statement read_statement(struct reader *reader, const struct statement **statements) {
  const int count = reader->repeat.count;
  struct statement copy = *statements[0];
  const struct expression **tos = each(reader), **froms = each(reader);
  struct statements *bodies = NEW(reader->folder->scratch, struct statements, 2 * count);
  for (int run = 0; run < count; run++) {
    tos[run] = statements[run]->to, froms[run] = statements[run]->from;
    bodies[run] = statements[run]->body, bodies[count + run] = statements[run]->otherwise;
    note_changes(reader, tos[run], copy.kind == STATEMENT_ASSIGN);
    note_changes(reader, froms[run], false);
  }
  copy.from = read_expression(reader, froms, takes_buffer(&copy) ? HOLE_INTEGER : HOLE_VARIABLE, false);
  copy.body = read_list(reader, bodies);
  copy.otherwise = read_list(reader, bodies + count);
  copy.to = read_expression(reader, tos, HOLE_VARIABLE, copy.kind == STATEMENT_LET);
  return copy;
}

static const struct statement **statements_at(struct reader *reader, const struct statements *lists, int place) {
  const struct statement **statements = NEW(reader->folder->scratch, const struct statement *, reader->repeat.count);
  for (int run = 0; run < reader->repeat.count; run++)
    statements[run] = lists ? &lists[run].items[place] : run_of(reader->repeat, run) + place;
  return statements;
}

static struct statements read_list(struct reader *reader, const struct statements *lists) {
  struct statements copy = {0};
  for (int n = 0; n < lists[0].count; n++)
    PUSH(reader->folder->arena, &copy, read_statement(reader, statements_at(reader, lists, n)));
  return copy;
}

// Declarations that outlast their run

static bool is_plain(const struct statement *let) {
  return (let->type->form == FORM_REAL || let->type->form == FORM_TEST) && let->to->variable;
}

// Shared memory that a lambda declared would be the same for all its calls.
static bool outlasts_run(struct reader *reader, const struct statement **lets) {
  bool outlasts = lets[0]->type->form == FORM_SHARED;
  for (int run = 0; run < reader->repeat.count; run++)
    outlasts |= life_of(reader->folder, declared_by(lets[run]->to))->last_use >= run_of(reader->repeat, run + 1);
  return outlasts;
}

static bool names_local(struct reader *reader, int run, const struct expression *expression) {
  const struct hole *hole = expression->variable ? *entry_of(&reader->locals, run, expression->variable) : NULL;
  bool names = hole != NULL;
  for (int n = 0; n < expression->count; n++)
    names |= names_local(reader, run, expression->operands[n]);
  return names;
}

// A number is declared before the call and set in it. Storage, or another name for storage, moves there whole.
static void read_hoisted(struct reader *reader, int place, struct statements *body) {
  const struct statement **lets = statements_at(reader, NULL, place);
  const struct expression **variables = each(reader), **froms = each(reader);
  for (int run = 0; run < reader->repeat.count; run++) {
    variables[run] = make_variable(reader->folder->arena, FORM_VARIABLE, declared_by(lets[run]->to));
    froms[run] = lets[run]->from;
    *entry_of(&reader->changed, 0, variables[run]->variable) = reader;
    if (!is_plain(lets[run]) && !takes_buffer(lets[run]) && froms[run])
      reader->fails |= !froms[run]->variable || lets[run]->to->variable || names_local(reader, run, froms[run]);
  }
  PUSH(reader->folder->scratch, &reader->hoisted, place);
  if (!is_plain(lets[0]) || !froms[0])
    return;
  const struct expression *from = read_expression(reader, froms, HOLE_VARIABLE, false),
                          *to = read_variable(reader, variables, false);
  PUSH(reader->folder->arena, body, (struct statement){STATEMENT_ASSIGN, .to = to, .from = from});
}

// Names

static const char *name_in_run(const struct hole *hole, int run) {
  const struct expression *original = hole->originals[run];
  return hole->kind == HOLE_VARIABLE  ? original->variable->name
         : hole->kind == HOLE_MEMBER  ? original->word
         : hole->kind == HOLE_INTEGER ? "buffer"
                                      : "number";
}

static bool is_boundary(const char *name, size_t at) {
  return !at || !isalnum((unsigned char)name[at]) || !isalnum((unsigned char)name[at - 1]) ||
         !isdigit((unsigned char)name[at]) != !isdigit((unsigned char)name[at - 1]);
}

// What the names of all the runs have in common: q_flux for q05_flux and q09_flux. `mark` goes where they differ.
static const char *common_name(struct reader *reader, struct hole *hole, const char *mark) {
  struct arena *arena = reader->folder->arena;
  const char *first = name_in_run(hole, 0);
  const size_t length = strlen(first);
  size_t head = length, tail = length;
  for (int run = 1; run < reader->repeat.count; run++) {
    const char *name = name_in_run(hole, run);
    const size_t own = strlen(name);
    while (head &&
           (head > own || strncmp(first, name, head) != 0 || !is_boundary(first, head) || !is_boundary(name, head)))
      head--;
    while (tail && (tail > own || !ends_with(name, first + length - tail) || !is_boundary(first, length - tail) ||
                    !is_boundary(name, own - tail)))
      tail--;
  }
  tail = head + tail > length ? length - head : tail;
  hole->difference = arena_string(arena, first + head, length - head - tail);
  hole->difference += strspn(hole->difference, "0"); // so q09 goes with flux_9
  const char *end = first + length - tail + strspn(first + length - tail, "_]");
  while (head && strchr("_[", first[head - 1]))
    head--;
  struct text name = {.arena = arena};
  const char *const words[] = {arena_string(arena, first, head), mark, end};
  for (int n = 0; n < COUNT_OF(words); n++)
    if (*words[n])
      text_add_item(&name, "_", words[n]);
  if (!head && !*end)
    return arena_printf(arena, "%s%s%s", hole->kind == HOLE_MEMBER ? "field" : "value", *mark ? "_" : "", mark);
  return hole->kind == HOLE_MEMBER ? arena_printf(arena, "%s_field", name.bytes) : name.bytes;
}

// Such as the index of a loop, which each run declares for itself.
static bool keeps_name(const struct reader *reader, const struct hole *hole) {
  bool keeps = !hole->is_parameter;
  for (int run = 1; run < reader->repeat.count; run++)
    keeps = keeps && equal(name_in_run(hole, run), name_in_run(hole, 0));
  return keeps;
}

// Holes with one name get a letter each, which is the same for those that belong to one field. The letters follow the
// order of the first run's names.
static void name_holes(struct reader *reader) {
  struct arena *arena = reader->folder->arena, *scratch = reader->folder->scratch;
  struct map firsts = {.arena = scratch}, shared = {.arena = scratch};
  struct strings differences = {0};
  for (int n = 0; n < reader->holes.count; n++) {
    struct hole *hole = reader->holes.items[n];
    if (keeps_name(reader, hole)) {
      *map_at_name(&reader->taken, hole->variable->name = name_in_run(hole, 0)) = reader;
      continue;
    }
    const char *name = common_name(reader, hole, "");
    const struct hole **first = (const struct hole **)map_at_name(&firsts, name);
    *first = *first ? *first : hole;
    if (equal((*first)->difference, hole->difference))
      continue;
    *map_at_name(&shared, name) = reader;
    for (int both = 0; both < 2; both++)
      if (!has_string(differences, (both ? hole : *first)->difference))
        PUSH(scratch, &differences, (both ? hole : *first)->difference);
  }
  for (int n = 0; n < reader->holes.count; n++) {
    struct hole *hole = reader->holes.items[n];
    if (hole->variable->name)
      continue;
    const char *wish = common_name(reader, hole, "");
    int earlier = 0;
    for (int d = 0; d < differences.count; d++)
      earlier += strlen(differences.items[d]) != strlen(hole->difference)
                     ? strlen(differences.items[d]) < strlen(hole->difference)
                     : strcmp(differences.items[d], hole->difference) < 0;
    if (map_find_name(&shared, wish))
      wish = common_name(reader, hole, arena_printf(arena, "%c", 'a' + earlier % 26));
    const char *const stem = local_identifier(arena, may_be_macro(wish) ? arena_printf(arena, "each_%s", wish) : wish),
                      *name = stem;
    for (int number = 2; map_find_name(&reader->taken, name); number++)
      name = numbered_identifier(arena, stem, number);
    *map_at_name(&reader->taken, name) = reader;
    hole->variable->name = name;
  }
}

// A comment names the lambda's variables in place of the first run's. A field keeps the name of its values.
static void rename_in_notes(struct reader *reader, struct statements body) {
  struct arena *arena = reader->folder->arena;
  struct map names = {.arena = reader->folder->scratch};
  for (int n = 0; n < reader->holes.count; n++) {
    const struct hole *hole = reader->holes.items[n];
    const char **name = (const char **)map_at_name(&names, name_in_run(hole, 0));
    *name = *name && hole->kind == HOLE_MEMBER ? *name : hole->variable->name;
  }
  for (struct statement *statement = body.items; statement < body.items + body.count; statement++) {
    if (statement->kind != STATEMENT_NOTE)
      continue;
    struct text note = {.arena = arena};
    for (const char *word = statement->note, *end; *word; word = end) {
      for (end = word + 1; is_word_character(*word) && is_word_character(*end);)
        end++;
      const char *old = arena_string(arena, word, (size_t)(end - word)), *name = map_find_name(&names, old);
      text_add(&note, name ? name : old);
    }
    statement->note = note.bytes;
  }
}

// The lambda

// A number or an index has its own type, and is passed as a value if no run changes it. Anything else is a reference.
static const struct expression *parameter_of(struct reader *reader, const struct hole *hole) {
  struct arena *arena = reader->folder->arena;
  const struct expression *name = make_variable(arena, FORM_BINDING, hole->variable), *type = NULL;
  bool is_changed = false;
  if (hole->kind == HOLE_INTEGER)
    type = make_form(arena, FORM_INDEX);
  if (hole->kind == HOLE_CONSTANT)
    type = make_form(arena, hole->originals[0]->value->is_test ? FORM_TEST : FORM_REAL);
  for (int run = 0; hole->kind == HOLE_VARIABLE && run < reader->repeat.count; run++) {
    const struct symbol *variable = hole->originals[run]->variable;
    const struct statement *let = life_of(reader->folder, variable)->declaration;
    const bool has_type =
        let && (is_plain(let) || let->type->form == FORM_INDEX) && (!run || (type && type->form == let->type->form));
    type = has_type ? let->type : NULL;
    is_changed |= *entry_of(&reader->changed, 0, variable) != NULL;
  }
  return make_form(arena, FORM_DECLARED, type ? type : make_form(arena, FORM_AUTO),
                   type && !is_changed ? name : make_form(arena, FORM_ALIAS, name));
}

// Numbers, then tests, then the rest, so that the printer can join those of one type.
static void add_hoisted(struct reader *reader, struct statements *out) {
  for (int turn = 0; turn < 3; turn++) {
    for (int n = 0; n < reader->repeat.count * reader->hoisted.count; n++) {
      struct statement let =
          run_of(reader->repeat, n / reader->hoisted.count)[reader->hoisted.items[n % reader->hoisted.count]];
      let.from = is_plain(&let) ? NULL : let.from;
      if (turn == (is_plain(&let) ? let.type->form == FORM_TEST : 2))
        PUSH(reader->folder->arena, out, let);
    }
  }
}

static void add_run(struct reader *reader, int run, const char *name, struct statements *out) {
  struct arena *arena = reader->folder->arena;
  struct expressions arguments = {0};
  for (int n = 0; n < reader->parameters.count; n++) {
    const struct hole *hole = reader->parameters.items[n];
    const struct expression *original = hole->originals[run];
    PUSH(arena, &arguments, hole->kind == HOLE_MEMBER ? make_form(arena, FORM_ARGUMENT, original->word) : original);
  }
  PUSH(arena, out,
       (struct statement){STATEMENT_CALL, .from = make_form(arena, FORM_CALL, make_form(arena, FORM_WORD, name),
                                                            make_list(arena, arguments.items, arguments.count))});
}

bool add_lambda(struct folder *folder, struct repeat repeat, struct statements *out) {
  struct arena *arena = folder->arena, *scratch = folder->scratch;
  struct reader reader = {folder,
                          repeat,
                          .known.arena = scratch,
                          .locals.arena = scratch,
                          .taken.arena = scratch,
                          .changed.arena = scratch};
  struct statements body = {0};
  for (int n = 0; n < repeat.length && !reader.fails; n++) {
    const struct statement **statements = statements_at(&reader, NULL, n);
    if (statements[0]->kind == STATEMENT_LET && outlasts_run(&reader, statements))
      read_hoisted(&reader, n, &body);
    else
      PUSH(arena, &body, read_statement(&reader, statements));
  }
  for (enum hole_kind kind = HOLE_MEMBER; kind <= HOLE_INTEGER; kind++)
    for (int n = 0; n < reader.holes.count; n++)
      if (reader.holes.items[n]->is_parameter && reader.holes.items[n]->kind == kind)
        PUSH(scratch, &reader.parameters, reader.holes.items[n]);
  struct expressions parameters = {0};
  for (int n = 0; n < reader.parameters.count; n++)
    PUSH(arena, &parameters, parameter_of(&reader, reader.parameters.items[n]));
  const int lines = count_statements(statements_from(repeat.first, repeat.length)),
            call = 1 + (parameters.count + reader.hoisted.count - 1) / ARGUMENTS_PER_LINE;
  if (reader.fails || 2 * call > lines || (repeat.count - 1) * lines - (repeat.count + 2) * call < LEAST_SAVING)
    return false;
  folder->takes_fields |= reader.parameters.count && reader.parameters.items[0]->kind == HOLE_MEMBER;
  name_holes(&reader);
  rename_in_notes(&reader, body);
  const char *name = folder->lambdas++ ? arena_printf(arena, "td_repeated_%d", folder->lambdas) : "td_repeated";
  PUSH(arena, out,
       (struct statement){STATEMENT_NOTE, .note = "The calls below do this work for each of their arguments."});
  PUSH(arena, out,
       (struct statement){
           STATEMENT_LOOP, .to = make_form(arena, FORM_END_OF_LAMBDA), .body = body,
           .from = make_form(arena, FORM_LAMBDA, name, make_list(arena, parameters.items, parameters.count))});
  add_hoisted(&reader, out);
  for (int run = 0; run < repeat.count; run++)
    add_run(&reader, run, name, out);
  return true;
}
