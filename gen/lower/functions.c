// Turns a formula that the script calls several times into one function, and each use of it into a call.
//
// A round takes one routine of the script's, the largest first, and finds the instances of all its calls: in the
// kernel's loops, and in the bodies of the functions that earlier rounds made. Instances with the same operations share
// a function. An input that is one constant in all of them stays in the body, and any other becomes a parameter. No
// value changes, and the compiler inlines every call, so the machine code has the same operations as without this pass.
#include "lower/outlining.h"

#include <math.h>
#include <stdlib.h>

enum {
  LEAST_ALONE = 24,   // the operations of a function that its launch calls only once
  LEAST_NAMED = 8,    // the same, for a formula that the library has named
  FEW_CALLS = 3,      // of one function in a launch
  FEW_ARGUMENTS = 4,  // a call with no more is short
  FREE_ARGUMENTS = 8, // each argument beyond these must save two operations
};

// The inputs of equal instances that have the same value as each other in every instance.
struct argument_of_all {
  int input; // the first of them
  const char *name;
  bool is_constant;    // it is also one number in every instance
  struct value *value; // in the function
};

struct signature {
  LIST(struct argument_of_all *) arguments;
  struct argument_of_all **by_input;
  int parameters;
  int unclear, namesakes; // those without a name of their own; and of those, the ones that have another's
};

// Two constants with different names are different, even while they have one value.
static bool is_same_number(const struct value *a, const struct value *b) {
  return a->constant == b->constant && !signbit(a->constant) == !signbit(b->constant) &&
         (a->spelling ? a->spelling->name : NULL) == (b->spelling ? b->spelling->name : NULL);
}

static bool is_one_constant(struct instances equals, int input) {
  const struct value *first = equals.items[0].inputs.items[input].operand;
  for (int n = 0; n < equals.count; n++) {
    const struct value *operand = equals.items[n].inputs.items[input].operand;
    if (operand->kind != VALUE_CONSTANT || (operand != first && !is_same_number(operand, first)))
      return false;
  }
  return true;
}

static struct signature find_signature(struct outliner *outliner, struct instances equals) {
  const int count = equals.items[0].inputs.count;
  struct signature signature = {.by_input = NEW(outliner->scratch, struct argument_of_all *, count)};
  struct map known = {.arena = outliner->scratch};
  int *ids = NEW(outliner->scratch, int, equals.count);
  for (int input = 0; input < count; input++) {
    for (int n = 0; n < equals.count; n++)
      ids[n] = equals.items[n].inputs.items[input].operand->id;
    struct argument_of_all **argument =
        (struct argument_of_all **)map_at(&known, ids, (size_t)equals.count * sizeof *ids);
    if (!*argument) {
      *argument = NEW(outliner->scratch, struct argument_of_all, 1);
      **argument = (struct argument_of_all){input, .is_constant = is_one_constant(equals, input)};
      signature.parameters += !(*argument)->is_constant;
      PUSH(outliner->scratch, &signature.arguments, *argument);
    }
    signature.by_input[input] = *argument;
  }
  return signature;
}

// Names the arguments, and notes how many the reader could not tell by their names. A number speaks for itself, and a
// new value of it must not decide whether there is a function.
static void name_arguments(struct outliner *outliner, struct instances equals, struct signature *signature) {
  const struct instance *first = &equals.items[0];
  struct map taken = {.arena = outliner->scratch};
  for (int input = 0; input < first->inputs.count; input++) {
    struct argument_of_all *argument = signature->by_input[input];
    if (!argument->name && !argument->is_constant && (argument->name = input_name(outliner, equals, input)))
      argument->input = input;
  }
  for (int n = 0; n < signature->arguments.count; n++) {
    struct argument_of_all *argument = signature->arguments.items[n];
    if (first->inputs.items[argument->input].operand->kind == VALUE_CONSTANT)
      continue;
    const bool is_namesake = argument->name && map_find_name(&taken, argument->name);
    signature->namesakes += is_namesake;
    signature->unclear += is_namesake || !argument->name;
    if (argument->name)
      *map_at_name(&taken, argument->name) = argument;
  }
}

// A lone instance is worth a function if it is all of a formula that the library has named, or of a large function of
// the user's. Other kernels can then share it, although nothing about one kernel depends on another.
static bool stands_alone(const struct outliner *outliner, const struct instance *instance, int arguments) {
  for (int n = 0; n < instance->inputs.count; n++) {
    const struct value *input = instance->inputs.items[n].operand;
    if (input->results.count && origin_within(input->origins, instance->call))
      return false;
  }
  const struct activation *call = instance->call;
  if (!instance->name || standing_of(outliner, instance->results.items[0])->sequence->is_in_function)
    return false;
  if (call->routine->is_library)
    return call->is_named_by_library && instance->own_count >= LEAST_NAMED;
  return instance->own_count >= LEAST_ALONE && instance->results.count == 1 && arguments <= FREE_ARGUMENTS;
}

