// Prints repeated runs of statements once, as a lambda, and calls that for each run.
//
// The runs are read side by side. Where they all have the same variable, field or constant, the lambda has it too.
// Where they differ it has a hole, which is a local if each run declares it, and otherwise a parameter. A local that is
// used after its run is declared before the call, and so is a parameter too.
#include "lower/holes.h"
#include "lower/repeats.h"

enum {
  LEAST_SAVING = 12,      // lines
  ARGUMENTS_PER_LINE = 6, // roughly
};

struct reader {
  struct folder *folder;
  struct repeat repeat;
  struct map known;   // the holes, by what each run has there
  struct map locals;  // by a run's number and a symbol that it declares: the hole
  struct map changed; // the symbols that some run assigns to
  struct holes holes;
  LIST(struct hole *) parameters; // the holes that are parameters, in the order of their kinds
  LIST(int) hoisted;              // the places, in a run, of the declarations that go before the call
  bool fails;
};

static void **local_of(struct reader *reader, int run, const struct symbol *variable) {
  const uintptr_t key[] = {(uintptr_t)run, (uintptr_t)variable};
  return map_at(&reader->locals, key, sizeof key);
}

static const struct statement *run_of(struct repeat repeat, int run) {
  return repeat.first + (ptrdiff_t)run * repeat.length;
}

// Adds the bytes that tell one variable, member or number from another.
static void add_identity(struct text *key, enum hole_kind kind, const struct expression *original) {
  if (kind == HOLE_VARIABLE) {
    text_add_bytes(key, (const char *)&original->variable, sizeof(struct symbol *));
  } else if (kind == HOLE_MEMBER) {
    text_add_bytes(key, original->word, strlen(original->word) + 1);
  } else {
    const double number = kind == HOLE_INTEGER ? original->number : original->value->constant;
    text_add_bytes(key, (const char *)&number, sizeof number);
  }
}

// NULL if all the runs have the same. Sets `is_new` if no earlier place had this hole.
static struct hole *hole_for(struct reader *reader, enum hole_kind kind, const struct expression **originals,
                             bool *is_new) {
  struct arena *scratch = reader->folder->scratch;
  struct text key = {.arena = scratch};
  bool differs = false;
  for (int run = 0; run < reader->repeat.count; run++) {
    const size_t start = key.length;
    add_identity(&key, kind, originals[run]);
    differs |= memcmp(key.bytes, key.bytes + start, key.length - start) != 0;
  }
  const char type[] = {(char)kind, (char)(kind == HOLE_CONSTANT && originals[0]->value->is_test)};
  text_add_bytes(&key, type, sizeof type);
  struct hole **hole = differs ? (struct hole **)map_at(&reader->known, key.bytes, key.length) : NULL;
  *is_new = hole && !*hole;
  if (*is_new) {
    *hole = NEW(scratch, struct hole, 1);
    **hole = (struct hole){kind, originals, NEW(reader->folder->arena, struct symbol, 1), .is_parameter = true};
    PUSH(scratch, &reader->holes.list, *hole);
  }
  return hole ? *hole : NULL;
}

static const struct expression **one_for_each_run(struct reader *reader) {
  return NEW(reader->folder->scratch, const struct expression *, reader->repeat.count);
}

// The runs fail to match unless each local of one run is used in just the places of its counterpart in the others.
static const struct expression *read_variable(struct reader *reader, const struct expression **originals,
                                              bool declares) {
  bool is_new;
  struct hole *hole = hole_for(reader, HOLE_VARIABLE, originals, &is_new);
  if (hole && declares && is_new)
    hole->is_parameter = false;
  for (int run = 0; run < reader->repeat.count; run++) {
    void **local = local_of(reader, run, originals[run]->variable);
    *local = declares && is_new && !*local ? hole : *local;
    reader->fails |= *local && *local != hole;
  }
  if (!hole)
    *map_at_name(&reader->holes.taken, originals[0]->variable->name) = reader;
  return hole ? make_variable(reader->folder->arena, originals[0]->form, hole->variable) : originals[0];
}

// `declares` says that the variable at the start of the expression is being declared.
static const struct expression *read_expression(struct reader *reader, const struct expression **originals,
                                                bool integers_differ, bool declares) {
  const struct expression *first = originals[0];
  struct arena *arena = reader->folder->arena;
  if (!first)
    return NULL;
  if (first->variable)
    return read_variable(reader, originals, declares || first->form != FORM_VARIABLE);
  if (first->form == FORM_MEMBER || first->form == FORM_CONSTANT || (integers_differ && first->form == FORM_INTEGER)) {
    const enum hole_kind kind = first->form == FORM_MEMBER     ? HOLE_MEMBER
                                : first->form == FORM_CONSTANT ? HOLE_CONSTANT
                                                               : HOLE_INTEGER;
    bool is_new;
    const struct hole *hole = hole_for(reader, kind, originals, &is_new);
    return hole ? make_variable(arena, FORM_VARIABLE, hole->variable) : first;
  }
  if (!first->count)
    return first;
  struct expression *copy = arena_copy(arena, first, sizeof *first);
  copy->operands = NEW(arena, const struct expression *, copy->count);
  for (int n = 0; n < copy->count; n++) {
    const struct expression **operands = one_for_each_run(reader);
    for (int run = 0; run < reader->repeat.count; run++)
      operands[run] = originals[run]->operands[n];
    copy->operands[n] = read_expression(reader, operands, integers_differ, declares && !n);
  }
  return copy;
}

