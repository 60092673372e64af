// Finds the operations that one call of the script's made for one point, where they could become a call of a function.
//
// The results are the values that something outside the call needs. The instance has them, and the operations that only
// they need. A value that the simplifier shares with another call is repeated in the instance if it is cheap, since the
// compiler merges the two again when it inlines the function. A costly one stays outside, as an input.
#include "lower/outlining.h"

#include <math.h>
#include <stdlib.h>

enum {
  CHEAP = 3,          // the most instructions of an operation that an instance may repeat
  SPARE_REPEATS = 16, // an instance may repeat this many more operations than it owns
  MOST_OPERATIONS = 2000,
  END_OF_RESULT = -1, // in a shape, marks the end of one result's operations
};

struct search {
  struct outliner *outliner;
  const struct sequence *sequence;
  struct instance instance;
  int repeats_left;
};

static struct standing *visited(const struct outliner *outliner, const struct value *value) {
  struct standing *standing = standing_of(outliner, value);
  if (standing->visit != outliner->visits)
    standing->inner_uses = standing->number = 0, standing->part = PART_NONE;
  standing->visit = outliner->visits;
  return standing;
}

static bool is_movable(const struct outliner *outliner, const struct value *value) {
  return value->kind == VALUE_OPERATION && value->uses && standing_of(outliner, value)->sequence &&
         !standing_of(outliner, value)->is_fixed;
}

static bool is_returned(const struct value *value, const struct activation *call) {
  const struct origins own = origins_within(value->origins, call);
  for (int n = own.count - 1; n >= 0; n--)
    if (own.items[n]->last_use >= call->end)
      return true;
  return false;
}

static bool is_shared_with_another(const struct value *value, const struct activation *call) {
  return origins_within(value->origins, call).count < value->origins->count;
}

// Whether the value is in the sequence, or in one around it. Then its operands are in scope too.
static bool is_in_sight(const struct search *search, const struct value *value) {
  const struct sequence *sequence = search->sequence;
  while (sequence && sequence != standing_of(search->outliner, value)->sequence)
    sequence = sequence->parent;
  return sequence;
}

static bool can_join(const struct search *search, const struct value *value) {
  return is_movable(search->outliner, value) && !value->is_statement &&
         origin_within(value->origins, search->instance.call);
}

// Marks the results and the operations that only they need, and returns the number of both together.
static int mark_own(struct search *search) {
  const struct outliner *outliner = search->outliner;
  struct values own = {0};
  for (int n = 0; n < search->instance.results.count; n++) {
    visited(outliner, search->instance.results.items[n])->part = PART_RESULT;
    PUSH(outliner->scratch, &own, search->instance.results.items[n]);
  }
  for (int n = 0; n < own.count; n++) {
    for (int a = 0; a < own.items[n]->arg_count; a++) {
      struct value *operand = own.items[n]->args[a];
      struct standing *standing = visited(outliner, operand);
      if (++standing->inner_uses < operand->uses || standing->part || standing->sequence != search->sequence ||
          standing->claim == outliner->round || !can_join(search, operand))
        continue;
      standing->part = PART_OWN;
      PUSH(outliner->scratch, &own, operand);
    }
  }
  return own.count;
}

static bool is_repeatable(const struct search *search, const struct value *value) {
  return can_join(search, value) && value_cost(value) <= CHEAP && is_in_sight(search, value) &&
         !is_returned(value, search->instance.call) &&
         standing_of(search->outliner, value)->claim != search->outliner->round;
}

static void add_to_shape(struct search *search, int number) {
  PUSH(search->outliner->scratch, &search->instance.shape, number);
}

// Adds an operation after its operands. Returns its number, or 0 if the value is an input.
static int add_operation_of(struct search *search, struct value *value) {
  struct outliner *outliner = search->outliner;
  struct instance *instance = &search->instance;
  struct standing *standing = visited(outliner, value);
  if (standing->number || (!standing->part && (!is_repeatable(search, value) || search->repeats_left-- <= 0)))
    return standing->number;
  int operands[3] = {0};
  for (int a = 0; a < value->arg_count; a++)
    operands[a] = add_operation_of(search, value->args[a]);
  add_to_shape(search, (int)value->op);
  add_to_shape(search, (int)form_of_operation(outliner->kernel, value));
  for (int a = 0; a < value->arg_count; a++) {
    add_to_shape(search, operands[a] ? operands[a] : -(value->args[a]->is_test + 2 * value->args[a]->is_vector));
    if (!operands[a])
      PUSH(outliner->scratch, &instance->inputs, (struct use){value->args[a], instance->operations.count, a});
  }
  add_to_shape(search, value->is_vector);
  PUSH(outliner->scratch, &instance->operations, value);
  return standing->number = instance->operations.count;
}