// A call must be plainly shorter than what it stands for. Further results weigh more than arguments do, and so does an
// argument that the reader cannot tell by its name.
static bool is_worthwhile(struct outliner *outliner, struct instances equals, struct signature *signature,
                          bool takes_lone) {
  const struct instance *first = &equals.items[0];
  int own_count = 0, arguments = signature->parameters + 2 * (first->results.count - 1);
  for (int n = 0; n < equals.count; n++)
    own_count += equals.items[n].own_count;
  for (int n = 0; n < first->operations.count; n++) // a formula with an exp or a power is one that a reader looks for
    own_count += op_cost(first->operations.items[n]->op) > op_cost(OP_DIV) ? equals.count : 0;
  if (own_count < equals.count * LEAST_OPERATIONS ||
      (equals.count == 1 && !(takes_lone && stands_alone(outliner, first, arguments))))
    return false;
  name_arguments(outliner, equals, signature);
  if (signature->namesakes > 1 && !first->call->is_named_by_library)
    return false;
  arguments += 3 * signature->unclear + (first->results.count > 1);
  // A few long calls that are barely shorter do not repay a definition, which would come and go with small edits.
  const bool is_few = equals.count > 1 && equals.count <= FEW_CALLS && !first->call->is_named_by_library;
  if (is_few && arguments > FEW_ARGUMENTS && 2 * first->operations.count < 3 * arguments)
    return false;
  return equals.count == 1 ? stands_alone(outliner, first, arguments)
                           : first->operations.count >= arguments + max_int(arguments - FREE_ARGUMENTS, 0);
}

static struct value *add_clone(struct outliner *outliner, const struct value *original, struct label label) {
  struct value *clone = arena_copy(outliner->arena, original, sizeof *original);
  clone->id = outliner->standings.count;
  clone->label = label;
  clone->label_offset = (struct offset){0};
  clone->lead = 0;
  clone->uses = clone->arg_count = 0;
  clone->is_statement = clone->is_array = clone->is_exported = clone->in_launcher = false;
  clone->branch = NULL;
  clone->function = NULL;
  clone->results = (struct values){0};
  PUSH(outliner->scratch, &outliner->standings, (struct standing){0});
  return clone;
}

// An operation keeps its line only if it has that line in every instance.
static const struct site *common_site(struct instances equals, int operation) {
  const struct site *first = equals.items[0].operations.items[operation]->site;
  for (int n = 1; first && n < equals.count; n++) {
    const struct site *site = equals.items[n].operations.items[operation]->site;
    if (!site || site->places[0].source != first->places[0].source || site->places[0].line != first->places[0].line)
      return NULL;
  }
  return first;
}

static void add_arguments(struct outliner *outliner, struct instances equals, struct signature *signature,
                          struct function *function) {
  const struct instance *first = &equals.items[0];
  struct argument_of_all **arguments = signature->arguments.items;
  const double *ranks = input_ranks(outliner->scratch, first);
  for (int n = 1; n < signature->arguments.count; n++) {
    for (int m = n; m > 0 && ranks[arguments[m - 1]->input] > ranks[arguments[m]->input]; m--) {
      struct argument_of_all *earlier = arguments[m - 1];
      arguments[m - 1] = arguments[m], arguments[m] = earlier;
    }
  }
  for (int n = 0; n < signature->arguments.count; n++) {
    struct value *value = arguments[n]->value = add_clone(outliner, first->inputs.items[arguments[n]->input].operand,
                                                          (struct label){arguments[n]->name, .rank = DEEPEST_LOCAL});
    value->kind = arguments[n]->is_constant ? VALUE_CONSTANT : VALUE_PARAMETER;
    value->site = NULL;
    PUSH(outliner->arena, arguments[n]->is_constant ? &function->body : &function->parameters, value);
  }
}

static struct function *make_function(struct outliner *outliner, struct instances equals, struct signature *signature) {
  const struct instance *first = &equals.items[0];
  struct function *function = NEW(outliner->arena, struct function, 1);
  add_arguments(outliner, equals, signature, function);
  const struct label *labels = operation_labels(outliner->arena, equals);
  struct map clones = {.arena = outliner->scratch};
  for (int n = 0, input = 0; n < first->operations.count; n++) {
    const struct value *original = first->operations.items[n];
    struct value *clone = *map_at(&clones, &original->id, sizeof(int)) = add_clone(outliner, original, labels[n]);
    struct values operands = {0};
    for (int a = 0; a < original->arg_count; a++) {
      struct value *inner = map_find(&clones, &original->args[a]->id, sizeof(int));
      PUSH(outliner->arena, &operands, inner ? inner : signature->by_input[input++]->value);
    }
    clone->form = form_of_operation(outliner->kernel, original);
    clone->site = common_site(equals, n);
    set_operands(outliner, clone, operands);
    PUSH(outliner->arena, &function->body, clone);
  }
  for (int n = 0; n < first->results.count; n++) {
    struct value *result = map_find(&clones, &first->results.items[n]->id, sizeof(int));
    result->uses++;
    if (!is_variable(result->label))
      result->label = (struct label){result_name(outliner->arena, equals, n), .rank = DEEPEST_LOCAL};
    PUSH(outliner->arena, &function->results, result);
  }
  function->name = function_name(outliner->arena, equals, function);
  PUSH(outliner->arena, &outliner->program->functions, function);
  return function;
}

