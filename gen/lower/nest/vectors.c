// The values of a CPU's lines as vectors. A test is a mask, and a scalar is spread over the lanes where C would not do
// that by itself.
#include "lower/nest/nest.h"

const struct expression *vector_of(struct nest *nest, const struct value *value) {
  const struct expression *use = use_of(nest, value);
  return value->is_vector ? use : FORM(SPREAD, value->is_test ? "_test" : "", use);
}

const struct expression *vector_call(struct nest *nest, const char *name, const struct expression *operands) {
  return FORM(VECTOR_CALL, name, operands);
}

const struct expression *vector_choice(struct nest *nest, const struct expression *mask, bool is_test,
                                       const struct expression *chosen, const struct expression *otherwise) {
  return vector_call(nest, is_test ? "where_test" : "where", LIST_OF(mask, chosen, otherwise));
}

static bool is_along_line(const struct nest *nest, const struct value *value) {
  return value->kind == VALUE_PLACE && !value->tests_cells && value->axis == nest->plan->order[0];
}

// Most tests of a place are answered by the index of the first lane.
static const struct expression *in_any_lane(struct nest *nest, const struct value *test, bool holds) {
  if (holds && test->is_trivial && test->kind == VALUE_OPERATION && test->op == OP_OR && test->is_vector)
    return make_operation(nest->arena, OP_OR, in_any_lane(nest, test->args[0], true),
                          in_any_lane(nest, test->args[1], true), NULL);
  if (holds && is_along_line(nest, test) && (test->op == OP_EQ || test->op == OP_LE || test->op == OP_GE))
    return FORM(MEETS,
                test->op == OP_EQ   ? "meets"
                : test->op == OP_LE ? "starts_by"
                                    : "reaches",
                nest->index[test->axis], place_bound(nest, test));
  return FORM(ANY_LANE, holds ? vector_of(nest, test) : vector_call(nest, "not", vector_of(nest, test)));
}

static bool is_one_place(const struct nest *nest, const struct value *test) {
  return is_along_line(nest, test) && test->op == OP_EQ;
}

// The choice of a wall's piece, in the few vectors that are near that wall.
static const struct expression *wall_choice(struct nest *nest, const struct value *test, const struct expression *piece,
                                            const struct expression *inner) {
  const struct expression *index = nest->index[nest->plan->order[0]];
  if (is_one_place(nest, test))
    return vector_call(nest, "where_at", LIST_OF(index, place_bound(nest, test), piece, inner));
  if (test->kind == VALUE_OPERATION && test->op == OP_OR && is_one_place(nest, test->args[0]) &&
      is_one_place(nest, test->args[1]))
    return vector_call(
        nest, "where_at_either",
        LIST_OF(index, place_bound(nest, test->args[0]), place_bound(nest, test->args[1]), piece, inner));
  return vector_call(nest, "where_near", LIST_OF(in_any_lane(nest, test, true), use_of(nest, test), piece, inner));
}

static const struct expression *choice_of(struct nest *nest, const struct value *value) {
  const struct value *test = value->args[0];
  const struct expression *chosen = vector_of(nest, value->args[1]), *otherwise = vector_of(nest, value->args[2]);
  if (!test->is_vector) {
    struct expression choice = *FORM(ROW_CHOICE, use_of(nest, test), chosen, otherwise);
    choice.value = is_place_test(test) ? test : NULL;
    return arena_copy(nest->arena, &choice, sizeof choice);
  }
  if (is_place_test(test) && !value->is_test)
    return wall_choice(nest, test, chosen, otherwise);
  return vector_choice(nest, use_of(nest, test), value->is_test, chosen, otherwise);
}

// NULL for an operator that C applies to vectors.
static const char *function_for(struct nest *nest, enum op op) {
  const struct op_info *info = &op_table[op];
  if (op == OP_AND || op == OP_OR || op == OP_NOT)
    return op == OP_AND ? "and" : op == OP_OR ? "or" : "not";
  if (is_reproducible(nest) && op == OP_MUL)
    return "mul";
  if (is_reproducible(nest) && op_portability(op) == PORTABLE_BY_FUNCTION)
    return arena_printf(nest->arena, "portable_%s", info->spelling);
  return info->precedence != BINDS_CALL ? NULL : info->spelling + (starts_with(info->spelling, "td_") ? 3 : 0);
}