// Where the value, or the branch that has it, stands in the sequence. NaN if it is elsewhere.
static double place_in(const struct search *search, const struct value *value) {
  const struct standing *standing = standing_of(search->outliner, value);
  while (standing->sequence && standing->sequence != search->sequence && standing->sequence->parent)
    standing = standing_of(search->outliner, standing->sequence->choice);
  return standing->sequence == search->sequence ? standing->place : NAN;
}

// A call must follow all its inputs, and precede each use of its results. Returns whether there is such a place.
static bool find_place(struct search *search) {
  const struct outliner *outliner = search->outliner;
  struct instance *instance = &search->instance;
  double last_input = -1, first_use = INFINITY, last_result = -1;
  for (int n = 0; n < instance->inputs.count; n++)
    last_input = fmax(last_input, place_in(search, without_neighbour(instance->inputs.items[n].operand)));
  for (int n = 0; n < instance->results.count; n++) {
    const struct standing *result = standing_of(outliner, instance->results.items[n]);
    last_result = fmax(last_result, result->place);
    for (int u = 0; u < result->users.count; u++)
      if (result->users.items[u]->uses && !visited(outliner, result->users.items[u])->part)
        first_use = fmin(first_use, place_in(search, result->users.items[u]));
  }
  instance->place = last_result < first_use ? last_result : (last_input + first_use) / 2;
  return last_input < instance->place && instance->place < first_use;
}

static bool returns_all(const struct activation *call, struct values results) {
  for (int n = 0; n < results.count; n++)
    if (!is_returned(results.items[n], call))
      return false;
  return true;
}

// How many of the instance's operations the inner call made. If `inner` is NULL, this counts for all named inner calls.
static int count_inner(const struct instance *instance, const struct activation *inner) {
  int count = 0;
  for (int n = 0; n < instance->operations.count; n++) {
    const struct origin *origin = origin_within(instance->operations.items[n]->origins, inner ? inner : instance->call);
    const struct activation *named = origin ? origin->activation : instance->call;
    while (!inner && named != instance->call && !named->name)
      named = named->caller;
    count += named != instance->call;
  }
  return count;
}

// Whether an inner call that returns the same results would make the better function. A whole call with a name gives
// way only to a formula that the library has named, or to a function without a name that does all its work.
static bool gives_way(const struct instance *instance, const struct activation *inner) {
  const int count = instance->operations.count;
  if (!instance->name || !instance->call->name)
    return inner->name && count_inner(instance, inner) > count / 2;
  return inner->is_named_by_library ? count_inner(instance, inner) > count - LEAST_OPERATIONS
                                    : !inner->name && !inner->routine->is_loop && count_inner(instance, inner) == count;
}

// Whether the instance is little more than the calls within it.
static bool is_wrapper(const struct instance *instance) {
  const struct origin *origin = origin_within(instance->results.items[0]->origins, instance->call);
  for (const struct activation *inner = origin->activation; inner != instance->call; inner = inner->caller)
    if (returns_all(inner, instance->results) && gives_way(instance, inner))
      return true;
  return !instance->name && count_inner(instance, NULL) > instance->operations.count - LEAST_OPERATIONS;
}

// A function without a name, such as the body of an operator, goes by that of a caller that returns the same results.
static const char *name_of_whole(const struct instance *instance) {
  for (const struct activation *call = instance->call;
       call && !call->routine->is_loop && returns_all(call, instance->results); call = call->caller)
    if (call->name)
      return call == instance->call || !call->routine->is_library || call->name != call->routine->name ? call->name
                                                                                                       : NULL;
  return NULL;
}

// A further result is passed by its address, but a test that outlasts its loop may be stored as a real.
static bool has_address(const struct value *result) {
  return !result->is_test || (!result->is_array && result->rank == RANK_SLOT);
}

struct ranked {
  struct value *value;
  int order;
};

static int compare_ranked(const void *a, const void *b) {
  const struct ranked *first = a, *second = b;
  return first->order != second->order ? first->order - second->order : first->value->id - second->value->id;
}

// The values that are needed outside the call, in the order in which the call made them. One that is needed there only
// because another call made it too is no result.
static struct values find_results(struct outliner *outliner, const struct activation *call, struct values members) {
  struct ranked *ranked = NEW(outliner->scratch, struct ranked, members.count);
  struct values results = {0};
  int count = 0;
  outliner->visits++;
  for (int n = 0; n < members.count; n++) {
    const struct value *user = members.items[n];
    for (int a = 0; is_movable(outliner, user) && a < user->arg_count; a++)
      visited(outliner, user->args[a])->inner_uses +=
          standing_of(outliner, user->args[a])->sequence == standing_of(outliner, user)->sequence;
  }
  for (int n = 0; n < members.count; n++) {
    struct value *value = members.items[n];
    if (is_movable(outliner, value) && standing_of(outliner, value)->claim != outliner->round &&
        (value->is_statement || visited(outliner, value)->inner_uses < value->uses) &&
        (is_returned(value, call) || !is_shared_with_another(value, call)))
      ranked[count++] = (struct ranked){value, origin_within(value->origins, call)->node->id};
  }
  qsort(ranked, (size_t)count, sizeof *ranked, compare_ranked);
  for (int n = 0; n < count; n++)
    PUSH(outliner->scratch, &results, ranked[n].value);
  return results;
}

