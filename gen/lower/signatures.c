// Names a function, its parameters and its locals. The names are those that the Lua function has for them, since a
// value's own label may come from one of the callers.
#include "lower/outlining.h"

#include <limits.h>
#include <stdlib.h>

static const struct variable *variable_in(const struct activation *call, const struct node *node) {
  return map_find(&call->names, &node->id, sizeof node->id);
}

static const char *name_in(const struct activation *call, const struct node *node) {
  return variable_in(call, node) ? variable_in(call, node)->name : NULL;
}

// Parameters

// A piecewise has become a chain of choices, which ends in its first operand.
static const struct node *written_piece(const struct node *piecewise, const struct value *chosen, int position) {
  for (int n = 1; position == 1 && n < piecewise->arg_count; n++) {
    const struct activation only_piece = {.first = piecewise->args[n]->id, .end = piecewise->args[n]->id + 1};
    if (origin_within(chosen->origins, &only_piece))
      return piecewise->args[n];
  }
  return position == 2 ? piecewise->args[0] : NULL;
}

// The script's node for an input, or NULL if passes have changed the operation that takes it.
static const struct node *written_input(const struct instance *instance, int input, const struct origin **user) {
  const struct use use = instance->inputs.items[input];
  const struct value *value = instance->operations.items[use.user];
  *user = origin_within(value->origins, instance->call);
  const enum op op = (*user)->node->op;
  if (op == OP_PIECEWISE && use.position)
    return written_piece((*user)->node, use.operand, use.position);
  const bool may_be_swapped = *user != value->origins->origin && is_commutative(op);
  if (may_be_swapped || (op != value->op && (op != OP_DIV || value->arg_count != 2)))
    return NULL;
  return (*user)->node->args[use.position];
}

// Half a cell to the left is q_left1, and a whole cell is q_m1. No name tells the axis, which may differ between calls.
static const char *shifted_name(struct arena *arena, const char *name, int half_cells) {
  if (!half_cells)
    return name;
  const char *const sides[2][2] = {{"m", "p"}, {"left", "right"}};
  return arena_printf(arena, "%s_%s%d", name, sides[half_cells % 2 != 0][half_cells > 0], (abs(half_cells) + 1) / 2);
}

static unsigned ends_tested(const struct value *test) {
  return test->kind == VALUE_PLACE ? 1U << test->bound.from_cells
                                   : ends_tested(test->args[0]) | ends_tested(test->args[1]);
}

static bool hands_on(const struct node *node) { return node->arg_count && op_hands_on(node->op); }
static int cells_moved(const struct node *node) { return node->op == OP_SHIFT ? node->half_cells : 0; }

// The call's name for the node, or for what the node is a shift of. Without a call, the name that the node has itself.
static const char *name_of_node(struct arena *arena, const struct activation *call, const struct node *node) {
  for (int half_cells = 0;; half_cells += cells_moved(node), node = node->args[0]) {
    const char *name = call             ? name_in(call, node)
                       : node->input    ? node->input->name
                       : node->spelling ? node->spelling->name
                                        : node->label.text;
    if (name || !hands_on(node))
      return name ? shifted_name(arena, name, half_cells) : NULL;
  }
}

// The outermost such name on the way from a call to one within it.
static struct label label_between(struct arena *arena, const struct activation *call, const struct activation *inner,
                                  const struct node *node) {
  struct label label = {.rank = DEEPEST_LOCAL};
  for (; inner && inner->depth >= call->depth; inner = inner->caller) {
    const char *own = name_of_node(arena, inner, node);
    label = own ? (struct label){own, DEEPEST_LOCAL, .counters = inner->counters} : label;
  }
  return label;
}

// Where to look for the name of an input: in the call; in its callers; in the inner call that made the value; in the
// label of its node; or in the inner call that uses it.
enum source_of_name { FROM_CALL, FROM_CALLERS, FROM_INNER_CALLS, FROM_LABEL, FROM_USER };

static const char *name_from(struct arena *arena, const struct instance *instance, int input,
                             enum source_of_name source) {
  const struct value *value = instance->inputs.items[input].operand;
  const struct activation *call = instance->call;
  const struct origin *user;
  const struct node *node = written_input(instance, input, &user);
  if (is_place_test(value) && !node)
    return (const char *[]){"near_low_wall", "near_high_wall", "near_wall"}[ends_tested(value) - 1];
  if (!node)
    return source == FROM_LABEL ? (value->field      ? value->field
                                   : value->spelling ? value->spelling->name
                                                     : value->label.text)
                                : NULL;
  const char *name = NULL;
  switch (source) {
  case FROM_INNER_CALLS:
    return origin_within(node->origins, call) ? label_between(arena, call, node->origins->origin->activation, node).text
                                              : NULL;
  case FROM_CALLERS:
    for (; call && !name; call = call->caller)
      name = name_of_node(arena, call, node);
    return name;
  case FROM_USER:
    return label_between(arena, call, user->activation, node).text;
  default:
    return name_of_node(arena, source == FROM_CALL ? call : NULL, node);
  }
}

