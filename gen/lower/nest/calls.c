// The statements of functions, and their calls. A function returns a lone result, and stores several through pointers.
#include "lower/nest/nest.h"

// The CPU's reproducible operations read this variable; see TD_UNFUSED.
static const struct expression *minus_zero(struct nest *nest) {
  return is_reproducible(nest) && !nest->kernel->options.target->has_blocks ? FORM(WORD, "td_minus_zero") : NULL;
}

static const struct definition *define(struct nest *nest, const struct function *function) {
  struct definition **known = (struct definition **)map_at_pointer(&nest->definitions, function);
  if (*known)
    return *known;
  struct definition *definition = *known = NEW(nest->arena, struct definition, 1);
  const struct values results = function->results;
  const bool was_in_function = nest->in_function;
  struct expressions parameters = {0};
  struct symbol *const outer_variables = nest->variables;
  nest->in_function = true;
  nest->variables = NEW(nest->arena, struct symbol, function->id_count);
  if (minus_zero(nest))
    PUSH(nest->arena, &parameters, FORM(DECLARED, FORM(UNUSED_REAL), minus_zero(nest)));
  for (int n = 0; n < function->parameters.count; n++) {
    const struct value *parameter = function->parameters.items[n];
    PUSH(nest->arena, &parameters,
         FORM(DECLARED, type_of(nest, parameter), binding_of(nest, FORM_BINDING, variable_of(nest, parameter))));
  }
  bind_values(nest, function->body, &definition->body);
  for (int n = 0; n < results.count; n++) {
    if (results.count == 1) {
      add_call(nest, &definition->body, FORM(RETURN, use_of(nest, results.items[n])));
    } else {
      const struct expression *target = FORM(POINTED_AT, function->pointers.items[n]->name);
      PUSH(nest->arena, &parameters, FORM(DECLARED, type_of(nest, results.items[n]), target));
      add_assignment(nest, &definition->body, target, use_of(nest, results.items[n]));
    }
    definition->body.items[definition->body.count - 1].site = results.items[n]->site;
  }
  prune(nest->arena, &definition->body);
  reuse_names(nest->arena, function->body, &definition->body);
  nest->in_function = was_in_function;
  nest->variables = outer_variables;
  definition->size = count_inlined(definition->body);
  definition->stem = function->name;
  definition->name = arena_copy(nest->arena, FORM(WORD, function->name), sizeof *definition->name);
  definition->type = results.count == 1 ? type_of(nest, results.items[0]) : FORM(WORD, "void");
  definition->parameters = make_list(nest->arena, parameters.items, parameters.count);
  return definition;
}

const struct expression *call_of(struct nest *nest, const struct value *call) {
  const struct definition *definition = define(nest, call->function);
  struct expressions arguments = {0};
  PUSH(nest->arena, &arguments, minus_zero(nest));
  for (int n = 0; n < call->arg_count; n++)
    PUSH(nest->arena, &arguments, use_of(nest, call->args[n]));
  for (int n = 0; call->results.count > 1 && n < call->results.count; n++)
    PUSH(nest->arena, &arguments, FORM(ADDRESS, use_of(nest, call->results.items[n])));
  struct expression expression =
      *FORM(CALL, definition->name, make_list(nest->arena, arguments.items, arguments.count));
  expression.definition = definition;
  return arena_copy(nest->arena, &expression, sizeof expression);
}