static void add_instance(struct outliner *outliner, const struct activation *call, struct values results,
                         bool may_divide, struct instances *instances);

// Whether an input is a result of the same instance, at another point. A sweep has that in a window.
static bool reads_result(const struct outliner *outliner, const struct value *input) {
  return input->kind == VALUE_NEIGHBOUR && visited(outliner, without_neighbour(input))->part;
}

// Makes one instance of the results that need no other from a window, and a second of those that do.
static void divide_instance(struct outliner *outliner, const struct instance *instance, struct instances *instances) {
  const struct values operations = instance->operations;
  bool *is_late = NEW(outliner->scratch, bool, operations.count + 1), // both by number
      *is_early = NEW(outliner->scratch, bool, operations.count + 1);
  struct values early = {0}, late = {0};
  for (int n = 0; n < operations.count; n++)
    for (int a = 0; a < operations.items[n]->arg_count; a++)
      is_late[n + 1] |= is_late[visited(outliner, operations.items[n]->args[a])->number] ||
                        reads_result(outliner, operations.items[n]->args[a]);
  for (int n = operations.count - 1; n >= 0; n--) {
    struct value *value = operations.items[n];
    const bool is_result = standing_of(outliner, value)->part == PART_RESULT;
    if (is_result && is_late[n + 1])
      PUSH(outliner->scratch, &late, value);
    if (is_late[n + 1] || (!is_result && !is_early[n + 1]))
      continue;
    if (standing_of(outliner, value)->sequence == standing_of(outliner, instance->results.items[0])->sequence)
      PUSH(outliner->scratch, &early, value);
    for (int a = 0; a < value->arg_count; a++)
      is_early[standing_of(outliner, value->args[a])->number] = true;
  }
  add_instance(outliner, instance->call, find_results(outliner, instance->call, early), false, instances);
  add_instance(outliner, instance->call, find_results(outliner, instance->call, late), false, instances);
}

static void add_instance(struct outliner *outliner, const struct activation *call, struct values results,
                         bool may_divide, struct instances *instances) {
  if (!results.count)
    return;
  struct search search = {outliner, standing_of(outliner, results.items[0])->sequence, {call, .results = results}, 0};
  struct instance *instance = &search.instance;
  outliner->visits++;
  instance->own_count = mark_own(&search);
  if (instance->own_count > MOST_OPERATIONS)
    return;
  search.repeats_left = instance->own_count + SPARE_REPEATS;
  instance->name = name_of_whole(instance);
  bool is_possible = true, reads_itself = false;
  for (int n = 0; n < results.count; n++) {
    const int number = add_operation_of(&search, results.items[n]);
    add_to_shape(&search, END_OF_RESULT);
    add_to_shape(&search, number);
    is_possible &= results.count == 1 || has_address(results.items[n]);
  }
  if (search.repeats_left < 0 || instance->operations.count < LEAST_OPERATIONS)
    return;
  for (int n = 0; n < instance->inputs.count; n++)
    reads_itself |= reads_result(outliner, instance->inputs.items[n].operand);
  if (reads_itself && may_divide && call->caller)
    divide_instance(outliner, instance, instances);
  if (reads_itself || !is_possible || is_wrapper(instance) || !find_place(&search))
    return;
  for (int n = 0; n < instance->operations.count; n++)
    if (standing_of(outliner, instance->operations.items[n])->part)
      standing_of(outliner, instance->operations.items[n])->claim = outliner->round;
  PUSH(outliner->scratch, instances, *instance);
}

void find_instances(struct outliner *outliner, const struct activation *call, struct values members,
                    struct instances *instances) {
  const struct values results = find_results(outliner, call, members);
  struct map by_point = {.arena = outliner->scratch};
  LIST(struct values *) groups = {0};
  for (int n = 0; n < results.count; n++) {
    const struct value *result = results.items[n];
    const int *by = result->point.by;
    const intptr_t key[] = {(intptr_t)standing_of(outliner, result)->sequence,
                            by[AXIS_X],
                            by[AXIS_Y],
                            by[AXIS_Z],
                            result->point.anchor,
                            result->view};
    struct values **group = (struct values **)map_at(&by_point, key, sizeof key);
    if (!*group)
      PUSH(outliner->scratch, &groups, *group = NEW(outliner->scratch, struct values, 1));
    PUSH(outliner->scratch, *group, results.items[n]);
  }
  for (int n = 0; n < groups.count; n++)
    add_instance(outliner, call, *groups.items[n], true, instances);
}