static bool is_separator(char c) { return !c || c == '_' || c == '.'; }

const char *first_words(struct arena *arena, const char *a, const char *b) {
  size_t length = 0;
  while (a[length] && a[length] == b[length])
    length++;
  while (length && !(is_separator(a[length]) && is_separator(b[length])))
    length--;
  return length ? arena_string(arena, a, length) : NULL;
}

// The words that two names both end in, or else both start with. NULL if there are none.
static const char *common_words(struct arena *arena, const char *a, const char *b) {
  if (!a || !b)
    return NULL;
  for (const char *end = a; *end; end++)
    if ((end == a || is_separator(end[-1])) && ends_with(b, end) &&
        (equal(b, end) || is_separator(b[strlen(b) - strlen(end) - 1])))
      return end;
  return first_words(arena, a, b);
}

// A name from outside the call must be true of every instance. If one instance has none, the key of a table still is.
static const char *agreed_name(struct arena *arena, const char *a, const char *b, bool takes_part) {
  const char *known = a ? a : b, *key = known ? strrchr(known, '.') : NULL;
  if (!takes_part)
    return a && b && equal(a, b) ? a : NULL;
  return a && b && !(key && ends_with(b, key)) ? common_words(arena, a, b) : key;
}

const char *input_name(const struct outliner *outliner, struct instances instances, int input) {
  static const struct {
    enum source_of_name source;
    bool is_own, takes_part;
  } attempts[] = {{FROM_CALL, true, false},   {FROM_CALLERS, false, false}, {FROM_INNER_CALLS, true, false},
                  {FROM_LABEL, false, false}, {FROM_CALLERS, false, true},  {FROM_LABEL, false, true},
                  {FROM_USER, true, false}};
  for (int a = 0; a < COUNT_OF(attempts); a++) {
    const char *name = name_from(outliner->arena, &instances.items[0], input, attempts[a].source);
    for (int n = 1; n < instances.count && (attempts[a].is_own ? !name : name || n == 1); n++) {
      const char *other = name_from(outliner->arena, &instances.items[n], input, attempts[a].source);
      name = attempts[a].is_own ? other : agreed_name(outliner->arena, name, other, attempts[a].takes_part);
    }
    if (name && (name[1] || attempts[a].source != FROM_USER)) // a letter means something only in its own function
      return name + (*name == '.');
  }
  return NULL;
}

// The call's own variables come first, in their order, and other values in the order of their first use. The shifts of
// one field stand together, from left to right. Numbers follow, and tests of walls come last.
const double *input_ranks(struct arena *arena, const struct instance *instance) {
  const int count = instance->inputs.count, variables = (int)instance->call->names.count;
  double *ranks = NEW(arena, double, count);
  struct map firsts = {.arena = arena};
  for (int input = 0; input < count; input++) {
    const struct value *value = instance->inputs.items[input].operand;
    const struct origin *user;
    const struct node *node = written_input(instance, input, &user);
    int half_cells = 0;
    for (; node && hands_on(node) && !variable_in(instance->call, node); node = node->args[0])
      half_cells += cells_moved(node);
    const struct variable *variable = node ? variable_in(instance->call, node) : NULL;
    int **first = (int **)map_at(&firsts, &(int){node ? node->id : -1 - input}, sizeof(int));
    *first = *first ? *first : arena_copy(arena, &input, sizeof input);
    const int rank = variable                        ? variable->order - variables
                     : is_place_test(value)          ? 2 * count + (int)ends_tested(value)
                     : value->kind == VALUE_CONSTANT ? count + input
                                                     : **first;
    ranks[input] = rank + half_cells / (2.0 * abs(half_cells) + 2);
  }
  return ranks;
}

// Locals

// Whether the function that gave the label is the call's, or one that it called on its way to the operation.
static bool is_from_within(struct label label, const struct activation *call, const struct origin *origin) {
  while (call->routine->is_loop && call->caller)
    call = call->caller;
  const char *function = label.text && label.origin ? label.origin->function : NULL;
  for (const struct activation *inner = origin->activation; function && inner && inner->depth >= call->depth;
       inner = inner->caller)
    if (inner->name && equal(inner->name, function))
      return true;
  return false;
}

// A local that the simplifier has merged with the operation, as `weight = 1 * x`; an item of a list; or the result of
// an inner call.
static struct label inner_label(const struct instance *instance, int operation) {
  const struct value *value = instance->operations.items[operation];
  const struct origin *origin = origin_within(value->origins, instance->call);
  if (is_variable(value->label) && is_from_within(value->label, instance->call, origin) && !value->label.origin->is_key)
    return value->label;
  const struct label label = origin->node->label;
  return label.rank == FUNCTION_RANK && is_from_within(label, instance->call, origin) ? label : (struct label){0};
}

// It must be true of every instance.
static struct label agreed_label(struct instances instances, int operation) {
  const struct label first = inner_label(&instances.items[0], operation);
  for (int n = 1; first.text && n < instances.count; n++) {
    const char *own = inner_label(&instances.items[n], operation).text;
    if (!own || !equal(own, first.text))
      return (struct label){0};
  }
  return (struct label){first.text, is_variable(first) ? DEEPEST_LOCAL : first.rank, .counters = first.counters};
}