// Notes the plain variables that a statement sets: by an assignment, or through their address.
static void note_changes(struct reader *reader, const struct expression *expression, bool is_target) {
  if (expression && expression->variable && is_target)
    *map_at_pointer(&reader->changed, expression->variable) = reader;
  for (int n = 0; expression && n < expression->count; n++)
    note_changes(reader, expression->operands[n],
                 !n && (expression->form == FORM_ADDRESS || expression->form == FORM_ASSIGNMENT));
}

static struct statements read_list(struct reader *reader, const struct statements *lists);

static struct statement read_statement(struct reader *reader, const struct statement **statements) {
  const int count = reader->repeat.count;
  struct statement copy = *statements[0];
  const struct expression **tos = one_for_each_run(reader), **froms = one_for_each_run(reader);
  struct statements *bodies = NEW(reader->folder->scratch, struct statements, 2 * count);
  for (int run = 0; run < count; run++) {
    tos[run] = statements[run]->to, froms[run] = statements[run]->from;
    bodies[run] = statements[run]->body, bodies[count + run] = statements[run]->otherwise;
    note_changes(reader, tos[run], copy.kind == STATEMENT_ASSIGN);
    note_changes(reader, froms[run], false);
  }
  copy.from = read_expression(reader, froms, takes_buffer(&copy), false);
  copy.body = read_list(reader, bodies);
  copy.otherwise = read_list(reader, bodies + count);
  copy.to = read_expression(reader, tos, false, copy.kind == STATEMENT_LET);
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

// Whether a declaration must stay outside the lambda. Shared memory must, or all the calls would share one array.
static bool outlasts_run(struct reader *reader, const struct statement **lets) {
  bool outlasts = lets[0]->type->form == FORM_SHARED;
  for (int run = 0; run < reader->repeat.count; run++)
    outlasts |= life_of(reader->folder, declared_by(lets[run]->to))->last_use >= run_of(reader->repeat, run + 1);
  return outlasts;
}

static bool names_local(struct reader *reader, int run, const struct expression *expression) {
  const struct hole *hole = expression->variable ? *local_of(reader, run, expression->variable) : NULL;
  bool names = hole != NULL;
  for (int n = 0; n < expression->count; n++)
    names |= names_local(reader, run, expression->operands[n]);
  return names;
}

// A real or a test is declared before the calls, and assigned in the lambda. The declaration of a buffer, an array or
// an alias moves before the calls with its initial value.
static void read_hoisted(struct reader *reader, int place, struct statements *body) {
  const struct statement **lets = statements_at(reader, NULL, place);
  const struct expression **variables = one_for_each_run(reader), **froms = one_for_each_run(reader);
  for (int run = 0; run < reader->repeat.count; run++) {
    variables[run] = make_variable(reader->folder->arena, FORM_VARIABLE, declared_by(lets[run]->to));
    froms[run] = lets[run]->from;
    *map_at_pointer(&reader->changed, variables[run]->variable) = reader;
    if (!is_plain(lets[run]) && !takes_buffer(lets[run]) && froms[run])
      reader->fails |= !froms[run]->variable || lets[run]->to->variable || names_local(reader, run, froms[run]);
  }
  PUSH(reader->folder->scratch, &reader->hoisted, place);
  if (!is_plain(lets[0]) || !froms[0])
    return;
  const struct expression *from = read_expression(reader, froms, false, false),
                          *to = read_variable(reader, variables, false);
  PUSH(reader->folder->arena, body, (struct statement){STATEMENT_ASSIGN, .to = to, .from = from});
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
    is_changed |= map_find_pointer(&reader->changed, variable) != NULL;
  }
  return make_form(arena, FORM_DECLARED, type ? type : make_form(arena, FORM_AUTO),
                   type && !is_changed ? name : make_form(arena, FORM_ALIAS, name));
}

// Adds the declarations that go before the calls: reals, then tests, then the rest, so that the printer can join those
// of one type.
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
    const struct expression *original = reader->parameters.items[n]->originals[run];
    PUSH(arena, &arguments, original->form == FORM_MEMBER ? make_form(arena, FORM_ARGUMENT, original->word) : original);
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
                          .holes = {arena, scratch, repeat.count, .taken.arena = scratch},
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
    for (int n = 0; n < reader.holes.list.count; n++)
      if (reader.holes.list.items[n]->is_parameter && reader.holes.list.items[n]->kind == kind)
        PUSH(scratch, &reader.parameters, reader.holes.list.items[n]);
  struct expressions parameters = {0};
  for (int n = 0; n < reader.parameters.count; n++)
    PUSH(arena, &parameters, parameter_of(&reader, reader.parameters.items[n]));
  const int lines = count_statements(statements_from(repeat.first, repeat.length)),
            call = 1 + (parameters.count + reader.hoisted.count - 1) / ARGUMENTS_PER_LINE;
  if (reader.fails || 2 * call > lines || (repeat.count - 1) * lines - (repeat.count + 2) * call < LEAST_SAVING)
    return false;
  folder->takes_fields |= reader.parameters.count && reader.parameters.items[0]->kind == HOLE_MEMBER;
  name_holes(&reader.holes);
  rename_in_notes(&reader.holes, body);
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