static const struct expression *operation_of(struct nest *nest, const struct value *value) {
  if (value->is_gate)
    return vector_of(nest, value->args[1]);
  if (value->op == OP_WHERE)
    return choice_of(nest, value);
  if (is_called_square(value) && !is_reproducible(nest))
    return vector_call(nest, "square", vector_of(nest, value->args[0]));
  const char *function = function_for(nest, value->op);
  const struct expression *operands[3] = {0};
  for (int n = 0; n < value->arg_count; n++) {
    const bool needs_vector = function || !value->args[value->arg_count - 1 - n]->is_vector;
    operands[n] = needs_vector ? vector_of(nest, value->args[n]) : use_of(nest, value->args[n]);
  }
  return function ? vector_call(nest, function, LIST_OF(operands[0], operands[1], operands[2]))
                  : make_operation(nest->arena, value->op, operands[0], operands[1], NULL);
}

static const struct expression *index_of(struct nest *nest, const struct value *value) {
  const enum axis axis = value->axis;
  const bool periodic = nest->plan->graph.periodic[axis], is_split = nest->kernel->distribution && axis != AXIS_Z;
  const int by = value->offset.by[axis] - nest->kernel->growth[axis][SIDE_LOW];
  const struct expression *none = FORM(INTEGER, 0);
  return vector_call(nest, "index",
                     LIST_OF(make_plus(nest->arena, nest->index[axis], by), periodic ? nest->cells[axis] : none,
                             is_split ? FORM(WINDOW_PART, "first", axis) : none,
                             is_split && periodic ? FORM(WINDOW_PART, "whole", axis) : none));
}

const struct expression *vector_definition(struct nest *nest, const struct value *value) {
  switch (value->kind) {
  case VALUE_INDEX:
    return index_of(nest, value);
  case VALUE_PLACE:
    return make_operation(nest->arena, value->op, FORM(LANES),
                          FORM(LANE_OF, nest->index[value->axis], place_bound(nest, value)), NULL);
  case VALUE_OPERATION:
    return operation_of(nest, value);
  case VALUE_GATHER:
    return gather_of(nest, value);
  case VALUE_COPY:
    return vector_of(nest, value->args[0]);
  case VALUE_RESULT:
    return use_of(nest, value->block->members[value->member].state);
  default:
    return nest->frame->read(nest, value);
  }
}

// An arm runs if any lane needs it, and gives those lanes its values.
void bind_vector_arms(struct nest *nest, const struct branch *branch, struct statements *out) {
  const bool has_both = branch->has_arm[false] && branch->has_arm[true];
  for (int n = 0; n < branch->choices.count; n++) {
    const struct value *choice = branch->choices.items[n];
    const struct expression *start =
        has_both ? zero_of(nest, choice) : vector_of(nest, arm_of(choice, !branch->has_arm[true]));
    if (choice->is_exported)
      add_assignment(nest, out, variable_of(nest, choice), start);
    else
      add_let(nest, out, type_of(nest, choice), variable_of(nest, choice), start);
  }
  for (int holds = 1; holds >= 0; holds--) {
    struct statements arm = {0};
    bind_values(nest, branch->arms[holds], &arm);
    for (int n = 0; branch->has_arm[holds] && n < branch->choices.count; n++) {
      const struct value *choice = branch->choices.items[n];
      const struct expression *before = variable_of(nest, choice), *own = vector_of(nest, arm_of(choice, holds));
      add_assignment(
          nest, &arm, before,
          vector_choice(nest, use_of(nest, branch->test), choice->is_test, holds ? own : before, holds ? before : own));
      arm.items[arm.count - 1].site = choice->site;
    }
    if (branch->has_arm[holds])
      add_if(nest, out, in_any_lane(nest, branch->test, holds), arm, (struct statements){0});
  }
}
