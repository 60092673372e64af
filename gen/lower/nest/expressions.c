// Values as expressions. One that has a statement goes by its variable, and any other is written out.
#include "kernel/identifiers.h"
#include "lower/nest/nest.h"

#include <assert.h>

const struct expression *new_variable(struct nest *nest, const char *name) {
  return make_variable(nest->arena, FORM_VARIABLE,
                       arena_copy(nest->arena, &(struct symbol){.name = name}, sizeof(struct symbol)));
}

const struct expression *variable_of(struct nest *nest, const struct value *value) {
  value = resolved(value);
  nest->variables[value->id].name = value->name;
  nest->variables[value->id].value = value;
  return make_variable(nest->arena, FORM_VARIABLE, &nest->variables[value->id]);
}

const struct expression *binding_of(struct nest *nest, enum form form, const struct expression *variable) {
  return make_variable(nest->arena, form, variable->variable);
}

const char *member_of(struct nest *nest, const struct value *value) {
  const char *member = member_identifier(nest->arena, value->field);
  const struct argument *argument =
      deals_indices(nest->kernel) ? find_argument(&nest->kernel->interface, value->field) : NULL;
  return argument && argument->format.rank ? arena_printf(nest->arena, "%s[%d]", member, value->copy) : member;
}

const struct expression *type_of(struct nest *nest, const struct value *value) {
  if (value->is_vector)
    return value->is_test ? FORM(MASK) : FORM(VECTOR);
  return value->is_test ? FORM(TEST) : value->kind == VALUE_CONSTANT ? FORM(FIXED_REAL) : FORM(REAL);
}

const struct expression *zero_of(struct nest *nest, const struct value *value) {
  const struct expression *zero = FORM(WORD, value->is_test ? "false" : "0");
  return value->is_vector ? FORM(SPREAD, value->is_test ? "_test" : "", zero) : zero;
}

const struct expression *to_real(struct nest *nest, const struct expression *number) {
  struct expression cast = *LIST_OF(number);
  cast.form = FORM_TO_REAL;
  return arena_copy(nest->arena, &cast, sizeof cast);
}

const struct expression *operands_of(struct nest *nest, const struct value *collective) {
  const struct expression *operands[5] = {level_count(nest, collective->location)};
  for (int n = 0; n < collective->arg_count; n++)
    operands[n + 1] = variable_of(nest, collective->args[n]);
  return make_list(nest->arena, operands, COUNT_OF(operands));
}

const struct expression *element_of(struct nest *nest, const struct value *value) {
  return nest->in_function ? NULL : nest->frame->element(nest, value);
}

const struct expression *use_of(struct nest *nest, const struct value *value) {
  value = resolved(value);
  const struct expression *element = element_of(nest, value);
  return element ? element : value->name ? variable_of(nest, value) : definition_of(nest, value);
}

// How many of a thread's quotients have the very same divisor. Only with patches is it known along which axes one
// varies.
static int sharers_of(const struct plan *plan, const struct value *division) {
  const struct value *divisor = division->args[1];
  if (divisor->kind == VALUE_CONSTANT)
    return ENDLESS;
  if (!has_patches(plan))
    return is_uniform(divisor) && division->rank == RANK_SLOT ? slot_count(plan) : 1;
  int sharers = 1;
  FOR_EACH_AXIS (axis) {
    if (!divisor->within && (division->varies & ~divisor->varies) >> axis & 1)
      sharers *= axis == serial_axis(plan) ? 4 : plan->along[axis].unroll;
  }
  return sharers;
}

enum form form_of_operation(const struct compiled *kernel, const struct value *value) {
  if (value->form)
    return value->form;
  if (value->op == OP_DIV && kernel->options.target->has_blocks && !is_uniform(value->args[0]))
    return sharers_of(&kernel->plan, value) > 1 ? FORM_DIVISION_BY : FORM_DIVISION;
  // A loop over a chunk's lanes is not vectorised if it has a branch whose test is the same for all.
  if (value->op == OP_WHERE && kernel->plan.along[AXIS_Z].mapping == MAP_LOOPS && !value->is_test &&
      !is_uniform(value) && (value->args[0]->is_trivial || is_uniform(value->args[0])))
    return FORM_SELECT;
  return FORM_OPERATION;
}

static const struct expression *operation_of(struct nest *nest, const struct value *value) {
  if (value->is_gate)
    return use_of(nest, value->args[1]);
  const struct expression *operands[3] = {0};
  for (int n = 0; n < value->arg_count; n++)
    operands[n] = use_of(nest, value->args[n]);
  if (is_called_square(value) && !is_reproducible(nest))
    return FORM(SQUARE, !nest->kernel->options.target->has_blocks && nest->kernel->options.arithmetic.single ? "f" : "",
                operands[0]);
  const enum form form = form_of_operation(nest->kernel, value);
  if (form != FORM_OPERATION)
    return make_form(nest->arena, form, operands[0], operands[1], operands[2]);
  return make_operation(nest->arena, nest->on_host && value->op == OP_FAST_DIV ? OP_DIV : value->op, operands[0],
                        operands[1], operands[2]);
}

const struct expression *definition_of(struct nest *nest, const struct value *value) {
  if (value->kind == VALUE_CALL)
    return call_of(nest, value);
  if (value->is_vector)
    return vector_definition(nest, value);
  switch (value->kind) {
  case VALUE_CONSTANT:
    return value->formula ? definition_of(nest, value->formula)
                          : arena_copy(nest->arena, &(struct expression){FORM_CONSTANT, .value = value},
                                       sizeof(struct expression));
  case VALUE_SCALAR:
    return FORM(ARGUMENT, member_of(nest, value));
  case VALUE_SIZE:
    return to_real(nest, size_of(nest, value->dimension));
  case VALUE_ORDINAL:
    return to_real(nest, ordinal_of(nest, value));
  case VALUE_GATHER:
    return gather_of(nest, value);
  case VALUE_INDEX:
    return to_real(nest, whole_index(nest, value->axis, value->offset));
  case VALUE_PLACE:
    return place_test(nest, value);
  case VALUE_OPERATION:
    return value->in_launcher && !nest->on_host ? FORM(WORKED_OUT, value->name) : operation_of(nest, value);
  case VALUE_COPY:
  case VALUE_PUT:
  case VALUE_EXCHANGE:
    return use_of(nest, value->args[0]);
  case VALUE_COLUMN:
    return FORM(INTEGER, value->member);
  case VALUE_RESULT:
    return use_of(nest, value->block->members[value->member].state);
  default:
    assert(value->kind == VALUE_NEIGHBOUR || value->kind == VALUE_LOAD || value->kind == VALUE_FETCH ||
           value->kind == VALUE_GET || value->kind == VALUE_PICK || value->kind == VALUE_RECALL);
    return value->is_test && value->kind != VALUE_NEIGHBOUR
               ? make_operation(nest->arena, OP_NE, nest->frame->read(nest, value), FORM(INTEGER, 0), NULL)
               : nest->frame->read(nest, value);
  }
}

const struct expression *guard_of(struct nest *nest, const struct value *store, const struct expression *owns) {
  if (store->arg_count == 1)
    return owns;
  const struct expression *guard = use_of(nest, store->args[1]), **first = &guard;
  while ((*first)->form == FORM_OPERATION && (*first)->op == OP_AND) // so that it needs no brackets
    first = &(*first)->operands[0];
  *first = make_operation(nest->arena, OP_AND, owns, *first, NULL);
  return guard;
}
