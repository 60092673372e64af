// The second half of the lowering: from a plan's ordered values to statements.
#include "lower/nest/nest.h"

// A GPU's threads would each work out what depends on scalars alone. A reproducible kernel lets them, since its bits
// must not depend on how the host's code is compiled.
static void find_launcher_values(struct arena *arena, const struct compiled *kernel, int room) {
  const struct values values = kernel->program.values;
  if (!kernel->options.target->has_blocks || kernel->options.arithmetic.reproducible)
    return;
  bool *has_scalar = NEW(arena, bool, count_ids(values)), *needs_device = NEW(arena, bool, count_ids(values));
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    has_scalar[value->id] = value->kind == VALUE_SCALAR;
    needs_device[value->id] = value->kind == VALUE_GATHER || value->kind == VALUE_ORDINAL;
    for (int a = 0; a < value->arg_count; a++) {
      has_scalar[value->id] |= has_scalar[value->args[a]->id];
      needs_device[value->id] |= needs_device[value->args[a]->id];
    }
    value->in_launcher = value->kind == VALUE_OPERATION && is_uniform(value) && has_scalar[value->id] &&
                         !needs_device[value->id] && room > 0;
    room -= value->in_launcher;
    for (int a = 0; !value->in_launcher && a < value->arg_count; a++)
      value->args[a]->is_statement |= value->args[a]->in_launcher;
  }
}

// The host hands over those of its values that are still declared in the kernel.
static void hand_over(struct nest *nest, struct code *code) {
  for (int n = 0; n < code->body.count; n++) {
    const struct statement *let = &code->body.items[n];
    if (let->kind != STATEMENT_LET || !let->from || let->from->form != FORM_WORKED_OUT)
      continue;
    add_let(nest, &code->scalars, let->type, let->to, NULL);
    add_assignment(nest, &code->launcher, let->from, let->to);
  }
  prune(nest->arena, &code->launcher);
}

static const struct frame *frame_of(const struct plan *plan) {
  switch (plan->along[AXIS_Z].mapping) {
  case MAP_FLAT:
    return &flat_frame;
  case MAP_PIECES:
    return &pieces_frame;
  case MAP_LOOPS:
    return &chunks_frame;
  default:
    return has_patches(plan) ? &sweep_frame : &lines_frame;
  }
}

// Where work repeats over fields, each field's variables keep names of their own. Shared names would pass from one
// field to the next, and make the runs differ. A traced statement must keep its line of the script, so it joins no
// lambda.
static struct statements tidied(struct nest *nest, struct statements body) {
  const struct compiled *kernel = nest->kernel;
  const bool folds = kernel->options.target->language == LANGUAGE_CUDA && !is_traced(&kernel->options);
  if (folds) {
    struct statements unshared = body;
    reuse_names(nest->arena, (struct values){0}, &unshared); // which only copies them
    shorten(nest, &unshared);
    if (fold_repeats(nest->arena, &unshared))
      return unshared;
  }
  reuse_names(nest->arena, kernel->program.values, &body);
  shorten(nest, &body);
  if (folds)
    fold_repeats(nest->arena, &body);
  return body;
}

static struct code build_code(struct arena *arena, const struct compiled *kernel) {
  struct nest own = {.arena = arena,
                     .kernel = kernel,
                     .plan = &kernel->plan,
                     .frame = frame_of(&kernel->plan),
                     .loaded.arena = arena,
                     .gathered.arena = arena,
                     .definitions.arena = arena,
                     .variables = NEW(arena, struct symbol, count_ids(kernel->program.values))},
              *nest = &own;
  struct code code = {0};
  FOR_EACH_AXIS (axis) {
    nest->index[axis] = new_variable(nest, (const char *[]){"i", "j", "k"}[axis]);
    nest->cells[axis] = new_variable(nest, (const char *[]){"nx", "ny", "nz"}[axis]);
  }
  nest->slot = new_variable(nest, "s");
  nest->lane = new_variable(nest, "lane");
  if (is_reproducible(nest))
    add_call(nest, &code.body, kernel->options.target->has_blocks ? FORM(REFUSE_FAST_MATH) : FORM(UNFUSED));
  find_accesses(nest);
  select_indices(nest, &code.body);
  nest->frame->build(nest, &code);
  prune(arena, &code.body);
  hand_over(nest, &code);
  name_place_tests(nest, code.body);
  code.body = tidied(nest, code.body);
  return code;
}

const char *lower_launch(struct arena *arena, struct compiled *kernel, int most_launcher_values) {
  struct program *program = &kernel->program;
  if (!has_lines(&kernel->plan))
    find_loops(arena, &kernel->plan, program);
  const char *fault = values_fault(arena, program);
  if (fault)
    return fault;
  find_launcher_values(arena, kernel, most_launcher_values);
  if (kernel->options.target->has_blocks || has_lines(&kernel->plan))
    find_branches(arena, &kernel->plan, program);
  int id_count = count_ids(program->values);
  if (!kernel->options.is_checker)
    find_functions(arena, kernel, program);
  const struct values added = spell_constants(arena, kernel->options.arithmetic, program->values, &id_count);
  put_constants_first(arena, added, &program->values);
  put_constants_first(arena, added, &program->stages[0].items[0].values);
  choose_statements(kernel, program->values);
  rephrase(arena, program->values, kernel->options.arithmetic);
  tell_twins_apart(arena, program->values);
  name_values(arena, &kernel->plan, program->values);
  kernel->code = build_code(arena, kernel);
  return code_fault(arena, &kernel->code);
}