// The first result becomes the call, so its users need no change.
static void make_call(struct outliner *outliner, const struct instance *instance, const struct signature *signature,
                      struct function *function) {
  struct values arguments = {0}, results = instance->results;
  for (int n = 0; n < signature->arguments.count; n++)
    if (!signature->arguments.items[n]->is_constant)
      PUSH(outliner->arena, &arguments, instance->inputs.items[signature->arguments.items[n]->input].operand);
  results.items = arena_copy(outliner->arena, results.items, (size_t)results.count * sizeof(struct value *));
  for (int n = 0; n < results.count; n++) {
    struct value *result = results.items[n];
    standing_of(outliner, result)->place = instance->place;
    result->kind = n ? VALUE_RETURNED : VALUE_CALL;
    result->function = n ? NULL : function;
    result->results = results;
  }
  for (int n = 0; n < results.count; n++)
    set_operands(outliner, results.items[n], n ? (struct values){results.items, 1, 0} : arguments);
}

static void run_round(struct outliner *outliner, const struct round *round, bool takes_lone) {
  struct instances all = {0};
  outliner->round++;
  for (int n = 0; n < round->calls.count; n++) {
    const struct values *members = map_find_pointer(&outliner->members, round->calls.items[n]);
    if (members->count >= LEAST_OPERATIONS)
      find_instances(outliner, round->calls.items[n], *members, &all);
  }
  struct map by_shape = {.arena = outliner->scratch};
  LIST(struct instances *) groups = {0};
  for (int n = 0; n < all.count; n++) {
    struct instances **equals = (struct instances **)map_at(&by_shape, all.items[n].shape.items,
                                                            (size_t)all.items[n].shape.count * sizeof(int));
    if (!*equals)
      PUSH(outliner->scratch, &groups, *equals = NEW(outliner->scratch, struct instances, 1));
    PUSH(outliner->scratch, *equals, all.items[n]);
  }
  // One instance may repeat an operation that another is about to remove, so all bodies are copied first.
  struct signature *signatures = NEW(outliner->scratch, struct signature, groups.count);
  struct function **functions = NEW(outliner->scratch, struct function *, groups.count);
  for (int g = 0; g < groups.count; g++) {
    signatures[g] = find_signature(outliner, *groups.items[g]);
    if (is_worthwhile(outliner, *groups.items[g], &signatures[g], takes_lone))
      functions[g] = make_function(outliner, *groups.items[g], &signatures[g]);
  }
  for (int g = 0; g < groups.count; g++) {
    for (int n = 0; functions[g] && n < groups.items[g]->count; n++)
      make_call(outliner, &groups.items[g]->items[n], &signatures[g], functions[g]);
    if (functions[g])
      add_sequence(outliner, (struct sequence){.values = &functions[g]->body, .is_in_function = true});
  }
}

static int compare_rounds(const void *a, const void *b) {
  const struct round *first = *(struct round *const *)a, *second = *(struct round *const *)b;
  return first->routine->most_nodes != second->routine->most_nodes
             ? second->routine->most_nodes - first->routine->most_nodes
         : first->first_depth != second->first_depth ? first->first_depth - second->first_depth
                                                     : first->first_node - second->first_node;
}

void find_functions(struct arena *arena, const struct compiled *kernel, struct program *program) {
  struct arena scratch = {0};
  struct outliner outliner = {
      arena, &scratch, kernel, program, .members.arena = &scratch, .rounds_by_routine.arena = &scratch};
  read_sequences(&outliner);
  if (outliner.rounds.count)
    qsort(outliner.rounds.items, (size_t)outliner.rounds.count, sizeof(struct round *), compare_rounds);
  for (int takes_lone = 0; takes_lone < 2; takes_lone++)
    for (int n = 0; n < outliner.rounds.count; n++)
      run_round(&outliner, outliner.rounds.items[n], takes_lone);
  write_sequences(&outliner);
  for (int n = 0; n < program->functions.count; n++)
    name_function(arena, kernel, program->functions.items[n]);
  arena_release(&scratch);
}