// One node may become several operations, of which the last has its value.
const struct label *operation_labels(struct arena *arena, struct instances instances) {
  const struct instance *instance = &instances.items[0];
  struct label *labels = NEW(arena, struct label, instance->operations.count);
  struct arena scratch = {0};
  struct map is_inner = {.arena = &scratch};
  for (int n = instance->operations.count - 1; n >= 0; n--) {
    const struct value *value = instance->operations.items[n];
    for (int a = 0; a < value->arg_count; a++)
      if (value->args[a]->origins == value->origins)
        *map_at(&is_inner, &value->args[a]->id, sizeof(int)) = labels;
    if (map_find(&is_inner, &value->id, sizeof(int)))
      continue;
    const struct origins own = origins_within(value->origins, instance->call);
    for (int o = 0; o < own.count && !labels[n].text; o++)
      labels[n] = label_between(arena, instance->call, own.items[o]->activation, own.items[o]->node);
    labels[n] = labels[n].text ? labels[n] : agreed_label(instances, n);
  }
  arena_release(&scratch);
  return labels;
}

const char *result_name(struct arena *arena, struct instances instances, int result) {
  const char *name = NULL;
  for (int n = 0; n < instances.count && (name || !n); n++) {
    const struct instance *instance = &instances.items[n];
    const char *own = origin_within(instance->results.items[result]->origins, instance->call)->node->label.text;
    name = n ? common_words(arena, name, own) : own;
  }
  return name;
}

// A part of a call, or a turn of a loop, goes by the name of its result, or by the formula of that.
const char *function_name(struct arena *arena, struct instances instances, const struct function *function) {
  const struct instance *first = &instances.items[0];
  const char *name = first->name, *result = NULL;
  for (int n = 0; n < function->results.count && n < 2; n++) {
    const struct value *value = function->results.items[n];
    const char *label =
        value->label.text || function->results.count > 1 ? value->label.text : describe_formula(arena, value);
    result = result && label ? arena_printf(arena, "%s_and_%s", result, label) : label ? label : result;
  }
  for (int n = 1; n < instances.count; n++)
    name = common_words(arena, name, instances.items[n].name);
  const struct activation *outer = first->call;
  while (outer->caller && (!outer->name || (outer->routine->is_library && !first->call->routine->is_library)))
    outer = outer->caller;
  return name          ? name
         : outer->name ? arena_printf(arena, "%s_%s", outer->name, result ? result : "part")
         : result      ? result
                       : "formula";
}

// A parameter that has no name is called after its part in the first operation that takes it.
static const char *role_of(const struct function *function, const struct value *parameter) {
  for (int n = 0; n < function->body.count; n++) {
    const struct value *user = function->body.items[n];
    for (int a = 0; user->kind == VALUE_OPERATION && a < user->arg_count; a++)
      if (user->args[a] == parameter)
        return user->op == OP_MUL                                     ? "factor"
               : user->op == OP_ADD                                   ? "summand"
               : a && (user->op == OP_DIV || user->op == OP_FAST_DIV) ? "divisor"
                                                                      : "given";
  }
  return "given";
}

// A result needs no variable, unless it is used again. Several are stored through pointers, whose names follow theirs.
void name_function(struct arena *arena, const struct compiled *kernel, struct function *function) {
  for (int n = 0; n < function->parameters.count; n++)
    function->parameters.items[n]->id = function->id_count++;
  for (int n = 0; n < function->body.count; n++)
    function->body.items[n]->id = function->id_count++;
  put_constants_first(arena, spell_constants(arena, kernel->options.arithmetic, function->body, &function->id_count),
                      &function->body);
  struct values values = {0};
  for (int n = 0; n < function->parameters.count; n++) {
    struct value *parameter = function->parameters.items[n];
    parameter->label =
        (struct label){parameter->label.text ? parameter->label.text : role_of(function, parameter), .rank = 1};
    parameter->is_statement = true;
    PUSH(arena, &values, parameter);
  }
  for (int n = 0; n < function->body.count; n++)
    PUSH(arena, &values, function->body.items[n]);
  choose_statements(kernel, values);
  for (int n = 0; n < function->results.count; n++) {
    struct value *result = function->results.items[n];
    result->is_statement = result->uses > 1 || result->results.count > 1;
    if (function->results.count == 1)
      continue;
    const char *name = result->label.text ? result->label.text : "result";
    struct value *pointer = NEW(arena, struct value, 1);
    *pointer = (struct value){.id = result->id, .kind = VALUE_PARAMETER, .is_statement = true, .birth = n};
    pointer->label =
        (struct label){result->is_statement ? arena_printf(arena, "%s_out", name) : name, .rank = DEEPEST_LOCAL};
    PUSH(arena, &values, pointer);
    PUSH(arena, &function->pointers, pointer);
  }
  rephrase(arena, values, kernel->options.arithmetic);
  name_values(arena, &kernel->plan, values);
}
